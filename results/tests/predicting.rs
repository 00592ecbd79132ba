//! Estimates between and beyond the measured points, on servers whose true figures are known.

use proptest::prelude::*;
use servescope_results::analysis::Query;
use servescope_results::analysis::predict::backtest::{Score, Task};
use servescope_results::analysis::predict::{Basis, Lack, Lengths, PredictQuery, Prediction};
use servescope_results::formats::import;
use servescope_results::{Config, Dataset, Field, Record, Table, present};

const METRICS: [Field; 3] = [Field::OutputThroughput, Field::ItlMedian, Field::TtftMedian];

/// A step on a server that runs at most `room` requests at once.
fn step(isl: u32, osl: u32, streams: u32, room: u32) -> Record {
    let [prompt, output, asked, running] = [isl, osl, streams, streams.min(room)].map(f64::from);
    let prefill = 0.04 * prompt;
    let pass = 8.0 + 0.1 * running + 1e-5 * running * (prompt + output / 2.0);
    let itl = pass + (running - 1.0) * prefill / output;
    let service = 10.0 + prefill + pass + (output - 1.0) * itl;
    let ttft = 10.0 + prefill + pass + (asked / running - 1.0) * service;
    Record::default()
        .with(Field::Isl, isl)
        .with(Field::Osl, osl)
        .with(Field::Concurrency, streams)
        .with(Field::ItlMedian, itl)
        .with(Field::TtftMedian, ttft)
        .with(Field::OutputThroughput, 1000.0 * running * output / service)
}

fn sweep(isl: u32, osl: u32, loads: &[u32]) -> Vec<Record> {
    loads.iter().map(|&streams| step(isl, osl, streams, u32::MAX)).collect()
}

fn dataset(rows: &[Record]) -> Dataset {
    Dataset::new(Table::from_records(rows), Config::default())
}

fn predict(rows: &[Record], isl: u32, osl: u32, streams: u32) -> Prediction {
    let query = PredictQuery {
        lengths: Lengths { isl: isl.into(), osl: osl.into() },
        concurrencies: vec![streams],
    };
    query.answer(&dataset(rows), &Vec::from_iter(0..rows.len() as u32)).remove(0)
}

#[track_caller]
fn assert_near(prediction: &Prediction, truth: &Record, tolerance: f64) {
    for field in METRICS {
        let (figure, truth) = (prediction.figure(field).unwrap(), truth.number(field).unwrap());
        let tolerance = if field == Field::TtftMedian { 4.0 * tolerance } else { tolerance };
        assert!(
            (figure.value / truth - 1.0).abs() < tolerance,
            "{field:?}: {figure:?} for {truth}"
        );
        assert!(figure.low < truth && truth < figure.high, "{field:?}: {figure:?} for {truth}");
    }
}

#[test]
fn each_basis_is_named_and_comes_near_the_truth() {
    let rows = [sweep(1000, 1000, &[1, 16, 64]), sweep(8000, 1000, &[1, 16, 64])].concat();
    for (isl, osl, streams, basis, tolerance) in [
        (1000, 1000, 16, Basis::Measured, 1e-9),
        (1000, 1000, 32, Basis::Interpolated, 0.03),
        (1000, 1000, 128, Basis::Extrapolated, 0.1),
        (3000, 400, 32, Basis::OtherWorkloads, 0.08),
    ] {
        let prediction = predict(&rows, isl, osl, streams);
        assert_eq!((prediction.basis, prediction.is_above_measured), (basis, streams > 64));
        assert_near(&prediction, &step(isl, osl, streams, u32::MAX), tolerance);
    }
}

#[test]
fn the_curve_passes_through_a_load_that_the_form_cannot_explain() {
    let mut rows = sweep(1000, 1000, &[10, 100, 1000, 4000]);
    let odd = 1.3 * rows[2].number(Field::ItlMedian).unwrap();
    rows[2].set(Field::ItlMedian, odd);
    let beside = predict(&rows, 1000, 1000, 1001).figure(Field::ItlMedian).unwrap();
    assert!((beside.value / odd - 1.0).abs() < 0.005, "{beside:?} beside {odd}");
}

