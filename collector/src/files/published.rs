//! Which files of a folder belong to a site that servescope wrote there.

use std::fs;
use std::path::{Component, Path};

use servescope_results::dataset::manifest::{MANIFEST_PATH, Manifest};

/// While a site is built, this lists its files and those that it is to remove. If the build is
/// killed, the next one still knows them all.
pub const UNFINISHED_PATH: &str = ".servescope-unfinished";

/// What earlier builds wrote into a folder, whether or not they finished.
pub fn published_files(folder: &Path) -> Vec<String> {
    let listed = |list| {
        let bytes = fs::read(folder.join(list)).unwrap_or_default();
        serde_json::from_slice::<Manifest>(&bytes).unwrap_or_default().files
    };
    let mut files = listed(MANIFEST_PATH);
    if !files.is_empty() {
        files.push(MANIFEST_PATH.to_owned());
    }
    files.extend(listed(UNFINISHED_PATH));
    files.retain(|path| Path::new(path).components().all(|c| matches!(c, Component::Normal(_))));
    files.sort();
    files.dedup();
    files
}
