//! No command destroys results or their records unasked, and records go wherever their rows go.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::time::SystemTime;

use servescope_results::formats::codec::{self, steps::StepKey};

use crate::support::{Mock, Process, Workspace, assert_contains};

const SHORT_STEPS: &str = "--isl 8 --osl 2 --requests 4 --warmup 0s";

fn server() -> Mock {
    Mock::start(|_, reply| reply.steady(2, 1))
}

/// On a busy machine so short a step may be invalid, which is no matter here.
fn run(here: &Workspace, arguments: &str) {
    let output = Workspace::output(&mut here.command(arguments));
    assert!(output.status <= 1, "{}", output.stderr);
}

fn measure(here: &Workspace, server: &Mock, more: &str) {
    run(here, &format!("run --url {} {SHORT_STEPS} --concurrency 1,2 {more}", server.url));
}

fn steps_with_rows(here: &Workspace, name: &str) -> HashSet<StepKey> {
    StepKey::all_of(&codec::decode(here.read(name)).unwrap())
}

/// Every step in these tests has four requests, and a step that was saved twice has more.
fn steps_with_requests(here: &Workspace, name: &str) -> HashSet<StepKey> {
    let steps = codec::requests::decode(here.read(name)).unwrap();
    let count = steps.len();
    assert!(steps.iter().all(|step| step.requests.iter().filter(|r| !r.is_cool_down).count() == 4));
    let keys = steps.into_iter().map(|step| StepKey { run_id: step.run_id, step: step.step });
    let keys = HashSet::from_iter(keys);
    assert_eq!(keys.len(), count);
    keys
}

#[track_caller]
fn assert_records_match(here: &Workspace, stem: &str, steps: usize) {
    let rows = steps_with_rows(here, &format!("{stem}.arrow"));
    assert_eq!(rows.len(), steps);
    assert_eq!(steps_with_requests(here, &format!("{stem}.requests.arrow")), rows);
}

#[test]
fn relabelling_copying_and_filtering_keep_each_rows_records() {
    let here = Workspace::new();
    let (_simulator, url) = here.simulator("");
    run(&here, &format!("run --url {url} {SHORT_STEPS} --concurrency 1,2 --out h.arrow"));
    let record_files = |stem: &str| {
        ["requests", "readings"].map(|kind| here.read(&format!("{stem}.{kind}.arrow")))
    };
    let before = record_files("h");

    here.run("import h.arrow --set version=next --out h.arrow --overwrite");
    assert_eq!(here.rows("h.arrow")[1]["version"], "next");
    assert!(record_files("h") == before);

    for flag in ["", "--append", "--overwrite"] {
        here.run(&format!("import h.arrow --out copy/c.arrow {flag}"));
        assert!(record_files("copy/c") == before, "{flag}");
    }

    let in_place = "import h.arrow --where concurrency=2 --out h.arrow --overwrite";
    assert_contains(&here.refusal(&format!("{in_place} --set tp=2")), "would delete 1 other row");
    assert_contains(&here.refusal(&format!("{in_place} --set run_id=x")), "from their request");
    assert_records_match(&here, "h", 2);
    assert_contains(&here.run(in_place).stderr, "--where deletes 1 other row");
    assert_records_match(&here, "h", 1);
    let readings = codec::readings::decode(here.read("h.readings.arrow")).unwrap();
    assert_eq!(Vec::from_iter(readings.iter().map(|step| step.step)), [2]);

    here.run("import examples --out h.arrow --overwrite");
    assert!(!here.path("h.requests.arrow").exists() && !here.path("h.readings.arrow").exists());
}

#[test]
fn a_campaign_replaces_a_file_only_once_it_has_measured_a_step() {
    let (here, server) = (Workspace::new(), server());
    measure(&here, &server, "--out a.arrow");
    let files = || ["a.arrow", "a.requests.arrow"].map(|name| here.read(name));
    let before = files();
    let write_campaign = |second_deployment: &str| {
        let failing = format!(
            "[[deployment]]\nlabel = 'down'\nurl = '127.0.0.1:{}'\nlaunch = 'false'",
            crate::support::free_port()
        );
        let workload = "[[workload]]\nisl = 8\nosl = 2\nrequests = 4\nwarmup = 0\nconcurrency = 1";
        here.write("c.toml", format!("{failing}\n{second_deployment}\n{workload}"));
    };

    write_campaign("");
    let said = here.exits(1, "run c.toml --out a.arrow --overwrite").stderr;
    assert_contains(&said, "a.arrow was not replaced");
    assert!(files() == before);

    write_campaign(&format!("[[deployment]]\nlabel = 'up'\nurl = '{}'", server.url));
    here.exits(1, "run c.toml --out a.arrow --overwrite");
    let rows = here.rows("a.arrow");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["version"])), ["down", "up"]);
    assert_records_match(&here, "a", 1);
}

