//! The jobs that find each model's best deployments, for Overview.

use serde::{Deserialize, Serialize};
use servescope_results::analysis::curves;
use servescope_results::analysis::explore::{CurvesQuery, Legend};
use servescope_results::analysis::leaders::{Leader, LeadersQuery, Subject};
use servescope_results::{Dataset, Field, RowId};

use super::explore::Panel;
use super::{Job, ROWS_FITTED_IN_A_FRAME, ROWS_IN_A_FRAME};
use crate::data::Results;

/// Only the most measured models get an entry.
pub const MOST_MODELS: usize = 12;
/// Plan lists them all.
const MOST_LEFT_OUT: usize = 3;

/// One model's best deployments.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub leader: Leader,
    pub warnings: Vec<String>,
    pub other_workloads: usize,
    pub speed: f64,
}

/// What the user has chosen.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub speed: f64,
    /// The name of the model and workload to chart.
    pub focus: Option<String>,
}

impl Choice {
    pub fn place_among(&self, dataset: &Dataset, subjects: &[Subject]) -> usize {
        let examples = subjects.iter().map(|subject| subject.rows[0]);
        curves::focused(dataset, examples, self.focus.as_deref())
    }

    fn entry(&self, dataset: &Dataset, subject: &Subject) -> Entry {
        let query = LeadersQuery { speed: self.speed };
        let leader = query.leader(dataset, subject);
        let mut warnings = leader.advice.left_out_for_answers(dataset);
        warnings.truncate(MOST_LEFT_OUT);
        warnings.extend(leader.advice.warnings(dataset, &query.question()));
        Entry { leader, warnings, other_workloads: subject.other_workloads, speed: self.speed }
    }
}

/// Gives the chart of the chosen model, and its entry.
#[derive(Serialize, Deserialize)]
pub struct FocusedModel {
    pub choice: Choice,
    pub legend: Legend,
    /// Without fits there is no entry, and the chart joins the measured runs.
    pub may_fit: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ChartedModel {
    pub panel: Panel,
    pub entry: Option<Entry>,
    pub speed: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Focus {
    pub models: usize,
    /// The chosen model's place among them.
    pub place: usize,
    pub charted: Option<ChartedModel>,
}

impl FocusedModel {
    pub fn chart(&self, data: &Results, subject: &Subject) -> ChartedModel {
        let entry = self.may_fit.then(|| self.choice.entry(&data.dataset, subject));
        let shortlist = entry.iter().flat_map(|entry| entry.leader.shortlist(&data.dataset));
        let query = CurvesQuery {
            frontier: false,
            frontier_per: subject.compares_accelerators.then(|| Field::Accelerator.key().into()),
            named: shortlist.map(|estimate| estimate.choice.row).collect(),
            modelled: self.may_fit,
            legend: self.legend.clone(),
            ..CurvesQuery::default()
        };
        let panel = Panel::of(data, &subject.rows, query);
        ChartedModel { panel, entry, speed: self.choice.speed }
    }
}

impl Job for FocusedModel {
    const NAME: &str = "focused model";
    type Output = Focus;

    fn run(&self, data: &Results, rows: &[RowId]) -> Focus {
        let subjects = LeadersQuery::subjects(&data.dataset, rows);
        let place = self.choice.place_among(&data.dataset, &subjects);
        let charted = subjects.get(place).map(|subject| self.chart(data, subject));
        Focus { models: subjects.len(), place, charted }
    }

    fn most_rows_on_page(&self) -> usize {
        if self.may_fit { ROWS_FITTED_IN_A_FRAME } else { ROWS_IN_A_FRAME }
    }
}

/// Gives an entry for each model, and none in the place of the chosen one.
#[derive(Serialize, Deserialize)]
pub struct OtherModels(pub Choice);

impl Job for OtherModels {
    const NAME: &str = "other models";
    type Output = Vec<Option<Entry>>;

    fn run(&self, Results { dataset, .. }: &Results, rows: &[RowId]) -> Self::Output {
        let subjects = LeadersQuery::subjects(dataset, rows);
        let focused = self.0.place_among(dataset, &subjects);
        let entry = |(place, subject)| (place != focused).then(|| self.0.entry(dataset, subject));
        subjects.iter().take(MOST_MODELS).enumerate().map(entry).collect()
    }

    fn most_rows_on_page(&self) -> usize {
        ROWS_FITTED_IN_A_FRAME
    }
}
