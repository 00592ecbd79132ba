//! Tables, reports and prompts in the forms that people have them in.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Mock, Workspace, assert_contains, figure, repository};

fn python(here: &Workspace, script: &str) {
    let mut python = Command::new(repository(".tools/python/bin/python"));
    assert!(python.current_dir(here.path("")).args(["-c", script]).status().unwrap().success());
}

#[test]
fn import_prints_its_mapping_and_the_flags_that_it_asks_for_work() {
    let here = Workspace::new();
    here.write("t.csv", "GPU,Users,Output tok/s,Wait's TTFT,TTFT_ms\nH100,8,90,1,50\n");
    let refusal = here.refusal("import t.csv --out t.arrow");
    assert_contains(&refusal, "\"TTFT_ms\" does not say which statistic it is");
    assert_contains(&refusal, "--column 'TTFT_ms=ttft_mean:ms'");
    assert!(!here.path("t.arrow").exists());

    let said = here.run("import t.csv --column TTFT_ms=ttft_mean:ms --out t.arrow").stderr;
    assert_contains(&said, "Output tok/s → output_tok/sec");
    assert_contains(&said, "look like measurements, but no answer uses them: Wait's TTFT");
    assert_eq!(figure(&here.rows("t.arrow")[0], "ttft_mean"), 50.0);
    let misspelt = "import t.csv --column TTFT_ms=none --column User=tp --out u.arrow";
    assert_contains(&here.refusal(misspelt), "no table has the heading \"User\". Nearest: Users");
}

#[test]
fn a_workbook_gives_every_sheet_with_its_merged_cells_and_its_dates() {
    let here = Workspace::new();
    python(
        &here,
        "import datetime, openpyxl\n\
         book = openpyxl.Workbook()\n\
         for sheet, gpu in [(book.active, 'H100'), (book.create_sheet('Newer'), 'B200')]:\n \
             day = datetime.datetime(2026, 3, 1)\n \
             for row in [['Our runs'], [], ['GPU', 'Date', 'Users', 'Output tok/s'], [gpu, day, 1, 90.5], [None, day, 8, 600]]: sheet.append(row)\n \
             sheet.merge_cells('A4:A5')\n\
         book.save('t.xlsx')\n",
    );
    let rows = here.rows("t.xlsx");
    let cells =
        |row: &Value| json!([row["accelerator"], row["output_tok/sec"], row["other_settings"]]);
    let expected = [("H100", 90.5), ("H100", 600.0), ("B200", 90.5), ("B200", 600.0)];
    assert_eq!(
        Vec::from_iter(rows.iter().map(cells)),
        expected.map(|(gpu, it)| json!([gpu, it, null]))
    );
    assert_eq!(rows[3]["started_at"], "2026-03-01T00:00:00Z");
}

#[test]
fn a_workbook_says_what_it_does_not_show() {
    let here = Workspace::new();
    python(
        &here,
        "import openpyxl\n\
         book = openpyxl.Workbook()\n\
         for sheet in [book.active, book.create_sheet('Old')]:\n \
             for row in [['Version', 'Users', 'Output tok/s', 'Median ITL (ms)', 'Error rate (%)'], [0.1, 8, '=2*45', 20, 0.25]]: sheet.append(row)\n\
         book.active['E2'].number_format = '0%'\n\
         book.active.append([0.2, 8, 90, 20, 0.8])\n\
         sheet.sheet_state = 'hidden'\n\
         book.save('t.xlsx')\n",
    );
    let said = here.run("import t.xlsx --out t.arrow").stderr;
    for warning in ["hidden sheets", "formulas have no saved value", "0.10 as the number 0.1"] {
        assert_contains(&said, warning);
    }
    let [row, unformatted] = &here.rows("t.arrow")[..] else { panic!("the hidden sheet was read") };
    assert_eq!(row["deployment_failure"], "its table gives \"Error rate (%)\" as 25.0%");
    assert!(unformatted["deployment_failure"].is_null());
}

