//! Splits the two sides into groups whose rows may be compared with each other.

use super::Sides;
use crate::dataset::Dataset;
use crate::schema::{Field, Role};
use crate::sort::Sort;
use crate::table::{RowId, group_by};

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
    let groups = alike.into_iter().map(group);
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

/// Pairs each configuration that two versions both ran, since one frontier over all of them would
/// hide a regression in any but the best. What is left over stays together.
fn by_configuration(dataset: &Dataset, group: Group) -> Vec<Group> {
    let mut rest = group.rows.map(|rows| configurations(dataset, rows));
    if rest.both().iter().all(|configurations| configurations.len() <= 1) {
        return vec![group];
    }
    let mut groups = Vec::new();
    rest.baseline.retain(|baseline| {
        let is_twin =
            |candidate: &Vec<RowId>| settings_agree(dataset, baseline[0], candidate[0], false);
        let Some(twin) = rest.candidate.iter().position(is_twin) else { return true };
        let candidate = rest.candidate.remove(twin);
        let name = format!("{} ({})", group.name, dataset.deployment_label(candidate[0]));
        groups.push(Group { name, rows: Sides { baseline: baseline.clone(), candidate } });
        false
    });
    if rest.both().iter().any(|configurations| !configurations.is_empty()) {
        let suffix = if groups.is_empty() { "" } else { " (other configurations)" };
        groups.push(Group { name: group.name + suffix, rows: rest.map(|rows| rows.concat()) });
    }
    groups
}

/// The rows of each deployment. A declared rerun counts as the deployment that it repeats.
pub(super) fn configurations(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let version = |row| dataset.row(row).text(Field::Version).unwrap_or_default();
    let original = |row| dataset.config().original_version(version(row));
    let mut merged: Vec<Vec<RowId>> = Vec::new();
    for deployment in group_by(rows.iter().copied(), |&row| dataset.deployment_id(row)) {
        let row = deployment[0];
        let is_repeated = |earlier: &&mut Vec<RowId>| {
            let other = earlier[0];
            version(other) != version(row)
                && original(other) == original(row)
                && settings_agree(dataset, other, row, true)
        };
        let candidates =
            if dataset.config().reruns.is_empty() { &mut [][..] } else { &mut merged[..] };
        match candidates.iter_mut().find(is_repeated) {
            Some(earlier) => earlier.extend(deployment),
            None => merged.push(deployment),
        }
    }
    merged
}

fn settings_agree(dataset: &Dataset, a: RowId, b: RowId, unknown_agrees: bool) -> bool {
    Field::with_role(Role::Setting).chain([Field::Accelerator, Field::Model]).all(|field| {
        let (a, b) = (dataset.row(a).value(field), dataset.row(b).value(field));
        a == b || (unknown_agrees && (a.is_null() || b.is_null()))
    })
}
