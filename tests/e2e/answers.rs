//! `compare` and `plan` on real results whose answers are known.

use serde_json::{Value, json};

use crate::support::{Workspace, assert_contains, assert_near, figure, shared, two_accelerators};

const SLO: &str = "--slo ttft_p95<=5s --slo itl_p95<=65ms --price H200=5.2025";

fn answer(here: &Workspace, status: i32, arguments: &str) -> Value {
    serde_json::from_str(&here.exits(status, &format!("{arguments} --json")).stdout).unwrap()
}

fn gate(baseline: &str, candidate: &str) -> String {
    format!("compare examples --fail-on-regression --baseline {baseline} --candidate {candidate}")
}

#[test]
fn exactly_nine_example_rows_are_invalid_and_cautions_are_rare() {
    let rows = Workspace::new().rows("examples --no-config");
    for row in &rows {
        let is_refused = row["version"] == "vLLM-0.23.0" && row["isl"] == 8000;
        let is_unfinished = row["version"] == "vLLM-0.24-hera" && row["concurrency"] != 1;
        assert_eq!(row["valid"], !(is_refused || is_unfinished), "{row}");
    }
    let count = |wanted: fn(&Value) -> bool| rows.iter().filter(|row| wanted(row)).count();
    assert_eq!(count(|row| row["flags"] == json!(["no_successes", "beyond_context"])), 5);
    assert_eq!(count(|row| row["flags"][0] == "too_few_requests"), 4);
    assert!(count(|row| row["valid"] == true && row["flags"] != json!([])) < 15);
}

#[test]
fn vllm_0_24_is_slower_under_load_and_has_no_baseline_at_8000_tokens() {
    let here = Workspace::new();
    let comparison = answer(&here, 1, &gate("vLLM-0.23.0", "vLLM-0.24.0"));
    assert_eq!(
        (&comparison["verdict"], comparison["matchups"].as_array().unwrap().len()),
        (&json!("regression"), 1)
    );
    let throughput = &comparison["matchups"][0]["metrics"][0];
    assert_near("concurrency 1", figure(&throughput["points"][0], "change"), 0.0347, 0.01);
    assert_eq!(throughput["noise"], "unknown");
    let has_no_baseline = |rows: &Value| {
        rows["matchup"].as_str().unwrap().contains("8000/1000")
            && rows["reason"] == "no valid baseline"
    };
    assert!(comparison["unpartnered"].as_array().unwrap().iter().any(has_no_baseline));

    let text = here.run("compare examples --baseline vLLM-0.23.0 --candidate vLLM-0.24.0").stdout;
    assert_contains(
        &text,
        "Output throughput: +3.5% at concurrency 1, -7.2% from concurrency 50 to 300.",
    );
}

#[test]
fn a_slowdown_at_one_load_makes_the_headline() {
    // With its settings, the example counts a rerun as a repeat.
    for (config, typical) in [("", "-5.4% to -6.5%"), ("--no-config", "-5.8% to -6.2%")] {
        let text = Workspace::new()
            .exits(1, &format!("{} {config}", gate("vLLM-0.21.0", "RHAIIS-3.5-EA2")))
            .stdout;
        assert_contains(
            text.lines().next().unwrap(),
            &format!(
                "Regression: Output throughput {typical} on average in 2 of 2 cases, and -28% at concurrency 1"
            ),
        );
        assert_contains(&text, "Run length: about 240 s → about ");
    }
}

#[test]
fn the_same_software_twice_passes_the_gate_either_way() {
    let (here, once, again) = (Workspace::new(), "RHAIIS-3.5-EA2", "RHAIIS-3.5-EA2-rerun");
    for arguments in [gate(once, again), gate(again, once)] {
        assert_eq!(answer(&here, 0, &format!("{arguments} --no-config"))["verdict"], "no_change");
        assert_eq!(answer(&here, 0, &arguments)["verdict"], "no_change");
    }
}

#[test]
fn nothing_to_compare_is_no_pass_and_a_misspelt_name_gets_the_nearest() {
    let here = Workspace::new();
    assert_eq!(
        answer(&here, 1, &gate("vLLM-0.21.0-zeus", "vLLM-0.20.2"))["verdict"],
        "inconclusive"
    );
    assert_contains(&here.refusal(&gate("vLLM-0.23.0", "vllm-0.24.O")), "Nearest: vLLM-0.24.0");
    assert_contains(&here.refusal(&gate("vLLM-0.23.0", "vLLM-0.23.0")), "two different values");
}

