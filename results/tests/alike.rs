//! What is compared with what, where releases, backends and reruns make that hard to tell.

mod common;

use common::{LOADS, ask, old_to_new, step};
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::{Comparison, Question, Verdict};
use servescope_results::analysis::history::{Request, histories, trends};
use servescope_results::analysis::standings::standings;
use servescope_results::model::format;
use servescope_results::{Config, Dataset, Field, Record, RowId, Table, Value};

fn sweep(version: &str, speed: f64, values: &[(Field, Value)]) -> Vec<Record> {
    let set = |row: Record, (field, value): &(Field, Value)| row.with(*field, value.clone());
    LOADS.map(|load| values.iter().fold(step(version, load, speed), set)).to_vec()
}

fn open(rows: &[Record], config: Config) -> (Dataset, Vec<RowId>) {
    (Dataset::new(Table::from_records(rows), config), (0..rows.len() as RowId).collect())
}

/// Each matchup's name, baseline and change of throughput.
fn summary(dataset: &Dataset, comparison: &Comparison) -> Vec<String> {
    let line = |matchup: &servescope_results::analysis::compare::Matchup| {
        let change = format::change(matchup.metrics[0].mean.fraction);
        format!("{} against {}: {change}", matchup.name, comparison.baseline_of(dataset, matchup))
    };
    comparison.matchups.iter().map(line).collect()
}

fn against_last_release(rows: &[Vec<Record>], candidate: &str) -> Vec<String> {
    let (dataset, rows) = open(&rows.concat(), Config::default());
    summary(&dataset, &Request::new("version", None, candidate).answer(&dataset, &rows).unwrap())
}

#[test]
fn a_configuration_that_a_release_skipped_is_compared_with_the_one_before() {
    let small = [(Field::Tp, 4.into())];
    let rows = [
        sweep("1.0", 0.5, &[]),
        sweep("1.0", 1.0, &small),
        sweep("1.1", 1.0, &[]),
        sweep("1.2", 1.0, &[]),
        sweep("1.2", 0.7, &small),
    ];
    assert_eq!(
        against_last_release(&rows, "1.2"),
        [
            "llama, 1000/1000, H200 · TP8 against 1.1: 0.0%",
            "llama, 1000/1000, H200 · TP4 against 1.0: -30.0%"
        ]
    );
}

#[test]
fn a_configuration_that_replaces_another_is_compared_with_that_one() {
    let small = [(Field::Tp, 4.into())];
    let rows = [sweep("1.0", 0.1, &small), sweep("1.1", 1.0, &[]), sweep("1.2", 1.0, &small)];
    assert_eq!(against_last_release(&rows, "1.2"), ["llama, 1000/1000, H200 against 1.1: +100.0%"]);
}

#[test]
fn configurations_pair_by_size_where_the_baseline_recorded_less() {
    let fp8 = |tp: i32| [(Field::Tp, tp.into()), (Field::Precision, "fp8".into())];
    let rows = [
        sweep("1.0", 1.0, &[]),
        sweep("1.0", 1.0, &[(Field::Tp, 4.into())]),
        sweep("1.1", 0.7, &fp8(8)),
        sweep("1.1", 1.0, &fp8(4)),
    ];
    let changes = against_last_release(&rows, "1.1");
    assert!(changes[0].contains("TP8") && changes[0].ends_with("-30.0%"), "{changes:?}");
    assert!(changes[1].contains("TP4") && changes[1].ends_with(" 0.0%"), "{changes:?}");
}

#[test]
fn a_second_baseline_changes_nothing_that_is_said_against_the_first() {
    let qwen = [(Field::Model, "qwen".into())];
    let rows = [
        sweep("1.0", 1.0, &qwen),
        sweep("1.1", 1.0, &[]),
        sweep("1.2", 0.9, &[]),
        sweep("1.2", 1.0, &qwen),
    ];
    let (dataset, rows) = open(&rows.concat(), Config::default());
    let [open, named] = [None, Some("1.1")].map(|baseline| {
        let comparison = Request::new("version", baseline, "1.2").answer(&dataset, &rows).unwrap();
        Vec::from_iter(comparison.matchups[0].metrics[0].changes().copied())
    });
    assert_eq!(open, named);
}

#[test]
fn a_release_that_never_started_fails_against_the_last_that_worked() {
    let failure =
        Record::default().with(Field::Version, "1.1").with(Field::DeploymentFailure, "OOM");
    let (dataset, rows) =
        open(&[sweep("1.0", 1.0, &[]), vec![failure]].concat(), Config::default());
    let comparison =
        Request::likely(&dataset, &rows, None).unwrap().answer(&dataset, &rows).unwrap();
    assert_eq!((comparison.verdict, &*comparison.question.baseline), (Verdict::Regression, "1.0"));
}

