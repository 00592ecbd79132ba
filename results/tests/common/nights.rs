//! Made-up nightly runs with seeded noise, whose true changes are known.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Bernoulli, Distribution, StandardNormal, StudentT, Uniform};
use servescope_results::model::period::{DAY, HOUR};
use servescope_results::{Config, Dataset, Field, Record, RowId, Table, Value};

const LOADS: [i32; 5] = [1, 8, 32, 64, 128];
/// 2026-01-01.
const FIRST_DAY: i64 = 20_454 * DAY;

/// When a night's first step begins.
pub fn start_of(night: usize) -> i64 {
    FIRST_DAY + night as i64 * DAY + 2 * HOUR
}

/// How the figures of a night vary around their true values.
#[derive(Clone, Copy)]
pub struct Noise {
    /// The standard deviation of one figure, as a fraction.
    pub size: f64,
    /// The share of its variance that moves a whole night.
    pub shared: f64,
    /// Whether it has the tails of Student's t with 3 degrees of freedom, in place of a normal's.
    pub has_heavy_tails: bool,
    /// The chance that a night is 5 to 20% slower, whatever the others are.
    pub bad_nights: f64,
}

impl Noise {
    pub const USUAL: Self =
        Self { size: 0.01, shared: 0.25, has_heavy_tails: false, bad_nights: 0.0 };
}

/// One night's rows for each of the `speeds`, which scale throughput up and latencies down.
pub fn nights(speeds: &[f64], noise: Noise, seed: u64) -> Vec<Vec<Record>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let draw = |random: &mut ChaCha8Rng, share: f64| {
        let standard: f64 = match noise.has_heavy_tails {
            true => StudentT::new(3.0).unwrap().sample(random) / 3_f64.sqrt(),
            false => StandardNormal.sample(random),
        };
        standard * noise.size * share.sqrt()
    };
    let night = |(night, &speed): (usize, &f64)| {
        let is_bad = Bernoulli::new(noise.bad_nights).unwrap().sample(&mut random);
        let speed =
            speed * if is_bad { Uniform::new(0.8, 0.95).unwrap().sample(&mut random) } else { 1.0 };
        let shared = draw(&mut random, noise.shared);
        let step = |(at, streams): (i64, i32)| {
            let [throughput, itl, ttft] = [1.0, 1.0, 5.0].map(|times| {
                speed * (shared + times * draw(&mut random, 1.0 - noise.shared)).exp()
            });
            let usual_itl = 10.0 + 0.5 * f64::from(streams);
            Record::default()
                .with(Field::Accelerator, "H200")
                .with(Field::Model, "llama")
                .with(Field::Backend, "vllm")
                .with(Field::Version, "nightly")
                .with(Field::Isl, 1000)
                .with(Field::Osl, 1000)
                .with(Field::Tp, 8)
                .with(Field::StartedAt, Value::Time(start_of(night) + at * 300_000))
                .with(Field::Concurrency, streams)
                .with(Field::OutputThroughput, f64::from(streams) * 1000.0 / usual_itl * throughput)
                .with(Field::ItlMedian, usual_itl / itl)
                .with(Field::TtftMedian, 100.0 / ttft)
        };
        (0..).zip(LOADS).map(step).collect()
    };
    speeds.iter().enumerate().map(night).collect()
}

/// The speeds of stretches of nights, each given by its length and its speed.
pub fn speeds(stretches: &[(usize, f64)]) -> Vec<f64> {
    stretches.iter().flat_map(|&(nights, speed)| vec![speed; nights]).collect()
}

/// The dataset of these nights, and all its rows.
pub fn dataset(nights: &[Vec<Record>], config: Config) -> (Dataset, Vec<RowId>) {
    let dataset = Dataset::new(Table::from_records(&nights.concat()), config);
    let rows = dataset.table().row_ids().collect();
    (dataset, rows)
}
