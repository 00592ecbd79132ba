//! The search for the highest load within limits, and the rule that ends a step early.

use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution as _, Normal};
use servescope_results::analysis::plan::search::Search;
use servescope_results::measure::{Distribution, Outcome, Precision, RequestRecord};
use servescope_results::{Config, Dataset, Field, Record, Table};

fn search(limits: &[&str], load: Field, rungs: &[f64]) -> Search {
    let limits = limits.iter().map(|limit| limit.parse().unwrap()).collect();
    Search { limits, load, rungs: rungs.to_vec(), repeats: 1 }
}

/// The loads tried, and the one found. `server` gives TTFT p95 and throughput for a load.
fn run(search: &Search, mut server: impl FnMut(f64) -> (f64, f64)) -> (Vec<f64>, Option<f64>) {
    let (mut rows, mut tried) = (Vec::new(), Vec::new());
    loop {
        let steps = Dataset::new(Table::from_records(&rows), Config::default());
        let Some(load) = search.next_load(&steps) else {
            return (
                tried,
                search.answer(&steps).ok().and_then(|row| steps.row(row).number(search.load)),
            );
        };
        let (ttft, throughput) = server(load);
        let row = Record::default().with(search.load, load).with(Field::TtftP95, ttft);
        rows.push(
            row.with(Field::OutputThroughput, throughput).with(Field::MeasuredRps, throughput),
        );
        tried.push(load);
        assert!(tried.len() < 30, "{tried:?}");
    }
}

#[test]
fn any_capacity_is_found_within_a_tenth_in_at_most_eleven_steps() {
    let search = search(&["ttft_p95<=1s"], Field::Concurrency, &Search::default_rungs());
    for capacity in (1..4000).step_by(37).map(f64::from) {
        let (tried, found) = run(&search, |load| (1000.0 * load / capacity, load));
        assert!(
            found.is_some_and(|found| found <= capacity && found * 1.1 >= capacity),
            "{tried:?}"
        );
        assert!(tried.len() <= 11, "{tried:?}");
    }
}

#[test]
fn the_loads_given_bound_it_above_but_not_below() {
    let search = search(&["ttft_p95<=1s"], Field::RequestRate, &[8.0, 2.0]);
    assert_eq!(run(&search, |rate| (1.0, rate)), (vec![2.0, 8.0], Some(8.0)));
    assert_eq!(run(&search, |rate| (rate * 1000.0, rate)).1, Some(1.0));
    assert_eq!(run(&search, |rate| (5000.0, rate)), (vec![2.0, 0.5, 0.125, 0.0312], None));
    let (_, found) = run(&search, |rate| (1.0, rate.min(3.0)));
    assert!(
        found.is_some_and(|rate| (3.0..=3.3).contains(&rate)),
        "an unserved rate fails: {found:?}"
    );
}

#[test]
fn it_stops_at_saturation_and_a_floor_on_throughput_does_not_turn_it_back() {
    let server = |load: f64| (1.0, load.min(16.0));
    let with_floor =
        |floor| search(&["ttft_p95<=1s", floor], Field::Concurrency, &Search::default_rungs());
    assert_eq!(
        run(&with_floor("output_tok/sec>=10"), server),
        (vec![1.0, 4.0, 16.0, 64.0], Some(64.0))
    );
    assert_eq!(run(&with_floor("output_tok/sec>=99"), server).1, None);
    let collapsing = |load: f64| (1.0, if load > 16.0 { 2.0 } else { load });
    assert_eq!(run(&with_floor("output_tok/sec>=10"), collapsing).1, Some(16.0));
}

#[test]
fn a_load_that_fails_a_repeat_is_not_the_answer() {
    let search =
        Search { repeats: 2, ..search(&["ttft_p95<=1s"], Field::Concurrency, &[2.0, 3.0]) };
    let mut ttfts = [1.0, 1.0, 5000.0, 1.0].into_iter();
    assert_eq!(
        run(&search, |load| (ttfts.next().unwrap(), load)),
        (vec![2.0, 3.0, 3.0, 2.0], Some(2.0))
    );
}

/// One stream whose TTFT is 200 ms ± 5%, and whose tokens take 20 ms ± 5%, request by request.
#[test]
fn a_step_that_ends_early_is_within_its_tolerance_at_least_95_times_in_100() {
    let (noise, mut random) = (Normal::new(1.0, 0.05).unwrap(), ChaCha8Rng::seed_from_u64(1));
    let (precision, trials) = (Precision::new(0.02, &[]), 1000);
    let (mut within, mut requests_needed) = (0, 0);
    for _ in 0..trials {
        let (mut requests, mut next_look) = (Vec::<RequestRecord>::new(), 1);
        while requests.len() < next_look || {
            next_look += 1 + next_look / 10;
            !precision.is_reached(&Vec::from_iter(&requests), false)
        } {
            let sent = requests.last().map_or(Duration::ZERO, |last| last.ended);
            let first = sent + Duration::from_secs_f64(0.2 * noise.sample(&mut random));
            let ended = first + Duration::from_secs_f64(2.0 * noise.sample(&mut random));
            requests.push(RequestRecord {
                sent,
                first_token: Some(first),
                last_token: Some(ended),
                ended,
                outcome: Outcome::Success,
                chunks: 101,
                ..RequestRecord::default()
            });
        }
        let median = |of: fn(&RequestRecord) -> Option<f64>| {
            Distribution::of(requests.iter().filter_map(of)).quantile(0.5).unwrap()
        };
        let latency = requests.last().unwrap().ended.as_secs_f64() / requests.len() as f64;
        let ratios = [
            median(RequestRecord::ttft_ms) / 200.0,
            median(RequestRecord::itl_ms) / 20.0,
            latency / 2.2,
        ];
        within += usize::from(ratios.iter().all(|ratio| (ratio - 1.0).abs() <= 0.02));
        requests_needed += requests.len();
    }
    println!(
        "{within} of {trials} within 2%, after {} requests on average",
        requests_needed / trials
    );
    assert!(within * 100 >= trials * 95, "{within}");
}
