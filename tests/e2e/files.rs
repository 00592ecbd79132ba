//! Result files: import, export, refusal, and other programs reading them.

use std::collections::HashMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Workspace, assert_contains, figure, repository, shared};

fn csv_rows(text: &[u8]) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text).deserialize().map(Result::unwrap).collect()
}

#[test]
fn export_gives_back_every_value_of_a_table() {
    let table = "model,concurrency,output_tok/sec,ttft_median,rack,note\n\
                 llama,8,350.123456789012,,007,\"one, two\"\n\
                 qwen,16,0.000001,41.5,B-2,\n";
    assert_export_gives_back(table.into(), 2, 6);
}

#[test]
#[ignore = "needs ../shared"]
fn export_gives_back_every_value_of_the_public_table_and_the_examples_equal_it() {
    let table = std::fs::read(shared("data/h200-deepseek-v4-pro.csv")).unwrap();
    let exported = assert_export_gives_back(table, 100, 54);
    assert_eq!(exported, Workspace::new().run("export examples").stdout);
}

/// Imports the table and exports it again. Returns what was exported.
fn assert_export_gives_back(table: Vec<u8>, rows: usize, columns: usize) -> String {
    let here = Workspace::new();
    here.write("table.csv", table);
    here.run("import table.csv --out table.arrow");
    let exported = here.run("export table.arrow --format csv").stdout;

    let (before, after) = (csv_rows(&here.read("table.csv")), csv_rows(exported.as_bytes()));
    assert_eq!((before.len(), before[0].len(), after.len()), (rows, columns, rows));
    for (before, after) in before.iter().zip(&after) {
        for (column, value) in before {
            assert_eq!(value, &after[column], "{column}");
        }
    }
    exported
}

#[test]
fn an_existing_file_is_replaced_or_extended_only_when_asked() {
    let here = Workspace::new();
    here.write("a.csv", "model,output_tok/sec,rack\nllama,10,007\n");
    here.run("import a.csv --out out.arrow");
    let first = here.read("out.arrow");
    assert_contains(&here.refusal("import examples --out out.arrow"), "out.arrow exists");
    assert_contains(&here.refusal("export examples --out a.csv"), "a.csv exists");
    assert_contains(
        &here.refusal("export out.arrow --out out.arrow --overwrite"),
        "which export does not write",
    );
    let run = "run --url 127.0.0.1:1 --isl 1 --osl 1 --concurrency 1 --requests 1 --out out.arrow";
    assert_contains(&here.refusal(run), "out.arrow exists");
    assert_eq!(here.read("out.arrow"), first);

    here.run("import examples --out out.arrow --append");
    let rows = here.rows("out.arrow");
    assert_eq!(
        (rows.len(), &rows[0]["rack"], &rows[1]["rack"]),
        (101, &json!("007"), &Value::Null)
    );
    here.run("import a.csv --out out.arrow --overwrite");
    assert_eq!(here.rows("out.arrow").len(), 1);
}

#[test]
fn where_selects_rows_and_suggests_the_nearest_name() {
    let here = Workspace::new();
    let chosen = here.rows("examples --where version=vLLM-0.24.0 --where isl=1000 --where concurrency=1 --where concurrency=50");
    assert_eq!(
        chosen.iter().map(|row| figure(row, "successful_requests")).collect::<Vec<_>>(),
        [40.0, 551.0]
    );
    assert_contains(&here.refusal("export examples --where verison=x"), "Nearest: version");
    assert_contains(
        &here.refusal("export examples --where version=vllm-0.24.0"),
        "Nearest: vLLM-0.24.0",
    );
    assert_contains(
        &here.refusal("export examples --where backend=rhaiis --where tp=1"),
        "Loosen backend or tp",
    );
}

#[test]
fn every_unreadable_file_in_a_folder_is_named_with_its_cause() {
    let here = Workspace::new();
    let whole = here.read("examples/examples.arrow");
    here.write("examples/cut.arrow", &whole[..whole.len() - 100]);
    here.write("examples/page.arrow", "<!doctype html>");
    here.write("examples/empty.arrow", "");
    let message = here.refusal("export examples");
    for cause in [
        "cut.arrow: the file is truncated",
        "page.arrow: not an Arrow file",
        "empty.arrow: the file is empty",
    ] {
        assert_contains(&message, cause);
    }
}

#[test]
fn a_step_is_added_in_place_and_data_frames_read_the_grown_files() {
    use std::os::unix::fs::MetadataExt;
    let here = Workspace::new();
    let (_server, url) = here.simulator("");
    let measure = || {
        here.run(&format!("run --url {url} --isl 20 --osl 5 --requests 40 --warmup 0 --concurrency 4,8 --out a.arrow --append"))
    };
    let names = ["a.arrow", "a.requests.arrow", "a.readings.arrow"];
    let identities = || names.map(|name| here.path(name).metadata().unwrap().ino());
    here.run("import examples --out a.arrow");
    measure();
    // While a file is open, no new one can get its number.
    let (before, _held) = (identities(), names.map(|name| std::fs::File::open(here.path(name))));
    measure();
    assert_eq!(identities(), before);

    let script = "import pandas, polars, pyarrow\n\
        for read in pandas.read_feather, polars.read_ipc, lambda name: pyarrow.ipc.open_file(name).read_all():\n    \
        print(len(read('a.arrow')), len(read('a.requests.arrow')))";
    let mut python = Command::new(repository(".tools/python/bin/python"));
    let output = Workspace::output(python.args(["-c", script]).current_dir(here.path("")));
    assert_eq!(output.stdout, "104 160\n".repeat(3), "{}", output.stderr);

    std::fs::hard_link(here.path("a.arrow"), here.path("backup.arrow")).unwrap();
    measure();
    assert_eq!((here.rows("a.arrow").len(), here.rows("backup.arrow").len()), (106, 104));
}

#[test]
fn pyarrow_polars_and_pandas_open_a_result_and_what_they_save_comes_back() {
    let here = Workspace::new();
    here.run("import examples --out result.arrow");
    let mut python = Command::new(repository(".tools/python/bin/python"));
    python
        .arg(repository("tests/data_frames.py"))
        .arg(here.path("result.arrow"))
        .arg(here.path(""));
    let output = Workspace::output(&mut python);
    let read: Value =
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr));

    let ours = here.rows("result.arrow");
    for library in ["pyarrow", "polars", "pandas"] {
        assert_eq!(
            read[library],
            Value::from_iter(ours.iter().map(|row| figure(row, "output_tok/sec")))
        );
        here.run(&format!("import {library}.arrow --out back.arrow --overwrite"));
        let mut back = here.rows("back.arrow");
        if library == "pyarrow" {
            assert_eq!(
                (&back[99]["tags"], &back[99]["day"]),
                (&json!("[a, b]"), &json!("2026-03-01"))
            );
            back.iter_mut().for_each(|row| {
                row.as_object_mut().unwrap().retain(|key, _| key != "tags" && key != "day")
            });
        }
        assert_eq!(back, ours, "{library}");
    }
    assert_eq!(read["metadata"], json!({ "servescope.format_version": "1" }));
    let types =
        ["model", "tp", "prefix_caching", "started_at"].map(|column| read["types"][column].clone());
    assert_eq!(types, ["string", "int64", "bool", "timestamp[ms, tz=UTC]"]);

    assert_contains(&here.refusal("export foreign.arrow"), "not a servescope result");
    assert_contains(&here.refusal("export newer.arrow"), "format version 99");
    assert_eq!(here.rows("zstd.arrow").len(), 100);
}
