//! `servescope run URL`, which takes the flags of `run --url` and needs none of them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Command;
use clap::builder::Resettable;

use super::spec_flags::SOURCE_GROUP;

const RUN: &str = "run";

/// Turns an address in a campaign file's place into `--url`. Returns whether there was one.
pub fn make_flag(command: &Command, arguments: &mut [OsString]) -> bool {
    let Some(run) =
        command.find_subcommand(RUN).filter(|_| arguments.get(1).is_some_and(|it| it == RUN))
    else {
        return false;
    };
    let takes_value = |word: &OsString| {
        let name = word.to_str().and_then(|word| word.strip_prefix("--"));
        let mut flags = run.get_arguments().filter(|flag| flag.get_action().takes_values());
        name.is_some() && flags.any(|flag| flag.get_long() == name)
    };
    let is_bare = |&at: &usize| {
        arguments[at].to_str().is_some_and(is_address) && !takes_value(&arguments[at - 1])
    };
    let Some(at) = (2..arguments.len()).find(is_bare) else { return false };
    arguments[at] = format!("--url={}", arguments[at].display()).into();
    true
}

/// `http://host`, or `host:8000` with any path.
fn is_address(word: &str) -> bool {
    let host = word.split('/').next().unwrap_or_default();
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    !word.starts_with('-') && (word.contains("://") || has_port) && !Path::new(word).exists()
}

/// The same command, in which `run` requires nothing.
pub fn with_nothing_required(command: Command) -> Command {
    command.mut_subcommand(RUN, |run| {
        run.mut_group(SOURCE_GROUP, |sources| sources.required(false))
            .mut_args(|flag| flag.required_unless_present(Resettable::Reset))
    })
}

/// A name such as `servescope-2026-03-01-142530.arrow`, in UTC.
pub fn new_file_name() -> PathBuf {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    format!("servescope-{}.arrow", now.replace([':', 'Z'], "").replace('T', "-")).into()
}
