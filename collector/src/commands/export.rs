//! `servescope export`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use servescope_results::export;

use super::Exit;
use super::arguments::{Selected, Selection};
use crate::{files, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// [default: by the name of --out, else csv]
    #[arg(long)]
    format: Option<Format>,

    /// [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long, alias = "force", requires = "out")]
    overwrite: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Csv,
    Json,
    Parquet,
}

pub fn execute(args: Args) -> Result<Exit> {
    let Selected { dataset, rows, sources } = args.selection.load()?;
    let by_name =
        || clap::ValueEnum::from_str(args.out.as_ref()?.extension()?.to_str()?, true).ok();
    let format = args.format.or_else(by_name).unwrap_or(Format::Csv);
    let write = |out: &mut dyn Write| match format {
        Format::Csv => export::csv::write(dataset.stored(), &rows, out),
        Format::Parquet => out.write_all(
            &export::parquet::encode(&dataset.stored().take(&rows)).map_err(io::Error::other)?,
        ),
        Format::Json => export::json::write(&dataset, &rows, out),
    };
    match &args.out {
        Some(path) => {
            let name = path.display();
            let is_result =
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("arrow"));
            ensure!(
                !is_result,
                "{name} is a result file's name, which export does not write. Use `servescope import` to write results"
            );
            ensure!(
                !files::holds_arrow(path),
                "{name} holds results or their records, which export does not replace. Choose another --out"
            );
            if let Some(source) = sources.iter().find(|source| files::is_same(&source.path, path)) {
                ensure!(
                    ["CSV", "JSON", "Parquet"].contains(&source.format),
                    "{name} is the report of {} that is being read, and holds more than its rows. Choose another --out",
                    source.format
                );
            }
            ensure!(
                args.overwrite || !path.exists(),
                "{name} exists. Pass --overwrite, or choose another --out"
            );
            files::write_atomically(path, args.overwrite, write)?;
        }
        None if format == Format::Json => report::print_json(write)?,
        None => {
            let is_binary_on_screen = format == Format::Parquet && io::stdout().is_terminal();
            ensure!(!is_binary_on_screen, "Parquet is not text. Give it a file with --out");
            report::print_with(write)?;
        }
    }
    if format != Format::Json {
        report::findings::warn_of_invalid(&dataset, &rows);
    }
    Ok(Exit::Done)
}
