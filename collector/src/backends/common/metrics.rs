//! Where a backend has its Prometheus metrics, and what it calls them.

use serde_json::Value;
use servescope_results::Record;
use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::Setting;

use super::prometheus::{self, MetricLine};

/// A backend's page of metrics. Its file states what differs from [`Metrics::USUAL`].
#[derive(Debug)]
pub struct Metrics {
    pub route: &'static str,
    /// Tells the user how to turn the page on.
    pub remedy: &'static str,
    /// The metric for each signal. Of two for one signal, the first that a page has is used.
    pub names: &'static [(Signal, &'static str)],
    /// Reads the settings that the text of the page tells.
    pub settings: fn(&str) -> Record,

    /// Gauges that are refreshed too seldom to be trusted, unless `has_fresh_gauges`.
    pub lagging_gauges: &'static [&'static str],
    /// Finds in the main worker's details whether it refreshes those gauges at every step.
    pub has_fresh_gauges: fn(&Value) -> bool,
    /// For a server that lists no token counter until its first request: a metric that it always
    /// lists. Beside that one, a missing token counter is 0.
    pub always_listed: Option<&'static str>,
    /// Counts the prompt tokens that another worker processed, and has counted already.
    pub transferred_tokens: Option<Series>,

    /// Labels that tell apart the ranks of one engine, which all report the same requests.
    pub rank_labels: &'static [&'static str],
    /// A label by which a gauge is broken down, beside its total.
    pub breakdown_label: Option<&'static str>,
    /// Finds on a page's lines that the worker handles only one part of each request.
    pub role: fn(&[MetricLine]) -> Option<Role>,
}

impl Metrics {
    /// A page at `/metrics`, with no known metric and no peculiarity.
    pub const USUAL: Self = Self {
        route: "/metrics",
        remedy: "If they are elsewhere, pass --metrics-url",
        names: &[],
        settings: |_| Record::default(),
        lagging_gauges: &[],
        has_fresh_gauges: |_| false,
        always_listed: None,
        transferred_tokens: None,
        rank_labels: &[],
        breakdown_label: None,
        role: |_| None,
    };
}

/// The lines of a metric on which a label has one value.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub metric: &'static str,
    pub label: &'static str,
    pub value: &'static str,
}

impl Series {
    pub fn has(self, line: &MetricLine) -> bool {
        line.name == self.metric && line.label(self.label) == Some(self.value)
    }
}

/// The part of each request that a worker of a disaggregated deployment handles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Prefill,
    Decode,
}

/// Reads metrics whose labels are settings. Each comes with the labels that have a column.
pub fn settings_in_labels(page: &str, metrics: &[(&str, &[Setting])]) -> Record {
    let mut found = Record::default();
    for (metric, settings) in metrics {
        if let Some(line) = prometheus::lines_of(page, metric).first() {
            found.extend(Setting::read_all(settings, |name| line.label(name).map(str::to_owned)));
        }
    }
    found
}
