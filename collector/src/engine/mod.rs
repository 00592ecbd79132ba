//! Measures one workload on one server.

mod events;
pub mod load;
pub mod monitor;
pub mod probe;
pub mod workload;

pub use events::{Event, Events};
