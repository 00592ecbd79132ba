//! The subcommands: one file each, and one line in each list below.

mod answer;
pub mod arguments;
mod compare;
mod completions;
mod export;
mod import;
mod merge;
mod plan;
pub mod report;
pub mod run;
mod simulate;
mod site;
mod view;

use anyhow::{Context, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Measure an OpenAI-compatible server, or a campaign of many: one row per load step
    Run(Box<run::Args>),
    /// Make one result of the shards of a run
    Merge(merge::Args),
    /// Serve a stand-in for an LLM server, to try servescope without a GPU
    Simulate(simulate::Args),
    /// Convert other tools' results to a result file
    Import(import::Args),
    /// Write results as CSV, JSON or Parquet
    Export(export::Args),
    /// Compare two versions, backends or accelerators, with a verdict
    Compare(compare::Args),
    /// Find the best deployment within some limits
    Plan(plan::Args),
    /// Serve the dashboard with these results on loopback, and open it
    View(view::Args),
    /// Write the dashboard with these results as a static site, or as one page
    Site(site::Args),
    /// Print the completions for a shell
    Completions(completions::Args),
    /// Keeps one launched server for a campaign
    #[cfg(unix)]
    #[command(hide = true)]
    Supervise,
}

impl Command {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Run(args) => block_on(run::execute(*args)),
            Self::Merge(args) => merge::execute(args),
            Self::Simulate(args) => block_on(simulate::execute(args)),
            Self::Import(args) => import::execute(args),
            Self::Export(args) => export::execute(args),
            Self::Compare(args) => compare::execute(args),
            Self::Plan(args) => plan::execute(args),
            Self::View(args) => block_on(view::execute(args)),
            Self::Site(args) => site::execute(args),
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
