//! The files that lie beside a result file: `h200.requests.arrow`, `h200.readings.arrow` and
//! `h200.answers.arrow` for `h200.arrow`. A step's records go wherever its row is written, and are removed only with that row.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use servescope_results::formats::codec::steps::{RecordFile, RecordKind, StepKey};
use servescope_results::formats::codec::{self, DecodeError};
use servescope_results::measure::StepRequests;
use servescope_results::measure::answers::GradedAnswer;
use servescope_results::measure::readings::StepReadings;

use super::Notice;
use super::append::Appender;
use super::paths::{followed, is_same};
use super::read::{distinct, read_whole, side_file};
use super::write::{contents_if_any, readable_rows, take_turn, write_atomically};

/// What one of those files holds of a step.
pub trait Records: Sized {
    const KIND: RecordKind;
    fn decode(file: Vec<u8>) -> Result<Vec<Self>, DecodeError>;
    /// A file of this step alone.
    fn encode(&self) -> Result<Vec<u8>, DecodeError>;
}

impl Records for StepRequests {
    const KIND: RecordKind = RecordKind::Requests;

    fn decode(file: Vec<u8>) -> Result<Vec<Self>, DecodeError> {
        codec::requests::decode(file)
    }

    fn encode(&self) -> Result<Vec<u8>, DecodeError> {
        codec::requests::append(None, self)
    }
}

impl Records for StepReadings {
    const KIND: RecordKind = RecordKind::Readings;

    fn decode(file: Vec<u8>) -> Result<Vec<Self>, DecodeError> {
        codec::readings::decode(file)
    }

    fn encode(&self) -> Result<Vec<u8>, DecodeError> {
        codec::readings::append(None, self)
    }
}

/// Beside the file itself, if `result_file` is a symbolic link.
pub fn path_beside(result_file: &Path, extension: &str) -> PathBuf {
    stem(&followed(result_file)).with_added_extension(extension)
}

fn stem(result_file: &Path) -> PathBuf {
    match result_file.extension() {
        Some(extension) if extension == "arrow" => result_file.with_extension(""),
        _ => result_file.to_owned(),
    }
}

fn extension(kind: RecordKind) -> &'static str {
    match kind {
        RecordKind::Requests => "requests.arrow",
        RecordKind::Readings => "readings.arrow",
        RecordKind::Answers => "answers.arrow",
    }
}

/// The files that hold a result file's records. They may lie beside a link to it too: the first
/// release wrote them there, and some tools replace every file with a link.
fn existing_files(result_file: &Path, kind: RecordKind) -> Vec<PathBuf> {
    let beside_link = stem(result_file).with_added_extension(extension(kind));
    let places = [beside_link, path_beside(result_file, extension(kind))];
    distinct(places.into_iter().filter(|path| path.exists()))
}

pub(super) fn files_beside(result_file: &Path) -> Vec<PathBuf> {
    RecordKind::ALL.into_iter().flat_map(|kind| existing_files(result_file, kind)).collect()
}

pub fn exist_beside(result_file: &Path) -> bool {
    !files_beside(result_file).is_empty()
}

fn open(path: &Path, kind: RecordKind) -> Result<RecordFile> {
    let read = || match contents_if_any(path)? {
        Some(bytes) => anyhow::Ok(RecordFile::decode(kind, bytes)?),
        None => Ok(RecordFile::empty(kind)),
    };
    read().with_context(|| path.display().to_string())
}

/// Empty if there is no such file.
pub fn read_beside<R: Records>(result_file: &Path) -> Result<Vec<R>> {
    let paths = existing_files(result_file, R::KIND);
    let Some(last) = paths.last() else { return Ok(Vec::new()) };
    let bytes = if paths.len() == 1 {
        read_whole(last).with_context(|| last.display().to_string())?
    } else {
        let mut joined = RecordFile::empty(R::KIND);
        for path in &paths {
            joined.add(open(path, R::KIND)?);
        }
        joined.encode()?
    };
    R::decode(bytes).with_context(|| last.display().to_string())
}

/// Adds a step, in place of any records that it has there. The row is what matters, so a failure is
/// only a warning.
pub fn add_beside<R: Records>(result_file: &Path, step: &R, notify: &dyn Fn(Notice)) {
    let save = || add(result_file, R::KIND, RecordFile::decode(R::KIND, step.encode()?)?);
    save().unwrap_or_else(|error| notify(Notice::RecordsNotSaved(error)));
}

