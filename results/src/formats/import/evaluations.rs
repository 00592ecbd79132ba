//! Attaches the scores of an evaluation harness to the runs of the deployment that they name.

use crate::model::quality::Score;
use crate::model::schema::{Field, Role};
use crate::model::spellings;
use crate::model::table::{Record, Row, RowId, Table};

/// Runs that differ in one of these cannot have given the same answers.
const BEARS_ON_ANSWERS: [Field; 7] = [
    Field::Model,
    Field::ModelId,
    Field::Backend,
    Field::Precision,
    Field::WeightQuantization,
    Field::KvQuantization,
    Field::SpecDecoding,
];

/// A table, and a row in it.
type Place = (usize, RowId);

/// Whether the row holds an evaluation's score, and no run.
pub fn is_score_alone(row: Row) -> bool {
    let of_a_run =
        [Field::Concurrency, Field::RequestRate, Field::OutputThroughput, Field::MeasuredRps];
    row.number(Field::EvalScore).is_some()
        && of_a_run.iter().all(|&field| row.number(field).is_none())
}

/// Moves each score that stands alone into the runs that it names. One that names none, or those of
/// several deployments, stays. A later score of a task replaces an earlier one.
pub fn attach(tables: &mut [Table]) {
    for at in 0..tables.len() {
        if tables[at].column(Field::EvalScore).is_empty() {
            continue;
        }
        let mut kept = Vec::new();
        for id in tables[at].row_ids() {
            let score = tables[at].row(id);
            let runs = if is_score_alone(score) { runs_named(tables, score) } else { Vec::new() };
            let tasks = Score::parse_list(score.text(Field::EvalTasks).unwrap_or_default());
            if runs.is_empty() || tasks.is_empty() {
                kept.push(id);
                continue;
            }
            for in_one_table in runs.chunk_by(|a, b| a.0 == b.0) {
                add_tasks(&mut tables[in_one_table[0].0], in_one_table, &tasks);
            }
        }
        if kept.len() < tables[at].len() {
            tables[at] = tables[at].take(&kept);
        }
    }
}

/// The runs that agree with the score in all that it states, which must include the version.
fn runs_named(tables: &[Table], score: Row) -> Vec<Place> {
    let fields = Field::with_role(Role::Identity).chain(Field::with_role(Role::Setting));
    let stated = Vec::from_iter(fields.filter(|&field| !score.value(field).is_null()));
    let agrees = |run: Row, field: Field| match spellings::of(field.key()) {
        Some(usual) => run.text(field).map(usual) == score.text(field).map(usual),
        None => run.value(field) == score.value(field),
    };
    let is_named =
        |run: &Row| !is_score_alone(*run) && stated.iter().all(|&field| agrees(*run, field));
    let runs = Vec::from_iter(
        tables
            .iter()
            .enumerate()
            .flat_map(|(at, table)| table.rows().filter(is_named).map(move |run| (at, run))),
    );
    let is_one_value = |field: Field| {
        let mut values = runs.iter().filter_map(|(_, run)| run.text(field));
        values.next().is_none_or(|first| values.all(|value| value == first))
    };
    let is_clear =
        stated.contains(&Field::Version) && BEARS_ON_ANSWERS.into_iter().all(is_one_value);
    runs.iter().filter(|_| is_clear).map(|(at, run)| (*at, run.id)).collect()
}

fn add_tasks(table: &mut Table, runs: &[Place], added: &[Score]) {
    let columns = |row: Row| {
        let old = Record::default().with(Field::EvalScore, row.value(Field::EvalScore));
        if runs.binary_search_by_key(&row.id, |place| place.1).is_err() {
            return old.with(Field::EvalTasks, row.value(Field::EvalTasks));
        }
        let mut tasks = Score::parse_list(row.text(Field::EvalTasks).unwrap_or_default());
        tasks.retain(|task| added.iter().all(|new| new.name != task.name));
        tasks.extend_from_slice(added);
        let (mean, list) = Score::as_columns(&tasks);
        old.with(Field::EvalScore, mean).with(Field::EvalTasks, list)
    };
    let changed = Table::from_records(&Vec::from_iter(table.rows().map(columns)));
    for field in [Field::EvalScore, Field::EvalTasks] {
        table.set(field, changed.column(field).clone());
    }
}
