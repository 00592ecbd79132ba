//! Why requests and deployments failed, without the server's own words.
//!
//! A server's message may quote the prompt that it refused, and a prompt has no shape by which to
//! find it. So the counts and causes are published, and of the message only a well-known phrase.

use std::sync::LazyLock;

use regex::Regex;
use servescope_results::measure::Cause;

use super::pattern;
use super::stored_phrases::{BEFORE_READY, EARLIER_ATTEMPT, LOG_QUOTE, NOT_READY_AFTER};
use super::text::{self, Origin};

const WITHHELD: &str = "[not published]";
const WELL_KNOWN_PHRASES: [&str; 16] = [
    "out of memory",
    "maximum context length",
    "context size",
    "rate limit",
    "too many requests",
    "overloaded",
    "queue is full",
    "unauthorized",
    "bad gateway",
    "service unavailable",
    "internal server error",
    "connection refused",
    "connection reset",
    "finish reason abort",
    "the stream held no token",
    "not an event stream",
];

/// A failure as [`Cause`] prints it: any count, the cause, and the bracket that opens a message.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let causes = [Cause::Connect, Cause::StreamError, Cause::Cut, Cause::Timeout, Cause::Protocol];
    let causes = causes.map(|cause| regex::escape(&cause.to_string())).join("|");
    pattern(&format!(r"(?:^|[:;] )([0-9]+ × )?(HTTP [0-9]{{3}}|{causes})(?: \(|$|(?-u:\b))"))
});

fn gist(message: &str) -> Option<&'static str> {
    let message = message.to_lowercase();
    WELL_KNOWN_PHRASES.into_iter().find(|phrase| message.contains(phrase))
}

fn with_gist(failure: &str, message: &str) -> String {
    gist(message).map_or(failure.to_owned(), |phrase| format!("{failure} ({phrase})"))
}

/// The `error_summary` column: "3 × HTTP 400 (its message); 1 × stream cut".
pub fn summary(summary: &str) -> String {
    let counted = FAILURE.captures_iter(summary).filter(|failure| failure.get(1).is_some());
    let failures = Vec::from_iter(counted);
    let ends = failures.iter().skip(1).map(|next| next.get_match().start()).chain([summary.len()]);
    let lines = failures.iter().zip(ends).map(|(failure, end)| {
        let message = &summary[failure.get_match().end()..end];
        with_gist(&format!("{}{}", &failure[1], &failure[2]), message)
    });
    match failures.is_empty() {
        true => gist(summary).unwrap_or(WITHHELD).to_owned(),
        false => Vec::from_iter(lines).join("; "),
    }
}

/// The `deployment_failure` column.
pub fn reason(reason: &str) -> String {
    let is_at_start_up =
        [BEFORE_READY, NOT_READY_AFTER].iter().any(|start| reason.starts_with(start));
    let (ours, log) = reason.split_once(LOG_QUOTE).unwrap_or((reason, ""));
    let ours = match FAILURE.captures(ours) {
        Some(failure) => match (failure.get(1), failure.get(2)) {
            (Some(count), _) => ours[..count.start()].to_owned() + &summary(&ours[count.start()..]),
            (None, cause) => {
                let (named, message) = ours.split_at(cause.map_or(0, |cause| cause.end()));
                with_gist(named, message)
            }
        },
        None => ours.to_owned(),
    };
    let log = if is_at_start_up { Some(log).filter(|log| !log.is_empty()) } else { gist(log) };
    let quote = log.map(|log| format!("{LOG_QUOTE}{log}")).unwrap_or_default();
    text::clean(&(ours + &quote), Origin::Server)
}

/// The `notes` column.
pub fn notes(notes: &str) -> String {
    match notes.split_once(EARLIER_ATTEMPT) {
        Some((users, earlier)) => {
            format!("{}{EARLIER_ATTEMPT}{}", text::clean(users, Origin::Results), reason(earlier))
        }
        None => text::clean(notes, Origin::Results),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_keeps_its_counts_and_causes() {
        for (stored, published) in [
            (
                "3 × HTTP 400 (bad (very); 2 × diary); 2 × stream cut; 1 × HTTP 500 (CUDA Out of memory in diary)",
                "3 × HTTP 400; 2 × stream cut; 1 × HTTP 500 (out of memory)",
            ),
            ("another tool's words on my diary", "[not published]"),
        ] {
            assert_eq!(summary(stored), published);
        }
    }

    #[test]
    fn a_reason_quotes_the_server_only_from_before_its_first_prompt() {
        for (stored, published) in [
            (
                "at concurrency 1, every request failed: 4 × HTTP 400 (my diary, cut sh…",
                "at concurrency 1, every request failed: 4 × HTTP 400",
            ),
            (
                "[address] refused a trial request: HTTP 400 (my diary). Check url",
                "[address] refused a trial request: HTTP 400",
            ),
            (
                "at concurrency 2, it exited with status 1. Its log says: ValueError: my diary",
                "at concurrency 2, it exited with status 1.",
            ),
            (
                "before it was ready, it exited with status 1. Its log says: no db.corp:5432",
                "before it was ready, it exited with status 1. Its log says: no [address]",
            ),
        ] {
            assert_eq!(reason(stored), published);
            let note = |reason| format!("Mine. An earlier attempt failed: {reason}");
            assert_eq!(notes(&note(stored)), note(published));
        }
    }
}
