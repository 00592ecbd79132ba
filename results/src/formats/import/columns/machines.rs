//! Counts of nodes and replicas, which have no column of their own but multiply the GPUs.

use super::completion::fill;
use super::words::Words;
use super::{Columns, Fate, MappedColumn};
use crate::formats::import::{Topic, Warnings};
use crate::model::schema::{Field, Kind};
use crate::model::settings::Layout;
use crate::model::table::{Column, Row, Table};

const NODES: [&str; 4] = ["nodes", "nnodes", "hosts", "machines"];
const REPLICAS: [&str; 3] = ["replicas", "instances", "pods"];
const IN_EACH_NODE: [&str; 2] = ["gpus per node", "gpu per node"];
const TAKEN_AS_WHOLE: &str = "it counts several nodes or replicas, and its GPU count was taken to \
    be that of all of them together. If it is that of each, correct it";

fn is_one_of(heading: &str, names: &[&str]) -> bool {
    let mut words = Words::of(heading);
    words.take_all(&["num"]);
    names.iter().any(|name| words == Words::of(name))
}

/// Whether [`count_gpus`] reads a column with this heading.
pub fn is_read(heading: &str) -> bool {
    is_one_of(heading, &[&NODES[..], &REPLICAS, &IN_EACH_NODE].concat())
}

/// Nodes times GPUs per node are the GPUs. Where several nodes or replicas leave the count open,
/// it is unknown, because the parallelism would give that of only one.
pub fn count_gpus(table: &mut Table, columns: &[MappedColumn], warnings: &mut Warnings) {
    let find = |names: &[&str]| {
        let is_named = |it: &&MappedColumn| it.fate == Fate::Own && is_one_of(&it.heading, names);
        let heading = &columns.iter().find(is_named)?.heading;
        Some((heading, table.extra(&Columns::own_name(heading))?.clone()))
    };
    let (nodes, replicas) = (find(&NODES), find(&REPLICAS));
    let in_each = find(&IN_EACH_NODE);
    let count = |column: &Option<(&String, Column)>, row: Row| {
        column.as_ref()?.1.value(row.id).to_string().trim().parse::<f64>().ok()
    };
    let has_several = |row: Row| [&nodes, &replicas].iter().any(|it| count(it, row) > Some(1.0));
    let is_one_replica = |row: Row| count(&replicas, row).is_none_or(|replicas| replicas == 1.0);
    let has_count = |row: Row| row.number(Field::Gpus).is_some();
    // Beside several nodes, "8xH100" may describe one of them. Only the parallelism can tell.
    if columns.iter().all(|column| column.field() != Some(Field::Gpus)) {
        let whole_count = |row: Row| {
            let (written, used) = (row.number(Field::Gpus)?, Layout::of_row(row).inferred());
            if !has_several(row) {
                return Some(written);
            }
            let on_all_nodes = written * count(&nodes, row).unwrap_or(1.0);
            used.filter(|&used| is_one_replica(row) && used == on_all_nodes)
        };
        let counts = table.rows().map(|row| whole_count(row).map(|count| count as i64).into());
        let counts = Column::from_values(Kind::Integer, counts).expect("counts are whole");
        table.set(Field::Gpus, counts);
    } else if table.rows().any(|row| has_several(row) && has_count(row)) {
        warnings.caveat(TAKEN_AS_WHOLE);
    }
    if in_each.is_some() {
        fill(table, Field::Gpus, |row| {
            let counts = count(&nodes, row).zip(count(&in_each, row));
            counts.filter(|_| is_one_replica(row)).map(|(nodes, in_each)| nodes * in_each).into()
        });
    }
    let is_open = |row: Row| has_several(row) && !has_count(row);
    if table.rows().any(is_open) {
        fill(table, Field::GpusUnknown, |row| is_open(row).then_some(true).into());
        for (heading, _) in [&nodes, &replicas].into_iter().flatten() {
            warnings.name(Topic::GpuDoubt, *heading);
        }
    }
}
