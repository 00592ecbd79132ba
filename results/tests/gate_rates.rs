//! The gate's error rates, by seeded simulation. The manual must state the very figures found here.

mod common;

use common::{LOADS, old_to_new, step};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, Normal};
use servescope_results::Field;

const TRIALS: u32 = 2_000;
const NOISE: f64 = 0.02;

struct Setting {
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
                let first = noise(1.0 - setting.shared);
                let other =
                    if setting.metrics_move_together { first } else { noise(1.0 - setting.shared) };
                let [row, itl_row] = [first, other]
                    .map(|at_load| step(version, load, speed * (1.0 + sweep_noise + at_load)));
                rows.push(row.with(Field::ItlMedian, itl_row.number(Field::ItlMedian)));
            }
        }
        !old_to_new(&rows).passes_gate()
    };
    (0..TRIALS).filter(|_| trial()).count() as f64 / f64::from(TRIALS)
}

/// Checks how often the gate fails on software that is unchanged, 5% slower and 10% slower, and
/// that the manual's table has a line with those figures.
fn assert_rates(setting: &Setting, expected: [&str; 3]) {
    let percent = |speed| format!("{:.1}%", 100.0 * failure_rate(setting, speed));
    assert_eq!([1.0, 0.95, 0.9].map(percent), expected);
    let cells = format!("| {} |", expected.join(" | "));
    assert!(include_str!("../../docs/analysis.md").contains(&cells), "the table lacks {cells}");
}

#[test]
fn with_independent_noise_at_every_point() {
    let setting = Setting { shared: 0.0, metrics_move_together: false, repeats: 1 };
    let rates @ [unchanged, slight, slower] = ["0.9%", "74.1%", "100.0%"];
    assert_rates(&setting, rates);
    let readme = Vec::from_iter(include_str!("../../README.md").split_whitespace()).join(" ");
    for claim in [
        format!("unchanged software in {unchanged}"),
        format!("{slight} of 5% slowdowns"),
        format!("{slower} of 10% slowdowns"),
    ] {
        assert!(readme.contains(&claim), "the README must say {claim:?}");
    }
}

#[test]
fn with_noise_of_which_half_moves_a_whole_sweep() {
    let setting = Setting { shared: 0.5, metrics_move_together: true, repeats: 1 };
    assert_rates(&setting, ["0.8%", "43.2%", "99.0%"]);
}

/// Five points then hold one point's information, and no test can do much better on both rates.
#[test]
fn with_noise_that_only_moves_whole_sweeps() {
    let setting = Setting { shared: 1.0, metrics_move_together: true, repeats: 1 };
    assert_rates(&setting, ["2.4%", "43.1%", "95.6%"]);
}

#[test]
fn with_independent_noise_and_each_run_made_three_times() {
    let setting = Setting { shared: 0.0, metrics_move_together: false, repeats: 3 };
    assert_rates(&setting, ["0.5%", "100.0%", "100.0%"]);
}
