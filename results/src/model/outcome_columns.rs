//! Recognises the columns in which a user's table says how each run went.

use super::names::slug;

const RATES: [&str; 3] = ["rate", "pct", "percent"];
const FILLERS: [&str; 10] =
    ["code", "message", "req", "reqs", "request", "requests", "queries", "run", "test", "of"];

/// What a column says of how each run went.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Status,
    /// Yes or no.
    Succeeded,
    /// Yes, no, or what went wrong.
    Failed,
    ExitCode,
    ErrorRate,
    SuccessRate,
}

impl Outcome {
    pub fn is_rate(self) -> bool {
        matches!(self, Self::ErrorRate | Self::SuccessRate)
    }

    pub fn of(heading: &str) -> Option<Self> {
        let slug = slug(heading);
        let is_rate = heading.contains('%') || slug.split('_').any(|word| RATES.contains(&word));
        let mut words = slug.split('_').filter(|it| !RATES.contains(it) && !FILLERS.contains(it));
        let subject = words.next().filter(|_| words.next().is_none())?;
        match (subject, is_rate) {
            ("status" | "result" | "outcome", false) => Some(Self::Status),
            ("success" | "successful" | "succeeded" | "completed", false)
            | ("passed" | "ok" | "valid", false) => Some(Self::Succeeded),
            ("failed" | "failure" | "error" | "exception" | "oom" | "crashed", false) => {
                Some(Self::Failed)
            }
            ("exit" | "return" | "returncode", false) => Some(Self::ExitCode),
            ("success" | "successful", true) => Some(Self::SuccessRate),
            ("error" | "errors" | "failure" | "failures" | "failed" | "fail", true) => {
                Some(Self::ErrorRate)
            }
            _ => None,
        }
    }
}
