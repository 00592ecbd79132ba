//! Lines up a group's two sides: by load where that is fair, else along their frontiers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::noise::{Repeats, RunsAtLoad};
use super::{Method, Omission, Place, Question, Sides};
use crate::analysis::alike::{self, Group, Load};
use crate::analysis::frontier::{self, Frontier, Reading};
use crate::dataset::Dataset;
use crate::model::schema::{Field, Role};
use crate::model::table::{RowId, group_by};

/// Shown in every paired comparison, and deciding only where repeats tell their noise.
const TTFT: [Field; 2] = [Field::TtftMedian, Field::TtftP95];

const SEVERAL_CONFIGURATIONS: &str = "there are several configurations";
const GPU_COUNTS_DIFFER: &str = "the GPU counts differ";
const NO_SHARED_LOAD: &str = "the sides share no load level";
/// Everything that [`Method::Frontier`] can hold.
pub(super) const FRONTIER_REASONS: [&str; 3] =
    [SEVERAL_CONFIGURATIONS, GPU_COUNTS_DIFFER, NO_SHARED_LOAD];

/// A matchup before its changes are judged.
pub(super) struct Draft {
    pub method: Method,
    pub metrics: Vec<DraftMetric>,
    /// Valid rows that were compared with nothing.
    pub left_over: Sides<Vec<RowId>>,
}

