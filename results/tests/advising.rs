//! Plans at the load where the limits bind, and the views that must agree with them.

use servescope_results::analysis::Query;
use servescope_results::analysis::advice::{Advice, Purpose, Question, Reason};
use servescope_results::analysis::explore::{CostAxis, CurvesQuery};
use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::analysis::predict::{Basis, Lack, Lengths, PredictQuery};
use servescope_results::analysis::standings::{Rank, standings};
use servescope_results::{Config, Dataset, Field, Record, RowId, Table, present};

/// A step of 1000/500 on one GPU. The ITL is 10 ms and 0.25 ms a stream, over `speed`.
fn step(accelerator: &str, version: &str, speed: f64, streams: u32) -> Record {
    let itl = (10.0 + 0.25 * f64::from(streams)) / speed;
    Record::default()
        .with(Field::Accelerator, accelerator)
        .with(Field::Version, version)
        .with(Field::Gpus, 1)
        .with(Field::Isl, 1000)
        .with(Field::Osl, 500)
        .with(Field::Warmup, 10.0)
        .with(Field::Concurrency, streams)
        .with(Field::ItlMedian, itl)
        .with(Field::TtftMedian, 8.0 * itl)
        .with(Field::TtftP99, 12.0 * itl)
        .with(Field::OutputThroughput, f64::from(streams) * 500.0 * 1000.0 / (507.0 * itl))
}

fn sweep(accelerator: &str, version: &str, speed: f64, loads: &[u32]) -> Vec<Record> {
    loads.iter().map(|&streams| step(accelerator, version, speed, streams)).collect()
}

const LOADS: [u32; 4] = [1, 16, 64, 128];

fn within(limits: &[&str]) -> Question {
    let mut question = Question::default();
    question.requirements.limits = limits.iter().map(|limit| limit.parse().unwrap()).collect();
    question
}

fn for_load(load: &str, mut question: Question) -> Question {
    question.requirements.demand = Some(load.parse().unwrap());
    question
}

fn open(rows: &[Record]) -> (Dataset, Vec<RowId>) {
    (Dataset::new(Table::from_records(rows), Config::default()), (0..rows.len() as u32).collect())
}

fn advise(rows: &[Record], question: &Question) -> (Dataset, Advice) {
    let (dataset, rows) = open(rows);
    let advice = question.answer(&dataset, &rows).scenarios.remove(0);
    (dataset, advice)
}

fn replicas(rows: &[Record], question: &Question) -> u64 {
    advise(rows, question).1.estimates[0].choice.fleet.unwrap().replicas
}

#[test]
fn equal_deployments_tie_whichever_loads_they_ran() {
    let rows = [
        sweep("H200", "a", 1.0, &[1, 38, 128]),
        sweep("H200", "b", 1.0, &[1, 8, 44, 128]),
        sweep("H200", "slow", 0.7, &LOADS),
    ];
    let (dataset, advice) = advise(&rows.concat(), &within(&["itl_median<=20ms"]));
    let [a, b, slow] = &advice.estimates[..] else { panic!("{:?}", advice.estimates) };
    assert_eq!((a.streams, b.basis), (38.0, Basis::Interpolated));
    // The limit truly binds at 40 streams. The measured loads alone rank b at a third of a.
    assert!(
        (33.0..40.0).contains(&b.streams) && b.figure(Field::ItlMedian).unwrap().high <= 20.0,
        "{b:?}"
    );
    assert_eq!([a, b, slow].map(|each| advice.rank_of(each)), ["1", "2 (=1)", "3"]);
    assert!(advice.tie(&dataset).unwrap().contains("H200 · b"));
}

#[test]
fn nothing_is_recommended_above_the_highest_load_or_the_most_tokens_measured() {
    let rows = sweep("H200", "a", 1.0, &[1, 8, 16]);
    let (dataset, advice) = advise(&rows, &within(&["itl_median<=500ms"]));
    assert!(advice.estimates[0].streams == 16.0 && advice.estimates[0].is_at_highest_load);
    assert_eq!(advice.next_runs(&dataset, &Question::default())[0].purpose, Purpose::GoHigher);

    let streams = |isl| {
        let question = Question {
            lengths: Some(Lengths { isl, osl: 500.0 }),
            ..within(&["itl_median<=500ms"])
        };
        advise(&rows, &question).1.estimates[0].streams
    };
    assert_eq!([100.0, 4750.0].map(streams), [16.0, 4.0]);
}

