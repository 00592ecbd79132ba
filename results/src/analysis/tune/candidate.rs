//! What is known of one deployment in a tuning, and what it could still reach.

use super::guess;
use crate::analysis::plan::Limit;
use crate::analysis::plan::search::{Search, is_floor};
use crate::dataset::Dataset;
use crate::model::schema::{Better, Family, Field};
use crate::model::table::RowId;

/// Loads that differ by less than this factor are one load to a measurement.
const SAME_LOAD: f64 = 1.03;
/// A step that queued may lie this factor below the peak that came before its queue.
const PEAK_ABOVE_QUEUE: f64 = 1.1;
/// With a smaller share of its requests generating, a step counts as queued.
const UNQUEUED_SHARE: f64 = 0.75;
/// The relative gain in throughput for a relative gain in streams, where no two steps tell it.
const USUAL_ELASTICITY: f64 = 0.6;
/// The same, at the least, below any queue.
const LEAST_ELASTICITY: f64 = 0.35;
/// The same for a latency.
const LATENCY_ELASTICITY: f64 = 0.55;
/// The most by which the load moves where the model cannot tell.
const STRIDE: f64 = 3.0;
/// A deployment that has not settled after this many steps is too noisy to.
const MOST_STEPS: usize = 16;

/// One deployment of a tuning, under one workload.
#[derive(Debug)]
pub struct Candidate {
    /// The limits, and the kind and range of the loads.
    pub search: Search,
    /// The steps measured so far.
    pub steps: Dataset,
    /// The GPU count, if it is known before any step.
    pub gpus: Option<f64>,
    /// The most requests that the server runs at once, if that is known.
    pub most_streams: Option<f64>,
    /// Whether it cannot be measured, as when its server does not start.
    pub has_failed: bool,
}

impl Candidate {
    /// Returns the GPU count, if that is known.
    pub fn gpu_count(&self) -> Option<f64> {
        self.steps.table().rows().find_map(|row| row.number(Field::GpuCount)).or(self.gpus)
    }

    pub(super) fn size(&self) -> f64 {
        self.gpu_count().unwrap_or(1.0)
    }

    fn throughput(&self, row: RowId) -> Option<f64> {
        self.steps.row(row).throughput().filter(|_| self.steps.is_valid(row))
    }

    pub(super) fn load(&self, row: RowId) -> f64 {
        self.steps.row(row).number(self.search.load).unwrap_or(0.0)
    }

    /// Returns the steps at the load with the most throughput within the limits, by rising
    /// throughput. It is empty if no load is within them.
    pub fn best_steps(&self) -> Vec<RowId> {
        let mut loads = self.search.passing(&self.steps);
        let throughput = |row: &RowId| self.throughput(*row).unwrap_or(0.0);
        loads
            .iter_mut()
            .for_each(|rows| rows.sort_by(|a, b| throughput(a).total_cmp(&throughput(b))));
        // A load that was repeated keeps its place against one that was merely lucky once.
        let merit = |rows: &Vec<RowId>| {
            throughput(&middle(rows)) * if rows.len() > 1 { super::TOLERANCE } else { 1.0 }
        };
        loads.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or_default()
    }

    /// Returns the step that stands for its best load.
    pub fn best(&self) -> Option<RowId> {
        Some(self.best_steps()).filter(|rows| !rows.is_empty()).map(|rows| middle(&rows))
    }

    /// Returns its best output per GPU within the limits, or in all if the GPU count is unknown.
    pub fn score(&self) -> Option<f64> {
        Some(self.throughput(self.best()?)? / self.size())
    }

    /// The highest load worth measuring. More streams than the server runs at once only queue.
    pub(super) fn highest_load(&self) -> f64 {
        let given = self.search.rungs.iter().copied().fold(0.0, f64::max);
        given.min(
            self.most_streams.filter(|_| self.search.load == Field::Concurrency).unwrap_or(given),
        )
    }

    pub(crate) fn is_at_highest_load_given(&self) -> bool {
        self.best().is_some_and(|row| self.search.rungs.iter().all(|&rung| rung <= self.load(row)))
    }

    /// Returns the most that any load which is still open could score. It is 0 if none is open, and
    /// infinite if nothing bounds it.
    pub fn bound(&self) -> f64 {
        let standing = self.search.standing(&self.steps);
        let (good, bad) = (standing.top, standing.first_miss.map(|(row, _)| row));
        let lowest_open =
            good.map_or(self.search.lowest_load(), |row| self.search.step_up(self.load(row)));
        let is_closed = match bad.map(|row| self.load(row)) {
            Some(bad) => {
                lowest_open >= bad || good.is_some_and(|good| bad < self.load(good) * SAME_LOAD)
            }
            None => standing.is_saturated,
        };
        let is_at_top = good.is_some() && lowest_open > self.highest_load();
        if self.has_failed || is_closed || is_at_top || self.steps.len() >= MOST_STEPS {
            return 0.0;
        }
        // Throughput grows no faster than the load.
        let limit = bad.map_or(self.highest_load(), |row| self.load(row).min(self.highest_load()));
        let from_below = good.and_then(|row| Some(self.throughput(row)? * limit / self.load(row)));
        let from_above = bad.and_then(|row| {
            let throughput = self.throughput(row)?;
            let may_be_past_peak = match good.and_then(|good| self.throughput(good)) {
                Some(before) => throughput < 0.97 * before,
                None => self.is_queued(row),
            };
            let one_lower =
                (self.search.step_down(self.load(row)) / self.load(row)).powf(LEAST_ELASTICITY);
            Some(throughput * if may_be_past_peak { PEAK_ABOVE_QUEUE } else { one_lower })
        });
        from_below.into_iter().chain(from_above).fold(f64::INFINITY, f64::min) / self.size()
    }

