//! Writes rows in formats that other programs read.

pub mod csv;
pub mod parquet;
