//! What a file holds that did not become a column, and other things that its owner should know.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const MOST_SETTINGS_NAMED: usize = 30;
const MOST_FIGURES_NAMED: usize = 10;
const LONGEST_NAME: usize = 60;

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topic {
    /// Fields that may tell runs apart, and were left out.
    UnusedSettings,
    /// What a server says of itself beyond the settings that are known to change speed. There are
    /// hundreds of these, so those in which the runs of one deployment differ are singled out.
    ServerSettings,
    /// Measurements that have no column.
    UnusedFigures,
    /// A table's unknown columns, which are stored but not analysed.
    OwnColumns,
    /// A table's columns that look like measurements, and were not read as any.
    UnreadMeasurements,
    /// A table's unknown columns in which rows differ that are otherwise repeats.
    FalseRepeats,
    /// What a table says of how its runs went, where that is neither a success nor a failure.
    UnknownOutcomes,
    /// The tables of a document or a workbook that hold no results.
    OtherTables,
    /// A table's columns that are named like computed ones, and do not replace them.
    ComputedColumns,
    /// Keys that one JSON object gives two values.
    RepeatedKeys,
    /// Fields that give different values for one factor of the GPU count.
    GpuConflict,
    /// Fields that may add GPUs, in a report that does not state how many there are.
    GpuDoubt,
    /// A whole sentence, which names no field.
    Caveat(&'static str),
}

/// One message about a file. It names fields but not settings' values, which may be secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    topic: Topic,
    names: BTreeSet<String>,
    /// For [`Topic::ServerSettings`], a hash of each setting's value, by its name and a hash of its
    /// deployment. `names` then holds the settings that had several values in one deployment.
    value_hashes: BTreeMap<(String, u64), u64>,
}

impl Warning {
    /// Returns what the warning is about.
    pub fn topic(&self) -> Topic {
        self.topic
    }

    /// Whether the warning can change no answer. Nearly every report has figures without a column,
    /// for example.
    pub fn is_minor(&self) -> bool {
        self.topic == Topic::UnusedFigures
            || (self.topic == Topic::ServerSettings && self.names.is_empty())
    }

    /// Words it for the dashboard, whose form for a table's columns takes the place of `--column`.
    pub fn without_flags(&self) -> String {
        let text = self.to_string();
        match text.rsplit_once(", import it with --column") {
            Some((start, _)) => format!("{start}, choose its meaning under Columns"),
            None => text,
        }
    }

    /// Adds the fields that another file's warning on the same topic names.
    pub fn join(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
        for (setting, &value) in &other.value_hashes {
            self.compare(setting.clone(), value);
        }
    }

    fn compare(&mut self, setting: (String, u64), value: u64) {
        match self.value_hashes.get(&setting) {
            Some(&earlier) if earlier != value => _ = self.names.insert(setting.0),
            _ => _ = self.value_hashes.insert(setting, value),
        }
    }
}

fn list(names: &BTreeSet<String>, most: usize) -> String {
    let shown = |name: &String| {
        let start = name.chars().take(LONGEST_NAME);
        start.map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
    };
    let list = names.iter().take(most).map(shown).collect::<Vec<String>>().join(", ");
    match names.len().saturating_sub(most) {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.topic {
            Topic::UnusedSettings => write!(
                f,
                "these settings were left out: {}. Runs that differ only in them count as repeats, \
                 so give such runs different versions",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::ServerSettings if self.names.is_empty() => {
                let names = self.value_hashes.keys().map(|(name, _)| name.clone()).collect();
                write!(
                    f,
                    "these settings of the server were left out, and no two of these runs differ \
                     in them alone: {}",
                    list(&names, MOST_FIGURES_NAMED)
                )
            }
            Topic::ServerSettings => write!(
                f,
                "some runs count as repeats although their servers differ in {}. If that changes \
                 their speed, give them different versions",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::UnusedFigures => write!(
                f,
                "these figures have no column and were left out: {}",
                list(&self.names, MOST_FIGURES_NAMED)
            ),
            Topic::OwnColumns => write!(
                f,
                "these columns are unknown: {}. They are kept, but count as neither measurements \
                 nor settings. If one is either, import it with --column 'HEADING=COLUMN'",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::UnreadMeasurements => write!(
                f,
                "these columns look like measurements, but no answer uses them: {}. They are kept. \
                 If one holds a known column, import it with --column 'HEADING=COLUMN:UNIT'",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::FalseRepeats => write!(
                f,
                "some rows count as repeats of one run although they differ in {}. If such a column \
                 is a setting, import it with --column 'HEADING=other_settings'",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::UnknownOutcomes => write!(
                f,
                "these runs count as having worked, because it is not clear what the table says of \
                 them: {}. If they did not, write failed there",
                list(&self.names, MOST_FIGURES_NAMED)
            ),
            Topic::OtherTables => write!(
                f,
                "these tables were left out, because their headings name no measurement that is \
                 known: {}. To read one, name its columns with --column",
                list(&self.names, MOST_FIGURES_NAMED)
            ),
            Topic::ComputedColumns => write!(
                f,
                "servescope computes these columns itself: {}. The file's values are kept and \
                 exported, but no answer or chart uses them. To name a deployment or a workload, \
                 use version or workload_detail",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::RepeatedKeys => write!(
                f,
                "these keys have two values in one object, and only the last was read: {}",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::GpuConflict => write!(
                f,
                "these fields disagree, so no GPU count is taken from them: {}. Correct them, or \
                 import such runs with --set gpus=…",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::GpuDoubt => write!(
                f,
                "the GPU count is unknown, because these settings may change it: {}. Import such \
                 runs with --set gpus=…",
                list(&self.names, MOST_SETTINGS_NAMED)
            ),
            Topic::Caveat(sentence) => f.write_str(sentence),
        }
    }
}

/// A file's warnings so far, one for each topic.
#[derive(Debug, Default)]
pub(super) struct Warnings(pub Vec<Warning>);

impl Warnings {
    fn on(&mut self, topic: Topic) -> &mut Warning {
        let place = self.0.iter().position(|warning| warning.topic == topic).unwrap_or_else(|| {
            self.0.push(Warning { topic, names: BTreeSet::new(), value_hashes: BTreeMap::new() });
            self.0.len() - 1
        });
        &mut self.0[place]
    }

    pub fn name(&mut self, topic: Topic, field: impl Into<String>) {
        self.on(topic).names.insert(field.into());
    }

    /// `deployment` is whatever tells the server apart from others in the table.
    pub fn server_setting(&mut self, deployment: &str, name: &str, value: &str) {
        let [deployment, value] = [deployment, value].map(|text| FxBuildHasher.hash_one(text));
        self.on(Topic::ServerSettings).compare((name.to_owned(), deployment), value);
    }

    pub fn caveat(&mut self, sentence: &'static str) {
        self.on(Topic::Caveat(sentence));
    }

    pub fn extend(&mut self, other: Self) {
        other.0.into_iter().for_each(|warning| self.on(warning.topic).join(&warning));
    }
}
