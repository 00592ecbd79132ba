//! `servescope site`

use std::path::PathBuf;

use anyhow::Result;
use servescope_results::model::format;

use super::Exit;
use super::arguments::Selection;
use crate::cli::report;
use crate::site::{Contents, Profiles, Site};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// A folder for any static host, or NAME.html for one page that works offline
    #[arg(long, value_name = "DIR|NAME.html")]
    out: PathBuf,
}

pub fn execute(args: Args) -> Result<Exit> {
    let is_page =
        args.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html"));
    let selected = args.selection.load()?;
    let mut profiles = Profiles::default();
    selected.sources.iter().for_each(|source| profiles.read(&source.path, &report::notices::site));
    let contents = Contents {
        dataset: &selected.dataset,
        sources: &selected.sources,
        rows: &selected.rows,
        profiles: &profiles,
        is_live: false,
    };
    let site = Site::new(&contents, &report::notices::site)?;
    if is_page {
        site.write_page(&args.out)
    } else {
        site.write_to(&args.out, &report::notices::site)
    }?;
    let rows = format::counted(selected.rows.len(), "row");
    let what = if is_page { "page" } else { "site" };
    report::note(format_args!("Wrote a {what} with {rows} to {}", args.out.display()));
    Ok(Exit::Done)
}
