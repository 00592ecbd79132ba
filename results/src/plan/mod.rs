//! What should I deploy? Ranks deployments at their best operating point within some limits.
//!
//! ```
//! use servescope_results::plan::{Requirements, plan};
//! use servescope_results::{Config, Dataset, import};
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

mod demand;
mod limit;
mod near_miss;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

pub use demand::{BadDemand, Demand, DemandUnit, Fleet, HOURS_PER_MONTH};
pub use limit::{Limit, LimitError, Relation, metric_named};
pub use near_miss::{Miss, NearMiss};

use crate::config::Price;
use crate::curves::{self, Load};
use crate::dataset::Dataset;
use crate::frontier::{self, Frontier};
use crate::schema::Field;
use crate::table::{Row, RowId, group_by};
use crate::{format, validity};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Requirements {
    /// One and the same row must meet them all.
    pub limits: Vec<Limit>,
    /// By accelerator, in any letter case. These come before the configuration's.
    pub prices: BTreeMap<String, Price>,
    pub demand: Option<Demand>,
}

impl Requirements {
    /// Only ever the user's own.
    pub fn price(&self, dataset: &Dataset, accelerator: &str) -> Option<Price> {
        let mut prices = self.prices.iter().chain(&dataset.config().prices);
        prices.find(|(name, _)| name.eq_ignore_ascii_case(accelerator)).map(|(_, price)| *price)
    }

    fn are_met_by(&self, row: Row) -> bool {
        self.limits.iter().all(|limit| limit.is_met_by(row))
    }
}

/// The answer for one model and workload.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Any row of the model and workload, valid or not.
    pub scenario: RowId,
    /// Each deployment's best operating point, best first.
    pub choices: Vec<Choice>,
    /// Nearest first.
    pub near_misses: Vec<NearMiss>,
    /// Throughput against interactivity, whatever the limits.
    pub frontier: Frontier,
    pub invalid_rows: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub row: RowId,
    pub output_per_gpu: Option<f64>,
    pub usd_per_gpu_hour: Option<f64>,
    pub usd_per_million_output_tokens: Option<f64>,
    pub fleet: Option<Fleet>,
    throughput: f64,
}

impl Choice {
    fn at(dataset: &Dataset, id: RowId, requirements: &Requirements) -> Option<Self> {
        let row = dataset.row(id);
        let price = row.text(Field::Accelerator).and_then(|name| requirements.price(dataset, name));
        let (price, per_gpu) =
            (price.map(Price::usd_per_gpu_hour), row.number(Field::OutputPerGpu));
        Some(Self {
            row: id,
            output_per_gpu: per_gpu,
            usd_per_gpu_hour: price,
            usd_per_million_output_tokens: price
                .zip(per_gpu)
                .map(|(usd, tokens)| usd * 1e6 / (tokens * 3600.0)),
            fleet: requirements.demand.and_then(|demand| demand.fleet(row, price)),
            throughput: row.number(Field::OutputThroughput)?,
        })
    }

    /// Best first: the priced by cost, then the rest by GPUs, then those of unknown size. With a
    /// demand, whole replicas count, so a large efficient deployment can lose to a small one.
    pub fn order(&self, other: &Self) -> Ordering {
        let key = |choice: &Self| {
            let fleet = choice.fleet;
            [
                fleet.and_then(|fleet| fleet.usd_per_month),
                choice.usd_per_million_output_tokens,
                fleet.and_then(|fleet| fleet.gpus_needed).map(|gpus| gpus as f64),
                choice.output_per_gpu.map(|tokens| -tokens),
                Some(-choice.throughput),
            ]
            .map(|cost| cost.unwrap_or(f64::INFINITY))
        };
        key(self).partial_cmp(&key(other)).unwrap_or(Ordering::Equal)
    }
}

/// A plan for each model and workload among the rows.
pub fn plan(dataset: &Dataset, rows: &[RowId], requirements: &Requirements) -> Vec<Plan> {
    curves::scenarios(dataset, rows)
        .iter()
        .map(|rows| plan_scenario(dataset, rows, requirements))
        .collect()
}

