//! Takes the steps of one workload on one server in turn, as its schedule asks for them.

use servescope_results::{Config, Dataset, Table};

use super::{Finished, Schedule, StepExecutor};
use crate::engine::Events;

/// A list of loads or a search, as far as it has come.
pub struct Sweep<E> {
    pub executor: E,
    pub schedule: Schedule,
    events: Events,
    /// The rows of the steps that have ended.
    rows: Vec<Table>,
    /// How many of the schedule's loads have been measured or skipped.
    position: usize,
}

impl<E: StepExecutor> Sweep<E> {
    pub fn new(executor: E, schedule: Schedule, events: &Events) -> Self {
        Self { executor, schedule, events: events.clone(), rows: Vec::new(), position: 0 }
    }

    /// Goes on from steps that an earlier run finished, which are then not measured again.
    pub fn resume_from(&mut self, finished: Table) {
        self.rows = vec![finished];
    }

    /// The steps that have ended.
    pub fn steps(&self) -> Dataset {
        Dataset::new(Table::concat(&self.rows), Config::default())
    }

    /// Measures the next step, if there is one. It ends early if `server_gone` completes.
    pub async fn next(&mut self, server_gone: impl Future<Output = ()>) -> Option<Finished> {
        let mut server_gone = std::pin::pin!(server_gone);
        loop {
            let steps = self.steps();
            let load = self.schedule.next(&mut self.position, &steps, &self.events)?;
            let place = self.schedule.place(self.position);
            if let Some(step) = self.executor.measure(load, place, &mut server_gone).await {
                self.rows.push(step.row.clone());
                return Some(step);
            }
        }
    }

    /// Measures a step of a search at a load that the caller chose.
    pub async fn measure_at(
        &mut self,
        level: f64,
        server_gone: impl Future<Output = ()>,
    ) -> Option<Finished> {
        let Schedule::Search { example, .. } = self.schedule else { return None };
        let place = self.schedule.place(self.steps().len() + 1);
        let step = self.executor.measure(example.at_level(level), place, server_gone).await?;
        self.rows.push(step.row.clone());
        Some(step)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;
    use std::sync::mpsc;

    use servescope_results::{Field, Record};

    use super::*;
    use crate::engine::load::Load;
    use crate::engine::load::fake::{FakeExecutor, block_on, refused, served};
    use crate::engine::spec::RunOption::{self, *};
    use crate::engine::{Event, RunSpec};

    struct Swept {
        loads: Vec<f64>,
        /// The load that a search found.
        found: Option<f64>,
        is_good: bool,
        events: Vec<Event>,
    }

    fn sweep(options: &[(RunOption, &str)], server: impl FnMut(Load) -> Record) -> Swept {
        let mut spec = RunSpec::default();
        for &(option, text) in [(Isl, "100"), (Osl, "10"), (Duration, "1m")].iter().chain(options) {
            option.split(text).into_iter().for_each(|value| spec.set(option, value).unwrap());
        }
        let (sender, received) = mpsc::channel();
        let events = Events::new(move |event| sender.send(event).unwrap());
        let (schedule, _) = spec.load.plan(&spec.open_workload(&events).unwrap()).unwrap();
        let mut sweep = Sweep::new(FakeExecutor(server), schedule, &events);
        while block_on(sweep.next(pending())).is_some() {}

        let steps = sweep.steps();
        let load = |row| steps.row(row).number(Field::Concurrency).unwrap();
        Swept {
            loads: steps.table().row_ids().map(load).collect(),
            found: sweep.schedule.search().and_then(|search| search.answer(&steps).ok()).map(load),
            is_good: sweep.schedule.has_good_answer(&steps),
            events: received.try_iter().collect(),
        }
    }

    #[test]
    fn repeats_are_whole_sweeps_one_after_another() {
        let swept = sweep(&[(Concurrency, "4,1"), (Repeat, "3")], served);
        assert_eq!(swept.loads, [4.0, 1.0, 4.0, 1.0, 4.0, 1.0]);
        assert!(swept.is_good);
    }

    #[test]
    fn only_loads_above_saturation_are_skipped_and_only_if_asked() {
        let loads = (Concurrency, "16,32,64,8");
        assert_eq!(sweep(&[loads], served).loads, [16.0, 32.0, 64.0, 8.0]);
        let swept = sweep(&[loads, (UntilSaturated, "")], served);
        assert_eq!(swept.loads, [16.0, 32.0, 8.0]);
        let [Event::LoadSkipped { load, dead_end }] = &swept.events[..] else {
            panic!("{:?}", swept.events)
        };
        assert_eq!(
            (load.level(), dead_end.condition, &*dead_end.load),
            (64.0, "saturated", "concurrency 32")
        );
    }

    #[test]
    fn a_step_in_which_everything_fails_ends_a_list() {
        let server = |load: Load| if load.level() > 1.0 { refused() } else { served(load) };
        let swept = sweep(&[(Concurrency, "1,2,4")], server);
        assert_eq!((swept.loads, swept.is_good), (vec![1.0, 2.0], false));
        assert!(matches!(swept.events[..], [Event::SweepAbandoned]));
    }

    #[test]
    fn a_search_finds_its_limit_and_repeats_only_that_load() {
        let swept = sweep(&[(Slo, "ttft_p95<=1s"), (Repeat, "2")], served);
        assert_eq!(swept.loads, [1.0, 4.0, 9.0, 10.0, 11.0, 10.0]);
        assert_eq!((swept.found, swept.is_good), (Some(10.0), true));
    }

    #[test]
    fn a_search_goes_below_the_loads_given_but_not_above() {
        assert_eq!(sweep(&[(Slo, "ttft_p95<=1s"), (Concurrency, "2,6")], served).found, Some(6.0));
        assert_eq!(sweep(&[(Slo, "ttft_p95<=300ms"), (Concurrency, "8")], served).found, Some(3.0));
    }

    #[test]
    fn a_search_that_no_load_satisfies_has_a_bad_answer() {
        let too_slow = sweep(&[(Slo, "ttft_p95<=5ms"), (Concurrency, "4")], served);
        assert_eq!((too_slow.loads, too_slow.is_good), (vec![4.0, 1.0], false));
        let broken = sweep(&[(Slo, "ttft_p95<=1s"), (Concurrency, "4")], |_| refused());
        assert_eq!((broken.loads, broken.is_good), (vec![4.0], false));
    }
}
