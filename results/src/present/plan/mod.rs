//! A plan as sentences, tables of words and JSON.

mod caveats;
mod json;
mod ranking;
mod requirements;

pub use json::to_json;
pub use ranking::RankingColumn;
