//! A comparison as sentences, tables of words and JSON.

mod cautions;
mod figures;
mod json;
mod reasons;
mod tables;
mod typical;

pub use json::to_json;
pub use tables::{Difference, Observations};
