//! The former place of [`crate::dataset::json`].

pub(super) use crate::dataset::json::merged;
pub use crate::dataset::json::{JsonRow, write};
