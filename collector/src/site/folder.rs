//! Writes a site into a folder, touching no file that an earlier build didn't write.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use servescope_results::dataset::manifest::{MANIFEST_PATH, Manifest};

use super::{DATA_FOLDER, Notice, PAGE_PATH, Site, data_path};
use crate::files::{self, UNFINISHED_PATH, published_files, write_atomically};

const DRAFT_PREFIX: &str = ".servescope-draft-";

impl Site {
    pub fn write_to(&self, folder: &Path, notify: &dyn Fn(Notice)) -> Result<()> {
        let _turn = take_turn(folder)?;
        let earlier = published_files(folder);
        for (path, contents) in &self.files {
            let is_foreign = |existing: Vec<u8>| existing != *contents && !earlier.contains(path);
            if fs::read(folder.join(path)).is_ok_and(is_foreign) {
                bail!(
                    "{} exists and is not part of a servescope site. Move it, or choose another --out",
                    folder.join(path).display()
                );
            }
        }
        let outdated = earlier.iter().filter(|path| !self.files.contains_key(*path));
        for path in outdated {
            files::check_not_input(&folder.join(path), self.inputs.iter().cloned())?;
        }
        let files = earlier.iter().chain(self.files.keys()).cloned().collect();
        let unfinished = serde_json::to_vec(&Manifest { files, ..Manifest::default() })?;
        write_atomically(&folder.join(UNFINISHED_PATH), true, |out| out.write_all(&unfinished))?;

        // What points at other files goes last, so that a visitor never finds a dangling link.
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_key(|(path, _)| {
            [MANIFEST_PATH, PAGE_PATH].iter().position(|last| last == path)
        });
        for (path, contents) in files {
            write_atomically(&folder.join(path), true, |out| out.write_all(contents))?;
        }
        let stale = earlier.into_iter().chain(self.unlisted_data(folder));
        let stale =
            stale.filter(|path| !self.files.contains_key(path)).map(|path| folder.join(path));
        let drafts = drafts(folder).chain(drafts(&folder.join(DATA_FOLDER)));
        if let Some(input) = self.input_inside(folder) {
            notify(Notice::InputInsideSite(input.clone()));
        }
        stale.chain(drafts).chain([folder.join(UNFINISHED_PATH)]).try_for_each(|path| remove(&path))
    }

    /// A host serves the whole folder, and nothing is hidden in the files that were read.
    fn input_inside(&self, folder: &Path) -> Option<&PathBuf> {
        let folder = folder.canonicalize().ok()?;
        self.inputs
            .iter()
            .find(|input| input.canonicalize().is_ok_and(|input| input.starts_with(&folder)))
    }

    /// The data files that no list names, as version 0.1.0 left them when it was killed. Only a
    /// site's file is named by a digest of its own content.
    fn unlisted_data(&self, folder: &Path) -> Vec<String> {
        let is_ours = |file: PathBuf| {
            let name = format!("{DATA_FOLDER}/{}", file.file_name()?.to_str()?);
            let may_be_ours = name.len() == data_path(&[]).len()
                && !self.files.contains_key(&name)
                && !self.inputs.iter().any(|input| files::is_same(input, &file));
            (may_be_ours && data_path(&fs::read(file).ok()?) == name).then_some(name)
        };
        entries(&folder.join(DATA_FOLDER)).filter_map(is_ours).collect()
    }
}

/// Whoever else writes there holds this lock too, so the drafts that we find are abandoned. Not
/// every file system has locks.
pub(super) fn take_turn(folder: &Path) -> Result<Option<File>> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(File::open(folder).ok().filter(|folder| folder.lock().is_ok()))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The half-written files in a folder.
pub(super) fn drafts(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX))
    })
}

pub(super) fn remove(path: &Path) -> Result<()> {
    if path.is_file() {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
