//! How a server is reached, and the two ways of sending it a request.
//!
//! Measured requests use [`Client`], a small HTTP/1.1 client. General-purpose clients hide the two
//! things that a benchmark needs: the instant at which each byte arrived, and whether a request was
//! sent twice. Everything that is not timed goes through `reqwest`: [`Fetcher`] for probes and
//! metrics, and [`download()`] for files.

mod address;
mod client;
mod compression;
mod connector;
mod download;
mod exchange;
mod fetch;
mod header;
#[cfg_attr(target_os = "linux", path = "kernel_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "kernel_other.rs")]
mod kernel;
mod proxy;
mod receiver;
mod redirect;
mod refusal;
mod response;
mod socket;
mod target;
mod tls;

pub use address::Access;
pub use client::{Client, most_connections};
pub use connector::Unreachable;
pub use download::{DownloadError, download};
pub use fetch::Fetcher;
pub use header::Header;
pub use receiver::{Batch, Progress, Receiver};
pub use refusal::Refusal;
pub use response::Head;
#[cfg(test)]
pub use response::{Part, ResponseDecoder};
pub use socket::Reads;
pub use target::Target;
