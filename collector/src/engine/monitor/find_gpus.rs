//! Finds a deployment's GPUs. What cannot be found is left out, never an error.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use servescope_results::model::format;
use servescope_results::{Field, Record, Value};

use super::dcgm::Exporter;
use super::gpu::{self, Gpu, GpuId};
use super::page::Page;
use super::{Instrument, Monitor, Notice, nvml};
use crate::engine::Events;
use crate::net::{Access, Target};
use crate::os::processes;

/// Where to look for a deployment's GPUs.
pub struct GpuClues<'a> {
    pub exporters: &'a [String],
    pub ids: &'a [GpuId],
    /// How many its parallelism needs.
    pub expected: Option<usize>,
    /// Whether `expected` only assumes that all of a router's workers are like the one that answered.
    pub is_guess: bool,
    pub launched: Option<&'a LocalLaunch>,
}

/// A deployment that was started from this machine.
#[derive(Clone, Debug)]
pub struct LocalLaunch {
    /// Its processes descend from this one, unless they are in a container.
    pub ancestor: u32,
    pub earlier_gpu_users: HashSet<u32>,
}

impl Monitor {
    /// Gives the columns that describe the GPUs.
    pub async fn find_gpus(
        &mut self,
        target: &Target,
        clues: GpuClues<'_>,
        access: &Access,
        events: &Events,
    ) -> Record {
        // GPUs that the user names are the deployment's, whatever was guessed.
        let expected = clues.expected.filter(|_| !clues.is_guess);
        let (instruments, gpus) = if clues.exporters.is_empty() {
            let gpus = local_gpus(target, &clues, events);
            let indices: Vec<u32> = gpus.iter().filter_map(|gpu| gpu.index).collect();
            (Vec::from_iter((!gpus.is_empty()).then_some(Instrument::Local(indices))), gpus)
        } else {
            let exporters = exported_gpus(&clues, access).await.unwrap_or_else(|error| {
                events.report(Notice::ExporterUnusable(error));
                Vec::new()
            });
            let gpus = exporters.iter().flat_map(|exporter| exporter.gpus.clone()).collect();
            (exporters.into_iter().map(Instrument::Exporter).collect(), gpus)
        };
        if clues.is_guess && clues.ids.is_empty() && Some(gpus.len()) != clues.expected {
            if !gpus.is_empty() {
                events.report(Notice::GpusMayBeMissing { found: gpus.len() });
            }
            return gpu::columns(&Vec::from_iter(&gpus)).with(Field::GpusObserved, Value::Null);
        }
        match expected.filter(|&expected| !gpus.is_empty() && gpus.len() < expected) {
            // Their power over the whole throughput would flatter the deployment.
            Some(expected) => events.report(Notice::GpusMissing { found: gpus.len(), expected }),
            None => instruments.into_iter().for_each(|instrument| self.add(instrument)),
        }
        gpu::columns(&Vec::from_iter(&gpus))
    }
}

async fn exported_gpus(clues: &GpuClues<'_>, access: &Access) -> Result<Vec<Exporter>> {
    let (mut exporters, mut seen) = (Vec::new(), HashSet::new());
    for url in clues.exporters {
        let mut exporter = Exporter::open(Page::at(url, access).await?).await?;
        exporter.gpus.retain(|gpu| seen.insert(gpu.uuid.clone()));
        exporters.push(exporter);
    }
    if clues.ids.is_empty() {
        ensure!(
            seen.len() <= clues.expected.unwrap_or(1),
            "it lists {}. Name the deployment's with --gpu-ids, or pass --gpus {} if it has them all",
            format::counted(seen.len(), "GPU"),
            seen.len()
        );
    } else {
        check_named(clues.ids, exporters.iter().flat_map(|exporter| &exporter.gpus))?;
        for exporter in &mut exporters {
            exporter.gpus.retain(|gpu| clues.ids.iter().any(|id| id.names(gpu)));
        }
    }
    exporters.retain(|exporter| !exporter.gpus.is_empty());
    Ok(exporters)
}

fn check_named<'a>(ids: &[GpuId], gpus: impl Iterator<Item = &'a Gpu> + Clone) -> Result<()> {
    for (number, id) in (1..).zip(ids) {
        ensure!(gpus.clone().any(|gpu| id.names(gpu)), "no GPU matches item {number} of --gpu-ids");
    }
    Ok(())
}

fn local_gpus(target: &Target, clues: &GpuClues, events: &Events) -> Vec<Gpu> {
    let is_local = target.is_on_this_machine();
    let all = if is_local { nvml::gpus() } else { Vec::new() };
    let those = |is_wanted: &dyn Fn(&Gpu) -> bool| {
        Vec::from_iter(all.iter().filter(|gpu| is_wanted(gpu)).cloned())
    };
    if !clues.ids.is_empty() {
        if let Err(error) = check_named(clues.ids, all.iter()) {
            events.report(Notice::GpuIdUnmatched { error, is_server_local: is_local });
            return Vec::new();
        }
        return those(&|gpu| clues.ids.iter().any(|id| id.names(gpu)));
    }
    if all.is_empty() {
        return all;
    }
    let mut family = processes::listening_on(target.port());
    family.extend(clues.launched.map(|launch| launch.ancestor));
    family.extend(processes::descendants(&family));
    let traced = those(&|gpu| nvml::users(gpu).iter().any(|user| family.contains(user)));
    if !traced.is_empty() {
        return traced;
    }
    // A container's processes are not ours. But another job may have started meanwhile, so the
    // GPUs that came into use are taken only if their number is right.
    let taken = clues.launched.map(|launch| {
        those(&|gpu| nvml::users(gpu).iter().any(|user| !launch.earlier_gpu_users.contains(user)))
    });
    taken.filter(|taken| Some(taken.len()) == clues.expected).unwrap_or_else(|| {
        events.report(Notice::NoGpuTraced);
        Vec::new()
    })
}
