//! GPUs on other machines, through NVIDIA's DCGM exporter.

use anyhow::{Result, ensure};
use servescope_results::measure::readings::{Signal, Values};
use servescope_results::model::table::group_by;

use super::gpu::Gpu;
use super::page::Page;
use crate::backends::prometheus::{self, MetricLine};

struct Metric {
    signal: Signal,
    /// Its name from dcgm-exporter 4.9 on and its name before, each with the factor to our unit.
    names: [(&'static str, f64); 2],
    /// In our unit, above any real value. DCGM marks a blank with a huge number, which some
    /// exporters pass through.
    limit: f64,
}

const MIB_PER_GIB: f64 = 1024.0;
const BYTES_PER_GIB: f64 = (1 << 30) as f64;

const METRICS: [Metric; 4] = [
    Metric {
        signal: Signal::GpuBusy,
        names: [("DCGM_FI_DEV_GPU_UTIL_RATIO", 100.0), ("DCGM_FI_DEV_GPU_UTIL", 1.0)],
        limit: 101.0,
    },
    Metric {
        signal: Signal::GpuMemory,
        names: [
            ("DCGM_FI_DEV_FB_USED_BYTES", 1.0 / BYTES_PER_GIB),
            ("DCGM_FI_DEV_FB_USED", 1.0 / MIB_PER_GIB),
        ],
        limit: 1e5,
    },
    Metric {
        signal: Signal::Power,
        names: [("DCGM_FI_DEV_BOARD_POWER_WATTS", 1.0), ("DCGM_FI_DEV_POWER_USAGE", 1.0)],
        limit: 1e5,
    },
    Metric {
        signal: Signal::Energy,
        names: [
            ("DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL", 1.0),
            ("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", 1e-3),
        ],
        limit: 1.4e11,
    },
];
const DRIVER_LABELS: [&str; 2] = ["DCGM_FI_SYSTEM_DRIVER_VERSION", "DCGM_FI_DRIVER_VERSION"];

pub struct Exporter {
    page: Page,
    pub gpus: Vec<Gpu>,
    /// The last reply's samples, of all its GPUs.
    last: Option<Vec<f64>>,
}

fn samples(page: &str) -> Vec<MetricLine<'_>> {
    prometheus::parse(page, |name| {
        METRICS.iter().flat_map(|metric| metric.names).any(|(known, _)| known == name)
    })
}

impl Exporter {
    pub async fn open(mut page: Page) -> Result<Self> {
        let text = page.fetch().await?;
        let samples = samples(&text);
        // Under MIG, or where pods share it, a card has several lines.
        let cards =
            group_by(samples.iter().filter(|s| s.label("UUID").is_some()), |s| s.label("UUID"));
        ensure!(!cards.is_empty(), "it lists no GPU");
        let describe = |lines: &Vec<&MetricLine>| {
            let label = |name| lines.iter().find_map(|line| line.label(name)).map(str::to_owned);
            let labels = lines.iter().flat_map(|line| &line.labels);
            Gpu {
                index: label("gpu").and_then(|index| index.parse().ok()),
                uuid: label("UUID").unwrap_or_default(),
                name: label("modelName"),
                driver: DRIVER_LABELS.into_iter().find_map(label),
                labels: labels.map(|(name, value)| ((*name).to_owned(), value.clone())).collect(),
            }
        };
        Ok(Self { page, gpus: cards.iter().map(describe).collect(), last: None })
    }

    /// The next reply is of unknown age.
    pub fn forget(&mut self) {
        self.last = None;
    }

    /// `None` unless the exporter has refreshed since the last reply. By default it does so every
    /// 30 s, and until then repeats figures that may be from before the step.
    pub async fn read(&mut self) -> Option<Values> {
        let text = self.page.fetch().await.ok()?;
        let samples = samples(&text);
        let mut reply: Vec<f64> = samples.iter().map(|sample| sample.value).collect();
        // The lines come in no fixed order.
        reply.sort_by(f64::total_cmp);
        let is_fresh = self.last.as_ref().is_some_and(|last| *last != reply);
        self.last = Some(reply);
        let of_gpu = |gpu: &Gpu| values(&samples, &gpu.uuid);
        is_fresh.then(|| Values::pooled(&Vec::from_iter(self.gpus.iter().map(of_gpu))))
    }
}

fn values(samples: &[MetricLine], uuid: &str) -> Values {
    let mut values = Values::default();
    for Metric { signal, names, limit } in METRICS {
        values[signal] = names.into_iter().find_map(|(name, factor)| {
            let lines = samples.iter().filter(|s| s.name == name && s.label("UUID") == Some(uuid));
            // Only memory is a MIG instance's own. The rest repeats the card's.
            let instances = group_by(lines.filter(|line| line.value * factor < limit), |line| {
                line.label("GPU_I_ID").filter(|_| signal == Signal::GpuMemory)
            });
            instances.iter().map(|same| same[0].value * factor).reduce(|a, b| a + b)
        });
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_under_mig_counts_once_and_a_blank_is_no_number() {
        let page = r#"
            DCGM_FI_DEV_POWER_USAGE{gpu="0",UUID="GPU-a",GPU_I_ID="1"} 52.6
            DCGM_FI_DEV_POWER_USAGE{gpu="0",UUID="GPU-a",GPU_I_ID="2"} 52.7
            DCGM_FI_DEV_FB_USED{gpu="0",UUID="GPU-a",GPU_I_ID="1"} 1024
            DCGM_FI_DEV_FB_USED{gpu="0",UUID="GPU-a",GPU_I_ID="2"} 2048
            DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-a"} 9223372036854775794"#;
        let found = values(&samples(page), "GPU-a");
        let signals = [Signal::Power, Signal::GpuMemory, Signal::GpuBusy];
        assert_eq!(signals.map(|signal| found[signal]), [Some(52.6), Some(3.0), None]);
    }

    #[test]
    fn the_newer_names_have_other_units_and_the_same_blanks() {
        let page = r#"
            DCGM_FI_DEV_BOARD_POWER_WATTS{UUID="GPU-a"} 700
            DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL{UUID="GPU-a"} 3000000000
            DCGM_FI_DEV_GPU_UTIL_RATIO{UUID="GPU-a"} 0.75
            DCGM_FI_DEV_FB_USED_BYTES{UUID="GPU-a"} 139586437120
            DCGM_FI_DEV_BOARD_POWER_WATTS{UUID="GPU-b"} 140737488355328
            DCGM_FI_DEV_GPU_ENERGY_JOULES_TOTAL{UUID="GPU-b"} 9223372036854775792
            DCGM_FI_DEV_GPU_UTIL_RATIO{UUID="GPU-b"} 140737488355330
            DCGM_FI_DEV_FB_USED_BYTES{UUID="GPU-b"} 9223372036854775792"#;
        let signals = [Signal::Power, Signal::Energy, Signal::GpuBusy, Signal::GpuMemory];
        let read = |uuid| signals.map(|signal| values(&samples(page), uuid)[signal]);
        assert_eq!(read("GPU-a"), [700.0, 3e9, 75.0, 130.0].map(Some));
        assert_eq!(read("GPU-b"), [None; 4]);
    }
}
