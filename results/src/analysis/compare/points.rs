//! Lines up a group's two sides: by load where that is fair, else along their frontiers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::frontiers::along_frontiers;
use super::noise::{Learned, Repeats, RunsAtLoad};
use super::{Choice, Method, Omission, Place, Question, Sides};
use crate::analysis::alike::{self, Group, Load};
use crate::dataset::Dataset;
use crate::model::schema::{Field, Role};
use crate::model::table::{RowId, group_by};

/// Shown in every paired comparison, and deciding only where repeats tell their noise.
const TTFT: [Field; 2] = [Field::TtftMedian, Field::TtftP95];

const SEVERAL_CONFIGURATIONS: &str = "there are several configurations";
const GPU_COUNTS_DIFFER: &str = "the GPU counts differ";
const NO_SHARED_LOAD: &str = "the sides share no load level";
pub(super) const LOADS_NOT_SHARED: &str = "each of these loads was run by only one side";
/// Everything that [`Method::Frontier`] can hold.
pub(super) const FRONTIER_REASONS: [&str; 4] =
    [SEVERAL_CONFIGURATIONS, GPU_COUNTS_DIFFER, NO_SHARED_LOAD, LOADS_NOT_SHARED];

/// A matchup before its changes are judged.
pub(super) struct Draft {
    pub method: Method,
    pub metrics: Vec<DraftMetric>,
    /// Valid rows that were compared with nothing.
    pub left_over: Sides<Vec<RowId>>,
}

pub(super) struct DraftMetric {
    pub field: Field,
    /// Whether it is one of the two that decide every paired comparison.
    pub is_usual: bool,
    pub points: Vec<DraftPoint>,
    /// Over all of the matchup's repeats.
    pub repeats: Repeats,
    /// Present if a history gave the noise. The repeats are then its runs.
    pub learned: Option<Learned>,
}

impl DraftMetric {
    pub fn learn(&mut self, at_points: &[Repeats], learned: Learned) {
        for (point, &repeats) in self.points.iter_mut().zip(at_points) {
            (point.repeats, point.noise_gain) = (repeats, learned.gain);
            point.decides |= repeats.exist();
        }
        self.repeats = at_points.iter().copied().sum();
        self.learned = Some(learned);
    }
}

pub(super) struct DraftPoint {
    pub place: Place,
    pub loads: Option<Sides<Load>>,
    pub values: Sides<f64>,
    pub rows: Arc<Sides<Vec<RowId>>>,
    pub decides: bool,
    /// This point's own repeats.
    pub repeats: Repeats,
    /// How far each side's furthest repeat lies from its mean, summed, as a log ratio.
    pub scatter: f64,
    /// The log ratio's standard deviation, in units of one run's.
    pub noise_gain: f64,
    /// How far interpolation may be off, as a log ratio.
    pub interpolation_error: f64,
}

/// The error says why nothing in the group could be compared.
pub(super) fn draft(
    dataset: &Dataset,
    group: &Group,
    question: &Question,
    choice: Choice,
) -> Result<Draft, Omission> {
    let valid = group.rows.map(|rows| dataset.valid(rows));
    if valid.baseline.is_empty() {
        return Err(Omission::NoBaseline);
    } else if valid.candidate.is_empty() {
        return Err(Omission::NoCandidate);
    }
    let loads = by_load(dataset, &valid, &question.by);
    let gpus = valid.map(|rows| dataset.row(rows[0]).number(Field::GpuCount));
    let has_several = |rows: &&Vec<RowId>| alike::deployments(dataset, rows).len() > 1;
    let draft = if choice == Choice::Values && valid.both().iter().any(has_several) {
        along_frontiers(dataset, &valid, SEVERAL_CONFIGURATIONS)?
    } else if gpus.baseline.zip(gpus.candidate).is_some_and(|(a, b)| a != b) {
        along_frontiers(dataset, &valid, GPU_COUNTS_DIFFER)?
    } else if !loads.values().any(is_pair) {
        along_frontiers(dataset, &valid, NO_SHARED_LOAD)?
    } else {
        paired(dataset, loads, question)
    };
    let decides = draft.metrics.iter().flat_map(|metric| &metric.points).any(|point| point.decides);
    if decides { Ok(draft) } else { Err(Omission::NoDecidingMetric) }
}

fn is_pair(rows: &Sides<Vec<RowId>>) -> bool {
    !rows.baseline.is_empty() && !rows.candidate.is_empty()
}

