//! A comparison as sentences, tables of words and JSON.

mod cautions;
mod figures;
mod json;
mod reasons;
mod tables;

pub use json::to_json;
pub use tables::{Difference, Observations};
