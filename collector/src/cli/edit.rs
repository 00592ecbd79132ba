//! `servescope edit`

use anyhow::{Result, ensure};
use servescope_results::analysis::curves;
use servescope_results::formats::import::Override;
use servescope_results::model::format;
use servescope_results::model::table::group_by;
use servescope_results::{Dataset, Field, RowId, Table, Value};

use super::Exit;
use super::arguments::{self, Selection};
use crate::cli::report;
use crate::files::Editable;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true))]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Give the rows this value. An empty value clears the column
    #[arg(long = "set", value_name = "COLUMN=VALUE", group = "change", value_parser = arguments::column_override)]
    overrides: Vec<Override>,

    /// Delete the rows that --where chooses, with their requests, readings and answers
    #[arg(long, group = "change", requires = "conditions")]
    delete: bool,

    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
}

/// What is to become of one file.
struct Edit<'a> {
    file: &'a Editable,
    rows: Table,
    /// A line for each kind of change.
    changes: Vec<String>,
}

pub fn execute(args: Args) -> Result<Exit> {
    ensure!(
        !args.overrides.iter().any(Override::is_key_of_records),
        "run_id and run_step join a row to its records, and cannot be set. Set a column of your own instead"
    );
    super::import::warn_of_count_in_name(&args.overrides);
    let selected = args.selection.load()?;
    let files = selected.sources.iter().map(|source| Editable::open(&source.path));
    let files = files.collect::<Result<Vec<_>>>()?;
    // A run that is in two files is read once, but must be changed in both.
    let tables = Vec::from_iter(files.iter().map(|file| file.rows.clone()));
    let dataset = Dataset::new(Table::concat(&tables), selected.dataset.config().clone());
    let chosen = args.selection.rows_of(&dataset)?;

    let (mut edits, mut start) = (Vec::new(), 0);
    for file in &files {
        let own = start..start + file.rows.len() as RowId;
        start = own.end;
        let chosen = Vec::from_iter(chosen.iter().copied().filter(|row| own.contains(row)));
        let in_file = Vec::from_iter(chosen.iter().map(|row| row - own.start));
        edits.push(match args.delete {
            true => Edit {
                file,
                rows: without(&file.rows, &in_file),
                changes: deletions(&dataset, &chosen),
            },
            false => relabel(file, &in_file, &args.overrides),
        });
    }
    if !args.delete {
        let tables = Vec::from_iter(edits.iter().map(|edit| edit.rows.clone()));
        let edited = Dataset::new(Table::concat(&tables), dataset.config().clone());
        warn_of_consequences(&dataset, &edited, &chosen);
    }
    edits.retain(|edit| !edit.changes.is_empty());
    edits.iter().try_for_each(|edit| edit.file.check_writable())?;
    for edit in &edits {
        if !args.dry_run {
            edit.file.save(&edit.rows, &report::notices::files)?;
        }
        report::print(&report::one_line(&edit.file.path.display().to_string()))?;
        edit.changes
            .iter()
            .try_for_each(|line| report::print(&format!("  {}", report::one_line(line))))?;
    }
    let files = format::counted(edits.len(), "file");
    report::note(match args.dry_run {
        _ if edits.is_empty() => {
            "The rows have those values already, so nothing was changed.".to_owned()
        }
        true => format!("Nothing was changed. Without --dry-run, {files} would be."),
        false => format!("Changed {files}."),
    });
    Ok(Exit::Done)
}

/// A new label can change answers in ways that the list of changed columns does not show.
fn warn_of_consequences(before: &Dataset, after: &Dataset, rows: &[RowId]) {
    let [old, new] = [before, after].map(Dataset::with_derived_columns).map(|it| it.take(rows));
    let consequences = [
        (Field::GpuCount, "Totals stay, so the figures per GPU and the costs change"),
        (
            Field::Exclusion,
            "If that is not meant, make the rule in servescope.toml fit the new labels",
        ),
    ];
    for (field, consequence) in consequences {
        for change in replacements(&old, &new, field.key()) {
            report::warning(format_args!("this changes {change}. {consequence}"));
        }
    }
}

fn without(table: &Table, deleted: &[RowId]) -> Table {
    table.take(&Vec::from_iter(table.row_ids().filter(|row| deleted.binary_search(row).is_err())))
}

fn deletions(dataset: &Dataset, rows: &[RowId]) -> Vec<String> {
    let subject = |&row: &RowId| {
        let row = dataset.row(row);
        format!("{}, {}", row.value(Field::Deployment), format::workload(row))
    };
    let line = |alike: Vec<RowId>| {
        let loads = curves::describe_loads(dataset, alike.iter().copied());
        format!(
            "Delete {}: {}, at {loads}",
            format::counted(alike.len(), "row"),
            subject(&alike[0])
        )
    };
    group_by(rows.iter().copied(), subject).into_iter().map(line).collect()
}

fn relabel<'a>(file: &'a Editable, chosen: &[RowId], overrides: &[Override]) -> Edit<'a> {
    let before = file.rows.take(chosen);
    let mut after = before.clone();
    overrides.iter().for_each(|value| value.apply(&mut after));
    crate::redact::hide_keys_in_arguments(&mut after);
    let changes =
        overrides.iter().flat_map(|value| replacements(&before, &after, value.column())).collect();

    // The changed rows are added at the end, and then taken in the places of the old ones.
    let place =
        |row: RowId| chosen.binary_search(&row).map_or(row, |at| (file.rows.len() + at) as RowId);
    let order = Vec::from_iter(file.rows.row_ids().map(place));
    Edit { file, rows: Table::concat(&[file.rows.clone(), after]).take(&order), changes }
}

/// A line for each value of the column that gives way to another.
fn replacements(before: &Table, after: &Table, column: &str) -> Vec<String> {
    let shown = |table: &Table, row: RowId| {
        let values = table.stored_columns().find(|(name, _)| *name == column);
        match values.map(|(_, values)| values.value(row)).unwrap_or_default() {
            Value::Null => "(none)".to_owned(),
            value => value.to_string(),
        }
    };
    let pairs = before.row_ids().map(|row| (shown(before, row), shown(after, row)));
    let line = |alike: Vec<(String, String)>| {
        let (old, new) = &alike[0];
        format!("{column}: {old} → {new}, in {}", format::counted(alike.len(), "row"))
    };
    group_by(pairs.filter(|(old, new)| old != new), Clone::clone).into_iter().map(line).collect()
}
