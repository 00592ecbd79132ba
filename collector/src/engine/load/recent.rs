//! What the last few seconds of a step were like, for whoever is watching it.

use std::collections::VecDeque;
use std::time::Duration;

use servescope_results::measure::{Distribution, RequestRecord};

/// Figures are of the requests that ended within this time.
const SPAN: Duration = Duration::from_secs(10);
/// At high rates, this many requests say enough, and keep the figures cheap.
const MOST_REQUESTS: usize = 2_000;

/// Rough figures of a step in flight. They are never stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecentFigures {
    /// Output tokens per second, or input tokens where there is no output.
    pub throughput: Option<f64>,
    /// The median, in milliseconds.
    pub ttft: Option<f64>,
    /// The median, in milliseconds.
    pub itl: Option<f64>,
    /// The median, in milliseconds, where replies come in one piece.
    pub latency: Option<f64>,
    /// Requests waiting in the server, as of its last reading.
    pub queue: Option<f64>,
}

#[derive(Clone, Copy)]
struct Ended {
    at: Duration,
    latency: Duration,
    tokens: Option<u32>,
    ttft: Option<f64>,
    itl: Option<f64>,
}

/// The requests that succeeded last.
#[derive(Clone, Default)]
pub(super) struct RecentRequests(VecDeque<Ended>);

impl RecentRequests {
    pub fn add(&mut self, request: &RequestRecord) {
        if !request.succeeded() {
            return;
        }
        if self.0.len() == MOST_REQUESTS {
            self.0.pop_front();
        }
        self.0.push_back(Ended {
            at: request.ended,
            latency: request.ended.saturating_sub(request.sent),
            tokens: if request.inputs > 0 { request.prompt_tokens } else { request.output_tokens },
            ttft: request.ttft_ms(),
            itl: request.itl_ms(),
        });
    }

    /// Requests end in waves, so counting those that ended would make throughput jump. Instead it
    /// is the requests `in_flight` times the tokens per second of one (Little's law).
    pub fn figures(&self, now: Duration, in_flight: f64) -> RecentFigures {
        // Long requests end seldom, and their figures hold until the next is due.
        let span = self.0.back().map_or(SPAN, |last| SPAN.max(last.latency * 3 / 2));
        let recent = || self.0.iter().filter(|request| request.at + span >= now);
        let median =
            |of: fn(&Ended) -> Option<f64>| Distribution::of(recent().filter_map(of)).quantile(0.5);
        let counted = || {
            recent().filter_map(|request| {
                Some((f64::from(request.tokens?), request.latency.as_secs_f64()))
            })
        };
        let (tokens, seconds) =
            counted().fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        RecentFigures {
            throughput: (seconds > 0.0).then(|| in_flight * tokens / seconds),
            ttft: median(|request| request.ttft),
            itl: median(|request| request.itl),
            latency: median(|it| it.ttft.is_none().then_some(it.latency.as_secs_f64() * 1e3)),
            queue: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_of_the_last_seconds_and_go_when_the_server_falls_silent() {
        let ended = |at, tokens, itl| Ended {
            at: Duration::from_secs(at),
            latency: Duration::from_secs(2),
            tokens: Some(tokens),
            ttft: Some(50.0),
            itl: Some(itl),
        };
        let requests = RecentRequests(
            [ended(5, 10, 200.0), ended(28, 100, 20.0), ended(29, 100, 20.0)].into(),
        );
        let figures = requests.figures(Duration::from_secs(30), 8.0);
        assert_eq!(
            figures,
            RecentFigures {
                throughput: Some(400.0),
                ttft: Some(50.0),
                itl: Some(20.0),
                ..RecentFigures::default()
            }
        );
        assert_eq!(requests.figures(Duration::from_secs(60), 8.0), RecentFigures::default());
    }
}