#[test]
fn no_estimate_reaches_towards_a_load_that_failed() {
    let failed = step("H200", "a", 1.0, 32).with(Field::Successes, 10).with(Field::Errors, 90);
    let rows = [sweep("H200", "a", 1.0, &LOADS), vec![failed]].concat();
    assert_eq!(advise(&rows, &within(&["itl_median<=20ms"])).1.estimates[0].streams, 16.0);
}

#[test]
fn a_measured_p99_proves_a_p95_limit_but_a_median_does_not() {
    let rows = sweep("H200", "a", 1.0, &LOADS);
    let (_, advice) = advise(&rows, &within(&["ttft_p95<=320ms"]));
    assert_eq!(advice.measured.unwrap().choices[0].row, 2);
    assert!(advice.estimates[0].streams >= 64.0);
    let (_, advice) = advise(&rows, &within(&["itl_p95<=1s"]));
    assert_eq!(advice.left_out[0].reason, Reason::Lacks(Lack::Unmeasured(Field::ItlP95)));
}

#[test]
fn a_gate_on_a_measured_workload_is_never_passed_by_an_estimate() {
    let (dataset, rows) = open(&sweep("H200", "a", 1.0, &[32, 64, 128]));
    let answer = within(&["itl_median<=17ms"]).answer(&dataset, &rows);
    assert_eq!(answer.scenarios[0].estimates[0].basis, Basis::Extrapolated);
    assert!(!answer.is_settled);
    assert_eq!(
        answer.scenarios[0].best_measured(&dataset).unwrap(),
        "No measured run is within the limits."
    );
}

#[test]
fn a_rate_needs_room_for_chance_and_headroom_comes_on_top() {
    let (rows, limits) = (sweep("H200", "a", 1.0, &LOADS), within(&["itl_median<=26ms"]));
    let steady = replicas(&rows, &for_load("500000tok/s", limits.clone()));
    let at_random = replicas(&rows, &for_load("1000rps", limits.clone()));
    let with_headroom = replicas(
        &rows,
        &Question { headroom: "20%".parse().unwrap(), ..for_load("1000rps", limits) },
    );
    // 64 streams give 2,428 tokens/s.
    assert_eq!(steady, 206);
    assert!(steady * 105 / 100 < at_random && at_random < steady * 130 / 100, "{at_random}");
    assert!(with_headroom.abs_diff(at_random * 120 / 100) <= 1, "{with_headroom}");
}

#[test]
fn runs_at_a_rate_take_precedence_over_steady_ones() {
    let at_rate = |rate: f64, ttft: f64| {
        let row = step("H200", "a", 1.0, 16)
            .with(Field::Concurrency, None::<u32>)
            .with(Field::RequestRate, rate);
        row.with(Field::OutputThroughput, 500.0 * rate).with(Field::TtftP99, ttft)
    };
    let (steady, question) =
        (sweep("H200", "a", 1.0, &LOADS), for_load("100rps", within(&["ttft_p99<=2s"])));
    let with = |rates: &[Record]| replicas(&[&steady, rates].concat(), &question);
    assert!(with(&[]) < 25);
    assert_eq!(with(&[at_rate(2.0, 1990.0), at_rate(2.5, 9000.0)]), 50);
    // A rate that passed with room to spare caps nothing.
    assert_eq!(with(&[at_rate(1.0, 200.0)]), with(&[]));
    assert!(with(&[at_rate(2.0, 9000.0)]) > 50);
}

#[test]
fn costs_and_the_break_even_can_be_checked_by_hand() {
    let rows = [step("H200", "a", 1.0, 40).with(Field::OutputThroughput, 1000.0)];
    let mut question =
        Question { api_price: Some("1,2".parse().unwrap()), ..for_load("2500tok/s", within(&[])) };
    question.requirements.prices.insert("H200".into(), "3.6".parse().unwrap());
    let (dataset, advice) = advise(&rows, &question);
    assert!(advice.summary(&dataset).ends_with(
        "for $1.000 per million output tokens, or $0.333 per million with prompt tokens counted. \
         The load takes 3 replicas on 3 GPUs, for $7,884 a month."
    ));
    // A request costs the API's user $0.002, and the fleet costs $0.003 a second.
    assert_eq!(
        advice.against_api(&question).unwrap(),
        "If that load is the average, the API costs $26,280 a month and the fleet $7,884 a month, so the fleet is \
         cheaper. The break-even with the API is an average of 1.50 requests/s, which is 25% of what the fleet can serve."
    );
}

