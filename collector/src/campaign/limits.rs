//! How large a campaign may be. Matrices and repeats multiply, so a small file can ask for more
//! than any machine holds. Each limit is far above a campaign that could finish.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::document::{Mistake, Section};

const MOST_FILE_BYTES: u64 = 8 << 20;
/// Of all tables, once their matrices are filled in and the defaults added to each.
pub const MOST_EXPANDED_BYTES: usize = 128 << 20;
pub const MOST_JOBS: usize = 10_000;
pub const MOST_STEPS: usize = 200_000;
/// Reading stops once there are this many to show.
pub const MOST_MISTAKES: usize = 20;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (name, mut bytes) = (path.display(), Vec::new());
    File::open(path)
        .and_then(|file| file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the campaign {name}"))?;
    ensure!(
        bytes.len() as u64 <= MOST_FILE_BYTES,
        "{name} is over {} MiB, which is too large for a campaign. Check that it is the file you \
         meant, or split it",
        MOST_FILE_BYTES >> 20
    );
    Ok(bytes)
}

pub fn too_large() -> String {
    format!(
        "the campaign would take over {} MiB with every combination written out. Shorten its \
         values, or split it",
        MOST_EXPANDED_BYTES >> 20
    )
}

pub fn too_many_jobs(line: usize) -> Mistake {
    let message =
        format!("there are over {MOST_JOBS} pairs of deployment and workload. Split the campaign");
    Mistake::new(line, message)
}

/// Each pair of a deployment and a workload holds the keys of both, and the defaults.
pub fn check_pairs(
    defaults: &Section,
    deployments: &[Section],
    workloads: &[Section],
) -> Result<(), Mistake> {
    let pairs = deployments.len() * workloads.len();
    let size = |sections: &[Section]| sections.iter().map(Section::size).sum::<usize>();
    let bytes = pairs * defaults.size()
        + size(deployments) * workloads.len()
        + size(workloads) * deployments.len();
    match (pairs > MOST_JOBS, bytes > MOST_EXPANDED_BYTES) {
        (true, _) => Err(too_many_jobs(1)),
        (_, true) => Err(Mistake::new(1, too_large())),
        _ => Ok(()),
    }
}
