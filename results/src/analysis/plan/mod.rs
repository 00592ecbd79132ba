//! What should I deploy? Ranks deployments at their best operating point within some limits.
//!
//! ```
//! use servescope_results::analysis::plan::{Requirements, plan};
//! use servescope_results::formats::import;
//! use servescope_results::{Config, Dataset};
//!
//! let csv = "accelerator,gpus,concurrency,output_tok/sec,ttft_p95\n\
//!            H200,2,10,1000,900\n\
//!            H200,2,50,2500,7000\n";
//! let dataset = Dataset::new(import::read(csv.into())?.table, Config::default());
//! let requirements = Requirements {
//!     limits: vec!["ttft_p95<=5s".parse()?],
//!     prices: [("H200".to_owned(), "3.60".parse()?)].into(),
//!     demand: None,
//! };
//! let best = &plan(&dataset, &[0, 1], &requirements)[0].choices[0];
//! assert_eq!((best.row, best.usd_per_million_output_tokens), (0, Some(2.0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod caveats;
mod demand;
pub(crate) mod loads;
mod near_miss;
pub mod search;
mod suggestions;
mod unfinished;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use caveats::{Affected, Caveat};
pub use demand::{BadDemand, Demand, DemandUnit, Fleet, HOURS_PER_MONTH};
pub(crate) use near_miss::misses_of_whole;
pub use near_miss::{Miss, NearMiss};
pub use suggestions::{speed_limit, typical_limit, usual_limits};

use crate::analysis::Query;
use crate::analysis::compare::noise_floor;
use crate::analysis::frontier::{self, Frontier, Point};
use crate::analysis::{alike, faults};
use crate::dataset::Dataset;
use crate::dataset::config::Price;
pub use crate::model::limit::{Limit, LimitError, Relation, metric_named};
use crate::model::schema::Field;
use crate::model::spellings;
use crate::model::table::{Row, RowId};

/// Asks which deployments are within some limits, and what they cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Requirements {
    /// The limits, all of which one and the same run must meet.
    pub limits: Vec<Limit>,
    /// The price of each accelerator, however it is spelt. These override the configuration's.
    pub prices: BTreeMap<String, Price>,
    /// The load for which to size a fleet.
    pub demand: Option<Demand>,
}

impl Requirements {
    /// Returns the price that the user or the configuration gives an accelerator. None is assumed.
    pub fn price(&self, dataset: &Dataset, accelerator: &str) -> Option<Price> {
        let mut prices = self.prices.iter().chain(&dataset.config().prices);
        let wanted = spellings::accelerator(accelerator);
        prices.find(|(name, _)| spellings::accelerator(name) == wanted).map(|(_, price)| *price)
    }

    /// The accelerators that were given a price, but that no row of the dataset has.
    pub(crate) fn unused_prices(&self, dataset: &Dataset) -> Vec<String> {
        let accelerators = dataset.labels_of(Field::Accelerator);
        let is_unknown = |name: &&String| {
            let wanted = spellings::accelerator(name);
            accelerators.names().iter().all(|known| spellings::accelerator(known) != wanted)
        };
        self.prices.keys().filter(is_unknown).cloned().collect()
    }
}

impl Query for Requirements {
    type Answer = Plans;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Plans {
        Plans { plans: plan(dataset, rows, self), unused_prices: self.unused_prices(dataset) }
    }
}

/// The answer to some [`Requirements`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plans {
    /// A plan for each model and workload, in name order.
    pub plans: Vec<Plan>,
    /// The accelerators that were given a price, but that no row of the dataset has.
    pub unused_prices: Vec<String>,
}

impl Plans {
    /// Whether any deployment is within the limits.
    pub fn has_a_choice(&self) -> bool {
        self.plans.iter().any(|plan| !plan.choices.is_empty())
    }
}

/// The answer for one model and workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Any row of the model and workload, valid or not.
    pub scenario: RowId,
    /// Each deployment's best operating point, best first.
    pub choices: Vec<Choice>,
    /// The operating points that would do better but miss a limit, nearest first.
    pub near_misses: Vec<NearMiss>,
    /// The rows of the model and workload, valid or not.
    pub(crate) rows: Vec<RowId>,
    /// How many rows were left out because they are invalid.
    pub invalid_rows: usize,
}

