//! A plan as sentences, tables of words and JSON.

mod caveats;
mod json;
mod limits;
mod ranking;
mod requirements;

pub(crate) use caveats::{first_few, word_caveats};
pub(crate) use json::verdict;
pub use json::{measured_row, to_json};
pub use ranking::RankingColumn;
pub(crate) use ranking::{Columns, describe_fleet};
