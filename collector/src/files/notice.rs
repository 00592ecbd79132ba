//! What reading and writing files has to tell the user, short of an error.

use std::path::PathBuf;

use servescope_results::dataset::filter::FilterError;
use servescope_results::formats::import::{ImportError, MappedColumn, Warning};

/// Something that the user should know about the files that a command read or wrote.
#[derive(Debug)]
pub enum Notice {
    /// These many rows were left out, because another file has them too.
    Duplicates { rows: usize },
    /// A settings file that the user did not name is being used.
    ConfigFound(PathBuf),
    /// A `[[rows]]` rule of the settings names a value that no row has.
    UnmatchedRule(RuleMistake),
    /// An importer's warning, which `files` files of one format share. `first` is the first of them.
    Import { first: PathBuf, files: usize, warning: Warning },
    /// What the columns of some tables were taken for. `first` is the first of those files.
    Mapping { first: PathBuf, files: usize, columns: Vec<MappedColumn> },
    /// These many files beside reports were read with them.
    Companions { first: PathBuf, files: usize },
    /// A file cannot be read, and the user asked to go on without such files.
    Unreadable(UnreadableFile),
    /// A file among the inputs gave no rows.
    PassedOver { path: PathBuf, reason: PassedOver },
    /// A step's row was saved, but its request records or readings were not.
    RecordsNotSaved(anyhow::Error),
    /// Rows were copied to another file without their records.
    RecordsNotCopied(anyhow::Error),
    /// The records of rows that were replaced are still on disk.
    RecordsNotRemoved(anyhow::Error),
}

/// Why a file among the inputs gave no rows.
#[derive(Debug)]
pub enum PassedOver {
    /// It is the file that the command writes.
    Output,
    /// Another tool writes it beside its report, and that report was read. The text says what it is.
    BesideReport(String),
    /// Another tool writes it beside its report, but no report was found there.
    WithoutReport(ImportError),
    /// It is a table with unclear headings. The text says which.
    Unclear(String),
    /// It has no format that servescope knows.
    Unknown,
    /// It pools several loads, and the reports of the single loads lie beside it.
    Pooled,
}

/// A mistake in the `[[rows]]` rule of this number, counted from 1.
#[derive(Debug, thiserror::Error)]
#[error("{}, [[rows]] number {number}: {mistake}", super::config::FILE_NAME)]
pub struct RuleMistake {
    pub number: usize,
    pub mistake: FilterError,
}

/// An input that cannot be read, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct UnreadableFile {
    pub path: PathBuf,
    pub reason: String,
}
