//! Words why a server's metrics or its GPUs are not recorded.

use servescope_results::model::format;

use crate::cli::report::{note, warning};
use crate::engine::monitor::Notice;

pub fn print(notice: Notice) {
    match notice {
        Notice::NoMetrics { route, error, remedy } => {
            note(format_args!("No server metrics are recorded ({route}: {error}). {remedy}."));
        }
        Notice::MetricsUrlUnusable(error) => {
            unusable("--metrics-url", &error, "no server metrics are recorded");
        }
        Notice::MetricsOfOneWorker => warning(
            "no server metrics are recorded, because the page of metrics is that of one worker \
             among several. Give each worker a --metrics-url",
        ),
        Notice::ExporterUnusable(error) => {
            unusable("--dcgm-url", &error, "no GPU figures are recorded");
        }
        Notice::GpuIdUnmatched { error, is_server_local } => {
            let advice =
                if is_server_local { "" } else { ". For another machine, pass --dcgm-url" };
            warning(format_args!("no GPU figures are recorded: {error}{advice}"));
        }
        Notice::NoGpuTraced => {
            note(
                "No GPU here was traced to the server. If it uses some, name them with --gpu-ids.",
            );
        }
        Notice::GpusMayBeMissing { found } => note(format_args!(
            "Found {}, but perhaps not those of every worker. To record their figures, name them \
             all with --gpu-ids, or pass --gpus.",
            format::counted(found, "GPU")
        )),
        Notice::GpusMissing { found, expected } => warning(format_args!(
            "only {found} of the deployment's {expected} GPUs were found, so no GPU figures are \
             recorded. Give each of its machines a --dcgm-url"
        )),
    }
}

fn unusable(flag: &str, error: &anyhow::Error, consequence: &str) {
    warning(format_args!("{consequence}. Check {flag}: {error:#}"));
}
