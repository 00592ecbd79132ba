//! Merging shards, with numbers that can be checked by hand.

use std::time::Duration;

use servescope_results::formats::import::Override;
use servescope_results::measure::merge::{MergeError, Merged, Part, merge};
use servescope_results::measure::readings::{Reading, Signal, StepReadings, Values};
use servescope_results::measure::{
    Outcome, RequestRecord, Sample, StepRequests, Window, summarize,
};
use servescope_results::{Field, Table, Value};

/// One of two streams for 10 s. Each request has 10 tokens, and lasts 100 ms longer than its TTFT.
fn shard(index: u32, started_s: i64, ttft_ms: u64) -> (Table, StepRequests) {
    let (ms, length) = (Duration::from_millis, ttft_ms + 100);
    let request = |number: u64| RequestRecord {
        sent: ms(number * length),
        first_token: Some(ms(number * length + ttft_ms)),
        last_token: Some(ms((number + 1) * length - 1)),
        ended: ms((number + 1) * length - 1),
        outcome: Outcome::Success,
        chunks: 10,
        chunks_in_window: 10,
        output_tokens: Some(10),
        ..RequestRecord::default()
    };
    let requests: Vec<_> = (0..10_000 / length).map(request).collect();
    let window = Window { start: ms(0), end: ms(10_000), sample: Sample::EndedInside };
    let row = summarize(&requests, window)
        .with(Field::Concurrency, 2)
        .with(Field::Shard, index)
        .with(Field::Shards, 2)
        .with(Field::StartedAt, Value::Time(started_s * 1000))
        .with(Field::ClientLagP99, index);
    (Table::from_records(&[row]), StepRequests { run_id: String::new(), step: 1, window, requests })
}

fn merged(shards: &[(Table, StepRequests)]) -> Result<Vec<Merged>, MergeError> {
    let parts = shards.iter().map(|(table, requests)| Part {
        source: "file",
        table,
        row: table.row(0),
        requests: Some(requests),
        readings: None,
    });
    merge(&Vec::from_iter(parts))
}

fn figures<const N: usize>(step: &Merged, fields: [Field; N]) -> [f64; N] {
    fields.map(|field| step.row.row(0).number(field).unwrap())
}

#[test]
fn percentiles_come_from_the_requests_of_all_shards() {
    let steps = merged(&[shard(0, 0, 100), shard(1, 0, 900)]).unwrap();
    let fields = [
        Field::Successes,
        Field::OutputThroughput,
        Field::TtftMedian,
        Field::TtftP95,
        Field::ClientLagP99,
    ];
    assert_eq!(figures(&steps[0], fields), [60.0, 60.0, 100.0, 900.0, 1.0]);
    assert_eq!(steps[0].row.row(0).number(Field::Shard), None);
}

#[test]
fn only_the_time_in_which_all_were_measuring_counts() {
    let steps = merged(&[shard(0, 0, 100), shard(1, 6, 900)]).unwrap();
    let fields = [Field::Duration, Field::ShardOverlap, Field::Successes, Field::OutputThroughput];
    assert_eq!(figures(&steps[0], fields), [4.0, 25.0, 24.0, 60.0]);
}

#[test]
fn a_shard_with_other_flags_is_kept_apart_and_the_difference_is_named() {
    let mut other = shard(1, 0, 100);
    Override::new("concurrency", "3").unwrap().apply(&mut other.0);
    let steps = merged(&[shard(0, 0, 100), other]).unwrap();
    assert_eq!((&steps[0].missing[..], steps[0].differing), (&[1][..], Some(Field::Concurrency)));
}

#[test]
fn a_stated_power_outlasts_the_measured_one() {
    let (mut table, requests) = shard(0, 0, 100);
    Override::new("power_w", "9000").unwrap().apply(&mut table);
    let mut values = Values::default();
    (values[Signal::Gpus], values[Signal::Power]) = (Some(1.0), Some(700.0));
    let readings = vec![Reading { at: 5.0, source: 1, values }];
    let readings = StepReadings { run_id: String::new(), step: 1, window: 0.0..10.0, readings };
    let (requests, readings) = (Some(&requests), Some(&readings));
    let steps =
        merge(&[Part { source: "file", table: &table, row: table.row(0), requests, readings }]);
    assert_eq!(figures(&steps.unwrap()[0], [Field::Power, Field::Energy]), [9000.0, 7000.0]);
}

#[test]
fn two_runs_stay_apart_and_one_shard_twice_is_refused() {
    let steps = merged(&[shard(0, 0, 100), shard(1, 100, 100), shard(0, 100, 100)]).unwrap();
    assert_eq!(Vec::from_iter(steps.iter().map(|step| step.missing.clone())), [vec![1], vec![]]);
    assert!(matches!(merged(&[shard(0, 0, 100), shard(0, 1, 100)]), Err(MergeError::Twice { .. })));
}