#[test]
fn the_files_beside_a_report_complete_it() {
    let here = Workspace::new();
    let summary = json!({ "Test Duration (s)": 9, "Success Requests": 40, "Concurrency": 8, "Avg TPOT (ms)": 21 });
    here.write("e/benchmark_summary.json", summary.to_string());
    let percentiles = ["10%", "25%", "30%", "40%", "45%", "50%"]
        .map(|name| json!({ "Percentiles": name, "Latency (s)": 2, "TPOT (ms)": if name == "50%" { 20 } else { 1 } }));
    here.write("e/benchmark_percentile.json", json!(percentiles).to_string());
    let report =
        std::fs::read(repository("results/tests/fixtures/tools/genai-bench.json")).unwrap();
    here.write("g/run.json", report);
    let experiment = json!({ "api_backend": "openai", "traffic_scenario": [], "server_gpu_type": "H100", "server_gpu_count": "4" });
    here.write("g/experiment_metadata.json", experiment.to_string());

    let said = here.run("import e g --out all.arrow").stderr;
    assert!(!said.contains("assed over"), "{said}");
    let rows = here.rows("all.arrow");
    assert_eq!([figure(&rows[0], "itl_median"), figure(&rows[1], "gpus")], [20.0, 4.0]);
}

/// The last message of each request that a file of prompts gives, and the workload's name.
fn sent(here: &Workspace, flags: &str) -> (Vec<String>, String) {
    let mock = Mock::start(|_, reply| reply.steady(2, 1));
    let steps = "--reuse-prompts --osl 2 --concurrency 1 --requests 8 --warmup 0s";
    let run =
        format!("run --url {} --prompts {flags} {steps} --out run.arrow --overwrite", mock.url);
    let output = Workspace::output(&mut here.command(&run));
    // Status 1 is an invalid row, which so short a run may well give.
    assert!(output.status <= 1, "{}", output.stderr);
    let last = |request: &crate::support::Request| {
        Some(request.body["messages"].as_array()?.last()?["content"].as_str()?.to_owned())
    };
    let mut texts = Vec::from_iter(mock.record().iter().filter_map(last));
    texts.retain(|text| text.ends_with('?'));
    texts.sort();
    texts.dedup();
    (texts, here.rows("run.arrow")[0]["workload_detail"].as_str().unwrap().to_owned())
}

#[test]
fn the_same_prompts_are_sent_from_every_kind_of_file() {
    const PROMPTS: [&str; 2] = ["Which text, question, or word?", "[INST] Why?"];
    let here = Workspace::new();
    let lines = |name, line: fn(&str) -> Value| {
        here.write(name, PROMPTS.map(|text| line(text).to_string()).join("\n"));
    };
    lines("plain.jsonl", |text| json!({ "prompt": text }));
    lines("turns.jsonl", |text| json!({ "turns": [text, "Shorter."] }));
    lines("trl.jsonl", |text| json!({ "prompt": [{ "role": "user", "content": text }] }));
    lines("own.jsonl", |text| json!({ "text": "Not this?", "Frage": text }));
    lines(
        "batch.jsonl",
        |text| json!({ "custom_id": "1", "body": { "messages": [{ "role": "user", "content": text }] } }),
    );
    here.write("lines.txt", PROMPTS.join("\r\n\r\n"));
    python(
        &here,
        "import gzip, polars\n\
         gzip.open('plain.jsonl.gz', 'wb').write(open('plain.jsonl', 'rb').read())\n\
         polars.read_ndjson('trl.jsonl').write_parquet('chats.parquet')\n",
    );
    let hash = |name: &str| name.rsplit_once('#').unwrap().1.to_owned();
    let (_, name) = sent(&here, "plain.jsonl");
    for file in [
        "plain.jsonl.gz",
        "turns.jsonl",
        "chats.parquet",
        "batch.jsonl",
        "lines.txt",
        "own.jsonl --column frage=prompt",
    ] {
        let (texts, workload) = sent(&here, file);
        assert_eq!(
            (texts, hash(&workload)),
            (PROMPTS.map(String::from).into(), hash(&name)),
            "{file}"
        );
    }

    here.write("own.csv", "id,Frage\n1,Why?\n");
    let run = "run --url 127.0.0.1:1 --osl 2 --concurrency 1 --requests 1 --out x.arrow --prompts";
    assert_contains(
        &here.refusal(&format!("{run} own.csv")),
        "\"id,Frage\". Name that column with --column",
    );
    let misspelt = format!("{run} own.jsonl --column Fragen=session_id");
    assert_contains(&here.refusal(&misspelt), "--column names \"Fragen\", which it does not have");
}

#[test]
fn a_parquet_column_of_durations_has_its_own_unit() {
    let here = Workspace::new();
    python(
        &here,
        "import polars\n\
         times = polars.Series([0, 1_500_000]).cast(polars.Duration('us'))\n\
         polars.DataFrame({'time': times}).write_parquet('trace.parquet')\n",
    );
    let lines =
        servescope_results::formats::import::parquet_as_json_lines(here.read("trace.parquet"));
    assert_eq!(lines.unwrap(), b"{\"time\":\"0 us\"}\n{\"time\":\"1500000 us\"}\n");
}
