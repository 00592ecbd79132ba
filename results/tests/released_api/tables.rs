//! The released signatures, fields and variants of `table`, `schema`, `config`, `filter`, `dataset`, `names`, `spellings`, `sort`, `format`, `manifest`.

use std::collections::BTreeMap;

use servescope_results::*;

fn table_items() {
    let _: fn(_) -> table::Column = table::Column::Text;
    let _: fn(_) -> table::Column = table::Column::Integer;
    let _: fn(_) -> table::Column = table::Column::Float;
    let _: fn(_) -> table::Column = table::Column::Flag;
    let _: fn(_) -> table::Column = table::Column::Time;
    let _: fn(_) -> table::Column = table::Column::Other;
    let _ = [table::Column::Empty];
    let _: fn(&'static table::Column) -> Option<schema::Kind> = table::Column::kind;
    let _: fn(&'static table::Column) -> bool = table::Column::is_empty;
    let _: fn(&'static table::Column, RowId) -> Value<'static> = table::Column::value;
    let _: fn(&'static table::Column, RowId) -> Option<f64> = table::Column::number;
    let _: fn(
        &'static table::Column,
        usize,
        schema::Kind,
    ) -> Result<table::Column, table::Mismatch> = table::Column::convert;
    let _: fn(&'static table::Column, &'static [RowId]) -> table::Column = table::Column::take;
    let _: fn(schema::Kind) -> table::ColumnBuilder = table::ColumnBuilder::new;
    let _: fn(&'static mut table::ColumnBuilder, Value<'static>) -> Result<(), table::Mismatch> =
        table::ColumnBuilder::push;
    let _: fn(table::ColumnBuilder) -> table::Column = table::ColumnBuilder::finish;
    let _: fn(&'static table::Mismatch) -> &'static RowId = |it| &it.row;
    let _: fn(&'static table::Mismatch) -> &'static String = |it| &it.value;
    let _: fn(&'static table::Groups, RowId) -> u32 = table::Groups::id;
    let _: fn(&'static table::Groups) -> &'static [RowId] = table::Groups::first_rows;
    let _: fn(&'static table::Labels) -> &'static [u32] = table::Labels::codes;
    let _: fn(&'static table::Labels) -> &'static [String] = table::Labels::names;
    let _: fn(&'static table::Labels, RowId) -> u32 = table::Labels::code;
    let _: fn(&'static table::Labels, RowId) -> &'static str = table::Labels::name;
    let _: fn(&'static table::Labels, RowId) -> Option<&'static str> = table::Labels::get;
    let _: fn(&'static table::Labels, &'static [RowId]) -> table::Labels = table::Labels::take;
    let _: fn(&'static mut table::LabelsBuilder, &'static str) = table::LabelsBuilder::push;
    let _: fn(table::LabelsBuilder) -> table::Labels = table::LabelsBuilder::finish;
    let _: u32 = table::MISSING;
    let _: fn(&'static mut Record, Record) = Record::extend;
    let _: fn(&'static Record, Field) -> Value<'static> = Record::get;
    let _: fn(&'static Record, Field) -> Option<f64> = Record::number;
    let _: fn(&'static Row<'static>) -> &'static RowId = |it| &it.id;
    let _: fn(Row<'static>, Field) -> Value<'static> = Row::value;
    let _: fn(Row<'static>, Field) -> Option<f64> = Row::number;
    let _: fn(Row<'static>, Field) -> Option<&'static str> = Row::text;
    let _: fn(Row<'static>) -> &'static str = Row::model_name;
    let _: fn(Row<'static>, Field) -> bool = Row::is_set;
    let _: fn(Row<'static>) -> bool = Row::is_failed_deployment;
    let _: fn(Row<'static>, Field) -> Option<(f64, bool)> = Row::length;
    let _: fn(Row<'static>) -> bool = Row::has_prompts_from_file;
    let _: fn(Row<'static>) -> String = Row::load;
    let _: fn(&'static [Table]) -> Table = Table::concat;
    let _: fn(usize) -> Table = Table::with_len;
    let _: fn(&'static [Record]) -> Table = Table::from_records;
    let _: fn(&'static Table) -> usize = Table::len;
    let _: fn(&'static Table) -> bool = Table::is_empty;
    let _: fn(&'static Table) -> std::ops::Range<RowId> = Table::row_ids;
    let _: fn(&'static Table, RowId) -> Row<'static> = Table::row;
    let _: fn(&'static Table) -> _ = Table::rows;
    let _: fn(&'static Table, Field) -> &'static table::Column = Table::column;
    let _: fn(&'static Table, &'static str) -> Option<&'static table::Column> = Table::extra;
    let _: fn(&'static Table) -> _ = Table::extras;
    let _: fn(&'static Table) -> _ = Table::stored_columns;
    let _: fn(&'static mut Table, &'static str, table::Column) -> Result<(), table::Mismatch> =
        Table::insert;
    let _: fn(&'static Table, &'static [RowId]) -> Table = Table::take;
    let _: fn(std::borrow::Cow<'static, str>) -> Value<'static> = Value::Text;
    let _: fn(i64) -> Value<'static> = Value::Integer;
    let _: fn(f64) -> Value<'static> = Value::Float;
    let _: fn(bool) -> Value<'static> = Value::Flag;
    let _: fn(i64) -> Value<'static> = Value::Time;
    let _ = [Value::Null];
    let _: fn(&'static Value<'static>) -> bool = Value::is_null;
    let _: fn(&'static Value<'static>) -> Option<f64> = Value::number;
    let _: fn(Value<'static>) -> Value<'static> = Value::into_owned;
    let _: fn(&'static str, schema::Kind) -> Option<Value<'static>> = Value::parse;
    let _: fn(Value<'static>, schema::Kind) -> Option<Value<'static>> = Value::convert;
}

fn schema_items() {
    let _ = [
        schema::Kind::Text,
        schema::Kind::Integer,
        schema::Kind::Float,
        schema::Kind::Flag,
        schema::Kind::Time,
    ];
    let _: fn(schema::Kind) -> &'static str = schema::Kind::expectation;
    let _: fn(schema::Better) -> schema::Role = schema::Role::Metric;
    let _ = [
        schema::Role::Identity,
        schema::Role::Setting,
        schema::Role::Workload,
        schema::Role::Load,
        schema::Role::Provenance,
    ];
    let _ = [schema::Better::Higher, schema::Better::Lower, schema::Better::Neither];
    let _ = [
        schema::Unit::None,
        schema::Unit::Milliseconds,
        schema::Unit::Seconds,
        schema::Unit::Tokens,
        schema::Unit::TokensPerSecond,
        schema::Unit::TokensPerSecondPerGpu,
        schema::Unit::TokensPerSecondPerUser,
        schema::Unit::Requests,
        schema::Unit::RequestsPerSecond,
        schema::Unit::Percent,
        schema::Unit::Watts,
        schema::Unit::Joules,
        schema::Unit::JoulesPerToken,
        schema::Unit::Gibibytes,
    ];
    let _: fn(schema::Unit) -> &'static str = schema::Unit::symbol;
    let _: fn(&'static schema::Spec) -> &'static &'static str = |it| &it.key;
    let _: fn(&'static schema::Spec) -> &'static &'static str = |it| &it.label;
    let _: fn(&'static schema::Spec) -> &'static schema::Kind = |it| &it.kind;
    let _: fn(&'static schema::Spec) -> &'static schema::Role = |it| &it.role;
    let _: fn(&'static schema::Spec) -> &'static schema::Unit = |it| &it.unit;
    let _: fn(&'static schema::Spec) -> &'static &'static str = |it| &it.definition;
    let _: fn(&'static schema::Family) -> &'static &'static str = |it| &it.label;
    let _: fn(&'static schema::Family) -> &'static Field = |it| &it.mean;
    let _: fn(&'static schema::Family) -> &'static &'static [(f64, Field)] = |it| &it.quantiles;
    let _: schema::Family = schema::Family::TTFT;
    let _: schema::Family = schema::Family::ITL;
    let _: schema::Family = schema::Family::TPOT;
    let _: schema::Family = schema::Family::REQUEST_LATENCY;
    let _: schema::Family = schema::Family::PROMPT_TOKENS;
    let _: schema::Family = schema::Family::OUTPUT_TOKENS;
    let _: [schema::Family; _] = schema::Family::LATENCIES;
    let _: [schema::Family; _] = schema::Family::ALL;
    let _: fn(schema::Family) -> _ = schema::Family::fields;
    let _: fn(Field) -> Option<f64> = schema::Family::quantile_of;
    let _ = [
        Field::Accelerator,
        Field::Model,
        Field::Version,
        Field::Isl,
        Field::Osl,
        Field::Tp,
        Field::MeasuredConcurrency,
        Field::Concurrency,
        Field::MeasuredRps,
        Field::OutputThroughput,
        Field::TotalThroughput,
        Field::PromptTokensMean,
        Field::PromptTokensP99,
        Field::OutputTokensMean,
        Field::OutputTokensP99,
        Field::TtftMedian,
        Field::TtftP95,
        Field::TtftP1,
        Field::TtftP999,
        Field::TpotMedian,
        Field::TpotP95,
        Field::TpotP99,
        Field::TpotP999,
        Field::TpotP1,
        Field::ItlMedian,
        Field::ItlP95,
        Field::ItlP999,
        Field::ItlP1,
        Field::LatencyMedian,
        Field::LatencyMin,
        Field::LatencyMax,
        Field::Successes,
        Field::Errors,
        Field::TtftMean,
        Field::TtftP99,
        Field::ItlMean,
        Field::ItlP99,
        Field::SpecDecoding,
        Field::PrefixCaching,
        Field::Turns,
        Field::PrefixTokens,
        Field::PrefixCount,
        Field::RequestType,
        Field::Backend,
        Field::BackendVersion,
        Field::GpuMemoryUtilization,
        Field::MaxNumSeqs,
        Field::MaxSeqLen,
        Field::ChunkedPrefill,
        Field::Precision,
        Field::WeightQuantization,
        Field::KvQuantization,
        Field::ModelId,
        Field::PairId,
        Field::RunId,
        Field::StartedAt,
        Field::Duration,
        Field::Warmup,
        Field::SourceTool,
        Field::Method,
        Field::Simulated,
        Field::Gpus,
        Field::Pp,
        Field::Dp,
        Field::Ep,
        Field::PrefillGpus,
        Field::DecodeGpus,
        Field::ServerArgs,
        Field::RequestRate,
        Field::TpotMean,
        Field::LatencyMean,
        Field::LatencyP95,
        Field::LatencyP99,
        Field::FirstAnswerMedian,
        Field::ClientWaitMean,
        Field::ClientWaitMax,
        Field::Incomplete,
        Field::Overdue,
        Field::Short,
        Field::Resent,
        Field::TokensPerArrival,
        Field::FirstChunkTokensMean,
        Field::CachedTokensMean,
        Field::TokenSource,
        Field::ErrorSummary,
        Field::Power,
        Field::Notes,
        Field::Step,
        Field::Seed,
        Field::WorkloadDetail,
        Field::ExtraBody,
        Field::AskedPromptMean,
        Field::AskedOutputMean,
        Field::GapMedian,
        Field::GapP99,
        Field::Slo,
        Field::GoodputRps,
        Field::Goodput,
        Field::SloAttainment,
        Field::ClientLagMean,
        Field::ClientLagP99,
        Field::ClientCpu,
        Field::QueueMean,
        Field::QueueMax,
        Field::RunningMean,
        Field::KvUseMean,
        Field::KvUseMax,
        Field::Preemptions,
        Field::PrefixHits,
        Field::SpecAcceptance,
        Field::ServerTokens,
        Field::ClientTokens,
        Field::OtherTraffic,
        Field::Uncounted,
        Field::GpuName,
        Field::GpusObserved,
        Field::GpuDriver,
        Field::GpuBusy,
        Field::GpuMemoryUsed,
        Field::Energy,
        Field::Image,
        Field::CampaignKey,
        Field::DeploymentFailure,
        Field::Superseded,
        Field::Shard,
        Field::Shards,
        Field::ShardsMerged,
        Field::ShardOverlap,
        Field::WorkloadName,
        Field::Deployment,
        Field::GpuCount,
        Field::Interactivity,
        Field::OutputPerGpu,
        Field::TotalPerGpu,
        Field::ErrorRate,
        Field::EnergyPerToken,
    ];
    let _: fn(Field) -> &'static schema::Spec = Field::spec;
    let _: &'static [Field] = Field::ALL;
    let _: fn(Field) -> &'static str = Field::key;
    let _: fn(Field) -> &'static str = Field::label;
    let _: fn(Field) -> schema::Kind = Field::kind;
    let _: fn(Field) -> schema::Role = Field::role;
    let _: fn(Field) -> schema::Unit = Field::unit;
    let _: fn(Field) -> schema::Better = Field::better;
    let _: fn(Field) -> bool = Field::is_derived;
    let _: fn(&'static str) -> Option<Field> = Field::from_key;
    let _: fn() -> _ = Field::stored;
    let _: fn(&'static str) -> Option<Field> = Field::stored_with_key;
    let _: fn(schema::Role) -> _ = Field::with_role;
    let _: fn() -> _ = Field::plottable;
    let _: fn(Field) -> bool = Field::is_metric;
    let _: fn(Field) -> bool = Field::is_plottable;
    let _: fn(Field) -> String = Field::label_with_unit;
}

fn config_items() {
    let _: fn(&'static config::RowRule) -> &'static Filter = |it| &it.filter;
    let _: fn(&'static config::RowRule) -> &'static Option<String> = |it| &it.note;
    let _: fn(&'static config::RowRule) -> &'static Option<String> = |it| &it.exclude;
    let _: fn(&'static config::RowRule) -> &'static Option<config::GpuCorrection> = |it| &it.gpus;
    let _: fn(u32) -> config::GpuCorrection = config::GpuCorrection::Count;
    let _ = [config::GpuCorrection::Unknown];
    let _: fn(config::Price) -> f64 = config::Price::usd_per_gpu_hour;
    let _: fn(&'static Config) -> &'static Option<String> = |it| &it.title;
    let _: fn(&'static Config) -> &'static Option<String> = |it| &it.notes;
    let _: fn(&'static Config) -> &'static Option<String> = |it| &it.default_view;
    let _: fn(&'static Config) -> &'static BTreeMap<String, config::Price> = |it| &it.prices;
    let _: fn(&'static Config) -> &'static BTreeMap<String, Vec<String>> = |it| &it.reruns;
    let _: fn(&'static Config) -> &'static BTreeMap<String, Vec<String>> = |it| &it.models;
    let _: fn(&'static Config) -> &'static Vec<config::RowRule> = |it| &it.rows;
    let _: fn(&'static mut Config, Config) = Config::merge;
    let _: fn(&'static Config, &'static str) -> &'static str = Config::model_name;
    let _: fn(&'static Config, &'static str) -> &'static str = Config::original_version;
}

fn filter_items() {
    let _: fn(dataset::UnknownColumn) -> filter::FilterError = filter::FilterError::Column;
    let _: fn(String, String, Vec<String>) -> filter::FilterError =
        |column, value, nearest| filter::FilterError::Value { column, value, nearest };
    let _: fn(&'static Filter) -> bool = Filter::is_empty;
    let _: fn(&'static Filter) -> _ = Filter::columns;
    let _: fn(&'static Filter, &'static str) -> _ = Filter::values;
    let _: fn(&'static Filter) -> _ = Filter::pairs;
    let _: fn(&'static Filter, &'static str, &'static str) -> bool = Filter::contains;
    let _: fn(&'static mut Filter, &'static str, &'static str) = Filter::add;
    let _: fn(&'static mut Filter, &'static str, &'static str) = Filter::remove;
    let _: fn(&'static mut Filter, &'static str) = Filter::clear;
    let _: fn(Filter, &'static str, &'static str) -> Filter = Filter::only;
    let _: fn(Filter, &'static str) -> Filter = Filter::without;
    let _: fn(&'static Filter, &'static Dataset) -> Vec<RowId> = Filter::rows;
    let _: fn(&'static Filter, &'static Dataset) -> Vec<filter::FilterError> = Filter::mistakes;
    let _: fn(&'static Filter, &'static Dataset) -> Vec<String> = Filter::culprits;
    let _: fn(&'static Filter) -> String = Filter::describe;
}

fn dataset_items() {
    let _ = [
        dataset::GpuSource::Configured,
        dataset::GpuSource::Stated,
        dataset::GpuSource::Inferred,
        dataset::GpuSource::Disowned,
        dataset::GpuSource::Unknown,
    ];
    let _: fn(&'static dataset::Ranks) -> &'static table::Labels = dataset::Ranks::labels;
    let _: fn(&'static dataset::Ranks) -> &'static [u32] = dataset::Ranks::ordered_codes;
    let _: fn(&'static dataset::Ranks, RowId) -> u32 = dataset::Ranks::of;
    let _: fn(&'static dataset::Ranks, &'static [RowId]) -> Vec<(&'static str, u32)> =
        dataset::Ranks::counted;
    let _: fn(&'static dataset::UnknownColumn) -> &'static String = |it| &it.name;
    let _: fn(&'static dataset::UnknownColumn) -> &'static Vec<String> = |it| &it.nearest;
    let _: fn(&'static Dataset, RowId) -> u64 = Dataset::fingerprint;
    let _: fn(&'static Dataset, u64) -> Option<RowId> = Dataset::find_fingerprint;
    let _: fn(&'static Dataset, RowId) -> dataset::GpuSource = Dataset::gpu_source;
    let _: fn(&'static Dataset, RowId, &'static [RowId]) -> Option<String> = Dataset::gpu_caveat;
    let _: fn(&'static Dataset, &'static str) -> Result<_, dataset::UnknownColumn> = Dataset::ranks;
    let _: fn(&'static Dataset, Field) -> _ = Dataset::ranks_of;
    let _: fn(&'static Dataset, &'static str, bool) -> Result<Vec<RowId>, dataset::UnknownColumn> =
        Dataset::sorted_rows;
    let _: fn(Table, Config) -> Dataset = Dataset::new;
    let _: fn(&'static Dataset) -> &'static Table = Dataset::stored;
    let _: fn(&'static Dataset) -> &'static Table = Dataset::table;
    let _: fn(&'static Dataset) -> &'static Config = Dataset::config;
    let _: fn(&'static Dataset) -> usize = Dataset::len;
    let _: fn(&'static Dataset) -> bool = Dataset::is_empty;
    let _: fn(&'static Dataset, RowId) -> Row<'static> = Dataset::row;
    let _: fn(&'static Dataset, RowId) -> validity::Status = Dataset::status;
    let _: fn(&'static Dataset, RowId) -> bool = Dataset::is_valid;
    let _: fn(&'static Dataset, &'static [RowId]) -> Vec<RowId> = Dataset::valid;
    let _: fn(&'static Dataset, RowId) -> Vec<validity::Finding> = Dataset::findings;
    let _: fn(&'static Dataset, RowId) -> _ = Dataset::rules;
    let _: fn(&'static Dataset, RowId) -> Vec<&'static str> = Dataset::notes;
    let _: fn(&'static Dataset, RowId) -> u32 = Dataset::deployment_id;
    let _: fn(&'static Dataset, RowId) -> &'static str = Dataset::deployment_label;
    let _: fn(&'static Dataset, RowId) -> &'static str = Dataset::telling_settings;
    let _: fn(&'static Dataset) -> _ = Dataset::column_keys;
    let _: fn(
        &'static Dataset,
        &'static str,
    ) -> Result<&'static table::Column, dataset::UnknownColumn> = Dataset::column;
    let _: fn(&'static Dataset, &'static str) -> Result<_, dataset::UnknownColumn> =
        Dataset::labels;
    let _: fn(&'static Dataset, Field) -> _ = Dataset::labels_of;
}

fn names_items() {
    let _: fn(&'static str, &'static str) -> std::cmp::Ordering = names::natural_order;
    let _: fn(&'static str, &'static str) -> std::cmp::Ordering = names::version_order;
    let _: fn(&'static str, &'static str) -> bool = names::same_release;
    let _: fn(&'static [String]) -> String = names::suggest;
    let _: fn(&'static str) -> String = names::slug;
}

fn spellings_items() {
    let _: fn(&'static str) -> String = spellings::accelerator;
    let _: fn(&'static str) -> String = spellings::backend;
    let _: fn(&'static str) -> Option<_> = spellings::of;
}

fn format_items() {
    let _: &'static str = format::MISSING;
    let _: fn(f64) -> String = format::number;
    let _: fn(usize, &'static str) -> String = format::counted;
    let _: fn(f64, usize) -> String = format::fixed;
    let _: fn(f64) -> String = format::change;
    let _: fn(f64) -> String = format::rough_change;
    let _: fn(f64) -> String = format::rough_percent;
    let _: fn(f64) -> String = format::exact;
    let _: fn(Field, f64) -> String = format::figure;
    let _: fn(Field, f64) -> String = format::quantity;
    let _: fn(Field, f64) -> String = format::exact_quantity;
    let _: fn(Row<'static>, Field) -> String = format::cell;
    let _: fn(Row<'static>) -> String = format::workload;
}

fn manifest_items() {
    let _: &'static str = manifest::MANIFEST_PATH;
    let _: fn(&'static manifest::Manifest) -> &'static Vec<manifest::Source> = |it| &it.sources;
    let _: fn(&'static manifest::Manifest) -> &'static Config = |it| &it.config;
    let _: fn(&'static manifest::Manifest) -> &'static Vec<String> = |it| &it.files;
    let _: fn(&'static manifest::Source) -> &'static String = |it| &it.name;
    let _: fn(&'static manifest::Source) -> &'static String = |it| &it.path;
    let _: fn(&'static manifest::Source) -> &'static Option<String> = |it| &it.profiles;
}