#[test]
fn backends_are_kept_apart_unless_the_sides_share_none_or_one_does_not_say() {
    let on = |backend: &'static str| [(Field::Backend, Value::from(backend))];
    let changes = |rows: &[Vec<Record>]| {
        summary(&open(&rows.concat(), Config::default()).0, &old_to_new(&rows.concat()))
    };
    let vllm = [sweep("old", 1.0, &on("vllm")), sweep("new", 0.8, &on("vllm"))].concat();
    let sglang = [sweep("old", 2.0, &on("sglang")), sweep("new", 3.0, &on("sglang"))].concat();
    assert_eq!(
        changes(&[vllm.clone(), sglang.clone()]),
        [
            "llama, 1000/1000, H200, sglang against old: +50.0%",
            "llama, 1000/1000, H200, vllm against old: -20.0%"
        ]
    );
    assert_eq!(
        changes(&[vllm[..5].to_vec(), sglang[5..].to_vec()]),
        ["llama, 1000/1000, H200 against old: +200.0%"]
    );
    let qwen = (Field::Model, Value::from("qwen"));
    let unrecorded = sweep("old", 1.0, std::slice::from_ref(&qwen));
    assert_eq!(
        changes(&[vllm, unrecorded, sweep("new", 0.5, &[qwen, (Field::Backend, "vllm".into())])])
            [1],
        "qwen, 1000/1000, H200 against old: -50.0%"
    );
}

#[test]
fn another_backend_that_never_started_is_not_the_candidates_failure() {
    let vllm = [(Field::Backend, "vllm".into())];
    let failure =
        step("new", 1, 1.0).with(Field::Backend, "sglang").with(Field::DeploymentFailure, "OOM");
    let comparison =
        old_to_new(&[sweep("old", 1.0, &vllm), sweep("new", 1.0, &vllm), vec![failure]].concat());
    assert!(comparison.passes_gate());
    assert_eq!(comparison.unpartnered[0].reason, "invalid: deployment failed");
}

/// Comparing by a length takes the most columns.
#[test]
fn every_column_of_the_rule_keeps_rows_apart() {
    let differing: [(Field, Value); 8] = [
        (Field::Model, "qwen".into()),
        (Field::Osl, 500.into()),
        (Field::Turns, 3.into()),
        (Field::PrefixTokens, 100.into()),
        (Field::PrefixCount, 2.into()),
        (Field::WorkloadDetail, "uniform".into()),
        (Field::Accelerator, "B200".into()),
        (Field::Backend, "sglang".into()),
    ];
    let mut rows = Vec::new();
    for (at, value) in (1..).zip(differing) {
        for (isl, speed) in [(1000, 1.0), (8000, 0.5)] {
            let values = [(Field::Backend, "vllm".into()), (Field::Isl, isl.into()), value.clone()];
            rows.extend(sweep("1.0", f64::from(at) * speed, &values));
        }
    }
    let comparison = ask(&rows, Config::default(), &Question::new("isl", "1000", "8000"));
    let changes = comparison.matchups.iter().map(|m| format::change(m.metrics[0].mean.fraction));
    assert_eq!(Vec::from_iter(changes), ["-50.0%"; 8]);
}

#[test]
fn a_declared_rerun_is_no_rival_of_its_original() {
    let config =
        Config { reruns: [("1.0".into(), vec!["1.0-again".into()])].into(), ..Config::default() };
    let (dataset, rows) =
        open(&[sweep("1.0", 1.0, &[]), sweep("1.0-again", 1.1, &[])].concat(), config);
    assert_eq!(standings(&dataset, &rows).deployments.len(), 1);
}

#[test]
fn a_servers_changing_defaults_break_no_trend_but_two_deployments_of_a_version_stay_apart() {
    let reporting = |list: &'static str| [(Field::OtherSettings, Value::from(list))];
    let paths = |rows: &[Vec<Record>]| {
        let (dataset, rows) = open(&rows.concat(), Config::default());
        let is_lightest = |row| dataset.row(row).number(Field::Concurrency) == Some(1.0);
        let history = &histories(&dataset, &rows)[0];
        let trends = trends(&dataset, history, Field::OutputThroughput, is_lightest);
        Vec::from_iter(trends.iter().map(|trend| trend.points.len()))
    };
    let mut rows = vec![
        sweep("1.0", 1.0, &[]),
        sweep("1.1", 1.0, &reporting("attention_backend=fa3 page_size=1")),
        sweep("1.2", 1.0, &reporting("attention_backend=fa4 page_size=1")),
    ];
    assert_eq!(paths(&rows), [3]);

    let (dataset, all) = open(&rows.concat(), Config::default());
    let comparison = Request::new("version", None, "1.2").answer(&dataset, &all).unwrap();
    let difference = comparison.matchups[0].differences(&dataset, "version").remove(0).values;
    assert_eq!(difference.both(), ["attention_backend=fa3", "attention_backend=fa4"]);

    rows.push(sweep("1.0", 2.0, &[(Field::Ep, 8.into())]));
    assert_eq!(paths(&rows), [3, 1]);
    rows[3] = sweep("1.1", 2.0, &reporting("attention_backend=triton page_size=1"));
    assert!(paths(&rows).iter().all(|&versions| versions < 3));
}
