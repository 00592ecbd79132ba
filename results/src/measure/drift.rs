//! Whether the server's speed at the end of a step differs from that at its start.

use super::{Distribution, RequestRecord, Window};

/// The requests are put in this many groups by when they ended. A drift is found only if both of
/// the first two groups differ from both of the last two, so one odd spell is not enough.
const GROUPS: usize = 6;
const LEAST_REQUESTS: usize = 2 * GROUPS;
/// The two ends must also differ by this many standard errors.
const STANDARD_ERRORS: f64 = 4.0;

/// What it takes to tell a drift from a load's own wandering.
struct Evidence {
    /// Between the nearest of the early and the late groups.
    least_ratio: f64,
    /// The requests must end over this many request latencies, so that the groups don't overlap.
    least_latencies: f64,
}

const WITH_FIXED_STREAMS: Evidence = Evidence { least_ratio: 1.1, least_latencies: 2.0 };
/// Random arrivals make the batch grow and shrink, and ITL with it.
const WITH_ARRIVALS: Evidence = Evidence { least_ratio: 1.3, least_latencies: 8.0 };

/// The change of the time per token from the window's first requests to its last, in percent. It is
/// 0 where chance could explain the change, and `None` where the step is too short to tell.
pub fn drift_percent(requests: &[RequestRecord], window: Window) -> Option<f64> {
    // Requests that end after the last one was sent meet a load that is draining.
    let last_sent = requests.iter().map(|request| request.sent).max()?;
    let is_under_load =
        |r: &&RequestRecord| r.succeeded() && window.samples(r) && r.ended <= last_sent;
    let mut ended: Vec<&RequestRecord> = requests.iter().filter(is_under_load).collect();
    ended.sort_by_key(|request| request.ended);

    let is_open_loop = ended.first()?.due.is_some();
    let evidence = if is_open_loop { WITH_ARRIVALS } else { WITH_FIXED_STREAMS };
    let span_s = (ended.last()?.ended - ended[0].ended).as_secs_f64();
    let latency_s = Distribution::of(ended.iter().map(|r| r.latency_s())).quantile(0.5)?;
    if ended.len() < LEAST_REQUESTS || span_s < evidence.least_latencies * latency_s {
        return None;
    }
    let change_of = |figure: fn(&RequestRecord) -> Option<f64>| {
        let logs: Vec<f64> = ended.iter().filter_map(|r| figure(r)).map(f64::ln).collect();
        proven_change(&logs, evidence.least_ratio)
    };
    // With a fixed number of streams, TPOT also shows a server that keeps its ITL and queues more.
    let of_tpot = || change_of(RequestRecord::tpot_ms).filter(|_| !is_open_loop);
    Some(change_of(RequestRecord::itl_ms).or_else(of_tpot).unwrap_or(0.0) * 100.0)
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
