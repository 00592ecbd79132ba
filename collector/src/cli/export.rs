//! `servescope export`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use servescope_results::formats::export;
use servescope_results::formats::import;
use servescope_results::model::format;
use servescope_results::{Dataset, RowId, Table, dataset};

use super::Exit;
use super::arguments::{Selected, Selection};
use crate::cli::report;
use crate::files;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// [default: by the name of --out, else csv]
    #[arg(long)]
    format: Option<Format>,

    /// Add validity, interactivity, the per-GPU figures and the other derived columns
    #[arg(long)]
    derived: bool,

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

impl Format {
    fn write_derived(
        self,
        dataset: &Dataset,
        rows: &[RowId],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match self {
            Self::Json => dataset::json::write_derived(dataset, rows, out),
            _ => self.write_table(&dataset.with_derived_columns_and_validity(), rows, out),
        }
    }

    fn write(self, dataset: &Dataset, rows: &[RowId], out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Json => dataset::json::write(dataset, rows, out),
            _ => self.write_table(dataset.stored(), rows, out),
        }
    }

    fn write_table(self, table: &Table, rows: &[RowId], out: &mut dyn Write) -> io::Result<()> {
        if self == Self::Parquet {
            out.write_all(&export::parquet::encode(&table.take(rows)).map_err(io::Error::other)?)
        } else {
            export::csv::write(table, rows, out)
        }
    }
}

pub fn execute(args: Args) -> Result<Exit> {
    let Selected { dataset, rows, sources, other_inputs } = args.selection.load()?;
    let by_name =
        || clap::ValueEnum::from_str(args.out.as_ref()?.extension()?.to_str()?, true).ok();
    let format = args.format.or_else(by_name).unwrap_or(Format::Csv);
    let write = |out: &mut dyn Write| match args.derived {
        true => format.write_derived(&dataset, &rows, out),
        false => format.write(&dataset, &rows, out),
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
            if sources.iter().any(|source| files::is_one_file(&source.path, path)) {
                check_rewrite(path, format, &dataset, &rows)?;
            } else {
                files::check_not_input(path, other_inputs)?;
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
    if format != Format::Json && !args.derived {
        report::findings::warn_of_invalid(&dataset, &rows);
    }
    Ok(Exit::Done)
}

/// A file that is being read may be replaced only where that loses nothing: it is an earlier export,
/// and every row stays. Any other table may hold titles, headings or cells that reading it changes.
fn check_rewrite(path: &Path, format: Format, dataset: &Dataset, rows: &[RowId]) -> Result<()> {
    let (name, stored) = (path.display(), std::fs::read(path)?);
    let alone = Dataset::new(import::read(stored.clone())?.table, dataset.config().clone());
    let mut exported = Vec::new();
    format.write(&alone, &Vec::from_iter(alone.table().row_ids()), &mut exported)?;
    ensure!(
        exported == stored,
        "{name} is being read, and holds more than its rows would give back. Choose another --out"
    );
    ensure!(
        rows.len() == dataset.len(),
        "{name} is being read, and --where leaves out {}. Choose another --out",
        format::counted(dataset.len() - rows.len(), "row")
    );
    Ok(())
}