#[test]
fn a_knee_is_found_from_a_row_that_queued_or_from_the_servers_setting() {
    let queued = Vec::from_iter([1, 8, 128].map(|streams| step(1000, 200, streams, 32)));
    assert_near(&predict(&queued, 1000, 200, 64), &step(1000, 200, 64, 32), 0.08);
    assert_near(&predict(&queued, 1000, 200, 20), &step(1000, 200, 20, 32), 0.08);

    let told = Vec::from_iter(
        [1, 8, 32].map(|streams| step(1000, 200, streams, 32).with(Field::MaxNumSeqs, 32)),
    );
    assert_near(&predict(&told, 1000, 200, 64), &step(1000, 200, 64, 32), 0.03);

    // The cap of one replica behind a router, which the rows refute.
    let refuted = Vec::from_iter(
        sweep(1000, 200, &[1, 8, 64]).into_iter().map(|row| row.with(Field::MaxNumSeqs, 16)),
    );
    assert_near(&predict(&refuted, 1000, 200, 32), &step(1000, 200, 32, u32::MAX), 0.04);
}

#[test]
fn without_grounds_it_says_what_to_measure() {
    let rows = sweep(1000, 1000, &[1, 8, 32]);
    let short = Vec::from_iter(rows.iter().cloned().map(|row| row.with(Field::MaxSeqLen, 4096)));
    let failed =
        Record::default().with(Field::Isl, 4000).with(Field::Osl, 1000).with(Field::Concurrency, 1);
    let failed = [&rows[..], &[failed.with(Field::Successes, 0).with(Field::Errors, 50)]].concat();
    let unsized_rows =
        Vec::from_iter(rows.iter().cloned().map(|row| row.with(Field::Isl, None::<u32>)));
    for (rows, isl, streams, lack) in [
        (&rows[1..2], 1000, 16, Lack::OneLoad),
        (&rows, 1000, 129, Lack::LoadTooHigh),
        (&rows, 100_000, 8, Lack::LengthsTooFar),
        (&short, 4000, 8, Lack::BeyondContext(4096.0)),
        (&failed, 4000, 8, Lack::Failed(3)),
        (&failed, 6000, 8, Lack::Failed(3)),
        (&unsized_rows, 1000, 8, Lack::NoRuns),
    ] {
        let prediction = predict(rows, isl, 1000, streams);
        assert_eq!((prediction.lack, &prediction.figures[..]), (Some(lack), &[][..]));
        let advice = prediction.grounds(&dataset(rows)).to_lowercase();
        assert!(advice.contains("measure ") || advice.contains("serve it"), "{advice}");
    }
    assert_eq!(predict(&failed, 2000, 1000, 8).lack, None);
}

#[test]
fn a_metric_that_was_not_measured_is_null() {
    let rows = Vec::from_iter(
        sweep(1000, 1000, &[1, 8, 32])
            .into_iter()
            .map(|row| row.with(Field::TtftMedian, None::<f64>)),
    );
    let json = present::prediction::to_json(&dataset(&rows), &[predict(&rows, 2000, 500, 16)]);
    let object = json[0].as_object().unwrap();
    assert!(object["ttft_median"].is_null() && object["intervals"].get("ttft_median").is_none());
    assert!(object["intervals"]["itl_median"][0].as_f64() < object["itl_median"].as_f64());
    assert_eq!([&object["isl"], &object["osl"], &object["concurrency"]], [2000, 500, 16]);
    assert_eq!(object["basis"], "other_workloads");
}

