//! No command writes over a file that it reads, where that would lose anything.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Workspace, assert_contains};

const IS_READ: &str = "which this command reads";

#[track_caller]
fn assert_kept(here: &Workspace, input: &str, command: &str, reason: &str) {
    let before = here.read(input);
    symlink(here.path(input), here.path("soft")).unwrap();
    fs::hard_link(here.path(input), here.path("hard")).unwrap();
    for out in [input, "soft", "hard"] {
        assert_contains(&here.refusal(&format!("{command} --out {out} --overwrite")), reason);
        assert_eq!(here.read(out), before);
    }
    ["soft", "hard"].into_iter().for_each(|link| fs::remove_file(here.path(link)).unwrap());
}

#[test]
fn a_run_does_not_replace_its_own_inputs() {
    let here = Workspace::new();
    let (_server, url) = here.simulator("");
    here.write("p.jsonl", r#"{"prompt": "Hello", "osl": 2, "timestamp_s": 0}"#);
    for name in ["model/tokenizer.json", "ca.pem", "vllm.yaml"] {
        here.write(name, "kept");
    }
    let prompts = "--prompts p.jsonl --concurrency 1 --requests 1";
    for (input, flags) in [
        ("p.jsonl", prompts.to_owned()),
        ("p.jsonl", "--trace p.jsonl".to_owned()),
        ("model/tokenizer.json", format!("{prompts} --tokenizer model")),
        ("ca.pem", format!("{prompts} --ca-cert ca.pem")),
    ] {
        assert_kept(&here, input, &format!("run --url {url} {flags}"), IS_READ);
    }

    let deployment = format!("url = '{url}'\nlaunch = 'true --config=vllm.yaml'");
    let workload = "prompts = 'p.jsonl'\nconcurrency = 1\nrequests = 1";
    here.write("c.toml", format!("[[deployment]]\n{deployment}\n[[workload]]\n{workload}"));
    for input in ["c.toml", "p.jsonl", "vllm.yaml"] {
        assert_kept(&here, input, "run c.toml", IS_READ);
    }
}

#[test]
fn export_replaces_an_input_only_if_it_is_an_export_whose_rows_all_stay() {
    let here = Workspace::new();
    here.write("red-hat.csv", "model,intended concurrency,output_tok/sec\na,8,400\nb,8,500\n");
    assert_kept(&here, "red-hat.csv", "export red-hat.csv", "holds more than its rows");
    assert_kept(&here, "examples/servescope.toml", "export examples", IS_READ);

    here.run("export red-hat.csv --out all.csv");
    assert_kept(&here, "all.csv", "export all.csv --where model=a", "--where leaves out 1 row");
    here.run("export all.csv examples --out all.csv --overwrite");
    assert_eq!(here.rows("all.csv").len(), 102);
}

#[test]
fn merge_does_not_replace_other_runs_that_it_reads() {
    let here = Workspace::new();
    let merge = "merge examples --out examples/examples.arrow --overwrite";
    assert_contains(&here.refusal(merge), "holds runs of no shard");
}

#[test]
fn a_site_does_not_remove_the_data_that_it_is_built_from() {
    let here = Workspace::new();
    here.run("site examples --out site");
    let data = fs::read_dir(here.path("site/data")).unwrap().next().unwrap().unwrap().path();
    let fewer_rows = format!("site {} --where version=vLLM-0.24.0 --out site", data.display());
    assert_contains(&here.refusal(&fewer_rows), IS_READ);
    assert!(data.exists());
}
