//! Tests run side by side, except those that check timings.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

/// A wrong figure is wrong every time, whereas a hiccup of the machine seldom comes this often.
const ATTEMPTS: usize = 3;

static MACHINE: RwLock<()> = RwLock::new(());

thread_local! {
    /// Each test has a thread of its own, so its share of the machine lasts until it ends. A test
    /// that has the whole machine holds no share.
    static SHARE: OnceCell<Option<RwLockReadGuard<'static, ()>>> = const { OnceCell::new() };
}

/// Waits until no timed test is running, and keeps them waiting until this test has ended.
pub(super) fn share_the_machine() {
    SHARE.with(|share| {
        share.get_or_init(|| Some(MACHINE.read().unwrap_or_else(PoisonError::into_inner)));
    });
}

/// Runs the whole body of a test that checks timings: alone, and again if it fails.
pub fn timed(test: impl Fn()) {
    let has_share = SHARE.with(|share| share.get_or_init(|| None).is_some());
    assert!(!has_share, "timed() must come before the test starts anything");
    let _whole_machine = MACHINE.write().unwrap_or_else(PoisonError::into_inner);
    let mut early_attempts = (1..ATTEMPTS).map(|_| catch_unwind(AssertUnwindSafe(&test)));
    if !early_attempts.any(|attempt| attempt.is_ok()) {
        test();
    }
}
