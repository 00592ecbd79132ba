//! The requests that servescope sends, and how their replies are read.
//!
//! Each kind of request is one file, which fills in an [`Endpoint`], and one line in
//! [`Endpoint::ALL`]. `chat.rs` is an example. What chat and completions have in common is in
//! `generation.rs`.

mod chat;
mod chunk;
mod clock;
mod completions;
mod endpoint;
mod extra;
#[cfg(test)]
mod fuzz_tests;
mod generation;
mod request;
mod sse;
mod stream;
mod unstreamed;

pub use chunk::error_message;
pub use clock::{OPEN_END, StepClock};
pub use endpoint::{Endpoint, ReplyReader};
pub use extra::ExtraBody;
pub use request::{Dialect, Message, RequestShape};
pub use stream::{Pace, Wanted};

impl Endpoint {
    /// Every kind of request. These are the values of `--endpoint`, and the first is its default.
    pub const ALL: &[Self] = &[chat::ENDPOINT, completions::ENDPOINT];
}
