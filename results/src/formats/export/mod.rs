//! Gives results and answers back for other programs.

pub mod comparison;
pub mod csv;
pub mod json;
pub mod parquet;
pub mod plan;
