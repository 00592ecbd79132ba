//! Comparisons in which a side has several deployments, and is judged by the best of them.

use proptest::prelude::*;
use servescope_results::analysis::compare::{Comparison, Question, Verdict, compare};
use servescope_results::{Config, Dataset, Field, Record, Table};

/// A run on one GPU, with this interactivity and throughput.
fn run(accelerator: &str, backend: &str, (speed, throughput): (f64, f64)) -> Record {
    Record::default()
        .with(Field::Accelerator, accelerator)
        .with(Field::Backend, backend)
        .with(Field::Tp, 1)
        .with(Field::Concurrency, (throughput / speed).ceil())
        .with(Field::ItlMedian, 1000.0 / speed)
        .with(Field::OutputThroughput, throughput)
}

const LOADED: (f64, f64) = (25.0, 1600.0);
const IDLE: (f64, f64) = (80.0, 320.0);
/// No other run beats this one on both axes, but it is far below the line between those two.
const BETWEEN: (f64, f64) = (40.0, 520.0);

/// Compares the accelerators, with each as the baseline once.
fn both_ways(rows: &[Record]) -> [Comparison; 2] {
    let dataset = Dataset::new(Table::from_records(rows), Config::default());
    let all = Vec::from_iter(dataset.table().row_ids());
    [("H100", "H200"), ("H200", "H100")].map(|(baseline, candidate)| {
        compare(&dataset, &all, &Question::new("accelerator", baseline, candidate)).unwrap()
    })
}

fn verdicts(rows: &[Record]) -> [Verdict; 2] {
    both_ways(rows).map(|comparison| comparison.verdict)
}

fn on_both(runs: &[(&str, (f64, f64))]) -> Vec<Record> {
    let on = |accelerator| runs.iter().map(move |&(backend, at)| run(accelerator, backend, at));
    on("H100").chain(on("H200")).collect()
}

#[test]
fn a_slow_backend_between_the_loads_of_a_fast_one_changes_nothing() {
    let mut rows = on_both(&[("sglang", LOADED), ("sglang", IDLE)]);
    rows.push(run("H200", "vllm", BETWEEN));
    for comparison in both_ways(&rows) {
        assert_eq!(comparison.verdict, Verdict::NoChange);
        assert_eq!(comparison.matchups[0].metrics[0].range(), (0.0, 0.0));
    }
}

#[test]
fn a_faster_backend_there_is_an_improvement() {
    let mut rows = on_both(&[("sglang", LOADED), ("sglang", IDLE)]);
    rows.push(run("H200", "vllm", (70.0, 1500.0)));
    assert_eq!(verdicts(&rows), [Verdict::Improvement, Verdict::Regression]);
}

#[test]
fn the_line_between_two_deployments_wins_nothing() {
    let mut rows = on_both(&[("sglang", LOADED), ("tgi", IDLE)]);
    rows.push(run("H200", "vllm", BETWEEN));
    assert_eq!(verdicts(&rows), [Verdict::NoChange; 2]);

    let only_between =
        [run("H100", "sglang", LOADED), run("H100", "tgi", IDLE), run("H200", "vllm", BETWEEN)];
    assert_eq!(verdicts(&only_between), [Verdict::Inconclusive; 2]);
}

#[test]
fn a_measured_curve_is_not_replaced_by_the_line_between_two_deployments() {
    let with_h200_backends = |sglang: &[(f64, f64)]| {
        let sweeps = [
            ("H100", "vllm", &[(20.0, 2000.0), (40.0, 1520.0), (80.0, 1040.0)][..]),
            ("H200", "vllm", &[(20.0, 2000.0), (40.0, 1000.0), (80.0, 320.0)]),
            ("H200", "sglang", sglang),
        ];
        let rows = sweeps.iter().flat_map(|(on, by, runs)| runs.iter().map(|&at| run(on, by, at)));
        let [comparison, _] = both_ways(&Vec::from_iter(rows));
        let at_40 = comparison.matchups[0].metrics[0].points[1].values;
        (comparison.verdict, at_40.baseline, at_40.candidate)
    };
    // SGLang may close the gap at a higher load, until that has been measured.
    assert_eq!(with_h200_backends(&[(80.0, 1040.0)]), (Verdict::Inconclusive, 1520.0, 1040.0));
    assert_eq!(
        with_h200_backends(&[(80.0, 1040.0), (40.0, 1100.0)]),
        (Verdict::Regression, 1520.0, 1100.0)
    );
}

#[test]
fn a_run_that_misses_a_speed_by_a_hair_is_no_loss() {
    let mut rows = on_both(&[("sglang", BETWEEN), ("sglang", IDLE), ("sglang", (10.0, 600.0))]);
    rows.extend([run("H100", "vllm", (25.1, 1600.0)), run("H200", "vllm", (24.9, 1600.0))]);
    for comparison in both_ways(&rows) {
        let (lowest, highest) = comparison.matchups[0].metrics[0].range();
        assert!(lowest > -0.02 && highest < 0.02, "{lowest} to {highest}");
    }
}

#[test]
fn deployments_of_one_load_each_still_show_a_slowdown() {
    let slower = |(speed, throughput)| (0.8 * speed, 0.8 * throughput);
    let rows = [("sglang", LOADED), ("vllm", BETWEEN), ("tgi", IDLE)]
        .map(|(backend, at)| [run("H100", backend, at), run("H200", backend, slower(at))]);
    assert_eq!(verdicts(&rows.concat()), [Verdict::Regression, Verdict::Improvement]);
}

fn sweep() -> impl Strategy<Value = Vec<(f64, f64)>> {
    // Each run has a load of its own, so that none is averaged with another as its repeat.
    let runs = prop::collection::btree_map(1..200_u32, 10.0..100.0, 1..4);
    runs.prop_map(|runs| {
        runs.into_iter().map(|(users, speed)| (speed, speed * (f64::from(users) - 0.5))).collect()
    })
}

proptest! {
    #[test]
    fn a_further_backend_never_makes_its_accelerator_worse(
        [sglang, tgi, further] in [sweep(), sweep(), sweep()],
    ) {
        let of = |backend, runs: Vec<(f64, f64)>| runs.into_iter().map(move |at| (backend, at));
        let mut rows = on_both(&Vec::from_iter(of("sglang", sglang).chain(of("tgi", tgi))));
        rows.extend(further.into_iter().map(|at| run("H200", "vllm", at)));
        let [comparison, _] = both_ways(&rows);
        for metric in comparison.matchups.iter().flat_map(|matchup| &matchup.metrics) {
            prop_assert!(metric.range().0 > -1e-9, "{}", comparison.headline());
        }
    }
}
