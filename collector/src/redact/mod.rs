//! The one place that knows what is private: prompts, keys, internal addresses and folders.
//!
//! It is asked at two moments. While a run is recorded, its keys are known, and
//! [`presentable`] and [`log_line`] take them out of what servers say. When results are published,
//! they may come from any tool or any earlier version, so [`Publication`] trusts nothing that was
//! done before, and goes by the shape of each text and the name of its column.

mod addresses;
mod arguments;
mod columns;
mod config;
mod failures;
mod folders;
mod keys;
mod messages;
mod names;
mod prompts;
mod publication;
pub mod recorded;
pub mod stored_phrases;
mod text;

pub use arguments::hide_keys_in_arguments;
pub use messages::{log_line, presentable};
pub use publication::{Publication, file_name};

/// Stands for a key, or for text that may be one.
const HIDDEN: &str = "***";

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is well formed")
}
