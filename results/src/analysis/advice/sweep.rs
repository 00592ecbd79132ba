//! One deployment's loads of one kind, and the highest load at which it is within some limits.

use crate::analysis::faults;
use crate::analysis::plan::loads::Repeats;
use crate::analysis::plan::search::is_floor;
use crate::analysis::plan::{Limit, Relation};
use crate::analysis::predict::{self, Interval, Lack, Model, Outlook, Point, Scope, Target};
use crate::dataset::{Dataset, validity};
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::{Row, RowId, group_by};

/// The factor between the loads that are tried where none was measured.
const STRIDE: f64 = 1.6;
/// A limit that binds within this factor of the highest load measured leaves little to find above it.
const A_LITTLE_MORE: f64 = 1.1;
/// Under a request rate, the requests in flight are found to within this factor.
const RESOLUTION: f64 = 1.005;

/// How the requests of a run were sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pacing {
    Streams,
    /// At a rate, evenly spaced. This shows nothing of what chance does.
    EvenRate,
    RandomRate,
}

impl Pacing {
    fn of(row: Row) -> Self {
        let is_even = row.text(Field::Method).is_some_and(|method| method.contains("constant"));
        match Load::of_row(row).is_rate() {
            false => Self::Streams,
            true if is_even => Self::EvenRate,
            true => Self::RandomRate,
        }
    }
}

pub(crate) struct Sweep<'a> {
    pub dataset: &'a Dataset,
    pub model: Model<'a>,
    pub pacing: Pacing,
    /// The deployment's rows of this pacing, whatever their lengths.
    pub rows: Vec<RowId>,
    /// The target workload's runs whose requests failed.
    failed: Vec<RowId>,
    /// The target workload's valid runs.
    valid: Vec<RowId>,
}

impl<'a> Sweep<'a> {
    /// Returns a sweep for each pacing. `rows` are of one deployment and one kind of workload.
    pub fn all(dataset: &'a Dataset, rows: &[RowId], target: Target) -> Vec<Self> {
        let sweep = |rows: Vec<RowId>| {
            let has_failed = |&row: &RowId| {
                faults::failure(dataset, row).is_some()
                    && target.includes(dataset.row(row), dataset)
            };
            Self {
                dataset,
                model: Model::new(dataset, &rows, target, Scope::OwnSweep),
                pacing: Pacing::of(dataset.row(rows[0])),
                failed: rows.iter().copied().filter(has_failed).collect(),
                valid: dataset
                    .valid(&rows)
                    .into_iter()
                    .filter(|&row| target.includes(dataset.row(row), dataset))
                    .collect(),
                rows,
            }
        };
        let paced = group_by(rows.iter().copied(), |&row| Pacing::of(dataset.row(row)));
        paced.into_iter().map(sweep).collect()
    }

    pub fn load_of(&self, point: &Point) -> Load {
        Load::of(self.dataset, point.row())
    }

    /// The column by which a limit is judged here.
    pub fn judged(&self, limit: Limit) -> Option<Field> {
        limit.proofs().find(|&field| self.model.has(field))
    }

    /// Whether a measured load is within the limits, by the rule of a plan's choices.
    pub fn is_within(&self, point: &Point, limits: &[Limit]) -> bool {
        let is_repeat = |&row: &RowId| Load::of(self.dataset, row) == self.load_of(point);
        let failed = Vec::from_iter(self.failed.iter().copied().filter(is_repeat));
        Repeats { valid: &point.repeats, failed: &failed }.are_within(self.dataset, limits)
            && validity::overload(self.dataset.row(point.row())).is_none()
    }

    /// The lowest request rate that a run showed to be too high.
    pub fn lowest_refuted_rate(&self, limits: &[Limit]) -> Option<f64> {
        let ceilings = ceilings(limits);
        let is_refuted = |point: &&Point| {
            let row = self.dataset.row(point.row());
            let mut measured = ceilings.clone();
            measured.retain(|limit| row.number(limit.field).is_some());
            !self.is_within(point, &measured)
        };
        let refuted =
            self.model.own().filter(is_refuted).map(Point::row).chain(self.failed.clone());
        // A run may lack what it takes to be a point of the model, and still break a limit.
        let breaks_a_limit = |&row: &RowId| {
            let breaks = |limit: &Limit| {
                self.dataset.row(row).number(limit.field).is_some_and(|value| !limit.allows(value))
            };
            ceilings.iter().any(breaks)
        };
        let refuted = refuted.chain(self.valid.iter().copied().filter(breaks_a_limit));
        refuted.filter_map(|row| Load::of(self.dataset, row).request_rate()).reduce(f64::min)
    }

    /// Whether a load is within the limits. A measured one is judged by its runs, unless the
    /// question is what luck could bring.
    pub fn passes(&self, streams: f64, limits: &[Limit], outlook: Outlook) -> bool {
        let measured = self.model.measured_at(streams);
        match measured.map(|point| self.is_within(point, limits)) {
            Some(true) => return true,
            Some(false) if outlook != Outlook::Hopeful || !self.model.can_estimate => return false,
            _ => {}
        }
        let below = self.model.own().rfind(|point| point.place.streams < streams);
        let above = self.model.own().find(|point| point.place.streams >= streams);
        let [from, to] = [below, above].map(|point| point.map(|point| self.load_of(point)));
        let lies_in_gap = |&row: &RowId| {
            let load = Load::of(self.dataset, row);
            Some(load) > from && to.is_none_or(|to| load <= to)
        };
        let is_sound_below = below.is_none_or(|point| self.is_within(point, &ceilings(limits)));
        self.model.lack(streams).is_none()
            && !self.failed.iter().any(lies_in_gap)
            && (is_sound_below || outlook == Outlook::Hopeful)
            && limits.iter().all(|&limit| self.allows(limit, streams, outlook))
    }

