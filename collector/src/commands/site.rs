//! `servescope site`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use servescope_results::format;

use super::Exit;
use super::arguments::Selection;
use crate::report;
use crate::site::Site;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// The folder to write. Any static host can serve it, under any path
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn execute(args: Args) -> Result<Exit> {
    let is_page = args.out.extension().is_some_and(|extension| extension == "html");
    ensure!(!is_page, "--out names a page, and a site is a folder. Give a folder's name");
    let selected = args.selection.load()?;
    Site::new(&selected.dataset, &selected.sources, &selected.rows)?.write_to(&args.out)?;
    let rows = format::counted(selected.rows.len(), "row");
    report::note(format_args!("Wrote a site with {rows} to {}", args.out.display()));
    Ok(Exit::Done)
}
