//! What the operating system is asked.

#[cfg_attr(target_os = "linux", path = "processes_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "processes_other.rs")]
pub mod processes;
