//! Writes files whole or not at all, and never over a result unasked.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use servescope_results::Table;
use servescope_results::formats::codec;
use servescope_results::formats::codec::steps::StepKey;
use servescope_results::formats::import::duplicates;
use tempfile::NamedTempFile;

use super::Notice;
use super::append::Appender;
use super::paths::{folder_of, resolved};

/// Several times what it takes to add a row, or to write a file of [`SMALL_FILE`] bytes anew.
const ROOM_FOR_A_ROW: usize = 256 << 10;
/// Adding a row in place writes about this much, so a smaller file may as well be written anew.
const SMALL_FILE: u64 = 64 << 10;

/// What to do with a file that is already there.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Refuse,
    Append,
    Replace,
}

/// A result file that grows step by step, and is complete on disk after each.
pub struct ResultFile {
    path: PathBuf,
    existing: Existing,
    /// The steps that the file held when it was opened to be replaced. Steps that another run
    /// saves after that are not this command's to remove.
    steps_to_replace: HashSet<StepKey>,
    /// A draft that holds some disk space, which is given back if a write finds the disk full.
    reserved: Option<NamedTempFile>,
}

impl ResultFile {
    /// Finds whatever would stop the file being written, before any time is spent on its rows.
    pub fn open(path: &Path, existing: Existing) -> Result<Self> {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder. Give --out a file's name");
        if let Some(contents) = super::read::side_file(path) {
            bail!("cannot write {name}: {contents}");
        }
        let mut steps_to_replace = HashSet::new();
        match existing {
            Existing::Refuse if path.exists() => bail!(
                "{name} exists. Pass --append to add to it or --overwrite to replace it, or \
                 choose another --out"
            ),
            Existing::Append => drop(stored_rows(path)?),
            Existing::Replace => steps_to_replace = StepKey::all_of(&readable_rows(path)),
            Existing::Refuse => {}
        }
        draft_beside(&resolved(path)).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { path: path.to_owned(), existing, steps_to_replace, reserved: None })
    }

    /// Where the rows are. After a failed write, that is the file that they were saved to instead.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the next rows will replace what the file holds.
    pub fn will_replace(&self) -> bool {
        self.existing == Existing::Replace
    }

    /// Takes the disk space for one more row now, so that a disk that fills up loses no step that
    /// was measured, and stops the next one. For a file with one writer: the draft has a fixed name, so
    /// that kills leave no litter.
    pub fn reserve(&mut self) -> Result<()> {
        if self.reserved.is_some() {
            return Ok(());
        }
        let mut filler = vec![0; ROOM_FOR_A_ROW];
        // Zeros take no space on a file system that compresses.
        fastrand::fill(&mut filler);
        let path = resolved(&self.path);
        let name = format!(".{}.reserved", path.file_name().unwrap_or_default().display());
        let reserve = || -> io::Result<NamedTempFile> {
            let _ = fs::remove_file(path.with_file_name(&name));
            let mut draft =
                draft_builder().prefix(&name).rand_bytes(0).tempfile_in(folder_of(&path))?;
            draft.as_file_mut().write_all(&filler)?;
            draft.as_file().sync_all()?;
            Ok(draft)
        };
        let problem =
            || format!("there is no room for the next step's row in {}", self.path.display());
        self.reserved = Some(reserve().with_context(problem)?);
        Ok(())
    }

    /// If the file cannot be written, the rows are saved elsewhere and the error says where.
    pub fn add(&mut self, rows: &Table, notify: &dyn Fn(Notice)) -> Result<()> {
        self.add_revising(rows, |earlier| earlier, notify)
    }

    /// Like [`Self::add`], for a step that was just measured, and so can be in no file yet. Its cost
    /// doesn't grow with the file.
    pub fn add_step(&mut self, row: &Table, notify: &dyn Fn(Notice)) -> Result<()> {
        if self.existing == Existing::Append && self.append(row).is_some() {
            Ok(())
        } else {
            self.add(row, notify)
        }
    }

    /// `None` if the file is better written anew, or has to be.
    fn append(&mut self, row: &Table) -> Option<()> {
        let _turn = take_turn(&self.path);
        let appender = Appender::open(&self.path)?;
        // A batch of one row takes ten times the room that the row needs. Packing them whenever the
        // file has doubled keeps it small, and at most doubles what is written.
        let (packed, all) = (appender.end.first_batch_end(), appender.end.batches_end());
        let is_due = all < SMALL_FILE || all > 2 * packed;
        let tail = appender.end.with_rows(row)?;
        if is_due {
            let stored = codec::decode(fs::read(&self.path).ok()?).ok()?;
            let bytes = codec::encode(&Table::concat(&[stored, row.clone()])).ok()?;
            if write_atomically(&self.path, true, |out| out.write_all(&bytes)).is_ok() {
                return Some(());
            }
        }
        if appender.append(tail).is_ok() {
            return Some(());
        }
        drop(self.reserved.take()?);
        let appender = Appender::open(&self.path)?;
        let tail = appender.end.with_rows(row)?;
        appender.append(tail).ok()
    }

    /// `revise` is given the rows that the file holds, and gives those that it is to keep.
    pub fn add_revising(
        &mut self,
        rows: &Table,
        revise: impl Fn(Table) -> Table,
        notify: &dyn Fn(Notice),
    ) -> Result<()> {
        if let Err(error) = self.write(rows, revise, notify) {
            return match rescue(rows) {
                Ok(spare) => {
                    self.path = spare;
                    bail!("{error:#}. The new rows are in {}", self.path.display())
                }
                Err(_) => Err(error),
            };
        }
        if std::mem::replace(&mut self.existing, Existing::Append) == Existing::Replace {
            let replaced = std::mem::take(&mut self.steps_to_replace);
            super::records::remove_beside(&self.path, replaced, notify);
        }
        Ok(())
    }

    fn saved_since_opening(&self) -> Table {
        let stored = readable_rows(&self.path);
        let is_new = |step: StepKey| !self.steps_to_replace.contains(&step);
        let new_rows = stored.rows().filter(|&row| StepKey::of(row).is_some_and(is_new));
        stored.take(&Vec::from_iter(new_rows.map(|row| row.id)))
    }

    fn write(
        &mut self,
        rows: &Table,
        revise: impl Fn(Table) -> Table,
        notify: &dyn Fn(Notice),
    ) -> Result<()> {
        let _turn = take_turn(&self.path);
        let earlier = match self.existing {
            Existing::Append => revise(stored_rows(&self.path)?),
            Existing::Replace => self.saved_since_opening(),
            Existing::Refuse => Table::default(),
        };
        let mut tables = vec![earlier, rows.clone()];
        if tables[0].is_empty() && self.existing != Existing::Append {
            tables.remove(0);
        }
        super::note_duplicates(duplicates::merge(&mut tables), notify);
        let bytes = codec::encode(&Table::concat(&tables))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        let (may_replace, write) =
            (self.existing != Existing::Refuse, |out: &mut dyn Write| out.write_all(&bytes));
        write_atomically(&self.path, may_replace, write).or_else(|error| {
            drop(self.reserved.take().ok_or(error)?);
            write_atomically(&self.path, may_replace, write)
        })
    }
}

