//! Finds the rows that each `[[rows]]` rule of the configuration is about.

use super::{Dataset, derived, gpus};
use crate::dataset::config::RowRule;
use crate::dataset::filter::FilterError;
use crate::model::schema::Field;
use crate::model::steps::Pause;
use crate::model::table::RowId;

#[derive(Clone, Debug, Default)]
pub(super) struct Matched {
    /// Ascending.
    rows: Vec<RowId>,
    mistakes: Vec<FilterError>,
}

impl Dataset {
    /// Fills the derived numbers and matches the rules, which depend on each other: a rule may ask
    /// for `gpu_count`, and a rule may correct it. A rule that corrects the count sees the numbers
    /// as they were before any correction. Every other rule sees them as they end up.
    pub(super) async fn apply_rules(&mut self, pause: Pause<'_>) {
        let corrects_gpus = |rule: &RowRule| rule.gpus.is_some();
        self.matched = vec![Matched::default(); self.config.rows.len()];
        self.derive_numbers(pause).await;
        if self.config.rows.iter().any(corrects_gpus) {
            self.match_rules(corrects_gpus);
            self.derive_numbers(pause).await;
        }
        self.match_rules(|rule| !corrects_gpus(rule));
    }

    async fn derive_numbers(&mut self, pause: Pause<'_>) {
        pause().await;
        self.table.set(Field::GpuCount, gpus::counts(self));
        derived::add_metrics(&mut self.table, pause).await;
        // A rule may have cached the earlier numbers as text.
        self.labels = Default::default();
    }

    fn match_rules(&mut self, is_due: impl Fn(&RowRule) -> bool) {
        for (at, rule) in self.config.rows.iter().enumerate().filter(|(_, rule)| is_due(rule)) {
            self.matched[at] =
                Matched { rows: rule.filter.rows(self), mistakes: rule.filter.mistakes(self) };
        }
    }

    /// Lists the configuration's rules that match a row.
    pub fn rules(&self, row: RowId) -> impl Iterator<Item = &RowRule> {
        let rules = self.config.rows.iter().zip(&self.matched);
        rules.filter(move |(_, found)| found.rows.binary_search(&row).is_ok()).map(|(rule, _)| rule)
    }

    /// Lists, for each of the configuration's rules, what it names that the results don't have.
    pub fn rule_mistakes(&self) -> impl Iterator<Item = &[FilterError]> {
        self.matched.iter().map(|found| &found.mistakes[..])
    }
}
