//! How many tokens each request generated, and when.
//!
//! Usually every token comes in a chunk, and is credited when that arrives. But some servers generate
//! tokens that they never stream: reasoning before the answer, or whatever follows the end of a turn.
//! Those are spread evenly over the time in which the request was generating.

use std::ops::Range;

use super::{Distribution, RequestRecord, Window};

/// With a smaller share of unstreamed tokens, when they are credited changes no figure.
const LEAST_UNSTREAMED_SHARE: f64 = 0.02;

/// What the finished requests of a step tell about those that its end cut off.
pub(super) struct Credit {
    tokens_per_chunk: f64,
    unstreamed: Option<UsualRequest>,
}

/// A typical request on a server that leaves tokens unstreamed.
struct UsualRequest {
    seconds_per_token: f64,
    /// From sending it until it begins to generate.
    wait_s: f64,
    /// From then until its first chunk.
    hidden_s: f64,
    most_tokens: f64,
}

impl Credit {
    pub fn of(successes: &[&RequestRecord]) -> Self {
        let total =
            |of: fn(&RequestRecord) -> f64| -> f64 { successes.iter().map(|r| of(r)).sum() };
        let tokens = total(|request| request.tokens().into()).max(1.0);
        let unstreamed = total(|r| f64::from(r.hidden_tokens()) + r.silent_tokens());
        let median = |of: fn(&RequestRecord) -> Option<f64>| {
            Distribution::of(successes.iter().filter_map(|r| of(r))).quantile(0.5).unwrap_or(0.0)
        };
        let usual = || UsualRequest {
            seconds_per_token: total(|r| generating(r).map_or(0.0, |s| s.end - s.start)) / tokens,
            wait_s: median(|r| Some(generating(r)?.start - r.sent.as_secs_f64())),
            hidden_s: median(|r| Some(r.first_token?.as_secs_f64() - generating(r)?.start)),
            most_tokens: successes.iter().map(|r| r.tokens()).max().unwrap_or(0).into(),
        };
        Self {
            tokens_per_chunk: tokens / total(|request| request.chunks.into()).max(1.0),
            unstreamed: (unstreamed > tokens * LEAST_UNSTREAMED_SHARE).then(usual),
        }
    }

    /// The usual time per token, if the server leaves some tokens unstreamed.
    pub fn unstreamed_pace_s(&self) -> Option<f64> {
        self.unstreamed.as_ref().map(|usual| usual.seconds_per_token)
    }

    /// The seconds of the step in which the request generated its tokens.
    pub fn span(&self, request: &RequestRecord) -> Option<Range<f64>> {
        let Some(usual) = self.unstreamed.as_ref().filter(|_| !request.succeeded()) else {
            return generating(request);
        };
        let sent = request.sent.as_secs_f64();
        let start = match request.first_token {
            Some(first) => (first.as_secs_f64() - usual.hidden_s).max(sent),
            None if usual.hidden_s > 0.0 => sent + usual.wait_s,
            None => return None,
        };
        let end = request.ended.max(request.last_token.unwrap_or_default()).as_secs_f64();
        (start < end).then_some(start..end)
    }

    /// The server's count for a success. For any other request it is an estimate, since a stream
    /// that was cut off may lack its usage.
    pub fn tokens(&self, request: &RequestRecord) -> f64 {
        match (&self.unstreamed, request.output_tokens) {
            _ if request.succeeded() => request.tokens().into(),
            (Some(usual), _) => {
                let seconds = self.span(request).map_or(0.0, |span| span.end - span.start);
                let most = usual.most_tokens.min(request.requested_output_tokens.into());
                let at_usual_pace = seconds / usual.seconds_per_token.max(f64::MIN_POSITIVE);
                at_usual_pace.min(most).max(request.tokens().into())
            }
            (None, Some(counted)) => counted.into(),
            (None, None) => self.tokens_per_chunk * f64::from(request.chunks),
        }
    }

    pub fn tokens_inside(&self, request: &RequestRecord, window: Window) -> f64 {
        let share = match self.span(request).filter(|_| self.unstreamed.is_some()) {
            Some(span) if !span.is_empty() => {
                let window = window.seconds_span();
                let overlap = span.end.min(window.end) - span.start.max(window.start);
                overlap.max(0.0) / (span.end - span.start)
            }
            _ => f64::from(request.chunks_in_window) / f64::from(request.chunks.max(1)),
        };
        self.tokens(request) * share
    }
}

/// From its first token to its last, with the time that any hidden ones took at its own pace.
fn generating(request: &RequestRecord) -> Option<Range<f64>> {
    let (first, last) = (request.first_token?.as_secs_f64(), request.last_token?.as_secs_f64());
    let hidden_s = match (request.hidden_tokens(), request.itl_ms()) {
        (0, _) => 0.0,
        (hidden, Some(itl_ms)) => f64::from(hidden) * itl_ms / 1e3,
        (_, None) => f64::INFINITY,
    };
    Some((first - hidden_s).max(request.sent.as_secs_f64())..last)
}