pub(super) struct DraftMetric {
    pub field: Field,
    pub points: Vec<DraftPoint>,
    /// Over all of the matchup's repeats.
    pub repeats: Repeats,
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
) -> Result<Draft, Omission> {
    let valid = group.rows.map(|rows| dataset.valid(rows));
    if valid.baseline.is_empty() {
        return Err(Omission::NoBaseline);
    } else if valid.candidate.is_empty() {
        return Err(Omission::NoCandidate);
    }
    let loads = by_load(dataset, &valid, &question.by);
    let gpus = valid.map(|rows| dataset.row(rows[0]).number(Field::GpuCount));
    let draft = if valid.both().iter().any(|rows| alike::deployments(dataset, rows).len() > 1) {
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
fn distinct(dataset: &Dataset, rows: Vec<RowId>) -> Vec<RowId> {
    if rows.len() < 2 {
        return rows;
    }
    group_by(rows, |&row| dataset.fingerprint(row)).iter().map(|same| same[0]).collect()
}

fn runs_at_load(dataset: &Dataset, rows: &[RowId], field: Field) -> Option<RunsAtLoad> {
    RunsAtLoad::of(rows.iter().filter_map(|&row| dataset.row(row).number(field)))
}

fn paired(
    dataset: &Dataset,
    loads: BTreeMap<Option<Load>, Sides<Vec<RowId>>>,
    question: &Question,
) -> Draft {
    let (pairs, singles): (Vec<_>, Vec<_>) = loads.into_values().partition(is_pair);
    let pairs: Vec<_> = pairs.into_iter().map(|rows| Pair::new(dataset, rows)).collect();
    let metric = |field, always_decides: bool| {
        let mut points: Vec<_> =
            pairs.iter().filter_map(|pair| pair.point(dataset, field)).collect();
        let repeats: Repeats = points.iter().map(|point| point.repeats).sum();
        for point in &mut points {
            point.decides = always_decides || (repeats.are_enough() && point.repeats.exist());
        }
        (!points.is_empty()).then_some(DraftMetric { field, points, repeats })
    };
    // Some tools give only the second of each.
    let usual =
        [[Field::OutputThroughput, Field::TotalThroughput], [Field::ItlMedian, Field::ItlMean]];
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

fn along_frontiers(
    dataset: &Dataset,
    rows: &Sides<Vec<RowId>>,
    why: &'static str,
) -> Result<Draft, Omission> {
    let fields = rows.map(|rows| frontier::throughput_field(dataset, rows));
    if fields.baseline != fields.candidate {
        return Err(Omission::GpuCountUnknown);
    }
    let field = fields.baseline;
    let frontiers = rows.map(|rows| Frontier::of_repeats(dataset, rows, field));
    let mut xs: Vec<f64> =
        frontiers.both().iter().flat_map(|side| side.points()).map(|point| point.x).collect();
    xs.sort_unstable_by(f64::total_cmp);
    xs.dedup();
    let at = |&x: &f64| {
        let readings =
            Sides { baseline: frontiers.baseline.at(x)?, candidate: frontiers.candidate.at(x)? };
        let is_interpolated = readings.both().iter().any(|reading| reading.is_interpolated());
        Some(frontier_point(
            Place::Interactivity { tokens_per_second: x, is_interpolated },
            readings,
        ))
    };
    let mut points: Vec<DraftPoint> = xs.iter().filter_map(at).collect();
    if points.is_empty() {
        points.push(nearest_ends(&frontiers).ok_or(Omission::NoSharedSpeed)?);
    }
    let cells = rows.both().into_iter().flat_map(|rows| alike::repeats(dataset, rows));
    let repeats = cells
        .filter_map(|cell| Some(runs_at_load(dataset, &distinct(dataset, cell), field)?.repeats))
        .sum();
    let metrics = vec![DraftMetric { field, points, repeats }];
    // Of a deployment's own loads, those behind its frontier are missed by whoever looks for them.
    // Among many deployments, being behind is the usual case.
    let beyond = |rows: &[RowId], frontier: &Frontier, other: &Frontier| {
        let unshared = frontier.points().iter().filter(|point| other.at(point.x).is_none());
        let mut beyond: Vec<RowId> = unshared.map(|point| point.row).collect();
        if alike::deployments(dataset, rows).len() == 1 {
            let on_frontier: FxHashSet<Load> =
                frontier.points().iter().map(|point| Load::of(dataset, point.row)).collect();
            beyond
                .extend(rows.iter().filter(|&&row| !on_frontier.contains(&Load::of(dataset, row))));
        }
        beyond
    };
    let Sides { baseline, candidate } = &frontiers;
    let left_over = Sides {
        baseline: beyond(&rows.baseline, baseline, candidate),
        candidate: beyond(&rows.candidate, candidate, baseline),
    };
    Ok(Draft { method: Method::Frontier(why), metrics, left_over })
}

/// Of two frontiers that don't overlap, the faster is ahead if it also has more throughput where
/// they come closest. That needs no extrapolation.
fn nearest_ends(frontiers: &Sides<Frontier>) -> Option<DraftPoint> {
    let Sides { baseline, candidate } = frontiers.map(Frontier::points);
    let is_candidate_faster = candidate.first()?.x > baseline.first()?.x;
    let ends = if is_candidate_faster {
        Sides { baseline: *baseline.last()?, candidate: candidate[0] }
    } else {
        Sides { baseline: baseline[0], candidate: *candidate.last()? }
    };
    let readings = ends.map(|&end| Reading { y: end.y, between: [end, end] });
    (is_candidate_faster == (ends.candidate.y > ends.baseline.y))
        .then(|| frontier_point(Place::NearestEnds, readings))
}

fn frontier_point(place: Place, readings: Sides<Reading>) -> DraftPoint {
    /// Frontiers are often steep, and then noise in interactivity moves a reading most.
    const MAX_SLOPE: f64 = 4.0;
    let slope = readings
        .both()
        .iter()
        .map(|reading| reading.log_slope().abs())
        .fold(1.0, f64::max)
        .min(MAX_SLOPE);
    let interpolation_error = match place {
        Place::Interactivity { tokens_per_second, .. } => {
            readings.both().iter().map(|r| r.log_error(tokens_per_second)).sum()
        }
        _ => 0.0,
    };
    let rows = readings.map(|reading| {
        let mut rows = reading.between.map(|point| point.row).to_vec();
        rows.dedup();
        rows
    });
    DraftPoint {
        place,
        loads: None,
        values: readings.map(|reading| reading.y),
        rows: Arc::new(rows),
        decides: true,
        repeats: Repeats::default(),
        scatter: 0.0,
        noise_gain: (2.0 * (1.0 + slope * slope)).sqrt(),
        interpolation_error,
    }
}
