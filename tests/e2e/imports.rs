//! Other tools' real files and whole folders, and our columns as JSON and Parquet.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Browser, Workspace, assert_contains, repository, shared};

const EXPECTED_COLUMNS: [&str; 5] =
    ["concurrency", "output_tok/sec", "ttft_median", "itl_median", "successful_requests"];
const PEERS: [(&str, usize); 5] = [
    ("aiperf-0.13.0", 5),
    ("guidellm-0.5.4", 4),
    ("guidellm-0.8.1", 6),
    ("inference-perf-0.7.0", 6),
    ("vllm-bench-0.1.0", 11),
];

fn import(here: &Workspace, path: &Path) -> (Vec<Value>, String) {
    let output = Workspace::output(here.command("import --out all.arrow --overwrite").arg(path));
    assert_eq!(output.status, 0, "{}", output.stderr);
    (here.rows("all.arrow"), output.stderr)
}

fn fixture(here: &Workspace, name: &str, copy: &str) -> String {
    here.write(copy, std::fs::read(repository("results/tests/fixtures/tools").join(name)).unwrap());
    here.path(copy).display().to_string()
}

#[test]
#[ignore = "needs ../shared"]
fn every_real_file_gives_its_expected_values() {
    let here = Workspace::new();
    for folder in PEERS
        .map(|(peer, _)| format!("peer-output/{peer}"))
        .into_iter()
        .chain(["corpus".to_owned()])
    {
        let folder = shared(&folder);
        for expected in csv::Reader::from_path(folder.join("expected.csv")).unwrap().into_records()
        {
            let expected = expected.unwrap();
            let (rows, _) = import(&here, &folder.join(&expected[0]));
            assert_eq!(rows.len().to_string(), expected[1], "{}", &expected[0]);
            for (column, cell) in
                EXPECTED_COLUMNS.iter().zip(expected.iter().skip(2)).filter(|_| !rows.is_empty())
            {
                let (actual, wanted) = (rows[0][column].as_f64(), cell.parse::<f64>().ok());
                let agrees =
                    actual.zip(wanted).map_or(actual == wanted, |(a, b)| (a - b).abs() < 1e-4);
                assert!(agrees, "{}: {column} is {actual:?}, not {wanted:?}", &expected[0]);
            }
        }
    }
}

#[test]
fn a_folder_of_every_tools_reports_gives_the_runs_of_its_files_and_counts_a_copy_once() {
    let here = Workspace::new();
    // vLLM's log is of the same run as its JSON, with figures rounded to two decimals.
    let throughput = |row: &Value| row["output_tok/sec"].as_f64().map(|rate| format!("{rate:.2}"));
    let mut throughputs = BTreeSet::new();
    for file in repository("results/tests/fixtures/tools").read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        fixture(&here, &name, &format!("old/copies/{name}"));
        let (rows, _) = import(&here, Path::new(&fixture(&here, &name, &format!("old/{name}"))));
        assert!(rows.iter().any(|row| row["output_tok/sec"].is_number()), "{name}");
        throughputs.extend(rows.iter().map(throughput));
    }
    let (with_copies, _) = import(&here, &here.path("old"));
    assert_eq!(BTreeSet::from_iter(with_copies.iter().map(throughput)), throughputs);
    std::fs::remove_dir_all(here.path("old/copies")).unwrap();
    assert_eq!(import(&here, &here.path("old")).0.len(), with_copies.len());
}

#[test]
#[ignore = "needs ../shared"]
fn a_tools_whole_folder_counts_nothing_twice() {
    let here = Workspace::new();
    for (peer, runs) in PEERS {
        let folder = shared(&format!("peer-output/{peer}"));
        let (rows, said) = import(&here, &folder);
        assert_eq!(rows.len(), runs, "{said}");
        assert!(
            rows.iter()
                .all(|row| row["concurrency"].is_number() || row["request_rate"].is_number())
        );
    }
}

