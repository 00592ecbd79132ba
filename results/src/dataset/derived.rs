//! Columns computed from the stored ones.

use arrow_array::Float64Array;

use crate::dataset::config::Config;
use crate::model::schema::{Field, Role};
use crate::model::simulated::mark_simulated;
use crate::model::steps::Pause;
use crate::model::table::{Column, Groups, Labels, Row, Table, group_by};
use crate::model::{spellings, workload};

/// Gives checkpoints their model's name, and simulated rows an accelerator that says so.
pub(super) fn unify_names(table: &mut Table, config: &Config) {
    if let Column::Text(models) = table.column(Field::Model).clone()
        && !config.models.is_empty()
    {
        table.set(Field::Model, models.rename(|name| config.model_name(name)).into());
        // The checkpoints are still different deployments.
        let checkpoints = Column::Text(models);
        let groups = Groups::by(table.len(), [&checkpoints, table.column(Field::ModelId)]);
        let name = |&row: &u32| match table.row(row).text(Field::ModelId) {
            Some(id) => id.to_owned(),
            None => checkpoints.value(row).to_string(),
        };
        table.set(Field::ModelId, groups.named(groups.first_rows().iter().map(name)).into());
    }
    mark_simulated(table);
    unify_spellings(table, Field::Accelerator, spellings::accelerator);
    unify_spellings(table, Field::Backend, spellings::backend);
}

/// A name that the results spell only one way stays as it is.
fn unify_spellings(table: &mut Table, field: Field, usual: fn(&str) -> String) {
    let Column::Text(labels) = table.column(field).clone() else { return };
    let mut names = labels.names().to_vec();
    for alike in
        group_by(1..names.len(), |&code| usual(&names[code])).iter().filter(|alike| alike.len() > 1)
    {
        alike.iter().for_each(|&code| names[code] = usual(&names[code]));
    }
    if names != labels.names() {
        table.set(field, Labels::from_indices(labels.codes().iter().copied(), &names).into());
    }
}

pub(super) fn workload_names(table: &Table) -> Column {
    let rough = [Field::Isl, Field::Osl].map(|field| {
        Column::Float(
            table.rows().map(|row| Some(row.length(field).filter(|length| !length.1)?.0)).collect(),
        )
        .or_empty()
    });
    let stated = Field::with_role(Role::Workload).chain([Field::RequestType]);
    let stated = stated.map(|field| table.column(field));
    let groups = Groups::by(table.len(), stated.chain(&rough));
    groups.named(groups.first_rows().iter().map(|&row| workload::name(table.row(row)))).into()
}

pub(super) async fn add_metrics(table: &mut Table, pause: Pause<'_>) {
    pause().await;
    derive(table, Field::Interactivity, |row| Some(1000.0 / row.number(Field::ItlMedian)?));
    for (field, numerator, denominator) in [
        (Field::OutputPerGpu, Field::OutputThroughput, Field::GpuCount),
        (Field::TotalPerGpu, Field::TotalThroughput, Field::GpuCount),
        (Field::EnergyPerToken, Field::Power, Field::OutputThroughput),
    ] {
        pause().await;
        derive(table, field, |row| {
            Some(row.number(numerator)? / row.number(denominator)?)
                .filter(|_| !row.is_part_of_mix())
        });
    }
    pause().await;
    derive(table, Field::ErrorRate, |row| {
        let errors = row.number(Field::Errors)?;
        Some(100.0 * errors / (errors + row.number(Field::Successes)?))
    });
}

fn derive(table: &mut Table, field: Field, compute: impl Fn(Row) -> Option<f64>) {
    let finite = |row| compute(row).filter(|value| value.is_finite());
    let values: Float64Array = table.rows().map(finite).collect();
    table.set(field, Column::Float(values).or_empty());
}
