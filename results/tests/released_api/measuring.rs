//! The released signatures, fields and variants of `measure`, `validity`, `trust`.

use std::time::Duration;

use servescope_results::*;

fn measure_items() {
    let _: u32 = measure::merge::MOST_SHARDS;
    let _: fn(&'static measure::merge::Part<'static>) -> &'static &'static str = |it| &it.source;
    let _: fn(&'static measure::merge::Part<'static>) -> &'static &'static Table = |it| &it.table;
    let _: fn(&'static measure::merge::Part<'static>) -> &'static Row<'static> = |it| &it.row;
    let _: fn(
        &'static measure::merge::Part<'static>,
    ) -> &'static Option<&'static measure::StepRequests> = |it| &it.requests;
    let _: fn(
        &'static measure::merge::Part<'static>,
    ) -> &'static Option<&'static measure::readings::StepReadings> = |it| &it.readings;
    let _: fn(&'static measure::merge::Merged) -> &'static Table = |it| &it.row;
    let _: fn(&'static measure::merge::Merged) -> &'static measure::StepRequests =
        |it| &it.requests;
    let _: fn(&'static measure::merge::Merged) -> &'static Option<measure::readings::StepReadings> =
        |it| &it.readings;
    let _: fn(&'static measure::merge::Merged) -> &'static Vec<u32> = |it| &it.missing;
    let _: fn(&'static measure::merge::Merged) -> &'static Option<Field> = |it| &it.differing;
    let _: fn(String, String) -> measure::merge::MergeError =
        |file, load| measure::merge::MergeError::Incomplete { file, load };
    let _: fn(String, String) -> measure::merge::MergeError =
        |file, load| measure::merge::MergeError::NoRequests { file, load };
    let _: fn([String; _], u32, String) -> measure::merge::MergeError =
        |files, index, load| measure::merge::MergeError::Twice { files, index, load };
    let _: fn(
        &'static [measure::merge::Part<'static>],
    ) -> Result<Vec<measure::merge::Merged>, measure::merge::MergeError> = measure::merge::merge;
    let _: fn(&'static measure::profile::Trace) -> &'static &'static str = |it| &it.key;
    let _: fn(&'static measure::profile::Trace) -> &'static &'static str = |it| &it.label;
    let _: fn(&'static measure::profile::Trace) -> &'static schema::Unit = |it| &it.unit;
    let _: fn(measure::profile::Trace) -> String = measure::profile::Trace::label_with_unit;
    let _: fn(measure::profile::Trace, f64) -> String = measure::profile::Trace::describe;
    let _: measure::profile::Trace = measure::profile::PERCENTILE;
    let _: measure::profile::Trace = measure::profile::TIME;
    let _: [(measure::profile::Trace, schema::Family); _] = measure::profile::SPREADS;
    let _: [measure::profile::Trace; _] = measure::profile::TIMELINES;
    let _: [measure::profile::Trace; _] = measure::profile::SERVER;
    let _: [measure::profile::Trace; _] = measure::profile::GPUS;
    let _: fn(&'static Table, Row<'static>) -> bool = measure::profile::holds;
    let _: fn(
        &'static Table,
        Row<'static>,
        measure::profile::Trace,
        measure::profile::Trace,
    ) -> Vec<(f64, f64)> = measure::profile::points;
    let _: fn(&'static measure::readings::StepReadings) -> Table = measure::profile::of_readings;
    let _: fn(&'static measure::StepRequests) -> Table = measure::profile::of;
    let _: [Field; _] = measure::readings::OBSERVED;
    let _ = [
        measure::readings::Signal::Waiting,
        measure::readings::Signal::Running,
        measure::readings::Signal::KvUse,
        measure::readings::Signal::Preemptions,
        measure::readings::Signal::CacheHits,
        measure::readings::Signal::CacheQueries,
        measure::readings::Signal::DraftsAccepted,
        measure::readings::Signal::Drafts,
        measure::readings::Signal::Acceptance,
        measure::readings::Signal::OutputTokens,
        measure::readings::Signal::PromptTokens,
        measure::readings::Signal::Gpus,
        measure::readings::Signal::GpuBusy,
        measure::readings::Signal::GpuMemory,
        measure::readings::Signal::Power,
        measure::readings::Signal::Energy,
    ];
    let _: [(measure::readings::Signal, &'static str); _] = measure::readings::Signal::ALL;
    let _: fn(measure::readings::Signal) -> bool = measure::readings::Signal::is_share;
    let _: fn(&'static [measure::readings::Values]) -> measure::readings::Values =
        measure::readings::Values::pooled;
    let _: fn(&'static measure::readings::Reading) -> &'static f64 = |it| &it.at;
    let _: fn(&'static measure::readings::Reading) -> &'static u32 = |it| &it.source;
    let _: fn(&'static measure::readings::Reading) -> &'static measure::readings::Values =
        |it| &it.values;
    let _: u32 = measure::readings::SERVER;
    let _: fn(&'static measure::readings::StepReadings) -> &'static String = |it| &it.run_id;
    let _: fn(&'static measure::readings::StepReadings) -> &'static u32 = |it| &it.step;
    let _: fn(&'static measure::readings::StepReadings) -> &'static std::ops::Range<f64> =
        |it| &it.window;
    let _: fn(
        &'static measure::readings::StepReadings,
    ) -> &'static Vec<measure::readings::Reading> = |it| &it.readings;
    let _: fn(&'static measure::readings::StepReadings) -> Record =
        measure::readings::StepReadings::summarize;
    let _: fn(
        &'static [measure::RequestRecord],
        &'static measure::readings::StepReadings,
    ) -> Record = measure::cross_check;
    let _: fn(&'static measure::Distribution) -> Option<f64> = measure::Distribution::mean;
    let _: fn(&'static measure::Distribution, f64) -> Option<f64> = measure::Distribution::quantile;
    let _: fn(&'static mut measure::Gaps, Duration) = measure::Gaps::add;
    let _: fn(&'static mut measure::Gaps, f32, u32) = measure::Gaps::add_many;
    let _: fn(&'static measure::Gaps) -> _ = measure::Gaps::counts;
    let _: fn(
        &'static [measure::RequestRecord],
        measure::Window,
        &'static Record,
        &'static [plan::Limit],
    ) -> Record = measure::goodput;
    let _: fn(&'static measure::Precision) -> &'static f64 = |it| &it.tolerance;
    let _: fn(&'static measure::Precision) -> &'static usize = |it| &it.min_requests;
    let _: fn(f64, &'static [plan::Limit]) -> measure::Precision = measure::Precision::new;
    let _: fn(
        &'static measure::Precision,
        &'static [&'static measure::RequestRecord],
        bool,
    ) -> bool = measure::Precision::is_reached;
    let _: fn(u16) -> measure::Cause = measure::Cause::Status;
    let _ = [
        measure::Cause::Connect,
        measure::Cause::StreamError,
        measure::Cause::Cut,
        measure::Cause::Timeout,
        measure::Cause::Protocol,
    ];
    let _: fn(&'static measure::Failure) -> &'static measure::Cause = |it| &it.cause;
    let _: fn(&'static measure::Failure) -> &'static String = |it| &it.message;
    let _: fn(measure::Failure) -> measure::Outcome = measure::Outcome::Failed;
    let _ = [measure::Outcome::Success, measure::Outcome::Unfinished];
    let _: fn(&'static measure::RequestRecord) -> &'static Option<Duration> = |it| &it.due;
    let _: fn(&'static measure::RequestRecord) -> &'static Duration = |it| &it.sent;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<Duration> = |it| &it.first_token;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<Duration> = |it| &it.last_token;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<Duration> = |it| &it.first_answer;
    let _: fn(&'static measure::RequestRecord) -> &'static Duration = |it| &it.ended;
    let _: fn(&'static measure::RequestRecord) -> &'static measure::Outcome = |it| &it.outcome;
    let _: fn(&'static measure::RequestRecord) -> &'static u32 = |it| &it.chunks;
    let _: fn(&'static measure::RequestRecord) -> &'static u32 = |it| &it.chunks_in_window;
    let _: fn(&'static measure::RequestRecord) -> &'static u32 = |it| &it.arrivals;
    let _: fn(&'static measure::RequestRecord) -> &'static measure::Gaps = |it| &it.gaps;
    let _: fn(&'static measure::RequestRecord) -> &'static u32 = |it| &it.sample_weight;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<u32> = |it| &it.prompt_tokens;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<u32> = |it| &it.output_tokens;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<u32> = |it| &it.cached_tokens;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<u32> =
        |it| &it.first_chunk_tokens;
    let _: fn(&'static measure::RequestRecord) -> &'static Option<u32> =
        |it| &it.requested_prompt_tokens;
    let _: fn(&'static measure::RequestRecord) -> &'static u32 = |it| &it.requested_output_tokens;
    let _: fn(&'static measure::RequestRecord) -> &'static u32 = |it| &it.earlier_turns;
    let _: fn(&'static measure::RequestRecord) -> &'static bool = |it| &it.is_cool_down;
    let _: fn(&'static measure::RequestRecord) -> &'static bool = |it| &it.resent;
    let _: fn(&'static measure::RequestRecord) -> bool = measure::RequestRecord::succeeded;
    let _: fn(&'static measure::RequestRecord) -> Option<&'static measure::Failure> =
        measure::RequestRecord::failure;
    let _: fn(&'static measure::RequestRecord) -> Duration = measure::RequestRecord::began;
    let _: fn(&'static measure::RequestRecord) -> u32 = measure::RequestRecord::later_tokens;
    let _: fn(&'static measure::RequestRecord) -> Option<f64> =
        measure::RequestRecord::first_answer_ms;
    let _: fn(&'static measure::RequestRecord) -> u32 = measure::RequestRecord::tokens;
    let _: fn(&'static measure::RequestRecord) -> Option<f64> = measure::RequestRecord::ttft_ms;
    let _: fn(&'static measure::RequestRecord) -> Option<f64> = measure::RequestRecord::itl_ms;
    let _: fn(&'static measure::RequestRecord) -> Option<f64> = measure::RequestRecord::tpot_ms;
    let _: fn(&'static measure::RequestRecord) -> f64 = measure::RequestRecord::latency_s;
    let _: &'static str = measure::TOKENS_FROM_USAGE;
    let _: &'static str = measure::TOKENS_FROM_CHUNKS;
    let _: fn(&'static measure::StepRequests) -> &'static String = |it| &it.run_id;
    let _: fn(&'static measure::StepRequests) -> &'static u32 = |it| &it.step;
    let _: fn(&'static measure::StepRequests) -> &'static measure::Window = |it| &it.window;
    let _: fn(&'static measure::StepRequests) -> &'static Vec<measure::RequestRecord> =
        |it| &it.requests;
    let _: fn(&'static measure::Window) -> &'static Duration = |it| &it.start;
    let _: fn(&'static measure::Window) -> &'static Duration = |it| &it.end;
    let _: fn(&'static measure::Window) -> &'static measure::Sample = |it| &it.sample;
    let _: fn(&'static measure::Window) -> std::ops::Range<f64> = measure::Window::seconds_span;
    let _: fn(&'static measure::Window, &'static measure::RequestRecord) -> bool =
        measure::Window::samples;
    let _ = [measure::Sample::EndedInside, measure::Sample::BegunInside];
    let _: fn(Option<&'static str>) -> String = measure::simulated_accelerator;
    let _: fn(&'static [measure::RequestRecord], measure::Window) -> Record = measure::summarize;
}

fn validity_items() {
    let _: fn(&'static validity::Finding) -> &'static validity::Severity = |it| &it.severity;
    let _: fn(&'static validity::Finding) -> &'static validity::Problem = |it| &it.problem;
    let _: fn(String) -> validity::Problem = |reason| validity::Problem::Excluded { reason };
    let _: fn(String) -> validity::Problem =
        |reason| validity::Problem::DeploymentFailed { reason };
    let _: fn(f64, f64) -> validity::Problem =
        |index, count| validity::Problem::Shard { index, count };
    let _: fn(f64, f64) -> validity::Problem =
        |merged, count| validity::Problem::ShardsMissing { merged, count };
    let _: fn(f64) -> validity::Problem = |percent| validity::Problem::PoorOverlap { percent };
    let _: fn(Option<f64>) -> validity::Problem =
        |errors| validity::Problem::NoSuccesses { errors };
    let _: fn(f64) -> validity::Problem = |percent| validity::Problem::HighErrorRate { percent };
    let _: fn(f64) -> validity::Problem =
        |errors| validity::Problem::ErrorsOfUnknownTotal { errors };
    let _: fn(f64, Option<f64>) -> validity::Problem =
        |lag_ms, cpu_percent| validity::Problem::ClientBound { lag_ms, cpu_percent };
    let _: fn(f64) -> validity::Problem = |requests| validity::Problem::Stalled { requests };
    let _: fn(f64) -> validity::Problem = |tokens| validity::Problem::Bursty { tokens };
    let _: fn(f64) -> validity::Problem = |percent| validity::Problem::CacheHits { percent };
    let _: fn(f64) -> validity::Problem = |percent| validity::Problem::OtherTraffic { percent };
    let _: fn(f64) -> validity::Problem = |percent| validity::Problem::TokensUncounted { percent };
    let _: fn(f64, f64) -> validity::Problem =
        |offered, served| validity::Problem::RateNotServed { offered, served };
    let _: fn(f64, f64) -> validity::Problem =
        |successes, concurrency| validity::Problem::TooFewRequests { successes, concurrency };
    let _: fn(Field, f64, f64) -> validity::Problem =
        |field, samples, needed| validity::Problem::ThinTail { field, samples, needed };
    let _: fn(f64, f64) -> validity::Problem =
        |asked, achieved| validity::Problem::PromptLengthOff { asked, achieved };
    let _: fn(f64, f64) -> validity::Problem =
        |asked, achieved| validity::Problem::OutputLengthOff { asked, achieved };
    let _: fn(f64, f64) -> validity::Problem =
        |asked, achieved| validity::Problem::ConcurrencyOff { asked, achieved };
    let _: fn(f64, f64) -> validity::Problem =
        |tokens, context| validity::Problem::BeyondContext { tokens, context };
    let _: fn(Field, f64, &'static str) -> validity::Problem =
        |field, value, why| validity::Problem::Impossible { field, value, why };
    let _: fn(f64, f64) -> validity::Problem =
        |observed, count| validity::Problem::GpuCountDiffers { observed, count };
    let _ = [
        validity::Problem::Superseded,
        validity::Problem::NoMeasurements,
        validity::Problem::Pooled,
        validity::Problem::GpuCountUnknown,
        validity::Problem::TokensEstimated,
        validity::Problem::Simulated,
    ];
    let _: fn(&'static validity::Problem) -> &'static str = validity::Problem::code;
    let _: fn(&'static validity::Problem) -> &'static str = validity::Problem::title;
    let _: fn(&'static validity::Problem) -> String = validity::Problem::reason;
    let _: fn(&'static validity::Problem) -> &'static str = validity::Problem::remedy;
    let _ = [validity::Severity::Caution, validity::Severity::Invalid];
    let _ = [validity::Status::Sound, validity::Status::Caution, validity::Status::Invalid];
    let _: fn(validity::Status) -> &'static str = validity::Status::label;
    let _: fn(Row<'static>, Field) -> Option<validity::Finding> = validity::thin_tail;
}

fn trust_items() {
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.sound;
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.with_caution;
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.invalid;
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.failed_deployments;
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.simulated;
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.uncounted;
    let _: fn(&'static trust::Trust) -> &'static usize = |it| &it.inferred_gpus;
    let _: fn(&'static Dataset, &'static [RowId]) -> trust::Trust = trust::Trust::of;
    let _: fn(&'static Dataset, &'static [RowId], validity::Status, usize) -> Vec<Vec<RowId>> =
        trust::flagged;
}