    /// The requests that were generating in a step, by Little's law.
    fn generating(&self, row: RowId) -> Option<f64> {
        Some(self.throughput(row)? * self.steps.row(row).number(Field::ItlMedian)? / 1000.0)
    }

    fn is_queued(&self, row: RowId) -> bool {
        self.search.load == Field::Concurrency
            && self.generating(row).is_some_and(|streams| streams < UNQUEUED_SHARE * self.load(row))
    }

    /// The load at which it would score this much, from the steps on either side of that.
    pub(super) fn load_for(&self, score: f64) -> Option<f64> {
        let wanted = score * self.size();
        let rows = self.steps.table().row_ids().filter(|&row| !self.is_queued(row));
        let points = Vec::from_iter(rows.filter_map(|row| {
            Some((self.load(row), self.throughput(row).filter(|&tokens| tokens > 0.0)?))
        }));
        let by_load = |a: &&(f64, f64), b: &&(f64, f64)| a.0.total_cmp(&b.0);
        let below = points.iter().filter(|point| point.1 <= wanted).max_by(by_load);
        let above = points.iter().filter(|point| point.1 > wanted).min_by(by_load);
        let usual = if self.search.load == Field::Concurrency { USUAL_ELASTICITY } else { 1.0 };
        let between = below.zip(above).filter(|(low, high)| high.0 > low.0);
        let elasticity = between
            .map_or(usual, |(low, high)| ((high.1 / low.1).ln() / (high.0 / low.0).ln()).max(0.1));
        let nearest = below
            .into_iter()
            .chain(above)
            .min_by(|a, b| (a.1 / wanted).ln().abs().total_cmp(&(b.1 / wanted).ln().abs()))?;
        Some(nearest.0 * (wanted / nearest.1).powf(elasticity.recip()))
    }

    /// The load to measure, of a candidate with steps. It is where the limits are expected to bind,
    /// but no lower than it takes to reach `to_beat`, since a failure there settles the matter.
    pub(super) fn next_load(&self, to_beat: Option<f64>) -> f64 {
        let (search, steps) = (&self.search, &self.steps);
        let (good, bad) = guess::gap(search, steps);
        let lowest = good.map_or(search.lowest_load(), |good| search.step_up(good));
        let highest =
            bad.map_or(f64::INFINITY, |bad| search.step_down(bad)).min(self.highest_load());
        let standing = search.standing(steps);
        let failed = standing.first_miss.map(|(row, _)| row);
        let is_explained =
            failed.is_none_or(|row| steps.is_valid(row)) && !guess::is_creeping(search, steps);
        let by_halving = match (good, bad) {
            (Some(good), Some(bad)) => (good * bad).sqrt(),
            (Some(good), None) => good * STRIDE,
            (None, bad) => bad.unwrap_or(highest) / STRIDE,
        };
        let guessed =
            guess::binding_load(search, steps).or_else(|| self.by_slack(failed.or(standing.top)?));
        let aim = match guessed.filter(|_| is_explained) {
            Some(guessed) => {
                guessed.max(to_beat.and_then(|score| self.load_for(score)).unwrap_or(0.0))
            }
            None => by_halving,
        };
        search.rounded_down(aim.min(good.map_or(aim, |good| good * 4.0))).min(highest).max(lowest)
    }

    /// Where the limits bind, from one step's distance to them. One step is too few for the model.
    fn by_slack(&self, step: RowId) -> Option<f64> {
        let (row, is_queued) = (self.steps.row(step), self.is_queued(step));
        let slack = |limit: &Limit| {
            let ratio = limit.value / row.number(limit.field).filter(|&actual| actual > 0.0)?;
            // A queue says nothing of the TTFT without it.
            let is_in_queue = is_queued && Family::TTFT.has(limit.field);
            let is_telling = !is_in_queue && !is_floor(limit);
            is_telling
                .then(|| if limit.field.better() == Better::Higher { ratio.recip() } else { ratio })
        };
        let least = self.search.limits.iter().filter_map(slack).fold(f64::INFINITY, f64::min);
        let factor = least.powf(LATENCY_ELASTICITY.recip()).clamp(STRIDE.recip(), STRIDE);
        // A queue begins at about the batch that it let through.
        Some(if is_queued {
            self.generating(step)? * factor.min(1.0)
        } else {
            self.load(step) * factor
        })
    }
}

fn middle(rows: &[RowId]) -> RowId {
    rows[(rows.len() - 1) / 2]
}
