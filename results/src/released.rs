//! The paths that release 2b76b5f gave to the crate's items, for programs written against it.
//!
//! Only the crate's root names this module. It holds re-exports and nothing else, so a path here
//! may gather items from any layer.

pub use crate::analysis::{compare, curves, frontier, history, plan, standings, trust};
pub use crate::dataset::{config, filter, validity};
pub use crate::formats::{codec, import, manifest};
pub use crate::model::{format, names, schema, sort, spellings, table};

/// Writes rows and answers for other programs.
pub mod export {
    pub use crate::dataset::json;
    pub use crate::formats::export::{comparison, csv, parquet, plan};
}
