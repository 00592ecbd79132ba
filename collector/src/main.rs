//! The `servescope` command.

mod commands;
mod digest;
mod files;
mod http;
mod launch;
mod load;
mod monitor;
mod openai;
mod probe;
mod processes;
mod redact;
mod report;
mod simulator;
mod site;
mod workload;

use std::process::ExitCode;

use clap::Parser;

use commands::{Command, Exit};

/// Benchmarks LLM servers and compares the results.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done; 1 the work ran and the answer is bad; 2 it could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let exit = Cli::parse().command.execute().unwrap_or_else(|error| {
        report::error(format!("{error:#}"));
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
