//! Does the row state fewer GPUs than its own parallelism takes?

use super::shared::*;
use crate::dataset::GpuSource;
use crate::model::format::counted;

pub(super) const CHECK: Check =
    Check { code: "too_few_gpus", title: "too few GPUs", applies_to: &[RowKind::Measurement] };

/// Data parallelism is left out, because its ranks may share the tensor-parallel GPUs.
pub(super) fn find(Subject { dataset, row, .. }: Subject) -> Option<Finding> {
    let needed = row.number(Field::Tp)? * row.number(Field::Pp).unwrap_or(1.0);
    let count = row.number(Field::GpuCount).filter(|&count| count < needed)?;
    caution_if(
        dataset.gpu_source(row.id) == GpuSource::Stated,
        Problem::TooFewGpus { count, needed },
    )
}

pub(super) fn explain(count: f64, needed: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Per-GPU figures assume {}, but its parallelism takes {needed}.",
            counted(count as usize, "GPU")
        ),
        remedy: "Correct gpus, tp or pp with servescope edit, or in servescope.toml.",
    }
}