#[test]
fn writers_of_one_file_take_turns_whichever_link_they_use() {
    const FILES: usize = 12;
    let here = Workspace::new();
    fs::create_dir(here.path("links")).unwrap();
    // The link leads to no file until the first writer has made one.
    symlink("../runs/all.arrow", here.path("links/latest.arrow")).unwrap();
    fs::create_dir(here.path("runs")).unwrap();
    let start = |number: usize| {
        here.write(&format!("{number}.csv"), format!("model,ttft_median\nm{number},1\n"));
        let out = ["links/latest.arrow", "runs/all.arrow"][number % 2];
        Process::start_quietly(
            &mut here.command(&format!("import {number}.csv --out {out} --append")),
        )
    };
    for mut writer in Vec::from_iter((0..FILES).map(start)) {
        assert_eq!(writer.wait(), Some(0));
    }
    assert_eq!(here.rows("runs/all.arrow").len(), FILES);
    assert!(here.path("links/latest.arrow").is_symlink());

    let server = server();
    measure(&here, &server, "--out links/latest.arrow --append");
    measure(&here, &server, "--out runs/all.arrow --append");
    assert_records_match(&here, "runs/all", 4);

    // The first release left the records beside the link.
    fs::rename(here.path("runs/all.requests.arrow"), here.path("links/latest.requests.arrow"))
        .unwrap();
    here.run("import links/latest.arrow --out copy.arrow");
    assert_records_match(&here, "copy", 4);
}

#[test]
fn replacing_a_file_leaves_its_namesakes_records() {
    let (here, server) = (Workspace::new(), server());
    measure(&here, &server, "--out n.arrow");
    here.run("import n.arrow --out n");
    for _ in 0..2 {
        measure(&here, &server, "--out n --overwrite");
        let both = &steps_with_rows(&here, "n") | &steps_with_rows(&here, "n.arrow");
        assert_eq!((both.len(), steps_with_requests(&here, "n.requests.arrow")), (4, both));
    }
}

#[test]
fn merging_again_saves_no_request_twice() {
    let (here, server) = (Workspace::new(), server());
    let start = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 2;
    let shard = format!("--concurrency 2 --shard 0/1 --start-at {start} --out part.arrow");
    run(&here, &format!("run --url {} {SHORT_STEPS} {shard}", server.url));
    for flag in ["", "--append", "--overwrite"] {
        run(&here, &format!("merge part.arrow --out all.arrow {flag}"));
        assert_records_match(&here, "all", 1);
    }
}

#[test]
fn no_output_replaces_records_or_an_input_that_holds_more() {
    let here = Workspace::new();
    measure(&here, &server(), "--out h.arrow");
    here.write("report.json", r#"{"completed": 1, "output_throughput": 2.0, "ttfts": [0.1]}"#);
    here.write("none.json", "[]");
    here.write("cut.arrow", &here.read("h.arrow")[..200]);
    symlink("h.arrow", here.path("link.csv")).unwrap();
    let files =
        || ["h.arrow", "h.requests.arrow", "report.json", "cut.arrow"].map(|name| here.read(name));
    let before = files();
    for (command, cause) in [
        ("import examples --out h.requests.arrow", "holds a run's request records"),
        ("import report.json --out report.json", "with a file of another format"),
        ("import examples cut.arrow --skip-bad --out cut.arrow", "which was not imported"),
        ("import none.json --out h.arrow", "the files hold no run"),
        ("export report.json --out report.json", "holds more than its rows"),
        ("export examples --out link.csv", "which export does not replace"),
    ] {
        assert_contains(&here.refusal(&format!("{command} --overwrite")), cause);
        assert!(files() == before, "{command}");
    }
}

#[test]
fn importing_a_folder_replaces_only_a_copy_of_what_the_folder_holds() {
    let here = Workspace::new();
    measure(&here, &server(), "--out all/h.arrow");
    here.write("all/report.json", r#"{"completed": 1, "output_throughput": 2.0}"#);
    for (out, cause) in [("h.arrow", "delete the measured runs"), ("report.json", "no result file")]
    {
        let before = here.read(&format!("all/{out}"));
        assert_contains(&here.refusal(&format!("import all --out all/{out} --overwrite")), cause);
        assert!(here.read(&format!("all/{out}")) == before, "{out}");
    }
    for _ in 0..2 {
        here.run("import all --out all/joined.arrow --overwrite");
        assert_eq!(here.rows("all/joined.arrow").len(), 3);
    }
    assert_records_match(&here, "all/h", 2);
}

#[test]
fn rows_that_would_make_a_file_unreadable_are_not_added() {
    let here = Workspace::new();
    for prefix in ["a", "b"] {
        let headings: String = (0..990).map(|number| format!(",{prefix}{number}")).collect();
        here.write(prefix, format!("model,ttft_median{headings}\nm,1{}\n", ",x".repeat(990)));
    }
    here.run("import a --out wide.arrow");
    // The rows that were not added are saved in the temporary folder.
    let mut append = here.command("import b --out wide.arrow --append");
    let output = Workspace::output(append.env("TMPDIR", here.path("")));
    assert_contains(&output.stderr, "over 1000 columns");
    assert_eq!((output.status, &here.rows("wide.arrow")[0]["a989"]), (2, &"x".into()));
}
