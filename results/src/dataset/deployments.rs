//! Finds the deployments in a table, and gives each the shortest name that tells it apart.

use super::Dataset;
use crate::model::names::slug;
use crate::model::schema::{Field, Role};
use crate::model::settings;
use crate::model::table::{Column, Groups, Row, RowId, Table, Value, group_by};

const SEPARATOR: &str = " · ";

/// The settings that say most about a deployment name it first.
const TELLING_SETTINGS: [Field; 7] = [
    Field::Precision,
    Field::Tp,
    Field::Disaggregated,
    Field::AttentionDp,
    Field::Pcp,
    Field::Gpus,
    Field::SpecDecoding,
];

#[derive(Debug)]
pub(super) struct Deployments {
    groups: Groups,
    /// Each deployment's label. No two deployments of one model have the same.
    labels: Vec<String>,
    /// The part of each label that follows the software's name.
    telling_settings: Vec<String>,
    models: Vec<Option<String>>,
    versions_name_their_backends: bool,
}

impl Deployments {
    pub fn of(table: &Table) -> Self {
        let fields = Field::with_role(Role::Identity).chain(Field::with_role(Role::Setting));
        let groups = Groups::by(table.len(), fields.map(|field| table.column(field)));
        let rows: Vec<Row> = groups.first_rows().iter().map(|&row| table.row(row)).collect();
        let software: Vec<String> = rows.iter().map(|&row| software_name(row)).collect();

        let others = Field::with_role(Role::Setting).filter(|f| !TELLING_SETTINGS.contains(f));
        // Last, for those that differ only in a backend that their version hid.
        let settings: Vec<Field> =
            TELLING_SETTINGS.into_iter().chain(others).chain([Field::Backend]).collect();
        let namesakes = group_by(0..rows.len(), |&id| (rows[id].text(Field::Model), &software[id]));
        let mut telling_settings = vec![String::new(); rows.len()];
        for ids in namesakes {
            tell_apart(table, &rows, ids, &settings, &mut telling_settings);
        }
        let labels =
            software.into_iter().zip(&telling_settings).map(|(name, rest)| name + rest).collect();
        let models = rows.iter().map(|row| row.text(Field::Model).map(str::to_owned)).collect();
        let versions_name_their_backends = rows.iter().all(|&row| unnamed_backend(row).is_none());
        Self { groups, labels, telling_settings, models, versions_name_their_backends }
    }

    #[inline]
    pub fn id(&self, row: RowId) -> u32 {
        self.groups.id(row)
    }

    pub fn label(&self, row: RowId) -> &str {
        &self.labels[self.id(row) as usize]
    }

    pub fn telling_settings(&self, row: RowId) -> &str {
        &self.telling_settings[self.id(row) as usize]
    }

    /// The full names, which begin with the model.
    pub fn names(&self) -> Column {
        let full_name = |(model, label): (&Option<String>, &String)| match model {
            Some(model) => format!("{model}{SEPARATOR}{label}"),
            None => label.clone(),
        };
        self.groups.named(self.models.iter().zip(&self.labels).map(full_name)).into()
    }
}

/// Older files lack two columns whose values follow from others. Filling them in keeps an old row
/// and a new one of the same server in one deployment.
pub(super) fn fill_implied_settings(table: &mut Table) {
    if !table.column(Field::DecodeGpus).is_empty() {
        let is_disaggregated = |row: Row| {
            let has_gpus = |field| row.number(field).is_some_and(|count| count > 0.0);
            let is_split = has_gpus(Field::PrefillGpus) && has_gpus(Field::DecodeGpus);
            (is_split || row.is_set(Field::Disaggregated)).then_some(true)
        };
        let flags = Column::Flag(table.rows().map(is_disaggregated).collect());
        table.set(Field::Disaggregated, flags.or_empty());
    }
    if !table.column(Field::Dp).is_empty() {
        let attention_dp = |row: Row| {
            let one_replica = row.number(Field::Tp)? * row.number(Field::Pp).unwrap_or(1.0);
            let adds_no_gpus = row.number(Field::Gpus) == Some(one_replica)
                && row.text(Field::Backend) == Some("sglang");
            row.number(Field::Dp).filter(|&dp| dp > 1.0 && adds_no_gpus)
        };
        let ranks = table.rows().map(|row| row.number(Field::AttentionDp).or(attention_dp(row)));
        let ranks = Column::Integer(ranks.map(|ranks| ranks.map(|n| n as i64)).collect());
        table.set(Field::AttentionDp, ranks.or_empty());
    }
}

