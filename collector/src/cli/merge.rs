//! `servescope merge`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use servescope_results::measure::StepRequests;
use servescope_results::measure::merge::{self, Part};
use servescope_results::measure::readings::StepReadings;
use servescope_results::model::format;
use servescope_results::model::table::group_by;
use servescope_results::{Config, Dataset, Field, Row, Table};

use super::Exit;
use super::arguments::ResultOutput;
use crate::cli::report;
use crate::files::{self, InputFile, records};

#[derive(clap::Args)]
pub struct Args {
    /// The shards' result files, or folders of them. Their .requests.arrow files must lie beside them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: ResultOutput,
}

/// A result file, and the records beside it.
struct ShardFile {
    name: String,
    table: Table,
    requests: Vec<StepRequests>,
    readings: Vec<StepReadings>,
}

impl ShardFile {
    fn read(InputFile { path, table, .. }: InputFile) -> Result<Self> {
        let (requests, readings) = (records::read_beside(&path)?, records::read_beside(&path)?);
        Ok(Self { name: path.display().to_string(), table, requests, readings })
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.table.rows().filter(|row| row.number(Field::Shard).is_some()).map(|row| {
            let is_own = |run_id: &str, step: u32| {
                row.text(Field::RunId) == Some(run_id)
                    && row.number(Field::Step) == Some(step.into())
            };
            Part {
                source: &self.name,
                table: &self.table,
                row,
                requests: self.requests.iter().find(|step| is_own(&step.run_id, step.step)),
                readings: self.readings.iter().find(|step| is_own(&step.run_id, step.step)),
            }
        })
    }
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut output = args.output.open()?;
    let mut sources = files::read_results(&args.paths, &report::notices::files)?;
    let rows_read: usize = sources.iter().map(|source| source.table.len()).sum();
    let is_output = |source: &&InputFile| files::is_same(&source.path, output.path());
    let replaced = sources.iter().find(is_output).filter(|_| output.will_replace());
    // A folder or a wildcard also gives the result of an earlier merge, which may be made again.
    let is_unmerged = |row: Row| row.number(Field::Shards).is_none();
    ensure!(
        !replaced.is_some_and(|source| source.table.rows().any(is_unmerged)),
        "--out would replace {}, which is being read and holds runs of no shard. Choose another",
        output.path().display()
    );
    sources.retain(|source| !source.table.column(Field::Shard).is_empty());
    ensure!(
        !sources.is_empty(),
        "no row is a shard's. Pass the files of `run --shard`; `import` joins other results"
    );
    ensure!(
        !output.will_replace()
            || sources.iter().all(|source| !files::is_same(&source.path, output.path())),
        "--out would replace one of the shards. Choose another"
    );
    let files: Vec<ShardFile> = sources.into_iter().map(ShardFile::read).collect::<Result<_>>()?;
    let parts: Vec<Part> = files.iter().flat_map(ShardFile::parts).collect();
    if rows_read > parts.len() {
        let others = format::counted(rows_read - parts.len(), "row");
        report::note(format_args!("Passed over {others} of no shard."));
    }

    let steps = merge::merge(&parts)?;
    let rows = Table::concat(&Vec::from_iter(steps.iter().map(|step| step.row.clone())));
    let saved = output.add(&rows, &report::notices::files);
    for step in &steps {
        records::add_beside(output.path(), &step.requests, &report::notices::files);
        step.readings.iter().for_each(|readings| {
            records::add_beside(output.path(), readings, &report::notices::files)
        });
    }
    saved?;
    for step in &steps {
        if !step.missing.is_empty() {
            let missing =
                Vec::from_iter(step.missing.iter().take(20).map(u32::to_string)).join(", ");
            let advice = step.differing.map(|field| {
                format!(". The shards differ in {}: give all the same flags", field.key())
            });
            report::warning(format_args!(
                "{} lacks shard {missing}{}",
                step.row.row(0).load(),
                advice.unwrap_or_default()
            ));
        }
    }

    let mut is_good = true;
    for run in group_by(rows.row_ids(), |&row| rows.row(row).text(Field::RunId)) {
        let run = Dataset::new(rows.take(&run), Config::default());
        is_good &= run.table().row_ids().all(|row| run.is_valid(row));
        report::print(&report::steps::summary(&run))?;
    }
    report::saved(output.path());
    Ok(if is_good { Exit::Done } else { Exit::BadAnswer })
}
