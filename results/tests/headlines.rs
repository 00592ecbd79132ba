//! What a comparison's first words say, and that they agree with its gate.

mod common;

use common::{LOADS, ask, old_to_new, step};
use servescope_results::analysis::compare::{Question, Verdict};
use servescope_results::analysis::history::Request;
use servescope_results::{Config, Dataset, Field, Record, Table};

fn sweep(version: &str, speeds: [f64; 5]) -> Vec<Record> {
    LOADS.into_iter().zip(speeds).map(|(streams, speed)| step(version, streams, speed)).collect()
}

fn with(rows: Vec<Record>, field: Field, value: &str) -> Vec<Record> {
    rows.into_iter().map(|row| row.with(field, value)).collect()
}

#[test]
fn the_typical_change_comes_before_the_extreme() {
    let comparison =
        old_to_new(&[sweep("old", [1.0; 5]), sweep("new", [0.9, 0.9, 0.9, 0.9, 0.5])].concat());
    assert_eq!(
        comparison.headline(),
        "Regression: Output throughput -20% on average, and -50% at concurrency 128 (llama, 1000/1000, H200)."
    );
    assert_eq!(comparison.brief(), "-20%, at worst -50%");
    assert!(
        comparison
            .plain_words()
            .starts_with("Output is typically 20% lower, and 50% lower at concurrency 128")
    );
    assert_eq!(comparison.gate_note(), Some("A release gate would fail."));
}

#[test]
fn several_cases_give_the_range_of_their_means() {
    let model = |name, speeds| {
        with([sweep("old", [1.0; 5]), sweep("new", speeds)].concat(), Field::Model, name)
    };
    let rows = [model("a", [2.0; 5]), model("b", [3.0, 3.0, 3.0, 3.0, 8.0]), model("c", [1.0; 5])];
    assert_eq!(
        old_to_new(&rows.concat()).reason(),
        "Output throughput ×2.0 to ×3.7 on average in 2 of 3 cases, and ×8.0 at concurrency 128 (b, 1000/1000, H200)."
    );
}

#[test]
fn a_mixed_verdict_names_the_loads_on_both_sides() {
    let comparison =
        old_to_new(&[sweep("old", [1.0; 5]), sweep("new", [1.3, 1.0, 1.0, 1.0, 0.7])].concat());
    assert_eq!(comparison.verdict, Verdict::Mixed);
    for words in [comparison.reason(), comparison.plain_words()] {
        assert!(
            words.contains("at concurrency 1 ") && words.contains("at concurrency 128 "),
            "{words}"
        );
    }
}

#[test]
fn a_mixed_case_is_counted_once_on_the_side_of_its_mean() {
    let of_model = |model, speeds| {
        with([sweep("old", [1.0; 5]), sweep("new", speeds)].concat(), Field::Model, model)
    };
    let rows = [of_model("a", [0.7, 0.7, 0.7, 0.7, 0.6]), of_model("b", [1.5, 1.5, 1.5, 1.5, 0.8])]
        .concat();
    let reason = old_to_new(&rows).reason();
    assert_eq!(reason.matches("in 1 of 2 cases").count(), 2, "{reason}");
}

#[test]
fn accelerators_have_no_release_gate_and_their_precisions_are_told() {
    let side = |accelerator, precision, speed| {
        with(
            with(sweep("a", [speed; 5]), Field::Accelerator, accelerator),
            Field::Precision,
            precision,
        )
    };
    let compare = |precision| {
        ask(
            &[side("H200", "fp8", 1.0), side("B200", precision, 1.5)].concat(),
            Config::default(),
            &Question::new("accelerator", "H200", "B200"),
        )
    };
    assert!(compare("fp4").headline().ends_with("The precision differs: fp4 against fp8."));
    assert_eq!((compare("FP8").precision_note(), compare("fp8").gate_note()), (None, None));
}

#[test]
fn a_gain_beside_a_failing_gate_is_no_improvement() {
    let question =
        Question { metrics: vec![Field::TtftMedian], ..Question::new("version", "old", "new") };
    let comparison = ask(
        &[sweep("old", [1.0; 5]), sweep("new", [1.5; 5])].concat(),
        Config::default(),
        &question,
    );
    assert_eq!((comparison.verdict, comparison.passes_gate()), (Verdict::Inconclusive, false));
}

#[test]
fn a_setting_with_one_value_is_compared_with_the_rows_that_lack_it() {
    let rows =
        [sweep("a", [1.0; 5]), with(sweep("a", [1.5; 5]), Field::SpecDecoding, "mtp")].concat();
    let dataset = Dataset::new(Table::from_records(&rows), Config::default());
    let request = Request::likely(&dataset, &Vec::from_iter(0..10), Some("spec_decoding"));
    assert_eq!(request, Some(Request::new("spec_decoding", Some(""), "mtp")));
}

#[test]
fn ticks_at_close_speeds_get_decimals_until_they_differ() {
    let side = |accelerator, loads: [i32; 3]| {
        with(loads.map(|streams| step("a", streams, 1.0)).into(), Field::Accelerator, accelerator)
    };
    let rows = [side("H200", [300, 320, 340]), side("B200", [290, 310, 350])].concat();
    let comparison = ask(&rows, Config::default(), &Question::new("accelerator", "H200", "B200"));
    let ticks = comparison.matchups[0].metrics[0].ticks();
    assert!(ticks.len() > 2 && ticks.windows(2).all(|pair| pair[0] != pair[1]), "{ticks:?}");
}
