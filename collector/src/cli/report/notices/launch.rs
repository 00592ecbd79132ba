//! Words the notices about a server that a campaign launched.

use crate::campaign::launch::Notice;
use crate::cli::report::warning;

pub fn print(notice: Notice) {
    match notice {
        Notice::StopCommandFailed { outcome } => warning(format_args!(
            "the stop command {outcome}, so the server may still be running. See its log"
        )),
    }
}
