//! Finds the file behind a path, so that two spellings of it are treated as one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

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

/// Like [`is_same`], and also true of two hard links to one file.
pub fn is_one_file(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(one), Ok(other)) = (one.metadata(), other.metadata()) {
        use std::os::unix::fs::MetadataExt;
        return (one.dev(), one.ino()) == (other.dev(), other.ino());
    }
    is_same(one, other)
}

/// `--overwrite` is for earlier results, and never for a file that the command itself needs.
pub fn check_not_input(output: &Path, inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    match inputs.into_iter().find(|input| input.is_file() && is_one_file(input, output)) {
        Some(input) => bail!(
            "--out would replace {}, which this command reads. Choose another --out",
            input.display()
        ),
        None => Ok(()),
    }
}

pub fn lies_below(file: &Path, folder: &Path) -> bool {
    folder.is_dir() && resolved(file).starts_with(resolved(folder))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
