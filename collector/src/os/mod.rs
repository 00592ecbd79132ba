//! What the operating system is asked.

pub mod processes;
