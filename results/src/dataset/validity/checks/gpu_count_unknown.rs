//! Does the row lack a GPU count because the one that it suggests is in doubt?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "gpu_count_unknown", title: "GPU count unknown", applies_to: RowKind::ALL };

pub(super) fn find(Subject { dataset, row, .. }: Subject) -> Option<Finding> {
    caution_if(dataset.doubts_gpu_count(row.id), Problem::GpuCountUnknown)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "The GPU count is unknown, so there are no per-GPU or cost figures.".to_owned(),
        remedy: "Pass --gpus to run or --set gpus=N to import, or put the true count in \
                 servescope.toml.",
    }
}
