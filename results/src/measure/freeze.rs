//! Tells a server that froze from one that had a reason to send nothing.

use std::ops::Range;
use std::time::Duration;

use super::credit::Credit;
use super::{Distribution, RequestRecord, Window};

/// A shorter pause is a hiccup, and streams that are read in batches cannot show it anyway.
pub const SHORTEST_FREEZE: Duration = Duration::from_secs(1);
/// A pause is a freeze if it is this many times as long as its reasons explain. The margin is wide
/// because the time that a prompt takes grows faster than its length.
const MARGIN: f64 = 3.0;
/// A prompt whose first token comes this soon after a pause was probably processed during it.
const SERVED_WITHIN: Duration = Duration::from_millis(250);

/// First tokens that arrive this close together came from one pass of the model.
const SAME_BATCH: Duration = Duration::from_millis(2);

/// How many seconds of the window the server was frozen. `pauses` are the times in which requests
/// were in flight and no stream made progress, and `requests` are all of the step's.
pub fn frozen_seconds(
    requests: &[RequestRecord],
    window: Window,
    pauses: &[Range<Duration>],
) -> f64 {
    let successes: Vec<&RequestRecord> = requests.iter().filter(|r| r.succeeded()).collect();
    let credit = Credit::of(&successes);
    let is_freeze = |pause: &&Range<Duration>| {
        let length = pause.end.saturating_sub(pause.start);
        length >= SHORTEST_FREEZE && length.as_secs_f64() > explained_s(pause, requests, &credit)
    };
    let inside = |pause: &Range<Duration>| {
        pause.end.min(window.end).saturating_sub(pause.start.max(window.start))
    };
    pauses.iter().filter(is_freeze).map(inside).sum::<Duration>().as_secs_f64()
}

/// The longest that a working server might be silent at that point of the step.
fn explained_s(pause: &Range<Duration>, requests: &[RequestRecord], credit: &Credit) -> f64 {
    let middle = (pause.start + pause.end) / 2;
    let affected: Vec<&RequestRecord> =
        requests.iter().filter(|request| (request.sent..request.ended).contains(&middle)).collect();
    let is_untouched = |r: &&RequestRecord| r.ended <= pause.start || r.sent >= pause.end;
    let of_others = |quantile, of: fn(&RequestRecord) -> Option<f64>| {
        let values = requests.iter().filter(is_untouched).filter(|r| r.succeeded()).filter_map(of);
        Distribution::of(values).quantile(quantile).unwrap_or(0.0) / 1e3
    };
    let waiting: Vec<&RequestRecord> =
        affected.iter().copied().filter(|r| r.first_reply().is_none_or(|at| at > middle)).collect();

    // While others stream, TTFT includes a queue, and says nothing of how long a silence may be.
    let usual_wait_s =
        if waiting.len() == affected.len() { of_others(0.95, RequestRecord::wait_ms) } else { 0.0 };
    let usual_gap_s = of_others(0.5, |request| Some(request.gaps.counts().last()?.0.into()));
    let affected_gaps = affected.iter().map(|request| (&request.gaps, 1.0));
    let affected_gap_s = super::Gaps::pool(affected_gaps).quantile(0.5).unwrap_or(0.0) / 1e3;
    let longest_answer = affected.iter().map(|request| credit.tokens(request)).fold(0.0, f64::max);
    let unstreamed_s = credit.unstreamed_pace_s().map_or(0.0, |pace| pace * longest_answer);

    let prompts_s = prefill_s(pause, &waiting, requests).unwrap_or(0.0);
    MARGIN * (prompts_s.max(usual_wait_s) + usual_gap_s.max(affected_gap_s)) + unstreamed_s
}

/// The time that the waiting prompts may have taken. The step's first batch sets the pace, because
/// it met neither a queue nor a cache, unless the server has since shown that it is faster.
fn prefill_s(
    pause: &Range<Duration>,
    waiting: &[&RequestRecord],
    all: &[RequestRecord],
) -> Option<f64> {
    let first = all.iter().filter(|r| r.first_reply().is_some()).min_by_key(|r| r.first_reply())?;
    let length =
        |request: &RequestRecord| request.prompt_tokens.or(request.requested_prompt_tokens);
    let longest_known = all.iter().filter_map(length).max().unwrap_or(1);
    let tokens = |request: &&RequestRecord| f64::from(length(request).unwrap_or(longest_known));

    let is_served = |request: &&&RequestRecord| {
        request.first_reply().unwrap_or(request.ended) <= pause.end + SERVED_WITHIN
    };
    let together: f64 = waiting.iter().filter(is_served).map(tokens).sum();
    let longest = waiting.iter().map(tokens).reduce(f64::max)?;
    let first_batch_ends = first.first_reply()? + SAME_BATCH;
    let is_in_first_batch =
        |r: &&RequestRecord| r.first_reply().is_some_and(|at| at <= first_batch_ends);
    let first_batch: f64 = all.iter().filter(is_in_first_batch).map(|r| tokens(&r)).sum();
    let first_pace_s = first.wait_ms()? / 1e3 / first_batch.max(1.0);

    // A later turn is mostly cached, whether or not the server says so.
    let was_served_before = |r: &&RequestRecord| {
        r.earlier_turns == 0 && r.first_reply().is_some_and(|at| at <= pause.start)
    };
    let uncached = |r| (tokens(&r) - f64::from(r.cached_tokens.unwrap_or(0))).max(0.0);
    let served_before: f64 = all.iter().filter(was_served_before).map(uncached).sum();
    let shown_pace_s = pause.start.saturating_sub(first.sent).as_secs_f64() / served_before;
    Some((together * first_pace_s.min(shown_pace_s)).max(longest * first_pace_s))
}
