//! Learns what a server is, and makes a [`RunSpec`] into a sweep that is ready to run on it.

use std::sync::Arc;

use anyhow::Result;
use servescope_results::model::settings::{self, gpus_needed};
use servescope_results::{Field, Record, Value};

use super::load::{LiveExecutor, Sweep, Traffic};
use super::monitor::{GpuClues, LocalLaunch, Monitor};
use super::probe::{self, Server};
use super::quality::Examiner;
use super::{Event, Events, RunSpec};
use crate::protocol::RequestShape;

/// Probes the server and sends trial requests. What the server tells is added to `known`, even if
/// it then fails. `launched` is given for a server that was started on this machine.
pub async fn prepare(
    spec: &RunSpec,
    launched: Option<&LocalLaunch>,
    known: &mut Record,
    events: &Events,
) -> Result<Sweep<LiveExecutor>> {
    let (access, mut workload) = (spec.access()?, spec.open_workload(events)?);
    // Before the server is asked, so that its context has no bearing on which questions they are.
    let questions = spec.quality.open(&workload)?;
    let target = spec.server.reach(&spec.url, &access, events).await?;
    let mut server = probe::identify(&target, spec.server.model.clone(), events).await?;
    settings::merge(known, server.facts.clone().with(Field::Simulated, server.is_simulator()));
    known.extend(Record::default().with(Field::ModelId, spec.launch.hidden_checkpoint.clone()));

    // One shard's readings are enough, and each reader costs the server something.
    let monitors = !spec.monitor.is_off && spec.shard.is_none_or(|shard| shard.index == 0);
    let mut monitor = Monitor::default();
    if monitors {
        let urls = &spec.monitor.metrics_urls;
        settings::merge(known, monitor.find_metrics(&target, &server, urls, &access, events).await);
    }

    let (model, dialect) = (server.model.clone(), probe::likely_dialect(&server));
    let shape = RequestShape {
        endpoint: spec.server.endpoint,
        model,
        dialect,
        extra: spec.server.extra_body()?,
        is_streamed: spec.workload.is_streamed,
    };
    let mut traffic = Traffic { target, shape, timeout: spec.server.timeout };
    known.extend(probe::settings_of_loaded_model(&traffic, &server).await);
    server.facts.clone_from(known);
    probe::preflight(&mut traffic, &mut workload, &server, events).await?;
    known.extend(probe::settings_in_completion(&traffic, &server, known).await);

    let is_balanced = monitor.drop_balanced_metrics(events).await;
    if is_balanced || server.workers.total > spec.replicas() {
        known.set(Field::GpusUnknown, true);
    }
    let tp_conflict = spec.labels.tp_conflict(known);
    let uncounted = spec.labels.count_replicas(known, spec.replicas());
    tp_conflict.into_iter().chain(uncounted).for_each(|event| events.report(event));
    if monitors {
        let clues = gpu_clues(spec, &server, known, launched);
        known.extend(monitor.find_gpus(&traffic.target, clues, &access, events).await);
    }
    if spec.labels.lacks_gpu_count(known) && known.number(Field::GpusObserved).is_none() {
        events.report(Event::GpuCountUnknown);
    }

    let (schedule, extent) = spec.load.plan(&workload)?;
    spec.shard.map_or(Ok(()), |shard| shard.check_plan(&schedule, extent))?;
    let traffic = Arc::new(traffic);
    let mut executor =
        LiveExecutor::new(spec, known, traffic.clone(), workload, monitor, extent, events);
    if let Some(questions) = questions {
        executor.examiner = Some(Examiner::new(questions, traffic, &server, events).await?);
    }
    Ok(Sweep::new(executor, schedule, events))
}

/// What helps to tell the deployment's GPUs from the others on its machines.
fn gpu_clues<'a>(
    spec: &'a RunSpec,
    server: &Server,
    known: &Record,
    launched: Option<&'a LocalLaunch>,
) -> GpuClues<'a> {
    let is_guess = spec.labels.lacks_gpu_count(known);
    let expected = if is_guess {
        let one_worker = known
            .clone()
            .with(Field::GpusUnknown, Value::Null)
            .with(Field::Disaggregated, Value::Null);
        let workers = Some(server.workers.total as f64).filter(|&workers| workers > 1.0);
        workers.map(|workers| workers * gpus_needed(&one_worker).unwrap_or(1.0))
    } else {
        spec.labels.gpus_expected(known)
    };
    GpuClues {
        exporters: &spec.monitor.dcgm_urls,
        ids: &spec.monitor.gpu_ids,
        expected: expected.map(|count| count as usize),
        is_guess,
        launched,
    }
}
