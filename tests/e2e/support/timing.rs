//! Tests run side by side, except those that check timings.
//!
//! The names of those begin with `timed_`. `scripts/check` runs them last, because otherwise each
//! would leave the cores idle while it waits for the slowest test beside it.

use std::any::Any;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{PoisonError, RwLock};

/// A wrong figure is wrong every time, whereas a hiccup of the machine seldom comes this often.
const ATTEMPTS: usize = 3;

static MACHINE: RwLock<()> = RwLock::new(());

thread_local! {
    /// The test's lock on the machine. Each test has a thread of its own, so it lasts until the
    /// test ends.
    static LOCK: OnceCell<Box<dyn Any>> = const { OnceCell::new() };
}

/// Waits until no test is running alone, and keeps such tests waiting until this one has ended.
pub(super) fn share_the_machine() {
    let shared = || Box::new(MACHINE.read().unwrap_or_else(PoisonError::into_inner)) as _;
    LOCK.with(|lock| {
        lock.get_or_init(shared);
    });
}

/// Waits until no other test is running, and keeps them all waiting until this one has ended.
pub fn take_the_whole_machine() {
    let is_named_so = std::thread::current().name().is_some_and(|name| name.contains("::timed_"));
    assert!(is_named_so, "the name of a test that runs alone must begin with timed_");
    let whole = || Box::new(MACHINE.write().unwrap_or_else(PoisonError::into_inner)) as _;
    LOCK.with(|lock| {
        assert!(lock.get().is_none(), "a test must take the machine before it starts anything");
        lock.get_or_init(whole);
    });
}

/// Runs the whole body of a test that checks timings: alone, and again if it fails.
pub fn timed(test: impl Fn()) {
    take_the_whole_machine();
    let mut early_attempts = (1..ATTEMPTS).map(|_| catch_unwind(AssertUnwindSafe(&test)));
    if !early_attempts.any(|attempt| attempt.is_ok()) {
        test();
    }
}
