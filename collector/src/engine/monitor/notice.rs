//! Why some of a deployment's metrics or GPUs are not recorded.

/// Something that the monitor looked for and cannot read. The run goes on without it.
#[derive(Debug)]
pub enum Notice {
    /// The backend's usual page of metrics cannot be read. `remedy` says how to turn it on.
    NoMetrics { route: &'static str, error: anyhow::Error, remedy: &'static str },
    /// A page of metrics that the user named cannot be read.
    MetricsUrlUnusable(anyhow::Error),
    /// The page of metrics counts only one of the deployment's workers.
    MetricsOfOneWorker,
    /// A DCGM exporter that the user named cannot be read, or lists other GPUs than expected.
    ExporterUnusable(anyhow::Error),
    /// This machine lacks a GPU that the user named.
    GpuIdUnmatched { error: anyhow::Error, is_server_local: bool },
    /// This machine has GPUs, but the server's processes were found on none of them.
    NoGpuTraced,
    /// The deployment has several workers, and may have more GPUs than were found.
    GpusMayBeMissing { found: usize },
    /// Fewer GPUs were found than the deployment's parallelism needs.
    GpusMissing { found: usize, expected: usize },
}
