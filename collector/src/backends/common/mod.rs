//! The types in which each backend's file describes it.

mod backend;
mod launch;
mod metrics;
pub mod prometheus;
mod workers;

pub use backend::{Backend, CacheBypass, LoadedModels};
pub use launch::{Flags, LaunchSyntax};
pub use metrics::{Metrics, Role, Series, settings_in_labels};
pub use workers::{WorkerList, Workers};
