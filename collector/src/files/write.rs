//! Writes files whole or not at all, and never over a result unasked.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use servescope_results::import::duplicates;
use servescope_results::{Table, codec};
use tempfile::NamedTempFile;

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
}

impl ResultFile {
    /// Finds whatever would stop the file being written, before any time is spent on its rows.
    pub fn open(path: &Path, existing: Existing) -> Result<Self> {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder. Give --out a file's name");
        let file = Self { path: path.to_owned(), existing };
        match existing {
            Existing::Refuse if path.exists() => bail!(
                "{name} exists. Pass --append to add to it or --overwrite to replace it, or \
                 choose another --out"
            ),
            Existing::Append => drop(file.current_rows()?),
            _ => {}
        }
        draft_beside(path).with_context(|| format!("cannot write {name}"))?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the next rows will replace what the file holds.
    pub fn will_replace(&self) -> bool {
        self.existing == Existing::Replace
    }

    /// If the file cannot be written, the rows are saved elsewhere and the error says where.
    pub fn add(&mut self, rows: &Table) -> Result<()> {
        if let Err(error) = self.write(rows) {
            return match rescue(rows) {
                Ok(spare) => bail!("{error:#}. The new rows are in {}", spare.display()),
                Err(_) => Err(error),
            };
        }
        self.existing = Existing::Append;
        Ok(())
    }

    fn write(&self, rows: &Table) -> Result<()> {
        let _turn = take_turn(&self.path);
        let bytes = match self.existing {
            Existing::Append => {
                let mut tables = [self.current_rows()?, rows.clone()];
                super::note_duplicates(duplicates::merge(&mut tables));
                codec::encode(&Table::concat(&tables))?
            }
            Existing::Refuse | Existing::Replace => codec::encode(rows)?,
        };
        write_atomically(&self.path, self.existing != Existing::Refuse, |out| out.write_all(&bytes))
    }

    fn current_rows(&self) -> Result<Table> {
        let table = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Table::default()),
            read => read.map_err(anyhow::Error::from).and_then(|bytes| Ok(codec::decode(bytes)?)),
        };
        table.with_context(|| format!("cannot add to {}", self.path.display()))
    }
}

/// Two runs that append to one file take turns. Not every file system has locks.
pub(super) fn take_turn(path: &Path) -> Option<File> {
    File::open(folder_of(path)).ok().filter(|folder| folder.lock().is_ok())
}

fn rescue(rows: &Table) -> Result<PathBuf> {
    let mut spare = tempfile::Builder::new().prefix("servescope-").suffix(".arrow").tempfile()?;
    spare.write_all(&codec::encode(rows)?)?;
    Ok(spare.keep()?.1)
}

/// Writes a draft beside `path` and renames it into place, so that a reader, a kill or a full
/// disk never meets half a file.
pub fn write_atomically(
    path: &Path,
    may_replace: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let previous = fs::metadata(path).ok();
        if previous.as_ref().is_some_and(|previous| !previous.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        // A link keeps pointing at the file, and the file keeps its permissions.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut draft = BufWriter::new(draft_beside(&path)?);
        write(&mut draft)?;
        let draft = draft.into_inner()?;
        if let Some(previous) = previous {
            draft.as_file().set_permissions(previous.permissions())?;
        }
        draft.as_file().sync_all()?;
        if may_replace { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
        // Makes the rename outlast a power cut, on systems that can open a folder.
        let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    let mut builder = tempfile::Builder::new();
    // Temporary files are private by default, and a web server must be able to read a site.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(".servescope-draft-").tempfile_in(folder_of(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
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
    fn a_file_that_appears_during_a_run_is_kept_and_so_are_the_new_rows() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.arrow");
        let mut file = ResultFile::open(&path, Existing::Refuse).unwrap();
        fs::write(&path, "someone else's").unwrap();

        let rows = Table::from_records(&[Record::default().with(Field::Model, "ours")]);
        let message = file.add(&rows).unwrap_err().to_string();
        let (_, spare) = message.split_once("The new rows are in ").unwrap();
        let rescued = codec::decode(fs::read(spare).unwrap()).unwrap();
        fs::remove_file(spare).unwrap();
        assert_eq!(rescued.row(0).text(Field::Model), Some("ours"));
        assert_eq!(fs::read(&path).unwrap(), b"someone else's");
    }
}
