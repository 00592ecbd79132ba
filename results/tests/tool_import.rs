//! Other tools' reports. Each fixture tells of the same made-up run in its tool's own terms.

use proptest::prelude::*;
use servescope_results::formats::codec;
use servescope_results::formats::export;
use servescope_results::formats::import::{self, ImportError, Override, duplicates};
use servescope_results::{Config, Dataset, Field, Filter, Table};

macro_rules! fixtures {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("fixtures/tools/", $name)))),*] };
}

const REPORTS: [(&str, &str); 16] = fixtures![
    "vllm.json",
    "vllm.txt",
    "sglang.jsonl",
    "inferencex.json",
    "guidellm.json",
    "genai-perf.json",
    "aiperf.csv",
    "inference-perf.json",
    "mlperf.txt",
    "red-hat.csv",
    "inferencex-api.json",
    "inferencex-nested.json",
    "genai-bench.json",
    "trtllm-bench.json",
    "trtllm-bench.txt",
    "llm-d.yaml"
];

fn text(name: &str) -> &'static str {
    REPORTS.iter().find(|(fixture, _)| *fixture == name).unwrap().1
}

fn read(text: &str) -> Table {
    import::read(text.into()).unwrap().table
}

#[test]
fn every_tool_gives_the_same_figures_in_our_terms() {
    for (name, text) in REPORTS {
        for saved in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let table = read(&saved);
            for (field, expected) in [
                (Field::OutputThroughput, 400.0),
                (Field::TtftMedian, 100.0),
                (Field::ItlMedian, 20.0),
                (Field::LatencyMedian, 2.08),
            ] {
                let actual = table.row(0).number(field).unwrap_or(0.0);
                assert!(
                    (actual / expected - 1.0).abs() < 1e-3,
                    "{name}: {} is {actual}",
                    field.key()
                );
            }
        }
    }
}

/// The values of some columns in a table's first row, which are empty where it has none.
fn cells<const N: usize>(table: &Table, fields: [Field; N]) -> [String; N] {
    fields.map(|field| table.row(0).value(field).to_string())
}

#[test]
fn gpus_and_failures_are_counted_as_each_tool_means_them() {
    let counts = |name| cells(&read(text(name)), [Field::Gpus, Field::Successes, Field::Errors]);
    // The API states TP × EP for two kinds of worker, where there is one kind on four GPUs.
    assert_eq!(counts("inferencex-api.json"), ["4", "", ""]);
    assert_eq!(counts("inferencex-nested.json"), ["4", "40", "2"]);
    assert_eq!(counts("llm-d.yaml"), ["6", "40", "2"]);
    let columns = [Field::Tp, Field::Version, Field::Duration, Field::OtherSettings];
    for name in ["trtllm-bench.json", "trtllm-bench.txt"] {
        assert_eq!(cells(&read(text(name)), columns), ["2", "1.2.0", "10", "runtime=Pytorch"]);
    }
    assert_eq!(read(&text("trtllm-bench.txt").repeat(2)).len(), 2);
}

