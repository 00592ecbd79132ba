//! This machine's GPUs, through the driver's library. It is loaded at run time, if it is there.

use std::collections::HashSet;
use std::sync::LazyLock;

use nvml_wrapper::{Device, Nvml};
use servescope_results::measure::readings::{Signal, Values};

use super::gpu::Gpu;

const BYTES_PER_GIB: f64 = (1 << 30) as f64;

static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| Nvml::init().ok());

fn device(index: u32) -> Option<Device<'static>> {
    NVML.as_ref()?.device_by_index(index).ok()
}

pub fn gpus() -> Vec<Gpu> {
    let Some(nvml) = NVML.as_ref() else { return Vec::new() };
    let describe = |index| {
        let device = device(index)?;
        Some(Gpu {
            index: Some(index),
            uuid: device.uuid().unwrap_or_default(),
            name: device.name().ok(),
            driver: nvml.sys_driver_version().ok(),
            labels: Vec::new(),
        })
    };
    (0..nvml.device_count().unwrap_or(0)).filter_map(describe).collect()
}

/// The ids of the processes that compute on a GPU.
pub fn users(gpu: &Gpu) -> Vec<u32> {
    let processes = gpu.index.and_then(|index| device(index)?.running_compute_processes().ok());
    processes.iter().flatten().map(|process| process.pid).collect()
}

pub fn all_users() -> HashSet<u32> {
    gpus().iter().flat_map(users).collect()
}

/// Blocks for some milliseconds per GPU.
pub fn read(indices: &[u32]) -> Values {
    let of_gpu = |&index: &u32| {
        let mut values = Values::default();
        if let Some(device) = device(index) {
            values[Signal::GpuBusy] = device.utilization_rates().ok().map(|rates| rates.gpu.into());
            values[Signal::GpuMemory] =
                device.memory_info().ok().map(|memory| memory.used as f64 / BYTES_PER_GIB);
            values[Signal::Power] = device.power_usage().ok().map(|mw| f64::from(mw) / 1e3);
            values[Signal::Energy] =
                device.total_energy_consumption().ok().map(|mj| mj as f64 / 1e3);
        }
        values
    };
    Values::pooled(&Vec::from_iter(indices.iter().map(of_gpu)))
}
