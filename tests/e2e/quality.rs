//! Graded answers, from the requests that are sent to the verdicts of the terminal and the dashboard.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::{Mock, Reply, Request, Workspace, assert_contains, figure, flags, repository};

const STEP: &str = "--isl 120 --osl 8 --requests 40 --warmup 0s --tp 1 --accelerator H200";

fn is_question(request: &Request) -> bool {
    request.body.get("temperature").is_some()
}

fn say(reply: &mut Reply, text: &str) -> io::Result<()> {
    reply.delta(json!({ "content": text }))?;
    reply.event(json!({ "choices": [{ "finish_reason": "stop" }] }))?;
    reply.done()
}

/// Questions in GSM8K's layout, each of which asks for a number's double.
fn doubling() -> String {
    let line = |n: u32| json!({ "question": format!("Double {n}"), "answer": format!("So.\n#### {}", 2 * n) });
    (1..=100).map(|n| format!("{}\n", line(n))).collect()
}

fn double(request: &Request) -> u32 {
    2 * request.prompt().rsplit(' ').next().unwrap().parse().unwrap_or(0)
}

#[test]
fn questions_are_greedy_free_to_end_uncached_and_outside_the_speed_figures() {
    let here = Workspace::new();
    let mock =
        Mock::start(
            |request, reply| {
                if is_question(request) { say(reply.at(2), "4") } else { reply.steady(20, 2) }
            },
        );
    here.run(&format!("run --url {} {STEP} --concurrency 2,4 --quality --out a.arrow", mock.url));
    let (questions, load): (Vec<_>, Vec<_>) = mock.record().into_iter().partition(is_question);
    assert!(
        questions.iter().all(|it| it.body["temperature"] == 0 && it.body["ignore_eos"].is_null())
    );
    let salts = HashSet::<&str>::from_iter(
        questions.iter().filter_map(|it| it.body["cache_salt"].as_str()),
    );
    assert!(salts.len() == questions.len() && questions.len() > 800);
    assert!(load.len() > 80, "the load went on beside the questions");
    for row in here.rows("a.arrow") {
        let counts = ["successful_requests", "quality_questions", "output_token_count_mean"];
        assert_eq!(counts.map(|column| figure(&row, column)), [40.0, 400.0, 8.0]);
    }
}

#[test]
fn a_fault_that_appears_only_in_large_batches_fails_the_gate_at_its_load() {
    let here = Workspace::new();
    here.write("gsm8k.jsonl", doubling());
    for (label, largest_sound_batch) in [("old", 1000), ("new", 8)] {
        let running = Arc::new(AtomicUsize::new(0));
        let mock = Mock::start(move |request, reply| {
            if is_question(request) {
                let is_right = running.load(SeqCst) <= largest_sound_batch
                    || double(request).is_multiple_of(3);
                return say(
                    reply.at(5),
                    &format!("The answer is {}.", double(request) + u32::from(!is_right)),
                );
            }
            running.fetch_add(1, SeqCst);
            let played = reply.steady(100, 2);
            running.fetch_sub(1, SeqCst);
            played
        });
        let run =
            format!("run --url {} {STEP} --concurrency 4,24 --questions gsm8k.jsonl", mock.url);
        here.run(&format!("{run} --label {label} --out {label}.arrow"));
    }
    let scores = Vec::from_iter(
        here.rows("old.arrow new.arrow").iter().map(|it| figure(it, "quality_score")),
    );
    assert!(scores[..3] == [1.0; 3] && scores[3] < 0.6, "{scores:?}");
    let gate = here.exits(
        1,
        "compare old.arrow new.arrow --baseline old --candidate new --fail-on-regression",
    );
    assert_contains(gate.stdout.lines().next().unwrap(), "at concurrency 24");
}

#[tokio::test]
async fn a_faster_server_that_only_shouts_fails_the_gate_and_is_never_best() {
    let here = Workspace::new();
    here.write("gsm8k.jsonl", doubling());
    for (label, itl_ms) in [("vLLM-0.1", 12), ("vLLM-0.2", 6)] {
        let mock = Mock::start(move |request, reply| match (is_question(request), itl_ms) {
            (false, _) => reply.steady(100, itl_ms),
            (true, 6) => say(reply, "!!!!!!!!"),
            (true, _) => say(reply, &format!("Secretly {}", double(request))),
        });
        let run =
            format!("run --url {} {STEP} --concurrency 4,8 --questions gsm8k.jsonl", mock.url);
        here.exits(
            i32::from(itl_ms == 6),
            &format!("{run} --label {label} --out runs/{label}.arrow"),
        );
    }
    let shouting = &here.rows("runs/vLLM-0.2.arrow")[0];
    assert_eq!(figure(shouting, "quality_degenerate_percent"), 100.0);
    assert!(flags(shouting).contains(&"broken_answers"));
    let gate =
        here.exits(1, "compare runs --baseline vLLM-0.1 --candidate vLLM-0.2 --fail-on-regression");
    assert!(gate.stdout.starts_with("Regression"), "{}", gate.stdout);
    assert_contains(&here.run("plan runs").stdout, "Best: H200 · vLLM-0.1");

    // Answers stay beside the results, and a site gets only the marks.
    let holds =
        |name: &str, text: &str| memchr::memmem::find(&here.read(name), text.as_bytes()).is_some();
    assert!(holds("runs/vLLM-0.1.answers.arrow", "Secretly 14"));
    here.run("site runs --out site");
    for file in walkdir::WalkDir::new(here.path("site"))
        .into_iter()
        .flatten()
        .filter(|it| it.path().is_file())
    {
        assert!(!holds(file.path().to_str().unwrap(), "Secretly"), "{file:?}");
    }
    assert!(
        here.rows(&here.published_results("site"))
            .iter()
            .all(|row| row["quality_fingerprints"].is_null())
    );

    let (_server, browser) = here.view("runs", "view=overview").await;
    browser.sees(".answer", "vLLM-0.1").await;
    browser.click("Compare").await;
    browser.sees("#content", "Regression").await;
}

