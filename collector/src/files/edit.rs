//! Changes the rows of a result file in place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use servescope_results::Table;
use servescope_results::formats::codec;
use servescope_results::formats::codec::steps::StepKey;

use super::read::read_whole;
use super::write::take_turn;
use super::{Existing, Notice, ResultFile, published_files, records, write_atomically};

/// A result file as it was read, with exactly the rows that it holds.
pub struct Editable {
    pub path: PathBuf,
    pub rows: Table,
    bytes: Vec<u8>,
}

impl Editable {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes = read_whole(path).with_context(|| name.to_string())?;
        let rows = codec::decode(bytes.clone()).ok().with_context(|| {
            format!("{name} is not a result file. Make one of it with `servescope import`, and edit that")
        })?;
        Ok(Self { path: path.to_owned(), rows, bytes })
    }

    /// Finds whatever would stop the change, so that no file is changed unless all can be.
    pub fn check_writable(&self) -> Result<()> {
        let is_listed_in = |folder: &Path| {
            let within = self.path.strip_prefix(folder).unwrap_or(&self.path);
            published_files(folder).iter().any(|file| Path::new(file) == within)
        };
        ensure!(
            !self.path.ancestors().skip(1).any(is_listed_in),
            "{} belongs to a site. Edit the results that the site was made from, and run `servescope site` again",
            self.path.display()
        );
        ResultFile::open(&self.path, Existing::Append).map(drop)
    }

    /// Replaces the rows, and removes the records of the steps that are gone.
    pub fn save(&self, rows: &Table, notify: &dyn Fn(Notice)) -> Result<()> {
        let name = self.path.display();
        let bytes = codec::encode(rows).with_context(|| format!("cannot write {name}"))?;
        let turn = take_turn(&self.path);
        ensure!(
            read_whole(&self.path).with_context(|| name.to_string())? == self.bytes,
            "{name} was changed by another command meanwhile, and is left as it is. Edit it again"
        );
        write_atomically(&self.path, true, |out| out.write_all(&bytes))?;
        drop(turn);
        records::remove_beside(&self.path, StepKey::all_of(&self.rows), notify);
        Ok(())
    }
}
