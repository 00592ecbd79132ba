//! Gives results and answers back as text for other programs.

pub mod comparison;
pub mod csv;
pub mod json;
pub mod plan;
