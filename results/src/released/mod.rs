//! The paths that release 2b76b5f gave to the crate's items, for programs written against it.
//!
//! Only the crate's root names this module. No other module depends on it, so a path here may
//! gather items from any layer.

pub mod sort;

pub use crate::analysis::{curves, frontier, history, standings, trust};
pub use crate::dataset::{config, filter, manifest, validity};
pub use crate::formats::{codec, import};
pub use crate::model::{format, names, schema, spellings, table};

/// Writes rows and answers for other programs.
pub mod export {
    pub use crate::dataset::json;
    pub use crate::formats::export::{csv, parquet};
    pub use crate::present::{comparison, plan};
}

/// Compares two values of a column.
pub mod compare {
    pub use crate::analysis::compare::*;
    pub use crate::present::comparison::{Difference, Observations};
}

/// Ranks deployments within some limits.
pub mod plan {
    pub use crate::analysis::plan::*;
    pub use crate::present::plan::RankingColumn;
}
