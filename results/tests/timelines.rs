//! Changes over time, and the comparisons and plans that draw on a history.

#[path = "common/nights.rs"]
mod nights;

use nights::{Noise, dataset, nights, speeds, start_of};
use serde_json::json;
use servescope_results::analysis::Query;
use servescope_results::analysis::advice::Question;
use servescope_results::analysis::compare::{Comparison, Omission, Verdict};
use servescope_results::analysis::history::{NEWEST, Request};
use servescope_results::analysis::timeline::{Attention, Manner, TimelineQuery, Timelines};
use servescope_results::model::period::HOUR;
use servescope_results::{Config, Field, Filter, Record, Value};

type Nights = Vec<Vec<Record>>;

fn made(stretches: &[(usize, f64)]) -> Nights {
    nights(&speeds(stretches), Noise::USUAL, 1)
}

fn set<'a>(nights: &mut [Vec<Record>], field: Field, value: impl Into<Value<'a>> + Clone) {
    nights.iter_mut().flatten().for_each(|row| row.set(field, value.clone()));
}

fn delayed(mut nights: Nights, hours: i64) -> Nights {
    for row in nights.iter_mut().flatten() {
        let Value::Time(time) = row.get(Field::StartedAt) else { panic!("a row has no time") };
        row.set(Field::StartedAt, Value::Time(time + hours * HOUR));
    }
    nights
}

fn history(nights: &[Vec<Record>], config: serde_json::Value) -> Timelines {
    let (dataset, rows) = dataset(nights, serde_json::from_value(config).unwrap());
    TimelineQuery::default().answer(&dataset, &rows)
}

/// The night and the attention of each event in the only series.
fn events(nights: &[Vec<Record>], config: serde_json::Value) -> Vec<(usize, Attention)> {
    let [timeline] = &history(nights, config).all[..] else { panic!("there are several series") };
    let night = |time| (0..).find(|&night| start_of(night) == time).unwrap();
    timeline.events().map(|event| (night(event[0].first_at), event[0].attention.clone())).collect()
}

fn compare(nights: &[Vec<Record>], request: &Request) -> Comparison {
    let (dataset, rows) = dataset(nights, Config::default());
    request.answer(&dataset, &rows).unwrap()
}

#[test]
fn a_step_is_dated_and_sized_with_what_else_changed_and_a_bad_night_is_no_step() {
    let mut nights = made(&[(8, 1.0), (1, 0.8), (15, 1.0), (6, 0.95)]);
    set(&mut nights[24..], Field::Version, "nightly-2");
    set(&mut nights[24..], Field::MaxNumSeqs, 256);
    set(&mut nights, Field::GpuDriver, "550");
    set(&mut nights[24..], Field::GpuDriver, "570");
    assert_eq!(events(&nights, json!({})), [(24, Attention::Alert)]);

    let timeline = history(&nights, json!({})).all.remove(0);
    let change = &timeline.changes[0];
    assert_eq!(
        (change.field, change.manner, change.is_worse),
        (Field::OutputThroughput, Manner::Step, true)
    );
    assert!((change.fraction + 0.05).abs() < 0.006, "{}", change.fraction);
    assert_eq!(
        change.describe_circumstances(),
        "Also changed then: Version nightly → nightly-2; GPU driver 550 → 570; Max sequences (not recorded) → 256."
    );
    assert_eq!(Vec::from_iter(timeline.odd_runs.iter().map(|odd| odd.run)), [8]);

    let before_and_after = compare(&nights, &Request::between(change.periods));
    assert!((before_and_after.matchups[0].metrics[0].mean.fraction - change.fraction).abs() < 1e-9);
}

#[test]
fn only_a_recent_loss_that_still_holds_and_is_not_acknowledged_raises_an_alert() {
    let none = || json!({});
    assert_eq!(events(&made(&[(10, 1.0), (20, 0.9)]), none()), [(10, Attention::None)]);
    assert_eq!(events(&made(&[(20, 1.0), (5, 1.1)]), none()), [(20, Attention::None)]);
    assert_eq!(
        events(&made(&[(20, 1.0), (6, 0.9), (4, 1.0)]), none()),
        [(20, Attention::Undone), (26, Attention::None)]
    );

    let nights = made(&[(20, 1.0), (5, 0.9)]);
    let known =
        |date, model| json!({ "acknowledged": [{ "date": date, "where": { "model": model } }] });
    assert_eq!(
        events(&nights, known("2026-01-21", "llama")),
        [(20, Attention::Acknowledged(None))]
    );
    for other in [known("2026-01-21", "qwen"), known("2026-01-15", "llama")] {
        assert_eq!(events(&nights, other), [(20, Attention::Alert)]);
    }
}

