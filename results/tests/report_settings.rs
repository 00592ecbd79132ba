//! What other tools' reports say of their deployments, workloads and failures. Whatever of that is
//! not read must be named in a warning.

use serde_json::{Value as Json, json};
use servescope_results::formats::import::{self, Topic, duplicates};
use servescope_results::{Config, Dataset, Field, Table};

macro_rules! fixture {
    ($name:literal) => {
        include_str!(concat!("fixtures/", $name))
    };
}

const SWEPT_RUN: &str = fixture!("reports/vllm-sweep-run.json");

fn table(text: &str) -> Table {
    import::read(text.into()).unwrap().table
}

fn dataset(text: &str) -> Dataset {
    Dataset::new(table(text), Config::default())
}

/// The report with these top-level fields added or replaced.
fn with(report: &str, fields: Json) -> String {
    let mut report: Json = serde_json::from_str(report).unwrap();
    report.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    report.to_string()
}

/// `facts` is "column=value; column=value", of the first row.
#[track_caller]
fn assert_facts(text: &str, facts: &str) {
    let dataset = dataset(text);
    for (key, expected) in facts.split("; ").map(|fact| fact.split_once('=').unwrap()) {
        assert_eq!(dataset.column(key).unwrap().value(0).to_string(), expected, "{key}");
    }
}

fn distinct(dataset: &Dataset, field: Field) -> usize {
    dataset.labels_of(field).names().len() - 1
}

/// Every warning but the one about figures without a column.
fn warnings(text: &str) -> String {
    let (_, warnings) = import::read_with_warnings(text.into()).unwrap();
    warnings.iter().filter(|warning| !warning.is_minor()).map(ToString::to_string).collect()
}

#[track_caller]
fn assert_warns(text: &str, part: &str) {
    assert!(warnings(text).contains(part), "{:?} lacks {part:?}", warnings(text));
}

#[test]
fn every_swept_parameter_makes_another_deployment_or_workload() {
    assert_facts(SWEPT_RUN, "max_num_seqs=64; tp=1; other_settings=; workload=~1024/~128");
    assert_eq!(warnings(SWEPT_RUN), "");
    let graphs = |sizes: &[u32]| json!({ "cudagraph_capture_sizes": sizes });
    for (key, values, parted) in [
        ("tensor-parallel-size", [json!(2), json!(4)], Field::Deployment),
        ("max_num_batched_tokens", [json!(2048), json!(8192)], Field::Deployment),
        ("max_model_len", [json!("8k"), json!("32k")], Field::Deployment),
        ("enforce_eager", [json!(true), json!(false)], Field::Deployment),
        ("kv_cache_dtype", [json!("auto"), json!("fp8")], Field::Deployment),
        (
            "compilation_config",
            [graphs(&[1, 2, 4, 8, 16]), graphs(&[1, 2, 4, 8, 32])],
            Field::Deployment,
        ),
        ("temperature", [json!(0), json!(1)], Field::Deployment),
        ("random-input-len", [json!(1000), json!(1100)], Field::WorkloadName),
        ("random_range_ratio", [json!(0), json!(0.5)], Field::WorkloadName),
        ("dataset_path", [json!("/data/a.jsonl"), json!("/data/b.jsonl")], Field::WorkloadName),
    ] {
        let base = SWEPT_RUN.replace(", \"tensor_parallel_size\": 1", "");
        let runs = dataset(&values.map(|value| with(&base, json!({ key: value }))).join("\n"));
        let counts = [Field::Deployment, Field::WorkloadName].map(|f| (f, distinct(&runs, f)));
        assert!(counts.iter().all(|&(field, n)| n == 1 + usize::from(field == parted)), "{key}");
    }
}

