//! Holds the server's token counters against our own requests.
//!
//! Some servers count a request's tokens as it goes and others only if it finishes, so our requests
//! explain a range of counts. Only what lies outside it is reported.

use super::credit::Credit;
use super::readings::{SERVER, Signal, StepReadings};
use super::{Cause, RequestRecord};
use crate::model::schema::Field;
use crate::model::table::Record;

/// Health checks generate a token now and then.
const HARMLESS_TOKENS: f64 = 16.0;
/// A server that is slow to notice a cancellation goes on at most this much faster than before.
const SPEED_MARGIN: f64 = 2.0;

/// Returns the columns that compare the server's token counts with ours. `requests` are all of the
/// step's, including those of the warm-up.
pub fn cross_check(requests: &[RequestRecord], step: &StepReadings) -> Record {
    let first_sent = requests.iter().map(|r| r.sent).min().unwrap_or_default().as_secs_f64();
    let last_ended = requests.iter().map(|r| r.ended).max().unwrap_or_default().as_secs_f64();
    let over_whole_step = |signal| match step.counter(signal, SERVER)[..] {
        [from, .., to] if from.0 <= first_sent && to.0 >= last_ended => Some((to.1 - from.1, to.0)),
        _ => None,
    };
    let successes: Vec<&RequestRecord> = requests.iter().filter(|r| r.succeeded()).collect();
    let Some((counted, read_at)) =
        over_whole_step(Signal::OutputTokens).filter(|_| !successes.is_empty())
    else {
        return Record::default();
    };

    let credit = Credit::of(&successes);
    let fastest_itl_s = successes.iter().filter_map(|r| Some(r.itl_ms()? / 1e3)).reduce(f64::min);
    let most_output = |request: &RequestRecord| {
        let (asked, received) =
            (f64::from(request.requested_output_tokens), credit.tokens(request));
        let unseen = |itl_s| SPEED_MARGIN * (read_at - request.ended.as_secs_f64()) / itl_s;
        match (request.succeeded(), request.output_tokens) {
            (true, Some(_)) => received,
            (true, None) => asked.max(received),
            (false, _) => fastest_itl_s.map_or(asked, |itl_s| asked.min(received + unseen(itl_s))),
        }
    };
    let begun = || requests.iter().filter(|request| !was_refused(request));
    let longest_prompt = requests.iter().filter_map(|r| r.prompt_tokens).max();
    let most_prompt = |request: &RequestRecord| {
        let at_most = || Some(longest_prompt?.max(request.requested_prompt_tokens.unwrap_or(0)));
        request.prompt_tokens.or_else(at_most).map(f64::from)
    };
    let other_output = percent_beyond(counted, begun().map(most_output).sum());
    let other_prompts = over_whole_step(Signal::PromptTokens)
        .zip(begun().map(most_prompt).sum::<Option<f64>>())
        .map_or(0.0, |((counted, _), ours)| percent_beyond(counted, ours));

    // Servers differ on whether an embedding counts as a generated token.
    if requests.iter().any(|request| request.inputs > 0) {
        return Record::default().with(Field::OtherTraffic, other_prompts);
    }
    let finished: f64 = successes.iter().map(|request| f64::from(request.tokens())).sum();
    let received: f64 = requests.iter().map(|r| credit.tokens(r)).sum();
    Record::default()
        .with(Field::ServerTokens, counted.round() as i64)
        .with(Field::ClientTokens, received.round() as i64)
        .with(Field::OtherTraffic, other_output.max(other_prompts))
        .with(Field::Uncounted, percent_beyond(finished, counted))
}

fn was_refused(request: &RequestRecord) -> bool {
    // A gateway's 5xx may hide a request that its server went on with.
    request.failure().is_some_and(|f| matches!(f.cause, Cause::Connect | Cause::Status(..500)))
}

/// The share of `total` that `explained` leaves over.
fn percent_beyond(total: f64, explained: f64) -> f64 {
    if total - explained > HARMLESS_TOKENS { 100.0 * (total - explained) / total } else { 0.0 }
}
