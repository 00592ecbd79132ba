//! The OpenAI streaming protocol, as real servers speak it.

mod chunk;
mod request;
mod sse;
mod stream;

pub use chunk::error_message;
pub use request::{Dialect, Endpoint, RequestShape};
pub use stream::{StepClock, StreamReader};
