//! How each job of a campaign went.

use servescope_results::Field;

use super::Campaign;
use super::plan::{Deployment, Job};
use super::progress::Progress;

/// The steps of one workload on one deployment, those of earlier runs included.
pub struct JobResult {
    pub deployment: String,
    pub workload: String,
    pub steps: usize,
    pub valid_steps: usize,
    /// The most tokens per second in a valid step.
    pub peak_throughput: Option<f64>,
    pub verdict: Verdict,
}

/// Whether a job gave what it was run for.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Done,
    /// A step is invalid, or a search found no load within its limits.
    BadAnswer,
    /// It ended early for this reason, and has steps left to measure.
    Failed(String),
}

pub fn results(campaign: &Campaign, progress: &Progress) -> Vec<JobResult> {
    campaign.jobs().map(|(deployment, job)| result(deployment, job, progress)).collect()
}

fn result(deployment: &Deployment, job: &Job, progress: &Progress) -> JobResult {
    let steps = progress.finished(job);
    let valid = steps.valid(&Vec::from_iter(steps.table().row_ids()));
    let throughputs = valid.iter().filter_map(|&row| steps.row(row).throughput());
    // A load that broke the server may since have been taken off the list.
    let failure = progress.failure(job).filter(|_| progress.next_load(job).is_some());
    JobResult {
        deployment: deployment.name.clone(),
        workload: job.outline.name.clone(),
        steps: steps.len(),
        valid_steps: valid.len(),
        peak_throughput: throughputs.reduce(f64::max),
        verdict: match failure.and_then(|row| row.text(Field::DeploymentFailure)) {
            Some(reason) => Verdict::Failed(reason.to_owned()),
            None if job.outline.schedule.has_good_answer(&steps) => Verdict::Done,
            None => Verdict::BadAnswer,
        },
    }
}
