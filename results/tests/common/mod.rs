//! Made-up sweeps whose right answers are plain.

use servescope_results::analysis::compare::{Comparison, Question, compare};
use servescope_results::{Config, Dataset, Field, Record, Table};

pub const LOADS: [i32; 5] = [1, 8, 32, 64, 128];

/// One step on 8 H200s. `speed` scales throughput up and ITL down.
pub fn step(version: &str, concurrency: i32, speed: f64) -> Record {
    let itl = (10.0 + 0.5 * f64::from(concurrency)) / speed;
    Record::default()
        .with(Field::Accelerator, "H200")
        .with(Field::Model, "llama")
        .with(Field::Version, version)
        .with(Field::Isl, 1000)
        .with(Field::Osl, 1000)
        .with(Field::Tp, 8)
        .with(Field::Concurrency, concurrency)
        .with(Field::ItlMedian, itl)
        .with(Field::OutputThroughput, f64::from(concurrency) * 1000.0 / itl)
}

pub fn ask(rows: &[Record], config: Config, question: &Question) -> Comparison {
    let dataset = Dataset::new(Table::from_records(rows), config);
    compare(&dataset, &Vec::from_iter(dataset.table().row_ids()), question).unwrap()
}

pub fn old_to_new(rows: &[Record]) -> Comparison {
    ask(rows, Config::default(), &Question::new("version", "old", "new"))
}