/// `rows` share a model and a workload, and are not empty.
pub fn plan_scenario(dataset: &Dataset, rows: &[RowId], requirements: &Requirements) -> Plan {
    let valid = dataset.valid(rows);
    let (mut choices, mut near_misses) = (Vec::new(), Vec::new());
    for mut deployment in group_by(valid.iter().copied(), |&row| dataset.deployment_id(row)) {
        let throughput =
            |row: RowId| dataset.row(row).number(Field::OutputThroughput).unwrap_or(0.0);
        deployment.sort_unstable_by_key(|&row| (Load::of(dataset, row), throughput(row).to_bits()));
        // A load qualifies only if every repeat does, and its middle repeat stands for it.
        let loads = deployment.chunk_by(|&a, &b| Load::of(dataset, a) == Load::of(dataset, b));
        let within = loads
            .filter(|repeats| repeats.iter().all(|&row| requirements.are_met_by(dataset.row(row))));
        let options = within.filter_map(|repeats| {
            Choice::at(dataset, repeats[(repeats.len() - 1) / 2], requirements)
        });
        let best = options.min_by(Choice::order);
        let beats_best =
            |&row: &RowId| best.as_ref().is_none_or(|best| throughput(row) > best.throughput);
        near_misses.extend(near_miss::nearest(
            dataset,
            deployment.iter().copied().filter(beats_best),
            &requirements.limits,
        ));
        choices.extend(best);
    }
    choices.sort_by(Choice::order);
    near_misses.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let frontier =
        Frontier::of_throughput(dataset, &valid, frontier::throughput_field(dataset, &valid));
    Plan {
        scenario: rows[0],
        choices,
        near_misses,
        frontier,
        invalid_rows: rows.len() - valid.len(),
    }
}

impl Plan {
    pub fn is_on_frontier(&self, row: RowId) -> bool {
        self.frontier.points().iter().any(|point| point.row == row)
    }

    /// The answer in a sentence.
    pub fn summary(&self, dataset: &Dataset) -> String {
        let Some(best) = self.choices.first() else {
            return "No deployment is within the limits.".to_owned();
        };
        let (name, load) = (dataset.deployment_label(best.row), dataset.row(best.row).load());
        let mut figures = vec![format::quantity(Field::OutputThroughput, best.throughput)];
        figures.extend(
            best.output_per_gpu.map(|tokens| format!("{} per GPU", format::number(tokens))),
        );
        figures.extend(
            best.usd_per_million_output_tokens
                .map(|usd| format!("${} per million output tokens", format::number(usd))),
        );
        format!("Best: {name} at {load}, with {}.", figures.join(", "))
    }

    /// What to know before acting on the ranking.
    pub fn caveats(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        let Some(best) = self.choices.first() else { return Vec::new() };
        let rivals = self.choices[1..].iter().map(|choice| choice.row);
        let rivals: Vec<RowId> =
            rivals.chain(self.near_misses.iter().map(|miss| miss.row)).collect();
        let mut caveats = Vec::from_iter(dataset.gpu_caveat(best.row, &rivals));

        let thin = requirements
            .limits
            .iter()
            .filter_map(|limit| validity::thin_tail(dataset.row(best.row), limit.field));
        let findings = dataset.findings(best.row).into_iter().chain(thin);
        let reasons = group_by(findings.map(|finding| finding.problem.reason()), Clone::clone);
        caveats.extend(reasons.iter().map(|same| format!("About the best: {}", same[0])));

        let unpriced = self
            .choices
            .iter()
            .filter(|c| c.usd_per_gpu_hour.is_none() && c.output_per_gpu.is_some());
        let unpriced: BTreeSet<&str> = unpriced
            .map(|choice| {
                dataset.row(choice.row).text(Field::Accelerator).unwrap_or("an unnamed accelerator")
            })
            .collect();
        let names = format::list(&Vec::from_iter(&unpriced));
        if best.usd_per_million_output_tokens.is_some() && !unpriced.is_empty() {
            caveats.push(format!(
                "There is no price for {names}: those come last, and may be cheaper."
            ));
        } else if unpriced.len() > 1 {
            caveats.push(
                "Without prices this ranks by GPUs, though different GPUs cost different amounts."
                    .to_owned(),
            );
        }
        match self.choices.iter().filter(|choice| choice.output_per_gpu.is_none()).count() {
            0 => {}
            all if all == self.choices.len() => {
                caveats.push("No GPU count is known, so this ranks by total throughput.".to_owned())
            }
            some => caveats.push(format!(
                "Ranked last for lack of a GPU count: {}.",
                format::counted(some, "deployment")
            )),
        }
        caveats
    }
}
