//! Finds the rows that may share a history, without a pass over all rows for each question.

use rustc_hash::FxHashMap;

use super::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Rows that differ in one of these are never one deployment at different times.
const LASTING: [Field; 5] =
    [Field::Model, Field::WorkloadName, Field::Accelerator, Field::Backend, Field::GpuCount];

/// Equal for two rows exactly when they agree in those columns, and in being simulated or real.
pub(crate) type Family = ([Option<u64>; LASTING.len()], bool);

/// The rows that have a start time, by family.
pub(super) type Index = FxHashMap<Family, Vec<RowId>>;

impl Dataset {
    pub(crate) fn family(&self, row: RowId) -> Family {
        let identity = |field| self.table.column(field).identity(row);
        (LASTING.map(identity), self.row(row).is_set(Field::Simulated))
    }

    /// Returns the rows of this row's family that have a start time.
    pub(crate) fn dated_family(&self, row: RowId) -> &[RowId] {
        let index = self.dated.get_or_init(|| {
            let mut index = Index::default();
            for row in self.table.rows().filter(|row| row.started_at().is_some()) {
                index.entry(self.family(row.id)).or_default().push(row.id);
            }
            index
        });
        index.get(&self.family(row)).map_or(&[], Vec::as_slice)
    }
}
