//! Selects rows by their values: any of a column's values, in every column named.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::dataset::{Dataset, UnknownColumn};
use crate::model::names;
use crate::model::schema::Field;
use crate::model::table::{Labels, RowId, Value};

/// The wanted values by column key. The empty value stands for rows that have none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Filter(BTreeMap<String, BTreeSet<String>>);

/// A filter that names something the results don't have.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FilterError {
    /// The results have no such column.
    #[error(transparent)]
    Column(#[from] UnknownColumn),
    /// The column exists, but no row has the value.
    #[error("no row has {column} {value:?}{}", names::suggest(.nearest))]
    Value {
        /// The column's key.
        column: String,
        /// The value that was asked for.
        value: String,
        /// The values that may have been meant.
        nearest: Vec<String>,
    },
}

impl Filter {
    /// Whether the filter names no column, and so matches every row.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Lists the keys of the columns that the filter names.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Lists the values that are wanted in a column.
    pub fn values(&self, column: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(column).into_iter().flatten().map(String::as_str)
    }

    /// Lists each column with each of its wanted values.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.columns().flat_map(|column| self.values(column).map(move |value| (column, value)))
    }

    /// Whether the filter names this value in this column.
    pub fn contains(&self, column: &str, value: &str) -> bool {
        self.0.get(column).is_some_and(|values| values.contains(value))
    }

    /// Wants this value in the column, besides any that are wanted already.
    pub fn add(&mut self, column: &str, value: &str) {
        self.0.entry(column.to_owned()).or_default().insert(value.to_owned());
    }

    /// Stops wanting this value. If it was the column's last, the column is no longer filtered.
    pub fn remove(&mut self, column: &str, value: &str) {
        if let Some(values) = self.0.get_mut(column) {
            values.remove(value);
            if values.is_empty() {
                self.clear(column);
            }
        }
    }

    /// Stops filtering by this column.
    pub fn clear(&mut self, column: &str) {
        self.0.remove(column);
    }

    /// Returns the filter with only this value wanted in the column.
    #[must_use]
    pub fn only(mut self, column: &str, value: &str) -> Self {
        self.clear(column);
        self.add(column, value);
        self
    }

    /// Returns the filter without its condition on this column.
    #[must_use]
    pub fn without(mut self, column: &str) -> Self {
        self.clear(column);
        self
    }

    /// Returns the matching rows, in order. A column or value that the results lack matches no row.
    pub fn rows(&self, dataset: &Dataset) -> Vec<RowId> {
        let mut rows: Vec<RowId> = dataset.table().row_ids().collect();
        for column in self.columns() {
            let Ok(labels) = dataset.labels(column) else { return Vec::new() };
            let wanted = self.wanted_codes(dataset, column, &labels);
            rows.retain(|&row| wanted[labels.code(row) as usize]);
        }
        rows
    }

    fn wanted_codes(&self, dataset: &Dataset, column: &str, labels: &Labels) -> Vec<bool> {
        let values = BTreeSet::from_iter(
            self.values(column).flat_map(|value| spellings(dataset, column, value)),
        );
        labels.names().iter().map(|name| values.contains(name)).collect()
    }

    /// Returns each column and value that the results don't have.
    pub fn mistakes(&self, dataset: &Dataset) -> Vec<FilterError> {
        let mut mistakes = Vec::new();
        for column in self.columns() {
            let labels = match dataset.labels(column) {
                Ok(labels) => labels,
                Err(unknown) => {
                    mistakes.push(unknown.into());
                    continue;
                }
            };
            for value in self.values(column) {
                if !spellings(dataset, column, value)
                    .iter()
                    .any(|name| labels.names().contains(name))
                {
                    mistakes.push(FilterError::Value {
                        column: column.to_owned(),
                        value: value.to_owned(),
                        nearest: names::nearest(value, labels.names().iter().map(String::as_str)),
                    });
                }
            }
        }
        mistakes
    }

    /// Explains a filter that matches nothing. Returns the columns whose removal alone would bring
    /// rows back, or all of them if no single one would.
    pub fn culprits(&self, dataset: &Dataset) -> Vec<String> {
        let helps = |column: &&str| !self.clone().without(column).rows(dataset).is_empty();
        let culprits: Vec<String> = self.columns().filter(helps).map(str::to_owned).collect();
        if culprits.is_empty() { self.columns().map(str::to_owned).collect() } else { culprits }
    }

    /// Words the filter for people: "version = a or b, tp = 8".
    pub fn describe(&self) -> String {
        let describe = |column| {
            let shown = |value| if str::is_empty(value) { "(none)" } else { value };
            format!(
                "{column} = {}",
                self.values(column).map(shown).collect::<Vec<_>>().join(" or ")
            )
        };
        self.columns().map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// The labels that a value stands for. Only a version can have several, and never none.
pub(crate) fn spellings(dataset: &Dataset, column: &str, value: &str) -> Vec<String> {
    if column == Field::Version.key() {
        return dataset.version_labels(value).map(str::to_owned).collect();
    }
    vec![spelling(dataset, column, value)]
}

/// How the column's labels spell a value: `8.0` is `8`, `true` is `yes`, a checkpoint its model.
fn spelling(dataset: &Dataset, column: &str, value: &str) -> String {
    if let Some(usual) = crate::model::spellings::of(column)
        && let Ok(labels) = dataset.labels(column)
    {
        let wanted = usual(value);
        return labels
            .names()
            .iter()
            .find(|name| usual(name) == wanted)
            .map_or(value, String::as_str)
            .to_owned();
    }
    if column == Field::Model.key() {
        return dataset.config().model_name(value).to_owned();
    }
    let kind = dataset.column(column).ok().and_then(|column| column.kind());
    kind.and_then(|kind| Value::parse(value, kind)).map_or(value.to_owned(), |v| v.to_string())
}

impl<C: AsRef<str>, V: AsRef<str>> FromIterator<(C, V)> for Filter {
    fn from_iter<I: IntoIterator<Item = (C, V)>>(pairs: I) -> Self {
        let mut filter = Self::default();
        pairs.into_iter().for_each(|(column, value)| filter.add(column.as_ref(), value.as_ref()));
        filter
    }
}

/// Takes a value or a list per column: `{ version = "a", concurrency = [50, 100] }`.
impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde_json::Value as Json;
        let mut filter = Self::default();
        for (column, wanted) in BTreeMap::<String, Json>::deserialize(deserializer)? {
            let values = wanted.as_array().map_or(std::slice::from_ref(&wanted), Vec::as_slice);
            let bad = || de::Error::custom(format!("{column} needs a value or a list of values"));
            for value in values {
                match value {
                    Json::String(text) => filter.add(&column, text),
                    Json::Number(_) | Json::Bool(_) => filter.add(&column, &value.to_string()),
                    _ => return Err(bad()),
                }
            }
            if values.is_empty() {
                return Err(bad());
            }
        }
        Ok(filter)
    }
}