/// Like [`add_beside`], for a step that was just measured, and so can be in no file yet. Its cost
/// doesn't grow with the file.
pub fn append_beside<R: Records>(result_file: &Path, step: &R, notify: &dyn Fn(Notice)) {
    append_file(result_file, R::KIND, step.encode(), notify);
}

/// Like [`append_beside`]. Only people read answers, so they have no type to be read back into.
pub fn append_answers(
    result_file: &Path,
    step: &StepKey,
    answers: &[GradedAnswer],
    notify: &dyn Fn(Notice),
) {
    append_file(result_file, RecordKind::Answers, codec::answers::encode(step, answers), notify);
}

fn append_file(
    result_file: &Path,
    kind: RecordKind,
    file: Result<Vec<u8>, DecodeError>,
    notify: &dyn Fn(Notice),
) {
    let save = || {
        let (path, file) = (path_beside(result_file, extension(kind)), file?);
        let append = || {
            let _turn = take_turn(&path);
            let appender = Appender::open(&path)?;
            let tail = appender.end.with_records(file.clone())?;
            appender.append(tail).ok()
        };
        append().map_or_else(|| add(result_file, kind, RecordFile::decode(kind, file)?), Ok)
    };
    if let Err(error) = save() {
        notify(Notice::RecordsNotSaved(error));
    }
}

/// Copies the records of these steps from beside each source to beside `result_file`.
pub fn copy_beside(
    result_file: &Path,
    sources: &[&Path],
    steps: &HashSet<StepKey>,
    notify: &dyn Fn(Notice),
) {
    let warn = |error| notify(Notice::RecordsNotCopied(error));
    for kind in RecordKind::ALL {
        let target = path_beside(result_file, extension(kind));
        let mut copied = RecordFile::empty(kind);
        let paths = distinct(sources.iter().flat_map(|source| existing_files(source, kind)));
        for path in paths.iter().filter(|path| !is_same(path, &target)) {
            if let Ok(mut records) = open(path, kind).map_err(warn) {
                records.retain(|key| steps.contains(key));
                copied.add(records);
            }
        }
        add(result_file, kind, copied).unwrap_or_else(warn);
    }
}

fn add(result_file: &Path, kind: RecordKind, added: RecordFile) -> Result<()> {
    if added.is_empty() {
        return Ok(());
    }
    let path = path_beside(result_file, extension(kind));
    let _turn = take_turn(&path);
    let mut records = open(&path, kind).context("cannot add to the records")?;
    records.add(added);
    write(&path, &records)
}

fn write(path: &Path, records: &RecordFile) -> Result<()> {
    let bytes = records.encode().with_context(|| format!("cannot write {}", path.display()))?;
    write_atomically(path, true, |out| out.write_all(&bytes))
}

/// Removes the records of steps whose rows were replaced. Any other records may belong to a file
/// that was renamed, so they stay.
pub(super) fn remove_beside(
    result_file: &Path,
    mut steps: HashSet<StepKey>,
    notify: &dyn Fn(Notice),
) {
    // `h200` and `h200.arrow` share their record files, and both may hold a step.
    let stem = stem(&followed(result_file));
    for namesake in [stem.with_added_extension("arrow"), stem] {
        let in_use = StepKey::all_of(&readable_rows(&namesake));
        steps.retain(|step| !in_use.contains(step));
    }
    if steps.is_empty() {
        return;
    }
    for kind in RecordKind::ALL {
        // A file of such a name that holds something else is never touched.
        for path in existing_files(result_file, kind).iter().filter(|p| side_file(p).is_some()) {
            if let Err(error) = remove_from(path, kind, &steps) {
                notify(Notice::RecordsNotRemoved(error));
            }
        }
    }
}

fn remove_from(path: &Path, kind: RecordKind, steps: &HashSet<StepKey>) -> Result<()> {
    let _turn = take_turn(path);
    let mut records = open(path, kind)?;
    if !records.retain(|key| !steps.contains(key)) {
        return Ok(());
    }
    if records.is_empty() {
        let cannot = || format!("cannot remove {}", path.display());
        return fs::remove_file(followed(path)).with_context(cannot);
    }
    write(path, &records)
}
