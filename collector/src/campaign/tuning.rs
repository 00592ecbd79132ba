//! Finds the best of a campaign's deployments, and measures only what that takes.

use anyhow::Result;
use servescope_results::analysis::tune::{Candidate, Tuning};
use servescope_results::model::table::group_by;
use servescope_results::{Field, Record};

use super::plan::{Deployment, Job};
use super::progress::Progress;
use super::runner::Runner;
use super::{Campaign, Host};

/// One workload's tuning, as it ended.
pub struct Tuned {
    pub workload: String,
    /// The name of each candidate, and why it could not be measured if that is so.
    pub deployments: Vec<(String, Option<String>)>,
    pub tuning: Tuning,
}

/// A job that takes part in a tuning.
struct Entrant<'a> {
    /// The deployment's number in the campaign, from 1.
    number: usize,
    deployment: &'a Deployment,
    job: &'a Job,
    /// What the server has told of itself, or else what the campaign says of it.
    known: Record,
    /// Whether it failed in this run. An earlier run's failure is tried again.
    has_failed: bool,
}

impl Entrant<'_> {
    fn candidate(&self, progress: &Progress) -> Candidate {
        let steps = progress.finished(self.job);
        let setting =
            |field| self.known.number(field).or_else(|| steps.table().rows().next()?.number(field));
        // A router's replicas each have the cap that one of them tells.
        let is_whole =
            self.job.spec.replicas() == 1 && self.known.get(Field::GpusUnknown).is_null();
        let cap = setting(Field::MaxNumSeqs).filter(|&cap| is_whole && cap >= 1.0);
        Candidate {
            search: self
                .job
                .outline
                .schedule
                .search()
                .expect("a tuning gives every job limits")
                .clone(),
            gpus: self.job.spec.gpus_planned(&self.job.known),
            most_streams: cap.map(|cap| cap * setting(Field::Dp).unwrap_or(1.0)),
            has_failed: self.has_failed,
            steps,
        }
    }
}

fn tuning(entrants: &[Entrant], progress: &Progress) -> Tuning {
    Tuning(entrants.iter().map(|entrant| entrant.candidate(progress)).collect())
}

impl<H: Host> Runner<'_, H> {
    /// Tunes each workload in turn. The error is one of saving.
    pub async fn tune<'c>(&mut self, campaign: &'c Campaign) -> Result<Vec<Tuned>> {
        let entrants = (1..).zip(&campaign.deployments).flat_map(|(number, deployment)| {
            let entrant = move |job: &'c Job| Entrant {
                number,
                deployment,
                job,
                known: job.known.clone(),
                has_failed: false,
            };
            deployment.jobs.iter().map(entrant)
        });
        let (mut tuned, mut started) = (Vec::new(), None);
        for mut entrants in group_by(entrants, |entrant| entrant.job.outline.name.clone()) {
            let running = |started, entrants: &[Entrant]| {
                entrants.iter().position(|each| Some(each.number) == started)
            };
            while let Some(at) =
                tuning(&entrants, &self.progress).next_candidate(running(started, &entrants))
            {
                if started.replace(entrants[at].number) != Some(entrants[at].number) {
                    self.stop_server().await;
                }
                entrants[at].has_failed = !self.measure_while_next(&mut entrants, at).await?;
            }
            let outcome = |Entrant { deployment, job, has_failed, .. }: &Entrant| {
                let failure = self.progress.failure(job).filter(|_| *has_failed);
                (
                    deployment.name.clone(),
                    failure.and_then(|row| row.text(Field::DeploymentFailure)).map(str::to_owned),
                )
            };
            tuned.push(Tuned {
                workload: entrants[0].job.outline.name.clone(),
                deployments: entrants.iter().map(outcome).collect(),
                tuning: tuning(&entrants, &self.progress),
            });
        }
        Ok(tuned)
    }

    /// Measures one entrant for as long as it is the next. Returns whether that went without a failure.
    async fn measure_while_next(
        &mut self,
        entrants: &mut [Entrant<'_>],
        at: usize,
    ) -> Result<bool> {
        let Entrant { number, deployment, job, .. } = entrants[at];
        if !self.begin_job(number, deployment, job, &mut None).await? {
            return Ok(false);
        }
        let Some((mut sweep, known)) = self.prepare(deployment, job).await? else {
            return Ok(false);
        };
        entrants[at].known = known;
        loop {
            let tuning = tuning(entrants, &self.progress);
            if tuning.next_candidate(Some(at)) != Some(at) {
                return Ok(true);
            }
            let Some(step) = sweep.measure_at(tuning.next_load(at), self.server_gone()).await
            else {
                return Ok(false);
            };
            if !self.keep_step(deployment, job, &sweep, step).await? {
                return Ok(false);
            }
        }
    }
}
