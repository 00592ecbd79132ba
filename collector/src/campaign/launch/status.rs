//! What the supervisor tells the campaign, as one line of JSON each.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Status {
    /// The server's command is running. This comes first if all is well.
    Started,
    /// The command could not be started, or the supervisor itself failed.
    Failed(String),
    /// The server ended without being asked to.
    Ended(Ending),
    /// The server may still be running. The text is such as "exited with status 1".
    StopCommandFailed(String),
}

/// How a process ended.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Ending {
    Exited(i32),
    /// By the signal of this name.
    Killed(String),
    Unknown,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Killed(signal) => write!(f, "was killed by signal {signal}"),
            Self::Unknown => f.write_str("ended"),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started => f.write_str("it was started"),
            Self::Failed(reason) => f.write_str(reason),
            Self::Ended(ending) => write!(f, "it {ending}"),
            Self::StopCommandFailed(outcome) => write!(f, "the stop command {outcome}"),
        }
    }
}
