//! Makes up steps for tests, with no server and no clock.

use std::time::Duration;

use servescope_results::measure::{Sample, StepRequests, Window};
use servescope_results::{Field, Record};

use super::{Finished, Load, Place, RowTemplate, StepExecutor};

/// Each step's figures are what the function makes of its load.
pub struct FakeExecutor<F>(pub F);

impl<F: FnMut(Load) -> Record> StepExecutor for FakeExecutor<F> {
    async fn measure(
        &mut self,
        load: Load,
        place: Place,
        _: impl Future<Output = ()>,
    ) -> Option<Finished> {
        Some(finished(&RowTemplate::default(), load, place, self.0(load)))
    }

    async fn check_alive(&self) -> Result<(), String> {
        Ok(())
    }
}

/// A sound step. Each stream adds 100 ms to the TTFT and, up to 16 streams, 100 tokens a second.
pub fn served(load: Load) -> Record {
    Record::default()
        .with(Field::Successes, 1000)
        .with(Field::Errors, 0)
        .with(Field::TtftP95, 100.0 * load.level())
        .with(Field::OutputThroughput, 100.0 * load.level().min(16.0))
}

/// A step in which every request failed.
pub fn refused() -> Record {
    Record::default()
        .with(Field::Successes, 0)
        .with(Field::Errors, 9)
        .with(Field::ErrorSummary, "9 × HTTP 400")
}

/// A step with these figures, and no records of its requests.
pub fn finished(template: &RowTemplate, load: Load, place: Place, mut figures: Record) -> Finished {
    let step = place.number as u32;
    figures.extend(load.columns().with(Field::Step, step));
    let window =
        Window { start: Duration::ZERO, end: Duration::from_secs(60), sample: Sample::EndedInside };
    let run_id = template.columns.get(Field::RunId).to_string();
    let requests = StepRequests { run_id, step, window, requests: Vec::new() };
    Finished {
        row: template.row(figures),
        classes: servescope_results::Table::default(),
        requests,
        readings: None,
        answers: Vec::new(),
        place,
    }
}

/// Runs a future on a runtime without timers and sockets, so that using either fails the test.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}
