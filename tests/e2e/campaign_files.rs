//! Reading a campaign: its mistakes, and `--dry-run`.

use crate::support::{Workspace, assert_contains, repository};

const CAMPAIGN: &str = r#"duration = "5m"
[[deployment]]
label = "v{tag}"
url = "http://127.0.0.1:1"
launch = ["sh", "serve.sh", "{tag}", "-tp", "{tp}"]
matrix = { tag = [1, 2], tp = [2, 8] }

[[workload]]
isl = 1000
osl = 1000
concurrency = [1, 50, 100]
warmup = "1m"
repeat = 2
"#;

#[test]
fn a_dry_run_prices_every_step_and_touches_nothing() {
    let here = Workspace::new();
    // As Windows saves it.
    here.write("campaign.toml", format!("\u{feff}{}", CAMPAIGN.replace('\n', "\r\n")));
    let listing = here.run("run campaign.toml --dry-run --out runs/a.arrow").stdout;
    assert_contains(&listing, "24 steps to run: 2 h 24 min and 12.00 GPU-hours");
    assert_eq!(listing.matches("6 min     8       0.80  to run").count(), 12, "{listing}");
    assert!(!here.path("runs").exists());
}

#[test]
fn every_mistake_is_named_with_its_line() {
    let here = Workspace::new();
    for (right, wrong, complaint) in [
        ("osl = 1000", "osl = ", "line 10: not TOML"),
        (
            "concurrency =",
            "concurency =",
            "line 11: there is no key concurency. Nearest: concurrency",
        ),
        ("[1, 50, 100]", "[1, 0]", r#"line 11: concurrency: "0" will not do"#),
        ("\"5m\"", "\"soon\"", "line 1: duration: \"soon\" will not do: write a time"),
        ("isl = 1000", "isl = [1000, 8000]", "line 9: isl: this takes one value"),
        ("osl = 1000", "", "line 9: isl needs osl"),
        ("duration = \"5m\"", "", "line 8: this table needs duration or requests"),
        ("isl = 1000", "prompts = 'none.jsonl'", "line 9: "),
        ("repeat = 2", "prompts = 'none.jsonl'", "line 9: isl cannot go with prompts"),
        ("repeat = 2", "slo = 'ttft_p95>=1s'", "line 13: slo ttft_p95>="),
        (
            "repeat = 2",
            "endpoint = 'text'",
            "line 13: endpoint: \"text\" will not do: write one of chat, completions",
        ),
        ("repeat = 2", "header = 'leaked-secret'", "line 13: header"),
        ("repeat = 2", "launch = ['x']", "line 13: launch: this belongs in a [[deployment]]"),
        ("url = \"http://127.0.0.1:1\"", "", "line 2: this deployment needs a url"),
        ("http://127.0.0.1:1", "ftp://me:leaked-secret@host", "line 4: url must start with http"),
        (
            "\"{tp}\"",
            "\"{tp_size}\"",
            "line 5: launch: this table has no matrix of its own with {tp_size}",
        ),
        ("label = \"v{tag}\"", "label = \"v\"", "line 2: its matrix makes several with this label"),
        (
            "label = \"v{tag}\"",
            "workloads = ['chat']",
            "line 3: workloads: no workload has the name chat",
        ),
        ("[[workload]]", "[[workloads]]", "line 8: workloads: write [[workload]]"),
    ] {
        here.write("campaign.toml", CAMPAIGN.replace(right, wrong));
        let said = here.refusal("run campaign.toml --dry-run");
        assert_contains(&said, &format!("campaign.toml, {complaint}"));
        assert!(!said.contains("leaked-secret"), "{said}");
    }
    assert_contains(&here.refusal("run campaign.toml --tp 8 --out a.arrow"), "cannot be used with");
    assert_contains(&here.refusal("run campaign.toml"), "--out");
}

#[test]
fn the_examples_for_h200s_are_valid_and_tell_their_gpus() {
    let here = Workspace::new();
    for (backend, gpu_hours) in [("vllm", "22.73"), ("sglang", "22.73"), ("tensorrt-llm", "11.37")]
    {
        let example = repository(&format!("docs/examples/h200-{backend}.toml"));
        let output = here.run(&format!("run {} --dry-run", example.display()));
        assert_contains(&output.stdout, &format!("and {gpu_hours} GPU-hours"));
        assert!(
            output.stderr.lines().all(|line| line.contains("this machine has no program")),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_campaign_too_large_to_run_is_refused_with_its_cause() {
    let here = Workspace::new();
    let numbers = |count: usize| format!("{:?}", Vec::from_iter(1..=count));
    let repeated =
        |repeat| CAMPAIGN.replace("[1, 50, 100]", &numbers(100)).replace("repeat = 2", repeat);
    let unknown_keys = String::from_iter((0..100_000).map(|n| format!("k{n} = 1\n")));
    let matrix = format!("[[workload]]\nisl = '{{n}}'\nmatrix = {{ n = {} }}\n", numbers(1000));
    let growing = format!(
        "[[workload]]\nname = '{}'\nmatrix = {{ n = ['{}'] }}",
        "{n}".repeat(50_000),
        "x".repeat(100_000)
    );
    for (campaign, complaint) in [
        (repeated("repeat = 65535"), "line 13: repeat 65535 with 100 loads makes 6553500 steps"),
        (
            repeated("repeat = 1000"),
            "line 8: with this workload, the campaign has over 200000 steps",
        ),
        (unknown_keys + CAMPAIGN, "line 1: there is no key k0"),
        (CAMPAIGN.to_owned() + &matrix.repeat(20), "over 10000 pairs"),
        (CAMPAIGN.to_owned() + &growing, "line 15: name: the campaign would take over 128 MiB"),
    ] {
        here.write("campaign.toml", campaign);
        let said = here.refusal("run campaign.toml --dry-run");
        assert_contains(&said, complaint);
        assert!(said.lines().count() <= 20, "{said}");
    }
    // The file is sparse, and takes no room.
    std::fs::File::create(here.path("campaign.toml")).unwrap().set_len(3 << 30).unwrap();
    assert_contains(&here.refusal("run campaign.toml --dry-run"), "campaign.toml is over 8 MiB");
}