#[test]
fn invalid_rows_and_cached_prefixes_teach_it_nothing() {
    let rows = sweep(1000, 1000, &[1, 8, 32]);
    let broken = step(1000, 1000, 16, 1).with(Field::Successes, 1).with(Field::Errors, 0);
    let cached = sweep(100, 1000, &[1, 8, 32, 64])
        .into_iter()
        .map(|row| row.with(Field::Isl, 3000).with(Field::PrefixTokens, 2900));
    let mixed = Vec::from_iter(rows.iter().cloned().chain([broken]).chain(cached));
    for isl in [1000, 3000] {
        assert_eq!(predict(&mixed, isl, 1000, 16).figures, predict(&rows, isl, 1000, 16).figures);
    }
}

#[test]
fn short_runs_widen_the_intervals() {
    let width = |requests_per_stream: u32| {
        let counted = |streams: u32| {
            step(1000, 1000, streams, u32::MAX)
                .with(Field::Successes, requests_per_stream * streams)
        };
        let figure =
            predict(&[8, 32, 128].map(counted), 1000, 1000, 64).figure(Field::ItlMedian).unwrap();
        (figure.high / figure.low).ln()
    };
    assert!(width(3) > 1.5 * width(30));
}

#[test]
#[ignore = "needs ../shared"]
fn the_back_test_meets_its_targets_on_the_seven_accelerators() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/corpus/seven-accelerators.csv");
    let dataset =
        Dataset::new(import::read(std::fs::read(path).unwrap()).unwrap().table, Config::default());
    let rows = Vec::from_iter(
        dataset
            .table()
            .rows()
            .filter(|row| row.text(Field::Accelerator) != Some("GB200"))
            .map(|row| row.id),
    );
    for (task, (median, high)) in
        Task::ALL.into_iter().zip([(0.025, 0.07), (0.05, 0.15), (0.03, 0.09), (0.08, 0.26)])
    {
        let trials = task.trials(&dataset, &rows);
        for field in [Field::OutputThroughput, Field::ItlMedian] {
            let score = Score::of(&Vec::from_iter(
                trials.iter().copied().filter(|trial| trial.field == field),
            ))
            .unwrap();
            let is_calibrated = [score.coverage, score.coverage_left_out]
                .iter()
                .all(|share| (0.85..=0.95).contains(share));
            assert!(
                score.median_error <= median && score.high_error <= high && is_calibrated,
                "{task:?}, {field:?}: {score:?}"
            );
        }
    }
}

#[test]
fn the_back_test_leaves_out_what_it_predicts() {
    let rows =
        [sweep(1000, 1000, &[4, 8, 16, 32, 64]), sweep(4000, 500, &[4, 8, 16, 32, 64])].concat();
    let trials = Task::ALL.map(|task| task.trials(&dataset(&rows), &Vec::from_iter(0..10)));
    assert_eq!(
        trials
            .each_ref()
            .map(|trials| trials.iter().filter(|trial| trial.field == Field::ItlMedian).count()),
        [4, 4, 8, 10]
    );
    assert!(trials.iter().flatten().all(|trial| trial.predicted.value != trial.measured));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn any_rows_give_ordered_finite_intervals(
        rows in prop::collection::vec((1..5_u32, 0..12_u32, -3.0..6.0_f64, -3.0..6.0_f64, -3.0..6.0_f64), 1..12),
        (isl, streams) in (1..20_000_u32, 1..3000_u32),
    ) {
        let row = |&(length, load, itl, ttft, tokens): &(u32, u32, f64, f64, f64)| {
            step(10_u32.pow(length), 100, 1 << load, 1)
                .with(Field::ItlMedian, 10_f64.powf(itl))
                .with(Field::TtftMedian, 10_f64.powf(ttft))
                .with(Field::OutputThroughput, 10_f64.powf(tokens))
        };
        for (_, figure) in predict(&Vec::from_iter(rows.iter().map(row)), isl, 100, streams).figures {
            prop_assert!(0.0 < figure.low && figure.low < figure.value && figure.value < figure.high && figure.high.is_finite());
        }
    }
}