#[test]
fn an_estimate_in_json_carries_no_figure_of_the_run_that_it_is_like() {
    let rows = Vec::from_iter(
        sweep("H200", "a", 1.0, &LOADS)
            .into_iter()
            .map(|row| row.with(Field::Successes, 5000).with(Field::RunId, "r")),
    );
    let ((dataset, rows), question) = (open(&rows), within(&["itl_median<=20ms"]));
    let json = present::advice::to_json(&dataset, &question.answer(&dataset, &rows), &question);
    let (choice, estimate) = (&json["choices"][0], &json["estimates"][0]);
    assert!(choice.as_object().unwrap().keys().all(|key| estimate.get(key).is_some()));
    assert_eq!([&choice["concurrency"], &choice["successful_requests"]], [16, 5000]);
    assert!(estimate["successful_requests"].is_null() && estimate["run_id"].is_null());
    assert_eq!([&estimate["basis"], &estimate["version"]], ["interpolated", "a"]);
    assert!(estimate["intervals"]["itl_median"][1].as_f64() <= Some(20.0));
}

#[test]
fn a_command_keeps_the_users_text_as_one_argument() {
    let (dataset, advice) =
        advise(&sweep("H200", "-x $(rm) 'y'", 1.0, &LOADS), &within(&["itl_median<=20ms"]));
    let run = &advice.next_runs(&dataset, &Question::default())[0];
    assert_eq!(run.purpose, Purpose::Confirm);
    assert!(
        shlex::split(&advice.command(&dataset, run))
            .unwrap()
            .contains(&"--label=-x $(rm) 'y'".to_owned())
    );
}

/// Three accelerators with twelve versions each, which ran different loads.
fn fleet() -> Vec<Record> {
    let versions = |(accelerator, speed): (&str, f64)| {
        let sweep_of = |n: u32| {
            sweep(
                accelerator,
                &n.to_string(),
                speed * (1.0 + 0.03 * f64::from(n)),
                &[1, 5 + 4 * n, 60 + 9 * n, 400],
            )
        };
        Vec::from_iter((0..12).flat_map(sweep_of))
    };
    [("H100", 0.6), ("H200", 1.0), ("B200", 1.8)].into_iter().flat_map(versions).collect()
}

#[test]
fn fitting_only_the_promising_deployments_changes_no_answer() {
    let (dataset, rows) = open(&fleet());
    for load in ["50000tok/s", "40rps", "900users"] {
        let all = for_load(load, within(&["interactivity>=45"]));
        let [all, few] = [all.clone(), Question { most: Some(5), ..all }]
            .map(|question| question.advise(&dataset, &rows));
        let choices = |advice: &Advice| {
            let (firsts, rest) = advice.listed(&dataset, 5);
            Vec::from_iter(firsts.iter().chain(&rest).map(|estimate| estimate.choice.clone()))
        };
        assert!(all.not_fitted == 0 && few.not_fitted > 0);
        assert_eq!(choices(&few), choices(&all));
    }
}

#[test]
fn overview_plan_and_explore_give_one_answer() {
    let (dataset, rows) = open(&fleet());
    let table = standings(&dataset, &rows);
    let at = table.speeds.iter().position(|&speed| speed == 50.0).unwrap();
    let leader = LeadersQuery { speed: 50.0 }.answer(&dataset, &rows).remove(0);
    let plan = within(&["interactivity>=50"]).advise(&dataset, &rows);
    let query = CurvesQuery {
        frontier_per: Some("accelerator".into()),
        modelled: true,
        ..CurvesQuery::default()
    };
    let chart = query.answer(&dataset, &rows);

    let shortlist = leader.shortlist(&dataset);
    assert_eq!(
        Vec::from_iter(shortlist.iter().map(|each| leader.name(&dataset, each.choice.row))),
        ["B200", "H200", "H100"]
    );
    assert_eq!(table.best[at], shortlist[0].output().value);
    for (bar, planned) in shortlist.iter().zip(plan.listed(&dataset, 0).0) {
        assert_eq!(bar.choice, planned.choice);
        let key = format!("accelerator={}", leader.name(&dataset, bar.choice.row));
        let line = &chart.lines.iter().find(|line| line.key == key && line.is_shown).unwrap().path;
        let height = line.iter().rfind(|(speed, _)| *speed <= 50.0).unwrap().1;
        assert!(
            (1.0..1.25).contains(&(height / bar.output().value)),
            "{key}: {height} for {:?}",
            bar.output()
        );
    }
    assert!(leader.verdict(&dataset).unwrap().contains("times as much as H200"));
}

