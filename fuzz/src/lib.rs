//! The product's parsers, compiled from their own source files. Depending on its crates instead
//! would instrument Arrow, TLS and the tokenizer too, and none of them takes part in parsing.

// The fuzz targets use only a part of each file.
#![allow(dead_code)]

// The collector's files know `measure` by this crate name.
extern crate self as servescope_results;

#[path = "../../collector/src/net"]
pub mod net {
    mod compression;
    mod receiver;
    mod response;

    pub use compression::Decompressor;
    pub use receiver::{Progress, Receiver};
    pub use response::{Head, Part, ResponseDecoder};
}

#[path = "../../collector/src/protocol"]
pub mod protocol {
    mod chunk;
    mod clock;
    mod sse;
    mod stream;
    mod unstreamed;

    pub use clock::{OPEN_END, StepClock};
    pub use stream::{StreamFormat, StreamReader, Wanted};
}

#[path = "../../collector/src/backends/common/prometheus.rs"]
pub mod prometheus;

#[path = "../../results/src/measure"]
pub mod measure {
    mod distribution;
    mod gaps;
    mod request;

    pub use distribution::Distribution;
    pub use gaps::Gaps;
    pub use request::*;
}

/// A size for the reads of an input. It follows from the length, so that inputs stay plain replies.
pub fn read_size(input: &[u8]) -> usize {
    1 + input.len() % 23
}
