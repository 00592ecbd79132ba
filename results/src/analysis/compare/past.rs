//! What a deployment's history tells a comparison: which runs show it as it is now, and how much
//! its figures vary from run to run.

use rustc_hash::FxHashSet;

use super::noise::{Learned, Repeats};
use super::points::{Draft, DraftMetric};
use super::{Method, Omission, Sides};
use crate::analysis::timeline::{self, FEWEST_RUNS, Levels, RUNS_TO_CONFIRM, Run, Series};
use crate::dataset::Dataset;
use crate::model::table::{RowId, group_by};

/// Older runs say little about today's noise.
const MOST_RUNS: usize = 60;

/// How the sides of a comparison were chosen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choice {
    /// By their values in a column. A side may have several deployments.
    Values,
    /// As a run and those before it. Each side is of one series.
    RecentRuns,
    /// As two periods of one series, which count whole even if it changed within them.
    Periods,
}

/// The series that the two sides belong to.
pub(super) struct Past {
    sides: Sides<Option<Side>>,
    are_of_one_family: bool,
    choice: Choice,
}

struct Side {
    series: Series,
    /// The places in the series of the side's runs, in order.
    runs: Vec<usize>,
}

impl Side {
    /// `None` unless all of the side's valid rows are in one of these series.
    fn among(dataset: &Dataset, family: &[Series], rows: &[RowId]) -> Option<Self> {
        let rows = FxHashSet::from_iter(dataset.valid(rows));
        let own = |run: &Run| run.rows.iter().filter(|row| rows.contains(row)).count();
        let series = family
            .iter()
            .find(|series| series.runs.iter().map(own).sum::<usize>() == rows.len())?;
        let runs = (0..series.runs.len()).filter(|&place| own(&series.runs[place]) > 0).collect();
        Some(Self { series: series.clone(), runs })
    }

    /// The side's runs that no longer show the deployment as it is, each with the reason.
    fn outdated(&self, dataset: &Dataset, choice: Choice) -> Vec<(usize, Omission)> {
        let [.., _, newest] = self.runs[..] else { return Vec::new() };
        let metrics = Levels::usual(dataset, &self.series);
        let since = if choice == Choice::Periods {
            0
        } else {
            timeline::since_last_change(&metrics, newest)
        };
        let odd =
            FxHashSet::from_iter(metrics.iter().flat_map(Levels::odd_runs).map(|(run, _)| run));
        // Where odd runs are much of a side, they may be just what the comparison is about.
        let has_enough =
            self.runs.iter().filter(|&&run| run >= since && !odd.contains(&run)).count()
                >= RUNS_TO_CONFIRM;
        let cause = |&run: &usize| match run {
            _ if run < since => Some((run, Omission::BeforeChange)),
            _ => (has_enough && odd.contains(&run)).then_some((run, Omission::OddRun)),
        };
        self.runs.iter().filter_map(cause).collect()
    }
}

impl Past {
    pub fn of(dataset: &Dataset, rows: &Sides<Vec<RowId>>, choice: Choice) -> Option<Self> {
        let examples = rows.map(|rows| rows.iter().copied().find(|&row| dataset.is_valid(row)));
        let examples = Sides { baseline: examples.baseline?, candidate: examples.candidate? };
        if examples.both().iter().all(|&&row| dataset.dated_family(row).len() < FEWEST_RUNS) {
            return None;
        }
        let family = |row| timeline::series_among(dataset, dataset.dated_family(row));
        let are_of_one_family =
            dataset.family(examples.baseline) == dataset.family(examples.candidate);
        let (first, second) =
            (family(examples.baseline), (!are_of_one_family).then(|| family(examples.candidate)));
        let sides = Sides {
            baseline: Side::among(dataset, &first, &rows.baseline),
            candidate: Side::among(dataset, second.as_ref().unwrap_or(&first), &rows.candidate),
        };
        Some(Self { sides, are_of_one_family, choice })
    }

    /// Takes the runs from before a side's last change, and its odd runs, out of `rows`. Returns
    /// their rows with the reasons.
    pub fn take_outdated(
        &mut self,
        dataset: &Dataset,
        rows: &mut Sides<Vec<RowId>>,
    ) -> Sides<Vec<(RowId, Omission)>> {
        let take = |side: &mut Option<Side>, rows: &mut Vec<RowId>, keeps_newest: bool| {
            let Some(side) = side else { return Vec::new() };
            let mut outdated = side.outdated(dataset, self.choice);
            // The candidate's newest runs may be the start of a slowdown.
            let last_kept = side
                .runs
                .iter()
                .rfind(|&&run| outdated.iter().all(|&(other, _)| other != run))
                .copied();
            outdated.retain(|&(run, _)| !keeps_newest || Some(run) < last_kept);
            side.runs.retain(|&run| outdated.iter().all(|&(other, _)| other != run));
            let own = FxHashSet::from_iter(rows.iter().copied());
            let of_run = |&(run, cause): &(usize, Omission)| {
                side.series.runs[run].rows.iter().map(move |&row| (row, cause))
            };
            let taken = Vec::from_iter(
                outdated.iter().flat_map(of_run).filter(|(row, _)| own.contains(row)),
            );
            let gone = FxHashSet::from_iter(taken.iter().map(|&(row, _)| row));
            rows.retain(|row| !gone.contains(row));
            taken
        };
        Sides {
            baseline: take(&mut self.sides.baseline, &mut rows.baseline, false),
            candidate: take(&mut self.sides.candidate, &mut rows.candidate, true),
        }
    }

