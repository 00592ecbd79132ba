//! `run URL`, `show`, `edit` and `export --derived`.

use serde_json::Value;
use servescope_results::formats::codec;

use crate::support::{Workspace, assert_contains, figure};

const TABLE: &str = "accelerator,tp,isl,osl,concurrency,output_tok/sec,itl_median,successful_requests,errored_requests\n\
                     H100,2,10,10,1,100,10,50,0\nB200,4,10,10,1,200,5,50,0\nH100,2,10,10,8,400,20,50,50\n";

fn measured(here: &Workspace) -> String {
    let (_simulator, url) = here.simulator("--pass-ms 1");
    let steps = "--isl 20 --osl 5 --requests 20 --warmup 0s --concurrency 1,2 --tp 1";
    here.run(&format!("run --url {url} {steps} --accelerator H100 --out a.arrow")).stdout
}

fn column(here: &Workspace, files: &str, name: &str) -> Vec<Value> {
    here.rows(files).iter().map(|row| row[name].clone()).collect()
}

#[test]
fn show_prints_what_run_printed() {
    let here = Workspace::new();
    let printed = measured(&here);
    assert_eq!(here.run("show a.arrow").stdout, printed);
}

#[test]
fn show_prints_the_statistics_that_a_table_has() {
    let here = Workspace::new();
    here.write("t.csv", "concurrency,output_tok/sec,ttft_mean,ttft_p99\n8,90,123,456\n");
    let printed = here.run("show t.csv").stdout;
    ["TTFT mean", "123.0", "TTFT p99", "456.0"].iter().for_each(|it| assert_contains(&printed, it));
}

#[test]
fn a_count_in_an_accelerators_new_name_is_pointed_out() {
    let here = Workspace::new();
    here.write("t.csv", TABLE);
    for command in ["import t.csv --out a.arrow", "edit a.arrow"] {
        let said = here.run(&format!("{command} --set accelerator=4xH100")).stderr;
        assert_contains(&said, "--set 'accelerator=H100' --set gpus=4");
    }
}

#[test]
fn a_label_is_changed_in_the_chosen_rows_of_every_copy_and_nothing_else_is() {
    let here = Workspace::new();
    here.write("t.csv", TABLE);
    here.run("import t.csv --out runs/a.arrow");
    here.write("runs/copy.arrow", here.read("runs/a.arrow"));
    let (before, edit) =
        (here.read("runs/a.arrow"), "edit runs --where accelerator=H100 --set accelerator=H200");
    assert_contains(
        &here.run(&format!("{edit} --dry-run")).stdout,
        "accelerator: H100 → H200, in 2 rows",
    );
    assert_eq!(here.read("runs/a.arrow"), before);
    here.run(edit);
    for file in ["runs/a.arrow", "runs/copy.arrow"] {
        assert_eq!(column(&here, file, "accelerator"), ["H200", "B200", "H200"]);
        assert_eq!(column(&here, file, "output_tok/sec"), [100.0, 200.0, 400.0]);
    }
    assert_contains(&here.refusal("edit t.csv runs --set version=x"), "t.csv is not a result file");
    assert_contains(&here.refusal("edit runs --delete"), "--where");
    assert!(column(&here, "runs", "version").iter().all(Value::is_null));
}

#[test]
fn a_deleted_step_takes_its_requests_with_it_and_a_relabelled_one_keeps_them() {
    let here = Workspace::new();
    measured(&here);
    let steps_with_requests = || {
        let steps = codec::requests::decode(here.read("a.requests.arrow")).unwrap();
        Vec::from_iter(steps.iter().map(|it| f64::from(it.step)))
    };
    here.run("edit a.arrow --set version=v2");
    assert_eq!(steps_with_requests().len(), 2);
    assert_contains(
        &here.run("edit a.arrow --where concurrency=1 --delete").stdout,
        "Delete 1 row",
    );
    let [kept] = &here.rows("a.arrow")[..] else { panic!("one row should be left") };
    assert_eq!(
        (figure(kept, "concurrency"), steps_with_requests()),
        (2.0, vec![figure(kept, "run_step")])
    );
}

#[test]
fn a_derived_export_has_the_figures_and_the_validity_that_the_answers_use() {
    let here = Workspace::new();
    here.write("t.csv", TABLE);
    let csv = here.run("export t.csv --derived").stdout;
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    let cells = |name: &str| Vec::from_iter(rows.iter().map(|row| row[name].as_str()));
    assert_eq!(cells("output_tok/sec/gpu"), ["50", "50", "200"]);
    assert_eq!(cells("valid"), ["yes", "yes", "no"]);
    assert_contains(cells("flags")[2], "high_error_rate");
    let json: Value =
        serde_json::from_str(&here.run("export t.csv --derived --format json").stdout).unwrap();
    assert_eq!((figure(&json[1], "interactivity"), &json[2]["valid"]), (200.0, &false.into()));
    here.run("export t.csv --derived --out t.parquet");
    assert_eq!(column(&here, "t.parquet", "output_tok/sec"), [100.0, 200.0, 400.0]);
}

const RULES: &str = "[[rows]]\nwhere = { accelerator = 'B200' }\nexclude = 'bad node'\n\
                     [[rows]]\nwhere = { accelerator = 'H100' }\ngpus = 8\n";

#[test]
fn a_derived_export_gives_the_same_answers_without_the_settings_file() {
    let here = Workspace::new();
    here.write("runs/t.csv", TABLE);
    here.write("runs/servescope.toml", RULES);
    for name in ["d.csv", "d.json", "d.parquet"] {
        here.run(&format!("export runs/t.csv --derived --out {name}"));
        assert_eq!(column(&here, name, "valid"), [true, false, false], "{name}");
        assert_eq!(column(&here, name, "gpus")[0], 8, "{name}");
    }
}

#[test]
fn an_edit_warns_of_what_else_it_changes_and_can_choose_the_failed_runs() {
    let here = Workspace::new();
    here.write("t.csv", TABLE);
    here.write("runs/servescope.toml", RULES);
    here.run("import t.csv --out runs/a.arrow");
    let said = |change: &str| {
        here.run(&format!("edit runs --where accelerator=B200 --set {change} --dry-run")).stderr
    };
    assert_contains(&said("accelerator=GB200"), "excluded_because: bad node → (none), in 1 row");
    assert_contains(&said("tp=8"), "gpu_count: 4 → 8, in 1 row. Totals stay");
    assert!(!said("version=2").contains("warning"));

    assert_eq!(column(&here, "runs --where flags=excluded", "accelerator"), ["B200"]);
    here.run("edit runs --where valid=no --delete");
    assert_eq!(column(&here, "runs", "output_tok/sec"), [100.0]);
    assert_contains(&here.refusal("show runs --where valid=no"), "none of the rows has valid=no");
}

#[test]
fn an_address_alone_gets_a_workload_that_fits_a_file_and_an_outline() {
    for (server, lengths) in [("", [1024.0, 128.0]), ("--max-seq-len 400", [256.0, 64.0])] {
        let here = Workspace::new();
        let (_simulator, url) = here.simulator(&format!("--pass-ms 1 {server}"));
        let output = here.run(&format!("run --warmup 0s {url} --requests 8 --concurrency 1,4"));
        assert_contains(&output.stdout, "With one user, an answer starts after");
        let (_, file) = output.stderr.rsplit_once("servescope view ").unwrap();
        let rows = here.rows(file.trim());
        assert_eq!((rows.len(), ["isl", "osl"].map(|it| figure(&rows[0], it))), (2, lengths));
    }
}
