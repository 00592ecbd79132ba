//! GPUs on other machines, through NVIDIA's DCGM exporter.

use anyhow::{Result, ensure};
use servescope_results::measure::readings::{Signal, Values};
use servescope_results::table::group_by;

use super::gpu::Gpu;
use super::page::Page;
use super::prometheus::{self, Sample};

/// Each with the factor to our unit: from MiB, and from mJ.
const METRICS: [(Signal, &str, f64); 4] = [
    (Signal::GpuBusy, "DCGM_FI_DEV_GPU_UTIL", 1.0),
    (Signal::GpuMemory, "DCGM_FI_DEV_FB_USED", 1.0 / 1024.0),
    (Signal::Power, "DCGM_FI_DEV_POWER_USAGE", 1.0),
    (Signal::Energy, "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", 1e-3),
];
/// DCGM marks a blank with a number from here on, which older exporters pass through.
const BLANK_GAUGE: f64 = 0x7fff_fff0 as f64;
const BLANK_COUNTER: f64 = (1_u64 << 47) as f64;

pub struct Exporter {
    page: Page,
    pub gpus: Vec<Gpu>,
    /// The last reply's samples, of all its GPUs.
    last: Option<Vec<f64>>,
}

fn samples(page: &str) -> Vec<Sample<'_>> {
    prometheus::parse(page, |name| METRICS.iter().any(|(_, own, _)| *own == name))
}

impl Exporter {
    pub async fn open(mut page: Page) -> Result<Self> {
        let text = page.fetch().await?;
        let samples = samples(&text);
        // Under MIG, or where pods share it, a card has several lines.
        let cards =
            group_by(samples.iter().filter(|s| s.label("UUID").is_some()), |s| s.label("UUID"));
        ensure!(!cards.is_empty(), "it lists no GPU");
        let describe = |lines: &Vec<&Sample>| {
            let label = |name| lines[0].label(name).map(str::to_owned);
            let labels = lines.iter().flat_map(|line| &line.labels);
            Gpu {
                index: label("gpu").and_then(|index| index.parse().ok()),
                uuid: label("UUID").unwrap_or_default(),
                name: label("modelName"),
                driver: label("DCGM_FI_DRIVER_VERSION"),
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

fn values(samples: &[Sample], uuid: &str) -> Values {
    let mut values = Values::default();
    for (signal, name, factor) in METRICS {
        let blank = if signal == Signal::Energy { BLANK_COUNTER } else { BLANK_GAUGE };
        let lines = samples.iter().filter(|s| s.name == name && s.label("UUID") == Some(uuid));
        // Only memory is a MIG instance's own. The rest repeats the card's.
        let instances = group_by(lines.filter(|line| line.value < blank), |line| {
            line.label("GPU_I_ID").filter(|_| signal == Signal::GpuMemory)
        });
        values[signal] = instances.iter().map(|same| same[0].value * factor).reduce(|a, b| a + b);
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
}
