//! The terminal and every view tell the same story, also where the results are uneven.

use serde_json::Value;
use servescope_results::formats::import;
use servescope_results::model::format;
use servescope_results::{Config, Dataset};

use crate::support::{Browser, Workspace, assert_contains, figure, repository};

/// A workspace with these files of results/tests/fixtures/answers.
fn with_fixtures(names: &[&str]) -> Workspace {
    let here = Workspace::new();
    for name in names {
        let fixture = repository("results/tests/fixtures/answers").join(name);
        here.write(name, std::fs::read(fixture).unwrap());
    }
    here
}

fn json(here: &Workspace, status: i32, arguments: &str) -> Value {
    serde_json::from_str(&here.exits(status, &format!("{arguments} --json")).stdout).unwrap()
}

/// Each matchup's name, baseline and mean change of throughput.
fn changes(comparison: &Value) -> Vec<String> {
    let line = |matchup: &Value| {
        let change = format::change(figure(&matchup["metrics"][0]["geometric_mean"], "change"));
        let [name, baseline] = ["name", "baseline"].map(|key| matchup[key].as_str().unwrap());
        format!("{name} against {baseline}: {change}")
    };
    comparison["matchups"].as_array().unwrap().iter().map(line).collect()
}

struct Story {
    file: &'static str,
    newest: &'static str,
    changes: &'static [&'static str],
    on_overview: &'static str,
    in_trends: &'static str,
}

const STORIES: [Story; 5] = [
    Story {
        file: "smoke-tested-release.csv",
        newest: "vLLM-1.2",
        changes: &[
            "llama, 1000/1000, H200 against 1.1: 0.0%",
            "llama, 1000/1000, H200 against 1.0: -30.0%",
        ],
        on_overview: "against 1.1 = No change No difference is larger than both the noise and the \
                      threshold. The verdict leaves out 1 run of the candidate",
        in_trends: "vLLM-1.2 ▼ Regression -30% vs 1.1 and 1.0 leaves out 1 run",
    },
    Story {
        file: "partly-measured-release.csv",
        newest: "1.2",
        changes: &[
            "llama, 1000/1000, H200 against 1.1: 0.0%",
            "llama, 1000/1000, B200 against 1.0: -40.0%",
            "qwen, 1000/1000, H200 against 1.0: -30.0%",
        ],
        on_overview: "vllm 1.2 against 1.0 ▼ Regression Output is 40% lower (llama, \
                      1000/1000, B200). Output is 30% lower (qwen, 1000/1000, H200).",
        in_trends: "1.2 ▼ Regression -30% to -40% vs 1.1 and 1.0",
    },
    Story {
        file: "skipped-workload.csv",
        newest: "0.3.0",
        changes: &[
            "A, 1000/1000, H200 against 0.2.0: 0.0%",
            "A, 8000/1000, H200 against 0.1.0: -40.0%",
        ],
        on_overview: "0.3.0 against 0.1.0 ▼ Regression Output is 40% lower",
        in_trends: "▼ Regression -40% vs 0.1.0",
    },
    Story {
        file: "shared-version-number.csv",
        newest: "0.6.0",
        changes: &["llama, 1000/1000, H200 against 0.5.0: -20.0%"],
        on_overview: "vllm 0.6.0 against 0.5.0 ▼ Regression Output is 20% lower",
        in_trends: "0.6.0 ▼ Regression -20% vs 0.5.0",
    },
    Story {
        file: "mixed-prefixes.csv",
        newest: "0.11.0",
        changes: &["llama, 1000/1000, H200 against v0.10.0: -20.0%"],
        on_overview: "0.11.0 against v0.10.0 ▼ Regression Output is 20% lower",
        in_trends: "0.11.0 ▼ Regression -20% vs v0.10.0",
    },
];

