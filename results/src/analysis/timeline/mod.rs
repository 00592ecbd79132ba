//! When did each deployment's performance change, and by how much? docs/history.md has the method
//! in prose.
//!
//! ```
//! use servescope_results::analysis::Query;
//! use servescope_results::analysis::timeline::TimelineQuery;
//! use servescope_results::formats::import;
//! use servescope_results::model::period;
//! use servescope_results::{Config, Dataset};
//!
//! let mut csv = "started_at,concurrency,output_tok/sec\n".to_owned();
//! for (day, throughput) in (10..).zip([400, 402, 399, 401, 400, 380, 381, 379]) {
//!     csv += &format!("2026-03-{day}T02:00:00Z,8,{throughput}\n");
//! }
//! let dataset = Dataset::new(import::read(csv.into())?.table, Config::default());
//! let rows = Vec::from_iter(dataset.table().row_ids());
//! let timelines = TimelineQuery::default().answer(&dataset, &rows);
//! assert_eq!(period::day(timelines.all[0].changes[0].first_at), "2026-03-15");
//! assert!(timelines.has_alerts());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blind_spots;
mod changes;
mod charts;
mod circumstances;
mod current;
mod drifts;
mod levels;
mod outages;
mod runs;
mod series;
mod shifts;
mod succession;

use serde::{Deserialize, Serialize};

pub use blind_spots::BlindSpot;
pub use changes::{Manner, OddRun, TimedChange};
pub use charts::{TimeChart, TimeLine};
pub use circumstances::Circumstance;
pub(crate) use current::{current_rows, since_last_change};
pub(crate) use levels::Levels;
pub use outages::{Outage, Unsteadiness};
pub use runs::Run;
pub use series::Series;
pub(crate) use series::find as series_among;
pub use shifts::{FEWEST_RUNS, RUNS_TO_CONFIRM};

use crate::analysis::Query;
use crate::dataset::Dataset;
use crate::dataset::manifest::SPLIT_BY;
use crate::model::period::{DAY, Period};
use crate::model::schema::{Field, Role};
use crate::model::table::{RowId, distinct, group_by};

/// A series that has had no run for this long, while others have, is no longer being watched.
const RETIRED_AFTER: i64 = 14 * DAY;

/// Asks when each series changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TimelineQuery {
    /// The metrics to watch besides throughput, ITL and median TTFT.
    pub metrics: Vec<Field>,
    /// The smallest relative change of throughput or ITL that is reported. Noisier metrics need a
    /// multiple of it.
    pub threshold: f64,
    /// A change is recent while it is among this many of its series' newest runs.
    pub recent_runs: usize,
}

impl Default for TimelineQuery {
    fn default() -> Self {
        Self { metrics: Vec::new(), threshold: 0.02, recent_runs: 14 }
    }
}

/// The answer to a [`TimelineQuery`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timelines {
    /// A timeline for each series, with those that raise an alert first and the unjudged last.
    pub all: Vec<Timeline>,
    /// How many rows have no start time, and so belong to no series.
    pub undated_rows: usize,
}

/// One series, and what happened to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline {
    /// The runs.
    pub series: Series,
    /// Whether it has the [runs](FEWEST_RUNS) that it takes to find a change.
    pub is_judged: bool,
    /// The lasting changes, oldest first. Each is of one metric.
    pub changes: Vec<TimedChange>,
    /// The runs that stand out and belong to no lasting change, oldest first.
    pub odd_runs: Vec<OddRun>,
    /// Present if the newest run fails at a load that used to work.
    pub outage: Option<Outage>,
    /// Present if many of the recent runs are odd for the worse.
    pub unsteadiness: Option<Unsteadiness>,
    /// Where a change would go unseen.
    pub blind_spots: Vec<BlindSpot>,
}

/// Whether something that happened needs anyone's attention.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attention {
    /// It is for the worse, recent, still in effect and not acknowledged.
    Alert,
    /// The configuration acknowledges it, perhaps with this note.
    Acknowledged(Option<String>),
    /// A later change took it back.
    Undone,
    /// Too few runs have shown it so far.
    Unconfirmed,
    /// It is for the better, or no longer recent.
    None,
}

impl Timeline {
    /// Whether anything raises an alert.
    pub fn has_alerts(&self) -> bool {
        !self.alerts().is_empty()
    }

    /// Returns the time at which each thing that raises an alert began.
    pub fn alerts(&self) -> Vec<i64> {
        let changes = self.changes.iter().map(|it| (it.first_at, &it.attention));
        let outage = self.outage.iter().map(|it| (it.first_at, &it.attention));
        let all = changes
            .chain(outage)
            .chain(self.unsteadiness.iter().map(|it| (it.first_at, &it.attention)));
        distinct(
            all.filter(|(_, attention)| **attention == Attention::Alert)
                .map(|(first_at, _)| first_at),
        )
    }

    /// Returns the newest event that raises an alert, or else the newest one if it is recent.
    pub fn latest_event(&self) -> Option<&[TimedChange]> {
        let is_alert =
            |event: &&[TimedChange]| TimedChange::lead(event).attention == Attention::Alert;
        self.events()
            .rfind(is_alert)
            .or_else(|| self.events().next_back().filter(|event| event[0].is_recent))
    }

    /// Whether there is a recent change, or the newest runs fail or stand out.
    pub fn has_news(&self) -> bool {
        self.latest_event().is_some()
            || self.outage.is_some()
            || self.unsteadiness.is_some()
            || self.odd_runs.iter().any(|odd| odd.is_unconfirmed)
    }

    /// Returns the changes in groups that happened together, oldest first. A slowdown usually shows
    /// in throughput and in ITL.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &[TimedChange]> {
        self.changes.chunk_by(|a, b| a.first_at == b.first_at && a.manner == b.manner)
    }
}

