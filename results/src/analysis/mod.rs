//! Answers to questions about a dataset: comparisons, plans, trends and rankings.

pub mod alike;
pub mod compare;
pub mod curves;
pub mod frontier;
pub mod history;
pub mod leaders;
pub mod plan;
pub mod standings;
pub mod trust;
