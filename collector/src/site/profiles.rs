//! The profiles that a run's charts are drawn from. The records behind them stay private.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use servescope_results::formats::codec::steps::StepKey;
use servescope_results::measure::readings::StepReadings;
use servescope_results::measure::{StepRequests, profile};
use servescope_results::model::table::group_by;
use servescope_results::{Row, Table};

use super::Notice;
use crate::files::records::{self, Records};

/// The profiles of each result file's steps. `view` keeps them from one build to the next, because
/// records take far longer to read than rows.
#[derive(Default)]
pub struct Profiles(HashMap<PathBuf, HashMap<StepKey, Vec<Table>>>);

impl Profiles {
    /// Reads the records beside a result file, in place of any that were read before.
    pub fn read(&mut self, result_file: &Path, notify: &dyn Fn(Notice)) {
        fn read<R: Records>(result_file: &Path, notify: &dyn Fn(Notice)) -> Vec<R> {
            records::read_beside(result_file).unwrap_or_else(|error| {
                notify(Notice::RecordsUnreadable(error));
                Vec::new()
            })
        }
        let mut steps: HashMap<StepKey, Vec<Table>> = HashMap::new();
        let mut add = |run_id: &str, step, table| {
            steps.entry(StepKey { run_id: run_id.to_owned(), step }).or_default().push(table)
        };
        for step in read::<StepRequests>(result_file, notify) {
            add(&step.run_id, step.step, profile::of(&step));
        }
        for step in read::<StepReadings>(result_file, notify) {
            add(&step.run_id, step.step, profile::of_readings(&step));
        }
        self.0.insert(result_file.to_owned(), steps);
    }

    /// Those of these rows, each given with its result file, as far as they are on record.
    pub(super) fn of<'a>(&self, rows: impl Iterator<Item = (&'a Path, Row<'a>)>) -> Option<Table> {
        let steps = rows.filter_map(|(file, row)| Some((file, StepKey::of(row)?)));
        let steps = group_by(steps, Clone::clone);
        let tables =
            steps.iter().filter_map(|same| self.0.get(same[0].0)?.get(&same[0].1)).flatten();
        Some(Table::concat(&Vec::from_iter(tables.cloned()))).filter(|table| !table.is_empty())
    }
}