    fn allows(&self, limit: Limit, streams: f64, outlook: Outlook) -> bool {
        if predict::is_modelled(limit.field) {
            return self
                .figure_for(limit, streams)
                .is_some_and(|(_, figure)| limit.allows(figure.against(limit, outlook)));
        }
        if limit.field.is_score() {
            let score = |row| self.dataset.lowest_score(row, &self.rows, limit.field);
            let is_met = |&row: &RowId| score(row).is_some_and(|score| limit.allows(score));
            return self.model.support(streams).iter().all(is_met);
        }
        // Any other metric must hold in the runs around the load. Only the error rate means the
        // same beyond them.
        let carries_over = limit.field == Field::ErrorRate && limit.relation != Relation::AtLeast;
        let is_between = matches!(
            self.model.basis(streams),
            predict::Basis::Measured | predict::Basis::Interpolated
        );
        (is_between || carries_over)
            && self.model.support(streams).iter().all(|&row| limit.is_met_by(self.dataset.row(row)))
    }

    pub fn figure_for(&self, limit: Limit, streams: f64) -> Option<(Field, Interval)> {
        let field = self.judged(limit)?;
        Some((field, self.model.estimate(field, streams)?))
    }

    /// The highest load up to `top` that is within the limits.
    pub fn highest(&self, limits: &[Limit], outlook: Outlook, top: f64) -> Option<f64> {
        // More load only helps to meet a floor on throughput, so that is checked last.
        let ceilings = ceilings(limits);
        let passes = |streams: f64| self.passes(streams, &ceilings, outlook);
        let loads = self.loads_to_try(top);
        let first_good = loads.iter().position(|&streams| passes(streams))?;
        let (mut good, mut bad) = (loads[first_good], loads[first_good.saturating_sub(1)]);
        while bad > good * RESOLUTION {
            match self.rounded((good * bad).sqrt()) {
                middle if middle <= good || middle >= bad => break,
                middle if passes(middle) => good = middle,
                middle => bad = middle,
            }
        }
        self.passes(good, limits, outlook).then_some(good)
    }

    /// Whether a little more load than this would likely be within the limits too, or nobody knows.
    pub fn may_go_higher(&self, streams: f64, limits: &[Limit]) -> bool {
        let more = (streams * A_LITTLE_MORE).ceil();
        let binds = |limit: &Limit| {
            self.figure_for(*limit, more).is_some_and(|(_, figure)| !limit.allows(figure.value))
        };
        self.failure_above(streams).is_none()
            && !self.model.is_full_at(streams)
            && !limits.iter().any(binds)
    }

    /// The failed run that rules out a little more load than this.
    pub fn failure_above(&self, streams: f64) -> Option<RowId> {
        if let Some(Lack::Failed(row)) = self.model.lack(streams.floor() + 1.0) {
            Some(row)
        } else {
            None
        }
    }

    /// The requests each second that a throughput at this load stands for. By chance, a short run at a
    /// rate can serve more than was offered, and that excess proves nothing.
    pub fn requests_per_second(&self, streams: f64, served: f64) -> Option<f64> {
        let tokens = self.model.tokens_per_answer(streams)?;
        let offered_share = |&row: &RowId| {
            let row = self.dataset.row(row);
            Some(row.number(Field::RequestRate)? * tokens / row.throughput()?)
        };
        let has_own = self.model.own().next().is_some();
        let support = if has_own { self.model.support(streams) } else { Vec::new() };
        Some(served / tokens * support.iter().filter_map(offered_share).fold(1.0, f64::min))
    }

    /// The measured loads up to `top`, and a few above and below them, from the highest down.
    pub fn loads_to_try(&self, top: f64) -> Vec<f64> {
        let mut loads = Vec::from_iter(self.model.own().map(|point| point.place.streams));
        loads.retain(|&streams| streams <= top);
        let top = if self.pacing == Pacing::Streams { top.floor() } else { top };
        let lowest = loads.first().copied().unwrap_or(top);
        let lower = std::iter::successors(Some(lowest), |streams| Some(streams / STRIDE));
        loads.extend(
            lower
                .take_while(|&streams| streams >= 1.0)
                .skip(1)
                .map(|streams| self.rounded(streams)),
        );
        loads.extend([top, 1.0].into_iter().filter(|_| top >= 1.0));
        loads.sort_by(f64::total_cmp);
        loads.dedup();
        loads.reverse();
        loads
    }

    pub fn rounded(&self, streams: f64) -> f64 {
        if self.pacing == Pacing::Streams { streams.round() } else { streams }
    }
}

fn ceilings(limits: &[Limit]) -> Vec<Limit> {
    limits.iter().copied().filter(|limit| !is_floor(limit)).collect()
}
