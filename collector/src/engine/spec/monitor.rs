//! Where to read the server's metrics and its GPUs.

use anyhow::{Result, anyhow};

use crate::engine::monitor::GpuId;
use crate::net::Target;

/// Whatever is left empty here is looked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MonitorSpec {
    /// One page of Prometheus metrics for each replica.
    pub metrics_urls: Vec<String>,
    /// One DCGM exporter for each machine.
    pub dcgm_urls: Vec<String>,
    pub gpu_ids: Vec<GpuId>,
    /// Whether to read neither metrics nor GPUs.
    pub is_off: bool,
}

impl MonitorSpec {
    /// Refuses an address that is none.
    pub fn check(&self) -> Result<()> {
        for (flag, urls) in [("--metrics-url", &self.metrics_urls), ("--dcgm-url", &self.dcgm_urls)]
        {
            for url in urls {
                Target::host_and_port(url)
                    .map_err(|error| anyhow!(format!("{error:#}").replace("--url", flag)))?;
            }
        }
        Ok(())
    }
}