/// One deployment at its best load within the limits. Embeddings and rerank have no output, so for
/// them its throughputs and its cost count input tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// The run at that load. Of several repeats, it is the middle one.
    pub row: RowId,
    /// The output tokens per second of each GPU, if the GPU count is known.
    pub output_per_gpu: Option<f64>,
    /// The accelerator's price, if it has one.
    pub usd_per_gpu_hour: Option<f64>,
    /// The cost of the output, if the price and the GPU count are known.
    pub usd_per_million_output_tokens: Option<f64>,
    /// What serving the demand takes, if there is one and the run's capacity is known.
    pub fleet: Option<Fleet>,
    /// The output tokens per second of the whole deployment.
    pub throughput: f64,
}

impl Choice {
    pub(crate) fn at(row: Row, price: Option<Price>, demand: Option<Demand>) -> Option<Self> {
        let capacity = demand.and_then(|demand| demand.unit.capacity(row));
        Some(Self::of(row, row.throughput()?, price, demand.zip(capacity)))
    }

    /// The deployment of `row` at this throughput. `sizing` is a demand, and how much of it one
    /// replica serves.
    pub(crate) fn of(
        row: Row,
        throughput: f64,
        price: Option<Price>,
        sizing: Option<(Demand, f64)>,
    ) -> Self {
        let price = price.map(Price::usd_per_gpu_hour);
        let per_gpu = row
            .number(Field::GpuCount)
            .map(|gpus| throughput / gpus)
            .filter(|each| each.is_finite());
        Self {
            row: row.id,
            output_per_gpu: per_gpu,
            usd_per_gpu_hour: price,
            usd_per_million_output_tokens: price
                .zip(per_gpu)
                .map(|(usd, tokens)| usd_per_million(usd, tokens)),
            fleet: sizing.and_then(|(demand, capacity)| demand.fleet(row, capacity, price)),
            throughput,
        }
    }

    /// Orders choices with the best first: those with a price by cost, then the rest by GPUs, then
    /// those of unknown size. With a demand, whole replicas count, so a large efficient deployment
    /// can lose to a small one.
    pub fn order(&self, other: &Self) -> Ordering {
        let by = |cost: fn(&Self) -> Option<f64>| {
            cost(self).unwrap_or(f64::INFINITY).total_cmp(&cost(other).unwrap_or(f64::INFINITY))
        };
        by(|choice| choice.fleet?.usd_per_month)
            .then_with(|| by(|choice| choice.usd_per_million_output_tokens))
            .then_with(|| by(|choice| Some(choice.fleet?.gpus_needed? as f64)))
            .then_with(|| by(|choice| Some(-choice.output_per_gpu?)))
            .then_with(|| by(|choice| Some(-choice.throughput)))
    }
}

/// Returns what a million tokens cost on a GPU that makes this many each second.
pub fn usd_per_million(usd_per_gpu_hour: f64, tokens_per_second: f64) -> f64 {
    usd_per_gpu_hour * 1e6 / (tokens_per_second * 3600.0)
}

/// Makes a plan for each model and workload among the rows.
pub fn plan(dataset: &Dataset, rows: &[RowId], requirements: &Requirements) -> Vec<Plan> {
    alike::scenarios(dataset, rows)
        .iter()
        .filter(|rows| !dataset.row(rows[0]).is_part_of_mix())
        .map(|rows| plan_scenario(dataset, rows, requirements))
        .collect()
}

/// Makes the plan for rows that share a model and a workload. There must be at least one row.
pub fn plan_scenario(dataset: &Dataset, rows: &[RowId], requirements: &Requirements) -> Plan {
    plan_with_prices(dataset, rows, requirements, &|name| requirements.price(dataset, name))
}