/// Returns "H200 · vLLM-0.24.0".
fn software_name(row: Row) -> String {
    let mut parts = parts_before_version(row);
    parts.extend(row.text(Field::Version));
    if parts.is_empty() { "Unnamed deployment".to_owned() } else { parts.join(SEPARATOR) }
}

/// Returns the accelerator and the backend. The backend is left out where the version names it.
fn parts_before_version(row: Row<'_>) -> Vec<&str> {
    [row.text(Field::Accelerator), unnamed_backend(row)].into_iter().flatten().collect()
}

fn unnamed_backend(row: Row<'_>) -> Option<&str> {
    let version = row.text(Field::Version);
    let named_by_version =
        |backend: &&str| version.is_some_and(|v| slug(v).contains(&slug(backend)));
    row.text(Field::Backend).filter(|backend| !named_by_version(backend))
}

impl Dataset {
    /// Whether every row's backend can be told from its version, as in `vLLM-0.24.0`.
    pub fn versions_name_their_backends(&self) -> bool {
        self.deployments.versions_name_their_backends
    }

    /// Returns the deployment's label without its version, to name it across versions. A label that
    /// begins with its version is returned whole.
    pub fn label_without_version(&self, row: RowId) -> String {
        match &parts_before_version(self.row(row))[..] {
            [] => self.deployment_label(row).to_owned(),
            parts => parts.join(SEPARATOR) + self.telling_settings(row),
        }
    }

    /// Whether [`label_without_version`](Self::label_without_version) has only one part, such as
    /// the accelerator.
    pub fn label_without_version_is_bare(&self, row: RowId) -> bool {
        parts_before_version(self.row(row)).len() <= 1 && self.telling_settings(row).is_empty()
    }
}

/// Appends each setting that splits these namesakes further, until none are left.
fn tell_apart(
    table: &Table,
    rows: &[Row],
    ids: Vec<usize>,
    settings: &[Field],
    telling_settings: &mut [String],
) {
    let mut alike = vec![ids];
    for &field in settings {
        alike.retain(|ids| ids.len() > 1);
        let column = table.column(field);
        let split: Vec<Vec<usize>> = alike
            .iter()
            .flat_map(|ids| group_by(ids.iter().copied(), |&id| column.identity(rows[id].id)))
            .collect();
        if split.len() > alike.len() {
            for ids in &alike {
                let values = Vec::from_iter(ids.iter().map(|&id| rows[id].value(field)));
                for (&id, setting) in ids.iter().zip(describe_settings(field, &values)) {
                    if let Some(setting) = setting {
                        telling_settings[id] += &format!("{SEPARATOR}{setting}");
                    }
                }
            }
        }
        alike = split;
    }
}

/// One setting of each of several namesakes. Of a list of settings, only those that differ are named.
fn describe_settings(field: Field, values: &[Value]) -> Vec<Option<String>> {
    if field == Field::OtherSettings {
        return settings::other::differences(&Vec::from_iter(values.iter().map(Value::to_string)));
    }
    values.iter().map(|value| describe_setting(field, value)).collect()
}

fn describe_setting(field: Field, value: &Value) -> Option<String> {
    Some(match (field, value) {
        (_, Value::Null) => return None,
        (Field::Precision | Field::ModelId | Field::RequestType, _) => value.to_string(),
        (Field::Tp | Field::Pp | Field::Dp | Field::Ep | Field::Pcp, _) => {
            format!("{}{value}", field.label())
        }
        (Field::AttentionDp, _) => format!("attention DP{value}"),
        (Field::Disaggregated, Value::Flag(true)) => "disaggregated".to_owned(),
        (Field::GpusUnknown, Value::Flag(true)) => "several workers".to_owned(),
        (Field::Gpus, Value::Integer(1)) => "1 GPU".to_owned(),
        (Field::Gpus, _) => format!("{value} GPUs"),
        (Field::SpecDecoding, _) => format!("spec {value}"),
        _ => format!("{}={value}", field.key()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::config::Config;
    use crate::model::table::Record;

    #[test]
    fn a_label_loses_its_version_and_nothing_that_resembles_it() {
        let run = |accelerator: &str, gpus| {
            let software =
                Record::default().with(Field::Accelerator, accelerator).with(Field::Version, "8");
            software.with(Field::Gpus, gpus)
        };
        let rows = [run("H200", 8), run("H200", 4), run("B200", 8)];
        let dataset = Dataset::new(Table::from_records(&rows), Config::default());
        assert_eq!(dataset.deployment_label(0), "H200 · 8 · 8 GPUs");
        assert_eq!([0, 2].map(|row| dataset.label_without_version(row)), ["H200 · 8 GPUs", "B200"]);
        assert_eq!([0, 2].map(|row| dataset.label_without_version_is_bare(row)), [false, true]);
    }
}
