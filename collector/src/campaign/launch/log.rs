//! A launched server's log, and a quotation from it for the reason of a failure.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anstream::adapter::strip_str;
use anyhow::{Context, Result};

use super::complaint;
use crate::redact;
use crate::redact::stored_phrases::LOG_QUOTE;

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
        let line = complaint::find(&tail).or_else(|| last().map(str::to_owned));
        let line = line.map(|line| redact::log_line(&line, &self.secrets));
        line.map(|line| format!("{LOG_QUOTE}{line}")).unwrap_or_default()
    }

    fn tail(&self) -> io::Result<String> {
        let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
        let start = file.metadata()?.len().saturating_sub(TAIL_BYTES).max(self.start);
        file.seek(SeekFrom::Start(start))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        Ok(strip_str(&String::from_utf8_lossy(&bytes)).to_string().replace('\r', "\n"))
    }
}
