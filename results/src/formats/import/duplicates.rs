//! Finds a run that several files hold, so that it counts once. Within one file, rows are never
//! duplicates: whoever wrote two meant two.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::schema::{Field, METHOD_ONE_STAGE, METHOD_POOLED, Role};
use crate::model::settings::Layout;
use crate::model::spellings;
use crate::model::table::{Column, Row, RowId, Table, Value};

/// No two runs agree in these to two decimals, which is what console reports and CSVs keep.
const SIGNATURE: [Field; 3] = [Field::OutputThroughput, Field::TtftMedian, Field::TtftMean];
/// Two reports of one run may differ in these.
const OF_THE_REPORT: [Field; 2] = [Field::SourceTool, Field::Method];
const ROUNDING: f64 = 0.0051;
/// Keeps the time linear where many rows have one signature.
const MOST_CANDIDATES: usize = 64;

/// A table, and a row in it.
type Place = (usize, RowId);

/// The rows so far that have one signature. The first `claimed` have a twin in the table `claimant`.
#[derive(Default)]
struct Alike {
    places: Vec<Place>,
    claimant: usize,
    claimed: usize,
}

impl Alike {
    /// Each row answers for only one of a table's, so that the table's own repeats all stay.
    fn claim(&mut self, table: usize, is_twin: &dyn Fn(&Place) -> bool) -> Option<Place> {
        if std::mem::replace(&mut self.claimant, table) != table {
            self.claimed = 0;
        }
        let found = self.places[self.claimed..].iter().take(MOST_CANDIDATES).position(is_twin)?;
        self.places.swap(self.claimed, self.claimed + found);
        self.claimed += 1;
        Some(self.places[self.claimed - 1])
    }
}

/// Removes the rows that an earlier table has, and gives that row any value that only the removed
/// one had. Returns how many were removed. Scores that stand alone first join their runs.
pub fn merge(tables: &mut [Table]) -> usize {
    super::evaluations::attach(tables);
    if tables.len() < 2 {
        return 0;
    }
    let (mut alike, mut alike_by_signature) =
        (Vec::<Alike>::new(), FxHashMap::<u64, usize>::default());
    let mut removed = 0;
    for later in 0..tables.len() {
        let (mut kept, mut twins) = (Vec::new(), Vec::new());
        for row in tables[later].rows() {
            let is_twin = |&(table, id): &Place| agree(&tables[table], id, &tables[later], row.id);
            let candidates = alike_by_signature.get(&signature(row));
            match candidates.and_then(|&index| alike[index].claim(later, &is_twin)) {
                Some(place) => twins.push((place, row.id)),
                None => kept.push(row.id),
            }
        }
        removed += twins.len();
        for earlier in (0..later).filter(|_| !twins.is_empty()) {
            let in_it = twins.iter().filter(|((table, _), _)| *table == earlier);
            let pairs: Vec<_> =
                in_it.map(|&((_, first_row), twin_row)| (first_row, twin_row)).collect();
            if !pairs.is_empty() {
                tables[earlier] = filled(&tables[earlier], &tables[later], &pairs);
            }
        }
        tables[later] = tables[later].take(&kept);
        for row in tables[later].rows() {
            let index = *alike_by_signature.entry(signature(row)).or_insert(alike.len());
            alike.resize_with(alike.len().max(index + 1), Alike::default);
            alike[index].places.push((later, row.id));
        }
    }
    removed
}

/// Merges the tables from `first_added` on with those before them, which are merged already. An
/// added summary over loads is emptied if another table holds one of those loads. The earlier
/// rows take scores from the added ones, but no labels.
pub fn merge_added(tables: &mut [Table], first_added: usize) {
    if first_added == tables.len() {
        return;
    }
    for at in first_added..tables.len() {
        if tables.iter().any(|other| pools(&tables[at], other)) {
            tables[at] = Table::default();
        }
    }
    super::evaluations::attach(tables);
    let earlier = tables[..first_added].to_vec();
    merge(tables);
    tables[..first_added].clone_from_slice(&earlier);
}

