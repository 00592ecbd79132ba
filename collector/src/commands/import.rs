//! `servescope import`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use servescope_results::import::Override;
use servescope_results::{Config, Dataset, Table, format};

use super::Exit;
use super::arguments::{self, ResultOutput};
use crate::{files, report};

#[derive(clap::Args)]
pub struct Args {
    /// CSV or Arrow tables with servescope's columns, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: ResultOutput,

    /// Give every row this value, for what the files don't say
    #[arg(long = "set", value_name = "COLUMN=VALUE", value_parser = arguments::column_override)]
    overrides: Vec<Override>,

    /// Keep rows with this value
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = arguments::assignment)]
    conditions: Vec<(String, String)>,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut output = args.output.open()?;
    let sources = files::read_importable(&args.paths, output.path())?;
    let tables: Vec<Table> = sources.into_iter().map(|source| source.table).collect();
    let mut table = Table::concat(&tables);
    ensure!(!table.is_empty(), "there is nothing to import: the files hold a header and no rows");
    args.overrides.iter().for_each(|value| value.apply(&mut table));

    let dataset = Dataset::new(table, Config::default());
    let rows = arguments::matching_rows(&dataset, &args.conditions)?;
    output.add(&dataset.stored().take(&rows))?;
    let written = format::counted(rows.len(), "row");
    report::note(format_args!("Wrote {written} to {}", output.path().display()));
    report::findings::warn_of_invalid(&dataset, &rows);
    Ok(Exit::Done)
}
