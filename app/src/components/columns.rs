//! Columns and their values as the options of a list: each is a key with its label.

use servescope_results::model::format;
use servescope_results::model::names::natural_order;
use servescope_results::{Dataset, Field, Filter};

/// A known column's label, or the name of a column that the user added.
pub fn column_label(key: &str) -> String {
    Field::from_key(key).map_or(key, |field| field.label()).to_owned()
}

/// A column's value as it is shown. The empty value stands for a missing one.
pub fn value_label(value: &str) -> String {
    format::or_not_recorded(value).to_owned()
}

/// What a filter asks of a column: its values, and then conditions such as ">= 64".
pub fn chosen_in(filter: &Filter, column: &str) -> Vec<String> {
    let conditions = filter.conditions().filter(|condition| condition.column == column);
    let conditions = conditions.map(|condition| {
        format!("{} {}", condition.relation.symbol(), value_label(&condition.value))
    });
    filter.values(column).map(value_label).chain(conditions).collect()
}

/// The metrics that have values, and `chosen` in any case, sorted by label.
pub fn metric_options(dataset: &Dataset, chosen: Option<Field>) -> Vec<(String, String)> {
    let is_offered =
        |&field: &Field| Some(field) == chosen || !dataset.table().column(field).is_empty();
    let mut fields: Vec<Field> = Field::plottable().filter(is_offered).collect();
    fields.sort_by(|a, b| natural_order(a.label(), b.label()));
    fields.into_iter().map(|field| (field.key().to_owned(), field.label().to_owned())).collect()
}

/// The columns that have values: descriptions first, then measurements. Those that only programs
/// can read are left out.
pub fn dimensions(dataset: &Dataset) -> Vec<(String, String)> {
    let filled = dataset
        .column_keys()
        .filter(|key| {
            !matches!(
                Field::from_key(key),
                Some(Field::QualityMarks | Field::QualityFingerprints | Field::MixClasses)
            )
        })
        .filter(|key| dataset.column(key).is_ok_and(|column| !column.is_empty()));
    let mut columns: Vec<_> = filled.map(|key| (key.to_owned(), column_label(key))).collect();
    columns.sort_by_key(|(key, label)| (is_metric(key), label.to_lowercase()));
    columns
}

/// The columns that describe a run rather than measure it, and `chosen` in any case.
pub fn groupings(dataset: &Dataset, chosen: &str) -> Vec<(String, String)> {
    let mut columns = dimensions(dataset);
    columns.retain(|(key, _)| !is_metric(key));
    if columns.iter().all(|(key, _)| key != chosen) {
        columns.push((chosen.to_owned(), column_label(chosen)));
    }
    columns
}

fn is_metric(key: &str) -> bool {
    Field::from_key(key).is_some_and(Field::is_metric)
}
