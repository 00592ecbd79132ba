//! `servescope import`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use servescope_results::formats::codec::steps::StepKey;
use servescope_results::formats::import::{self, Assignment, Override, duplicates, evaluations};
use servescope_results::model::table::group_by;
use servescope_results::model::{format, names};
use servescope_results::{Config, Dataset, Field, RowId, Table};

use super::Exit;
use super::arguments::{self, ResultOutput};
use crate::cli::report;
use crate::files::{self, InputFile, records};

#[derive(clap::Args)]
pub struct Args {
    /// Other tools' reports, tables of your own, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: ResultOutput,

    /// Give every row this value, for what the files don't say
    #[arg(long = "set", value_name = "COLUMN=VALUE", value_parser = arguments::column_override)]
    overrides: Vec<Override>,

    /// Say what a table's column holds, such as 'Wait=ttft_median:s'. HEADING=none leaves it unread
    #[arg(long = "column", value_name = "HEADING=COLUMN[:UNIT]")]
    assignments: Vec<Assignment>,

    /// Keep rows with this value. Also takes !=, <, <=, > and >=
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    conditions: Vec<String>,

    /// Import the other files even if some cannot be read
    #[arg(long)]
    skip_bad: bool,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut output = args.output.open()?;
    let (paths, notify) = (&args.paths, &report::notices::files);
    let sources = files::read_importable(
        paths,
        output.path(),
        &args.assignments,
        &args.overrides,
        args.skip_bad,
        notify,
    )?;
    check_headings_exist(&args.assignments, &sources)?;
    // An empty JSON list is a tool's way to say that a sweep gave nothing.
    let says_something = |source: &InputFile| !source.table.is_empty() || source.format == "JSON";
    ensure!(
        sources.iter().any(says_something),
        "there is nothing to import: the files hold a header and no rows"
    );
    check_record_keys(&args.overrides, &sources)?;
    warn_of_count_in_name(&args.overrides);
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
    tables.iter_mut().for_each(crate::redact::hide_keys_in_arguments);
    describe_formats(&sources);
    files::note_duplicates(duplicates::merge(&mut tables), &report::notices::files);
    warn_of_unstated(&sources, &tables);

    let dataset = Dataset::new(Table::concat(&tables), Config::default());
    let rows = arguments::matching_rows(&dataset, &args.conditions)?;
    if output.will_replace() {
        // Imported rows can be imported again, but measured ones cannot be had back.
        ensure!(
            !rows.is_empty() || !records::exist_beside(output.path()),
            "the files hold no run, so the measured runs in {} were not replaced",
            output.path().display()
        );
        check_rewrite(&args, &sources, &tables, &rows)?;
    }
    let kept = dataset.stored().take(&rows);
    let saved = output.add(&kept, &report::notices::files);
    let measured = sources.iter().filter(|source| !source.table.column(Field::Step).is_empty());
    let measured: Vec<&Path> = measured.map(|source| &*source.path).collect();
    records::copy_beside(
        output.path(),
        &measured,
        &StepKey::all_of(&kept),
        &report::notices::files,
    );
    saved?;
    let written = format::counted(rows.len(), "row");
    report::note(format_args!("Wrote {written} to {}", output.path().display()));
    let (scores, runs): (Vec<_>, Vec<_>) =
        rows.iter().partition(|&&row| evaluations::is_score_alone(dataset.row(row)));
    report::findings::warn_of_invalid(&dataset, &runs);
    if !scores.is_empty() && files::holds_arrow(output.path()) {
        note_unattached_scores(files::stored_rows(output.path())?);
    }
    Ok(Exit::Done)
}

/// In a table's cell `8xH100` gives both, but `--set` stores the name that it is given.
pub(super) fn warn_of_count_in_name(overrides: &[Override]) {
    let sets_gpus = overrides.iter().any(|value| value.field() == Some(Field::Gpus));
    for (count, name) in overrides.iter().filter_map(Override::counted_gpus).filter(|_| !sets_gpus)
    {
        report::warning(format_args!(
            "--set accelerator gives only a name, and no GPU count. For both, write --set 'accelerator={name}' --set gpus={count}"
        ));
    }
}

fn check_headings_exist(assignments: &[Assignment], sources: &[InputFile]) -> Result<()> {
    let headings = || sources.iter().flat_map(|it| &it.mapping).map(|column| &*column.heading);
    match assignments.iter().find(|assignment| !headings().any(|it| assignment.names(it))) {
        Some(Assignment { heading, .. }) => bail!(
            "--column: no table has the heading {heading:?}{}",
            names::suggest(&names::nearest(heading, headings()))
        ),
        None => Ok(()),
    }
}

