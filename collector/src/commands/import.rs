//! `servescope import`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use servescope_results::import::{self, Override, duplicates};
use servescope_results::table::group_by;
use servescope_results::{Config, Dataset, Field, Table, format};

use super::Exit;
use super::arguments::{self, ResultOutput};
use crate::files::{self, Source};
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// Other tools' reports, tables with servescope's columns, or folders of them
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

    /// Import the other files even if some cannot be read
    #[arg(long)]
    skip_bad: bool,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut output = args.output.open()?;
    let sources = files::read_importable(&args.paths, output.path(), args.skip_bad)?;
    // An empty JSON list is a tool's way to say that a sweep gave nothing.
    let says_something = |source: &Source| !source.table.is_empty() || source.format == "JSON";
    ensure!(
        sources.iter().any(says_something),
        "there is nothing to import: the files hold a header and no rows"
    );
    let mut tables: Vec<Table> = sources.iter().map(|source| source.table.clone()).collect();
    for value in &args.overrides {
        let replaced: usize = tables.iter().map(|table| value.conflicts(table)).sum();
        if replaced > 0 {
            report::warning(format_args!(
                "--set {} replaces another value in {}",
                value.column(),
                format::counted(replaced, "row")
            ));
        }
        tables.iter_mut().for_each(|table| value.apply(table));
    }
    describe_formats(&sources);
    files::note_duplicates(duplicates::merge(&mut tables));
    warn_of_unstated(&sources, &tables);

    let dataset = Dataset::new(Table::concat(&tables), Config::default());
    let rows = arguments::matching_rows(&dataset, &args.conditions)?;
    output.add(&dataset.stored().take(&rows))?;
    let written = format::counted(rows.len(), "row");
    report::note(format_args!("Wrote {written} to {}", output.path().display()));
    report::findings::warn_of_invalid(&dataset, &rows);
    Ok(Exit::Done)
}

fn describe_formats(sources: &[Source]) {
    for alike in group_by(sources, |source| source.format) {
        let rows = format::counted(alike.iter().map(|source| source.table.len()).sum(), "row");
        report::note(format_args!(
            "{}: {rows} from {}",
            alike[0].format,
            format::counted(alike.len(), "file")
        ));
    }
}

fn warn_of_unstated(sources: &[Source], tables: &[Table]) {
    let has_no_length = |table: &&Table| {
        import::unstated(table).contains(&Field::Isl)
            && table.column(Field::PromptTokensMean).is_empty()
    };
    if let files @ 2.. = tables.iter().filter(has_no_length).count() {
        report::warning(format_args!(
            "{files} files say nothing of their lengths, so their rows count as one workload"
        ));
    }
    let unstated =
        sources.iter().zip(tables).map(|(source, table)| (source, import::unstated(table)));
    for alike in
        group_by(unstated.filter(|(_, facts)| !facts.is_empty()), |(_, facts)| facts.clone())
    {
        let (source, facts) = &alike[0];
        let keys: Vec<&str> = facts.iter().map(|field| field.key()).collect();
        let others =
            if alike.len() > 1 { format!(" and {} more", alike.len() - 1) } else { String::new() };
        report::warning(format_args!(
            "{}{others}: no {}. Add what you know with --set {}=…, and --append files that differ in it",
            source.path.display(),
            keys.join(", "),
            keys[0]
        ));
    }
}
