//! The `servescope` command.
//!
//! Its modules are layers, and each uses only those before it: `digest`, `os` and `redact`; `net`;
//! `protocol`; `backends`; `files`, `site` and `simulator`; `engine`; `campaign`; `cli`. Only `cli`
//! reads arguments and prints.

mod backends;
mod campaign;
mod cli;
mod digest;
mod engine;
mod files;
mod net;
mod os;
mod picture;
mod protocol;
mod questions;
mod redact;
mod simulator;
mod site;

fn main() -> std::process::ExitCode {
    cli::main()
}
