//! Every query and every answer survives JSON, and the queries decide what front ends show.

#[expect(dead_code, reason = "these tests ask through queries, not through its helpers")]
mod common;

use std::fmt::Debug;

use common::{LOADS, step};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{from_str, json, to_string};
use servescope_results::analysis::Query;
use servescope_results::analysis::advice;
use servescope_results::analysis::compare::{Comparison, Omission, Verdict};
use servescope_results::analysis::explore::{CurvesQuery, Legend, ScenariosQuery};
use servescope_results::analysis::history::{
    NewestQuery, PartialRequest, Request, TrendsQuery, VerdictCell, VerdictsQuery,
};
use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::analysis::plan::Requirements;
use servescope_results::analysis::predict::{Lengths, PredictQuery};
use servescope_results::analysis::standings::StandingsQuery;
use servescope_results::analysis::trust::{FlaggedQuery, TrustQuery};
use servescope_results::dataset::validity::Status;
use servescope_results::{Config, Dataset, Field, Record, RowId, Table, present};

fn sweep(version: &str, speed: f64) -> Vec<Record> {
    LOADS.map(|load| step(version, load, speed)).to_vec()
}

fn with(rows: Vec<Record>, field: Field, value: &str) -> Vec<Record> {
    rows.into_iter().map(|row| row.with(field, value)).collect()
}

struct Results {
    dataset: Dataset,
    rows: Vec<RowId>,
}

impl Results {
    fn of(parts: &[Vec<Record>]) -> Self {
        let dataset = Dataset::new(Table::from_records(&parts.concat()), Config::default());
        Self { rows: dataset.table().row_ids().collect(), dataset }
    }

    /// Two releases on H200s, of which the newer is slower and fails at its highest load. Only the
    /// newer ran on B200s, of which it used half as many.
    fn uneven() -> Self {
        let mut slower = sweep("0.2.0", 0.8);
        slower[4].set(Field::Successes, 0);
        let b200 = with(sweep("0.2.0", 1.5), Field::Accelerator, "B200");
        let b200 = b200.into_iter().map(|row| row.with(Field::Tp, 4)).collect();
        Self::of(&[sweep("0.1.0", 1.0), slower, b200])
    }

    fn ask<Q: Query>(&self, query: &Q) -> Q::Answer {
        query.answer(&self.dataset, &self.rows)
    }

    /// Returns the answer, after checking that the query gives the same one once it has been JSON.
    fn ask_through_json<Q: Query + PartialEq + Debug>(&self, query: Q) -> Q::Answer {
        let restored: Q = from_str(&to_string(&query).unwrap()).unwrap();
        assert_eq!(restored, query);
        let [first, second] = [query, restored].map(|query| self.ask(&query));
        assert_eq!(json!(first), json!(second));
        second
    }

    fn round_trip<Q>(&self, query: Q) -> Q::Answer
    where
        Q: Query<Answer: DeserializeOwned + Debug> + PartialEq + Debug,
    {
        through_json(&self.ask_through_json(query))
    }
}

/// The debug form shows private fields too, so nothing can be lost unseen.
fn through_json<T: Serialize + DeserializeOwned + Debug>(answer: &T) -> T {
    let restored: T = from_str(&to_string(answer).unwrap()).unwrap();
    assert_eq!(format!("{restored:?}"), format!("{answer:?}"));
    restored
}

#[test]
fn the_overview_and_the_trust_survive_json() {
    let results = Results::uneven();
    let leaders = results.round_trip(LeadersQuery { speed: 20.0 });
    let shortlist = leaders[0].shortlist(&results.dataset);
    assert_eq!(Vec::from_iter(shortlist.iter().map(|estimate| estimate.choice.row)), [14, 3]);
    let lengths = Lengths { isl: 3000.0, osl: 400.0 };
    assert_eq!(results.round_trip(PredictQuery { lengths, concurrencies: vec![8] }).len(), 3);
    let question = advice::Question { lengths: Some(lengths), ..advice::Question::default() };
    assert!(results.round_trip(question).is_settled);
    assert_eq!(results.round_trip(NewestQuery).compared[0].changes.verdict(), Verdict::Regression);
    assert_eq!(results.round_trip(TrustQuery).usable(), 14);
    assert_eq!(results.round_trip(FlaggedQuery { status: Status::Invalid, most: 5 }), [[9]]);
}

#[test]
fn charts_and_standings_survive_json() {
    let results = Results::uneven();
    assert_eq!(results.round_trip(ScenariosQuery::default()), [&results.rows[..]]);
    let colour_by = Some("accelerator".to_owned());
    let legend = Legend { hidden: ["accelerator=B200".to_owned()].into(), ..Legend::default() };
    let curves = results.round_trip(CurvesQuery { colour_by, legend, ..CurvesQuery::default() });
    let lines = Vec::from_iter(curves.lines.iter().map(|line| (&*line.key, line.is_shown)));
    let h200 = ("accelerator=H200", true);
    assert_eq!(lines, [("accelerator=B200", false), h200, h200]);
    assert_eq!(curves.notes(&results.dataset).last().unwrap(), "Not drawn: 1 invalid run.");
    assert_eq!(results.round_trip(StandingsQuery).deployments[0].row, 10);
}

