//! What plans, comparisons and histories make of runs that were graded again, or hardly at all.

mod common;

use common::{LOADS, old_to_new, step};
use servescope_results::analysis::Query;
use servescope_results::analysis::advice::{Advice, Question};
use servescope_results::analysis::compare::Verdict;
use servescope_results::analysis::timeline::{Attention, TimedChange, TimelineQuery};
use servescope_results::measure::answers::{GradedAnswer, summarize};
use servescope_results::model::period::DAY;
use servescope_results::model::quality::{Fingerprint, Mark};
use servescope_results::{Config, Dataset, Field, Record, RowId, Table, Value};

/// A run on some day that got `right` of 400 questions right, and no answer to `unanswered`.
fn graded(version: &str, day: i64, speed: f64, right: usize, unanswered: usize) -> Record {
    let answer = |at: usize| GradedAnswer {
        question: String::new(),
        expected: String::new(),
        answer: String::new(),
        mark: match at {
            _ if at < right => Mark::Right,
            _ if at < right + unanswered => Mark::Unanswered,
            _ => Mark::Wrong,
        },
        fingerprint: Fingerprint::default(),
    };
    let mut row =
        step(version, LOADS[1], speed).with(Field::StartedAt, Value::Time((20_000 + day) * DAY));
    row.extend(summarize("questions", &Vec::from_iter((0..400).map(answer))));
    row
}

fn open(rows: &[Record]) -> (Dataset, Vec<RowId>) {
    let dataset = Dataset::new(Table::from_records(rows), Config::default());
    let rows = dataset.table().row_ids().collect();
    (dataset, rows)
}

fn advice(rows: &[Record], limit: &str) -> (Dataset, Advice) {
    let (dataset, rows) = open(rows);
    let mut question = Question::default();
    question.requirements.limits.push(limit.parse().unwrap());
    let advice = question.answer(&dataset, &rows).scenarios.remove(0);
    (dataset, advice)
}

/// The scores of the deployments that a plan ranks.
fn ranked_scores(rows: &[Record], limit: &str) -> Vec<Option<f64>> {
    let (dataset, advice) = advice(rows, limit);
    advice.estimates.iter().map(|each| each.score(&dataset, Field::QualityScore)).collect()
}

#[test]
fn a_candidate_that_answers_few_questions_or_other_ones_fails_the_gate() {
    let old = graded("old", 0, 1.0, 320, 0);
    assert!(old_to_new(&[old.clone(), graded("new", 1, 1.5, 320, 0)]).passes_gate());
    for new in [
        graded("new", 1, 1.5, 0, 400),
        graded("new", 1, 1.5, 10, 390),
        graded("new", 1, 1.5, 320, 0).with(Field::QualitySet, "others"),
    ] {
        assert!(!old_to_new(&[old.clone(), new]).passes_gate());
    }
}

#[test]
fn a_few_lucky_answers_meet_no_limit_and_put_no_rival_to_shame() {
    let rows = [graded("old", 0, 1.0, 280, 0), graded("new", 1, 1.5, 40, 360)];
    assert_eq!(ranked_scores(&rows, "quality>=0.6"), [Some(0.7)]);
    assert_eq!(open(&rows).0.damage(0), None);
}

#[test]
fn a_deployment_is_known_by_its_newest_answers() {
    let mended = [graded("new", 0, 1.2, 200, 0), graded("new", 1, 1.0, 360, 0)];
    assert_eq!(ranked_scores(&mended, "quality>=0.8"), [Some(0.9)]);
    let spoiled = [graded("new", 0, 1.0, 360, 0), graded("new", 1, 1.2, 200, 0)];
    assert_eq!(ranked_scores(&spoiled, "quality>=0.1"), [Some(0.5)]);
    let old = graded("old", 0, 1.0, 360, 0);
    let change = &old_to_new(&[&[old][..], &spoiled].concat()).quality.changes[0];
    assert_eq!(change.overall.scores.candidate, 0.5);
}

#[test]
fn a_run_from_before_grading_began_does_not_fail_a_limit_on_quality() {
    let rows = [step("new", LOADS[1], 0.99), graded("new", 1, 1.0, 360, 0)];
    assert_eq!(ranked_scores(&rows, "quality>=0.8"), [Some(0.9)]);
}

#[test]
fn a_history_alerts_when_the_answers_get_worse_though_the_server_got_faster() {
    for right in [240, 0] {
        let night = |day: i64| match day {
            ..10 => graded("nightly", day, 1.0, 320 + day as usize % 3, 0),
            _ => graded("nightly", day, 1.3, right, 0),
        };
        let (dataset, rows) = open(&Vec::from_iter((0..14).map(night)));
        let timelines = TimelineQuery::default().answer(&dataset, &rows);
        let event = timelines.all[0].events().next().unwrap();
        let lead = TimedChange::lead(event);
        assert_eq!((lead.field, &lead.attention), (Field::QualityScore, &Attention::Alert));
        assert_eq!(TimedChange::outcome(event), Verdict::Regression);
    }
}

#[test]
fn a_mix_whose_small_class_fails_is_not_planned_for() {
    let mix = |percent: f64| {
        let class = serde_json::json!([{ "name": "agents", "limits": [], "figures": { Field::ErrorRate.key(): percent } }]);
        step("new", LOADS[1], 1.0).with(Field::MixClasses, class.to_string())
    };
    assert_eq!(advice(&[mix(0.0)], "output_tok/sec>=1").1.estimates.len(), 1);
    assert_eq!(advice(&[mix(100.0)], "output_tok/sec>=1").1.estimates.len(), 0);
}
