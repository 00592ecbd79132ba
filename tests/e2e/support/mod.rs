//! What the tests share.

mod browser;
mod cli;
pub mod devtools;
mod download;
mod fleet;
mod host;
mod mock;
mod process;
mod timing;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub use browser::Browser;
pub use cli::{SERVESCOPE, Workspace, figure, flags};
pub use download::{Download, gzipped_bytes};
pub use fleet::{fleet, nightly_files, two_accelerators};
pub use host::Host;
pub use mock::{Mock, Reply, Request, Settings as MockSettings};
pub use process::{Process, free_port, is_listening, is_running, wait_until};
pub use timing::{take_the_whole_machine, timed};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Real data that is kept beside the repository, because it is not ours to publish. The tests that
/// read it are ignored by default, and each has a twin that reads a fixture of our own.
#[track_caller]
pub fn shared(path: &str) -> PathBuf {
    let file = repository("../shared").join(path);
    assert!(file.exists(), "there is no ../shared/{path}");
    file
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_near(what: &str, actual: f64, expected: f64, tolerance: f64) {
    let error = actual / expected - 1.0;
    let report = format!("{what}: {actual} is {:+.2}% off {expected}", error * 100.0);
    println!("{report}");
    assert!(error.abs() <= tolerance, "{report}");
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2]
}

pub fn milliseconds(from: Instant, to: Instant) -> f64 {
    (to - from).as_secs_f64() * 1000.0
}