impl Timelines {
    /// Whether any series raises an alert.
    pub fn has_alerts(&self) -> bool {
        self.all.iter().any(Timeline::has_alerts)
    }

    /// Whether the results are better followed by date than by version. They are if a deployment has
    /// been measured again and again, or if a new version is measured about every day.
    pub fn are_regular(&self, dataset: &Dataset) -> bool {
        self.all.iter().map(|timeline| &timeline.series).any(|series| {
            let deployments = group_by(&series.runs, |run| dataset.deployment_id(run.rows[0]));
            deployments.iter().any(|runs| runs.len() >= RUNS_TO_CONFIRM)
                || (series.runs.len() >= FEWEST_RUNS
                    && (DAY / 2..=2 * DAY).contains(&series.usual_gap()))
        })
    }

    /// Returns the columns whose values tell a row's series from every other one, with those values.
    pub fn identify(
        &self,
        dataset: &Dataset,
        series: &Series,
        row: RowId,
    ) -> Vec<(String, String)> {
        let value = |row: RowId, field: Field| dataset.row(row).value(field);
        let others = self.judged().map(|timeline| &timeline.series).filter(|other| {
            other.runs[0].rows[0] != series.runs[0].rows[0]
                && other.own_columns == series.own_columns
        });
        let mut fields =
            Vec::from_iter(SPLIT_BY.into_iter().filter(|&field| !value(row, field).is_null()));
        for other in others.map(|other| other.example(dataset)) {
            let differs = |field: &Field| value(row, *field) != value(other, *field);
            let telling = SPLIT_BY
                .into_iter()
                .chain(Field::with_role(Role::Setting))
                .chain([Field::Version])
                .find(differs);
            fields.extend(telling.filter(|_| !fields.iter().any(differs)));
        }
        let known =
            fields.into_iter().map(|field| (field.key().to_owned(), value(row, field).to_string()));
        known.chain(series.own_columns.clone()).collect()
    }

    /// Lists the series that have enough runs to be judged.
    pub fn judged(&self) -> impl Iterator<Item = &Timeline> {
        self.all.iter().filter(|timeline| timeline.is_judged)
    }
}

impl Query for TimelineQuery {
    type Answer = Timelines;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Timelines {
        let all = series::find(dataset, rows);
        let is_watched = watched_among(&all);
        let newest_of = |rows: &mut dyn Iterator<Item = RowId>| {
            rows.filter_map(|row| dataset.row(row).started_at()).max()
        };
        let today = newest_of(&mut rows.iter().copied()).unwrap_or_default();
        let newest_of_all =
            all.first().and_then(|_| newest_of(&mut dataset.table().row_ids())).unwrap_or_default();
        let timeline = |series: Series| {
            // A filter on a retired model must not bring its alerts back.
            let family = dataset.dated_family(series.example(dataset));
            let is_retired = || {
                newest_of(&mut family.iter().copied())
                    .is_some_and(|newest| series.has_lapsed(newest, newest_of_all))
            };
            let first_recent = match is_watched(&series) && (series.runs.len() < 2 || !is_retired())
            {
                true => series.runs.len().saturating_sub(self.recent_runs),
                false => series.runs.len(),
            };
            let watch = Watch { dataset, series: &series, first_recent, today };
            let (is_judged, changes, odd_runs) = changes::find(&watch, self);
            let (outage, unsteadiness) =
                (outages::find(&watch), outages::unsteadiness(&watch, &odd_runs));
            let blind_spots = if is_judged { blind_spots::find(&watch) } else { Vec::new() };
            Timeline { is_judged, changes, odd_runs, outage, unsteadiness, blind_spots, series }
        };
        let mut all = Vec::from_iter(all.into_iter().map(timeline));
        all.sort_by_key(|timeline| (!timeline.has_alerts(), !timeline.is_judged));
        let undated = rows.iter().filter(|&&row| dataset.row(row).started_at().is_none());
        Timelines { all, undated_rows: undated.count() }
    }
}

/// Returns a test for whether a series is still being measured. The newest of `all` runs stands
/// for today, so that an answer doesn't depend on when it is asked.
pub(crate) fn watched_among(all: &[Series]) -> impl Fn(&Series) -> bool + use<> {
    let newest = all.iter().map(|series| series.newest().started_at).max().unwrap_or_default();
    move |series| !series.has_lapsed(series.newest().started_at, newest)
}

impl Series {
    fn has_lapsed(&self, last_run_at: i64, today: i64) -> bool {
        today - last_run_at > RETIRED_AFTER.max(2 * self.usual_gap())
    }
}

/// A series, and what it takes to say whether an event in it needs attention.
struct Watch<'a> {
    dataset: &'a Dataset,
    series: &'a Series,
    /// The place of the oldest run that counts as recent.
    first_recent: usize,
    /// When the newest row of any series began.
    today: i64,
}

impl Watch<'_> {
    /// Finds the acknowledgement of something that came about between these runs. One more run on
    /// each side counts too, because further runs can move a change's date.
    fn acknowledgement(&self, first: usize, last: usize) -> Option<Attention> {
        let runs = &self.series.runs;
        let near = &runs[first.saturating_sub(1)..runs.len().min(last + 2)];
        let period = Period { first: near[0].started_at, last: near[near.len() - 1].started_at };
        let rows = || Vec::from_iter(near.iter().flat_map(|run| &run.rows).copied());
        let mut all = self.dataset.config().acknowledged.iter();
        let known = all.find(|known| {
            known.date.overlaps(period) && !known.filter.among(self.dataset, rows()).is_empty()
        })?;
        Some(Attention::Acknowledged(known.note.clone()))
    }
}