#[test]
fn the_newest_runs_are_named_before_they_are_enough_for_an_alert() {
    let timelines = history(&made(&[(20, 1.0), (2, 0.7)]), json!({}));
    assert!(!timelines.has_alerts());
    assert!(timelines.all[0].suspicion().unwrap().contains("2026-01-22"));
}

#[test]
fn nights_that_lack_a_load_or_add_one_are_no_change() {
    let mut nights = made(&[(30, 1.0)]);
    nights[..12].iter_mut().for_each(|night| night.truncate(3));
    nights[20..].iter_mut().for_each(|night| drop(night.remove(0)));
    let timelines = history(&nights, json!({}));
    assert_eq!(
        (timelines.all.len(), timelines.all[0].changes.len(), timelines.all[0].odd_runs.len()),
        (1, 0, 0)
    );
}

#[test]
fn a_loss_at_one_load_is_found_although_a_gain_at_another_cancels_it() {
    let mut nights = made(&[(30, 1.0)]);
    for night in &mut nights[22..] {
        for (at, factor) in [(0, 1.1), (4, 0.9)] {
            let throughput = night[at].number(Field::OutputThroughput).unwrap();
            night[at].set(Field::OutputThroughput, throughput * factor);
        }
    }
    let timeline = history(&nights, json!({})).all.remove(0);
    let alert =
        timeline.changes.iter().find(|change| change.attention == Attention::Alert).unwrap();
    assert_eq!(alert.only_at.unwrap().concurrency(), Some(128.0));
}

#[test]
fn deployments_side_by_side_are_separate_series_even_if_their_label_changes_every_night() {
    let (mut small, mut large) = (made(&[(20, 1.0)]), delayed(made(&[(15, 2.0), (5, 1.8)]), 1));
    for (nights, most) in [(&mut small, 64), (&mut large, 256)] {
        set(nights, Field::MaxNumSeqs, most);
        (0..20).for_each(|night| {
            set(&mut nights[night..=night], Field::Version, format!("nightly-{night}"))
        });
    }
    let timelines = history(&[small, large].concat(), json!({}));
    let found = timelines
        .all
        .iter()
        .map(|timeline| (timeline.series.runs.len(), timeline.events().count()));
    assert_eq!(Vec::from_iter(found), [(20, 1), (20, 0)]);
}

#[test]
fn a_version_that_was_rolled_back_is_part_of_the_series_and_a_trial_between_two_nights_is_not() {
    let mut nights = made(&[(10, 1.0), (5, 0.9), (10, 1.0)]);
    set(&mut nights[10..15], Field::Version, "rolled-back");
    assert_eq!(events(&nights, json!({})), [(10, Attention::Undone), (15, Attention::None)]);

    let mut trial = delayed(made(&[(20, 0.5)]), 9).split_off(19);
    set(&mut trial, Field::Version, "pr-7");
    assert_eq!(history(&[nights, trial].concat(), json!({})).all.len(), 2);
}

#[test]
fn a_series_whose_server_no_longer_starts_does_not_look_quiet() {
    let mut nights = made(&[(13, 1.0)]);
    for (night, rows) in nights.iter_mut().enumerate().skip(10) {
        let failure = Record::default().with(Field::DeploymentFailure, "out of memory");
        *rows = vec![
            failure
                .with(Field::StartedAt, Value::Time(start_of(night)))
                .with(Field::Concurrency, 1),
        ];
    }
    set(&mut nights, Field::CampaignKey, "abc");
    let attention = |nights| history(nights, json!({})).all.remove(0).outage.unwrap().attention;
    assert_eq!(
        [attention(&nights[..11]), attention(&nights)],
        [Attention::Unconfirmed, Attention::Alert]
    );
}

#[test]
fn a_slowdown_that_is_within_the_assumed_noise_is_a_regression_beside_a_history() {
    let mut nights = made(&[(29, 1.0), (1, 0.96)]);
    set(&mut nights[28..29], Field::Version, "old");
    set(&mut nights[29..], Field::Version, "new");
    let request = Request::new("version", Some("old"), "new");
    assert!(compare(&nights[28..], &request).passes_gate());
    let comparison = compare(&nights, &request);
    assert_eq!(comparison.verdict, Verdict::Regression);
    assert!(comparison.matchups[0].metrics[0].is_noise_from_history);
}

