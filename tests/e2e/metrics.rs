//! What a server says of itself: its settings, and its metrics during a step.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use serde_json::{Value, json};
use servescope_results::Field;

use crate::support::{
    Browser, Mock, Process, Workspace, assert_contains, assert_near, figure, flags, timed,
};

const STEP: &str = "--isl 20 --osl 10 --concurrency 4 --duration 1500ms --warmup 300ms --out run.arrow --overwrite";

/// Two engines of vLLM. Its counter moves by `counted` for each token that it sends.
fn vllm(counted: f64) -> Mock {
    let sent = Arc::new(AtomicU64::new(0));
    let so_far = sent.clone();
    let page = move || {
        let tokens = so_far.load(SeqCst) as f64;
        let mut page = r#"vllm:cache_config_info{block_size="16",cache_dtype="fp8",enable_prefix_caching="True",gpu_memory_utilization="0.92",kv_key="leaked-secret"} 1.0"#.to_owned();
        for (name, engines) in [
            ("num_requests_waiting", [1.0, 2.0]),
            ("num_requests_running", [0.0, 1.0]),
            ("kv_cache_usage_perc", [0.5, 0.9]),
            ("num_preemptions_total", [7.0, (tokens / 100.0).floor()]),
            ("prefix_cache_queries_total", [1e6, tokens * 4.0]),
            ("prefix_cache_hits_total", [1e6, tokens]),
            ("spec_decode_num_draft_tokens_total", [0.0, tokens * 5.0]),
            ("spec_decode_num_accepted_tokens_total", [0.0, tokens * 3.0]),
            ("generation_tokens_total", [5e6, (tokens * counted).floor()]),
        ] {
            for (engine, value) in engines.into_iter().enumerate() {
                page += &format!(
                    "\nvllm:{name}{{engine=\"{engine}\",model_name=\"org/model\"}} {value:e}"
                );
            }
        }
        page
    };
    let configure = |settings: &mut crate::support::MockSettings| {
        settings.pages.insert("/metrics", Box::new(page));
        settings.scripts_trials = true;
    };
    Mock::start_with(configure, move |request, reply| {
        for token in 0..request.max_tokens() {
            reply.at(20 + 5 * token).token()?;
            sent.fetch_add(1, SeqCst);
        }
        reply.event(
            json!({ "choices": [], "system_fingerprint": "vllm-0.24.0-tp4-dp2-ep-1a2b3c4d" }),
        )?;
        reply.finish(request.max_tokens())
    })
}

#[tokio::test]
async fn vllms_settings_and_metrics_reach_the_row_and_its_charts() {
    let (here, server) = (Workspace::new(), vllm(1.0));
    here.run(&format!("run --url {} {STEP}", server.url));
    let row = here.rows("run.arrow").remove(0);
    let settings = ["tp", "dp", "gpu_memory_utilization", "prefix_caching", "kv_quantization"];
    assert_eq!(json!(settings.map(|column| &row[column])), json!([4, 2, 0.92, true, "fp8"]));
    assert!(!row.to_string().contains("leaked-secret"));
    for (column, expected) in [
        ("server_queue_mean", 3.0),
        ("server_kv_percent_max", 70.0),
        ("server_prefix_hit_percent", 25.0),
        ("server_spec_acceptance_percent", 60.0),
    ] {
        assert_near(column, figure(&row, column), expected, 1e-9);
    }
    let in_window = figure(&row, "output_tok/sec") * figure(&row, "duration_s");
    assert!((figure(&row, "server_preemptions") - in_window / 100.0).abs() <= 2.0, "{row}");
    assert_near(
        "tokens",
        figure(&row, "server_output_tokens"),
        figure(&row, "client_output_tokens"),
        0.03,
    );
    assert_eq!(
        [figure(&row, "other_traffic_percent"), figure(&row, "uncounted_tokens_percent")],
        [0.0; 2]
    );

    let check_charts = async |browser: &Browser| {
        browser.click("Explore").await;
        browser.open_first_run().await;
        browser.sees("dialog h3", "Inside the server").await;
        browser.sees("dialog dl", "Server queue mean 3").await;
        assert_eq!(browser.texts("dialog .plot").await.len(), 6 + 6);
    };
    let (_viewer, browser) = here.view("run.arrow", "").await;
    check_charts(&browser).await;
    drop(browser);
    let (_viewer, browser) = here.view("examples", "view=data").await;
    let files = ["run.arrow", "run.requests.arrow", "run.readings.arrow"]
        .map(|name| here.path(name).display().to_string());
    browser.find("input[type=file]").await.send_keys(&files.join("\n")).await.unwrap();
    browser.sees(".file-head", "run.readings.arrow for charts").await;
    browser.filter("Model", &["org/model"]).await;
    check_charts(&browser).await;
}