#[test]
fn a_sweeps_figures_seeds_and_keys_part_no_deployment() {
    let run = |n: u32| {
        let fields = json!({
            "run_number": n, "seed": n, "api_key": format!("hush{n}"), "rtfx": n, "std_ttft_ms": n,
            "max_output_tokens_per_s": n, "max_concurrent_requests": n, "ttfts": [n],
            "spec_decode_num_drafts": n, "probe_failed": n,
        });
        with(SWEPT_RUN, fields)
    };
    assert_facts(&run(1), "other_settings=");
    assert_warns(&run(1), "left out: api_key.");
    let speculative =
        json!({ "speculative_config": { "method": "eagle", "num_speculative_tokens": 3 } });
    assert_facts(
        &with(SWEPT_RUN, speculative),
        "spec_decoding=eagle; other_settings=speculative_config.method=eagle speculative_config.num_speculative_tokens=3",
    );
    let pcp = json!({ "tensor_parallel_size": 4, "prefill_context_parallel_size": 2 });
    assert_facts(&with(SWEPT_RUN, pcp), "gpu_count=8");
}

#[test]
fn a_sweeps_warm_up_is_no_result() {
    let warm_up = with(SWEPT_RUN, json!({ "run_number": -1 }));
    let alone = import::read(warm_up.clone().into()).unwrap_err().to_string();
    assert!(alone.contains("the warm-up of a vLLM sweep"), "{alone}");
    let both = format!("[{warm_up}, {SWEPT_RUN}]");
    assert_eq!(table(&both).len(), 1);
    assert_warns(&both, "warm-up runs are no results");
}

#[test]
fn metadata_fills_its_column_or_tells_deployments_apart() {
    let metadata = json!({
        "tensor_parallel_size": "8", "pp": "2", "cluster": "hera", "label": "new",
        "batch-wait-ms": "5", "max_model_len": "8192", "run_id": "7", "api_key": "hush",
        "precision": "fp8", "dtype": "bfloat16",
        "request_rate": 4, "burstiness": 0.5, "spec_decode_acceptance_rate": 61.5,
    });
    let report = with(fixture!("tools/vllm.json"), metadata);
    assert_facts(
        &report,
        "gpu_count=16; workload=~1024/~128, burstiness 0.5; spec_decoding=unnamed; server_spec_acceptance_percent=61.5",
    );
    assert_facts(
        &report,
        "max_seq_len=8192; precision=fp8; other_settings=batch_wait_ms=5 cluster=hera dtype=bfloat16",
    );
    assert_warns(&report, "left out: api_key, label, run_id.");
}