#[test]
fn recent_runs_count_only_since_their_last_change_and_without_a_bad_night() {
    let mut nights = made(&[(20, 1.0), (2, 1.2), (1, 0.9), (2, 1.2), (1, 1.14)]);
    set(&mut nights[25..], Field::Version, "pr-7");
    let comparison = compare(&nights, &Request::new("version", Some("last:7"), "pr-7"));
    assert_eq!(comparison.verdict, Verdict::Regression);
    assert!((comparison.matchups[0].metrics[0].mean.fraction + 0.05).abs() < 0.015);
    let left_out = comparison.unpartnered.iter().map(|rows| (rows.cause, rows.count));
    assert_eq!(Vec::from_iter(left_out), [(Omission::BeforeChange, 10), (Omission::OddRun, 5)]);
}

#[test]
fn a_pull_request_is_gated_against_the_nights_and_not_against_itself_or_another() {
    let request_at = |hours, label: &str, speed| {
        let mut run = delayed(made(&[(20, speed)]), hours).split_off(19);
        set(&mut run, Field::Version, label);
        run
    };
    let nights = [
        made(&[(20, 1.0)]),
        request_at(2, "pr-1", 0.9),
        request_at(4, "pr-2", 1.0),
        request_at(7, "pr-3", 0.9),
        request_at(9, "pr-3", 0.9),
    ]
    .concat();
    let passes =
        |label| compare(&nights, &Request::new("version", Some("last:7"), label)).passes_gate();
    assert_eq!(["pr-1", "pr-2", "pr-3", NEWEST].map(passes), [false, true, false, false]);
    assert!(!history(&nights, json!({})).has_alerts());
}

#[test]
fn the_gate_does_not_go_on_judging_a_series_that_has_stopped() {
    let passes_after = |nights_of_other: usize| {
        let mut other = made(&[(nights_of_other - 1, 1.0), (1, 0.8)]);
        set(&mut other, Field::Model, "qwen");
        let nights = [delayed(made(&[(20, 1.0)]), 1), other].concat();
        compare(&nights, &Request::new("version", Some("last:7"), NEWEST)).passes_gate()
    };
    assert_eq!([20, 17].map(passes_after), [false, true]);
}

#[test]
fn a_comparison_by_start_time_begins_with_the_last_two_days() {
    let (dataset, rows) = dataset(&made(&[(5, 1.0)]), Config::default());
    let expected = Request::new("started_at", Some("2026-01-04"), "2026-01-05");
    assert_eq!(Request::likely(&dataset, &rows, Some("started_at")), Some(expected));
}

#[test]
fn a_plan_rests_on_a_deployment_as_it_is_now() {
    let (dataset, rows) = dataset(&made(&[(20, 1.0), (4, 0.8)]), Config::default());
    let question = Question::default();
    let advice = question.answer(&dataset, &rows).scenarios.remove(0);
    let at_peak = 0.8 * 128_000.0 / 74.0;
    assert!((advice.estimates[0].choice.throughput / at_peak - 1.0).abs() < 0.02);
    assert!(advice.warnings(&dataset, &question).concat().contains("leaves out 100 runs"));
}

#[test]
fn conditions_order_numbers_days_and_versions() {
    let mut nights = made(&[(4, 1.0)]);
    for (night, label) in
        ["vLLM-0.9.0", "vLLM-0.10.0", "vLLM-0.11.0", "main"].into_iter().enumerate()
    {
        set(&mut nights[night..=night], Field::Version, label);
    }
    let (dataset, _) = dataset(&nights, Config::default());
    let filter = |conditions: &[&str]| {
        let mut filter = Filter::default();
        conditions.iter().for_each(|text| filter.add_written(&dataset, text).unwrap());
        assert_eq!(serde_json::from_value::<Filter>(json!(filter)).unwrap(), filter);
        filter
    };
    for (conditions, rows) in [
        (&["concurrency>=64"][..], 8),
        (&["concurrency > 1", "concurrency<64", "version=main"], 2),
        (&["version!=main", "version!=vLLM-0.9.0"], 10),
        (&["version>=0.10"], 10),
        (&["started_at=2026-01-02"], 5),
        (&["started_at<=2026-01-02"], 10),
        (&["started_at>2026-01-02"], 10),
        (&["started_at<2026-01-02T02:05:00Z"], 6),
        (&["started_at=2026-01-02..2026-01-04", "started_at!=2026-01-03"], 10),
        (&["notes!="], 0),
    ] {
        assert_eq!(
            (filter(conditions).rows(&dataset).len(), filter(conditions).mistakes(&dataset)),
            (rows, vec![]),
            "{conditions:?}"
        );
    }
    for (condition, problem) in [
        ("model>llama", "only numbers, times and versions have an order"),
        ("ttft_median<2s", "a number of ms, without its unit"),
        ("started_at>March", "not a day such as"),
        ("version!=mian", "Nearest: main"),
    ] {
        assert!(
            filter(&[condition]).mistakes(&dataset)[0].to_string().contains(problem),
            "{condition}"
        );
    }
}

