//! What a file holds that did not become a column, and other things that its owner should know.

use std::collections::BTreeSet;
use std::fmt;

const MOST_SETTINGS_NAMED: usize = 30;
const MOST_FIGURES_NAMED: usize = 10;
const LONGEST_NAME: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topic {
    /// Fields that may tell runs apart, and were left out.
    UnusedSettings,
    /// Measurements that have no column.
    UnusedFigures,
    /// A table's unknown columns, which are stored but not analysed.
    OwnColumns,
    /// A whole sentence, which names no field.
    Caveat(&'static str),
}

/// One message about a file. It names fields but never their values, which may be secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    topic: Topic,
    names: BTreeSet<String>,
}

impl Warning {
    pub fn topic(&self) -> Topic {
        self.topic
    }

    /// Nearly every report has figures without a column, and leaving them out changes no answer.
    pub fn is_minor(&self) -> bool {
        self.topic == Topic::UnusedFigures
    }

    /// Adds the fields that another file's warning on the same topic names.
    pub fn join(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
    }

    fn list(&self, most: usize) -> String {
        let shown = |name: &String| {
            let start = name.chars().take(LONGEST_NAME);
            start.map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
        };
        let list = self.names.iter().take(most).map(shown).collect::<Vec<String>>().join(", ");
        match self.names.len().saturating_sub(most) {
            0 => list,
            more => format!("{list} and {more} more"),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.topic {
            Topic::UnusedSettings => write!(
                f,
                "these settings were left out: {}. Runs that differ only in them count as repeats, \
                 so give such runs different versions",
                self.list(MOST_SETTINGS_NAMED)
            ),
            Topic::UnusedFigures => write!(
                f,
                "these figures have no column and were left out: {}",
                self.list(MOST_FIGURES_NAMED)
            ),
            Topic::OwnColumns => write!(
                f,
                "these columns are unknown: {}. They are kept, but count as neither measurements \
                 nor settings. If one is either, give it the name of a known column",
                self.list(MOST_SETTINGS_NAMED)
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
            self.0.push(Warning { topic, names: BTreeSet::new() });
            self.0.len() - 1
        });
        &mut self.0[place]
    }

    pub fn name(&mut self, topic: Topic, field: impl Into<String>) {
        self.on(topic).names.insert(field.into());
    }

    pub fn caveat(&mut self, sentence: &'static str) {
        self.on(Topic::Caveat(sentence));
    }

    pub fn extend(&mut self, other: Self) {
        other.0.into_iter().for_each(|warning| self.on(warning.topic).names.extend(warning.names));
    }
}
