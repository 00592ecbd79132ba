//! Advice as sentences, tables of words, commands and JSON.

mod commands;
mod json;
mod sentences;
mod table;

pub use commands::HOW_TO_RUN;
pub use json::to_json;
pub use table::{HOW_TO_READ, RANGE_COLUMN};

/// How many of the deployments that are not ranked, or of the near misses, a front end lists.
pub const MOST_EXPLAINED: usize = 5;
