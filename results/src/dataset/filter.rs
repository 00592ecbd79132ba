//! Selects rows by their values: any of a column's values, in every column named, and every
//! further condition.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value as Json;

use crate::dataset::condition::{BadCondition, Condition, Relation};
use crate::dataset::{Dataset, UnknownColumn};
use crate::model::names;
use crate::model::period::Period;
use crate::model::schema::Field;
use crate::model::table::{Column, RowId, Value, distinct};

/// Chooses rows. In a column of times, a value may be a day or another [`Period`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// The wanted values by column key. The empty value stands for rows that have none.
    wanted: BTreeMap<String, BTreeSet<String>>,
    conditions: BTreeSet<Condition>,
}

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
    /// A [`Condition`] doesn't suit its column.
    #[error("in {condition}, {remedy}")]
    Condition {
        /// The condition as it was written.
        condition: String,
        /// The column's key.
        column: String,
        /// What is wrong with it.
        remedy: String,
    },
}

impl Filter {
    /// Whether the filter names no column, and so matches every row.
    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.conditions.is_empty()
    }

    /// Lists the keys of the columns that the filter names.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let conditioned = self.conditions.iter().map(|condition| &condition.column);
        distinct(self.wanted.keys().chain(conditioned).map(String::as_str)).into_iter()
    }

    /// Lists the values that are wanted in a column.
    pub fn values(&self, column: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.wanted.get(column).into_iter().flatten().map(String::as_str)
    }

    /// Lists each column with each of its wanted values.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.columns().flat_map(|column| self.values(column).map(move |value| (column, value)))
    }

    /// Whether the filter names this value in this column.
    pub fn contains(&self, column: &str, value: &str) -> bool {
        self.wanted.get(column).is_some_and(|values| values.contains(value))
    }

    /// Wants this value in the column, besides any that are wanted already.
    pub fn add(&mut self, column: &str, value: &str) {
        self.wanted.entry(column.to_owned()).or_default().insert(value.to_owned());
    }

    /// Stops wanting this value. If it was the column's last, the column is no longer filtered.
    pub fn remove(&mut self, column: &str, value: &str) {
        if let Some(values) = self.wanted.get_mut(column) {
            values.remove(value);
            if values.is_empty() {
                self.wanted.remove(column);
            }
        }
    }

    /// Stops filtering by this column.
    pub fn clear(&mut self, column: &str) {
        self.wanted.remove(column);
        self.conditions.retain(|condition| condition.column != column);
    }

    /// Lists the conditions other than equality.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.conditions.iter()
    }

    /// Keeps only the rows that meet this condition too.
    pub fn require(&mut self, condition: Condition) {
        self.conditions.insert(condition);
    }

    /// Removes a column's conditions of one relation.
    pub fn waive(&mut self, column: &str, relation: Relation) {
        self.conditions
            .retain(|condition| (&*condition.column, condition.relation) != (column, relation));
    }

    /// Adds a condition as people write it: `version=0.24` or `started_at>=2026-03-01`.
    pub fn add_written(&mut self, dataset: &Dataset, text: &str) -> Result<(), BadCondition> {
        let equality = text.split_once('=').map(|(column, value)| (column.trim(), value.trim()));
        let equality = equality.filter(|(column, _)| !column.is_empty());
        // A user's own column may have a name such as `ttft<1s`.
        let is_column = equality.is_some_and(|(column, _)| dataset.column(column).is_ok());
        match (text.parse(), equality) {
            (Ok(condition), _) if !is_column => self.require(condition),
            (_, Some((column, value))) => self.add(column, value),
            _ => return Err(BadCondition),
        }
        Ok(())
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
        self.among(dataset, dataset.table().row_ids().collect())
    }

    /// Returns those of `rows` that match.
    pub fn among(&self, dataset: &Dataset, mut rows: Vec<RowId>) -> Vec<RowId> {
        match self.retain(dataset, &mut rows) {
            Ok(()) => rows,
            Err(_) => Vec::new(),
        }
    }

    fn retain(&self, dataset: &Dataset, rows: &mut Vec<RowId>) -> Result<(), FilterError> {
        for column in self.wanted.keys() {
            retain_by_value(dataset, column, &Vec::from_iter(self.values(column)), true, rows)?;
        }
        for condition @ Condition { column, relation, value } in &self.conditions {
            match relation {
                Relation::Not => retain_by_value(dataset, column, &[value], false, rows)?,
                _ => condition.retain_ordered(dataset, rows)?,
            }
        }
        Ok(())
    }

    /// Returns each column and value that the results don't have, and each unsuitable condition.
    pub fn mistakes(&self, dataset: &Dataset) -> Vec<FilterError> {
        let (excluded, ordered): (Vec<_>, Vec<_>) =
            self.conditions().partition(|condition| condition.relation == Relation::Not);
        let excluded =
            excluded.into_iter().map(|condition| (&*condition.column, &*condition.value));
        let values =
            self.pairs().chain(excluded).map(|(column, value)| check_value(dataset, column, value));
        let orders =
            ordered.into_iter().map(|condition| condition.retain_ordered(dataset, &mut Vec::new()));
        let mut mistakes = Vec::from_iter(values.chain(orders).filter_map(Result::err));
        mistakes.dedup();
        mistakes
    }

    /// Explains a filter that matches nothing. Returns the columns whose removal alone would bring
    /// rows back, or all of them if no single one would.
    pub fn culprits(&self, dataset: &Dataset) -> Vec<String> {
        let helps = |column: &&str| !self.clone().without(column).rows(dataset).is_empty();
        let culprits: Vec<String> = self.columns().filter(helps).map(str::to_owned).collect();
        if culprits.is_empty() { self.columns().map(str::to_owned).collect() } else { culprits }
    }

    /// Words the filter for people: "version = a or b, tp = 8, concurrency >= 64".
    pub fn describe(&self) -> String {
        let shown = |value| if str::is_empty(value) { "(none)" } else { value };
        let equalities = self.wanted.keys().map(|column| {
            format!("{column} = {}", Vec::from_iter(self.values(column).map(shown)).join(" or "))
        });
        let conditions = self.conditions().map(|Condition { column, relation, value }| {
            format!("{column} {} {}", relation.symbol(), shown(value))
        });
        Vec::from_iter(equalities.chain(conditions)).join(", ")
    }
}