#[test]
fn the_frontier_does_not_bridge_the_gap_between_two_deployments() {
    let (dataset, rows) =
        open(&[sweep("H200", "a", 1.0, &[64, 128]), sweep("B200", "a", 2.0, &[1, 2])].concat());
    let chart = CurvesQuery { modelled: true, ..CurvesQuery::default() }.answer(&dataset, &rows);
    // Only the B200 is faster than 40 tokens a second, and it was seen to give 376 in all.
    let faster = chart.frontier_path.iter().filter(|(speed, _)| (40.0..100.0).contains(speed));
    let drop = chart.frontier_path.iter().find(|(_, tokens)| *tokens < 400.0).unwrap();
    assert!(drop.0 < 40.0 && faster.clone().all(|(_, tokens)| *tokens < 400.0), "{faster:?}");
}

#[test]
fn a_table_of_means_gets_a_chart_and_is_told_what_it_lacks() {
    let with_mean =
        |step: Record| step.with(Field::ItlMedian, None::<f64>).with(Field::ItlMean, 20.0);
    let (dataset, rows) = open(&[with_mean(step("H200", "a", 1.0, 40))]);
    let chart = CurvesQuery::default().answer(&dataset, &rows);
    assert_eq!((chart.x, chart.lines[0].points[0].x), (Field::ItlMean, 20.0));
    assert!(chart.notes(&dataset).concat().contains("ITL mean is drawn in its place"));
    let leader = LeadersQuery { speed: 20.0 }.answer(&dataset, &rows).remove(0);
    assert!(leader.why_none(&dataset).starts_with("These runs have no median ITL"));
}

#[test]
fn deployments_too_close_to_tell_apart_tie_at_equal_interactivity() {
    let rivals = [("a", 1.0), ("b", 1.002), ("c", 0.7)];
    let (dataset, rows) = open(
        &rivals.map(|(version, speed)| sweep("H200", version, speed, &[1, 8, 32, 128])).concat(),
    );
    let table = standings(&dataset, &rows);
    let at = table.speeds.iter().position(|&speed| speed == 50.0).unwrap();
    let ranks = Vec::from_iter(table.deployments.iter().filter_map(|it| table.rank_of(it, at)));
    assert_eq!(ranks, [Rank::Tied, Rank::Tied, Rank::Behind]);
}

#[test]
fn cost_can_be_an_axis_and_names_what_has_no_price() {
    let (dataset, rows) = open(&[
        step("H200", "a", 1.0, 40).with(Field::OutputThroughput, 1000.0),
        step("B200", "a", 2.0, 40),
    ]);
    let prices = [("h200".to_owned(), "3.6".parse().unwrap())].into();
    let chart = CurvesQuery { cost: Some(CostAxis::Y), prices, ..CurvesQuery::default() }
        .answer(&dataset, &rows);
    assert_eq!(
        Vec::from_iter(chart.lines.iter().map(|line| (line.points[0].x, line.points[0].y))),
        [(50.0, 1.0)]
    );
    assert!(chart.notes(&dataset).contains(&"There is no price for B200.".to_owned()));
}

fn at_rate(rate: f64, served: f64, itl: f64) -> Record {
    step("H100", "v1", 1.0, 1)
        .with(Field::Concurrency, None::<i32>)
        .with(Field::RequestRate, rate)
        .with(Field::OutputThroughput, served * 500.0)
        .with(Field::ItlMedian, itl)
}

#[test]
fn no_answer_reaches_a_rate_that_failed_even_if_that_run_served_more_than_was_offered() {
    let rows = [at_rate(2.0, 2.0, 12.0), at_rate(4.0, 4.8, 20.0)];
    assert_eq!(replicas(&rows, &for_load("4rps", within(&["itl_median<=19.9ms"]))), 2);
}