/// `price_of` gives an accelerator's price, in place of the requirements' and the configuration's.
pub(crate) fn plan_with_prices(
    dataset: &Dataset,
    rows: &[RowId],
    requirements: &Requirements,
    price_of: &dyn Fn(&str) -> Option<Price>,
) -> Plan {
    let limits = &requirements.limits;
    let mut telling = rows.to_vec();
    telling.retain(|&row| dataset.is_valid(row) || faults::failure(dataset, row).is_some());
    let (mut choices, mut near_misses) = (Vec::new(), Vec::new());
    for mut deployment in alike::deployments(dataset, &telling) {
        if faults::ruled_out(dataset, &deployment, limits).is_some() {
            continue;
        }
        let loads = loads::by_load(dataset, &mut deployment);
        let within = loads.iter().filter(|repeats| repeats.are_within(dataset, limits));
        let options = within.filter_map(|repeats| {
            let row = dataset.row(repeats.middle());
            Choice::at(row, row.text(Field::Accelerator).and_then(price_of), requirements.demand)
        });
        let best = options.min_by(Choice::order);
        let chosen = best.as_ref().map(|best| best.throughput);
        let better = loads.iter().flat_map(|repeats| repeats.above(chosen, dataset, limits));
        near_misses.extend(near_miss::nearest(dataset, better, limits));
        choices.extend(best);
    }
    choices.sort_by(Choice::order);
    near_misses.sort_by(|a, b| a.distance.total_cmp(&b.distance));

    Plan {
        scenario: rows[0],
        choices,
        near_misses,
        invalid_rows: rows.iter().filter(|&&row| !dataset.is_valid(row)).count(),
        rows: rows.to_vec(),
    }
}

impl Plan {
    /// Returns the frontier of throughput against interactivity, whatever the limits. No deployment
    /// with broken answers is on it.
    pub fn frontier(&self, dataset: &Dataset) -> Frontier {
        let throughput = frontier::throughput_field(dataset, &self.rows);
        let mut rows = self.rows.clone();
        rows.retain(|&row| dataset.damage(row).is_none());
        Frontier::of_throughput(dataset, &rows, throughput)
    }

    /// Splits the frontier into the stretches that one deployment holds, by rising interactivity.
    pub fn frontier_stretches(&self, dataset: &Dataset) -> Vec<Vec<Point>> {
        let is_one_deployment =
            |a: &Point, b: &Point| dataset.deployment_id(a.row) == dataset.deployment_id(b.row);
        self.frontier(dataset).points().chunk_by(is_one_deployment).map(<[Point]>::to_vec).collect()
    }

    /// Returns how far the best choice's throughput is ahead, in a plan whose one limit is this
    /// speed per user. A rival counts at its interpolated throughput there, because one that merely
    /// skipped the right load would otherwise look hopeless.
    pub fn lead(&self, dataset: &Dataset, speed: f64) -> Option<Lead> {
        let (best, rivals) = self.choices.split_first()?;
        let field = frontier::throughput_field(dataset, &[best.row]);
        let throughput = |row| dataset.row(row).number(field);
        let mut next = rivals.iter().filter_map(|rival| throughput(rival.row)).reduce(f64::max)?;
        let rows = rivals
            .iter()
            .map(|rival| rival.row)
            .chain(self.near_misses.iter().map(|miss| miss.row));
        let mut estimated_next = None;
        // A deployment with two rows here has both a choice and a near miss.
        for rows in alike::deployments(dataset, &Vec::from_iter(rows)) {
            if rows.len() == 2
                && rows.iter().any(|&row| throughput(row) > Some(next))
                && let Some(between) = Frontier::of_throughput(dataset, &rows, field).at(speed)
                && between.y > next
            {
                next = between.y;
                estimated_next = Some((rows[0], next));
            }
        }
        let ratio = throughput(best.row)? / next;
        // Two standard deviations of the difference between two single runs.
        let noise = 2.0 * std::f64::consts::SQRT_2 * noise_floor(Field::OutputThroughput);
        let unfinished = self.unfinished_rivals(dataset);
        let is_next_unfinished = unfinished.iter().any(|&row| throughput(row) >= Some(next));
        Some(Lead {
            fraction: ratio - 1.0,
            is_real: ratio.ln() > noise && !is_next_unfinished,
            has_unfinished_rivals: !unfinished.is_empty(),
            estimated_next,
        })
    }
}

/// How far the best choice is ahead of the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    /// The extra throughput as a fraction of the next best's.
    pub fraction: f64,
    /// Whether it is more than noise would usually give, over a rival that was measured far enough.
    pub is_real: bool,
    /// Whether some rival's sweep stopped too early to tell. The lead says nothing about that one.
    pub has_unfinished_rivals: bool,
    /// A row of the next best and its throughput, if that was read between two of its loads.
    pub estimated_next: Option<(RowId, f64)>,
}
