//! Rows of another model, backend or accelerator, and prices, change no answer that doesn't ask
//! about them.

use proptest::prelude::*;
use serde_json::{Value, json};
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::Comparison;
use servescope_results::analysis::history::{NewestQuery, Request, histories};
use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::analysis::plan::{Requirements, plan};
use servescope_results::{Config, Dataset, Field, Record, RowId, Table, present};

const VERSIONS: [&str; 4] = ["0.9.0", "0.10.0", "0.10-tuned", "0.11.0"];
const NEWEST: &str = "0.11.0";
const OTHER: &str = "other";

/// One deployment's sweep, whose last step may have failed.
fn sweep() -> impl Strategy<Value = Vec<Record>> {
    let pick = |choices: &'static [&str]| prop::sample::select(choices);
    let names = (pick(&["llama", "qwen"]), pick(&["H200", "B200"]), pick(&VERSIONS));
    let sizes = (prop::sample::select(&[1000, 8000][..]), prop::sample::select(&[4, 8][..]));
    (names, sizes, 0.5..2.0_f64, prop::bool::weighted(0.1)).prop_map(
        |((model, accelerator, version), (isl, tp), speed, fails)| {
            let step = |streams: i32| {
                let itl = (10.0 + 0.5 * f64::from(streams)) / speed;
                Record::default()
                    .with(Field::Model, model)
                    .with(Field::Accelerator, accelerator)
                    .with(Field::Backend, "vllm")
                    .with(Field::Version, version)
                    .with(Field::Isl, isl)
                    .with(Field::Osl, 1000)
                    .with(Field::Tp, tp)
                    .with(Field::Concurrency, streams)
                    .with(Field::ItlMedian, itl)
                    .with(Field::OutputThroughput, f64::from(streams) * 1000.0 / itl)
                    .with(Field::Successes, if fails && streams == 64 { 0 } else { 500 })
            };
            [1, 16, 64].map(step).to_vec()
        },
    )
}

fn with(rows: &[Record], field: Field, value: &str) -> Vec<Record> {
    rows.iter().map(|row| row.clone().with(field, value)).collect()
}

/// Random sweeps, of which one was run by every version, so that there is always an answer.
fn results() -> impl Strategy<Value = Vec<Record>> {
    (sweep(), prop::collection::vec(sweep(), 0..12)).prop_map(|(common, others)| {
        let of_every_version = VERSIONS.map(|version| with(&common, Field::Version, version));
        [of_every_version.concat(), others.concat()].concat()
    })
}

/// Sweeps under the same version labels that differ from all the results in one column.
fn unrelated(columns: &'static [Field]) -> impl Strategy<Value = Vec<Record>> {
    (prop::sample::select(columns), prop::collection::vec(sweep(), 1..8))
        .prop_map(|(field, sweeps)| with(&sweeps.concat(), field, OTHER))
}

const ANY_COLUMN: &[Field] = &[Field::Model, Field::Backend, Field::Accelerator];

struct Results {
    dataset: Dataset,
    rows: Vec<RowId>,
}

impl Results {
    fn of(parts: &[&[Record]], config: Config) -> Self {
        let dataset = Dataset::new(Table::from_records(&parts.concat()), config);
        Self { rows: dataset.table().row_ids().collect(), dataset }
    }

    fn unpriced(parts: &[&[Record]]) -> Self {
        Self::of(parts, Config::default())
    }

    fn compare(&self, baseline: Option<&str>) -> Comparison {
        Request::new("version", baseline, NEWEST).answer(&self.dataset, &self.rows).unwrap()
    }

    fn json(&self, comparison: &Comparison) -> Value {
        present::comparison::to_json(&self.dataset, comparison)
    }

    /// Overview's best deployments of each model, with the winner's lead.
    fn leaders(&self) -> Value {
        let leaders = LeadersQuery { speed: 20.0 }.answer(&self.dataset, &self.rows);
        Value::from_iter(leaders.iter().map(|leader| {
            let ranking =
                Vec::from_iter(leader.advice.estimates.iter().map(|estimate| estimate.choice.row));
            let lead = leader.lead(&self.dataset).map(|(_, fraction)| fraction);
            (self.dataset.row(leader.advice.scenario).model_name(), json!([ranking, lead]))
        }))
    }

    /// Overview's account of vLLM's newest release, and every cell of its column in Trends.
    fn history(&self) -> Value {
        let Self { dataset, rows } = self;
        let newest = NewestQuery
            .answer(dataset, rows)
            .compared
            .into_iter()
            .find(|new| new.backend == "vllm");
        let history =
            histories(dataset, rows).into_iter().find(|old| old.backend == "vllm").unwrap();
        let cells = (0..history.versions.len())
            .map(|at| Some(self.json(&history.change(dataset, at, Some("1000/1000"))?)));
        let newest = newest.unwrap().changes.into_comparison();
        json!([self.json(&newest), Vec::from_iter(cells)])
    }
}

