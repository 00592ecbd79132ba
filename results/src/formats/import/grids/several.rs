//! Makes one table of the several in a file. They may give other figures of the same runs, or be of
//! things that only their titles tell apart.

use crate::formats::import::Warnings;
use crate::formats::import::columns::{Assignment, Columns, Fate, MappedColumn, Target, repeats};
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Table, Value, distinct, group_by};

/// The heading by which the user can say what the tables' titles are.
const TITLE: &str = "table";
const KEPT_APART: &str = "several of its tables are of the same deployment and workload, as far as \
    their columns say. They are kept apart by their titles, in other_settings. If a title is the \
    model's name, import it with --column table=model, or with table=none if they do not differ";

/// Takes each table with its title.
pub fn combine(
    tables: Vec<(&str, Table)>,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Table {
    let title = |(place, (title, _)): (usize, &(&str, Table))| {
        let has_namesake = tables[..place].iter().any(|(other, _)| other == title);
        if has_namesake { format!("{title} {}", place + 1) } else { (*title).to_owned() }
    };
    let examples = Vec::from_iter(tables.iter().enumerate().map(title));
    let tables = Vec::from_iter(tables.into_iter().map(|(_, table)| table));
    let for_each_row = |titles: &[String]| {
        let repeated = tables.iter().zip(titles).flat_map(|(table, title)| {
            std::iter::repeat_n(Value::from(title.as_str()), table.len())
        });
        Column::from_values(Kind::Text, repeated).expect("titles are text")
    };
    let titles = for_each_row(&examples);
    let mut all = Table::concat(&tables);
    if tables.len() > 1
        && have_other_figures(&tables)
        && let Some(joined) = side_by_side(&all, &titles)
    {
        return joined;
    }
    let is_heading = meanings.mapping.iter().any(|it| it.heading.eq_ignore_ascii_case(TITLE));
    let field = match meanings.assigned(TITLE).filter(|_| !is_heading) {
        Some(Assignment { target, .. }) => {
            target.as_ref().map(|target| target.field).filter(|field| field.kind() == Kind::Text)
        }
        None if repeats::differ_within_a_sweep(&all, &titles) => {
            warnings.caveat(KEPT_APART);
            Some(Field::OtherSettings)
        }
        None => return all,
    };
    match field {
        Some(Field::OtherSettings) => {
            repeats::add_as_setting(&mut all, TITLE, &for_each_row(&as_words(&examples)))
        }
        Some(field) => all.set(field, titles),
        None => {}
    }
    let read = |field| Fate::Read {
        target: Target { field, unit: None },
        remark: Some("the title of each table or sheet".to_owned()),
    };
    let fate = field.map_or(Fate::Own, read);
    meanings.mapping.push(MappedColumn { heading: TITLE.to_owned(), examples, fate });
    all
}

/// A setting with punctuation is stored as a digest, which nobody could read. It is therefore left
/// out, unless it tells two titles apart.
fn as_words(titles: &[String]) -> Vec<String> {
    let is_punctuation = |c: char| !c.is_alphanumeric() && !".-_".contains(c);
    let plain = Vec::from_iter(titles.iter().map(|title| title.replace(is_punctuation, " ")));
    let words = plain.iter().map(|title| Vec::from_iter(title.split_whitespace()));
    if distinct(words).len() == titles.len() { plain } else { titles.to_vec() }
}

/// Whether no measurement is in two of the tables.
fn have_other_figures(tables: &[Table]) -> bool {
    let mut metrics = Field::stored().filter(|field| field.is_metric());
    metrics.all(|field| tables.iter().filter(|table| !table.column(field).is_empty()).count() <= 1)
}

/// Joins each run's rows, unless one table has a run twice or no run is in two.
fn side_by_side(all: &Table, titles: &Column) -> Option<Table> {
    let repeats = repeats::repeats(all);
    let runs = group_by(all.row_ids(), |&row| repeats.id(row));
    let is_once_in_each = |rows: &Vec<_>| {
        distinct(rows.iter().map(|&row| titles.value(row).to_string())).len() == rows.len()
    };
    if runs.len() == all.len() || !runs.iter().all(is_once_in_each) {
        return None;
    }
    let mut joined = Table::with_len(runs.len());
    for (name, column) in all.stored_columns().filter(|(_, column)| !column.is_empty()) {
        let filled = |rows: &Vec<_>| {
            rows.iter().copied().find(|&row| !column.value(row).is_null()).unwrap_or(rows[0])
        };
        let sources = Vec::from_iter(runs.iter().map(filled));
        joined.insert(name, column.take(&sources)).expect("its kind is unchanged");
    }
    Some(joined)
}
