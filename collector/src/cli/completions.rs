//! `servescope completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit};
use crate::cli::report;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    report::print_with(|out| out.write_all(&script))?;
    Ok(Exit::Done)
}
