//! Where to read the server's metrics and its GPUs.

use super::{OptionError, RunOption, check_address};
use crate::engine::monitor::GpuId;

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
    pub fn check(&self) -> Result<(), OptionError> {
        self.metrics_urls.iter().try_for_each(|url| check_address(RunOption::MetricsUrl, url))?;
        self.dcgm_urls.iter().try_for_each(|url| check_address(RunOption::DcgmUrl, url))
    }
}
