//! Gives one label to a version that the results spell in several ways.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Dataset;
use crate::dataset::config::Config;
use crate::dataset::versions;
use crate::model::schema::Field;
use crate::model::table::{Groups, Table, group_by};

/// For each spelling that was replaced, the labels that replaced it. There may be several, because
/// two backends can share a version number.
pub(super) type Replacements = BTreeMap<String, Vec<String>>;

/// The label that stays is one that `[reruns]` names, or else the longest, which says the most.
pub(super) fn unify(table: &mut Table, config: &Config) -> Replacements {
    let groups = Groups::by(table.len(), [Field::Backend, Field::Version].map(|f| table.column(f)));
    let texts = |field| {
        let text = |&row: &u32| table.row(row).text(field).unwrap_or_default();
        Vec::from_iter(groups.first_rows().iter().map(text))
    };
    let (backends, mut labels) = (texts(Field::Backend), texts(Field::Version));
    let numbered = (0..labels.len())
        .filter_map(|at| Some((at, (backends[at], versions::identity(backends[at], labels[at])?))));

    let mut replacements = Replacements::new();
    for spellings in group_by(numbered, |(_, version)| version.clone()) {
        let preference = |&label: &&str| {
            let is_rerun = config.original_version(label) != label;
            (config.reruns.contains_key(label), is_rerun, label.len(), Reverse(label.to_owned()))
        };
        let kept = spellings.iter().map(|&(at, _)| labels[at]).max_by_key(preference);
        let kept = kept.expect("no group is empty");
        for (at, _) in spellings {
            let replaced = std::mem::replace(&mut labels[at], kept);
            if replaced != kept {
                replacements.entry(replaced.to_owned()).or_default().push(kept.to_owned());
            }
        }
    }
    if !replacements.is_empty() {
        let column = groups.named(labels).into();
        table.set(Field::Version, column);
    }
    replacements
}

impl Dataset {
    /// The labels that a version goes by here: itself, and any spelling that replaced it.
    pub(crate) fn version_labels<'a>(&'a self, label: &'a str) -> impl Iterator<Item = &'a str> {
        let replacements = self.version_replacements.get(label).into_iter().flatten();
        replacements.map(String::as_str).chain([label])
    }

    /// Whether `label` is the version `asked` for, under another spelling or as a declared rerun.
    pub(crate) fn is_same_version(&self, label: &str, asked: &str) -> bool {
        let original = self.config.original_version(label);
        self.version_labels(asked).any(|asked| self.config.original_version(asked) == original)
    }
}
