//! Finds the file behind a path, so that two spellings of it are treated as one.

use std::path::{Path, PathBuf};

/// Linux gives up on a chain of links at this length too.
const MOST_LINKS: usize = 40;

/// Where a symbolic link leads, even if no file is there yet. Any other path stays as it is spelt.
pub fn followed(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), target);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

/// The one absolute spelling of a path.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let path = followed(path);
    let in_its_folder = || Some(folder_of(&path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_its_folder).unwrap_or(path)
}

pub fn is_same(one: &Path, other: &Path) -> bool {
    resolved(one) == resolved(other)
}

pub fn lies_below(file: &Path, folder: &Path) -> bool {
    folder.is_dir() && resolved(file).starts_with(resolved(folder))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
