//! Decides which deployments took each other's place, and so make one series.

use super::{RUNS_TO_CONFIRM, Run, Series};
use crate::dataset::Dataset;
use crate::model::schema::{Field, Role};
use crate::model::table::group_by;

/// A label that begins with one of these words is a pull request's, which replaces nothing.
const TRIALS: [&str; 3] = ["pr", "mr", "pull"];
/// A deployment may be measured this many more times after its successor's first run.
const MOST_OVERLAPPING_RUNS: usize = 2;

/// The word that successive labels share: "nightly" of `nightly-2026-03-01`. A number or a commit's
/// hash has none.
fn stem(label: &str) -> String {
    let word = label.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_hash =
        word.contains(|c: char| c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_hexdigit());
    word.chars().take_while(|c| c.is_alphabetic() && !is_hash).collect::<String>().to_lowercase()
}

/// Joins the versions of each configuration and kind of label first, and then what is left. Each
/// of the `deployments` is one deployment's runs.
pub(super) fn join(dataset: &Dataset, deployments: Vec<Series>) -> Vec<Series> {
    let (trials, regular): (Vec<_>, Vec<_>) =
        deployments.into_iter().partition(|series| series.is_trial(dataset));
    let kind = |series: &Series| {
        let columns = Field::with_role(Role::Setting).map(|field| dataset.table().column(field));
        let example = series.example(dataset);
        (series.stem(dataset), Vec::from_iter(columns.map(|column| column.identity(example))))
    };
    let lines = group_by(regular, kind).into_iter().flat_map(|alike| chain(dataset, alike, true));
    [chain(dataset, lines.collect(), false), trials].concat()
}

fn chain(dataset: &Dataset, mut parts: Vec<Series>, are_of_one_kind: bool) -> Vec<Series> {
    parts.sort_by_key(|part| part.runs[0].started_at);
    let mut chained: Vec<Series> = Vec::new();
    for part in parts {
        let places = chained.iter_mut().filter_map(|series| {
            Some((series.place_for(dataset, &part, are_of_one_kind)?, series))
        });
        let closest = places.max_by_key(|(place, series)| {
            let previous = &series.runs[place - 1];
            (previous.likeness(dataset, &part.runs[0]), previous.started_at)
        });
        match closest {
            Some((place, series)) => {
                series.runs.extend(part.runs);
                series.runs[place..].sort_by_key(|run| run.started_at);
            }
            None => chained.push(part),
        }
    }
    chained
}

impl Series {
    fn stem(&self, dataset: &Dataset) -> String {
        stem(dataset.row(self.example(dataset)).text(Field::Version).unwrap_or_default())
    }

    /// Whether its label is a pull request's.
    pub(crate) fn is_trial(&self, dataset: &Dataset) -> bool {
        TRIALS.contains(&&*self.stem(dataset))
    }

    /// The place at which `other`'s runs would continue this series, if they do.
    fn place_for(&self, dataset: &Dataset, other: &Self, are_of_one_kind: bool) -> Option<usize> {
        let (first, last) = (other.runs[0].started_at, other.newest().started_at);
        let place = self.runs.partition_point(|run| run.started_at < first);
        let (before, after) = self.runs.split_at(place);
        let previous = before.last()?.started_at;
        let id = |run: &Run| dataset.deployment_id(run.rows[0]);
        let is_steady = before
            .last_chunk::<RUNS_TO_CONFIRM>()
            .is_some_and(|runs| runs.iter().all(|run| id(run) == id(&runs[0])));
        // Until a series has missed a run, whatever else is measured may be a trial beside it.
        let misses_a_run = |from: i64, to: i64| 2 * (to - from) > 3 * self.usual_gap();
        let fits = match after {
            [] if are_of_one_kind && !is_steady => true,
            [] => misses_a_run(previous, last),
            // It was later rolled back.
            [next, ..] if next.started_at > last => misses_a_run(previous, next.started_at),
            _ => {
                is_steady
                    && after.len() <= MOST_OVERLAPPING_RUNS
                    && misses_a_run(self.newest().started_at, last)
            }
        };
        // The deployments of a campaign that ran once follow each other too.
        (fits && (are_of_one_kind || place >= RUNS_TO_CONFIRM)).then_some(place)
    }
}

impl Run {
    /// How many settings two runs share, and then how many characters begin both their labels.
    pub(crate) fn likeness(&self, dataset: &Dataset, other: &Self) -> (usize, usize) {
        let [a, b] = [self, other].map(|run| dataset.row(run.example(dataset)));
        let settings =
            Field::with_role(Role::Setting).filter(|&field| a.value(field) == b.value(field));
        let [a_label, b_label] =
            [a, b].map(|row| row.text(Field::Version).unwrap_or_default().chars());
        (settings.count(), a_label.zip(b_label).take_while(|(a, b)| a == b).count())
    }
}