#[test]
fn metadata_that_bears_on_the_gpu_count_states_it_or_makes_it_unknown() {
    let (doubt, conflict) = ("the GPU count is unknown", "these fields disagree");
    for (metadata, gpus, warning) in [
        (json!({ "replicas": "2" }), "", doubt),
        (json!({ "num-replicas": 2 }), "", doubt),
        (json!({ "prefill_workers": "1" }), "", doubt),
        (json!({ "kv_transfer_config": r#"{"kv_role": "kv_both"}"# }), "", doubt),
        (json!({ "kv_transfer_config": { "kv_role": "kv_both" } }), "", doubt),
        (json!({ "gpus": "many" }), "", doubt),
        (json!({ "num_gpus": "2" }), "", doubt),
        (json!({ "num_gpus": "8", "nodes": "2" }), "", doubt),
        (json!({ "tensor_parallel_size": "8" }), "", conflict),
        (json!({ "TP": "8" }), "", conflict),
        (json!({ "data-parallel-size": "2", "data_parallel_size": "4" }), "", conflict),
        (json!({ "gpus": "8", "total_gpus": "16" }), "", conflict),
        (json!({ "num_gpus": "8" }), "8", ""),
        (json!({ "replicas": "2", "gpus": "8" }), "8", ""),
        (json!({ "replicas": "1", "tensor_parallel_size": 4 }), "4", ""),
        (json!({ "gpu": "H200", "num_gpu_blocks_override": "9", "node": "a" }), "4", ""),
    ] {
        for report in [fixture!("tools/vllm.json"), SWEPT_RUN] {
            let plain = with(report, json!({ "tp": "4", "tensor_parallel_size": null }));
            let report = with(&plain, metadata.clone());
            assert_facts(&report, &format!("gpu_count={gpus}"));
            assert_warns(&report, warning);
            assert_eq!(warnings(&report).is_empty(), warning.is_empty(), "{metadata}");
            assert_eq!(distinct(&dataset(&(plain + &report)), Field::Deployment), 2, "{metadata}");
        }
    }
}

#[test]
fn a_key_that_a_report_repeats_is_named() {
    let report = fixture!("tools/vllm.json").replacen('{', r#"{"tp": 2, "tp": 4, "#, 1);
    assert_warns(&report, "only the last was read: tp");
}

#[test]
fn a_tables_gpu_count_is_its_gpu_count() {
    let csv = |cells| format!("output_tok/sec,tp,gpus,gpu_count\n800,{cells}\n");
    for (cells, facts, warning) in [
        ("2,,8", "gpu_count=8; output_tok/sec/gpu=100", ""),
        (",8,8.0", "gpu_count=8", ""),
        ("2,,", "gpu_count=2", ""),
        ("2,4,8", "gpu_count=; other_settings=gpu_count=8 gpus=4", "disagree"),
        ("2,,many", "gpu_count=", "no whole number"),
    ] {
        assert_facts(&csv(cells), facts);
        assert_warns(&csv(cells), warning);
        assert_eq!(warnings(&csv(cells)).is_empty(), warning.is_empty(), "{cells}");
    }
    assert_facts(r#"{"model": "m", "output_tok/sec": 8, "GPU count": 4}"#, "gpu_count=4");
}

#[test]
fn columns_named_like_computed_ones_are_said_to_be_unused() {
    let csv = "itl_median,model,interactivity,Error rate,rack\n10,m,7,1,a\n";
    assert_facts(csv, "interactivity=100");
    assert_warns(csv, "computes these columns itself: Error rate, interactivity.");
    assert_warns(csv, "unknown: rack.");
}

#[test]
fn a_time_since_1970_is_read_in_the_unit_that_its_size_tells() {
    let red_hat =
        |time| format!("intended concurrency,ttft_median,guidellm_start_time_ms\n8,1,{time}");
    for time in ["1798185068.5", "1798185068500", "1798185068500000"] {
        let json = format!(r#"{{"ttft_median": 1, "started_at": {time}}}"#);
        for text in [red_hat(time), json] {
            assert_facts(&text, "started_at=2026-12-25T07:51:08.500Z");
        }
    }
    assert_facts(&red_hat("0"), "started_at=");
}

#[test]
fn a_report_with_300_000_unknown_keys_gives_a_short_warning_or_is_refused() {
    let report = |value: Json| {
        let keys = (0..300_000).map(|number| (format!("k{number}"), value.clone()));
        import::read_with_warnings(with(fixture!("tools/vllm.json"), keys.collect()).into())
    };
    assert!(report(json!(2)).unwrap().1[0].to_string().ends_with("and 299990 more"));
    let error = report(json!("x")).unwrap_err().to_string();
    assert!(error.contains("one of over 200 settings"), "{error}");
}

#[test]
fn conversations_keep_their_concurrency_and_turns() {
    for report in
        [fixture!("reports/vllm-multi-turn.json"), fixture!("reports/vllm-multi-turn.txt")]
    {
        assert_facts(
            report,
            "concurrency=4; turns=3; successful_requests=60; ttft_median=80; output_tok/sec=256; \
             workload=~1024/~128, 500 ms between turns, 3 turns",
        );
        assert_eq!(warnings(report), "");
    }
}

#[test]
fn sglangs_account_of_its_server_tells_deployments_apart() {
    let runs = dataset(fixture!("reports/sglang-settings.jsonl"));
    assert_eq!(distinct(&runs, Field::Deployment), 3);
    assert!(runs.table().rows().all(|row| row.number(Field::GpuCount) == Some(8.0)));
    let router = fixture!("reports/sglang-router.jsonl");
    assert_facts(router, "model=m; version=SGLang-0.5.6; prefill_gpus=2; gpu_count=4");
    let one_worker = json!({ "server_info": { "tp_size": 4, "disaggregation_mode": "prefill" } });
    assert_facts(&with(router, one_worker), "tp=4; gpu_count=");
}

#[test]
fn every_worker_of_a_large_sglang_router_is_counted() {
    let workers = |count: usize| vec![json!({ "tp_size": 2 }); count];
    let router = json!({ "server_info": { "prefill": workers(6), "decode": workers(9) } });
    assert_facts(
        &with(fixture!("reports/sglang-router.jsonl"), router),
        "prefill_gpus=12; decode_gpus=18; gpu_count=30",
    );
}

#[test]
fn an_unknown_setting_is_named_where_it_alone_parts_two_sglang_servers() {
    let run = |tp: u32, is_new: bool, port: u32| {
        let server = json!({ "tp_size": tp, "enable_new_kernel": is_new, "port": port });
        let fields = json!({ "server_info": server, "errors": vec![""; 100] });
        with(fixture!("reports/sglang-router.jsonl"), fields)
    };
    assert_eq!(warnings(&[run(4, false, 1), run(4, false, 2), run(8, true, 1)].join("\n")), "");
    assert_warns(&[run(4, false, 1), run(4, true, 2)].join("\n"), "differ in enable_new_kernel.");

    let of_file = |text: String| import::read_with_warnings(text.into()).unwrap().1.remove(0);
    let mut warning = of_file(run(4, false, 1));
    assert!(warning.is_minor() && warning.to_string().ends_with(": enable_new_kernel"));
    warning.join(&of_file(run(4, true, 1)));
    assert!(!warning.is_minor());
}

#[test]
fn sglangs_failures_are_counted_or_said_to_be_unknown() {
    let (report, console) =
        (fixture!("reports/sglang-router.jsonl"), fixture!("reports/sglang-console.txt"));
    assert_warns(report, "does not say how many requests failed");
    let errors = [[""; 100], ["Service Unavailable"; 100]].concat();
    let detailed = with(report, json!({ "errors": errors }));
    assert_facts(&detailed, "errored_requests=100");
    assert_facts(console, "errored_requests=160; model=org/m; workload=1000/1000");
    for failing in [&detailed, console] {
        assert!(!dataset(failing).is_valid(0) && warnings(failing).is_empty());
    }
    // This data set has a size of its own, whatever `num_prompts` is.
    let shared_prefix = "dataset_name='generated-shared-prefix', gsp_num_groups=8, \
        extra_request_body='{\"n\": 2, \"model\": 1}', lora_name=['a', 'b']";
    let console = console.replace("dataset_name='random'", shared_prefix);
    assert_facts(
        &console,
        "errored_requests=; workload=~1024/~1024, generated-shared-prefix, gsp_num_groups=8",
    );
    assert_warns(&console, "left out: extra_request_body, lora_name.");
}

#[test]
fn inferencex_output_is_multiplied_by_the_gpus_that_it_was_divided_by() {
    let report = fixture!("reports/inferencex-2025-11-disaggregated.json");
    assert_facts(
        report,
        "output_tok/sec=20000; total_tok/sec=180000; prefill_gpus=24; decode_gpus=16",
    );
    let all_divided_alike = with(report, json!({ "input_tput_per_gpu": 3250 }));
    assert_facts(&all_divided_alike, "output_tok/sec=50000; decode_gpus=");
    let no_whole_split = with(report, json!({ "input_tput_per_gpu": 6500 }));
    assert_facts(&no_whole_split, "output_tok/sec=; gpus=40");
    assert_warns(&no_whole_split, "how many GPUs decoded");
}

#[test]
fn inferencex_agentic_rows_give_their_load_latencies_failures_and_settings() {
    let report = fixture!("reports/inferencex-agentic-flat.json");
    assert_facts(
        report,
        "concurrency=32; itl_median=20; chunk_gap_median=; request_latency_median=11; \
         errored_requests=100; output_tok/sec=400; workload=agentic-coding",
    );
    assert!(!dataset(report).is_valid(0));
    let later = json!({
        "num_prefill_gpu": 4, "num_decode_gpu": 8, "offloading": "cpu", "dcp_size": 1,
        "num_requests_total": 100, "mean_tpot": 0.021, "recipe_fingerprint": "ab12",
    });
    let later = with(report, later);
    assert_facts(&later, "output_tok/sec=1200; other_settings=offloading=cpu; errored_requests=");
    assert_warns(&later, "left out: recipe_fingerprint.");
}

#[test]
fn red_hats_table_counts_every_gpu_or_none() {
    let (replicas, dp) =
        (fixture!("reports/red-hat-replicas.csv"), fixture!("reports/red-hat-dp.csv"));
    assert_facts(replicas, "gpu_count=16; other_settings=replicas=4 router_config=round-robin");
    assert_facts(
        &dp.replace(",t,", ",registry.example/team/vllm:v0.24,"),
        "gpu_count=8; run_id=5d4cbe12-c876-4946-8264-6d1bfb612f67; launch_image=vllm:v0.24; \
         started_at=2026-12-25T07:51:08.989Z; request_type=chat_completions; \
         source_tool=GuideLLM 0.5.4; workload=64/32, sharegpt",
    );
    assert_eq!(warnings(replicas) + &warnings(dp), "");
    for (from, to, gpus) in [
        (",4,0,0,round", ",4.0,0.0,0.0,round", "16"),
        ("tp: 4", "tp: 4; pipeline-parallel-size: 2", "32"),
        (",4,0,0,round", ",4,2,4,round", ""),
        (",4,0,0,round", ",several,0,0,round", ""),
        ("tp: 4", "--tensor-parallel-size=8", ""),
    ] {
        assert_facts(&replicas.replace(from, to), &format!("gpu_count={gpus}"));
    }
}

#[test]
fn a_step_is_one_row_although_red_hat_dates_it_by_its_runs_start() {
    let red_hat = "intended concurrency,output_tok/sec,ttft_median,uuid,guidellm_start_time_ms\n\
                   8,400,100,a,1798185068989\n";
    for (run_id, merged) in [("a", 1), ("b", 0), ("", 0)] {
        let step =
            format!("output_tok/sec,ttft_median,run_id,started_at\n400,100,{run_id},2026-03-01");
        assert_eq!(duplicates::merge(&mut [table(red_hat), table(&step)]), merged, "{run_id}");
    }
}

#[test]
fn aiperfs_and_guidellms_prompts_are_read_or_named() {
    let aiperf = |dataset: Json| {
        with(
            fixture!("tools/genai-perf.json"),
            json!({ "input_config": { "datasets": [dataset] } }),
        )
    };
    let synthetic = aiperf(json!({
        "name": "main", "prompts": { "isl": { "mean": 100 }, "osl": { "mean": 10 }, "batch_size": 1 },
        "turns": { "mean": 3 }, "prefix_prompts": { "pool_size": 2, "length": 50 },
        "images": { "width": { "mean": 512 } },
    }));
    assert_facts(&synthetic, "workload=100/10, 3 turns, 2 prefixes of 50");
    assert_warns(&synthetic, "left out: datasets.images.width.mean.");
    assert_facts(&aiperf(json!({ "type": "public", "dataset": "sharegpt" })), "workload=sharegpt");
    assert_warns(&with(&synthetic, json!({ "was_cancelled": true })), "was cancelled");

    let guidellm =
        |data| with(fixture!("tools/guidellm.json"), json!({ "args": { "data": [data] } }));
    assert_facts(&guidellm("/home/me/chats.jsonl"), "workload=chats.jsonl");
    assert_warns(&guidellm("prompt_tokens=9,output_tokens=9,delay=0.5"), "left out: data.delay.");
}

#[test]
fn figures_without_a_column_share_one_minor_warning() {
    let figures = json!({ "rtfx": 0.0, "p90_ttft_ms": 1, "mean_queue_ms": 1, "p99_queue_ms": 2 });
    let report = with(fixture!("tools/vllm.json"), figures);
    let (_, warnings) = import::read_with_warnings(report.into()).unwrap();
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert_eq!((warning.topic(), warning.is_minor()), (Topic::UnusedFigures, true));
    assert!(warning.to_string().ends_with("left out: *_queue_ms, rtfx"), "{warning}");
}