#[tokio::test]
async fn a_regression_in_uneven_results_shows_in_the_terminal_and_in_every_view() {
    for story in STORIES {
        let here = with_fixtures(&[story.file]);
        let gate =
            format!("compare {} --candidate {} --fail-on-regression", story.file, story.newest);
        let terminal = json(&here, 1, &gate);
        assert_eq!(changes(&terminal), story.changes);
        let banner = format!(
            "{} against {} ▼ {}",
            story.newest,
            terminal["baseline"].as_str().unwrap(),
            terminal["headline"].as_str().unwrap().replacen(':', "", 1)
        );

        let (_server, browser) = here.view(story.file, "view=compare").await;
        browser.sees(".banner", &banner).await;
        browser.click("Trends").await;
        browser.sees(".matrix tr", story.in_trends).await;
        browser.click("Overview").await;
        browser.sees(".card", story.on_overview).await;
        browser.click("See the comparison").await;
        browser.sees(".banner", &banner).await;
    }
}

#[test]
fn a_named_baseline_meets_only_its_own_backend_and_says_what_it_left_out() {
    let here = with_fixtures(&["shared-version-number.csv", "partly-measured-release.csv"]);
    let gate =
        "compare shared-version-number.csv --baseline 0.5.0 --candidate 0.6.0 --fail-on-regression";
    let comparison = json(&here, 1, gate);
    assert_eq!(changes(&comparison), ["llama, 1000/1000, H200 against 0.5.0: -20.0%"]);
    assert_eq!(comparison["unpartnered"][0]["matchup"], "llama, 1000/1000, H200, sglang");

    let partly = "compare partly-measured-release.csv";
    assert_contains(
        &here.run(&format!("{partly} --baseline 1.1 --candidate 1.2")).stdout,
        "The verdict leaves out 10 runs of the candidate",
    );
    assert_contains(&here.refusal(&format!("{partly} --candidate 1.0")), "no earlier release");
    assert_contains(&here.refusal(&format!("{partly} --candidate 1.3")), "Nearest: 1.");
    assert_contains(
        &here.refusal(&format!("{partly} --by accelerator --candidate B200")),
        "needs a baseline",
    );
}

#[test]
fn a_declared_rerun_is_a_repeat_on_a_frontier_too() {
    let by_backend = "compare examples --by backend --baseline vllm --candidate rhaiis --where workload=512/2048";
    let comparison = json(&Workspace::new(), 0, by_backend);
    assert!(changes(&comparison)[0].ends_with("-35.1%"), "{:?}", changes(&comparison));
    assert_eq!(comparison["matchups"][0]["metrics"][0]["noise"], "repeats");
}

#[test]
fn a_comparison_of_backends_names_the_version_that_fails() {
    let text = Workspace::new()
        .run("compare examples --by backend --baseline rhaiis --candidate vllm")
        .stdout;
    assert_contains(text.lines().next().unwrap(), "H200 · vLLM-0.23.0 fails. No request succeeded");
    assert!(!text.contains("The candidate fails"), "{text}");
}

#[tokio::test]
async fn a_price_does_not_choose_the_most_output_per_gpu() {
    let here = Workspace::new();
    here.write(
        "priced/a.csv",
        "accelerator,gpus,concurrency,output_tok/sec,itl_median\n\
         H200,1,50,2000,25\nH100,1,40,1600,25\nB200,1,100,4000,25\n",
    );
    here.write("priced/servescope.toml", "[prices]\nH200 = 5.20\nH100 = 5.00\n");
    let (_server, browser) = here.view("priced/a.csv", "").await;
    browser.sees(".answer", "B200 delivers 4,000 tokens a second per GPU, 2.0 times as much").await;
    browser.click("Full ranking").await;
    browser.sees(".answer", "Best: H200").await;
    browser.sees(".notice", "There is no price for B200").await;
}

#[tokio::test]
async fn a_caution_on_a_compared_run_stands_beside_every_verdict() {
    const CAUTION: &str = "1 compared run has a caution that can bend this result: other traffic.";
    let here = Workspace::new();
    here.write(
        "a.csv",
        "version,isl,osl,concurrency,output_tok/sec,itl_median,other_traffic_percent\n\
         1.0,100,100,8,300,26,40\n1.1,100,100,8,400,20,\n",
    );
    let compare = "compare a.csv --baseline 1.0 --candidate 1.1";
    for format in ["table", "markdown", "json"] {
        let output = here.run(&format!("{compare} --format {format}")).stdout;
        assert_contains(&output, CAUTION);
        assert_contains(&output, "Baseline, concurrency 8: At least 40% of the server's tokens");
    }
    let (_server, browser) = here.view("a.csv", "").await;
    browser.sees(".overview .notice", CAUTION).await;
    browser.click("Trends").await;
    browser.sees(".matrix tr", "▲ Improvement +33% caution").await;
    browser.click("Compare").await;
    browser.sees(".banner", CAUTION).await;
    browser.sees(".notice", "Baseline, concurrency 8: At least 40%").await;
}

