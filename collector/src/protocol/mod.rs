//! The OpenAI streaming protocol, as real servers speak it.

mod chunk;
mod clock;
mod extra;
#[cfg(test)]
mod fuzz_tests;
mod request;
mod sse;
mod stream;
mod unstreamed;

pub use chunk::error_message;
pub use clock::{OPEN_END, StepClock};
pub use extra::ExtraBody;
pub use request::{Dialect, Endpoint, Message, RequestShape};
pub use stream::{Pace, StreamReader, Wanted};
