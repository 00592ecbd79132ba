//! A launched server's log, and the line in it that best says why the server ended.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::redact;

const TAIL_BYTES: u64 = 256 << 10;

pub struct Log {
    path: PathBuf,
    /// Where this launch's lines begin.
    start: u64,
    secrets: Vec<String>,
}

/// Only its owner may read it, because servers print their keys.
pub fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

impl Log {
    pub fn begin(path: &Path, secrets: Vec<String>) -> Result<Self> {
        let begin = || {
            let mut file = open(path)?;
            writeln!(
                file,
                "==== Launched at {}",
                humantime::format_rfc3339_seconds(SystemTime::now())
            )?;
            file.stream_position()
        };
        let start = begin().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path: path.to_owned(), start, secrets })
    }

    /// A sentence to add to a reason, or nothing. Without a complaint, the last line may do.
    pub fn quote(&self, takes_last_line: bool) -> String {
        let tail = self.tail().unwrap_or_default();
        let last = || tail.lines().rfind(|line| takes_last_line && !line.trim().is_empty());
        let line = complaint(&tail)
            .or_else(last)
            .map(|line| crate::http::presentable(&redact::log_line(line, &self.secrets), &[]));
        line.map(|line| format!(" Its log says: {line}")).unwrap_or_default()
    }

    fn tail(&self) -> io::Result<String> {
        let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
        let start = file.metadata()?.len().saturating_sub(TAIL_BYTES).max(self.start);
        file.seek(SeekFrom::Start(start))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        Ok(without_colours(&String::from_utf8_lossy(&bytes)).replace('\r', "\n"))
    }
}

fn without_colours(text: &str) -> String {
    let mut parts = text.split('\u{1b}');
    let plain = parts.next().unwrap_or_default().to_owned();
    parts.fold(plain, |all, part| {
        all + part.split_once(char::is_alphabetic).map_or("", |(_, rest)| rest)
    })
}

/// A Python server's first exception is the cause, and those after it only pass it on.
fn complaint(log: &str) -> Option<&str> {
    let with = |words: &[&str]| {
        log.lines().find(|line| words.iter().any(|word| line.to_lowercase().contains(word)))
    };
    let exception =
        || log.lines().find(|line| line.contains("Error: ") || line.contains("Exception: "));
    with(&["out of memory"]).or_else(exception).or_else(|| with(&["error:", "error ", "failed to"]))
}
