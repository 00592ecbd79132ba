//! Did the GPU driver see another number of GPUs than the row's figures assume?

use super::shared::*;
use crate::model::format::counted;

pub(super) const CHECK: Check = Check {
    code: "gpu_count_differs",
    title: "GPU count differs",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let (observed, count) = (row.number(Field::GpusObserved)?, row.number(Field::GpuCount)?);
    caution_if(observed != count, Problem::GpuCountDiffers { observed, count })
}

pub(super) fn explain(observed: f64, count: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Per-GPU figures assume {}, and the deployment was seen on {observed}.",
            counted(count as usize, "GPU")
        ),
        remedy: "Correct --gpus, or name all its GPUs with --gpu-ids and --dcgm-url.",
    }
}