#[test]
fn timed_a_counter_that_covers_one_of_two_replicas_is_flagged() {
    timed(|| {
        let (here, server) = (Workspace::new(), vllm(0.5));
        let said = here.run(&format!("run --url {} {STEP} --tp 1", server.url));
        assert_contains(&said.stderr, "--tp is 1, and the server runs with 4");
        let row = here.rows("run.arrow").remove(0);
        assert_near("uncounted", figure(&row, "uncounted_tokens_percent"), 50.0, 0.1);
        assert!(flags(&row).contains(&"tokens_uncounted"));
        assert_eq!(row["gpus"], 8);

        let metrics = format!("--metrics-url {0} --metrics-url {0}/metrics", server.url);
        here.run(&format!("run --url {} {STEP} {metrics}", server.url));
        assert!(!flags(&here.rows("run.arrow")[0]).contains(&"tokens_uncounted"));

        let asked = server.probes().len();
        here.run(&format!("run --url {} {STEP} --no-monitor", server.url));
        assert!(!server.probes()[asked..].iter().any(|path| path == "/metrics"));
        assert!(!here.path("run.readings.arrow").exists());
    });
}

#[test]
fn the_gpus_of_every_replica_are_counted() {
    let here = Workspace::new();
    let gpus = |url: &str, more: &str| {
        here.run(&format!("run --url {url} {STEP} {more}"));
        here.derived("run.arrow", Field::GpuCount)
    };
    let (_simulator, url) = here.simulator("");
    assert_eq!(
        gpus(&url, &format!("--tp 4 --metrics-url {url} --metrics-url {url}/metrics")),
        Some(8.0)
    );
    assert_eq!(gpus(&vllm(1.0).url, "--set dp=6"), Some(24.0));
}

#[test]
fn timed_another_client_of_the_server_is_flagged() {
    timed(|| {
        let here = Workspace::new();
        let (_simulator, url) = here.simulator("");
        let run = || {
            let said = here.run(&format!("run --url {url} {STEP}")).stdout;
            (figure(&here.rows("run.arrow")[0], "other_traffic_percent"), said)
        };
        assert_eq!(run().0, 0.0);
        let other = format!(
            "run --url {url} --isl 20 --osl 10 --concurrency 4 --duration 30s --warmup 0s --out other.arrow"
        );
        let _other = Process::start_quietly(&mut here.command(&other));
        let (percent, said) = run();
        assert!(percent > 25.0, "{percent}");
        assert_contains(&said, "of the server's tokens were not ours");
    });
}

#[test]
fn sglang_before_1_0_is_read_at_its_old_route_and_its_dp_attention_adds_no_gpus() {
    let info = json!({
        "version": "0.5.9", "api_key": "leaked-secret", "tp_size": 8, "pp_size": 1, "dp_size": 8, "enable_dp_attention": true,
        "mem_fraction_static": 0.85, "disable_radix_cache": true, "chunked_prefill_size": 8192, "kv_cache_dtype": "auto",
        "quantization": null, "speculative_algorithm": "EAGLE",
    });
    let models = json!({ "data": [{ "id": "m", "owned_by": "sglang" }] });
    let server = Mock::start_with(
        |server| server.routes = [("/v1/models", models), ("/get_server_info", info)].into(),
        |_, reply| reply.steady(10, 2),
    );
    let here = Workspace::new();
    assert_contains(
        &here.run(&format!("run --url {} {STEP}", server.url)).stderr,
        "--enable-metrics",
    );
    let row = here.rows("run.arrow").remove(0);
    let settings = [
        "tp",
        "pp",
        "dp",
        "gpus",
        "prefix_caching",
        "chunked_prefill_enabled",
        "kv_quantization",
        "spec_decoding",
    ];
    assert_eq!(
        json!(settings.map(|column| &row[column])),
        json!([8, null, 8, 8, false, true, null, "EAGLE"])
    );
    assert_eq!(row["server_queue_mean"], Value::Null);
    assert!(!row.to_string().contains("leaked-secret"));
}
