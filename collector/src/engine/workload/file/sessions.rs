//! Joins the requests of a file that share a session into one conversation.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::Entry;
use super::rows::Row;

const NAMES: [&str; 2] = ["session_id", "session"];
/// A bare `delay` is in milliseconds, as AIPerf's traces have it.
const DELAYS: [(&str, f64); 3] = [("delay_ms", 1e-3), ("delay_s", 1.0), ("delay", 1e-3)];
const LONGEST_DELAY_S: f64 = 24.0 * 3600.0;

/// The session that a row belongs to, if it names one.
pub fn name(row: &Row) -> Option<String> {
    let (_, name) = row.get(&NAMES)?;
    Some(name.as_str().map_or_else(|| name.to_string(), str::to_owned))
}

/// How long the row waits after the answer before it, if it says.
pub fn delay(row: &Row) -> Result<Option<Duration>> {
    let given = DELAYS.iter().find_map(|&(name, unit)| Some((row.get(&[name])?, unit)));
    let Some(((name, value), unit)) = given else { return Ok(None) };
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let seconds = number(value).map(|number| number * unit);
    let seconds = seconds.filter(|seconds| (0.0..=LONGEST_DELAY_S).contains(seconds));
    let advice =
        || format!("{name} is {:.40}. Write a plain number, from 0 up to a day", value.to_string());
    Ok(Some(Duration::from_secs_f64(seconds.with_context(advice)?)))
}

/// Moves each later request of a session into its first. `names` has the session of each entry.
pub fn join(entries: Vec<Entry>, names: Vec<Option<String>>) -> Vec<Entry> {
    let (mut firsts, mut places) = (Vec::<Entry>::new(), HashMap::new());
    for (mut entry, name) in entries.into_iter().zip(names) {
        let place = name.map_or(firsts.len(), |name| *places.entry(name).or_insert(firsts.len()));
        let Some(first) = firsts.get_mut(place) else {
            firsts.push(entry);
            continue;
        };
        // The time of the answers is not known yet, so this is the earliest that it can be due.
        let before = first.session.last().map_or(first.at, |last| last.at);
        entry.at = entry.delay.map_or(entry.at, |delay| before + delay);
        first.session.push(entry);
    }
    // A log may be in any order, and its times then say which request came first.
    for first in firsts.iter_mut().filter(|first| first.session.iter().all(|it| it.delay.is_none()))
    {
        let mut rest = std::mem::take(&mut first.session);
        if let Some(earliest) = rest.iter_mut().min_by_key(|it| it.at).filter(|it| it.at < first.at)
        {
            std::mem::swap(first, earliest);
        }
        rest.sort_by_key(|entry| entry.at);
        first.session = rest;
    }
    firsts
}
