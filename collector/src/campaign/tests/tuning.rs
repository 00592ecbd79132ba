//! A tuning on the fake host, whose every server gives 100 tokens/s and 100 ms of TTFT a stream.

use servescope_results::analysis::tune::Fate;

use super::fake_host::Fault::{self, *};
use super::fake_host::Machine;
use crate::campaign::{Campaign, Ending, Events, Output};
use crate::engine::load::fake::block_on;
use crate::files::Existing;

/// `large` takes twice the GPUs of `small` for the same output.
const CAMPAIGN: &str = "
[[deployment]]
matrix = { size = [{ name = 'large', gpus = 2 }, { name = 'small', gpus = 1 }, { name = 'twin', gpus = 1 }] }
label = '{size.name}'
gpus = '{size.gpus}'
url = 'localhost:1'
launch = 'serve {size.name}'

[[workload]]
isl = 10
osl = 10
duration = '1m'
concurrency = [1, 64]
";

/// Returns what the host did, and the fates unless it was interrupted.
fn tune(
    folder: &tempfile::TempDir,
    limit: &str,
    faults: &[(&'static str, Fault)],
) -> (Vec<String>, Vec<Fate>) {
    let (path, out) = (folder.path().join("campaign.toml"), folder.path().join("a.arrow"));
    std::fs::write(&path, CAMPAIGN).unwrap();
    let machine = Machine { faults: faults.to_vec().into(), ..Machine::default() };
    let events = Events::new(drop);
    let campaign = Campaign::read(&path, &[limit.parse().unwrap()], &events).unwrap();
    let (output, interrupt) =
        (Output { path: &out, existing: Existing::Refuse, is_again: false }, async || {
            machine.ctrl_c.notified().await
        });
    let outcome = block_on(campaign.tune(output, &mut &machine, interrupt, &events)).unwrap();
    assert!(!machine.has_server.get() && machine.faults.borrow().is_empty());
    let fates = match outcome.ending {
        Ending::Finished(tuned) => (0..3).map(|at| tuned[0].tuning.fate(at)).collect(),
        _ => Vec::new(),
    };
    (machine.actions.take(), fates)
}

fn steps(actions: &[String]) -> Vec<&str> {
    actions.iter().map(String::as_str).filter(|action| action.contains(" at ")).collect()
}

#[test]
fn the_winner_is_the_most_per_gpu_and_its_load_is_measured_twice() {
    let (actions, fates) = tune(&tempfile::tempdir().unwrap(), "ttft_p95<=1s", &[]);
    assert!(fates[0] == Fate::Behind && fates[1..].contains(&Fate::Winner), "{fates:?}");
    let steps = steps(&actions);
    let last = steps[steps.len() - 1];
    assert!(
        last.ends_with(" at 10") && steps.iter().filter(|&&step| step == last).count() == 2,
        "{steps:?}"
    );
}

#[test]
fn an_interrupted_tuning_goes_on_where_it_stopped_and_a_finished_one_starts_nothing() {
    let whole = tune(&tempfile::tempdir().unwrap(), "ttft_p95<=1s", &[]);
    let folder = tempfile::tempdir().unwrap();
    let first = tune(&folder, "ttft_p95<=1s", &[("start twin", Interrupted)]);
    let second = tune(&folder, "ttft_p95<=1s", &[]);
    assert_eq!([steps(&first.0), steps(&second.0)].concat(), steps(&whole.0));
    assert_eq!(tune(&folder, "ttft_p95<=1s", &[]), (Vec::new(), whole.1));
}

#[test]
fn a_server_that_does_not_start_is_named_and_tried_again_next_time() {
    let folder = tempfile::tempdir().unwrap();
    let (_, fates) = tune(&folder, "ttft_p95<=1s", &[("start small", Fails)]);
    assert_eq!(fates, [Fate::Behind, Fate::Failed, Fate::Winner]);
    assert_eq!(tune(&folder, "ttft_p95<=1s", &[]).0[0], "start small");
}

#[test]
fn limits_that_no_load_meets_give_no_winner() {
    assert_eq!(tune(&tempfile::tempdir().unwrap(), "ttft_p95<=5ms", &[]).1, [Fate::Outside; 3]);
}
