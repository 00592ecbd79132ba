//! `servescope site`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use servescope_results::Dataset;
use servescope_results::dataset::manifest::Manifest;
use servescope_results::model::format;
use servescope_views::state::{State, ViewKey};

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
    let is_page = is_page(&args.out)?;
    let selected = args.selection.load()?;
    warn_of_default_view(&selected.dataset);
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

/// A folder's name may have a dot too, as `v0.9` and `example.com` do.
fn is_page(out: &Path) -> Result<bool> {
    let instead = match &*out.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "html" | "htm" => return Ok(true),
        _ if out.is_dir() => return Ok(false),
        "png" | "svg" | "jpg" | "jpeg" => "For a picture, use `servescope chart`",
        "csv" | "json" | "parquet" | "xlsx" | "arrow" => "For the rows, use `servescope export`",
        "pdf" | "zip" | "md" | "txt" => "For one file, end its name in .html",
        _ => return Ok(false),
    };
    bail!("--out {}: a site is a folder, or one .html page. {instead}", out.display())
}

/// Otherwise every reader would be told that the site's own link is wrong.
fn warn_of_default_view(dataset: &Dataset) {
    let site = Manifest { config: dataset.config().clone(), ..Manifest::default() };
    let (mut state, mut ignored) = State::on_site("", &site);
    if !dataset.is_empty() {
        ignored.extend(state.drop_stale(dataset));
    }
    if !ignored.is_empty() {
        report::warning(format_args!(
            "servescope.toml, default_view: the dashboard will ignore {}. Write one of {}, or copy \
             a link from its address bar",
            format::list(&ignored),
            ViewKey::ALL.map(ViewKey::key).join(", ")
        ));
    }
}
