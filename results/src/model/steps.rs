//! Long work in steps, so that a web page can paint and take input between them.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// What long work awaits between two of its steps.
pub type Pause<'a> = &'a dyn Fn() -> Pin<Box<dyn Future<Output = ()>>>;

/// The pause that is over at once.
pub const NO_PAUSE: Pause = &|| Box::pin(async {});

/// Returns the result of work that was given [`NO_PAUSE`].
pub fn at_once<T>(work: impl Future<Output = T>) -> T {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("work without pauses waits for nothing"),
    }
}
