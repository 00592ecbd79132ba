//! `[[rows]]` rules that ask for derived columns.

use serde_json::json;
use servescope_results::formats::import;
use servescope_results::{Dataset, Field};

const CSV: &str = "version,tp,concurrency,output_tok/sec,itl_median\na,1,8,800,10\nb,4,8,800,20\n";

fn with_rules(rules: serde_json::Value) -> Dataset {
    let config = serde_json::from_value(json!({ "rows": rules })).unwrap();
    Dataset::new(import::read(CSV.into()).unwrap().table, config)
}

#[test]
fn a_rule_may_ask_for_any_derived_column() {
    for filter in [
        json!({ "gpu_count": 4 }),
        json!({ "interactivity": 50 }),
        json!({ "output_tok/sec/gpu": 200 }),
        json!({ "deployment": "b" }),
    ] {
        let dataset = with_rules(json!([{ "where": filter, "exclude": "a noisy node" }]));
        assert_eq!([0, 1].map(|row| dataset.is_valid(row)), [true, false], "{filter}");
    }
}

#[test]
fn a_correction_sees_the_recorded_gpu_count_and_other_rules_the_corrected_one() {
    let dataset = with_rules(json!([
        { "where": { "gpu_count": 8 }, "note": "a whole node" },
        { "where": { "gpu_count": 1 }, "gpus": 8 },
        { "where": { "gpu_count": 2 }, "note": "no such row" },
    ]));
    assert_eq!(dataset.row(0).number(Field::OutputPerGpu), Some(100.0));
    assert_eq!([0, 1].map(|row| dataset.notes(row)), [vec!["a whole node"], vec![]]);
    assert_eq!(Vec::from_iter(dataset.rule_mistakes().map(<[_]>::len)), [0, 0, 1]);
}