/// Keeps the rows that have one of the values if those `are_wanted`, and otherwise the rest.
fn retain_by_value(
    dataset: &Dataset,
    column: &str,
    values: &[&str],
    are_wanted: bool,
    rows: &mut Vec<RowId>,
) -> Result<(), UnknownColumn> {
    if let times @ Column::Time(_) = dataset.column(column)? {
        let periods = Vec::from_iter(values.iter().filter_map(|value| Period::parse(value)));
        let is_named = |time| periods.iter().any(|period| period.contains(time));
        rows.retain(|&row| times.time(row).map_or(values.contains(&""), is_named) == are_wanted);
        return Ok(());
    }
    let labels = dataset.labels(column)?;
    let names =
        BTreeSet::from_iter(values.iter().flat_map(|value| spellings(dataset, column, value)));
    let kept = Vec::from_iter(labels.names().iter().map(|name| names.contains(name) == are_wanted));
    rows.retain(|&row| kept[labels.code(row) as usize]);
    Ok(())
}

fn check_value(dataset: &Dataset, column: &str, value: &str) -> Result<(), FilterError> {
    if let (times @ Column::Time(_), Some(period)) = (dataset.column(column)?, Period::parse(value))
        && dataset
            .table()
            .row_ids()
            .filter_map(|row| times.time(row))
            .any(|time| period.contains(time))
    {
        return Ok(());
    }
    let labels = dataset.labels(column)?;
    if spellings(dataset, column, value).iter().any(|name| labels.names().contains(name)) {
        return Ok(());
    }
    Err(FilterError::Value {
        column: column.to_owned(),
        value: value.to_owned(),
        nearest: names::nearest(value, labels.names().iter().map(String::as_str)),
    })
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

/// The key under which a column's wanted values stand among its conditions.
const EQUALS: &str = "=";

/// Writes what [`Deserialize`] reads.
impl Serialize for Filter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let of_column = |column| {
            let wanted = Vec::from_iter(self.values(column));
            let mut relations: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            for condition in self.conditions().filter(|condition| condition.column == column) {
                relations.entry(condition.relation.symbol()).or_default().push(&condition.value);
            }
            if relations.is_empty() {
                return (column, Json::from(wanted));
            }
            relations.extend((!wanted.is_empty()).then_some((EQUALS, wanted)));
            (column, Json::from_iter(relations))
        };
        serializer.collect_map(self.columns().map(of_column))
    }
}

/// Takes a value, a list or some conditions for each column:
/// `{ version = "a", tp = [4, 8], started_at = { ">=" = "2026-03-01" } }`.
impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut filter = Self::default();
        for (column, wanted) in BTreeMap::<String, Json>::deserialize(deserializer)? {
            let bad = || {
                de::Error::custom(format!(
                    "{column} needs a value, a list of values, or conditions such as {{ \">=\" = 8 }}. Put a date in quotes"
                ))
            };
            let relations = match wanted {
                Json::Object(relations) if !relations.is_empty() => Vec::from_iter(relations),
                values => vec![(EQUALS.to_owned(), values)],
            };
            for (symbol, values) in relations {
                let relation = Relation::ALL.into_iter().find(|known| known.symbol() == symbol);
                for value in texts(&values).ok_or_else(bad)? {
                    match relation {
                        Some(relation) => {
                            filter.require(Condition { column: column.clone(), relation, value })
                        }
                        None if symbol == EQUALS => filter.add(&column, &value),
                        None => return Err(bad()),
                    }
                }
            }
        }
        Ok(filter)
    }
}

/// A value, or a list of at least one, as text.
fn texts(values: &Json) -> Option<Vec<String>> {
    let text = |value: &Json| match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
    values.iter().map(text).collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())
}