    /// Gives each metric of a paired draft the noise of the sides' history, where that is long enough.
    pub fn teach(&self, dataset: &Dataset, draft: &mut Draft) {
        let Sides { baseline: Some(baseline), candidate: Some(candidate) } = &self.sides else {
            return;
        };
        if draft.method != Method::Paired || !self.are_of_one_family {
            return;
        }
        let gain = (1.0 / baseline.runs.len() as f64 + 1.0 / candidate.runs.len() as f64).sqrt();
        for metric in &mut draft.metrics {
            let mut sources = [baseline, candidate].into_iter();
            if let Some((at_points, of_mean)) =
                sources.find_map(|side| self.noise(dataset, side, metric))
            {
                metric.learn(&at_points, Learned { of_mean, gain });
            }
        }
    }

    /// The noise at each of the metric's points and that of their mean, from one side's series.
    fn noise(
        &self,
        dataset: &Dataset,
        side: &Side,
        metric: &DraftMetric,
    ) -> Option<(Vec<Repeats>, Repeats)> {
        let levels = Levels::of(dataset, &side.series, metric.field)?;
        let candidate = self.sides.candidate.as_ref()?;
        let candidate_rows = FxHashSet::from_iter(
            candidate.runs.iter().map(|&run| candidate.series.runs[run].rows[0]),
        );
        let first_row = |at: usize| side.series.runs[levels.runs[at]].rows[0];
        let end = levels.runs.partition_point(|&run| Some(&run) <= side.runs.last());
        let used = end.saturating_sub(MOST_RUNS)..end + MOST_RUNS;
        let spread = |joins_versions: bool| {
            // No difference between the sides, or across a change, may count as noise.
            let kind = |at: usize| {
                (
                    levels.fit.stretch(at),
                    candidate_rows.contains(&first_row(at)),
                    (!joins_versions).then(|| dataset.deployment_id(first_row(at))),
                )
            };
            let (mut at_points, mut distances) = (Vec::new(), Vec::new());
            for point in &metric.points {
                let cells = levels
                    .loads
                    .get(&point.loads?.candidate)?
                    .iter()
                    .filter(|(at, _)| used.contains(at) && !levels.fit.is_odd[*at]);
                let (repeats, found) = around_means(
                    cells.map(|&(at, value)| (at, value - levels.fit.levels[at])),
                    kind,
                );
                at_points.push(repeats);
                distances.extend(found);
            }
            let run_mean = |same: Vec<(usize, f64)>| {
                (same[0].0, same.iter().map(|it| it.1).sum::<f64>() / same.len() as f64)
            };
            let (of_mean, _) =
                around_means(group_by(distances, |it| it.0).into_iter().map(run_mean), kind);
            of_mean.are_enough().then_some((at_points, of_mean))
        };
        // Releases really differ, so their scatter is no noise unless it is small.
        let is_plausible = |(at_points, _): &(Vec<Repeats>, Repeats)| {
            self.choice != Choice::Values
                || at_points.iter().copied().sum::<Repeats>().deviation()
                    <= metric.field.usual_noise()
        };
        spread(false).or_else(|| spread(true).filter(is_plausible))
    }
}

/// The spread of some runs' figures around the mean of their kind, and each one's distance from it.
fn around_means<K: Clone + Eq + std::hash::Hash>(
    figures: impl Iterator<Item = (usize, f64)>,
    kind: impl Fn(usize) -> K,
) -> (Repeats, Vec<(usize, f64)>) {
    let (mut spreads, mut distances) = (Vec::new(), Vec::new());
    for same in group_by(figures, |&(at, _)| kind(at)) {
        let mean = same.iter().map(|it| it.1).sum::<f64>() / same.len() as f64;
        spreads.push(Repeats::around_mean(same.iter().map(|it| it.1 - mean)));
        distances.extend(same.iter().map(|&(at, value)| (at, value - mean)));
    }
    (spreads.into_iter().sum(), distances)
}
