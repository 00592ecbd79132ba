//! The released signatures, fields and variants of `compare`, `curves`, `frontier`, `history`, `plan`, `standings`.

use std::collections::BTreeMap;

use servescope_results::*;

fn compare_items() {
    let _: fn(&'static compare::Difference) -> &'static &'static str = |it| &it.column;
    let _: fn(&'static compare::Difference) -> &'static &'static str = |it| &it.label;
    let _: fn(&'static compare::Difference) -> &'static compare::Sides<String> = |it| &it.values;
    let _: fn(&'static compare::CandidateFailure) -> &'static String = |it| &it.matchup;
    let _: fn(&'static compare::CandidateFailure) -> &'static String = |it| &it.load;
    let _: fn(&'static compare::CandidateFailure) -> &'static String = |it| &it.reason;
    let _: fn(&'static compare::CandidateFailure) -> &'static RowId = |it| &it.row;
    let _: fn(&'static compare::Unpartnered) -> &'static String = |it| &it.matchup;
    let _: fn(&'static compare::Unpartnered) -> &'static &'static str = |it| &it.side;
    let _: fn(&'static compare::Unpartnered) -> &'static String = |it| &it.loads;
    let _: fn(&'static compare::Unpartnered) -> &'static String = |it| &it.reason;
    let _: fn(&'static compare::Unpartnered) -> &'static usize = |it| &it.count;
    let _: fn(Field) -> f64 = compare::noise_floor;
    let _: fn(&'static compare::Observations) -> &'static Vec<Field> = |it| &it.fields;
    let _: fn(&'static compare::Observations) -> &'static Vec<Vec<String>> = |it| &it.lines;
    let _: fn(dataset::UnknownColumn) -> compare::CompareError = compare::CompareError::Column;
    let _: fn(filter::FilterError) -> compare::CompareError = compare::CompareError::Value;
    let _: fn(String, String) -> compare::CompareError =
        |column, value| compare::CompareError::FilteredOut { column, value };
    let _: fn(String) -> compare::CompareError = compare::CompareError::SameValue;
    let _: fn(Field) -> compare::CompareError = compare::CompareError::Unfit;
    let _: f64 = compare::DEFAULT_THRESHOLD;
    let _: fn(&'static compare::Question) -> &'static String = |it| &it.by;
    let _: fn(&'static compare::Question) -> &'static String = |it| &it.baseline;
    let _: fn(&'static compare::Question) -> &'static String = |it| &it.candidate;
    let _: fn(&'static compare::Question) -> &'static Vec<Field> = |it| &it.metrics;
    let _: fn(&'static compare::Question) -> &'static f64 = |it| &it.threshold;
    let _: fn(&'static str, &'static str, &'static str) -> compare::Question =
        compare::Question::new;
    let _ = [
        compare::Verdict::Regression,
        compare::Verdict::Improvement,
        compare::Verdict::Mixed,
        compare::Verdict::NoChange,
        compare::Verdict::Inconclusive,
    ];
    let _: fn(compare::Verdict) -> &'static str = compare::Verdict::label;
    let _: fn(&'static compare::Comparison) -> &'static compare::Question = |it| &it.question;
    let _: fn(&'static compare::Comparison) -> &'static compare::Verdict = |it| &it.verdict;
    let _: fn(&'static compare::Comparison) -> &'static Vec<compare::Matchup> = |it| &it.matchups;
    let _: fn(&'static compare::Comparison) -> &'static Vec<compare::CandidateFailure> =
        |it| &it.failures;
    let _: fn(&'static compare::Comparison) -> &'static Vec<compare::Unpartnered> =
        |it| &it.unpartnered;
    let _: fn(&'static compare::Comparison) -> &'static Vec<Field> = |it| &it.uncompared_metrics;
    let _: fn(&'static compare::Comparison) -> &'static Vec<RowId> =
        |it| &it.failures_of_unknown_version;
    let _: fn(&'static compare::Comparison) -> String = compare::Comparison::plain_words;
    let _: fn(&'static compare::Comparison) -> String = compare::Comparison::headline;
    let _: fn(&'static compare::Comparison) -> String = compare::Comparison::reason;
    let _: fn(&'static compare::Comparison, bool) -> Option<(Field, f64)> =
        compare::Comparison::strongest_change;
    let _: fn(&'static compare::Comparison) -> bool = compare::Comparison::is_noise_unknown;
    let _: fn(&'static compare::Comparison) -> bool = compare::Comparison::passes_gate;
    let _: fn(&'static compare::Matchup) -> &'static String = |it| &it.name;
    let _: fn(&'static compare::Matchup) -> &'static compare::Method = |it| &it.method;
    let _: fn(&'static compare::Matchup) -> &'static compare::Verdict = |it| &it.verdict;
    let _: fn(&'static compare::Matchup) -> &'static compare::Sides<Vec<RowId>> = |it| &it.rows;
    let _: fn(&'static compare::Matchup) -> &'static Vec<compare::MetricChange> = |it| &it.metrics;
    let _: fn(
        &'static compare::Matchup,
        &'static Dataset,
        &'static str,
    ) -> Vec<compare::Difference> = compare::Matchup::differences;
    let _: fn(&'static compare::Matchup, &'static Dataset) -> Vec<String> =
        compare::Matchup::cautions;
    let _: fn(&'static compare::Matchup, &'static Dataset) -> Option<compare::Observations> =
        compare::Matchup::observations;
    let _: fn(&'static compare::Matchup) -> Vec<&'static compare::Place> = compare::Matchup::places;
    let _: fn(&'static str) -> compare::Method = compare::Method::Frontier;
    let _ = [compare::Method::Paired];
    let _: fn(compare::Method) -> String = compare::Method::describe;
    let _: fn(&'static compare::MetricChange) -> &'static Field = |it| &it.field;
    let _: fn(&'static compare::MetricChange) -> &'static bool = |it| &it.is_noise_known;
    let _: fn(&'static compare::MetricChange) -> &'static compare::Change = |it| &it.mean;
    let _: fn(&'static compare::MetricChange) -> &'static Vec<compare::PointChange> =
        |it| &it.points;
    let _: fn(
        &'static compare::MetricChange,
        &'static compare::Place,
    ) -> Option<&'static compare::PointChange> = compare::MetricChange::at;
    let _: fn(&'static compare::MetricChange) -> String = compare::MetricChange::describe_range;
    let _: fn(&'static compare::MetricChange) -> &'static str = compare::MetricChange::noise_source;
    let _: fn(&'static compare::MetricChange) -> Option<String> = compare::MetricChange::stretches;
    let _: fn(&'static compare::MetricChange) -> (f64, f64) = compare::MetricChange::range;
    let _: fn(&'static compare::MetricChange) -> _ = compare::MetricChange::changes;
    let _: fn(&'static compare::PointChange) -> &'static compare::Place = |it| &it.place;
    let _: fn(&'static compare::PointChange) -> &'static compare::Sides<f64> = |it| &it.values;
    let _: fn(&'static compare::PointChange) -> &'static _ = |it| &it.rows;
    let _: fn(&'static compare::PointChange) -> &'static compare::Change = |it| &it.change;
    let _: fn(&'static compare::PointChange) -> String = compare::PointChange::describe_values;
    let _: fn(_) -> compare::Place = compare::Place::Load;
    let _: fn(f64, bool) -> compare::Place = |tokens_per_second, is_interpolated| {
        compare::Place::Interactivity { tokens_per_second, is_interpolated }
    };
    let _ = [compare::Place::NearestEnds];
    let _: fn(&'static compare::Change) -> &'static f64 = |it| &it.fraction;
    let _: fn(&'static compare::Change) -> &'static (f64, f64) = |it| &it.noise_band;
    let _: fn(&'static compare::Change) -> &'static bool = |it| &it.is_real;
    let _: fn(&'static compare::Change) -> &'static bool = |it| &it.is_big;
    let _: fn(&'static compare::Change) -> &'static bool = |it| &it.is_worse;
    let _: fn(&'static compare::Change) -> &'static bool = |it| &it.decides;
    let _: fn(&'static compare::Change) -> &'static str = compare::Change::judgement;
    let _: fn(&'static compare::Change) -> String = compare::Change::band;
    let _: fn(&'static compare::Change) -> bool = compare::Change::matters;
    let _: fn(
        &'static Dataset,
        &'static [RowId],
        &'static compare::Question,
    ) -> Result<compare::Comparison, compare::CompareError> = compare::compare;
}

fn curves_items() {
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<Vec<RowId>> = curves::curves;
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<Vec<RowId>> = curves::repeats;
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<Vec<RowId>> = curves::scenarios;
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<Vec<RowId>> = curves::richest_scenarios;
    let _: fn(&'static Dataset, RowId) -> String = curves::scenario_name;
    let _: fn(&'static Dataset, &'static [frontier::Point]) -> Vec<(f64, f64)> = curves::path;
    let _: fn(&'static Dataset, Vec<Vec<RowId>>) -> (Vec<Vec<RowId>>, usize) =
        curves::rank_for_display;
    let _: fn(&'static Dataset, RowId) -> curves::Load = curves::Load::of;
    let _: fn(curves::Load) -> bool = curves::Load::is_rate;
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<Vec<RowId>> = curves::deployments;
}

fn frontier_items() {
    let _: fn(&'static frontier::Point) -> &'static f64 = |it| &it.x;
    let _: fn(&'static frontier::Point) -> &'static f64 = |it| &it.y;
    let _: fn(&'static frontier::Point) -> &'static RowId = |it| &it.row;
    let _: fn(&'static Dataset, &'static [RowId], Field, Field) -> Vec<frontier::Point> =
        frontier::points;
    let _: fn(&'static Dataset, &'static [RowId]) -> Field = frontier::throughput_field;
    let _: fn(Vec<frontier::Point>, schema::Better, schema::Better) -> frontier::Frontier =
        frontier::Frontier::of;
    let _: fn(&'static Dataset, &'static [RowId], Field) -> frontier::Frontier =
        frontier::Frontier::of_throughput;
    let _: fn(&'static Dataset, &'static [RowId], Field) -> frontier::Frontier =
        frontier::Frontier::of_repeats;
    let _: fn(&'static frontier::Frontier) -> &'static [frontier::Point] =
        frontier::Frontier::points;
    let _: fn(&'static frontier::Frontier, f64) -> Option<frontier::Reading> =
        frontier::Frontier::at;
    let _: fn(&'static frontier::Reading) -> &'static f64 = |it| &it.y;
    let _: fn(&'static frontier::Reading) -> &'static [frontier::Point; _] = |it| &it.between;
    let _: fn(&'static frontier::Reading) -> bool = frontier::Reading::is_interpolated;
}

fn history_items() {
    let _: fn(&'static history::Trend) -> &'static usize = |it| &it.configuration;
    let _: fn(&'static history::Trend) -> &'static Vec<frontier::Point> = |it| &it.points;
    let _: fn(&'static history::Trend) -> &'static Vec<(f64, f64)> = |it| &it.path;
    let _: fn(&'static history::History) -> &'static String = |it| &it.backend;
    let _: fn(&'static history::History) -> &'static Vec<history::Version> = |it| &it.versions;
    let _: fn(&'static history::History) -> usize = history::History::newest;
    let _: fn(
        &'static history::History,
        &'static Dataset,
        usize,
        Option<&'static str>,
    ) -> Option<usize> = history::History::predecessor;
    let _: fn(
        &'static history::History,
        &'static Dataset,
        usize,
        Option<&'static str>,
    ) -> Option<compare::Comparison> = history::History::change;
    let _: fn(&'static history::Version) -> &'static String = |it| &it.label;
    let _: fn(&'static history::Version) -> &'static Vec<RowId> = |it| &it.rows;
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<history::History> = history::histories;
    let _: fn(
        &'static Dataset,
        &'static [RowId],
        Option<&'static str>,
    ) -> Option<compare::Question> = history::likely_question;
}

fn plan_items() {
    let _: fn(&'static plan::search::Search) -> &'static Vec<plan::Limit> = |it| &it.limits;
    let _: fn(&'static plan::search::Search) -> &'static Field = |it| &it.load;
    let _: fn(&'static plan::search::Search) -> &'static Vec<f64> = |it| &it.rungs;
    let _: fn(&'static plan::search::Search) -> &'static usize = |it| &it.repeats;
    let _: fn() -> Vec<f64> = plan::search::Search::default_rungs;
    let _: fn(&'static plan::search::Search, &'static Dataset) -> plan::search::Standing =
        plan::search::Search::standing;
    let _: fn(&'static plan::search::Search, &'static Dataset) -> Option<f64> =
        plan::search::Search::next_load;
    let _: fn(&'static plan::search::Search, &'static Dataset) -> Result<RowId, (RowId, String)> =
        plan::search::Search::answer;
    let _: fn(&'static plan::search::Standing) -> &'static Vec<RowId> = |it| &it.best;
    let _: fn(&'static plan::search::Standing) -> &'static Option<RowId> = |it| &it.top;
    let _: fn(&'static plan::search::Standing) -> &'static Option<(RowId, String)> =
        |it| &it.first_miss;
    let _: fn(&'static plan::search::Standing) -> &'static bool = |it| &it.is_saturated;
    let _: fn(f64) -> f64 = plan::search::three_digits;
    let _: fn(&'static Dataset, RowId) -> bool = plan::search::is_saturated;
    let _: fn(&'static Dataset, RowId) -> Option<&'static str> = plan::search::dead_end;
    let _: fn(&'static plan::Demand) -> &'static f64 = |it| &it.amount;
    let _: fn(&'static plan::Demand) -> &'static plan::DemandUnit = |it| &it.unit;
    let _: fn(plan::Demand) -> String = plan::Demand::describe;
    let _ = [
        plan::DemandUnit::OutputTokensPerSecond,
        plan::DemandUnit::RequestsPerSecond,
        plan::DemandUnit::Users,
    ];
    let _: [plan::DemandUnit; _] = plan::DemandUnit::ALL;
    let _: fn(plan::DemandUnit) -> &'static str = plan::DemandUnit::key;
    let _: fn(plan::DemandUnit) -> &'static str = plan::DemandUnit::label;
    let _: fn(&'static plan::Fleet) -> &'static u64 = |it| &it.replicas;
    let _: fn(&'static plan::Fleet) -> &'static Option<u64> = |it| &it.gpus_needed;
    let _: fn(&'static plan::Fleet) -> &'static Option<f64> = |it| &it.usd_per_month;
    let _: f64 = plan::HOURS_PER_MONTH;
    let _: fn(&'static plan::Limit) -> &'static Field = |it| &it.field;
    let _: fn(&'static plan::Limit) -> &'static plan::Relation = |it| &it.relation;
    let _: fn(&'static plan::Limit) -> &'static f64 = |it| &it.value;
    let _: fn(&'static plan::Limit, Row<'static>) -> bool = plan::Limit::is_met_by;
    let _: fn(&'static plan::Limit, f64) -> bool = plan::Limit::allows;
    let _: fn(&'static plan::Limit) -> String = plan::Limit::describe;
    let _: fn(Field, &'static str) -> Result<f64, plan::LimitError> = plan::Limit::parse_value;
    let _: fn(String, Vec<String>) -> plan::LimitError =
        |name, nearest| plan::LimitError::Metric { name, nearest };
    let _: fn(Field, String, &'static str) -> plan::LimitError =
        |field, value, example| plan::LimitError::Value { field, value, example };
    let _ = [plan::LimitError::Shape];
    let _ = [
        plan::Relation::AtMost,
        plan::Relation::Below,
        plan::Relation::AtLeast,
        plan::Relation::Above,
    ];
    let _: fn(plan::Relation) -> &'static str = plan::Relation::sign;
    let _: fn(&'static str) -> Result<Field, plan::LimitError> = plan::metric_named;
    let _: fn(&'static plan::Miss) -> &'static plan::Limit = |it| &it.limit;
    let _: fn(&'static plan::Miss) -> &'static Option<f64> = |it| &it.actual;
    let _: fn(plan::Miss) -> String = plan::Miss::describe;
    let _: fn(&'static plan::NearMiss) -> &'static RowId = |it| &it.row;
    let _: fn(
        &'static plan::NearMiss,
        &'static Dataset,
        &'static [plan::Limit],
    ) -> Vec<plan::Miss> = plan::NearMiss::misses;
    let _: fn(&'static plan::NearMiss, &'static Dataset, &'static [plan::Limit]) -> String =
        plan::NearMiss::describe;
    let _: fn(&'static plan::RankingColumn) -> &'static &'static str = |it| &it.label;
    let _: fn(&'static plan::RankingColumn) -> &'static &'static str = |it| &it.unit;
    let _: fn(&'static plan::RankingColumn) -> &'static Vec<String> = |it| &it.cells;
    let _: fn(&'static plan::Requirements) -> &'static Vec<plan::Limit> = |it| &it.limits;
    let _: fn(&'static plan::Requirements) -> &'static BTreeMap<String, config::Price> =
        |it| &it.prices;
    let _: fn(&'static plan::Requirements) -> &'static Option<plan::Demand> = |it| &it.demand;
    let _: fn(
        &'static plan::Requirements,
        &'static Dataset,
        &'static str,
    ) -> Option<config::Price> = plan::Requirements::price;
    let _: fn(&'static plan::Plan) -> &'static RowId = |it| &it.scenario;
    let _: fn(&'static plan::Plan) -> &'static Vec<plan::Choice> = |it| &it.choices;
    let _: fn(&'static plan::Plan) -> &'static Vec<plan::NearMiss> = |it| &it.near_misses;
    let _: fn(&'static plan::Plan) -> &'static usize = |it| &it.invalid_rows;
    let _: fn(&'static plan::Plan, &'static Dataset) -> String = plan::Plan::summary;
    let _: fn(
        &'static plan::Plan,
        &'static Dataset,
        &'static plan::Requirements,
        usize,
    ) -> Vec<plan::RankingColumn> = plan::Plan::columns;
    let _: fn(&'static plan::Plan, &'static Dataset, &'static plan::Requirements) -> Vec<String> =
        plan::Plan::warnings;
    let _: fn(&'static plan::Plan, &'static Dataset, &'static plan::Requirements) -> Vec<String> =
        plan::Plan::caveats;
    let _: fn(&'static plan::Plan, &'static Dataset) -> frontier::Frontier = plan::Plan::frontier;
    let _: fn(&'static plan::Plan, &'static Dataset, f64) -> Option<plan::Lead> = plan::Plan::lead;
    let _: fn(&'static plan::Choice) -> &'static RowId = |it| &it.row;
    let _: fn(&'static plan::Choice) -> &'static Option<f64> = |it| &it.output_per_gpu;
    let _: fn(&'static plan::Choice) -> &'static Option<f64> = |it| &it.usd_per_gpu_hour;
    let _: fn(&'static plan::Choice) -> &'static Option<f64> =
        |it| &it.usd_per_million_output_tokens;
    let _: fn(&'static plan::Choice) -> &'static Option<plan::Fleet> = |it| &it.fleet;
    let _: fn(&'static plan::Choice) -> &'static f64 = |it| &it.throughput;
    let _: fn(&'static plan::Choice, &'static plan::Choice) -> std::cmp::Ordering =
        plan::Choice::order;
    let _: fn(&'static Dataset, &'static [RowId], &'static plan::Requirements) -> Vec<plan::Plan> =
        plan::plan;
    let _: fn(&'static Dataset, &'static [RowId], &'static plan::Requirements) -> plan::Plan =
        plan::plan_scenario;
    let _: fn(&'static plan::Lead) -> &'static f64 = |it| &it.fraction;
    let _: fn(&'static plan::Lead) -> &'static bool = |it| &it.is_real;
}

fn standings_items() {
    let _: fn(&'static standings::Standings) -> &'static Field = |it| &it.field;
    let _: fn(&'static standings::Standings) -> &'static Vec<f64> = |it| &it.speeds;
    let _: fn(&'static standings::Standings) -> &'static Vec<standings::Standing> =
        |it| &it.deployments;
    let _: fn(&'static standings::Standings) -> &'static Vec<f64> = |it| &it.best;
    let _: fn(&'static standings::Standing) -> &'static RowId = |it| &it.row;
    let _: fn(&'static standings::Standing) -> &'static Vec<Option<(f64, standings::Basis)>> =
        |it| &it.readings;
    let _ = [standings::Basis::Measured, standings::Basis::Interpolated, standings::Basis::AtLeast];
    let _: fn(&'static Dataset, &'static [RowId]) -> standings::Standings = standings::standings;
}