#[test]
fn a_rate_that_broke_a_limit_counts_whatever_else_its_row_lacks() {
    for lacking in [Field::TtftMedian, Field::ItlMedian] {
        let broken =
            at_rate(2.5, 2.5, 20.0).with(Field::TtftP99, 9000.0).with(lacking, None::<f64>);
        let rows = [sweep("H100", "v1", 1.0, &LOADS), vec![broken]].concat();
        let (_, advice) = advise(&rows, &for_load("30rps", within(&["ttft_p99<=2s"])));
        assert!(advice.estimates[0].request_rate < Some(2.5), "{lacking:?}");
    }
}

#[test]
fn a_load_that_failed_between_two_that_worked_bounds_every_answer() {
    let failed = step("H100", "v1", 1.0, 64).with(Field::Successes, 0).with(Field::Errors, 500);
    let rows = [sweep("H100", "v1", 1.0, &[8, 32, 128]), vec![failed]].concat();
    let question = within(&["interactivity>=30"]);
    let other_lengths =
        Question { lengths: Some(Lengths { isl: 1001.0, osl: 500.0 }), ..question.clone() };
    for question in [question.clone(), other_lengths, for_load("20rps", question)] {
        let (dataset, advice) = advise(&rows, &question);
        assert!(advice.estimates[0].streams <= 32.0, "{question:?}");
        assert!(
            advice.estimates[0].grounds(&dataset).contains("concurrency 64, at which a run failed")
        );
    }
    let (dataset, all) = open(&rows);
    let query =
        PredictQuery { lengths: Lengths { isl: 1000.0, osl: 500.0 }, concurrencies: vec![64] };
    assert_eq!(query.answer(&dataset, &all)[0].lack, Some(Lack::Failed(3)));
    let table = standings(&dataset, &all);
    let at_30 = table.speeds.iter().position(|&speed| speed == 30.0).unwrap();
    assert_eq!(table.best[at_30], dataset.row(1).number(Field::OutputPerGpu).unwrap());
}

#[test]
fn a_confirming_run_refutes_an_estimate_from_imported_rows_although_it_records_more_settings() {
    let (imported, question) = (sweep("H100", "v1", 1.0, &[4, 64]), within(&["interactivity>=50"]));
    let estimated = advise(&imported, &question).1.estimates[0].streams;
    let slower = step("H100", "v1", 0.7, estimated as u32)
        .with(Field::SourceTool, "servescope 0.1.0")
        .with(Field::RequestType, "chat_completions");
    let (_, advice) = advise(&[imported, vec![slower]].concat(), &question);
    assert_eq!((advice.estimates.len(), advice.left_out.len()), (1, 0));
    assert!(advice.estimates[0].streams < estimated);
}

#[test]
fn a_server_that_is_measured_at_its_own_cap_is_not_sent_higher() {
    let capped = sweep("H100", "small", 1.0, &[4, 16])
        .into_iter()
        .map(|row| row.with(Field::MaxNumSeqs, 16));
    let rows = Vec::from_iter(capped.chain(sweep("H100", "large", 1.0, &[4, 20, 21])));
    let question = within(&["itl_median<=15.1ms"]);
    let (dataset, advice) = advise(&rows, &question);
    assert!(advice.warnings(&dataset, &question).is_empty());
    assert!(
        advice.next_runs(&dataset, &question).iter().all(|run| run.purpose != Purpose::GoHigher)
    );
}

#[test]
fn no_line_is_cheaper_than_the_frontier_whatever_the_prices() {
    let (dataset, rows) =
        open(&[sweep("H100", "a", 1.0, &LOADS), sweep("H200", "a", 1.1, &LOADS)].concat());
    let prices = [("h100", "2"), ("h200", "3")];
    let prices = prices.map(|(name, usd)| (name.to_owned(), usd.parse().unwrap())).into();
    let query =
        CurvesQuery { cost: Some(CostAxis::Y), prices, modelled: true, ..CurvesQuery::default() };
    let chart = query.answer(&dataset, &rows);
    let vertices = Vec::from_iter(chart.lines.iter().flat_map(|line| &line.path));
    assert!(vertices.len() > 2 * LOADS.len());
    for &(speed, cost) in vertices {
        let (_, best) = chart.frontier_path.iter().find(|(x, _)| *x >= speed * 0.9999).unwrap();
        assert!(*best <= cost * 1.01, "${best} on the frontier, but ${cost} at {speed}");
    }
}
