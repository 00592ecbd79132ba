//! The public items of release 2b76b5f. The test is that this compiles, as a program written against
//! that release must. Structs may gain fields and enums variants, but nothing here may be removed.

#![expect(dead_code, clippy::type_complexity)]

mod analysis;
mod files;
mod measuring;
mod paths;
mod tables;

use std::time::Duration;

use servescope_results::compare::{Sides, Verdict};
use servescope_results::measure::readings::{Reading, StepReadings, Values};
use servescope_results::measure::{Cause, Distribution, Failure, Sample, StepRequests, Window};
use servescope_results::plan::{Limit, Relation};
use servescope_results::schema::Kind;
use servescope_results::sort::{Sort, set_of};
use servescope_results::table::{Column, Groups, Labels, LabelsBuilder, group_by};
use servescope_results::{Field, Record, Value, format, import, names};

/// A generic item has no one signature to pin, so it is called.
#[test]
fn generic_items_take_what_they_took() {
    assert_eq!(Verdict::combine([Verdict::Regression]), Verdict::Regression);
    assert_eq!(Sides { baseline: 1, candidate: 2 }.map(|side| side * 2).both(), [&2, &4]);
    assert_eq!(Distribution::of([2.0]).mean(), Distribution::weighted([(2.0, 3.0)]).mean());
    assert_eq!(Failure::new(Cause::Cut, "early").message, "early");

    let mut numbers = [2, 3, 1];
    numbers.order_by(|a, b| b.cmp(a));
    numbers.order_by_key(|&number| number);
    assert_eq!(Vec::from_iter(set_of(numbers)), numbers);
    assert_eq!(group_by(numbers, |number| number % 2).len(), 2);
    assert_eq!((format::count(7), format::list(&["a"])), ("7".into(), "a".into()));
    assert_eq!(names::nearest("modle", ["model"]), ["model"]);

    let column = Column::from_values(Kind::Integer, [Value::Integer(1)]).unwrap();
    let labels = Groups::by(1, [&column]).named(["a"]).rename(|_| "b");
    assert_eq!(labels.counts([0]), Labels::from_indices([0], ["b"]).counts([0]));
    LabelsBuilder::default().extend([0], ["a"]);

    let mut record = Record::default().with(Field::Tp, 4_u32);
    record.set(Field::Tp, 8_u32);
    assert_eq!(record.number(Field::Tp), Some(8.0));
}

fn visit_rows(sheet: &import::Sheet) -> Result<(), import::ImportError> {
    sheet.each_row(|_, _| Ok(import::Next::Continue))
}

/// These have no default, so callers name every field, and they can gain none.
fn inputs_that_callers_build() {
    let window = Window { start: Duration::ZERO, end: Duration::ZERO, sample: Sample::EndedInside };
    let _ = StepRequests { run_id: String::new(), step: 1, window, requests: Vec::new() };
    let readings = vec![Reading { at: 0.0, source: 0, values: Values::default() }];
    let _ = StepReadings { run_id: String::new(), step: 1, window: 0.0..1.0, readings };
    let _ = Limit { field: Field::TtftP95, relation: Relation::AtMost, value: 1.0 };
}