/// Empty if there is no such file.
pub fn stored_rows(path: &Path) -> Result<Table> {
    let read = || anyhow::Ok(contents_if_any(path)?.map(codec::decode).transpose()?);
    Ok(read().with_context(|| format!("cannot add to {}", path.display()))?.unwrap_or_default())
}

/// A file that is to be replaced may hold anything, and may even be a pipe.
pub(super) fn readable_rows(path: &Path) -> Table {
    if super::holds_arrow(path) { stored_rows(path).unwrap_or_default() } else { Table::default() }
}

pub(super) fn contents_if_any(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match super::read::read_whole(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Two runs that append to one file take turns. Not every file system has locks.
pub(super) fn take_turn(path: &Path) -> Option<File> {
    File::open(folder_of(&resolved(path))).ok().filter(|folder| folder.lock().is_ok())
}

fn rescue(rows: &Table) -> Result<PathBuf> {
    let bytes = codec::encode(rows)?;
    let mut spare = tempfile::Builder::new().prefix("servescope-").suffix(".arrow").tempfile()?;
    spare.write_all(&bytes)?;
    Ok(spare.keep()?.1)
}

/// Writes a draft beside `path` and renames it into place, so that a reader, a kill or a full
/// disk never meets half a file.
pub fn write_atomically(
    path: &Path,
    may_replace: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let is_special = fs::metadata(path).is_ok_and(|previous| !previous.is_file());
    ensure!(!is_special, "cannot write {}: it is not a regular file", path.display());
    draft_beside(&resolved(path))
        .and_then(|draft| put_in_place(draft, path, may_replace, write))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn put_in_place(
    draft: NamedTempFile,
    path: &Path,
    may_replace: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut draft = BufWriter::new(draft);
    write(&mut draft)?;
    let draft = draft.into_inner()?;
    // A link keeps pointing at the file, and the file keeps its permissions.
    let path = resolved(path);
    if let Ok(previous) = fs::metadata(&path) {
        draft.as_file().set_permissions(previous.permissions())?;
    }
    draft.as_file().sync_all()?;
    if may_replace { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
    // Makes the rename outlast a power cut, on systems that can open a folder.
    let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
    Ok(())
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    draft_builder().prefix(".servescope-draft-").tempfile_in(folder_of(path))
}

fn draft_builder<'a, 'b>() -> tempfile::Builder<'a, 'b> {
    let mut builder = tempfile::Builder::new();
    // Temporary files are private by default, and a web server must be able to read a site.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder
}

#[cfg(test)]
mod tests {
    use servescope_results::{Field, Record};

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.arrow");
        fs::write(&path, "old").unwrap();
        let disk_full = |out: &mut dyn Write| {
            out.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        };
        assert!(write_atomically(&path, true, disk_full).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn replacing_a_file_keeps_the_steps_that_another_run_saved_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.arrow");
        let save = |file: &mut ResultFile, run_id: &str| {
            let row = Record::default().with(Field::RunId, run_id).with(Field::Step, 1);
            file.add(&Table::from_records(&[row]), &drop).unwrap();
        };
        let open = || ResultFile::open(&path, Existing::Replace).unwrap();
        save(&mut open(), "old");
        let (mut first, mut second) = (open(), open());
        save(&mut first, "first");
        save(&mut second, "second");
        let rows = stored_rows(&path).unwrap();
        let run_ids = Vec::from_iter(rows.rows().filter_map(|row| row.text(Field::RunId)));
        assert_eq!(run_ids, ["first", "second"]);
    }

    #[test]
    fn a_file_that_appears_during_a_run_is_kept_and_so_are_the_new_rows() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.arrow");
        let mut file = ResultFile::open(&path, Existing::Refuse).unwrap();
        fs::write(&path, "someone else's").unwrap();

        let rows = Table::from_records(&[Record::default().with(Field::Model, "ours")]);
        let message = file.add(&rows, &drop).unwrap_err().to_string();
        let (_, spare) = message.split_once("The new rows are in ").unwrap();
        let rescued = codec::decode(fs::read(spare).unwrap()).unwrap();
        fs::remove_file(spare).unwrap();
        assert_eq!(rescued.row(0).text(Field::Model), Some("ours"));
        assert_eq!(fs::read(&path).unwrap(), b"someone else's");
    }
}
