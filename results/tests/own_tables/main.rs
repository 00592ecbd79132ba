//! Tables whose headings are their authors' own.

mod documents;
mod failures;
mod gpus;
mod grouping;
mod headings;

use servescope_results::formats::import::{self, Assignment, Attempt, Topic};
use servescope_results::{Field, Table};

fn attempt(file: impl Into<Vec<u8>>, columns: &[&str]) -> Attempt {
    let columns: Vec<Assignment> = columns.iter().map(|text| text.parse().unwrap()).collect();
    import::read_with_columns(file.into(), &columns, &[])
}

/// Each row's known columns that have a value.
fn rows(table: &Table) -> Vec<String> {
    let filled = |row: servescope_results::Row| {
        let fields = Field::stored().filter(|&field| !row.value(field).is_null());
        Vec::from_iter(fields.map(|field| format!("{}={}", field.key(), row.value(field))))
            .join(" ")
    };
    table.rows().map(filled).collect()
}

fn read(file: &str, columns: &[&str]) -> Vec<String> {
    rows(&attempt(file, columns).result.unwrap().table)
}

fn topics(attempt: &Attempt) -> Vec<Topic> {
    attempt.warnings.iter().map(|warning| warning.topic()).collect()
}

fn caveats(attempt: &Attempt) -> String {
    String::from_iter(attempt.warnings.iter().map(ToString::to_string))
}

fn numbers(file: &str, columns: &[&str], field: Field) -> Vec<Option<f64>> {
    attempt(file, columns).result.unwrap().table.rows().map(|row| row.number(field)).collect()
}
