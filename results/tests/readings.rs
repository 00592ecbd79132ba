//! Readings and the token cross-check, with numbers that can be checked by hand.

use std::time::Duration;

use servescope_results::Field;
use servescope_results::formats::codec;
use servescope_results::measure::readings::{Reading, SERVER, Signal, StepReadings, Values};
use servescope_results::measure::{Outcome, RequestRecord, cross_check, profile};

fn reading(at: f64, source: u32, signals: &[(Signal, f64)]) -> Reading {
    let mut values = Values::default();
    signals.iter().for_each(|&(signal, value)| values[signal] = Some(value));
    Reading { at, source, values }
}

/// Measured from 10 s to 110 s.
fn step(readings: Vec<Reading>) -> StepReadings {
    StepReadings { run_id: "run".into(), step: 1, window: 10.0..110.0, readings }
}

fn server(signal: Signal, points: &[(f64, f64)]) -> StepReadings {
    step(points.iter().map(|&(at, value)| reading(at, SERVER, &[(signal, value)])).collect())
}

#[test]
fn gauges_are_weighted_by_time_inside_the_window() {
    let row = server(Signal::Waiting, &[(5.0, 99.0), (20.0, 10.0), (60.0, 0.0), (111.0, 99.0)])
        .summarize();
    assert_eq!(
        (row.number(Field::QueueMean), row.number(Field::QueueMax)),
        (Some(2.0), Some(10.0))
    );
    assert_eq!(row.number(Field::KvUseMean), None);
    let fell_silent = server(Signal::Waiting, &[(11.0, 0.0), (20.0, 0.0)]).summarize();
    assert_eq!(
        [Field::QueueMean, Field::QueueMax].map(|field| fell_silent.number(field)),
        [None; 2]
    );
}

#[test]
fn a_counter_that_was_reset_or_seldom_read_gives_nothing() {
    let preemptions =
        |points| server(Signal::Preemptions, points).summarize().number(Field::Preemptions);
    assert_eq!(preemptions(&[(-0.1, 1.0), (10.0, 5.0), (110.2, 12.0)]), Some(7.0));
    assert_eq!(preemptions(&[(10.0, 5.0), (50.0, 0.0), (110.0, 12.0)]), None);
    assert_eq!(preemptions(&[(10.0, 5.0), (20.0, 6.0)]), None);
}

#[test]
fn gauges_read_from_two_replicas_in_turn_are_dropped() {
    let queue = |tokens: [f64; 3]| {
        let read = |(at, tokens)| {
            reading(at, SERVER, &[(Signal::Waiting, 4.0), (Signal::OutputTokens, tokens)])
        };
        let readings = [30.0, 60.0, 90.0].into_iter().zip(tokens).map(read).collect();
        step(readings).summarize().number(Field::QueueMean)
    };
    assert_eq!([queue([100.0, 200.0, 300.0]), queue([100.0, 90.0, 300.0])], [Some(4.0), None]);
}

#[test]
fn power_comes_from_each_machines_energy_counter_and_needs_them_all() {
    let machine = |source, gpus, refreshes: &[f64]| {
        let refresh = move |&at: &f64| {
            reading(
                at,
                source,
                &[
                    (Signal::Energy, 500.0 * gpus * at),
                    (Signal::Power, 1.0),
                    (Signal::GpuBusy, 10.0 * gpus),
                ],
            )
        };
        [
            vec![reading(-0.1, source, &[(Signal::Gpus, gpus)])],
            refreshes.iter().map(refresh).collect(),
        ]
        .concat()
    };
    let figures = |second: &[f64]| {
        let row =
            step([machine(1, 8.0, &[15.0, 45.0, 75.0, 105.0]), machine(2, 2.0, second)].concat())
                .summarize();
        [Field::Power, Field::Energy, Field::GpuBusy].map(|field| row.number(field))
    };
    assert_eq!(figures(&[30.0, 60.0, 90.0]), [Some(5000.0), Some(500_000.0), Some(68.0)]);
    assert_eq!(figures(&[45.0, 75.0])[0], Some(4001.0));
    assert_eq!([figures(&[]), figures(&[30.0])], [[None; 3]; 2]);
}

#[test]
fn only_counts_that_our_requests_cannot_explain_are_reported() {
    let request = |outcome, chunks, ended| RequestRecord {
        first_token: Some(Duration::from_secs(ended - u64::from(chunks) / 10)),
        last_token: Some(Duration::from_secs(ended)),
        ended: Duration::from_secs(ended),
        output_tokens: (outcome == Outcome::Success).then_some(chunks),
        outcome,
        chunks,
        requested_output_tokens: 1000,
        ..RequestRecord::default()
    };
    let requests = [request(Outcome::Success, 1000, 100), request(Outcome::Unfinished, 100, 110)];
    let check = |counted: f64| {
        let row = cross_check(
            &requests,
            &server(Signal::OutputTokens, &[(-0.1, 50.0), (110.0, 50.0 + counted)]),
        );
        [Field::OtherTraffic, Field::Uncounted].map(|field| row.number(field).unwrap())
    };
    // A server may count the cancelled request's tokens or not.
    assert_eq!([check(1000.0), check(1100.0)], [[0.0; 2]; 2]);
    assert_eq!([check(2200.0), check(750.0)], [[50.0, 0.0], [0.0, 25.0]]);
    let too_early = server(Signal::OutputTokens, &[(-0.1, 0.0), (50.0, 500.0)]);
    assert_eq!(cross_check(&requests, &too_early).number(Field::Uncounted), None);
}

#[test]
fn a_readings_file_of_version_1_opens_and_grows() {
    let file = include_bytes!("fixtures/format-1.readings.arrow").to_vec();
    let [first] = &codec::readings::decode(file.clone()).unwrap()[..] else { panic!() };
    assert_eq!(first.summarize().number(Field::QueueMax), Some(4.0));
    assert!(!profile::of_readings(first).extra("waiting").unwrap().is_empty());
    let next =
        step(Vec::from_iter(Signal::ALL.map(|(signal, _)| reading(1.5, 2, &[(signal, 7.0)]))));
    let longer = codec::readings::append(Some(file), &next).unwrap();
    assert_eq!(codec::decode(longer.clone()).err(), Some(codec::DecodeError::Readings));
    assert_eq!(codec::readings::decode(longer).unwrap(), [first.clone(), next]);
}