/// When load itself is compared, all rows are one pair.
pub(super) fn by_load(
    dataset: &Dataset,
    rows: &Sides<Vec<RowId>>,
    by: &str,
) -> BTreeMap<Option<Load>, Sides<Vec<RowId>>> {
    let is_by_load = Field::from_key(by).is_some_and(|field| field.role() == Role::Load);
    let load = |row| (!is_by_load).then(|| Load::of(dataset, row));
    let mut loads: BTreeMap<_, Sides<Vec<RowId>>> = BTreeMap::new();
    rows.baseline.iter().for_each(|&row| loads.entry(load(row)).or_default().baseline.push(row));
    rows.candidate.iter().for_each(|&row| loads.entry(load(row)).or_default().candidate.push(row));
    loads
}

/// One run given twice is no repeat, and would make the noise look like zero.
pub(super) fn distinct(dataset: &Dataset, rows: Vec<RowId>) -> Vec<RowId> {
    if rows.len() < 2 {
        return rows;
    }
    group_by(rows, |&row| dataset.fingerprint(row)).iter().map(|same| same[0]).collect()
}

pub(super) fn runs_at_load(dataset: &Dataset, rows: &[RowId], field: Field) -> Option<RunsAtLoad> {
    RunsAtLoad::of(rows.iter().filter_map(|&row| dataset.row(row).number(field)))
}

fn paired(
    dataset: &Dataset,
    loads: BTreeMap<Option<Load>, Sides<Vec<RowId>>>,
    question: &Question,
) -> Draft {
    let (pairs, singles): (Vec<_>, Vec<_>) = loads.into_values().partition(is_pair);
    let pairs: Vec<_> = pairs.into_iter().map(|rows| Pair::new(dataset, rows)).collect();
    let usual = dataset.row(pairs[0].rows.candidate[0]).deciding_metrics();
    let metric = |field, always_decides: bool| {
        let mut points: Vec<_> =
            pairs.iter().filter_map(|pair| pair.point(dataset, field)).collect();
        let repeats: Repeats = points.iter().map(|point| point.repeats).sum();
        for point in &mut points {
            point.decides = always_decides || (repeats.are_enough() && point.repeats.exist());
        }
        let is_usual = usual.as_flattened().contains(&field);
        (!points.is_empty()).then_some(DraftMetric {
            field,
            is_usual,
            points,
            repeats,
            learned: None,
        })
    };
    let mut metrics: Vec<DraftMetric> = usual
        .iter()
        .filter_map(|choices| choices.iter().find_map(|&field| metric(field, true)))
        .collect();
    for &field in TTFT.iter().chain(&question.metrics) {
        if metrics.iter().all(|known| known.field != field) {
            metrics.extend(metric(field, question.metrics.contains(&field)));
        }
    }
    let deciding = metrics.iter().flat_map(|metric| &metric.points).filter(|point| point.decides);
    let compared: FxHashSet<RowId> = deciding.map(|point| point.rows.baseline[0]).collect();
    let uncompared =
        pairs.iter().map(|pair| &*pair.rows).filter(|rows| !compared.contains(&rows.baseline[0]));
    let left_over = Sides::joined(singles.iter().chain(uncompared));
    Draft { method: Method::Paired, metrics, left_over }
}

/// A load that both sides ran. Its metrics share it.
struct Pair {
    place: Place,
    loads: Sides<Load>,
    rows: Arc<Sides<Vec<RowId>>>,
}

impl Pair {
    fn new(dataset: &Dataset, rows: Sides<Vec<RowId>>) -> Self {
        let loads = rows.map(|rows| Load::of(dataset, rows[0]));
        let name = if loads.baseline == loads.candidate {
            loads.baseline.to_string()
        } else {
            format!("{} → {}", loads.baseline, loads.candidate)
        };
        let rows = Sides {
            baseline: distinct(dataset, rows.baseline),
            candidate: distinct(dataset, rows.candidate),
        };
        Self { place: Place::Load(name.into()), loads, rows: Arc::new(rows) }
    }

    fn point(&self, dataset: &Dataset, field: Field) -> Option<DraftPoint> {
        let (baseline, candidate) = (
            runs_at_load(dataset, &self.rows.baseline, field)?,
            runs_at_load(dataset, &self.rows.candidate, field)?,
        );
        Some(DraftPoint {
            place: self.place.clone(),
            loads: Some(self.loads),
            values: Sides {
                baseline: baseline.geometric_mean,
                candidate: candidate.geometric_mean,
            },
            rows: self.rows.clone(),
            decides: true,
            repeats: [baseline.repeats, candidate.repeats].into_iter().sum(),
            scatter: baseline.scatter + candidate.scatter,
            noise_gain: (1.0 / baseline.count + 1.0 / candidate.count).sqrt(),
            interpolation_error: 0.0,
        })
    }
}
