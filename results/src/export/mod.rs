//! Gives results back as text, every value exactly as stored.

pub mod csv;
pub mod json;
