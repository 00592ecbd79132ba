//! SGLang, and its router.

use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::{self, Setting, sglang};
use servescope_results::{Field, Record};

use super::common::prometheus::MetricLine;
use super::common::{Backend, CacheBypass, Flags, LaunchSyntax, Metrics, Role, WorkerList};

pub const BACKEND: Backend = Backend {
    key: "sglang",
    name: "SGLang",
    owners: &["sglang"],
    detail_routes: &["/server_info", "/get_server_info"],
    main_worker: sglang::main_worker,
    // Its list of models repeats an alias as the `root`.
    checkpoint: Some("/model_path"),
    context: Some("/max_model_len"),
    // The library reads these, because SGLang's benchmark copies them into its reports.
    settings: sglang::columns,
    workers: Some(WorkerList::ROUTER),
    ready_route: Some("/ready"),
    takes_running_usage: true,
    cache_bypass: Some(CacheBypass::by_salt("1.0.0")),
    metrics: Some(METRICS),
    launch: LAUNCH,
    ..Backend::USUAL
};

const QUEUE: &str = "sglang:num_queue_reqs";
const BATCH: &str = "sglang:num_running_reqs";

const METRICS: Metrics = Metrics {
    remedy: "Start it with --enable-metrics",
    names: &[
        (Signal::Waiting, QUEUE),
        (Signal::Running, BATCH),
        (Signal::KvUse, "sglang:token_usage"),
        (Signal::Preemptions, "sglang:num_retracted_requests_total"),
        (Signal::CacheHits, "sglang:cached_tokens_total"),
        (Signal::CacheQueries, "sglang:prompt_tokens_total"),
        (Signal::Acceptance, "sglang:spec_accept_rate"),
        (Signal::OutputTokens, "sglang:generation_tokens_total"),
        (Signal::PromptTokens, "sglang:prompt_tokens_total"),
    ],
    // By default it refreshes these only every 40 steps and as a prompt is processed. That is just
    // when a request has left, so both would read too low.
    lagging_gauges: &[QUEUE, BATCH],
    has_fresh_gauges: |worker| worker["decode_log_interval"] == 1,
    rank_labels: &["tp_rank", "pp_rank", "moe_ep_rank"],
    breakdown_label: Some("priority"),
    role,
    ..Metrics::USUAL
};

fn role(lines: &[MetricLine]) -> Option<Role> {
    let is_listed = |role| lines.iter().any(|line| line.label("engine_type") == Some(role));
    match (is_listed("prefill"), is_listed("decode")) {
        (true, false) => Some(Role::Prefill),
        (false, true) => Some(Role::Decode),
        _ => None,
    }
}

const LAUNCH: LaunchSyntax = LaunchSyntax {
    programs: &["sglang", "sglang.launch_server"],
    name_parts: &["sglang"],
    checkpoint_flags: &["--model-path", "--model"],
    alias_flags: &["--served-model-name"],
    names_model_by_path: true,
    settings: &[
        Setting::new(Field::Tp, "--tp-size"),
        Setting::new(Field::Tp, "--tensor-parallel-size"),
        Setting::new(Field::Pp, "--pp-size"),
        Setting::new(Field::Pp, "--pipeline-parallel-size"),
        Setting::new(Field::Dp, "--dp-size"),
        Setting::new(Field::Dp, "--data-parallel-size"),
        Setting::new(Field::AttentionDp, "--attn-dp-size"),
        Setting::new(Field::AttentionDp, "--attention-data-parallel-size"),
        Setting::new(Field::Ep, "--ep-size"),
        Setting::new(Field::Ep, "--expert-parallel-size"),
        Setting::new(Field::MaxSeqLen, "--context-length"),
        Setting::new(Field::GpuMemoryUtilization, "--mem-fraction-static"),
        Setting::new(Field::MaxNumSeqs, "--max-running-requests"),
        Setting::opposite(Field::PrefixCaching, "--disable-radix-cache"),
        Setting::size(Field::ChunkedPrefill, "--chunked-prefill-size"),
        Setting::new(Field::Precision, "--dtype"),
        Setting::new(Field::KvQuantization, "--kv-cache-dtype"),
        Setting::new(Field::WeightQuantization, "--quantization"),
        Setting::new(Field::SpecDecoding, "--speculative-algorithm"),
    ],
    add_derived_settings,
    short_flags: &[("--tp", "--tp-size"), ("--dp", "--dp-size"), ("--ep", "--ep-size")],
    abbreviated_flags: Some(&[
        &["--model", "--model-path", "--served-model-name", "--port", "--api-key"],
        &["--enable-dp-attention", "--disaggregation-mode"],
    ]),
    ..LaunchSyntax::UNKNOWN
};

fn add_derived_settings(flags: &Flags, found: &mut Record) {
    // The command starts one kind of worker, or the router in front of both kinds.
    let mut modes = flags.all_values("--disaggregation-mode");
    if modes.any(|mode| ["prefill", "decode"].contains(&mode))
        || flags.has_any(&["--pd-disaggregation"])
    {
        found.set(Field::Disaggregated, true);
    }
    if flags.has("--enable-dp-attention") || found.number(Field::AttentionDp).is_some() {
        settings::share_gpus_among_dp(found);
    }
}
