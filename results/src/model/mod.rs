//! What a result is: its columns, the table that holds rows, and how names are spelled.

pub mod format;
pub mod limit;
pub mod load;
pub mod mix;
pub mod names;
pub(crate) mod outcome_columns;
pub(crate) mod own_verdicts;
pub mod period;
pub mod quality;
pub mod replies;
pub mod schema;
pub mod settings;
pub(crate) mod simulated;
pub mod spellings;
pub mod steps;
pub mod table;
pub(crate) mod workload;
