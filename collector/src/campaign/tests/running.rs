//! Resuming, failures, edits, searches and interruption.

use std::path::PathBuf;
use std::sync::mpsc;

use servescope_results::{Field, Record, Table};
use tempfile::TempDir;

use super::fake_host::Fault::{self, *};
use super::fake_host::Machine;
use crate::campaign::{Campaign, Ending, Event, Events, JobResult, Outcome, Output, Verdict};
use crate::engine::load::fake::block_on;
use crate::files::{self, Existing};

/// A folder in which a campaign is run again and again.
struct Bench {
    folder: TempDir,
    existing: Existing,
    is_again: bool,
    server_facts: Record,
    clock: i64,
}

/// What one run did.
struct Run {
    /// The fake host's actions, joined by commas.
    actions: String,
    outcome: Outcome<Vec<JobResult>>,
    events: Vec<Event>,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            folder,
            existing: Existing::Refuse,
            is_again: false,
            server_facts: Record::default(),
            clock: 1,
        }
    }

    fn out(&self) -> PathBuf {
        self.folder.path().join("a.arrow")
    }

    fn run(&mut self, toml: &str, faults: &[(&'static str, Fault)]) -> Run {
        let path = self.folder.path().join("campaign.toml");
        std::fs::write(&path, toml).unwrap();
        let machine = Machine {
            faults: faults.to_vec().into(),
            server_facts: self.server_facts.clone(),
            clock: self.clock.into(),
            ..Machine::default()
        };
        let (sender, received) = mpsc::channel();
        let events = Events::new(move |event| sender.send(event).unwrap());
        let campaign = Campaign::read(&path, &[], &events).unwrap();
        let output = Output { path: &self.out(), existing: self.existing, is_again: self.is_again };
        let interrupt = async || machine.ctrl_c.notified().await;
        let outcome = block_on(campaign.run(output, &mut &machine, interrupt, &events)).unwrap();
        assert!(!machine.has_server.get(), "a server was left running");
        assert!(machine.faults.borrow().is_empty(), "a fault never struck");
        self.clock = machine.clock.get();
        Run {
            actions: machine.actions.take().join(", "),
            outcome,
            events: received.try_iter().collect(),
        }
    }

    fn stored(&self) -> Table {
        files::stored_rows(&self.out()).unwrap()
    }

    /// Each row as "a at 4", followed by " failed" or " superseded" if it is so.
    fn rows(&self) -> Vec<String> {
        let stored = self.stored();
        let describe = |row: servescope_results::Row| {
            let mark = match (row.is_failed_deployment(), row.is_set(Field::Superseded)) {
                (true, _) => " failed",
                (_, true) => " superseded",
                _ => "",
            };
            let label = row.text(Field::Version).unwrap_or("nameless");
            format!("{label} at {}{mark}", row.value(Field::Concurrency))
        };
        stored.rows().map(describe).collect()
    }

    fn text(&self, row: u32, field: Field) -> String {
        self.stored().row(row).text(field).unwrap_or_default().to_owned()
    }
}

impl Run {
    fn verdicts(&self) -> Vec<Verdict> {
        let Ending::Finished(jobs) = &self.outcome.ending else { panic!("it did not finish") };
        jobs.iter().map(|job| job.verdict.clone()).collect()
    }

    /// How many steps it expected to run.
    fn planned_steps(&self) -> usize {
        let planned = |event: &Event| match event {
            Event::Planned(cost) => Some(cost.steps),
            _ => None,
        };
        self.events.iter().find_map(planned).unwrap()
    }
}

fn launched(label: &str, arguments: &str) -> String {
    format!(
        "[[deployment]]\nlabel = '{label}'\nurl = 'localhost:1'\nlaunch = 'serve {arguments}'\n"
    )
}

fn workload(isl: u32, loads: &str) -> String {
    format!("[[workload]]\nisl = {isl}\nosl = 10\nduration = '1m'\n{loads}\n")
}

fn failed(reason: &str) -> Verdict {
    Verdict::Failed(reason.to_owned())
}

#[test]
fn each_server_is_started_once_for_all_its_workloads() {
    let running = "[[deployment]]\nlabel = 'b'\nurl = 'localhost:2'\n";
    let toml = launched("a", "")
        + running
        + &workload(10, "concurrency = [1, 2]")
        + &workload(20, "concurrency = 3");
    let run = Bench::new().run(&toml, &[]);
    assert_eq!(
        run.actions,
        "start a, probe a, a at 1, a at 2, probe a, a at 3, stop, \
         probe b, b at 1, b at 2, probe b, b at 3"
    );
    assert_eq!((run.planned_steps(), run.verdicts()), (6, vec![Verdict::Done; 4]));
}

#[test]
fn only_the_loads_and_repeats_that_the_file_lacks_are_measured() {
    let mut bench = Bench::new();
    let mut run = |loads| bench.run(&(launched("a", "") + &workload(10, loads)), &[]);
    run("concurrency = [1, 4]");
    let again = run("concurrency = [1, 4]");
    assert_eq!(
        (&*again.actions, again.planned_steps(), again.verdicts()),
        ("", 0, vec![Verdict::Done])
    );
    assert_eq!(run("concurrency = [1, 2, 4]").actions, "start a, probe a, a at 2, stop");
    assert_eq!(
        run("concurrency = [1, 4]\nrepeat = 2").actions,
        "start a, probe a, a at 1, a at 4, stop"
    );
}

#[test]
fn interrupted_anywhere_a_campaign_loses_and_repeats_no_step() {
    let toml =
        launched("a", "") + &launched("b", "") + &workload(10, "concurrency = [1, 2]\nrepeat = 2");
    let all =
        ["a", "b"].map(|label| [1, 2, 1, 2].map(|load| format!("{label} at {load}"))).concat();
    for (action, saved) in [
        ("start a", 0),
        ("probe a", 0),
        ("a at 1", 0),
        ("a at 2", 1),
        ("stop", 4),
        ("start b", 4),
        ("b at 2", 5),
    ] {
        let mut bench = Bench::new();
        let interrupted = bench.run(&toml, &[(action, Interrupted)]);
        assert!(matches!(interrupted.outcome.ending, Ending::Interrupted), "{action}");
        assert_eq!(bench.rows(), all[..saved], "{action}");
        assert_eq!(bench.run(&toml, &[]).planned_steps(), all.len() - saved, "{action}");
        assert_eq!(bench.rows(), all, "{action}");
    }
}

#[test]
fn a_failed_launch_fails_its_workloads_and_is_tried_again_on_the_next_run() {
    let mut bench = Bench::new();
    let toml = launched("a", "--api-key hush-hush")
        + &launched("b", "")
        + &workload(10, "concurrency = [1, 2]")
        + &workload(20, "concurrency = 3");
    let run = bench.run(&toml, &[("start a", Fails)]);
    assert!(run.actions.starts_with("start a, stop, start b"), "{}", run.actions);
    let failure = failed("cannot run serve --api-key ***");
    assert_eq!(run.verdicts(), [failure.clone(), failure, Verdict::Done, Verdict::Done]);
    assert_eq!(bench.rows(), ["a at 1 failed", "a at 3 failed", "b at 1", "b at 2", "b at 3"]);

    assert_eq!(bench.run(&toml, &[]).verdicts(), vec![Verdict::Done; 4]);
    assert_eq!(bench.rows(), ["b at 1", "b at 2", "b at 3", "a at 1", "a at 2", "a at 3"]);
}

#[test]
fn a_failed_probe_is_explained_with_keys_rather_than_flags() {
    let toml = launched("a", "") + &workload(10, "concurrency = 1");
    let run = Bench::new().run(&toml, &[("probe a", Fails)]);
    assert_eq!(run.verdicts(), [failed("it wants a key. Pass api_key_env")]);
}

#[test]
fn a_failed_step_ends_its_job_and_the_next_job_gets_a_live_server() {
    let toml = launched("a", "")
        + &workload(10, "concurrency = [1, 2, 3]")
        + &workload(20, "concurrency = 4");
    for (fault, restart, reason) in [
        (Fails, "", "at concurrency 2, every request failed: 9 × HTTP 400"),
        (Dies, "stop, start a, ", "at concurrency 2, it was killed"),
        (Hangs, "stop, start a, ", "at concurrency 2, it stopped answering: it gave no token"),
    ] {
        let mut bench = Bench::new();
        let run = bench.run(&toml, &[("a at 2", fault)]);
        assert_eq!(
            run.actions,
            format!("start a, probe a, a at 1, a at 2, {restart}probe a, a at 4, stop")
        );
        assert_eq!(run.verdicts(), [failed(reason), Verdict::Done]);
        assert_eq!(bench.rows(), ["a at 1", "a at 2 failed", "a at 4"]);

        bench.run(&toml, &[]);
        assert_eq!(bench.rows(), ["a at 1", "a at 4", "a at 2", "a at 3"]);
        assert_eq!(bench.text(2, Field::Notes), format!("An earlier attempt failed: {reason}"));
    }
}

#[test]
fn a_job_is_done_once_the_load_that_broke_it_is_taken_off_the_list() {
    let mut bench = Bench::new();
    bench.run(&(launched("a", "") + &workload(10, "concurrency = [1, 2]")), &[("a at 2", Dies)]);
    let run = bench.run(&(launched("a", "") + &workload(10, "concurrency = 1")), &[]);
    assert_eq!((&*run.actions, run.verdicts()), ("", vec![Verdict::Done]));
}

#[test]
fn an_edited_deployment_supersedes_its_old_rows_until_the_edit_is_undone() {
    let mut bench = Bench::new();
    let toml = |sequences: u32| {
        launched("old", "")
            + &launched("new", &format!("--max-num-seqs {sequences}"))
            + &workload(10, "concurrency = 6")
    };
    bench.run(&toml(8), &[]);
    let edited = bench.run(&toml(1), &[]);
    assert!(edited.events.iter().any(|event| matches!(event, Event::RowsLeftBehind(1))));
    assert_eq!(bench.rows(), ["old at 6", "new at 6 superseded", "new at 6"]);

    assert_eq!(bench.run(&toml(8), &[]).actions, "");
    assert_eq!(bench.rows(), ["old at 6", "new at 6", "new at 6 superseded"]);

    // With --append, the other rows may be another campaign's.
    bench.existing = Existing::Append;
    bench.run(&toml(7), &[]);
    assert_eq!(bench.rows(), ["old at 6", "new at 6", "new at 6 superseded", "new at 6"]);
}

#[test]
fn the_rows_of_a_removed_deployment_are_not_superseded() {
    let mut bench = Bench::new();
    let toml = |sizes: &str, loads| {
        launched("a", "")
            + &format!("tp = '{{n}}'\nmatrix = {{ n = {sizes} }}\n")
            + &workload(10, loads)
    };
    bench.run(&toml("[4, 8]", "concurrency = 1"), &[]);
    bench.run(&toml("[8]", "concurrency = [1, 2]"), &[]);
    assert_eq!(bench.rows(), ["a at 1", "a at 1", "a at 2"]);
}

#[test]
fn mending_a_command_removes_the_failure_of_its_old_form() {
    let mut bench = Bench::new();
    bench.run(&(launched("a", "--typo") + &workload(10, "concurrency = 1")), &[("start a", Fails)]);
    bench.run(&(launched("a", "") + &workload(10, "concurrency = 1")), &[]);
    assert_eq!(bench.rows(), ["a at 1"]);
}

#[test]
fn a_server_that_differs_from_the_finished_steps_is_reported() {
    let mut bench = Bench::new();
    let mut changes = |loads, sequences: Option<u32>| {
        bench.server_facts = Record::default().with(Field::MaxNumSeqs, sequences);
        let events = bench.run(&(launched("a", "") + &workload(10, loads)), &[]).events;
        Vec::from_iter(events.into_iter().filter_map(|event| match event {
            Event::ServerChanged { field, before, now } => Some((field, before, now)),
            _ => None,
        }))
    };
    assert_eq!(changes("concurrency = 1", None), []);
    assert_eq!(changes("concurrency = 2", Some(4)), [(Field::MaxNumSeqs, None, "4".into())]);
    assert_eq!(changes("concurrency = 3", Some(4)), []);
    assert_eq!(
        changes("concurrency = 4", Some(8)),
        [(Field::MaxNumSeqs, Some("4".into()), "8".into())]
    );
}

#[test]
fn overwriting_keeps_the_old_results_until_a_step_is_measured() {
    let mut bench = Bench::new();
    bench.run(&(launched("old", "") + &workload(10, "concurrency = 1")), &[]);
    bench.existing = Existing::Replace;
    let toml = launched("a", "") + &launched("b", "") + &workload(10, "concurrency = 1");
    assert!(bench.run(&toml, &[("start a", Fails), ("b at 1", Dies)]).outcome.keeps_old_file);
    assert_eq!(bench.rows(), ["old at 1"]);
    assert!(!bench.run(&toml, &[("start a", Fails)]).outcome.keeps_old_file);
    assert_eq!(bench.rows(), ["a at 1 failed", "b at 1"]);
}

#[test]
fn an_interrupted_search_goes_on_from_its_finished_steps_to_its_limit() {
    let mut bench = Bench::new();
    let toml = launched("a", "") + &workload(10, "slo = 'ttft_p95<=1s'");
    bench.run(&toml, &[("a at 10", Interrupted)]);
    let resumed = bench.run(&toml, &[]);
    assert_eq!(resumed.actions, "start a, probe a, a at 10, a at 11, stop");
    let found = resumed.events.iter().find_map(|event| {
        let Event::JobDone { schedule, steps } = event else { return None };
        steps.row(schedule.search()?.answer(steps).ok()?).number(Field::Concurrency)
    });
    assert_eq!((found, resumed.verdicts()), (Some(10.0), vec![Verdict::Done]));
    assert_eq!(bench.run(&toml, &[]).actions, "");
}

#[test]
fn a_search_expects_its_higher_loads_to_fail_but_not_its_first() {
    let toml = launched("a", "") + &workload(10, "slo = 'ttft_p95<=1s'");
    assert_eq!(Bench::new().run(&toml, &[("a at 15", Fails)]).verdicts(), [Verdict::Done]);
    assert_eq!(
        Bench::new().run(&toml, &[("a at 1", Fails)]).verdicts(),
        [failed("at concurrency 1, every request failed: 9 × HTTP 400")]
    );
    let hopeless = toml.replace("1s", "5ms");
    assert_eq!(Bench::new().run(&hopeless, &[]).verdicts(), [Verdict::BadAnswer]);
}

#[test]
fn measuring_again_keeps_earlier_rounds_as_they_were_and_a_plain_run_resumes_the_newest() {
    let (mut bench, loads) = (Bench::new(), workload(10, "concurrency = [1, 2]"));
    bench.run(&(launched("a", "") + &loads), &[("a at 2", Dies)]);
    bench.is_again = true;
    let edited = launched("a", "--faster") + &loads;
    assert_eq!(bench.run(&edited, &[("a at 2", Interrupted)]).planned_steps(), 2);
    bench.is_again = false;
    assert_eq!(bench.run(&edited, &[]).planned_steps(), 1);
    assert_eq!(bench.rows(), ["a at 1", "a at 2 failed", "a at 1", "a at 2"]);
    assert!(!bench.run(&edited, &[]).outcome.has_saved);
}
