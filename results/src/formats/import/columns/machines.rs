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

/// A column of counts, and its heading.
type Counts<'a> = Option<(&'a str, Column)>;

fn count(column: &Counts, row: Row) -> Option<f64> {
    column.as_ref()?.1.value(row.id).to_string().trim().parse().ok()
}

struct Machines<'a> {
    nodes: Counts<'a>,
    replicas: Counts<'a>,
    in_each_node: Counts<'a>,
}

impl<'a> Machines<'a> {
    /// `None` if the table counts neither nodes nor replicas.
    fn of(table: &Table, columns: &'a [MappedColumn]) -> Option<Self> {
        let [nodes, replicas, in_each_node] = [&NODES[..], &REPLICAS, &IN_EACH_NODE].map(|names| {
            let is_named =
                |it: &&MappedColumn| it.fate == Fate::Own && is_one_of(&it.heading, names);
            let heading = columns.iter().find(is_named)?.heading.as_str();
            Some((heading, table.extra(&Columns::own_name(heading))?.clone()))
        });
        (nodes.is_some() || replicas.is_some()).then_some(Self { nodes, replicas, in_each_node })
    }

    fn are_several(&self, row: Row) -> bool {
        [&self.nodes, &self.replicas].iter().any(|it| count(it, row) > Some(1.0))
    }

    fn are_one_replica(&self, row: Row) -> bool {
        count(&self.replicas, row).is_none_or(|replicas| replicas == 1.0)
    }

    fn gpus_by_nodes(&self, row: Row) -> Option<f64> {
        let gpus = count(&self.nodes, row)? * count(&self.in_each_node, row)?;
        self.are_one_replica(row).then_some(gpus)
    }

    /// Beside several nodes, "8xH100" may describe one of them. Only the parallelism can tell.
    fn gpus_by_name(&self, row: Row) -> Option<f64> {
        let written = row.number(Field::Gpus)?;
        if !self.are_several(row) {
            return Some(written);
        }
        let on_all_nodes = written * count(&self.nodes, row).unwrap_or(1.0);
        Layout::of_row(row)
            .inferred()
            .filter(|&used| self.are_one_replica(row) && used == on_all_nodes)
    }
}

/// Nodes times GPUs per node are the GPUs. Where several nodes or replicas leave the count open,
/// it is unknown, because the parallelism would give that of only one.
pub fn count_gpus(table: &mut Table, columns: &[MappedColumn], warnings: &mut Warnings) {
    let Some(machines) = Machines::of(table, columns) else { return };
    let has_count = |row: Row| row.number(Field::Gpus).is_some();
    if columns.iter().all(|column| column.field() != Some(Field::Gpus)) {
        let counts = table.rows().map(|row| machines.gpus_by_name(row).map(|it| it as i64).into());
        let counts = Column::from_values(Kind::Integer, counts).expect("counts are whole");
        table.set(Field::Gpus, counts);
    } else if table.rows().any(|row| machines.are_several(row) && has_count(row)) {
        warnings.caveat(TAKEN_AS_WHOLE);
    }
    fill(table, Field::Gpus, |row| machines.gpus_by_nodes(row).into());
    let is_open = |row: Row| machines.are_several(row) && !has_count(row);
    if table.rows().any(is_open) {
        fill(table, Field::GpusUnknown, |row| is_open(row).then_some(true).into());
        for (heading, _) in [&machines.nodes, &machines.replicas].into_iter().flatten() {
            warnings.name(Topic::GpuDoubt, *heading);
        }
    }
}
