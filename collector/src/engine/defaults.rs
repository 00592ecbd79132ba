//! Chooses whatever a run leaves open, so that an address alone gives a useful sweep.

use std::future::pending;
use std::time::Duration;

use anyhow::Result;
use servescope_results::Field;

use super::spec::RunOption;
use super::{Events, RunSpec, prepare};
use crate::net::most_connections;

/// Lengths in and out, the largest first. They are few, so that most servers' results can be compared.
const WORKLOADS: [(u32, u32); 3] = [(1024, 128), (256, 64), SMALLEST];
const SMALLEST: (u32, u32) = (128, 32);
/// The usual length of a passage to embed or rank.
const PASSAGE_TOKENS: u32 = 128;
/// A request alone may take this long, so that several end in a step even under load.
const LONGEST_REQUEST_MS: f64 = 4000.0;
/// With the warm-ups, all of these take about three minutes.
const CONCURRENCIES: [u32; 7] = [1, 4, 16, 64, 128, 256, 512];
const STEP: Duration = Duration::from_secs(15);

/// `events` hears only of a trial, which is sent if lengths must be chosen.
pub async fn fill_in(spec: &mut RunSpec, events: &Events) -> Result<()> {
    let (load, is_trace) = (&mut spec.load, spec.workload.trace.is_some());
    if !is_trace && load.concurrency.is_empty() && load.rate.is_empty() && load.limits.is_empty() {
        load.concurrency.extend(CONCURRENCIES.into_iter().filter(|&it| it <= most_connections()));
        load.until_saturated = true;
    }
    if !is_trace && load.requests.is_none() && load.duration.is_none() {
        (load.duration, load.may_lengthen) = (Some(STEP), true);
    }
    let workload = &spec.workload;
    if is_trace || workload.prompts.is_some() || workload.mix.is_some() {
        return Ok(());
    }
    if !spec.server.endpoint.generates() {
        return set_open_lengths(spec, PASSAGE_TOKENS, None);
    }
    if workload.isl.is_none() || workload.osl.is_none() {
        let (isl, osl) = fitting_workload(spec, events).await?;
        set_open_lengths(spec, isl, Some(osl))?;
    }
    Ok(())
}

fn set_open_lengths(spec: &mut RunSpec, isl: u32, osl: Option<u32>) -> Result<()> {
    let isl = spec.workload.isl.is_none().then_some((RunOption::Isl, isl));
    let osl = osl.filter(|_| spec.workload.osl.is_none()).map(|osl| (RunOption::Osl, osl));
    for (option, tokens) in isl.into_iter().chain(osl) {
        spec.set(option, tokens.to_string()).map_err(anyhow::Error::msg)?;
    }
    Ok(())
}

/// Times a few of the smallest requests, and takes the largest workload that the server's context
/// and speed allow.
async fn fitting_workload(spec: &RunSpec, events: &Events) -> Result<(u32, u32)> {
    let mut trial =
        RunSpec { url: spec.url.clone(), server: spec.server.clone(), ..RunSpec::default() };
    set_open_lengths(&mut trial, SMALLEST.0, Some(SMALLEST.1))?;
    trial.monitor.is_off = true;
    (trial.load.concurrency, trial.load.requests) = (vec![1], Some(3));
    trial.load.warmup = Some(Duration::ZERO);
    trial.check()?;
    let mut sweep = prepare(&trial, None, &mut trial.known_beforehand()?, events).await?;
    let Some(step) = sweep.next(pending()).await else { return Ok(SMALLEST) };
    let figure = |field| step.row.row(0).number(field);
    let fits = |&(isl, osl): &(u32, u32)| {
        let growth = f64::from(isl) / f64::from(SMALLEST.0);
        let time = figure(Field::TtftMedian).zip(figure(Field::ItlMedian));
        time.is_some_and(|(ttft, itl)| ttft * growth + itl * f64::from(osl) <= LONGEST_REQUEST_MS)
            && figure(Field::MaxSeqLen).is_none_or(|context| f64::from(isl + osl) <= context)
    };
    Ok(WORKLOADS.into_iter().find(fits).unwrap_or(SMALLEST))
}
