//! A small HTTP/1.1 client. General-purpose clients hide the two things that a benchmark needs:
//! the instant at which each byte arrived, and whether a request was sent twice.

mod client;
mod response;
mod target;
mod tls;

pub use client::{Client, Progress, Receiver};
pub use response::Head;
pub use target::Target;
