//! Finds the deployments in a table, and gives each the shortest name that tells it apart.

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
    /// By deployment; distinct within a model.
    labels: Vec<String>,
    models: Vec<Option<String>>,
}

impl Deployments {
    pub fn of(table: &Table) -> Self {
        let fields = Field::with_role(Role::Identity).chain(Field::with_role(Role::Setting));
        let groups = Groups::by(table.len(), fields.map(|field| table.column(field)));
        let rows: Vec<Row> = groups.first_rows().iter().map(|&row| table.row(row)).collect();
        let mut labels: Vec<String> = rows.iter().map(|&row| software_name(row)).collect();

        let others = Field::with_role(Role::Setting).filter(|f| !TELLING_SETTINGS.contains(f));
        // Last, for those that differ only in a backend that their version hid.
        let settings: Vec<Field> =
            TELLING_SETTINGS.into_iter().chain(others).chain([Field::Backend]).collect();
        let namesakes = group_by(0..rows.len(), |&id| (rows[id].text(Field::Model), &labels[id]));
        for ids in namesakes {
            tell_apart(table, &rows, ids, &settings, &mut labels);
        }
        let models = rows.iter().map(|row| row.text(Field::Model).map(str::to_owned)).collect();
        Self { groups, labels, models }
    }

    #[inline]
    pub fn id(&self, row: RowId) -> u32 {
        self.groups.id(row)
    }

    pub fn label(&self, row: RowId) -> &str {
        &self.labels[self.id(row) as usize]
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

/// "H200 · vLLM-0.24.0". The backend is left out where the version names it.
pub(super) fn software_name(row: Row) -> String {
    let version = row.text(Field::Version);
    let named_by_version =
        |backend: &&str| version.is_some_and(|v| slug(v).contains(&slug(backend)));
    let backend = row.text(Field::Backend).filter(|backend| !named_by_version(backend));
    let parts: Vec<&str> =
        [row.text(Field::Accelerator), backend, version].into_iter().flatten().collect();
    if parts.is_empty() { "Unnamed deployment".to_owned() } else { parts.join(SEPARATOR) }
}

/// Appends each setting that splits these namesakes further, until none are left.
fn tell_apart(
    table: &Table,
    rows: &[Row],
    ids: Vec<usize>,
    settings: &[Field],
    labels: &mut [String],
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
                        labels[id] += &format!("{SEPARATOR}{setting}");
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
