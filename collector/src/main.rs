//! The `servescope` command.

mod backends;
mod campaign;
mod cli;
mod digest;
mod engine;
mod files;
mod net;
mod os;
mod protocol;
mod redact;
mod simulator;
mod site;

use std::process::ExitCode;

use clap::Parser;

use cli::{Command, Exit, report};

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

/// clap quotes an argument that it refuses, so it is shown the arguments as they may be printed.
fn parse_arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let printable =
            std::env::args_os().map(|argument| report::one_line(&argument.to_string_lossy()));
        Cli::try_parse_from(printable).err().unwrap_or(error).exit()
    })
}

fn main() -> ExitCode {
    let exit = parse_arguments().command.execute().unwrap_or_else(|error| {
        let message = format!("{error:#}");
        // A mistake in a TOML file is drawn over several lines.
        if error.chain().any(|cause| cause.is::<toml::de::Error>()) {
            report::error(message.trim_end().replace('\n', report::NEXT_LINE));
        } else {
            report::error(message);
        }
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
