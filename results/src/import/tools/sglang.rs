//! The JSON Lines of SGLang's `bench_serving`.

use serde_json::Value as Json;

use super::report::Step;
use super::{JsonFormat, has_all, vllm};
use crate::schema::Field;

pub const FORMAT: JsonFormat = JsonFormat {
    name: TOOL,
    recognises: |json| has_all(json, &["completed", "total_output_tokens_retokenized"]),
    read: |json, line| Ok(vec![read(json, line).finish()?]),
};
const TOOL: &str = "SGLang bench_serving";

pub fn read(json: &Json, line: u64) -> Step<'_> {
    let step = Step::new(json, line, TOOL);
    vllm::add_figures(&step);
    step.copy(&[(Field::MeasuredConcurrency, "concurrency")]);
    // Here lengths are drawn from the ratio up to the length given, so 0 halves their mean.
    let ratio = step.number("random_range_ratio").filter(|&ratio| ratio < 1.0);
    if let Some(ratio) = ratio.filter(|_| step.figure(Field::Isl).is_some()) {
        step.set(
            Field::WorkloadDetail,
            format!("lengths from {}% of that", (ratio * 100.0).round()),
        );
        for (asked, nominal) in
            [(Field::AskedPromptMean, Field::Isl), (Field::AskedOutputMean, Field::Osl)]
        {
            step.set(asked, step.figure(nominal).map(|most| most * (1.0 + ratio) / 2.0));
        }
    }
    // Only named fields are read: the server's own account of itself may hold its keys.
    if let Some(version) = step.text("server_info/version") {
        step.set(Field::Backend, "sglang");
        step.set(Field::Version, format!("SGLang-{version}"));
    }
    step.model(step.text("server_info/model_path"));
    step.copy(&[(Field::Tp, "server_info/tp_size"), (Field::Pp, "server_info/pp_size")]);
    // Data-parallel attention shares the tensor-parallel GPUs, and adds none.
    if step.get("server_info/enable_dp_attention").is_none_or(|enabled| enabled != true) {
        step.copy(&[(Field::Dp, "server_info/dp_size")]);
    }
    step
}
