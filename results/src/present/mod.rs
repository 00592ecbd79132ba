//! Puts answers into sentences, tables and JSON, so that every front end words them alike.
//!
//! Most of the wording is methods on the types of [`crate::analysis`], such as
//! [`Comparison::headline`](crate::analysis::compare::Comparison::headline). They are written here,
//! and that module never calls them.

pub mod advice;
mod charts;
pub mod comparison;
mod leaders;
mod outline;
pub mod plan;
pub mod prediction;
pub mod quality;
mod stand_ins;
mod standings;
pub mod timeline;
mod tuning;

pub use stand_ins::stand_in;