#[test]
fn a_folder_names_what_it_passes_over_and_a_bad_file_stops_it() {
    let here = Workspace::new();
    fixture(&here, "vllm.json", "old/a.json");
    fixture(&here, "vllm.txt", "old/a.log");
    here.write("old/records.jsonl", r#"{"metadata": {"request_start_ns": 1}}"#);
    here.write("old/settings.json", r#"{"colour": "red"}"#);
    let said = here.run("import old --set accelerator=H200 --out a.arrow").stderr;
    for part in [
        "records.jsonl: AIPerf's per-request records",
        "settings.json: it is no result",
        "no gpus, backend, version, isl, osl",
    ] {
        assert_contains(&said, part);
    }
    here.run("import old/a.json --out a.arrow --append");
    assert_eq!(here.rows("a.arrow old/a.json").len(), 1);
    assert_contains(
        &here.refusal("import old/records.jsonl --out b.arrow"),
        "Import profile_export_aiperf.json",
    );

    here.write("old/cut.json", &here.read("old/a.json")[..99]);
    assert_contains(&here.refusal("import old --out b.arrow"), "cut.json: line 1: unreadable JSON");
    assert_contains(
        &here.run("import old --out b.arrow --skip-bad").stderr,
        "left out old/cut.json",
    );
}

#[test]
fn a_vllm_sweeps_folder_gives_each_measured_run_once_and_each_warning_once() {
    let here = Workspace::new();
    let report = repository("results/tests/fixtures/reports/vllm-sweep-run.json");
    let report: Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    for (sequences, throughput) in [(64, 640), (128, 1280)] {
        let run = |number: i32| {
            let mut run = report.clone();
            run["run_number"] = number.into();
            run["max_num_seqs"] = sequences.into();
            run["output_throughput"] = (throughput + number).into();
            run["api_key"] = "hush".into();
            run
        };
        let files = [
            ("warmup", run(-1)),
            ("run=0", run(0)),
            ("run=1", run(1)),
            ("summary", vec![run(0), run(1)].into()),
        ];
        for (name, json) in files {
            here.write(&format!("sweep/{sequences}/{name}.json"), json.to_string());
        }
    }
    here.write("sweep/summary.csv", ",tokenizer_id,output_throughput,run_number\n0,m,640,0\n");
    let (rows, said) = import(&here, &here.path("sweep"));
    let runs = rows.iter().map(|row| format!("{} {}", row["max_num_seqs"], row["output_tok/sec"]));
    assert_eq!(Vec::from_iter(runs), ["128 1280.0", "128 1281.0", "64 640.0", "64 641.0"]);
    for part in ["warmup.json: the warm-up of a vLLM sweep", "summary.csv: the table of a vLLM"] {
        assert_contains(&said, part);
    }
    assert_eq!(said.matches("and 5 more: these settings were left out: api_key.").count(), 1);
    assert!(!said.contains("hush") && !rows[0].to_string().contains("hush"));
}

#[test]
fn a_comparison_across_tools_says_that_it_is_one() {
    let here = Workspace::new();
    for (tool, version) in [("guidellm.json", "a"), ("genai-perf.json", "b")] {
        fixture(&here, tool, tool);
        here.run(&format!("import {tool} --set version={version} --out all.arrow --append"));
    }
    assert_contains(
        &here.run("compare all.arrow --baseline a --candidate b").stdout,
        "This compares across tools (GuideLLM against GenAI-Perf)",
    );
}

#[test]
fn json_and_parquet_give_every_value_back_also_through_data_frames() {
    let here = Workspace::new();
    here.run("export examples --out all.json");
    here.run("export examples --format parquet --out all.parquet");
    let script = "import polars, pandas\n\
        polars.read_parquet('all.parquet').write_parquet('zstd.parquet')\n\
        polars.read_parquet('all.parquet').write_ipc('zstd.feather', compression='zstd')\n\
        pandas.read_parquet('all.parquet').to_parquet('gzip.parquet', compression='gzip')\n";
    let mut python = Command::new(repository(".tools/python/bin/python"));
    assert!(python.current_dir(here.path("")).args(["-c", script]).status().unwrap().success());
    let expected = here.rows("examples --no-config");
    for name in ["all.json", "all.parquet", "zstd.parquet", "zstd.feather", "gzip.parquet"] {
        assert!(import(&here, &here.path(name)).0 == expected, "{name}");
    }
}

#[tokio::test]
async fn one_page_works_offline_opens_its_default_view_and_takes_reports_with_a_form() {
    let here = Workspace::new();
    here.write(
        "mine.toml",
        "title = 'Ours </script>'\ndefault_view = 'view=explore&backend=rhaiis'",
    );
    here.run("site examples --config mine.toml --out report.html");
    here.run("site examples --config mine.toml --out report.html");
    here.write("blog.html", "my blog");
    assert_contains(&here.refusal("site examples --out blog.html"), "not a servescope page");

    let browser = Browser::open(&format!("file://{}", here.path("report.html").display())).await;
    browser.sees("h1", "Ours </script>").await;
    browser.sees(".tally", " of 100 runs").await;
    assert!(browser.coloured_pixels().await > 100);

    browser.click("Clear").await;
    browser.click("Data").await;
    here.run("export examples --format parquet --out same.parquet");
    let files = [
        fixture(&here, "vllm.json", "a.json"),
        fixture(&here, "vllm.txt", "a.txt"),
        here.path("same.parquet").display().to_string(),
    ];
    browser.find("input[type=file]").await.send_keys(&files.join("\n")).await.unwrap();
    browser.sees(".notice", "Added 1 run from this computer").await;
    browser.find("input[name=accelerator]").await.send_keys("nvidia h200").await.unwrap();
    browser.find("input[name=gpus]").await.send_keys("4").await.unwrap();
    browser.click("Apply").await;
    browser.click("Explore").await;
    browser.filter("Model", &["org/model"]).await;
    browser.sees(".runs tbody tr", "H200 org/model").await;
    browser.sees(".runs tbody tr", "~1024/~128 4 8").await;
}

#[tokio::test]
async fn the_dashboard_names_the_columns_that_it_does_not_understand() {
    let here = Workspace::new();
    here.run("site examples --out report.html");
    here.write("mine.csv", "model,output_tok/sec,cold start\nm,90,50\n");
    let browser = Browser::open(&format!("file://{}", here.path("report.html").display())).await;
    browser.click("Data").await;
    let file = here.path("mine.csv").display().to_string();
    browser.find("input[type=file]").await.send_keys(&file).await.unwrap();
    browser.sees(".own-file .notice", "these columns are unknown: cold start.").await;
}

#[test]
fn completions_know_the_flags() {
    assert_contains(&Workspace::new().run("completions bash").stdout, "--fail-on-regression");
}
