//! Reduces a heading to a few standard words, so that its many spellings become one.

use crate::formats::import::headings::CURRENCIES;
use crate::model::names::slug;

pub const PER_TOKEN: &str = "pertok";
/// Applied in order, to whole words.
const SYNONYMS: &[(&[&str], &str)] = &[
    (&["tokens", "token", "toks"], "tok"),
    (&["requests", "request", "reqs", "queries"], "req"),
    (&["seconds", "second", "secs", "sec"], "s"),
    (&["milliseconds", "millis", "msec"], "ms"),
    (&["microseconds", "µs", "μs"], "us"),
    (&["nanoseconds"], "ns"),
    (&["in ms"], "ms"),
    (&["in s"], "s"),
    (&["per tok"], PER_TOKEN),
    (&["ktok"], "k tok"),
    (&["interactivity"], "tps per user"),
    (&["req per minute", "req per min"], "rpm"),
    (&["tok per s", "t per s", "tok s"], "tps"),
    (&["req per s", "req s"], "rps"),
    (&["time to first tok", "time to 1st tok", "first tok latency", "first tok"], "ttft"),
    (&["time per output tok"], "tpot"),
    (&["inter tok latency", "intertoken latency", "inter tok", "time between tok", "tbt"], "itl"),
    (&["end to end", "e2el"], "e2e"),
    (&["tput", "thpt"], "throughput"),
    (&["out", "generated", "generation", "gen", "completion"], "output"),
    (&["in", "prompt"], "input"),
    (&["sequence length", "seq length", "seq len", "length", "len"], "tok"),
    (&["number of", "no of", "number", "n", "count"], "num"),
    (&["average", "avg"], "mean"),
    (&["maximum"], "max"),
    (&["minimum"], "min"),
    (&["stddev", "stdev", "sd"], "std"),
    (&["50th percentile", "50th", "p50", "med"], "median"),
    (&["90th percentile", "90th"], "p90"),
    (&["95th percentile", "95th"], "p95"),
    (&["99th percentile", "99th"], "p99"),
    (&["p99 9", "99 9th percentile"], "p999"),
];
const TIME_UNITS: [&str; 4] = ["s", "ms", "us", "ns"];

/// A heading's standard words, in alphabetical order and each once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(heading: &str) -> Self {
        let spelt_out = heading.replace('/', " per ").replace('#', " num ").replace('%', " pct ");
        let spelt_out = spelt_out.replace(CURRENCIES, " money ");
        let mut text = format!(" {} ", slug(&spelt_out).replace('_', " "));
        for (phrases, word) in SYNONYMS {
            for phrase in *phrases {
                let phrase = format!(" {phrase} ");
                while text.contains(&phrase) {
                    text = text.replace(&phrase, &format!(" {word} "));
                }
            }
        }
        Self(crate::model::table::distinct(text.split_whitespace().map(str::to_owned)))
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, word: &str) {
        self.0 = crate::model::table::distinct(self.0.drain(..).chain([word.to_owned()]));
    }

    /// Removes these words if all of them are there, and says whether they were.
    pub fn take_all(&mut self, words: &[&str]) -> bool {
        let has_all = words.iter().all(|word| self.has_any(&[word]));
        self.0.retain(|word| !has_all || !words.contains(&word.as_str()));
        has_all
    }

    /// Removes the unit of time, if there is exactly one.
    pub fn take_time_unit(&mut self) -> Option<String> {
        self.take_only(|word| TIME_UNITS.contains(&word))
    }

    /// Removes the statistic, such as `mean` or `p99`, if there is exactly one.
    pub fn take_statistic(&mut self) -> Option<String> {
        self.take_only(|word| {
            let is_percentile = word.strip_prefix('p').is_some_and(|n| n.parse::<u16>().is_ok());
            is_percentile || ["mean", "median", "min", "max", "std"].contains(&word)
        })
    }

    fn take_only(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let place = self.0.iter().position(|word| is_wanted(word))?;
        let is_only = !self.0[place + 1..].iter().any(|word| is_wanted(word));
        is_only.then(|| self.0.remove(place))
    }
}
