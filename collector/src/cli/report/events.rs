//! Words the engine's events.

use std::sync::{Mutex, PoisonError};

use super::progress::ProgressDisplay;
use super::{note, notices, warning};
use crate::engine::load::DeadEnd;
use crate::engine::{Event, Events, Obstacle};

/// A sink that prints each event as it comes.
pub fn events() -> Events {
    let display = Mutex::new(None);
    Events::new(move |event| {
        print(event, &mut display.lock().unwrap_or_else(PoisonError::into_inner))
    })
}

/// `display` shows the step in flight, if there is one.
fn print(event: Event, display: &mut Option<ProgressDisplay>) {
    match event {
        Event::Probe(notice) => notices::probe(notice),
        Event::Monitor(notice) => notices::monitor(notice),
        Event::Downloading { model, file_name } => {
            note(format_args!("Downloading {file_name} of {model}"));
        }
        Event::SeedMayHitCache => {
            note("With --seed, a server that has met this run before may answer from its cache.");
        }
        Event::UsingProxy { proxy, host } => note(format_args!(
            "Requests go through {proxy}, so every measured time includes it. To connect \
             directly, add {host} to NO_PROXY."
        )),
        Event::ProxyMayHaveRefused => warning(
            "HTTP 401 may come from the proxy instead of the server. Check the proxy's user and \
             password too",
        ),
        Event::WaitingForServer { obstacle, limit } => note(format_args!(
            "The server is not ready: {}. Waiting up to {} (--wait).",
            describe(&obstacle),
            humantime::format_duration(limit)
        )),
        Event::TpDiffers { stated, found } => warning(format_args!(
            "--tp is {stated}, and the server runs with {found}. Its own GPU count is used unless \
             --gpus is given"
        )),
        Event::ReplicasUncounted { dp, pages } => warning(format_args!(
            "the server runs with DP {dp}, and its GPUs are counted once. If the {pages} pages of \
             --metrics-url are of several such servers, pass --gpus"
        )),
        Event::GpuCountUnknown => warning(
            "the deployment has several workers, so its GPU count is unknown and there will be \
             no per-GPU figures. Pass --gpus",
        ),
        Event::TemperatureRefused => {
            warning("the server refuses temperature 0, so its graded answers will vary by chance")
        }
        Event::ModelReasons => note(
            "The model reasons before it answers, so the graded questions take longer than usual.",
        ),
        Event::ServerIdentified { model, version, backend, address } => {
            let software =
                version.as_deref().or(backend.as_deref()).unwrap_or("an unknown backend");
            note(format_args!("Measuring {model} ({software}) at {address}"));
            if version.is_none() {
                warning("the server's version was not detected. Name it with --label");
            }
        }
        Event::ShardWaiting { place, wait } => {
            note(format_args!("{place} Waiting {} s for the agreed start", wait.as_secs()));
        }
        Event::ShardLate { place, late, has_missed } => warning(format_args!(
            "this shard is {:.1} s late for step {place}{}. Give a later --start-at",
            late.as_secs_f64(),
            if has_missed { ", and has missed it" } else { "" }
        )),
        Event::StepProgress(step) => {
            display.get_or_insert_with(|| ProgressDisplay::new(&step)).show(&step);
        }
        Event::StepEnded => *display = None,
        Event::LoadSkipped { load, dead_end: DeadEnd { condition, load: lower } } => {
            note(format_args!("Skipping {load}: the server was {condition} at {lower}."));
        }
        Event::SweepAbandoned => {
            warning("every request of that step failed, so the other steps are skipped");
        }
    }
}

fn describe(obstacle: &Obstacle) -> &str {
    match obstacle {
        Obstacle::NoConnection => "it accepts no connection",
        Obstacle::RequestFailed(reason) => reason,
        Obstacle::NoModel => "it lists no model",
        Obstacle::Unhealthy => "its health check fails",
    }
}
