//! How often `history` and the gate against recent runs are right, by seeded simulation. The manual
//! must state the very figures of the full simulation, which `scripts/bench-history` runs.

#[path = "common/nights.rs"]
mod nights;

use nights::{Noise, dataset, nights, speeds, start_of};
use servescope_results::analysis::Query;
use servescope_results::analysis::history::{NEWEST, Request};
use servescope_results::analysis::timeline::{Manner, TimelineQuery};
use servescope_results::{Config, Field};

const NIGHTS: usize = 60;

const HALF_SHARED: Noise = Noise { shared: 0.5, ..Noise::USUAL };
const ALL_SHARED: Noise = Noise { shared: 1.0, ..Noise::USUAL };
const SETTINGS: [Noise; 3] = [Noise::USUAL, HALF_SHARED, ALL_SHARED];

/// The first night and the manner of each change of throughput.
fn changes(speeds: &[f64], noise: Noise, seed: u64) -> Vec<(i64, Manner)> {
    let (dataset, rows) = dataset(&nights(speeds, noise, seed), Config::default());
    let timelines = TimelineQuery::default().answer(&dataset, &rows);
    let of_throughput =
        timelines.all[0].changes.iter().filter(|change| change.field == Field::OutputThroughput);
    of_throughput.map(|change| (change.first_at, change.manner)).collect()
}

/// Whether a job that runs `history --fail-on-regression` after every night ever fails.
fn ever_alerts(noise: Noise, seed: u64) -> bool {
    let (dataset, rows) = dataset(&nights(&[1.0; NIGHTS], noise, seed), Config::default());
    let until = |night: usize| &rows[..rows.len() * night / NIGHTS];
    (1..=NIGHTS).any(|night| TimelineQuery::default().answer(&dataset, until(night)).has_alerts())
}

fn gate_fails(earlier_nights: usize, speed: f64, noise: Noise, seed: u64) -> bool {
    let (dataset, rows) = dataset(
        &nights(&speeds(&[(earlier_nights, 1.0), (1, speed)]), noise, seed),
        Config::default(),
    );
    !Request::new("version", Some("last:7"), NEWEST).answer(&dataset, &rows).unwrap().passes_gate()
}

/// Something that may happen in a trial, given its noise and its seed.
struct Outcome {
    /// Its line in the manual's table.
    name: &'static str,
    is_wanted: bool,
    happens: fn(Noise, u64) -> bool,
}

const OUTCOMES: [Outcome; 8] = [
    Outcome {
        name: "A 3% step is the only change found, and is dated to within a night",
        is_wanted: true,
        happens: |noise, seed| {
            let first = 10 + seed as usize % 41;
            let found = changes(&speeds(&[(first, 1.0), (NIGHTS - first, 0.97)]), noise, seed);
            matches!(found[..], [(at, Manner::Step)] if (start_of(first - 1)..=start_of(first + 1)).contains(&at))
        },
    },
    Outcome {
        name: "A drift of 0.1% a night is found as one drift",
        is_wanted: true,
        happens: |noise, seed| {
            let speeds = Vec::from_iter((0..NIGHTS).map(|night| 1.0 - 0.001 * night as f64));
            matches!(changes(&speeds, noise, seed)[..], [(_, Manner::Drift)])
        },
    },
    Outcome { name: "Any alert in 60 quiet nights", is_wanted: false, happens: ever_alerts },
    Outcome {
        name: "The same, with heavy tails and bad nights",
        is_wanted: false,
        happens: |noise, seed| {
            ever_alerts(Noise { has_heavy_tails: true, bad_nights: 0.03, ..noise }, seed)
        },
    },
    Outcome {
        name: "`last:7` catches a 3% slowdown, with 30 nights on record",
        is_wanted: true,
        happens: |noise, seed| gate_fails(30, 0.97, noise, seed),
    },
    Outcome {
        name: "The same, with only 7",
        is_wanted: true,
        happens: |noise, seed| gate_fails(7, 0.97, noise, seed),
    },
    Outcome {
        name: "`last:7` fails unchanged software, with 30 nights on record",
        is_wanted: false,
        happens: |noise, seed| gate_fails(30, 1.0, noise, seed),
    },
    Outcome {
        name: "The same, with only 7",
        is_wanted: false,
        happens: |noise, seed| gate_fails(7, 1.0, noise, seed),
    },
];

impl Outcome {
    fn percent(&self, noise: Noise, trials: u64) -> f64 {
        100.0 * (0..trials).filter(|&seed| (self.happens)(noise, seed)).count() as f64
            / trials as f64
    }
}

#[test]
fn in_a_few_trials_each_answer_is_nearly_always_right() {
    for outcome in OUTCOMES {
        let percent = outcome.percent(Noise::USUAL, 30);
        assert!(
            if outcome.is_wanted { percent >= 85.0 } else { percent == 0.0 },
            "{}: {percent}%",
            outcome.name
        );
    }
}

#[test]
#[ignore = "takes minutes, and scripts/bench-history runs it"]
fn the_manual_states_the_rates_of_a_thousand_trials() {
    let line = |outcome: &Outcome| {
        let rates = SETTINGS.map(|noise| format!("{:.1}%", outcome.percent(noise, 1_000)));
        format!("| {} | {} |\n", outcome.name, rates.join(" | "))
    };
    let table = String::from_iter(OUTCOMES.iter().map(line));
    println!("{table}");
    assert!(include_str!("../../docs/history.md").contains(&table));
}