#[test]
fn markdown_keeps_names_as_text() {
    let here = Workspace::new();
    here.write(
        "a.csv",
        "model,version,concurrency,output_tok/sec\n<b>@team|x,a,1,100\n<b>@team|x,*b*,1,50\n",
    );
    let markdown = here.run("compare a.csv --baseline a --candidate *b* --format markdown").stdout;
    assert_contains(
        &markdown,
        "### Regression: Output throughput -50% at concurrency 1 (&lt;b&gt;@&#8203;team\\|x",
    );
    assert_contains(&markdown, "| concurrency 1 | 100.0 → 50.00 | -50.0% worse |");
    assert_contains(&markdown, "candidate \\*b\\*");
}

#[test]
fn the_cheapest_deployment_within_the_limits_is_vllm_0_20_2() {
    let here = Workspace::new();
    for selection in ["--where tp=8 --no-config", ""] {
        let plan = answer(
            &here,
            0,
            &format!("plan examples --where isl=1000 {selection} {SLO} --load 10000tok/s"),
        );
        let best = &plan["choices"][0];
        assert_eq!(
            (&best["version"], &best["concurrency"], &best["replicas"]),
            (&json!("vLLM-0.20.2"), &json!(100), &json!(5))
        );
        let figures =
            (figure(best, "output_tok/sec"), figure(best, "usd_per_million_output_tokens"));
        assert_eq!(format!("{:.1} {:.3}", figures.0, figures.1), "2220.5 5.206");
        assert_eq!(plan["near_misses"][0]["stopped_by"][0]["limit"], "ttft_p95<=5000ms");
    }
    let unguided = here.run(&format!("plan examples --no-config --where isl=1000 {SLO}")).stdout;
    assert_contains(
        &unguided,
        "vLLM-0.22.0-optimized leads with 1 GPU, a count only inferred from tp",
    );
    assert_contains(
        &here.exits(1, "plan examples --slo ttft_p95<=1ms").stdout,
        "No deployment is within the limits",
    );
}

#[test]
fn a_load_that_a_declared_rerun_failed_to_meet_is_not_offered() {
    let here = Workspace::new();
    here.write("all/rerun/results.arrow", here.read("examples/examples.arrow"));
    here.write("all/rerun/servescope.toml", here.read("examples/servescope.toml"));
    let plan = answer(&here, 0, &format!("plan all --where backend=rhaiis --where isl=1000 {SLO}"));
    assert_eq!(
        (plan["choices"].as_array().unwrap().len(), &plan["choices"][0]["concurrency"]),
        (1, &json!(1))
    );
}

#[test]
fn a_mistake_in_the_settings_names_its_place() {
    let here = Workspace::new();
    for (settings, cause) in [
        ("[prices]\nH200 = -1\n", "line 2"),
        ("[[rows]]\nwhere = { tp = 1 }\ngpus = \"few\"\n", "gpus must be a whole number"),
        ("[[rows]]\nwhere = { verson = \"a\" }\n", "Nearest: version"),
        ("titel = \"a\"\n", "unknown field `titel`"),
    ] {
        here.write("examples/servescope.toml", settings);
        assert_contains(&here.refusal("plan examples"), cause);
    }
}

#[test]
fn accelerators_are_compared_on_their_frontiers_and_unknowns_are_not_invalid() {
    assert_b200_beats_h200_on_every_frontier(two_accelerators().into(), 48);
}

#[test]
#[ignore = "needs ../shared"]
fn real_accelerators_are_compared_on_their_frontiers() {
    let table = std::fs::read(shared("corpus/seven-accelerators.csv")).unwrap();
    assert_b200_beats_h200_on_every_frontier(table, 956);
}

fn assert_b200_beats_h200_on_every_frontier(table: Vec<u8>, unflagged_rows: usize) {
    let here = Workspace::new();
    here.write("table.csv", table);
    let rows = here.rows("table.csv");
    assert_eq!(rows.iter().filter(|row| row["flags"] == json!([])).count(), unflagged_rows);

    let comparison =
        answer(&here, 0, "compare table.csv --by accelerator --baseline H200 --candidate B200");
    let matchups = comparison["matchups"].as_array().unwrap();
    assert_eq!(matchups.len(), 6, "three models under two workloads");
    for matchup in matchups {
        assert_eq!(
            (&matchup["method"], &matchup["verdict"]),
            (&json!("frontier"), &json!("improvement"))
        );
        for accelerator in ["H200", "B200"] {
            let is_of_side = |row: &&Value| {
                let workload = format!("{}/{}", row["isl"], row["osl"]);
                row["accelerator"] == accelerator
                    && row["model"] == matchup["model"]
                    && matchup["workload"] == workload
            };
            let speeds: Vec<f64> = rows
                .iter()
                .filter(is_of_side)
                .map(|row| 1000.0 / figure(row, "itl_median"))
                .collect();
            for point in matchup["metrics"][0]["points"].as_array().unwrap() {
                let at = figure(point, "interactivity");
                assert!(
                    speeds.iter().any(|&speed| speed <= at)
                        && speeds.iter().any(|&speed| speed >= at),
                    "extrapolated"
                );
            }
        }
    }
}
