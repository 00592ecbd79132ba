//! Whether the server's speed changed during a step: from its start to its end, or for a spell.

use super::batch_size::itl_at_usual_batch;
use super::{Distribution, RequestRecord, Window};

/// The requests are put in this many groups by when they ended. A drift is found if both of the
/// first two groups differ from both of the last two. One group alone must differ by much more.
const GROUPS: usize = 6;
const LEAST_REQUESTS: usize = 2 * GROUPS;
/// The two ends must also differ by this many standard errors.
const STANDARD_ERRORS: f64 = 4.0;

/// What it takes to tell a drift from a load's own wandering.
struct Evidence {
    /// Between the nearest of the early and the late groups.
    least_ratio: f64,
    /// Between one spell and the rest of the window.
    least_spell_ratio: f64,
    /// The requests must end over this many request latencies, so that the groups don't overlap.
    least_latencies: f64,
}

const WITH_FIXED_STREAMS: Evidence =
    Evidence { least_ratio: 1.1, least_spell_ratio: 1.5, least_latencies: 2.0 };
/// Random arrivals make the batch grow and shrink, and ITL with it.
const WITH_ARRIVALS: Evidence =
    Evidence { least_ratio: 1.3, least_spell_ratio: 2.0, least_latencies: 8.0 };
/// The gaps between Poisson arrivals vary by as much as their mean. More than this is bursts.
const MOST_VARIATION_WITHOUT_BURSTS: f64 = 1.5;

/// The change of the time per token from the window's first requests to its last, or else in one
/// spell, in percent. It is 0 where chance could explain the change, and `None` where the step is
/// too short to tell.
pub fn drift_percent(requests: &[RequestRecord], window: Window) -> Option<f64> {
    // Requests that end after the last one was sent meet a load that is draining.
    let last_sent = requests.iter().map(|request| request.sent).max()?;
    let is_under_load =
        |r: &&RequestRecord| r.succeeded() && window.samples(r) && r.ended <= last_sent;
    let mut ended: Vec<&RequestRecord> = requests.iter().filter(is_under_load).collect();
    ended.sort_by_key(|request| request.ended);

    let is_open_loop = ended.first()?.due.is_some();
    // The time of a whole reply includes its wait in a queue, which chance lengthens under arrivals.
    if is_open_loop && ended[0].first_token.is_none() {
        return None;
    }
    let evidence = if is_open_loop { WITH_ARRIVALS } else { WITH_FIXED_STREAMS };
    let span_s = (ended.last()?.ended - ended[0].ended).as_secs_f64();
    let latencies = Distribution::of(ended.iter().map(|r| r.latency_s()));
    let outlasts = |quantile| {
        latencies.quantile(quantile).is_some_and(|s| span_s >= evidence.least_latencies * s)
    };
    // A slow spell lengthens most requests, so the short ones decide whether it can be seen.
    if ended.len() < LEAST_REQUESTS || !outlasts(0.1) {
        return None;
    }
    let itls: Vec<Option<f64>> = if came_in_bursts(requests) {
        itl_at_usual_batch(&ended, requests, GROUPS)
    } else {
        ended.iter().map(|request| request.pace_ms()).collect()
    };
    let change_of = |times: &[Option<f64>]| {
        let logs: Vec<f64> = times.iter().flatten().map(|time| time.ln()).collect();
        proven_change(&logs, evidence.least_ratio)
    };
    // With a fixed number of streams, TPOT also shows a server that keeps its ITL and queues more.
    let of_tpot = || {
        let tpots: Vec<Option<f64>> = ended.iter().map(|request| request.tpot_ms()).collect();
        change_of(&tpots).filter(|_| !is_open_loop)
    };
    let of_spell = || proven_spell(&ended, &itls, window, evidence.least_spell_ratio);
    if !outlasts(0.5) {
        return of_spell().map(|change| change * 100.0);
    }
    Some(change_of(&itls).or_else(of_tpot).or_else(of_spell).unwrap_or(0.0) * 100.0)
}

fn came_in_bursts(requests: &[RequestRecord]) -> bool {
    let mut due: Vec<f64> = requests.iter().filter_map(|r| Some(r.due?.as_secs_f64())).collect();
    due.sort_by(f64::total_cmp);
    let gaps = || due.windows(2).map(|pair| pair[1] - pair[0]);
    let Some(mean) = Distribution::of(gaps()).mean() else { return false };
    let variance = Distribution::of(gaps().map(|gap| (gap - mean).powi(2))).mean();
    variance.is_some_and(|variance| variance.sqrt() > MOST_VARIATION_WITHOUT_BURSTS * mean)
}

/// The ITL in the oddest part of the window over that in a usual part, less one. The parts are
/// equal in time, because few requests end while a server is slow.
fn proven_spell(
    ended: &[&RequestRecord],
    itls: &[Option<f64>],
    window: Window,
    least_ratio: f64,
) -> Option<f64> {
    let logs: Vec<(&RequestRecord, f64)> = ended
        .iter()
        .zip(itls)
        .filter_map(|(&request, itl)| Some((request, (*itl)?.ln())))
        .collect();
    let part_length = ended.last()?.ended.saturating_sub(window.start) / GROUPS as u32;
    let log_itl_in = |part: u32| {
        let start = window.start + part_length * part;
        let weighted = logs.iter().filter_map(|&(request, log)| {
            let until = request.last_token?.min(start + part_length);
            Some((log, until.saturating_sub(request.first_token?.max(start)).as_secs_f64()))
        });
        Distribution::weighted(weighted).quantile(0.5)
    };
    let parts: Vec<f64> = (0..GROUPS as u32).filter_map(log_itl_in).collect();
    let usual = Distribution::of(parts.iter().copied()).quantile(0.5)?;
    let oddest =
        parts.iter().map(|part| part - usual).max_by(|a, b| a.abs().total_cmp(&b.abs()))?;

    // The median step between neighbours is about one standard deviation, whatever the spell did.
    let steps = logs.windows(2).map(|pair| (pair[1].1 - pair[0].1).abs());
    let deviation = Distribution::of(steps).quantile(0.5)?;
    let standard_error = deviation * (2.0 * GROUPS as f64 / logs.len() as f64).sqrt();
    let is_proven = oddest.abs() > least_ratio.ln().max(STANDARD_ERRORS * standard_error);
    is_proven.then(|| oddest.exp_m1())
}

/// The last group's median over the first's, less one. `logs` are logarithms in order of time.
fn proven_change(logs: &[f64], least_ratio: f64) -> Option<f64> {
    if logs.len() < LEAST_REQUESTS {
        return None;
    }
    let median = |group: usize| {
        let members = &logs[group * logs.len() / GROUPS..(group + 1) * logs.len() / GROUPS];
        Distribution::of(members.iter().copied()).quantile(0.5)
    };
    let (early, late) = ([median(0)?, median(1)?], [median(GROUPS - 2)?, median(GROUPS - 1)?]);
    let rise = late[0].min(late[1]) - early[0].max(early[1]);
    let fall = early[0].min(early[1]) - late[0].max(late[1]);

    // Differences between neighbours give the scatter without the trend.
    let squares: f64 = logs.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
    let variance = squares / (2 * (logs.len() - 1)) as f64;
    let standard_error = (2.0 * variance / (2 * logs.len() / GROUPS) as f64).sqrt();
    let is_proven = rise.max(fall) > least_ratio.ln().max(STANDARD_ERRORS * standard_error);
    is_proven.then(|| (late[1] - early[0]).exp_m1())
}
