//! Checks searches and tunings on servers with knees, and with costs that the model has no term for.

use std::num::NonZeroU32;

use servescope_results::analysis::plan::search::Search;
use servescope_results::analysis::plan::{Limit, Relation};
use servescope_results::analysis::tune::{self, Candidate, Tuning};
use servescope_results::{Config, Dataset, Field, Record, Table};

use super::offline::Offline;
use super::{Capacity, Costs};
use crate::engine::load::{Arrivals, Load};

const CASES: u64 = 24;

fn dataset(rows: &[Record]) -> Dataset {
    Dataset::new(Table::from_records(rows), Config::default())
}

fn step(server: &Offline, streams: f64, seed: usize) -> Record {
    let requests = 150.max(8 * streams as usize);
    server.measure(Load::Streams(streams as u32), requests, seed as u64).with(Field::Tp, 1)
}

/// A search whose limit on ITL binds at 12 to 80 streams, unless a queue breaks that on TTFT first.
fn search(server: &Offline, seed: u64) -> Search {
    let mut roomy = *server;
    (roomy.capacity.max_num_seqs, roomy.capacity.kv_cache_tokens) = (4096, None);
    let streams = [12.0, 25.0, 45.0, 80.0][seed as usize / 3 % 4];
    // Halfway between two loads, as a limit right on one would be met by chance alone.
    let around = [streams, streams + 1.0].map(|streams| step(&roomy, streams, 0));
    let halfway = |field| around.iter().map(|row| row.number(field).unwrap()).sum::<f64>() / 2.0;
    let at_most = |field, factor: f64| Limit {
        field,
        relation: Relation::AtMost,
        value: factor * halfway(field),
    };
    let limits = vec![at_most(Field::ItlMedian, 1.0), at_most(Field::TtftP95, 3.0)];
    Search { limits, load: Field::Concurrency, rungs: Search::default_rungs(), repeats: 1 }
}

/// Runs a search to its end. Returns its steps and the throughput that it found.
fn run(
    search: &Search,
    next: fn(&Search, &Dataset) -> Option<f64>,
    measure: impl Fn(f64, usize) -> Record,
) -> (usize, f64) {
    let mut rows = Vec::new();
    while let Some(load) = next(search, &dataset(&rows)) {
        rows.push(measure(load, rows.len()));
    }
    let best = search.answer(&dataset(&rows)).ok();
    (
        rows.len(),
        best.map_or(0.0, |row| rows[row as usize].number(Field::OutputThroughput).unwrap()),
    )
}

#[test]
fn the_model_finds_as_good_a_load_as_halving_does_in_fewer_steps() {
    let (mut halving_steps, mut guided_steps) = (0, 0);
    for seed in 0..CASES {
        let server = Offline::varied(seed);
        let search = search(&server, seed);
        let measure = |streams, number| step(&server, streams, number);
        let (halving, guided) =
            (run(&search, Search::next_load, measure), run(&search, tune::next_load, measure));
        assert!(
            guided.1 > 0.92 * halving.1 && guided.0 <= halving.0 + 2,
            "case {seed}: {guided:?} against {halving:?}"
        );
        halving_steps += halving.0;
        guided_steps += guided.0;
    }
    assert!(
        guided_steps * 100 <= halving_steps * 85,
        "{guided_steps} steps against {halving_steps}"
    );
}

#[test]
fn the_model_guides_a_search_of_rates_too() {
    let server = Offline::varied(2);
    let capacity = step(&server, 64.0, 0).number(Field::MeasuredRps).unwrap();
    let search = Search {
        load: Field::RequestRate,
        rungs: vec![capacity / 16.0, capacity / 4.0, capacity],
        ..search(&server, 2)
    };
    let measure = |per_second, _| {
        server.measure(Load::Rate { per_second, arrivals: Arrivals::Poisson, cap: None }, 600, 1)
    };
    let (halving, guided) =
        (run(&search, Search::next_load, measure), run(&search, tune::next_load, measure));
    assert!(guided.0 < halving.0 && guided.1 > 0.9 * halving.1, "{guided:?} against {halving:?}");
}

/// Tunes some servers. Returns the steps taken, and the winner's throughput as a share of what a
/// whole search of each finds at best.
fn tune(servers: &[Offline], search: &Search, tells_cap: bool) -> (usize, f64) {
    let mut rows = vec![Vec::new(); servers.len()];
    let mut running = None;
    let winner = loop {
        let candidate = |(server, rows): (&Offline, &Vec<Record>)| Candidate {
            search: search.clone(),
            steps: dataset(rows),
            gpus: Some(1.0),
            most_streams: tells_cap.then_some(server.capacity.max_num_seqs as f64),
            has_failed: false,
        };
        let tuning = Tuning(servers.iter().zip(&rows).map(candidate).collect());
        let Some(at) = tuning.next_candidate(running) else {
            break tuning.0[tuning.leader().unwrap()].score().unwrap();
        };
        let row = step(&servers[at], tuning.next_load(at), rows[at].len());

        rows[at].push(row);
        running = Some(at);
    };
    let whole =
        |server| run(search, Search::next_load, |streams, number| step(server, streams, number)).1;
    let share = winner / servers.iter().map(whole).fold(0.0, f64::max);

    (rows.concat().len(), share)
}

/// Whether four values of `max_num_seqs` are tuned in at most 12 steps, to within 3% of the best.
fn meets_the_target(server: Offline, seed: u64) -> bool {
    let caps = [[8, 16, 32, 64], [16, 32, 64, 128], [256, 64, 16, 4]][seed as usize % 3];
    let with_cap =
        |max_num_seqs| Offline { capacity: Capacity { max_num_seqs, ..server.capacity }, ..server };
    let (steps, share) = tune(&caps.map(with_cap), &search(&server, seed), true);
    steps <= 12 && share >= 0.97
}

#[test]
fn four_values_of_max_num_seqs_take_at_most_twelve_steps_for_a_winner_within_three_percent() {
    let capacity = Capacity { max_num_seqs: 64, kv_cache_tokens: None };
    let server = Offline { capacity, costs: Costs::USUAL, isl: 500, osl: 100, spread: 0.0 };
    for seed in 0..12 {
        assert!(meets_the_target(server, seed), "case {seed}");
    }
}

/// The rest have lengths that vary by half, or padded batches, where a whole search is lucky once.
#[test]
fn so_do_most_servers_with_other_costs_and_a_full_kv_cache() {
    let met = (0..CASES).filter(|&seed| meets_the_target(Offline::varied(seed), seed)).count();
    assert!(met >= 21, "{met} of {CASES}");
}

#[test]
fn servers_that_differ_in_their_costs_and_tell_no_cap_are_tuned_as_well() {
    let case = |seed: u64| {
        let server = Offline::varied(seed);
        let mut servers = [server; 4];
        servers[0].costs.pass_ms *= 1.3;
        servers[1].capacity.kv_cache_tokens = Some(10 * u64::from(server.isl + server.osl));
        servers[2].costs.batch_step = NonZeroU32::new(16).unwrap();
        servers[3].costs.prompt_token_us *= 0.7;
        servers.rotate_left(seed as usize % 4);
        tune(&servers, &search(&server, seed), false)
    };
    let results = Vec::from_iter((0..CASES / 2).map(case));
    let steps: usize = results.iter().map(|result| result.0).sum();
    assert!(
        results.iter().all(|result| result.1 >= 0.97) && steps <= 16 * results.len(),
        "{results:?}"
    );
}
