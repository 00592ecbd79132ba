//! Measures one workload on one server.

pub mod load;
pub mod monitor;
pub mod probe;
pub mod workload;
