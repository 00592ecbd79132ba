//! The subcommands: one file each, and one line in each list below.

mod answer;
mod arguments;
mod chart;
mod compare;
mod completions;
mod edit;
mod export;
mod history;
mod import;
mod merge;
mod plan;
mod predict;
mod report;
mod run;
mod show;
mod simulate;
mod site;
mod tune;
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::campaign::Mistakes;
use run::bare_address;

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
    parse(std::env::args_os().collect()).unwrap_or_else(|error| {
        let printable = std::env::args_os()
            .map(|argument| report::one_line(&argument.to_string_lossy()).into());
        parse(printable.collect()).err().unwrap_or(error).exit()
    })
}

fn parse(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    if !bare_address::make_flag(&Cli::command(), &mut arguments) {
        return Cli::try_parse_from(arguments);
    }
    let matches =
        bare_address::with_nothing_required(Cli::command()).try_get_matches_from(arguments)?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    if let Command::Run(run) = &mut cli.command {
        run.has_bare_address = true;
    }
    Ok(cli)
}

/// Runs the command that the arguments name, and prints its error if it fails.
pub fn main() -> ExitCode {
    let exit = parse_arguments().command.execute().unwrap_or_else(|error| {
        let message = format!("{error:#}");
        if let Some(mistakes) = error.downcast_ref::<Mistakes>() {
            report::error(Vec::from_iter(mistakes.lines()).join(report::NEXT_LINE));
        } else if error.chain().any(|cause| cause.is::<toml::de::Error>()) {
            // A mistake in a TOML file is drawn over several lines.
            report::error(message.trim_end().replace('\n', report::NEXT_LINE));
        } else {
            report::error(message);
        }
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}

#[derive(clap::Subcommand)]
enum Command {
    /// Measure an OpenAI-compatible server, or a campaign of many: one row per load step
    Run(Box<run::Args>),
    /// Find the best of a campaign's deployments within some limits, in few steps
    Tune(tune::Args),
    /// Make one result of the shards of a run
    Merge(merge::Args),
    /// Serve a stand-in for an LLM server, to try servescope without a GPU
    Simulate(simulate::Args),
    /// Convert other tools' results to a result file
    Import(import::Args),
    /// Print results as `run` did
    Show(show::Args),
    /// Relabel or delete rows in their files
    Edit(edit::Args),
    /// Write results as CSV, JSON or Parquet
    Export(export::Args),
    /// Compare two versions, backends or accelerators, with a verdict
    Compare(compare::Args),
    /// Find when each deployment got faster or slower, among runs on many dates
    History(history::Args),
    /// Find the best deployment within some limits
    Plan(plan::Args),
    /// Estimate each deployment at other lengths and loads
    Predict(predict::Args),
    /// Serve the dashboard with these results on loopback, and open it
    View(view::Args),
    /// Write the dashboard with these results as a static site, or as one page
    Site(site::Args),
    /// Write one of the dashboard's charts as SVG or PNG
    Chart(chart::Args),
    /// Print the completions for a shell
    Completions(completions::Args),
    /// Keeps one launched server for a campaign
    #[cfg(unix)]
    #[command(hide = true)]
    Supervise,
}

impl Command {
    fn execute(self) -> Result<Exit> {
        match self {
            Self::Run(args) => block_on(run::execute(*args)),
            Self::Tune(args) => block_on(tune::execute(args)),
            Self::Merge(args) => merge::execute(args),
            Self::Simulate(args) => block_on(simulate::execute(args)),
            Self::Import(args) => import::execute(args),
            Self::Show(args) => show::execute(args),
            Self::Edit(args) => edit::execute(args),
            Self::Export(args) => export::execute(args),
            Self::Compare(args) => compare::execute(args),
            Self::History(args) => history::execute(args),
            Self::Plan(args) => plan::execute(args),
            Self::Predict(args) => predict::execute(args),
            Self::View(args) => block_on(view::execute(args)),
            Self::Site(args) => site::execute(args),
            Self::Chart(args) => chart::execute(args),
            Self::Completions(args) => completions::execute(args),
            #[cfg(unix)]
            Self::Supervise => block_on(crate::campaign::launch::supervise()).map(|()| Exit::Done),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// The work ran, and the answer is bad.
    BadAnswer = 1,
    CouldNotRun = 2,
    /// As shells report a process ended by Ctrl-C.
    Interrupted = 130,
}

fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    // For what it does to the open-file limit, which the simulator needs as well.
    crate::net::most_connections();
    // On one core, the scheduler that shares work among threads is only a cost.
    let mut builder = match std::thread::available_parallelism().map(usize::from) {
        Ok(1) => tokio::runtime::Builder::new_current_thread(),
        _ => tokio::runtime::Builder::new_multi_thread(),
    };
    let runtime = builder.enable_all().build().context("cannot start the async runtime")?;
    let exit = runtime.block_on(command);
    // A name look-up that hangs must not keep the process alive.
    runtime.shutdown_background();
    exit
}