#[test]
fn a_latency_with_another_definition_or_statistic_does_not_pass_for_ours() {
    let llmperf = r#"{"num_concurrent_requests": 4, "results_inter_token_latency_s_quantiles_p50": 0.5,
        "results_mean_output_throughput_token_per_s": 9, "results_num_completed_requests_per_min": 30}"#;
    let columns = [Field::ItlMedian, Field::TpotMedian, Field::MeasuredRps];
    assert_eq!(cells(&read(llmperf), columns), ["", "500", "0.5"]);

    let analyze = "Config Name,Concurrency,ISL,Num Dataset Entries,p99 Inter Token Latency (ms)\n\
        org_m_run_config_0,4,200,100,7.5\n\nConfig Name,GPU,p99 GPU Power Usage (W)\norg_m_run_config_0,gpu0,64\n";
    let (table, columns) = (read(analyze), [Field::Model, Field::ItlMedian, Field::ItlP99]);
    assert_eq!((table.len(), cells(&table, columns)), (1, ["org_m", "", "7.5"].map(String::from)));

    let evalscope = |more: &str| {
        let summary =
            r#""Time taken for tests (s)": 5, "Succeed requests": 9, "Number of concurrency": -1"#;
        let table =
            read(&format!(r#"{{{summary}, "Average time per output token (s)": 0.25 {more}}}"#));
        cells(&table, [Field::Concurrency, Field::ItlMean])
    };
    assert_eq!(evalscope(""), ["", "250"]);
    assert_eq!(evalscope(r#", "Average package latency (s)": 0.3"#), ["", ""]);
}

#[test]
fn what_a_report_says_is_kept_and_what_it_does_not_is_null() {
    for (name, facts) in [
        (
            "vllm.json",
            "errored_requests=2 concurrency=8 request_rate= tpot_median= chunk_gap_median=55 ttft_p999=300 backend= isl= started_at=2026-03-01T14:00:00Z",
        ),
        (
            "sglang.jsonl",
            "model=org/NaN version=SGLang-1.0.1 tp=8 attention_dp=8 gpus=8 isl=1000 request_rate=",
        ),
        (
            "inferencex.json",
            "accelerator=GB200 gpus=20 decode_gpus=16 tp= total_tok/sec=4400 successful_requests=",
        ),
        (
            "guidellm.json",
            "concurrency=8 isl=1000 osl=100 tpot_median=20.8 ttft_p1=50 ttft_p999=300 incomplete_requests=8",
        ),
        ("genai-perf.json", "source_tool=GenAI-Perf concurrency=8 isl=1000 errored_requests="),
        ("aiperf.csv", "source_tool=AIPerf concurrency= errored_requests=0"),
        ("inference-perf.json", "concurrency=8 request_rate="),
        ("mlperf.txt", "request_rate=4 concurrency="),
        (
            "red-hat.csv",
            "isl=1000 osl=100 tp=8 concurrency=8 tpot_median=20.8 source_tool=GuideLLM",
        ),
    ] {
        let table = read(text(name));
        for (key, expected) in facts.split(' ').filter_map(|fact| fact.split_once('=')) {
            assert_eq!(
                table.row(0).value(Field::from_key(key).unwrap()).to_string(),
                expected,
                "{name}: {key}"
            );
        }
        assert!(
            !String::from_utf8_lossy(&codec::encode(&table).unwrap()).contains("hush"),
            "{name}"
        );
    }
    assert_eq!(
        read(text("red-hat.csv")).row(1).number(Field::TpotMedian),
        None,
        "it leaves out TTFT"
    );
    let old = text("inference-perf.json").replace("benchmark_time_seconds", "other");
    assert_eq!(read(&old).row(0).number(Field::ItlMedian), None, "it divides by events");
}

#[test]
fn a_mistake_names_its_place() {
    for (file, message) in [
        (
            format!("{0}{0}", text("vllm.json"))
                .replacen("2080.0", "\"slow\"", 2)
                .replacen("\"slow\"", "1", 1),
            "line 2, column median_e2el_ms: \"slow\" is not a number",
        ),
        (text("guidellm.json")[..300].to_owned(), "cut short"),
        (text("vllm.txt")[..300].to_owned(), "line 2: the report that begins here is cut short"),
        (text("aiperf.csv").replace("21.00", "fast"), "line 3, column inter_token_latency/avg"),
        (text("vllm.json").to_owned() + "{}", "line 2: this is no report of vllm bench"),
        (
            "[{\"model\": \"a\", \"ttft_median\": 1},\n{\"ttft_median\": \"12ms\"}]".to_owned(),
            "line 2, column ttft_median",
        ),
        ("[".repeat(100_000), "unreadable JSON"),
        (
            "{\"metadata\": {\"request_start_ns\": 1}}".to_owned(),
            "Import profile_export_aiperf.json",
        ),
    ] {
        let error = import::read(file.into()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn one_run_in_two_reports_is_one_row_and_repeats_stay_apart() {
    let (json, console) = (read(text("vllm.json")), read(text("vllm.txt")));
    let mut tables = [console.clone(), json.clone(), json.clone()];
    assert_eq!(duplicates::merge(&mut tables), 2);
    let row = tables[0].row(0);
    assert_eq!(
        (row.text(Field::Model), row.number(Field::OutputThroughput)),
        (Some("org/model"), Some(400.123456))
    );

    let unrelated =
        ["model,concurrency,itl_median\nm,8,10", "model,accelerator,ttft_p99\nm,H100,900"]
            .map(read);
    assert_eq!(duplicates::merge(&mut { unrelated }), 0);
    let twice = Table::concat(&[json.clone(), json.clone()]);
    assert_eq!(duplicates::merge(&mut [json.clone(), twice.clone(), twice]), 3);
    let later = read(&text("vllm.json").replace("-140000", "-150000"));
    let labelled = ["a", "b"].map(|version| {
        let mut table = console.clone();
        Override::new("version", version).unwrap().apply(&mut table);
        table
    });
    assert_eq!(
        (duplicates::merge(&mut [json, later]), duplicates::merge(&mut { labelled })),
        (0, 0)
    );
}

#[test]
fn spellings_meet_in_one_filter_value_and_unstated_lengths_still_part_workloads() {
    let csv = "accelerator,backend,ttft_median,prompt_token_count_mean\nNVIDIA H200,vLLM,1,920\nh200,vllm,1,1010\nmi300x,trt,1,7400\n";
    let dataset = Dataset::new(read(csv), Config::default());
    assert_eq!(dataset.labels_of(Field::Accelerator).names()[1..], ["H200", "mi300x"]);
    assert_eq!(dataset.labels_of(Field::WorkloadName).names()[1..], ["~1024/?", "~8192/?"]);
    for (column, value, rows) in [
        ("accelerator", "h200", &[0, 1][..]),
        ("accelerator", "MI300X", &[2]),
        ("backend", "TensorRT-LLM", &[2]),
    ] {
        assert_eq!(Filter::default().only(column, value).rows(&dataset), rows);
    }
}

#[test]
fn keys_among_a_servers_arguments_are_not_stored() {
    let table = read(
        "model,ttft_median,runtime_args\nm,1,HF_TOKEN=k1 --api-key k2 k3 --tp 8 --tokenizer t",
    );
    assert_eq!(
        table.row(0).text(Field::ServerArgs),
        Some("HF_TOKEN=*** --api-key *** *** --tp 8 --tokenizer t")
    );
}

#[test]
fn a_small_file_that_expands_to_gigabytes_is_refused() {
    let mut table = Table::with_len(3000);
    let notes = servescope_results::model::table::Labels::from_indices(
        std::iter::repeat_n(0, 3000),
        ["x".repeat(1 << 20)],
    );
    table.insert("notes", notes.into()).unwrap();
    let error = import::read(codec::encode_compact(&table).unwrap()).unwrap_err();
    assert!(error.to_string().contains("expands to over 2 GiB"), "{error}");
}

fn survives(file: Vec<u8>) -> Result<(), TestCaseError> {
    match import::read(file) {
        Err(ImportError::Line { line, .. } | ImportError::Cell { line, .. }) => {
            prop_assert!(line > 0)
        }
        Err(error) => prop_assert!(!error.to_string().is_empty()),
        Ok(imported) => {
            let dataset = Dataset::new(imported.table, Config::default());
            let again = codec::decode(codec::encode(dataset.stored()).unwrap()).unwrap();
            prop_assert_eq!(again.len(), dataset.len());
        }
    }
    Ok(())
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_report_gives_rows_or_a_reason(
        report in 0..REPORTS.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, "[-0-9e.é\\\\\\[\\]{}\",:;()\n ]{0,4}|NaN|1e999|null"), 1..4),
    ) {
        let mut file = REPORTS[report].1.as_bytes().to_vec();
        for (at, removed, added) in edits {
            let at = at.index(file.len() - removed);
            file.splice(at..at + removed, added.bytes());
        }
        survives(file)?;
    }

    #[test]
    fn damaged_parquet_gives_rows_or_a_reason(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        static FILE: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| export::parquet::encode(&read(text("red-hat.csv"))).unwrap());
        let mut file = FILE.clone();
        for (at, byte) in edits {
            let at = at.index(file.len());
            file[at] = byte;
        }
        survives(file)?;
    }
}

#[test]
fn a_file_of_no_known_tool_is_told_every_tool_that_is_known() {
    let message = import::read("city,population\nOslo,700000\n".into()).unwrap_err().to_string();
    let tools = "GuideLLM, vLLM, SGLang, AIPerf, GenAI-Perf, inference-perf, InferenceX, MLPerf, \
                 LLMPerf, EvalScope, trtllm-bench, genai-bench, llm-d-benchmark or lm-evaluation-harness";
    assert!(message.ends_with(&format!("or to be the report of {tools}")), "{message}");
}
