//! `predict`, a plan's estimates and `tune`, as a user runs them.

use serde_json::{Value, json};

use crate::support::{SERVESCOPE, Workspace, assert_contains, figure, free_port, timed};

fn json_of(here: &Workspace, arguments: &str) -> Value {
    serde_json::from_str(&here.run(&format!("{arguments} --json")).stdout).unwrap()
}

#[test]
fn predict_gives_each_deployment_and_load_with_its_basis() {
    let here = Workspace::new();
    let ask = "predict examples --where version=vLLM-0.24.0 --isl 1k --osl 1000 --concurrency 50,75,400,9000";
    let answer = json_of(&here, ask);
    let bases =
        Value::from_iter(answer.as_array().unwrap().iter().map(|each| each["basis"].clone()));
    assert_eq!(bases, json!(["measured", "interpolated", "extrapolated", "extrapolated"]));
    assert_eq!(figure(&answer[0], "output_tok/sec").round(), 1257.0);
    assert!(
        (1257.0..1823.0).contains(&figure(&answer[1], "output_tok/sec"))
            && answer[3]["itl_median"].is_null()
    );
    assert_contains(
        &here.run(ask).stdout,
        "at 75: From runs of 1000/1000 at concurrency 50 and 100.",
    );

    let refuted =
        "predict examples --where version=vLLM-0.23.0 --isl 8000 --osl 1000 --concurrency 8";
    assert_contains(
        &here.exits(1, refuted).stdout,
        "Its run of 8000/1000 at concurrency 1 failed.",
    );
    assert_contains(&here.refusal("predict examples --isl 0 --osl 1 --concurrency 1"), "above 0");
}

#[test]
fn versions_that_run_alike_are_priced_alike() {
    let versions =
        "--where version=vLLM-0.22.0 --where version=vLLM-0.23.0 --where workload=1000/1000";
    let plan = json_of(
        &Workspace::new(),
        &format!("plan examples {versions} --slo ttft_p95<=5s --price H200=5.2"),
    );
    let ratio = |list: &str| {
        let cost = |at: usize| figure(&plan[list][at], "usd_per_million_output_tokens");
        cost(1) / cost(0)
    };
    assert!(ratio("choices") > 15.0 && ratio("estimates") < 2.0, "{}", ratio("estimates"));
    assert_eq!(plan["estimates"][1]["tied"], true);
}

#[test]
fn a_plans_options_refuse_what_is_ambiguous() {
    let here = Workspace::new();
    for (options, remedy) in [
        ("--isl 3000", "--osl"),
        ("--load 5rps --headroom 0.2", "such as 20%"),
        ("--api-price 0.6", "such as 0.60,2.40"),
        ("--load 1,5rps", "50000tok/s"),
    ] {
        assert_contains(&here.refusal(&format!("plan examples {options}")), remedy);
    }
}

#[test]
fn the_command_that_ends_a_plan_adds_to_the_same_deployment() {
    let here = Workspace::new();
    let (_server, url) = here.simulator("--max-num-seqs 8 --kv-cache-tokens 9000 --pass-ms 3");
    let quick = "--duration 600ms --warmup 200ms";
    here.run(&format!("run --url {url} --label a --tp 1 --set precision=fp8 --isl 50 --osl 10 --concurrency 1,2,4 {quick} --out a.arrow"));
    let plan = json_of(&here, "plan a.arrow --isl 40 --osl 12");
    assert_eq!(plan["estimates"][0]["other_settings"], "kv_cache_tokens=9000 pass_ms=3");
    assert_eq!(
        (&plan["estimates"][0]["basis"], &plan["choices"]),
        (&json!("other_workloads"), &json!([]))
    );

    let command = plan["next_runs"][0]["command"].as_str().unwrap();
    let command = command.replace("http://localhost:8000", &url).replace("--duration 60s", quick);
    here.run(command.strip_prefix("servescope ").unwrap());
    let plan = json_of(&here, "plan a.arrow next-runs.arrow --isl 40 --osl 12");
    assert_eq!(
        (plan["estimates"].as_array().unwrap().len(), &plan["estimates"][0]["basis"]),
        (1, &json!("measured"))
    );
}

#[test]
fn timed_tune_names_the_best_of_a_matrix_and_resumes() {
    timed(|| {
        let (here, port) = (Workspace::new(), free_port());
        let launch = format!(
            "['{SERVESCOPE}', 'simulate', '--port', '{port}', '--max-num-seqs', '{{n}}', '--sequence-ms', '2']"
        );
        here.write(
        "campaign.toml",
        format!(
            "[[deployment]]\nmatrix = {{ n = [1, 2, 4, 32] }}\nlabel = 'sim'\ntp = 1\nurl = '127.0.0.1:{port}'\nlaunch = {launch}\n\
             [[workload]]\nisl = 20\nosl = 10\nduration = '1500ms'\nwarmup = '400ms'\n"
        ),
    );
        // A plain sweep measures an ITL of 22.8 ms at 9 streams, and 24.7 ms at 10.
        let ask = "tune campaign.toml --slo itl_median<=23.5ms --out a.arrow";
        let answer = json_of(&here, ask);
        assert_eq!(
            [&answer["best"]["max_num_seqs"], &answer["best"]["concurrency"]],
            [32, 9],
            "{answer:#}"
        );
        assert!(here.rows("a.arrow").len() <= 12 && answer["steps"] == here.rows("a.arrow").len());

        let again = here.run(ask);
        assert_contains(&again.stdout, "Best: sim (n=32) at concurrency 9");
        assert!(!again.stderr.contains("Starting"), "{}", again.stderr);
    });
}
