//! Names the fields of a report that its importer did not read.

use serde_json::Value as Json;

use super::report::Step;
use crate::formats::import::Topic;

/// `ttft_ms` for `p99_ttft_ms`, and `None` for a key that names no statistic.
pub fn statistic_of(key: &str) -> Option<&str> {
    let (first, rest) = key.split_once('_')?;
    let is_percentile = first.strip_prefix('p').is_some_and(|n| n.parse::<f64>().is_ok());
    (is_percentile || ["mean", "median", "std"].contains(&first)).then_some(rest)
}

/// Tools write their unused options as null or empty.
pub fn is_empty(json: &Json) -> bool {
    match json {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty(),
        Json::Bool(_) | Json::Number(_) => false,
    }
}

/// An option that is off, or a count or factor that changes nothing.
pub fn is_default(json: &Json) -> bool {
    let text = plain_text(json).to_lowercase();
    is_empty(json)
        || ["false", "off", "none"].contains(&&*text)
        || text.parse().is_ok_and(|number: f64| number == 0.0 || number == 1.0)
}

/// A string without its quotes, and anything else as JSON.
pub fn plain_text(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

impl<'a> Step<'a> {
    /// Counts fields as read that only repeat others, or say nothing of the run.
    pub fn ignore(&self, paths: &[&str]) {
        for path in paths {
            self.get(path);
        }
    }

    /// Keeps an entry of the report as a setting without a column.
    pub fn keep_as_setting(&self, key: &str, value: &Json) {
        self.mark_read(value);
        self.other_setting(key, value);
    }

    /// The entries of an object that hold something and have not been read.
    pub fn unread(&self, object: &'a Json) -> Vec<(&'a str, &'a Json)> {
        let entries = object.as_object().into_iter().flatten();
        let unread = entries.filter(|(_, value)| !is_empty(value) && !self.was_read(value));
        unread.map(|(key, value)| (key.as_str(), value)).collect()
    }

    /// Names an object's unread entries: as settings where `is_setting` says so, else as figures.
    pub fn name_unread(&self, object: &'a Json, is_setting: &dyn Fn(&str, &Json) -> bool) {
        let entries = object.as_object().into_iter().flatten();
        let read_metrics: Vec<&str> = entries
            .filter(|(_, value)| self.was_read(value))
            .filter_map(|(key, _)| statistic_of(key))
            .collect();
        for (key, value) in self.unread(object) {
            match statistic_of(key) {
                // Every tool has more percentiles than there are columns, as the manual says.
                Some(metric) if read_metrics.contains(&metric) => {}
                Some(metric) => self.warn(Topic::UnusedFigures, format!("*_{metric}")),
                None if is_setting(key, value) => self.warn(Topic::UnusedSettings, key),
                None => self.warn(Topic::UnusedFigures, key),
            }
        }
    }

    pub fn name_unread_figures(&self, path: &str) {
        if let Some(figures) = self.get(path) {
            self.name_unread(figures, &|_, _| false);
        }
    }

    /// Names every unread value in a tree of settings, other than defaults and `harmless` keys.
    pub fn name_unread_settings(&self, name: &str, settings: &Json, harmless: &[&str]) {
        let visit = |key: &str, value: &Json| {
            if !harmless.contains(&key) {
                self.name_unread_settings(&format!("{name}.{key}"), value, harmless);
            }
        };
        match settings {
            Json::Object(entries) => entries.iter().for_each(|(key, value)| visit(key, value)),
            Json::Array(items) => {
                for item in items {
                    // AIPerf writes some objects as lists of pairs.
                    match item.as_array().map(Vec::as_slice) {
                        Some([Json::String(key), value]) => visit(key, value),
                        _ => self.name_unread_settings(name, item, harmless),
                    }
                }
            }
            value if is_default(value) || self.was_read(value) => {}
            _ => self.warn(Topic::UnusedSettings, name),
        }
    }
}
