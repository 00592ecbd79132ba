//! Answers to questions about a dataset: comparisons, plans, trends and rankings.
//!
//! A front end builds a [`Query`] from its flags or its link, and words or draws the answer. It
//! decides nothing itself. A new kind of question is a module here that implements the trait.
//!
//! | Question | Query |
//! | --- | --- |
//! | Which deployment of each model is best? | [`leaders::LeadersQuery`] |
//! | What changed in each backend's newest release? | [`history::NewestQuery`] |
//! | How far can the data be trusted, and which runs are flawed? | [`trust::TrustQuery`], [`trust::FlaggedQuery`] |
//! | Which models and workloads were measured? | [`explore::ScenariosQuery`] |
//! | How does one metric vary with another? | [`explore::CurvesQuery`] |
//! | Which deployment is ahead at equal speed per user? | [`standings::StandingsQuery`] |
//! | How did each version do, and how did a metric move? | [`history::VerdictsQuery`], [`history::TrendsQuery`] |
//! | When did each deployment change over time? | [`timeline::TimelineQuery`] |
//! | Did the candidate get slower, or its [answers](quality) worse? | [`history::Request`], which [`history::PartialRequest`] can suggest |
//! | What does a deployment do at other lengths and loads? | [`predict::PredictQuery`] |
//! | What should I deploy? | [`advice::Question`], or [`plan::Requirements`] for measured loads only |
//!
//! ```
//! use servescope_results::analysis::Query;
//! use servescope_results::analysis::leaders::LeadersQuery;
//! use servescope_results::formats::import;
//! use servescope_results::{Config, Dataset};
//!
//! let csv = "accelerator,gpus,concurrency,output_tok/sec,itl_median\n\
//!            H200,1,8,400,20\n\
//!            B200,1,8,640,12.5\n";
//! let dataset = Dataset::new(import::read(csv.into())?.table, Config::default());
//! let query: LeadersQuery = serde_json::from_str(r#"{"speed": 20}"#)?;
//! assert_eq!(query.answer(&dataset, &[0, 1])[0].shortlist(&dataset)[0].choice.row, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod advice;
pub mod alike;
pub mod compare;
pub mod curves;
mod envelope;
pub mod explore;
mod faults;
pub mod frontier;
pub mod history;
pub mod leaders;
pub mod outline;
pub mod plan;
pub mod predict;
pub mod quality;
pub mod standings;
pub mod timeline;
pub mod trust;
pub mod tune;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dataset::Dataset;
use crate::model::table::RowId;

/// A question that can be stored or sent, and asked of any dataset.
pub trait Query: Serialize + DeserializeOwned {
    /// What the question gives back. It names rows by their place in the dataset, so it has a
    /// meaning only beside that dataset. Details that are costly, and that a front end may never
    /// show, are methods of the answer.
    type Answer: Serialize;

    /// Answers the question from `rows`, which are usually those that pass the user's filters.
    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Self::Answer;
}
