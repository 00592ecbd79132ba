//! Tells a slow drift from steps. Cut into level stretches, a drift looks like a staircase.

use std::ops::Range;

use super::shifts::{COST_OF_CHANGE, REACH, Shift};

/// A quicker move is called a step.
const SHORTEST_DRIFT: usize = 10;
/// What a drift costs beyond a step, since it has two ends to choose.
const COST_OF_SLOPE: f64 = 7.0;
/// A drift's ends are tried at about this many places.
const ENDS_TRIED: usize = 30;
/// The levels before and after a drift are each taken from at least this many runs.
const RUNS_AT_EACH_END: usize = 4;

/// A level that leaves `from` at the start of `runs`, and reaches `to` at their end.
struct Ramp {
    runs: Range<usize>,
    from: f64,
    to: f64,
    /// The sum of the squared distances from it.
    cost: f64,
}

impl Ramp {
    fn at(&self, run: usize) -> f64 {
        self.from + (self.to - self.from) * progress(&self.runs, run)
    }
}

fn progress(runs: &Range<usize>, run: usize) -> f64 {
    (run.clamp(runs.start, runs.end) - runs.start) as f64 / runs.len() as f64
}

/// Returns the shifts between the `stretches`, where some of them may be one drift. It puts each
/// drift's slope into `levels`. The values are in standard deviations.
pub(super) fn tell_from_steps(
    values: &[f64],
    stretches: &[Range<usize>],
    levels: &mut [f64],
) -> Vec<Shift> {
    let stairs = levels.to_vec();
    let rises = |step: usize| stairs[stretches[step + 1].start] > stairs[stretches[step].start];
    let (mut shifts, mut step) = (Vec::<Shift>::new(), 0);
    while step + 1 < stretches.len() {
        // After a drift, only the runs at its end tell the level.
        let start = shifts.last().map_or(0, |shift| shift.after.start);
        let mut best: Option<(f64, Ramp, usize)> = None;
        for last in (step..stretches.len() - 1).take_while(|&last| rises(last) == rises(step)) {
            let runs = start..stretches[last + 1].end;
            let Some((saving, ramp)) = saving(values, &stairs, runs, last - step) else { continue };
            if saving > best.as_ref().map_or(0.0, |best| best.0) {
                best = Some((saving, ramp, last));
            } else if saving < -2.0 * COST_OF_CHANGE {
                break;
            }
        }
        let Some((_, ramp, last)) = best else {
            shifts.push(Shift {
                before: start..stretches[step].end,
                after: stretches[step + 1].clone(),
            });
            step += 1;
            continue;
        };
        let end = stretches[last + 1].end;
        (start..end).for_each(|run| levels[run] = ramp.at(run));
        let before = start..(ramp.runs.start + 1).max(start + RUNS_AT_EACH_END);
        if let Some(previous) = shifts.last_mut() {
            previous.after.end = before.end;
        }
        shifts.push(Shift { before, after: ramp.runs.end.min(end - RUNS_AT_EACH_END)..end });
        step = last + 1;
    }
    shifts
}

/// The best ramp through these runs, and how much cheaper it is than their stairs.
fn saving(
    values: &[f64],
    stairs: &[f64],
    runs: Range<usize>,
    further_steps: usize,
) -> Option<(f64, Ramp)> {
    let ordinary = runs.clone().filter(|&run| (values[run] - stairs[run]).abs() <= REACH);
    let points = Vec::from_iter(ordinary.map(|run| (run, values[run])));
    let stairs_cost: f64 = points.iter().map(|&(run, value)| (value - stairs[run]).powi(2)).sum();
    let stride = runs.len().div_ceil(ENDS_TRIED);
    let ends = |start: usize| {
        (start + SHORTEST_DRIFT..runs.end).rev().step_by(stride).map(move |end| start..end)
    };
    let ramps = runs.clone().step_by(stride).flat_map(ends).filter_map(|runs| ramp(&points, runs));
    let best = ramps.min_by(|a, b| a.cost.total_cmp(&b.cost))?;
    Some((stairs_cost + COST_OF_CHANGE * further_steps as f64 - best.cost - COST_OF_SLOPE, best))
}

/// Fits the two levels by least squares.
fn ramp(points: &[(usize, f64)], runs: Range<usize>) -> Option<Ramp> {
    let (count, origin) = (points.len() as f64, points.first()?.1);
    let [mut x, mut y, mut xx, mut xy, mut yy] = [0.0; 5];
    for &(run, value) in points {
        let (progress, value) = (progress(&runs, run), value - origin);
        (x, y) = (x + progress, y + value);
        (xx, xy, yy) = (xx + progress * progress, xy + progress * value, yy + value * value);
    }
    let (spread, covariance) = (xx - x * x / count, xy - x * y / count);
    let height = (spread > 0.0).then(|| covariance / spread)?;
    let from = origin + (y - height * x) / count;
    Some(Ramp { runs, from, to: from + height, cost: yy - y * y / count - height * covariance })
}