#[tokio::test]
async fn a_frozen_baseline_gives_an_improvement_nowhere() {
    let here = Workspace::new();
    here.write(
        "a.csv",
        "version,isl,osl,concurrency,output_tok/sec,itl_median,duration_s,frozen_s\n\
         1.0,100,100,8,300,20,14,5\n1.1,100,100,8,380,21,14,\n",
    );
    let text = here.run("compare a.csv --candidate 1.1").stdout;
    assert!(text.starts_with("Inconclusive: Output throughput +27%"), "{text}");
    assert_contains(&text, "+26.7% in doubt");
    assert_contains(&text, "The server froze for 5.0 s");

    let (_server, browser) = here.view("a.csv", "").await;
    browser.sees(".card", "? Inconclusive Output may be 27% higher").await;
    browser.sees(".overview .notice", "server froze").await;
    browser.click("Trends").await;
    browser.sees(".matrix tr", "? Inconclusive caution").await;
    browser.click("Compare").await;
    browser.sees(".banner", "which can fake a gain").await;
    browser.sees("tr", "+26.7% in doubt").await;
}

#[tokio::test]
async fn two_failed_runs_each_open_their_own_detail_and_an_old_link_still_opens() {
    let here = with_fixtures(&["two-failures.csv"]);
    let table = import::read(here.read("two-failures.csv")).unwrap().table;
    let dataset = Dataset::new(table, Config::default());
    assert_eq!(dataset.fingerprint(0), dataset.fingerprint(1));
    let old_link = format!("view=data&run={:016x}", dataset.fingerprint(0));

    let (_server, browser) = here.view("two-failures.csv", &old_link).await;
    browser.sees("dialog[open]", "OOM at tp4").await;
    for (deployment, note) in [("H200 · sglang", "wrong tokenizer"), ("H200 · vllm", "OOM at tp4")]
    {
        browser.click("Close").await;
        browser.click(deployment).await;
        browser.client.refresh().await.unwrap();
        browser.sees("dialog[open]", note).await;
    }
}

async fn add_file(browser: &Browser, here: &Workspace, name: &str) {
    let path = here.path(name).display().to_string();
    browser.find("input[type=file]").await.send_keys(&path).await.unwrap();
}

#[tokio::test]
async fn a_second_file_of_the_same_name_displaces_nothing() {
    let here = Workspace::new();
    let report = |tokens| format!("concurrency,output_tok/sec\n1,{tokens}\n2,{}\n", 2 * tokens);
    here.write("first/report.csv", report(100));
    here.write("second/report.csv", report(70));
    here.write("damaged/report.csv", "concurrency,output_tok/sec\n1,fast\n");
    let (_server, browser) = here.view("examples", "view=data").await;

    add_file(&browser, &here, "first/report.csv").await;
    browser.find("input[name=accelerator]").await.send_keys("Typed-9000").await.unwrap();
    browser.click("Apply").await;
    add_file(&browser, &here, "damaged/report.csv").await;
    browser.sees("[role=alert]", "report.csv is left out").await;
    browser.sees(".tally", "102 runs").await;
    add_file(&browser, &here, "second/report.csv").await;
    browser.sees("[role=status]", "The earlier report.csv is kept too").await;
    browser.sees(".file-head", "report.csv (2) 2 runs").await;
    add_file(&browser, &here, "first/report.csv").await;
    browser.sees("[role=status]", "report.csv is here already").await;

    browser.sees(".tally", "104 runs").await;
    browser.filter("Accelerator", &["Typed-9000"]).await;
    browser.sees(".tally", "2 of 104 runs").await;
}
