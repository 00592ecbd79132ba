//! Turns the paths on a command line into tables.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use servescope_results::codec::DecodeError;
use servescope_results::import::ImportError;
use servescope_results::{Table, codec, import};
use walkdir::{DirEntry, WalkDir};

const RESULT_EXTENSION: &str = "arrow";
const IMPORTABLE_EXTENSIONS: [&str; 4] = [RESULT_EXTENSION, "feather", "csv", "tsv"];

pub struct Source {
    pub path: PathBuf,
    pub table: Table,
}

/// A folder gives its result files. A file named directly may be anything that `import` reads.
pub fn read_results(paths: &[PathBuf]) -> Result<Vec<Source>> {
    read_each(expand(paths, &[RESULT_EXTENSION])?, |path, bytes| {
        if has_extension(path, &[RESULT_EXTENSION]) {
            Ok(codec::decode(bytes)?)
        } else {
            Ok(import::read(bytes)?.table)
        }
    })
}

/// `output` is left out of folders, so that importing twice doesn't read its own result.
pub fn read_importable(paths: &[PathBuf], output: &Path) -> Result<Vec<Source>> {
    let mut files = expand(paths, &IMPORTABLE_EXTENSIONS)?;
    files.retain(|file| paths.contains(file) || identity(file) != identity(output));
    read_each(files, |_, bytes| Ok(import::read(bytes)?.table))
}

/// Names every unreadable file, not only the first. An answer from part of the data could mislead.
fn read_each(
    files: Vec<PathBuf>,
    decode: impl Fn(&Path, Vec<u8>) -> Result<Table>,
) -> Result<Vec<Source>> {
    let (mut sources, mut problems, mut beside) = (Vec::new(), Vec::new(), Vec::new());
    for path in files {
        match fs::read(&path).context("cannot read it").and_then(|bytes| decode(&path, bytes)) {
            Ok(table) => sources.push(Source { path, table }),
            // A folder or a wildcard gives these with the results that they belong to.
            Err(problem) if is_request_file(&problem) => {
                beside.push(format!("{}: {problem:#}", path.display()))
            }
            Err(problem) => problems.push(format!("{}: {problem:#}", path.display())),
        }
    }
    if sources.is_empty() {
        problems.extend(beside);
    }
    ensure!(problems.is_empty(), problems.join("\n       "));
    Ok(sources)
}

fn is_request_file(problem: &anyhow::Error) -> bool {
    problem.downcast_ref() == Some(&DecodeError::RequestRecords)
        || problem.downcast_ref() == Some(&ImportError::Arrow(DecodeError::RequestRecords))
}

fn expand(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let files_before = files.len();
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry))
        {
            let entry = entry.with_context(|| format!("cannot list {}", path.display()))?;
            if entry.file_type().is_file() && has_extension(entry.path(), extensions) {
                files.push(entry.into_path());
            }
        }
        if files.len() == files_before {
            bail!("{} holds no .{} file", path.display(), extensions.join(" or ."));
        }
    }
    Ok(distinct(files))
}

/// A site among results holds copies of them, which would count as repeats.
fn is_skipped(entry: &DirEntry) -> bool {
    let is_published_from = |site: &Path| {
        crate::site::published_files(site).iter().any(|file| site.join(file) == entry.path())
    };
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    is_hidden || entry.path().ancestors().nth(2).is_some_and(is_published_from)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|e| own.eq_ignore_ascii_case(e)))
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Each file once, however its path is spelt.
pub(super) fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    paths.into_iter().filter(|path| seen.insert(identity(path))).collect()
}
