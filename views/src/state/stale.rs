//! A link may name things that the results no longer hold.

use servescope_results::analysis::curves;
use servescope_results::analysis::history::{NEWEST, runs_before};
use servescope_results::dataset::filter::FilterError;
use servescope_results::{Dataset, Field, Filter};

use super::State;

impl State {
    /// Drops what the results lack, and describes each thing dropped.
    pub fn drop_stale(&mut self, dataset: &Dataset) -> Vec<String> {
        let mut dropped = Vec::new();
        for mistake in self.filter.mistakes(dataset) {
            match mistake {
                FilterError::Column(unknown) => {
                    self.filter.clear(&unknown.name);
                    dropped.push(format!("the filter on {}", unknown.name));
                }
                FilterError::Value { column, value, .. } => {
                    // To exclude a value that is gone changes nothing.
                    if self.filter.contains(&column, &value) {
                        self.filter.remove(&column, &value);
                        dropped.push(format!("{column} “{value}”"));
                    }
                }
                FilterError::Condition { column, .. } => {
                    self.filter.clear(&column);
                    dropped.push(format!("the filter on {column}"));
                }
            }
        }
        let mut exists = |column: &String| {
            let exists = dataset.column(column).is_ok();
            dropped.extend((!exists).then(|| format!("the column {column}")));
            exists
        };
        self.facets.retain(&mut exists);
        self.columns.retain(&mut exists);
        self.sort.take_if(|sort| !exists(&sort.column));
        if !exists(&self.colour) {
            self.colour = Self::default().colour;
        }
        self.frontier_per.take_if(|column| !exists(column));
        self.by.take_if(|column| !exists(column));
        let by = self.by.as_deref().unwrap_or(Field::Version.key());
        let sides: Filter = [&self.baseline, &self.candidate]
            .into_iter()
            .flatten()
            .filter(|side| runs_before(side).is_none() && *side != NEWEST)
            .map(|side| (by, side))
            .collect();
        for mistake in sides.mistakes(dataset) {
            if let FilterError::Value { column, value, .. } = mistake {
                (self.baseline, self.candidate) = (None, None);
                dropped.push(format!("the comparison with {column} “{value}”"));
            }
        }
        let backends = dataset.labels_of(Field::Backend);
        let gone = self.history.take_if(|backend| !backends.names().contains(backend));
        dropped.extend(gone.map(|backend| format!("the versions of “{backend}”")));
        let rows = || dataset.table().row_ids().collect::<Vec<_>>();
        let has = |name: &String| {
            curves::scenarios(dataset, &rows())
                .iter()
                .any(|scenario| curves::scenario_name(dataset, scenario[0]) == *name)
        };
        dropped.extend(self.focus.take_if(|name| !has(name)));
        if self.run.take_if(|run| dataset.find_run(*run).is_none()).is_some() {
            dropped.push("the run that was open".to_owned());
        }
        dropped.dedup();
        dropped
    }
}
