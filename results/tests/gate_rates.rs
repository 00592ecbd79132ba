//! The gate's error rates, by seeded simulation. `--nocapture` prints docs/analysis.md's table.

mod common;

use common::{LOADS, old_to_new, step};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, Normal};
use servescope_results::Field;

const TRIALS: u32 = 2_000;
const NOISE: f64 = 0.02;

struct Setting {
    name: &'static str,
    /// The share of the noise's variance that moves a whole sweep at once.
    shared: f64,
    /// Whether throughput and ITL get the same noise, or each its own.
    metrics_move_together: bool,
    repeats: usize,
}

/// How often the gate fails when the candidate runs at `speed`.
fn failure_rate(setting: &Setting, speed: f64) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut noise =
        |share: f64| Normal::new(0.0, NOISE * share.sqrt()).unwrap().sample(&mut random);
    let mut trial = || {
        let mut rows = Vec::new();
        for (version, speed) in [("old", 1.0), ("new", speed)].repeat(setting.repeats) {
            let sweep_noise = noise(setting.shared);
            for load in LOADS {
                let own = noise(1.0 - setting.shared);
                let other =
                    if setting.metrics_move_together { own } else { noise(1.0 - setting.shared) };
                let [row, itl_row] =
                    [own, other].map(|own| step(version, load, speed * (1.0 + sweep_noise + own)));
                rows.push(row.with(Field::ItlMedian, itl_row.number(Field::ItlMedian)));
            }
        }
        !old_to_new(&rows).passes_gate()
    };
    (0..TRIALS).filter(|_| trial()).count() as f64 / f64::from(TRIALS)
}

/// False alarms on unchanged software, and detections of a 10% slowdown.
fn rates(setting: &Setting) -> (f64, f64) {
    let [unchanged, slight, slower] = [1.0, 0.95, 0.9].map(|speed| failure_rate(setting, speed));
    let [a, b, c] = [unchanged, slight, slower].map(|rate| rate * 100.0);
    println!("| {} | {a:.1}% | {b:.1}% | {c:.1}% |", setting.name);
    (unchanged, slower)
}

#[test]
fn under_two_percent_false_alarms_and_over_ninety_five_percent_detection() {
    for setting in [
        Setting {
            name: "Independent at every point",
            shared: 0.0,
            metrics_move_together: false,
            repeats: 1,
        },
        Setting {
            name: "Half of it moves a whole sweep",
            shared: 0.5,
            metrics_move_together: true,
            repeats: 1,
        },
        Setting {
            name: "Independent, each run three times",
            shared: 0.0,
            metrics_move_together: false,
            repeats: 3,
        },
    ] {
        let (false_alarms, detections) = rates(&setting);
        assert!(false_alarms < 0.02 && detections > 0.95, "{}", setting.name);
    }
}

/// Five points then hold one point's information, and no test can do much better on both rates.
#[test]
fn noise_that_only_moves_whole_sweeps_costs_little_more() {
    let setting = Setting {
        name: "All of it moves a whole sweep",
        shared: 1.0,
        metrics_move_together: true,
        repeats: 1,
    };
    let (false_alarms, detections) = rates(&setting);
    assert!(false_alarms < 0.03 && detections > 0.95);
}