/// Only the whole of the written file can tell, because the runs may have been in it before.
fn note_unattached_scores(written: Table) {
    let mut tables = [written];
    evaluations::attach(&mut tables);
    let alone = tables[0].rows().filter(|&row| evaluations::is_score_alone(row)).count();
    if alone > 0 {
        report::warning(format_args!(
            "the file has {} without runs. A score counts once it is read beside the runs of one deployment with its model and version, which --set gives",
            format::counted(alone, "score")
        ));
    }
}

/// `run_id` and `run_step` are all that joins a row to its records.
fn check_record_keys(overrides: &[Override], sources: &[InputFile]) -> Result<()> {
    if let Some(value) = overrides.iter().find(|value| value.is_key_of_records())
        && let Some(source) = sources.iter().find(|source| records::exist_beside(&source.path))
    {
        bail!(
            "--set {} would part the rows of {} from their request and readings records. Set a column of your own instead",
            value.column(),
            source.path.display()
        );
    }
    Ok(())
}

/// Whoever names one file as both input and output expects to keep what it holds. `tables` are the
/// sources' rows, and `kept` those of them all that `--where` chose.
fn check_rewrite(
    args: &Args,
    sources: &[InputFile],
    tables: &[Table],
    kept: &[RowId],
) -> Result<()> {
    let (output, name) = (&args.output.out, args.output.out.display());
    if !args.paths.iter().any(|path| files::is_same(path, output)) {
        return check_passed_over(args, tables);
    }
    let Some(place) = sources.iter().position(|source| files::is_same(&source.path, output)) else {
        bail!("--out would replace {name}, which was not imported. Choose another --out");
    };
    ensure!(
        sources[place].format == "Arrow",
        "--out would replace {name}, which is being imported, with a file of another format. Choose another --out"
    );
    let first_row: usize = tables[..place].iter().map(Table::len).sum();
    let its_rows = first_row..first_row + tables[place].len();
    let kept_rows = kept.iter().filter(|&&row| its_rows.contains(&(row as usize))).count();
    if kept_rows < its_rows.len() {
        let others = format::counted(its_rows.len() - kept_rows, "other row");
        ensure!(
            args.overrides.is_empty(),
            "--where does not limit --set to some rows: it would delete {others} of {name}. Write the \
             changed rows to another --out, or delete the others first by leaving --set out"
        );
        report::warning(format_args!("--where deletes {others} of {name}"));
    }
    Ok(())
}

/// A folder's `--out` file is passed over, because it is usually the result of importing that folder
/// before. If it is a report, or holds only runs that were measured into it, it is no such copy.
fn check_passed_over(args: &Args, tables: &[Table]) -> Result<()> {
    let (output, name) = (&args.output.out, args.output.out.display());
    let has_contents = output.metadata().is_ok_and(|file| file.len() > 0);
    if !has_contents || !args.paths.iter().any(|folder| files::lies_below(output, folder)) {
        return Ok(());
    }
    ensure!(
        files::holds_arrow(output),
        "--out would replace {name}, which lies among the files to import and is no result file. Choose another --out"
    );
    let measured = StepKey::all_of(&files::stored_rows(output).unwrap_or_default());
    let has_one_of_them = |table: &Table| !StepKey::all_of(table).is_disjoint(&measured);
    ensure!(
        measured.is_empty() || tables.iter().any(has_one_of_them),
        "--out would delete the measured runs in {name}, which no other file of the folder holds. \
         Name it as a file to import too, or choose another --out"
    );
    Ok(())
}

fn describe_formats(sources: &[InputFile]) {
    for alike in group_by(sources, |source| source.format) {
        let rows = format::counted(alike.iter().map(|source| source.table.len()).sum(), "row");
        report::note(format_args!(
            "{}: {rows} from {}",
            alike[0].format,
            format::counted(alike.len(), "file")
        ));
    }
}

fn warn_of_unstated(sources: &[InputFile], tables: &[Table]) {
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
        report::warning(format_args!(
            "{}: no {}. Add what you know with --set {}=…, and --append files that differ in it",
            files::first_and_others(&source.path, alike.len()),
            keys.join(", "),
            keys[0]
        ));
    }
}
