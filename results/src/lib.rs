//! What a benchmark result is and what it means. Bytes in, values out: this crate touches no
//! file, network, clock or DOM, so the terminal and the browser give the same answers.
//!
//! The crate has six layers. Each uses only those above it in this table.
//!
//! | Layer | Job |
//! | --- | --- |
//! | [`model`] | Says what a result is: its columns, the [`Table`] that holds rows, loads and limits. |
//! | [`measure`] | Turns one step's requests and the server's readings into a row. |
//! | [`formats`] | Reads and writes files: our Arrow files, other tools' reports, CSV and Parquet. |
//! | [`dataset`] | Makes a [`Dataset`] of a table by applying the [`Config`], deriving columns and checking each row. |
//! | [`analysis`] | Answers questions about a dataset, such as whether a version got slower. |
//! | [`present`] | Puts those answers into sentences, tables and JSON. |
//!
//! This example imports a table, stores it as a result file, opens that again and reads a derived
//! column:
//!
//! ```
//! use servescope_results::formats::codec;
//! use servescope_results::formats::import;
//! use servescope_results::{Config, Dataset, Field};
//!
//! let csv = "model,concurrency,output_tok/sec,itl_median\nllama,8,350,20\n";
//! let file = codec::encode(&import::read(csv.into())?.table)?;
//!
//! let dataset = Dataset::new(codec::decode(file)?, Config::default());
//! assert_eq!(dataset.row(0).number(Field::Interactivity), Some(50.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

pub mod analysis;
pub mod dataset;
pub mod formats;
pub mod measure;
pub mod model;
pub mod present;
mod released;

pub use dataset::Dataset;
pub use dataset::config::Config;
pub use dataset::filter::Filter;
pub use model::schema::Field;
pub use model::table::{Record, Row, RowId, Table, Value};

// Programs written against a release know these modules by their shorter paths.
#[doc(hidden)]
pub use released::*;
