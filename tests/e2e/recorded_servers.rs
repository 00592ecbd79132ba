//! Replays what real servers answered. `scripts/check-servers --record` makes the recordings.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};
use servescope_results::Field;

use crate::support::{
    Mock, MockSettings, Workspace, assert_contains, assert_near, figure, flags, repository, timed,
};

/// A server's page of metrics was recorded before its first request, after the trial requests,
/// and after the one measured request.
const MOMENTS: [&str; 3] = ["fresh", "before", "after"];

/// Several servers flush a cache or start a profiler on a GET, so no other route may be asked.
const HARMLESS_ROUTES: [&str; 10] = [
    "/v1/models",
    "/version",
    "/server_info",
    "/info",
    "/api/version",
    "/api/ps",
    "/openapi.json",
    "/workers",
    "/ready",
    "/metrics",
];

#[derive(Clone)]
struct Recording(Value);

impl Recording {
    fn of(server: &str) -> Self {
        let path = repository(&format!("tests/e2e/recordings/{server}.json"));
        Self(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
    }

    /// The same server with other fields in its reply to `route`.
    fn with(mut self, route: &str, fields: Value) -> Self {
        for (name, value) in fields.as_object().unwrap() {
            self.0["replies"][route][name] = value.clone();
        }
        self
    }

    fn page(&self, moment: &str) -> Option<String> {
        let lines = self.0["metrics"][moment].as_array()?;
        Some(Vec::from_iter(lines.iter().filter_map(Value::as_str)).join("\n"))
    }

    fn replay(&self) -> Mock {
        self.replay_with(|_| {})
    }

    /// Every request gets the recorded stream, and the measured one gets it at the recorded pace.
    fn replay_with(&self, change: impl FnOnce(&mut MockSettings)) -> Mock {
        let moment = Arc::new(AtomicUsize::new(0));
        let configure = |settings: &mut MockSettings| {
            let replies = self.0["replies"].as_object().unwrap().clone();
            settings.routes = replies.into_iter().map(|(path, to)| (&*path.leak(), to)).collect();
            settings.scripts_trials = true;
            if let [Some(fresh), Some(before), Some(after)] = MOMENTS.map(|at| self.page(at)) {
                let (pages, moment) = ([fresh, before, after], moment.clone());
                let page = move || pages[moment.load(SeqCst)].clone();
                settings.pages.insert("/metrics", Box::new(page));
            }
            change(settings);
        };
        let (recorded, moment) = (self.0.clone(), moment.clone());
        Mock::start_with(configure, move |request, reply| {
            let is_measured = request.max_tokens() == recorded["osl"];
            let endpoint = if request.path.contains("chat") { "chat" } else { "completions" };
            for part in recorded[endpoint].as_array().unwrap() {
                let due_ms = if is_measured { part["ms"].as_u64().unwrap() } else { 0 };
                reply.at(due_ms).raw(part["text"].as_str().unwrap())?;
            }
            moment.store(if is_measured { 2 } else { 1 }, SeqCst);
            reply.write("0\r\n\r\n")
        })
    }

    /// Sends the recorded request, and returns the row and the warnings.
    fn measure(&self, here: &Workspace, server: &Mock, more: &str) -> (Value, String) {
        let said = here.run(&format!(
            "run --url {} --isl {} --osl {} --concurrency 1 --requests 1 --warmup 0s {more} \
             --out run.arrow --overwrite",
            server.url, self.0["isl"], self.0["osl"]
        ));
        (here.rows("run.arrow").remove(0), said.stderr)
    }
}

#[track_caller]
fn assert_columns(row: &Value, expected: &Value) {
    for (column, value) in expected.as_object().unwrap() {
        assert_eq!(row.get(column), Some(value), "{column} in {row}");
    }
}

/// One request is too few for a p95, and a busy machine delays the client. Neither is the server's.
#[track_caller]
fn assert_no_finding(row: &Value) {
    let is_expected = |flag: &&str| ["thin_tail", "client_bound"].contains(flag);
    assert!(flags(row).iter().all(is_expected), "{}", row["findings"]);
}

/// Checks both endpoints, and returns the row of chat.
fn check_server(name: &str, columns: Value) -> Value {
    let (here, recording) = (Workspace::new(), Recording::of(name));
    let [_, chat] = ["completions", "chat"].map(|endpoint| {
        let server = recording.replay();
        let (row, _) = recording.measure(&here, &server, &format!("--endpoint {endpoint}"));
        assert_columns(&row, &columns);
        let (isl, osl) = (recording.0["isl"].as_f64(), recording.0["osl"].as_f64());
        assert_eq!(row["prompt_token_count_mean"].as_f64(), isl);
        assert_eq!(row["output_token_count_mean"].as_f64(), osl);
        let counted = osl.filter(|_| recording.page("after").is_some());
        assert_eq!(row["server_output_tokens"].as_f64(), counted);
        assert_no_finding(&row);

        // SGLang's `/health` generates a token, and Dynamo's lists its workers.
        let is_harmless =
            |path: &str| HARMLESS_ROUTES.contains(&path) || (name, path) == ("dynamo", "/health");
        assert!(server.probes().iter().all(|path| is_harmless(path)), "{:?}", server.probes());
        row
    });
    chat
}

fn vllm_columns(other_settings: &str) -> Value {
    json!({
        "backend": "vllm", "version": "vLLM-0.35.0", "model": "smol", "model_id": "model",
        "max_seq_len": 2048, "prefix_caching": true, "gpu_memory_utilization": 0.8,
        "other_settings": other_settings, "gpus_unknown": null,
    })
}

#[test]
fn timed_both_of_vllms_front_ends_are_known_and_their_tokens_without_text_are_timed() {
    timed(|| {
        for (name, settings) in
            [("vllm", "block_size=16"), ("vllm-rust", "block_size=16 frontend=rust")]
        {
            let row = check_server(name, vllm_columns(settings));
            // The second half of the reply has no text. Left untimed, it would halve the ITL.
            let servers_itl = figure(&Recording::of(name).0, "server_itl_ms");
            assert_near("ITL", figure(&row, "itl_mean"), servers_itl, 0.2);
        }
    });
}

#[test]
fn one_vllm_is_known_behind_a_router_and_behind_nginx() {
    for name in ["vllm-router", "nginx"] {
        check_server(name, vllm_columns("block_size=16"));
    }
}

#[test]
fn sglang_is_known_and_its_stale_gauges_are_left_out() {
    let settings = "attention_backend=torch_native chunked_prefill_size=4096 \
                    disable_overlap_schedule=true max_total_tokens=8192";
    let columns = json!({
        "backend": "sglang", "version": "SGLang-1.0.1", "model_id": "model", "max_seq_len": 2048,
        "tp": 1, "max_num_seqs": 3, "prefix_caching": true, "other_settings": settings,
        "server_queue_mean": null, "server_running_mean": null,
    });
    check_server("sglang", columns);

    let fresh = Recording::of("sglang").with("/server_info", json!({ "decode_log_interval": 1 }));
    let (row, _) = fresh.measure(&Workspace::new(), &fresh.replay(), "");
    assert!(row["server_queue_mean"].is_number() && row["server_running_mean"].is_number());
}

#[test]
fn a_dynamo_that_has_served_nothing_yet_has_a_version_and_counters_but_no_queue() {
    assert!(!Recording::of("dynamo").page("fresh").unwrap().contains("output_tokens_total"));
    let columns = json!({
        "backend": "dynamo", "version": "Dynamo-1.6.1", "max_seq_len": 2048, "max_num_seqs": 3,
        "server_queue_mean": null, "gpus_unknown": null,
    });
    check_server("dynamo", columns);
}

#[test]
fn a_prompt_that_ollama_would_cut_or_litellm_refuse_is_not_sent() {
    let ollama = json!({ "backend": "ollama", "version": "Ollama-0.24.0", "max_seq_len": 512 });
    let litellm = json!({ "backend": null, "model": "smol", "max_seq_len": 2048 });
    for (name, columns) in [("ollama", ollama), ("litellm", litellm)] {
        let (server, context) = (Recording::of(name).replay(), &columns["max_seq_len"]);
        let refusal = Workspace::new().refusal(&format!(
            "run --url {} --isl {context} --osl 8 --concurrency 1 --requests 1 --out run.arrow",
            server.url
        ));
        assert_contains(&refusal, &format!("the server's context holds {context}"));
        check_server(name, columns);
    }
}

#[test]
fn sglangs_attention_ranks_add_no_gpus_and_make_another_deployment() {
    let layout = json!({ "tp_size": 8, "attn_dp_size": 4, "api_key": "leaked-secret" });
    let (here, sglang) = (Workspace::new(), Recording::of("sglang").with("/server_info", layout));
    let (row, _) = sglang.measure(&here, &sglang.replay(), "");
    assert_columns(&row, &json!({ "tp": 8, "attention_dp": 4 }));
    assert_eq!(here.derived("run.arrow", Field::GpuCount), Some(8.0));
    assert!(!row.to_string().contains("leaked-secret"));
}

/// Checks that one worker's GPUs and metrics do not pass for the deployment's.
#[track_caller]
fn check_gpus_are_unknown_until_given(recording: &Recording, server: impl Fn() -> Mock) -> Value {
    let here = Workspace::new();
    let (row, said) = recording.measure(&here, &server(), "--tp 4");
    assert_eq!(here.derived("run.arrow", Field::GpuCount), None);
    assert_contains(&said, "Pass --gpus");
    assert_contains(&said, "Give each worker a --metrics-url");
    assert_columns(&row, &json!({ "server_output_tokens": null, "server_kv_percent_mean": null }));
    assert!(flags(&row).contains(&"gpu_count_unknown"));

    let (given, _) = recording.measure(&here, &server(), "--tp 4 --gpus 12");
    assert_eq!(here.derived("run.arrow", Field::GpuCount), Some(12.0));
    assert_no_finding(&given);
    row
}

#[test]
fn a_prefill_worker_that_answers_for_its_router_is_not_the_deployment() {
    let worker = json!({ "tp_size": 4, "disaggregation_mode": "prefill" });
    let sglang = Recording::of("sglang").with("/server_info", worker);
    let row = check_gpus_are_unknown_until_given(&sglang, || sglang.replay());
    assert_eq!(row["disaggregated"], true);
}

#[test]
fn one_of_the_workers_that_a_router_lists_is_not_the_deployment() {
    let router = Recording::of("vllm-router");
    let worker = router.0["replies"]["/workers"]["workers"][0].clone();
    let router = router.with("/workers", json!({ "workers": [worker, worker] }));
    let row = check_gpus_are_unknown_until_given(&router, || router.replay());
    assert_eq!(row["other_settings"], "block_size=16 workers=2");
}

#[test]
fn a_balancer_that_lists_no_workers_is_noticed_by_its_alternating_counters() {
    let nginx = Recording::of("nginx");
    check_gpus_are_unknown_until_given(&nginx, || {
        let replicas = ["before", "after"].map(|moment| nginx.page(moment).unwrap());
        let reads = AtomicUsize::new(0);
        let page = move || replicas[reads.fetch_add(1, SeqCst) % 2].clone();
        nginx.replay_with(|settings| drop(settings.pages.insert("/metrics", Box::new(page))))
    });
}
