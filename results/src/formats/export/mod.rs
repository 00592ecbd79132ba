//! Writes rows in formats that other programs read.

pub mod csv;
pub mod parquet;

// This former path goes once nothing names it.
#[doc(hidden)]
pub use crate::dataset::json;
