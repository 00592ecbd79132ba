//! Prints how well the model predicts the rows of some tables, and how long it takes to fit.

use std::error::Error;
use std::time::Instant;

use servescope_results::analysis::predict::backtest::{Score, Task, Trial};
use servescope_results::analysis::predict::{Lengths, PredictQuery};
use servescope_results::analysis::{Query, alike};
use servescope_results::formats::import;
use servescope_results::{Config, Dataset, Field, RowId};

/// A table has either the median or the mean of each latency.
const METRICS: [(&str, &[Field]); 3] = [
    ("Throughput", &[Field::OutputThroughput]),
    ("ITL", &[Field::ItlMedian, Field::ItlMean]),
    ("TTFT", &[Field::TtftMedian, Field::TtftMean]),
];
/// Each of its points is another topology, though its columns don't say so.
const NO_SWEEPS: &str = "GB200";
const TIMED_DEPLOYMENTS: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
        let dataset = Dataset::new(import::read(bytes)?.table, Config::default());
        let has_sweeps =
            |&row: &RowId| dataset.row(row).text(Field::Accelerator) != Some(NO_SWEEPS);
        let rows = Vec::from_iter(dataset.table().row_ids().filter(has_sweeps));

        println!("{path}\n");
        println!("| Task | Rows | {} |", METRICS.map(|(name, _)| name).join(" | "));
        println!("| --- | ---: | --- | --- | --- |");
        for task in Task::ALL {
            let trials = task.trials(&dataset, &rows);
            let by_metric = METRICS.map(|(_, fields)| of_first_measured(&trials, fields));
            let count = by_metric.iter().map(Vec::len).max().unwrap_or(0);
            println!("| {} | {count} | {} |", name(task), by_metric.map(cell).join(" | "));
        }
        println!("\n{}\n", time_fits(&dataset, &rows));
    }
    println!(
        "A cell has the median / 90th-percentile error, the intervals' coverage, and in brackets"
    );
    println!("their coverage with widths that were chosen without the deployment.");
    Ok(())
}

fn name(task: Task) -> &'static str {
    match task {
        Task::SweepFromThree => "A sweep from three of its loads",
        Task::NextLoad => "The next load up",
        Task::WorkloadFromOne => "A new workload with one load measured",
        Task::WorkloadFromNone => "A new workload with none",
    }
}

fn of_first_measured(trials: &[Trial], fields: &[Field]) -> Vec<Trial> {
    let field = fields.iter().find(|&&field| trials.iter().any(|trial| trial.field == field));
    trials.iter().copied().filter(|trial| Some(&trial.field) == field).collect()
}

fn cell(trials: Vec<Trial>) -> String {
    let Some(score) = Score::of(&trials) else { return "–".to_owned() };
    let [median, high, coverage, left_out] =
        [score.median_error, score.high_error, score.coverage, score.coverage_left_out]
            .map(|fraction| 100.0 * fraction);
    format!("{median:.1} / {high:.1}%, {coverage:.0}% ({left_out:.0}%)")
}

/// Asks about a workload that nobody measured, so that every row of every deployment is fitted.
fn time_fits(dataset: &Dataset, rows: &[RowId]) -> String {
    let query =
        PredictQuery { lengths: Lengths { isl: 3001.0, osl: 401.0 }, concurrencies: vec![24] };
    let deployments = alike::deployments(dataset, rows);
    let started = Instant::now();
    for rows in deployments.iter().cycle().take(TIMED_DEPLOYMENTS) {
        std::hint::black_box(query.answer(dataset, rows));
    }
    format!("{TIMED_DEPLOYMENTS} deployments are fitted in {} ms.", started.elapsed().as_millis())
}
