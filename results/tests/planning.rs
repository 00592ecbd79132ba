//! Plans for made-up deployments.

use servescope_results::analysis::plan::{Plan, Requirements, plan};
use servescope_results::formats::import;
use servescope_results::{Config, Dataset};

fn plan_for(
    rows: &str,
    limits: &[&str],
    prices: &[(&str, &str)],
    load: Option<&str>,
) -> (Plan, Vec<String>, Dataset) {
    let csv = format!(
        "accelerator,gpus,osl,concurrency,output_tok/sec,ttft_p95,itl_p95,successful_requests\n{rows}"
    );
    let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
    let requirements = Requirements {
        limits: limits.iter().map(|limit| limit.parse().unwrap()).collect(),
        prices: prices
            .iter()
            .map(|(name, usd)| ((*name).to_owned(), usd.parse().unwrap()))
            .collect(),
        demand: load.map(|load| load.parse().unwrap()),
    };
    let plan = plan(&dataset, &Vec::from_iter(dataset.table().row_ids()), &requirements).remove(0);
    let caveats = plan.caveats(&dataset, &requirements);
    (plan, caveats, dataset)
}

fn ranking(plan: &Plan) -> Vec<u32> {
    plan.choices.iter().map(|choice| choice.row).collect()
}

#[test]
fn one_valid_row_must_meet_every_limit_and_a_missing_value_meets_none() {
    let rows = "A,1,100,10,500,900,80,\nA,1,100,20,900,6000,40,\nB,1,100,10,700,,40,\nC,1,100,10,999,1,1,0\n";
    let limits = ["ttft_p95<=5s", "itl_p95<=50ms"];
    let (plan, _, dataset) = plan_for(rows, &limits, &[], None);
    assert_eq!((ranking(&plan), plan.invalid_rows), (vec![], 1));
    let limits = limits.map(|limit| limit.parse().unwrap());
    let reasons: Vec<String> =
        plan.near_misses.iter().map(|miss| miss.describe(&dataset, &limits)).collect();
    assert_eq!(
        reasons,
        ["TTFT p95 is 6,000.0 ms, over the limit of 5,000 ms", "TTFT p95 was not measured"]
    );
}

#[test]
fn prices_decide_where_they_exist_and_none_is_invented() {
    let rows = "Dear,2,100,10,4000,,,\nCheap,1,100,10,1000,,,\nUnpriced,1,100,10,9000,,,\nCheap,,100,10,9999,,,\n";
    let (unpriced, ..) = plan_for(rows, &[], &[], None);
    assert_eq!(ranking(&unpriced), [2, 0, 1, 3]);
    assert!(unpriced.choices.iter().all(|choice| choice.usd_per_million_output_tokens.is_none()));

    let (priced, caveats, _) = plan_for(rows, &[], &[("dear", "14.4"), ("Cheap", "3.6")], None);
    assert_eq!(ranking(&priced), [1, 0, 2, 3]);
    let costs: Vec<_> =
        priced.choices.iter().map(|choice| choice.usd_per_million_output_tokens).collect();
    assert_eq!(costs, [Some(1.0), Some(2.0), None, None]);
    assert!(caveats[0].contains("no price for Unpriced"));
}

#[test]
fn a_fleet_is_whole_replicas_so_the_load_can_change_the_winner() {
    let rows = "X,72,100,500,72000,,,\nX,8,100,50,4000,,,\n";
    let fleet = |load| {
        let best = plan_for(rows, &[], &[("X", "2")], Some(load)).0.choices.remove(0);
        best.fleet.map(|fleet| {
            (best.row, fleet.replicas, fleet.gpus_needed.unwrap(), fleet.usd_per_month.unwrap())
        })
    };
    assert_eq!(fleet("8000tok/s"), Some((1, 2, 16, 23_360.0)));
    assert_eq!(fleet("81rps"), Some((1, 3, 24, 35_040.0)));
    assert_eq!(fleet("1000users"), Some((0, 2, 144, 210_240.0)));
}

#[test]
fn a_lucky_repeat_neither_qualifies_a_load_nor_stands_for_it() {
    let rows = "A,1,100,10,510,900,,\nA,1,100,10,490,900,,\nA,1,100,10,500,900,,\nA,1,100,20,900,4000,,\nA,1,100,20,880,5500,,\n";
    let (plan, ..) = plan_for(rows, &["ttft_p95<=5s"], &[], None);
    assert_eq!((ranking(&plan), plan.near_misses[0].row), (vec![2], 4));
}

#[test]
fn a_load_that_cannot_be_sized_says_why() {
    let caveat = |rows, load| plan_for(rows, &[], &[], Some(load)).1.remove(0);
    assert_eq!(
        caveat("A,1,,10,500,,,\n", "40rps"),
        "No fleet can be sized for 40 requests/s, because neither an output length nor a request \
         throughput is recorded. Add an osl column, or give the load in output tokens/s."
    );
    assert!(caveat("A,1,100,10,500,,,\nB,1,100,,900,,,\n", "40users").starts_with(
        "No fleet can be sized for 40 concurrent users on 1 deployment, because the number"
    ));
}

#[test]
fn runs_without_a_throughput_are_not_said_to_miss_the_limits() {
    let summary = |rows, limits| {
        let (plan, _, dataset) = plan_for(rows, limits, &[], None);
        plan.summary(&dataset)
    };
    assert!(summary("A,1,100,10,,900,,\n", &[]).contains("no valid run has an output throughput"));
    assert_eq!(
        summary("A,1,100,10,500,900,,\n", &["ttft_p95<=500ms"]),
        "No deployment is within the limits."
    );
}

#[test]
fn a_load_never_looks_better_because_a_repeat_failed_more_badly() {
    let with_repeat = |cells: &str, limit: &str| {
        let csv = format!(
            "gpus,concurrency,output_tok/sec,itl_p95,successful_requests,errored_requests\n\
             1,32,1700,18,1000,0\n1,128,2900,42,1000,0\n1,128,{cells}\n"
        );
        let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
        let limits = vec![limit.parse().unwrap()];
        let requirements = Requirements { limits, ..Requirements::default() };
        let plan = plan(&dataset, &[0, 1, 2], &requirements).remove(0);
        let misses = Vec::from_iter(plan.near_misses.iter().map(|miss| miss.row));
        (ranking(&plan), misses, plan.warnings(&dataset, &requirements))
    };
    for repeat in ["2800,42,960,40", "2800,42,940,60", ",,0,1000"] {
        assert_eq!(with_repeat(repeat, "error_rate<=1%"), (vec![0], vec![2], vec![]), "{repeat}");
    }
    let (ranking, _, warnings) = with_repeat(",,0,1000", "itl_p95<=50ms");
    assert_eq!(ranking, [1]);
    assert!(warnings[0].starts_with("Another run of the best, at the same load, failed."));
}
