//! Writes a site into a folder, touching no file that an earlier build didn't write.

use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail};
use servescope_results::manifest::{MANIFEST_PATH, Manifest};

use super::{PAGE_PATH, Site};
use crate::files::write_atomically;

impl Site {
    pub fn write_to(&self, folder: &Path) -> Result<()> {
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
        // What points at other files goes last, so that a visitor never finds a dangling link.
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_key(|(path, _)| {
            [MANIFEST_PATH, PAGE_PATH].iter().position(|last| last == path)
        });
        for (path, contents) in files {
            write_atomically(&folder.join(path), true, |out| out.write_all(contents))?;
        }
        let stale = earlier.iter().filter(|path| !self.files.contains_key(*path));
        for path in stale.map(|path| folder.join(path)).filter(|path| path.is_file()) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }
}

/// What the last build wrote into a folder.
pub fn published_files(folder: &Path) -> Vec<String> {
    let bytes = fs::read(folder.join(MANIFEST_PATH)).unwrap_or_default();
    let mut files = serde_json::from_slice::<Manifest>(&bytes).unwrap_or_default().files;
    files.retain(|path| Path::new(path).components().all(|c| matches!(c, Component::Normal(_))));
    if !files.is_empty() {
        files.push(MANIFEST_PATH.to_owned());
    }
    files
}
