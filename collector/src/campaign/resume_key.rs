//! The key by which a campaign finds a job's finished steps in the result file.
//!
//! Stored results hold these keys. If the key of an unchanged campaign changes, its user pays for
//! every step again, so what is listed here, its order and its spelling must stay as they are.

use servescope_results::{Field, Record};

use super::document::{Key, text};
use super::launch::Launch;
use super::plan::Outline;
use crate::digest;
use crate::engine::RunSpec;
use crate::engine::load::Length;
use crate::engine::spec::RunOption;
use crate::net::Target;

/// Whether an option enters the key as it is `written` in the campaign.
///
/// This names every option, so that a new one does not compile until its author has decided. It
/// belongs in the key if changing it should measure finished steps again.
fn enters_as_written(option: RunOption, written: &str, is_open_loop: bool) -> bool {
    use RunOption::*;
    match option {
        Isl | Osl | TraceUnit | PrefixTokens | Seed | Slo | UntilWithin => true,
        Model | Label | Accelerator | Tp | Gpus | Set => true,

        // Writing out a default is no edit.
        PrefixCount | Turns => written != "1",
        Batch => written != "1",
        ReusePrompts | Quality | NoStream => written != "false",
        Arrivals => written != "poisson",
        Endpoint => written != "chat",

        // Beside a rate or a trace, it is a cap on every step. Otherwise it lists the steps.
        Concurrency => is_open_loop,
        // These choose the steps, and each row tells its own load.
        Rate | Speed | Repeat | UntilSaturated => false,
        // These enter by their meaning, in `resume_key`.
        Url | ExtraBody | Prompts | Trace | Duration | Requests | Warmup | MetricsUrl => false,
        Questions | Column | Mix | Images | ImageSize => false,
        // These change how the server is reached and watched, not what is asked of it.
        ApiKeyEnv | CaCert | Header | Timeout | Wait | Reads | Tokenizer => false,
        DcgmUrl | GpuIds | NoMonitor => false,
    }
}

/// The key of the job that `keys` describe. `known` holds the columns that need no server.
pub fn resume_key(
    keys: &[Key],
    spec: &RunSpec,
    known: &Record,
    outline: &Outline,
    launch: Option<&Launch>,
) -> String {
    let is_open_loop = !spec.load.rate.is_empty() || spec.workload.trace.is_some();
    let as_written = |key: &Key| {
        let written = text(&key.value);
        enters_as_written(key.option()?, &written, is_open_loop)
            .then(|| format!("{}={written}", key.name))
    };
    let mut parts = Vec::from_iter(keys.iter().filter_map(as_written));
    parts.sort();

    parts.push(is_open_loop.to_string());
    // With neither a label nor a command, only its address names a server.
    let is_nameless = launch.is_none() && spec.labels.label.is_none();
    let address = is_nameless.then(|| Target::public_address(&spec.url).ok());
    parts.push(address.flatten().unwrap_or_default());
    // As rows show it, so that a new secret is no edit.
    parts.push(known.get(Field::ExtraBody).to_string());
    // This names a file of prompts by its content.
    parts.push(outline.columns.get(Field::WorkloadDetail).to_string());
    parts.extend(launch.map(Launch::fingerprint));
    parts.push(match outline.extent.length {
        Length::Time(time) => format!("{} ms", time.as_millis()),
        Length::Requests(count) => count.to_string(),
    });
    parts.push(outline.extent.warmup.as_millis().to_string());
    parts.push(spec.replicas().to_string());
    parts.extend(spec.quality.own_questions().ok().flatten().map(|questions| questions.name));
    digest::of(parts.join("\0").as_bytes())
}
