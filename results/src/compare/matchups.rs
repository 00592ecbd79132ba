//! Splits the two sides into groups whose rows may be compared with each other.

use super::Sides;
use crate::curves::{self, Load};
use crate::dataset::Dataset;
use crate::schema::{Field, Role};
use crate::sort::{Sort, set_of};
use crate::table::{Column, RowId, group_by};

/// The settings that make a configuration recognisably the same one in another version.
const SHAPE: [Field; 7] = [
    Field::GpuCount,
    Field::Tp,
    Field::Pp,
    Field::Dp,
    Field::Precision,
    Field::ModelId,
    Field::SpecDecoding,
];

/// Valid and invalid rows alike. A side may have none.
pub(super) struct Group {
    pub name: String,
    pub rows: Sides<Vec<RowId>>,
}

pub(super) fn split(dataset: &Dataset, sides: &Sides<Vec<RowId>>, by: &str) -> Vec<Group> {
    let by_field = Field::from_key(by);
    let fields = shared_fields(dataset, sides, by_field);
    let ranks: Vec<_> = fields.iter().map(|&field| dataset.ranks_of(field)).collect();
    // A simulated row is never compared with a real one.
    let key = |&(row, _): &(RowId, bool)| {
        let mut key = [0; 8];
        key.iter_mut().zip(&ranks).for_each(|(slot, ranks)| *slot = ranks.of(row));
        (key, dataset.row(row).is_set(Field::Simulated))
    };
    let baseline = sides.baseline.iter().map(|&row| (row, false));
    let mut alike = group_by(baseline.chain(sides.candidate.iter().map(|&row| (row, true))), key);
    alike.order_by_key(|rows| key(&rows[0]));

    let group = |rows: Vec<(RowId, bool)>| {
        let side = |wanted| {
            rows.iter()
                .filter(|(_, is_candidate)| *is_candidate == wanted)
                .map(|(row, _)| *row)
                .collect()
        };
        let describe = |&field: &Field| match dataset.row(rows[0].0).value(field) {
            value if value.is_null() => None,
            value if value.number().is_some() => Some(format!("{} {value}", field.key())),
            value => Some(value.to_string()),
        };
        let name = fields.iter().filter_map(describe).collect::<Vec<_>>().join(", ");
        Group { name, rows: Sides { baseline: side(false), candidate: side(true) } }
    };
    let groups = alike.into_iter().map(group).flat_map(|group| by_own_column(dataset, group, by));
    if matches!(by_field, Some(Field::Version | Field::BackendVersion)) {
        groups.flat_map(|group| by_configuration(dataset, group)).collect()
    } else {
        groups.collect()
    }
}

/// The columns in which two rows must agree, leaving out the one being compared.
fn shared_fields(dataset: &Dataset, sides: &Sides<Vec<RowId>>, by: Option<Field>) -> Vec<Field> {
    let mut fields = vec![Field::Model];
    match by.filter(|field| field.role() == Role::Workload) {
        None => fields.push(Field::WorkloadName),
        Some(Field::WorkloadName) => {}
        Some(_) => fields.extend(Field::with_role(Role::Workload)),
    }
    // A fast accelerator's frontier would hide what happened on a slow one. Sides that share no
    // accelerator are compared across them, and the difference is reported.
    let accelerators = dataset.labels_of(Field::Accelerator);
    let counts = sides.map(|rows| accelerators.counts(rows.iter().copied()));
    if counts.baseline.iter().zip(&counts.candidate).any(|(&a, &b)| a > 0 && b > 0) {
        fields.push(Field::Accelerator);
    }
    fields.retain(|&field| Some(field) != by);
    fields
}

/// Rows at one load are not repeats if a text column of the user's own, such as `dataset`, tells
/// them apart in the same way on both sides.
fn by_own_column(dataset: &Dataset, group: Group, by: &str) -> Vec<Group> {
    for (name, column) in dataset.stored().extras().filter(|(name, _)| *name != by) {
        let Column::Text(labels) = column else { continue };
        let cell = |&row: &RowId| (dataset.deployment_id(row), Load::of(dataset, row));
        let varies = |rows: &&Vec<RowId>| {
            group_by(rows.iter().copied(), cell)
                .iter()
                .any(|same| same.iter().any(|&row| labels.code(row) != labels.code(same[0])))
        };
        let values = group.rows.map(|rows| set_of(rows.iter().map(|&row| labels.name(row))));
        if values.baseline.intersection(&values.candidate).count() > 1
            && group.rows.both().iter().all(varies)
        {
            let part = |value: &&str| {
                let rows = group.rows.map(|rows| {
                    rows.iter().copied().filter(|&row| labels.name(row) == *value).collect()
                });
                by_own_column(
                    dataset,
                    Group { name: format!("{}, {name} {value}", group.name), rows },
                    by,
                )
            };
            return values.baseline.union(&values.candidate).flat_map(part).collect();
        }
    }
    vec![group]
}

/// Pairs each configuration that two versions both ran, since one frontier over all of them would
/// hide a regression in any but the best. What is left over stays together.
fn by_configuration(dataset: &Dataset, group: Group) -> Vec<Group> {
    let mut rest = group.rows.map(|rows| curves::deployments(dataset, rows));
    if rest.both().iter().all(|configurations| configurations.len() <= 1) {
        return vec![group];
    }
    let mut groups = Vec::new();
    // A setting that changed with the version must not stop the pairing.
    for fields in [&Vec::from_iter(Field::with_role(Role::Setting))[..], &SHAPE] {
        let agree = |a: &[RowId], b: &[RowId]| {
            fields
                .iter()
                .all(|&field| dataset.row(a[0]).value(field) == dataset.row(b[0]).value(field))
        };
        for at in (0..rest.baseline.len()).rev() {
            let alike = |side: &[Vec<RowId>]| {
                Vec::from_iter(
                    (0..side.len()).filter(|&other| agree(&side[other], &rest.baseline[at])),
                )
            };
            if let ([_], &[twin]) = (&alike(&rest.baseline)[..], &alike(&rest.candidate)[..]) {
                let rows = Sides {
                    baseline: rest.baseline.remove(at),
                    candidate: rest.candidate.remove(twin),
                };
                let name = format!("{}{}", group.name, dataset.telling_settings(rows.candidate[0]));
                groups.push(Group { name, rows });
            }
        }
    }
    groups.reverse();
    if rest.both().iter().any(|configurations| !configurations.is_empty()) {
        let suffix = if groups.is_empty() { "" } else { ", other configurations" };
        groups.push(Group { name: group.name + suffix, rows: rest.map(|rows| rows.concat()) });
    }
    groups
}
