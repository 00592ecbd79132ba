//! The flags of `run` that say where to read the server's metrics and its GPUs.

use anyhow::{Result, anyhow};

use crate::engine::monitor::GpuId;
use crate::net::Target;

#[derive(clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct MonitorFlags {
    /// The server's Prometheus metrics, where they are not at --url. Repeat it for each replica
    #[arg(long = "metrics-url", value_name = "URL")]
    pub metrics_urls: Vec<String>,

    /// A DCGM exporter, for GPUs on another machine. Repeat it for each machine
    #[arg(long = "dcgm-url", value_name = "URL")]
    pub dcgm_urls: Vec<String>,

    /// The deployment's GPUs: 0,1 or UUIDs, or a DCGM label such as 'pod=vllm-*' [default: those
    /// that its processes use]
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    pub gpu_ids: Vec<GpuId>,

    /// Read neither metrics nor GPUs
    #[arg(long, conflicts_with_all = ["metrics_urls", "dcgm_urls", "gpu_ids"])]
    pub no_monitor: bool,
}

impl MonitorFlags {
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
