//! What a benchmark result is and what it means. Bytes in, values out: this crate touches no
//! file, network, clock or DOM, so the terminal and the browser give the same answers.
//!
//! ```
//! use servescope_results::{Config, Dataset, Field, codec, import};
//!
//! let csv = "model,concurrency,output_tok/sec,itl_median\nllama,8,350,20\n";
//! let file = codec::encode(&import::read(csv.into())?.table)?;
//!
//! let dataset = Dataset::new(codec::decode(file)?, Config::default());
//! assert_eq!(dataset.row(0).number(Field::Interactivity), Some(50.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod alike;
pub mod codec;
pub mod compare;
pub mod config;
pub mod curves;
pub mod dataset;
pub mod export;
pub mod filter;
pub mod format;
pub mod frontier;
pub mod history;
pub mod import;
pub mod leaders;
pub mod manifest;
pub mod measure;
pub mod names;
pub mod plan;
pub mod schema;
pub mod settings;
pub mod sort;
pub mod spellings;
pub mod standings;
pub mod table;
pub mod trust;
pub mod validity;
mod versions;

pub use config::Config;
pub use dataset::Dataset;
pub use filter::Filter;
pub use schema::Field;
pub use table::{Record, Row, RowId, Table, Value};