#[test]
fn runs_that_are_far_worse_raise_an_alert_even_if_they_differ_from_each_other_or_come_and_go() {
    let worsening = made(&[(27, 1.0), (1, 0.9), (1, 0.7), (1, 0.5)]);
    assert_eq!(events(&worsening, json!({})), [(27, Attention::Alert)]);
    let flaky = made(&[&[(30, 1.0)][..], &[(1, 0.8), (1, 1.0)].repeat(6)].concat());
    assert!(
        history(&flaky, json!({})).all[0].warnings()[0]
            .ends_with("6 of the last 14 runs are far worse than the others. (alert)")
    );
}

#[test]
fn trials_neither_hide_a_slowdown_of_dated_nights_nor_undo_it() {
    for trial_label in ["pr", "fix"] {
        let (mut regular, mut trials) =
            (made(&[(24, 1.0), (6, 0.93)]), delayed(made(&[(30, 1.0)]), 13));
        for night in 0..30 {
            set(&mut regular[night..=night], Field::Version, format!("nightly-{night}"));
            set(&mut trials[night..=night], Field::Version, format!("{trial_label}-{night}"));
        }
        let timeline = history(&[regular, trials].concat(), json!({})).all.remove(0);
        assert_eq!((timeline.series.runs.len(), timeline.alerts()), (30, vec![start_of(24)]));
    }
}

#[test]
fn an_upgrade_continues_the_series_although_the_old_version_ran_once_more() {
    let (old, mut new) = (made(&[(25, 1.0)]), delayed(made(&[(30, 0.93)]), 1).split_off(24));
    set(&mut new, Field::Version, "0.21");
    let timelines = history(&[old, new].concat(), json!({}));
    assert!(timelines.all.len() == 1 && timelines.has_alerts());
}

#[test]
fn a_gain_at_another_load_does_not_undo_a_loss() {
    let mut nights = made(&[(30, 1.0)]);
    for (since, at, factor) in [(20, 4, 0.8), (25, 0, 1.25)] {
        for night in &mut nights[since..] {
            let throughput = night[at].number(Field::OutputThroughput).unwrap();
            night[at].set(Field::OutputThroughput, throughput * factor);
        }
    }
    let change = history(&nights, json!({})).all.remove(0).changes.remove(0);
    assert_eq!(change.attention, Attention::Alert);
    assert!(change.figure().ends_with("% at concurrency 128"), "{}", change.figure());
}

#[test]
fn an_acknowledgement_names_the_setting_that_tells_its_series_from_another() {
    let (mut small, mut large) = (made(&[(20, 1.0), (5, 0.9)]), delayed(made(&[(25, 2.0)]), 1));
    set(&mut small, Field::MaxNumSeqs, 64);
    set(&mut large, Field::MaxNumSeqs, 128);
    let (dataset, rows) = dataset(&[small, large].concat(), Config::default());
    let timelines = TimelineQuery::default().answer(&dataset, &rows);
    let [.., filter] = timelines.acknowledgement(&dataset, &timelines.all[0].series, start_of(20));
    assert!(filter.ends_with(r#"accelerator = "H200", max_num_seqs = "64" }"#), "{filter}");
}

#[test]
fn what_is_no_longer_measured_is_named() {
    let mut nights = made(&[(30, 1.0)]);
    nights[25..].iter_mut().for_each(|night| night.truncate(4));
    let mut other = made(&[(34, 1.0)]);
    set(&mut other, Field::Model, "qwen");
    assert_eq!(
        history(&[nights, other].concat(), json!({})).all[0].warnings(),
        [
            "It is no longer measured at concurrency 128.",
            "It has not been measured since 2026-01-30."
        ]
    );
}
