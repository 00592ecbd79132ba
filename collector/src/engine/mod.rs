//! Measures one workload on one server.
//!
//! A [`RunSpec`] says what to measure. [`prepare`] probes the server and returns a sweep, which
//! gives one row for each step. Nothing here prints: what happens is reported as an [`Event`].

pub mod defaults;
mod events;
pub mod load;
pub mod monitor;
mod prepare;
pub mod probe;
mod quality;
pub mod spec;
mod waiting;
pub mod workload;

pub use events::{Event, Events};
pub use prepare::prepare;
pub use spec::RunSpec;
pub use waiting::Obstacle;
