//! Tells when files have changed. Asking now and then works on network file systems too, where no
//! notification comes of another machine's writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{read, records};

/// The size of each of some files, and when it was last written.
#[derive(Clone, Default, PartialEq)]
pub struct Stamps(BTreeMap<PathBuf, (u64, Option<SystemTime>)>);

impl Stamps {
    /// Stamps those of `paths` that are plain files, and the result and record files in the others.
    pub fn of(paths: &[PathBuf]) -> Self {
        let with_records = |path: &PathBuf| match path.is_dir() {
            true => read::result_files(path),
            false => [vec![path.clone()], records::files_beside(path)].concat(),
        };
        let stamp = |path: PathBuf| {
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((path, (metadata.len(), metadata.modified().ok())))
        };
        Self(paths.iter().flat_map(with_records).filter_map(stamp).collect())
    }

    /// Whether a result file's records differ from what they were `earlier`.
    pub fn have_new_records(&self, earlier: &Self, result_file: &Path) -> bool {
        let files = records::files_beside(result_file);
        files
            .iter()
            .any(|file| !earlier.0.contains_key(file) || earlier.0.get(file) != self.0.get(file))
    }
}
