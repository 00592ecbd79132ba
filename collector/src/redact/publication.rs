//! Rows and settings as a site may show them.
//!
//! Hiding must not change an answer. So a value is replaced by the same text wherever it stands,
//! values that differ stay different, and a value with nothing to hide stays as it is.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use servescope_results::model::names::{natural_order, slug};
use servescope_results::model::schema::Kind;
use servescope_results::model::table::{Column, Labels};
use servescope_results::{Config, Dataset, Field, Row, RowId, Table};

use super::text::{self, Origin};
use super::{HIDDEN, columns, config, keys};

/// Free text, where two values that become one are no loss.
const FREE_TEXT: [Field; 3] = [Field::ErrorSummary, Field::DeploymentFailure, Field::Notes];
/// How the folders above a model look in a `pair_id`.
const FOLDERS_IN_SLUGS: [&str; 4] = ["home", "users", "root", "mnt"];

pub struct Publication {
    /// The chosen rows, in their order.
    pub table: Table,
    pub config: Config,
    /// The columns in which something was hidden, by their published names.
    pub changed_columns: Vec<String>,
    /// Whether anything in the configuration was hidden or left out.
    pub hides_settings: bool,
    renames: Renames,
}

impl Publication {
    pub fn new(dataset: &Dataset, rows: &[RowId]) -> Self {
        let mut chosen = dataset.stored().take(rows);
        // A short answer can be found again from its hash.
        chosen
            .insert(Field::QualityFingerprints.key(), Column::Empty)
            .expect("any column may be empty");
        let texts: BTreeMap<&str, Labels> = chosen
            .stored_columns()
            .filter_map(|(name, column)| Some((name, as_text(name, column, &chosen)?)))
            .collect();
        let renames = Renames::new(&chosen, &texts, dataset.config());

        let (mut table, mut changed_columns) = (Table::with_len(chosen.len()), Vec::new());
        for (name, column) in chosen.stored_columns() {
            let published_name = renames.heading(name);
            let labels = texts.get(name);
            let published = labels.map(|labels| match Field::from_key(name) {
                Some(Field::PairId) => pair_ids(&chosen, &renames),
                _ => renames.labels(name, labels),
            });
            if published_name != name || published.as_ref() != labels {
                changed_columns.push(published_name.to_owned());
            }
            let column = published.map_or_else(|| column.clone(), Column::from);
            table.insert(published_name, column).expect("each column keeps its kind");
        }
        let config = config::publishable(dataset, rows, &table, &renames);
        let hides_settings = config != *dataset.config();
        Self { table, config, changed_columns, hides_settings, renames }
    }

    /// Gives profiles the run ids under which their rows are published. They hold no other text.
    pub fn profiles(&self, mut profiles: Table) -> Table {
        if let Column::Text(run_ids) = profiles.column(Field::RunId) {
            let run_ids = self.renames.labels(Field::RunId.key(), run_ids);
            profiles.insert(Field::RunId.key(), run_ids.into()).expect("run ids are text");
        }
        profiles
    }
}

/// The name under which a file of results is published. The folders above it are left out.
pub fn file_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().map(|extension| format!(".{}", extension.display()));
    text::clean(&stem, Origin::Results) + &extension.unwrap_or_default()
}

/// A column that holds text, or may hide some, with only the values that its rows use. A data
/// frame that was filtered before it was saved still lists the others.
fn as_text(name: &str, column: &Column, table: &Table) -> Option<Labels> {
    let is_key = |row| columns::is_key(name, &column.value(row).to_string());
    let may_hold_text = match column {
        Column::Text(_) | Column::Other(_) => true,
        // A key may have been all digits.
        Column::Integer(_) => Field::from_key(name).is_none() && table.row_ids().any(is_key),
        _ => false,
    };
    match may_hold_text.then(|| column.convert(table.len(), Kind::Text))? {
        Ok(Column::Text(labels)) => Some(labels.take(&Vec::from_iter(table.row_ids()))),
        _ => Some(Labels::from_indices(table.row_ids().map(|_| 0), [""])),
    }
}

