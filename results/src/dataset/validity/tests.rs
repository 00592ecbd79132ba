use super::Severity::{Caution, Invalid};
use super::*;
use crate::dataset::config::Config;
use crate::model::schema::Field;
use crate::model::table::{Record, Table, Value};

fn sound() -> Record {
    Record::default()
        .with(Field::Isl, 1000)
        .with(Field::Osl, 1000)
        .with(Field::MaxSeqLen, 8192)
        .with(Field::Concurrency, 100)
        .with(Field::MeasuredConcurrency, 98.0)
        .with(Field::Successes, 800)
        .with(Field::Errors, 0)
        .with(Field::PromptTokensMean, 1004.0)
        .with(Field::OutputTokensMean, 1000.0)
        .with(Field::OutputThroughput, 2000.0)
        .with(Field::TotalThroughput, 4000.0)
        .with(Field::TtftMedian, 900.0)
        .with(Field::TtftP95, 3000.0)
        .with(Field::ItlMedian, 48.0)
}

fn found(record: Record) -> Vec<(&'static str, Severity)> {
    let dataset = Dataset::new(Table::from_records(&[record]), Config::default());
    let findings = dataset.findings(0);
    assert_eq!(dataset.is_valid(0), findings.iter().all(|finding| finding.severity == Caution));
    findings.iter().map(|finding| (finding.problem.code(), finding.severity)).collect()
}

#[test]
fn a_sound_row_and_a_row_of_unknowns_have_no_findings() {
    assert_eq!(found(sound()), []);
    assert_eq!(found(Record::default().with(Field::OutputThroughput, 10.0)), []);
}

#[test]
fn a_server_that_speeds_up_has_a_drift_and_no_impossible_value() {
    assert_eq!(found(sound().with(Field::Drift, -30.0)), [("drift", Caution)]);
}

#[test]
fn each_fault_gets_its_finding() {
    let cases: [(Field, Value, &str, Severity); 19] = [
        (Field::Overdue, 1.into(), "stalled", Caution),
        (Field::Overdue, 30.into(), "stalled", Invalid),
        (Field::TokensPerArrival, 200.0.into(), "bursty_stream", Caution),
        (Field::Successes, 0.into(), "no_successes", Invalid),
        (Field::Errors, 10.into(), "high_error_rate", Caution),
        (Field::Errors, 50.into(), "high_error_rate", Invalid),
        (Field::Successes, 49.into(), "too_few_requests", Invalid),
        (Field::PromptTokensMean, 1200.0.into(), "prompt_length_off", Caution),
        (Field::PromptTokensMean, 400.0.into(), "prompt_length_off", Invalid),
        (Field::OutputTokensMean, 800.0.into(), "output_length_off", Caution),
        (Field::OutputTokensMean, 10.0.into(), "output_length_off", Invalid),
        (Field::MeasuredConcurrency, 60.0.into(), "concurrency_off", Caution),
        (Field::MeasuredConcurrency, 20.0.into(), "concurrency_off", Invalid),
        (Field::TtftMedian, 0.0.into(), "impossible_value", Invalid),
        (Field::TtftP95, 100.0.into(), "impossible_value", Invalid),
        (Field::ItlMedian, f64::NAN.into(), "impossible_value", Invalid),
        (Field::ItlMedian, 48_000.0.into(), "impossible_value", Invalid),
        (Field::TotalThroughput, 1500.0.into(), "impossible_value", Invalid),
        (Field::Simulated, true.into(), "simulated", Caution),
    ];
    for (field, value, code, severity) in cases {
        let case = format!("{} = {value}", field.key());
        assert_eq!(found(sound().with(field, value)), [(code, severity)], "{case}");
    }
}

#[test]
fn p95_needs_twenty_requests() {
    let single = sound()
        .with(Field::Concurrency, 1)
        .with(Field::MeasuredConcurrency, 1.0)
        .with(Field::OutputThroughput, 20.0);
    assert_eq!(found(single.clone().with(Field::Successes, 19)), [("thin_tail", Caution)]);
    assert_eq!(found(single.with(Field::Successes, 20)), []);
}

#[test]
fn a_context_too_small_invalidates_unless_the_requests_were_served_whole() {
    let small = sound().with(Field::MaxSeqLen, 1900);
    assert_eq!(found(small.clone()), [("beyond_context", Caution)]);
    assert_eq!(found(small.with(Field::OutputTokensMean, 896.0)), [("beyond_context", Invalid)]);
}

#[test]
fn a_cap_beside_a_request_rate_need_not_be_reached() {
    let paced = sound().with(Field::RequestRate, 0.5).with(Field::MeasuredConcurrency, 3.0);
    assert_eq!(found(paced.with(Field::Successes, 30)), []);
}

#[test]
fn a_warmup_shorter_than_a_request_is_flagged_only_where_it_can_bend_the_figures() {
    let short = || {
        (sound().with(Field::Overdue, 0).with(Field::Incomplete, 100))
            .with(Field::Warmup, 10.0)
            .with(Field::LatencyMedian, 13.0)
            .with(Field::Duration, 60.0)
    };
    assert_eq!(found(short()), [("short_warmup", Caution)]);
    for steady in [
        short().with(Field::Warmup, 14.0),
        short().with(Field::WarmedUntilSteady, true),
        short().with(Field::Duration, 300.0),
        (short().with(Field::Concurrency, 1).with(Field::MeasuredConcurrency, 1.0))
            .with(Field::OutputThroughput, 20.0),
        short().with(Field::Warmup, 0.0).with(Field::Incomplete, 0),
    ] {
        assert_eq!(found(steady), []);
    }
}

#[test]
fn a_stored_row_whose_last_tokens_were_never_timed_is_flagged() {
    // 1,000 tokens in 48.9 s, of which only the first 30% had text.
    let stored = |tpot_ms: f64| {
        sound()
            .with(Field::Overdue, 0)
            .with(Field::LatencyMean, 48.9)
            .with(Field::TpotMean, tpot_ms)
    };
    assert_eq!(found(stored(15.3)), [("untimed_tail", Caution)]);
    assert_eq!(found(stored(48.8)), []);
}