#[test]
fn the_simulators_scores_meet_a_plans_limit_or_not_and_a_rerun_passes() {
    let here = Workspace::new();
    for (label, costs) in [("fp16", "0.1"), ("again", "0.1"), ("int4", "0.17 --sequence-ms 0")] {
        let (_simulator, url) = here.simulator(&format!("--pass-ms 1 --wrong-answers {costs}"));
        here.run(&format!("run --url {url} {STEP} --concurrency 16 --quality --label {label} --out runs/{label}.arrow"));
    }
    let compare = |candidate: &str| -> Value {
        serde_json::from_str(
            &here
                .run(&format!("compare runs --baseline fp16 --candidate {candidate} --json"))
                .stdout,
        )
        .unwrap()
    };
    let (rerun, quantized) = (compare("again"), compare("int4"));
    assert_eq!(
        (&rerun["quality"]["fell"], &quantized["quality"]["fell"]),
        (&false.into(), &true.into())
    );
    assert_eq!(quantized["verdict"], "regression");
    let ranked = |limit: &str| {
        let plan: Value =
            serde_json::from_str(&here.run(&format!("plan runs --slo {limit} --json")).stdout)
                .unwrap();
        plan["estimates"].as_array().unwrap().len()
    };
    assert_eq!([ranked("quality>=0.75"), ranked("quality>=87%")], [3, 2]);
}

#[test]
fn a_harnesss_scores_attach_to_the_deployment_that_they_name() {
    let here = Workspace::new();
    let mut table =
        "model,version,isl,osl,concurrency,output_tok/sec,weight_quantization\n".to_owned();
    table += "HuggingFaceTB/SmolLM2-135M-Instruct,old,10,10,8,100,none\n";
    table += "HuggingFaceTB/SmolLM2-135M-Instruct,new,10,10,8,150,awq\n";
    here.write("runs.csv", table);
    here.run("import runs.csv --out runs.arrow");
    let gate = "compare runs.arrow --baseline old --candidate new --fail-on-regression";
    assert_contains(&here.run(gate).stdout, "--quality");

    let path = repository("results/tests/fixtures/lm-eval.json");
    let mut report: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    report["n-samples"]["sums"]["effective"] = 1319.into();
    for (version, score) in [("old", 0.81), ("new", 0.61)] {
        report["results"]["sums"]["exact_match,flexible-extract"] = score.into();
        here.write("results.json", report.to_string());
        let import =
            format!("import results.json --set version={version} --out runs.arrow --append");
        assert!(!here.run(&import).stderr.contains("without runs"));
    }
    let rows = here.rows("runs.arrow");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| figure(row, "eval_score"))), [0.81, 0.61]);
    assert_contains(&here.exits(1, gate).stdout, "from 0.81");
    let stray = here.run("import results.json --set version=other --out runs.arrow --append");
    assert_contains(&stray.stderr, "1 score without runs");
}

#[test]
fn a_passing_server_error_does_not_cost_the_questions_their_temperature() {
    let here = Workspace::new();
    here.write("gsm8k.jsonl", doubling());
    let asked = AtomicUsize::new(0);
    let mock = Mock::start(move |request, reply| match is_question(request) {
        true if asked.fetch_add(1, SeqCst) < 3 => reply.refuse(500, "busy"),
        true => say(reply, &double(request).to_string()),
        false => reply.steady(20, 2),
    });
    here.run(&format!(
        "run --url {} {STEP} --concurrency 2 --questions gsm8k.jsonl --out a.arrow",
        mock.url
    ));
    assert_eq!(figure(&here.rows("a.arrow")[0], "quality_score"), 1.0);
}

/// llama.cpp closes its connection after every stream, without saying that it will.
#[test]
fn a_server_that_closes_its_connections_loses_no_question() {
    let here = Workspace::new();
    here.write("gsm8k.jsonl", doubling());
    let mock = Mock::start(|request, reply| {
        if !is_question(request) {
            return reply.steady(20, 2);
        }
        say(reply, &double(request).to_string())?;
        reply.at(50).hang_up()
    });
    here.run(&format!(
        "run --url {} {STEP} --concurrency 2 --questions gsm8k.jsonl --out a.arrow",
        mock.url
    ));
    assert_eq!(figure(&here.rows("a.arrow")[0], "quality_questions"), 100.0);
}