/// A `pair_id` spells out the model's whole path, in a form that no longer looks like one.
fn pair_ids(table: &Table, renames: &Renames) -> Labels {
    let published = |row: Row<'_>, field: Field| {
        renames.value(field.key(), row.text(field).unwrap_or_default()).to_owned()
    };
    let pair_id = |row: Row| {
        let is_renamed = |field| published(row, field) != row.text(field).unwrap_or_default();
        let stored = published(row, Field::PairId);
        let is_private =
            [Field::Model, Field::ModelId, Field::Accelerator].into_iter().any(is_renamed)
                || stored.split('_').next().is_some_and(|word| FOLDERS_IN_SLUGS.contains(&word));
        match is_private && !stored.is_empty() {
            true => [Field::Model, Field::Accelerator]
                .map(|field| slug(&published(row, field)))
                .join("__"),
            false => stored,
        }
    };
    Labels::from_indices(table.row_ids(), table.rows().map(pair_id))
}

/// What each private value and heading is published as.
pub(super) struct Renames {
    by_column: HashMap<String, HashMap<String, String>>,
    headings: HashMap<String, String>,
}

/// A checkpoint is known by `model` in one row and by `model_id` in another, so these share names.
fn namespace(column: &str) -> &str {
    if column == Field::ModelId.key() { Field::Model.key() } else { column }
}

impl Renames {
    fn new(table: &Table, texts: &BTreeMap<&str, Labels>, config: &Config) -> Self {
        let stored = texts.iter().flat_map(|(&column, labels)| {
            labels.names().iter().map(move |value| (column, value.as_str()))
        });
        let configured = config::names(config).map(|(field, name)| (field.key(), name));
        let mut values: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (column, value) in stored.chain(configured) {
            values.entry(namespace(column)).or_default().insert(value);
        }
        let keys = named_keys(&values);
        let by_column = values.iter().map(|(&column, values)| {
            let clean = |value: &str| without_keys(&columns::clean(column, value), &keys);
            let is_free = Field::from_key(column).is_some_and(|field| FREE_TEXT.contains(&field));
            (column.to_owned(), replacements(values, clean, !is_free))
        });
        let headings = table.stored_columns().map(|(name, _)| name).collect();
        Self {
            by_column: by_column.collect(),
            headings: replacements(&headings, |name| text::clean(name, Origin::Results), true),
        }
    }

    pub fn heading<'a>(&'a self, column: &'a str) -> &'a str {
        self.headings.get(column).map_or(column, String::as_str)
    }

    pub fn value<'a>(&'a self, column: &str, value: &'a str) -> &'a str {
        let renamed = self.by_column.get(namespace(column)).and_then(|values| values.get(value));
        renamed.map_or(value, String::as_str)
    }

    fn labels(&self, column: &str, labels: &Labels) -> Labels {
        labels.rename(|value| self.value(column, value))
    }
}

/// The keys that some column names as such. Another column may repeat one without saying so.
fn named_keys<'a>(values: &BTreeMap<&str, BTreeSet<&'a str>>) -> HashSet<&'a str> {
    let mut keys = HashSet::new();
    for (column, values) in values {
        for &value in values {
            keys.extend(keys::named_in(value));
            // A column named `key` may just as well hold a run's name.
            let is_key = columns::is_key(column, value) && !super::names::is_everyday_word(column);
            keys.extend(is_key.then_some(value));
        }
    }
    keys.retain(|key| keys::may_be_key(key));
    keys
}

fn without_keys(text: &str, keys: &HashSet<&str>) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    let found = words.chain(text.split_whitespace()).filter(|word| keys.contains(word));
    found.fold(text.to_owned(), |text, key| text.replace(key, HIDDEN))
}

/// The values that cleaning changes, each with its replacement. To keep values apart, those that
/// would become the same are numbered. A hash would do that too, but an address could be found by it.
fn replacements(
    values: &BTreeSet<&str>,
    clean: impl Fn(&str) -> String,
    keeps_apart: bool,
) -> HashMap<String, String> {
    let (kept, mut changed): (Vec<_>, Vec<_>) = values
        .iter()
        .map(|&value| (value, clean(value)))
        .partition(|(value, cleaned)| value == cleaned);
    changed.sort_by(|(one, _), (other, _)| natural_order(one, other));
    let mut taken: HashSet<String> = kept.into_iter().map(|(_, cleaned)| cleaned).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    let number = |(value, cleaned): (&str, String)| {
        let mut published = cleaned.clone();
        while keeps_apart && !taken.insert(published.clone()) {
            let number = last_numbers.entry(cleaned.clone()).or_insert(1);
            *number += 1;
            published = format!("{cleaned} ({number})");
        }
        (value.to_owned(), published)
    };
    changed.into_iter().map(number).collect()
}
