//! The size of the built dashboard.

use std::path::PathBuf;
use std::process::Command;

use super::repository;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Download {
    /// The page, its scripts and its WebAssembly module.
    FirstScreen,
    /// The module that is fetched only when a visitor adds a file or opens a run.
    Reader,
}

pub fn gzipped_bytes(download: Download) -> usize {
    let download_of = |path: &PathBuf| match path.file_name().unwrap().to_string_lossy() {
        name if name.starts_with("servescope-reader") => Download::Reader,
        _ => Download::FirstScreen,
    };
    let gzipped = |path| {
        let gzip = Command::new("gzip").args(["--stdout", "--no-name"]).arg(path).output().unwrap();
        assert!(gzip.status.success());
        gzip.stdout.len()
    };
    let files = repository("dist").read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.is_file() && download_of(path) == download).map(gzipped).sum()
}
