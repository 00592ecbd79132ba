//! Every public item, by every path that it had.

#![expect(unused_imports)]

use servescope_results::codec::readings::{VERSION as _, append as _, decode as _};
use servescope_results::codec::requests::{VERSION as _, append as _, check as _, decode as _};
use servescope_results::codec::{
    DecodeError as _, FORMAT_VERSION as _, MAX_COLUMNS as _, MAX_ROWS as _, decode as _,
    encode as _, encode_compact as _, side_file as _,
};
use servescope_results::compare::{
    CandidateFailure as _, Change as _, CompareError as _, Comparison as _, DEFAULT_THRESHOLD as _,
    Difference as _, Matchup as _, Method as _, MetricChange as _, Observations as _, Place as _,
    PointChange as _, Question as _, Sides as _, Unpartnered as _, Verdict as _, compare as _,
    noise_floor as _,
};
use servescope_results::config::{
    BadPrice as _, Config as _, GpuCorrection as _, Price as _, RowRule as _,
};
use servescope_results::curves::{
    Load as _, curves as _, deployments as _, describe_loads as _, path as _,
    rank_for_display as _, repeats as _, richest_scenarios as _, scenario_name as _,
    scenarios as _,
};
use servescope_results::dataset::{Dataset as _, GpuSource as _, Ranks as _, UnknownColumn as _};
use servescope_results::export::comparison::to_json as _;
use servescope_results::export::csv::write as _;
use servescope_results::export::json::{JsonRow as _, write as _};
use servescope_results::export::parquet::encode as _;
use servescope_results::export::plan::to_json as _;
use servescope_results::filter::{Filter as _, FilterError as _};
use servescope_results::format::{
    MISSING as _, cell as _, change as _, count as _, counted as _, exact as _,
    exact_quantity as _, figure as _, fixed as _, list as _, number as _, quantity as _,
    rough_change as _, rough_percent as _, workload as _,
};
use servescope_results::frontier::{
    Frontier as _, Point as _, Reading as _, points as _, throughput_field as _,
};
use servescope_results::history::{
    History as _, Trend as _, Version as _, histories as _, likely_question as _, trends as _,
};
use servescope_results::import::duplicates::{merge as _, pools as _};
use servescope_results::import::json::{each_item as _, looks_like_json as _};
use servescope_results::import::{
    DecimalMark as _, ImportError as _, Imported as _, MAX_FILE_BYTES as _, Next as _,
    Override as _, OverrideError as _, Sheet as _, decode_text as _, read as _, unstated as _,
};
use servescope_results::manifest::{MANIFEST_PATH as _, Manifest as _, Source as _};
use servescope_results::measure::merge::{
    MOST_SHARDS as _, MergeError as _, Merged as _, Part as _, merge as _,
};
use servescope_results::measure::profile::{
    GPUS as _, PERCENTILE as _, SERVER as _, SPREADS as _, TIME as _, TIMELINES as _, Trace as _,
    holds as _, of as _, of_readings as _, points as _,
};
use servescope_results::measure::readings::{
    OBSERVED as _, Reading as _, SERVER as _, Signal as _, StepReadings as _, Values as _,
};
use servescope_results::measure::{
    Cause as _, Distribution as _, Failure as _, Gaps as _, Outcome as _, Precision as _,
    RequestRecord as _, Sample as _, StepRequests as _, TOKENS_FROM_CHUNKS as _,
    TOKENS_FROM_USAGE as _, Window as _, cross_check as _, goodput as _,
    simulated_accelerator as _, summarize as _,
};
use servescope_results::names::{
    natural_order as _, nearest as _, same_release as _, slug as _, suggest as _,
    version_order as _,
};
use servescope_results::plan::search::{
    Search as _, Standing as _, dead_end as _, is_saturated as _, three_digits as _,
};
use servescope_results::plan::{
    BadDemand as _, Choice as _, Demand as _, DemandUnit as _, Fleet as _, HOURS_PER_MONTH as _,
    Lead as _, Limit as _, LimitError as _, Miss as _, NearMiss as _, Plan as _,
    RankingColumn as _, Relation as _, Requirements as _, metric_named as _, plan as _,
    plan_scenario as _,
};
use servescope_results::schema::{
    Better as _, Family as _, Field as _, Kind as _, Role as _, Spec as _, Unit as _,
};
use servescope_results::sort::{Sort as _, set_of as _};
use servescope_results::spellings::{accelerator as _, backend as _, of as _};
use servescope_results::standings::{Basis as _, Standing as _, Standings as _, standings as _};
use servescope_results::table::{
    Column as _, ColumnBuilder as _, Groups as _, Labels as _, LabelsBuilder as _, MISSING as _,
    Mismatch as _, Record as _, Row as _, RowId as _, Table as _, Value as _, group_by as _,
};
use servescope_results::trust::{Trust as _, flagged as _};
use servescope_results::validity::{
    Finding as _, Problem as _, Severity as _, Status as _, thin_tail as _,
};
use servescope_results::{
    Config as _, Dataset as _, Field as _, Filter as _, Record as _, Row as _, RowId as _,
    Table as _, Value as _,
};