/// Which rows were compared with which, and by how much they differ, among the first `count` rows.
fn pairings(comparison: &Comparison, count: usize) -> Vec<String> {
    let original = (comparison.matchups.iter())
        .filter(|matchup| matchup.rows.both().iter().any(|rows| (rows[0] as usize) < count));
    let describe = |matchup: &servescope_results::analysis::compare::Matchup| {
        let means = Vec::from_iter(matchup.metrics.iter().map(|metric| metric.mean.fraction));
        format!("{:?} {means:?}", matchup.rows)
    };
    let mut pairings = Vec::from_iter(original.map(describe));
    pairings.sort();
    pairings
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases / 4, ..Default::default() })]

    #[test]
    fn rows_that_are_filtered_out_change_nothing(rows in results(), extra in unrelated(ANY_COLUMN)) {
        let alone = Results::unpriced(&[&rows]);
        let filtered = Results { rows: alone.rows.clone(), ..Results::unpriced(&[&rows, &extra]) };
        let answers = |results: &Results| {
            let requirements = Requirements::default();
            let plans = plan(&results.dataset, &results.rows, &requirements);
            json!([
                results.json(&results.compare(Some("0.9.0"))),
                results.json(&results.compare(None)),
                present::plan::to_json(&results.dataset, &plans, &requirements),
                results.leaders(),
                results.history(),
            ])
        };
        prop_assert_eq!(answers(&filtered), answers(&alone));
    }

    #[test]
    fn unrelated_rows_change_no_partner_and_no_figure(rows in results(), extra in unrelated(ANY_COLUMN)) {
        let (alone, mixed) = (Results::unpriced(&[&rows]), Results::unpriced(&[&rows, &extra]));
        for baseline in [Some("0.9.0"), None] {
            prop_assert_eq!(
                pairings(&mixed.compare(baseline), rows.len()),
                pairings(&alone.compare(baseline), rows.len())
            );
        }
    }

    #[test]
    fn unrelated_rows_of_one_version_change_no_verdict(
        rows in results(),
        extra in unrelated(ANY_COLUMN),
        version in prop::sample::select(&VERSIONS[..]),
    ) {
        let extra = with(&extra, Field::Version, version);
        let (alone, mixed) = (Results::unpriced(&[&rows]), Results::unpriced(&[&rows, &extra]));
        for baseline in [Some("0.9.0"), None] {
            let [mixed, alone] = [&mixed, &alone].map(|results| results.json(&results.compare(baseline)));
            for key in ["headline", "passes_gate", "matchups", "failures"] {
                prop_assert_eq!(&mixed[key], &alone[key]);
            }
        }
    }

    #[test]
    fn another_backend_changes_no_history(rows in results(), extra in unrelated(&[Field::Backend])) {
        prop_assert_eq!(Results::unpriced(&[&rows, &extra]).history(), Results::unpriced(&[&rows]).history());
    }

    #[test]
    fn another_model_changes_no_leader(rows in results(), extra in unrelated(&[Field::Model])) {
        let mut leaders = Results::unpriced(&[&rows, &extra]).leaders();
        leaders.as_object_mut().unwrap().remove(OTHER);
        prop_assert_eq!(leaders, Results::unpriced(&[&rows]).leaders());
    }

    #[test]
    fn a_price_changes_only_what_is_about_cost(
        rows in results(),
        prices in prop::collection::btree_map("H200|B200", 0.1..20.0_f64, 1..3),
    ) {
        let prices = prices.into_iter().map(|(name, usd)| (name, usd.try_into().unwrap())).collect();
        let priced = Results::of(&[&rows], Config { prices, ..Config::default() });
        let answers = |results: &Results| {
            json!([results.leaders(), results.history(), results.json(&results.compare(None))])
        };
        prop_assert_eq!(answers(&priced), answers(&Results::unpriced(&[&rows])));
    }

    #[test]
    fn overview_its_link_and_the_default_comparison_agree(rows in results()) {
        let results = Results::unpriced(&[&rows]);
        let Results { dataset, rows } = &results;
        let changes = NewestQuery.answer(dataset, rows).compared.remove(0).changes;
        let requests = [changes.request(), Request::likely(dataset, rows, None).unwrap()];
        let on_overview = results.json(&changes.into_comparison());
        for request in requests {
            prop_assert_eq!(&results.json(&request.answer(dataset, rows).unwrap()), &on_overview);
        }
    }
}
