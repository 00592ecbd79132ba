//! The requests that servescope sends, and how their replies are read.
//!
//! Each kind of request is one file, which fills in an [`Endpoint`], and one line in
//! [`Endpoint::ALL`]. `chat.rs` is an example. What chat and completions have in common is in
//! `generation.rs`.

mod answer;
mod chat;
mod chunk;
mod clock;
mod completions;
mod embeddings;
mod endpoint;
mod extra;
#[cfg(test)]
mod fuzz_tests;
mod generation;
#[cfg(test)]
mod kinds_tests;
mod messages;
mod request;
mod rerank;
mod responses;
mod settings;
mod sse;
mod stream;
mod unstreamed;
mod whole;

pub use answer::Answer;
pub use chunk::error_message;
pub use clock::{OPEN_END, StepClock};
pub use endpoint::{Endpoint, ReplyReader};
pub use extra::ExtraBody;
pub use request::{Dialect, Message, RequestShape};
pub use settings::RequestSettings;
pub use stream::{Pace, Wanted};

impl Endpoint {
    /// Every kind of request. These are the values of `--endpoint`, and the first is its default.
    pub const ALL: &[Self] = &[
        chat::ENDPOINT,
        completions::ENDPOINT,
        responses::ENDPOINT,
        messages::ENDPOINT,
        embeddings::ENDPOINT,
        rerank::ENDPOINT,
    ];
}
