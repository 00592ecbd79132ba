//! Splits the two sides into matchups: first by the rule of what is alike, then by whatever else
//! tells their rows apart.

use super::Sides;
use crate::alike::{self, Group, Load, Rule};
use crate::dataset::Dataset;
use crate::schema::Field;
use crate::sort::Sort;
use crate::table::{Column, RowId, group_by};

pub(super) fn split(
    dataset: &Dataset,
    rule: &Rule,
    sides: Sides<Vec<RowId>>,
    by: &str,
) -> Vec<Group> {
    let groups =
        rule.split(sides).into_iter().flat_map(|group| by_users_column(dataset, group, by));
    if matches!(Field::from_key(by), Some(Field::Version | Field::BackendVersion)) {
        groups.flat_map(|group| by_configuration(dataset, group)).collect()
    } else {
        groups.collect()
    }
}

/// Rows at one load are not repeats if a text column of the user's own, such as `dataset`, tells
/// them apart in the same way on both sides.
fn by_users_column(dataset: &Dataset, group: Group, by: &str) -> Vec<Group> {
    for (name, column) in dataset.stored().extras().filter(|(name, _)| *name != by) {
        let Column::Text(labels) = column else { continue };
        let cell = |&row: &RowId| (dataset.deployment_id(row), Load::of(dataset, row));
        let varies = |rows: &&Vec<RowId>| {
            group_by(rows.iter().copied(), cell)
                .iter()
                .any(|same| same.iter().any(|&row| labels.code(row) != labels.code(same[0])))
        };
        if !group.rows.both().iter().all(varies) {
            continue;
        }
        let mut parts = group.rows.clone().split_by(|&row| labels.code(row));
        let is_on_both_sides =
            |rows: &&Sides<Vec<RowId>>| rows.both().iter().all(|rows| !rows.is_empty());
        if parts.iter().filter(is_on_both_sides).count() > 1 {
            parts.order_by_key(|rows| labels.name(rows.any_row()));
            let part = |rows: Sides<Vec<RowId>>| {
                let name = format!("{}, {name} {}", group.name, labels.name(rows.any_row()));
                by_users_column(dataset, Group { name, rows, ..group }, by)
            };
            return parts.into_iter().flat_map(part).collect();
        }
    }
    vec![group]
}

/// Pairs each configuration that two versions both ran, since one frontier over all of them would
/// hide a regression in any but the best. What is left over stays together.
fn by_configuration(dataset: &Dataset, group: Group) -> Vec<Group> {
    let configurations = group.rows.map(|rows| alike::deployments(dataset, rows));
    if configurations.both().iter().all(|configurations| configurations.len() <= 1) {
        return vec![group];
    }
    let (pairs, rest) = alike::pair_configurations(dataset, configurations);
    let part = |suffix: &str, rows| Group { name: group.name.clone() + suffix, rows, ..group };
    let mut groups: Vec<Group> = (pairs.into_iter())
        .map(|rows| part(dataset.telling_settings(rows.candidate[0]), rows))
        .collect();
    if rest.both().iter().any(|rows| !rows.is_empty()) {
        groups.push(part(if groups.is_empty() { "" } else { ", other configurations" }, rest));
    }
    groups
}

/// Where the configurations of one model and workload have different baselines, each is alone in
/// its comparison, and only its settings can tell it from the others.
pub(super) fn tell_namesakes_apart(dataset: &Dataset, comparisons: &mut [Vec<Group>]) {
    let groups = comparisons.iter_mut().flatten().filter(|group| !group.rows.candidate.is_empty());
    for namesakes in group_by(groups, |group| group.name.clone()) {
        if namesakes.len() > 1 {
            for group in namesakes {
                group.name += dataset.telling_settings(group.rows.candidate[0]);
            }
        }
    }
}