/// Whether the table is a summary over loads, and `other` the report of a single one.
pub fn pools(table: &Table, other: &Table) -> bool {
    let method = |table: &Table, wanted| {
        table.rows().next().is_some_and(|row| row.text(Field::Method) == Some(wanted))
    };
    table.len() == 1 && method(table, METHOD_POOLED) && method(other, METHOD_ONE_STAGE)
}

fn signature(row: Row) -> u64 {
    let rounded = |field| {
        row.number(row.replies().in_place_of(field)).map(|value| (value * 100.0).round() as i64)
    };
    FxBuildHasher.hash_one(SIGNATURE.map(rounded))
}

/// No value that both have differs. Without figures to know a run by, no value at all may.
fn agree(earlier: &Table, a: RowId, later: &Table, b: RowId) -> bool {
    let is_known = SIGNATURE[..2].iter().all(|&field| {
        later.row(b).number(field) > Some(0.0) && earlier.row(a).number(field).is_some()
    });
    let agree = |one: &Column, other: &Column, slack: f64| match (one.value(a), other.value(b)) {
        (one, other) if !is_known => one == other,
        (Value::Null, _) | (_, Value::Null) => true,
        (one, other) => {
            one.number().zip(other.number()).map_or(one == other, |(x, y)| (x - y).abs() <= slack)
        }
    };
    let slack = |field: Field| {
        if field.role() == Role::Load || field.role() == Role::Setting { 0.0 } else { ROUNDING }
    };
    // Red Hat's table dates every step by the start of its run.
    let run_id = earlier.row(a).text(Field::RunId);
    let is_one_run = is_known && run_id.is_some() && run_id == later.row(b).text(Field::RunId);
    let mut fields = Field::stored()
        .filter(|field| !OF_THE_REPORT.contains(field))
        .filter(|&field| !(is_one_run && field == Field::StartedAt));
    let is_respelt = |field: Field| {
        let names = earlier.row(a).text(field).zip(later.row(b).text(field));
        spellings::of(field.key())
            .zip(names)
            .is_some_and(|(usual, (one, other))| usual(one) == usual(other))
    };
    // A download writes these out, where its source left them to the parallelism or to servescope.toml.
    let is_spelt_out = |field: Field| {
        let (one, other) = (earlier.row(a), later.row(b));
        match field {
            Field::Gpus => Layout::of_row(one).gpus() == Layout::of_row(other).gpus(),
            Field::GpusUnknown | Field::Exclusion => {
                one.value(field).is_null() || other.value(field).is_null()
            }
            _ => false,
        }
    };
    fields.all(|field| {
        agree(earlier.column(field), later.column(field), slack(field))
            || is_respelt(field)
            || is_spelt_out(field)
    }) && earlier
        .extras()
        .all(|(name, column)| later.extra(name).is_none_or(|other| agree(column, other, 0.0)))
}

/// `earlier` with the values that it lacks from its twins in `later`. Of two figures, one rounded,
/// the exact one stays.
fn filled(earlier: &Table, later: &Table, pairs: &[(RowId, RowId)]) -> Table {
    let both = Table::concat(&[
        earlier.clone(),
        later.take(&Vec::from_iter(pairs.iter().map(|pair| pair.1))),
    ]);
    let is_rounded = |number: f64| (number * 1e5).round() / 1e5 == number;
    let mut filled = earlier.clone();
    for (name, column) in both.stored_columns() {
        let is_better = |kept: RowId, twin: RowId| match (column.value(kept), column.value(twin)) {
            (Value::Float(kept), Value::Float(twin)) => is_rounded(kept) && !is_rounded(twin),
            (kept, twin) => kept.is_null() && !twin.is_null(),
        };
        let twins = pairs.iter().map(|pair| pair.0).zip(earlier.len() as RowId..);
        let mut better = twins.filter(|&(kept, twin)| is_better(kept, twin)).peekable();
        if better.peek().is_some() {
            let mut rows = Vec::from_iter(earlier.row_ids());
            better.for_each(|(kept, twin)| rows[kept as usize] = twin);
            filled.insert(name, column.take(&rows)).expect("the column has its own kind");
        }
    }
    filled
}