#[test]
fn comparisons_survive_json_with_their_wording() {
    let results = Results::uneven();
    let likely = results.round_trip(PartialRequest::default()).unwrap();
    assert_eq!(likely, from_str(r#"{"by": "version", "candidate": "0.2.0"}"#).unwrap());
    let words =
        |comparison: &Comparison| present::comparison::to_json(&results.dataset, comparison);
    let [paired, frontiers] =
        [likely, Request::new("accelerator", Some("H200"), "B200")].map(|request| {
            let comparison = results.ask_through_json(request).unwrap();
            assert_eq!(words(&through_json(&comparison)), words(&comparison));
            comparison
        });
    assert_eq!((paired.failures[0].row, paired.unpartnered[0].cause), (9, Omission::NoBaseline));
    assert_eq!(frontiers.matchups[0].metrics[0].place_field(), Field::Interactivity);

    let refusal = json!(results.ask_through_json(Request::new("accelerator", None, "B200")));
    assert!(refusal["Err"].as_str().unwrap().contains("needs a baseline"), "{refusal}");
}

#[test]
fn plans_survive_json_even_with_a_limit_that_no_run_measured() {
    let results = Results::uneven();
    let requirements = |limit: &str| Requirements {
        limits: vec![limit.parse().unwrap()],
        prices: ["h200", "MI300X"].map(|name| (name.to_owned(), "3.60".parse().unwrap())).into(),
        demand: "500users".parse().ok(),
    };
    let met = results.round_trip(requirements("itl_median<=50ms"));
    assert!(met.has_a_choice());
    assert_eq!(met.unused_prices, ["MI300X"]);
    let unmeasured = results.round_trip(requirements("ttft_p95<=5s"));
    assert!(!unmeasured.has_a_choice());
    assert_eq!(unmeasured.plans[0].near_misses.len(), 3);
}

#[test]
fn a_version_without_a_workload_has_an_empty_cell_and_no_place_in_its_chart() {
    let longer = sweep("0.2.0", 1.0).into_iter().map(|row| row.with(Field::Isl, 8000)).collect();
    let results = Results::of(&[sweep("0.1.0", 1.0), longer, sweep("0.3.0", 0.8)]);
    let verdicts = results.round_trip(VerdictsQuery { backend: None, versions: 2 }).unwrap();
    assert_eq!((&verdicts.versions[..], verdicts.has_older_versions), (&[2, 1][..], true));
    let cell = |version| through_json(&verdicts.cell(&results.dataset, version, "1000/1000"));
    assert!(matches!([cell(0), cell(1)], [VerdictCell::FirstMeasured, VerdictCell::NotRun]));
    let VerdictCell::Compared { request, comparison } = cell(2) else { panic!("not compared") };
    assert_eq!(request, Request::new("version", Some("0.1.0"), "0.3.0"));
    assert_eq!(comparison.verdict, Verdict::Regression);

    let query = TrendsQuery { backend: None, metric: Field::ItlMedian, most_charts: 1 };
    let trends = results.round_trip(query);
    assert_eq!((trends.charts.len(), trends.scenario_count), (1, 2));
    let (chart, line) = (&trends.charts[0], &trends.charts[0].lines[0]);
    assert_eq!(chart.versions, ["0.1.0", "0.3.0"]);
    assert_eq!(line.trend.path, [(0.0, 10.5), (1.0, 10.5 / 0.8)]);
    assert_eq!(chart.key_of(&results.dataset, line), "8 × H200 #0, concurrency 1");
    assert_eq!(chart.label_of(&results.dataset, line), "concurrency 1");
}

#[test]
fn the_users_own_rows_are_shown_first_however_few_and_slow() {
    let published = (1..=9).map(|minor| sweep(&format!("0.{minor}.0"), f64::from(minor)));
    let added = [sweep("mine", 0.5), with(sweep("mine", 0.5), Field::Model, "qwen")];
    let results = Results::of(&Vec::from_iter(published.chain(added)));
    let first_row = |first_local_row| results.ask(&ScenariosQuery { first_local_row })[0][0];
    assert_eq!([first_row(None), first_row(Some(50))], [0, 50]);

    let shown = |query: CurvesQuery| {
        let lines = query.answer(&results.dataset, &results.rows[..50]).lines;
        Vec::from_iter(lines.iter().filter(|line| line.is_shown).map(|line| line.row))
    };
    assert_eq!(shown(CurvesQuery::default()), [40, 35, 30, 25, 20]);
    let first_local_row = Some(45);
    assert_eq!(
        shown(CurvesQuery { named: vec![7], first_local_row, ..Default::default() }),
        [5, 45]
    );
}

#[test]
fn a_paired_point_carries_its_loads_as_numbers() {
    let results = Results::of(&[sweep("old", 1.0), sweep("new", 1.0)]);
    let ticks = |by, baseline, candidate, rows: &[RowId]| {
        let request = Request::new(by, Some(baseline), candidate);
        let metric = request.answer(&results.dataset, rows).unwrap().matchups[0].metrics[0].clone();
        let last = metric.points.last().unwrap();
        (last.loads.unwrap().candidate.concurrency(), last.tick(), last.place.to_string())
    };
    assert_eq!(
        ticks("version", "old", "new", &results.rows),
        (Some(128.0), "128".into(), "concurrency 128".into())
    );
    assert_eq!(
        ticks("concurrency", "1", "8", &results.rows[..5]),
        (Some(8.0), "1 → 8".into(), "concurrency 1 → concurrency 8".into())
    );
}
