//! Checks the fleets that a plan sizes, by sending one replica its share as Poisson arrivals.

use servescope_results::analysis::Query;
use servescope_results::analysis::advice::Question;
use servescope_results::analysis::plan::{Demand, DemandUnit, Limit, Relation};
use servescope_results::{Config, Dataset, Field, Record, Table};

use super::offline::Offline;
use crate::engine::load::{Arrivals, Load};

const CASES: u64 = 30;
const SWEEP: [u32; 6] = [1, 4, 16, 32, 64, 128];
const REQUESTS_AT_RANDOM: usize = 1500;

fn sweep(server: &Offline, seed: u64) -> Vec<Record> {
    let step =
        |streams: u32| server.measure(Load::Streams(streams), 40.max(10 * streams as usize), seed);
    SWEEP.map(|streams| step(streams).with(Field::Tp, 1)).into()
}

/// Limits that bind somewhere inside the sweep: on TTFT, on ITL, or on both.
fn limits(sweep: &[Record], seed: u64) -> Vec<Limit> {
    let at_most = |field, value| Limit { field, relation: Relation::AtMost, value };
    let figure = |step: usize, field| sweep[step].number(field).unwrap();
    let ttft = at_most(
        Field::TtftP95,
        figure(0, Field::TtftP95) * [8.0, 20.0, 50.0][seed as usize / 3 % 3],
    );
    let itl = |field| {
        at_most(
            field,
            (figure(3, field) * [0.85, 1.3][seed as usize / 4 % 2]).max(1.25 * figure(0, field)),
        )
    };
    match seed % 3 {
        0 => vec![ttft],
        1 => vec![ttft, itl(Field::ItlP95)],
        _ => vec![ttft, itl(Field::ItlMedian)],
    }
}

fn meets(server: &Offline, limits: &[Limit], per_second: f64, seed: u64) -> bool {
    let load = Load::Rate { per_second, arrivals: Arrivals::Poisson, cap: None };
    let row = server.measure(load, REQUESTS_AT_RANDOM, seed);
    let keeps_up = row.number(Field::MeasuredRps).unwrap() > 0.9 * per_second;
    keeps_up && limits.iter().all(|limit| limit.allows(row.number(limit.field).unwrap()))
}

#[test]
fn a_fleet_for_a_rate_meets_its_limits_and_is_at_most_thirty_percent_too_large() {
    let (mut sound, mut lean, mut report) = (0, 0, String::new());
    for seed in 0..CASES {
        let server = Offline::varied(seed);
        let rows = sweep(&server, seed);
        let amount = rows[4].number(Field::MeasuredRps).unwrap() * (6.0 + seed as f64);
        let mut question = Question::default();
        question.requirements.limits = limits(&rows, seed);
        question.requirements.demand = Some(Demand { amount, unit: DemandUnit::RequestsPerSecond });
        let dataset = Dataset::new(Table::from_records(&rows), Config::default());
        let answer = question.answer(&dataset, &Vec::from_iter(dataset.table().row_ids()));
        let Some(estimate) = answer.scenarios[0].estimates.first() else {
            report += &format!("case {seed}: no fleet, {:?}\n", answer.scenarios[0].left_out);
            continue;
        };
        let replicas = estimate.choice.fleet.unwrap().replicas;

        let serves = |replicas: u64| {
            meets(&server, &question.requirements.limits, amount / replicas as f64, seed)
        };
        let is_sound = serves(replicas);
        // The largest fleet that this one would be over 30% above must fail.
        let is_lean = !serves((replicas as f64 / 1.3).ceil() as u64 - 1);
        sound += u64::from(is_sound);
        lean += u64::from(is_sound && is_lean);
        report += &format!("case {seed}: {replicas} replicas, sound {is_sound}, lean {is_lean}\n");
    }
    assert!(
        lean * 10 >= CASES * 9,
        "of {CASES} fleets, {sound} are sound and {lean} also lean:\n{report}"
    );
}
