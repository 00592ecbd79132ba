//! Splits the two sides into matchups: first by the rule of what is alike, then by whatever else
//! tells their rows apart.

use super::Sides;
use crate::analysis::alike::{self, Group, Rule, user_columns};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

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

/// Rows are not alike if a text column of the user's own, such as `cluster`, tells them apart.
fn by_users_column(dataset: &Dataset, group: Group, by: &str) -> Vec<Group> {
    let Some((column, labels)) = user_columns::splitting(dataset, &group.rows, by) else {
        return vec![group];
    };
    let Group { name, settings, rows, is_other_backend } = group;
    let mut parts = rows.split_by(|&row| labels.code(row));
    parts.sort_by_key(|rows| labels.name(rows.any_row()));
    let part = |rows: Sides<Vec<RowId>>| {
        let value = labels.get(rows.any_row()).unwrap_or("not recorded");
        let name = format!("{name}, {column} {value}");
        let settings = settings.clone();
        by_users_column(dataset, Group { name, settings, rows, is_other_backend }, by)
    };
    parts.into_iter().flat_map(part).collect()
}

/// Pairs each configuration that two versions both ran, since one frontier over all of them would
/// hide a regression in any but the best. What is left over stays together.
fn by_configuration(dataset: &Dataset, group: Group) -> Vec<Group> {
    let configurations = group.rows.map(|rows| alike::deployments(dataset, rows));
    if configurations.both().iter().all(|configurations| configurations.len() <= 1) {
        return vec![group];
    }
    let (pairs, rest) = alike::pair_configurations(dataset, configurations);
    let pair = |rows: Sides<Vec<RowId>>| {
        let settings = dataset.telling_settings(rows.candidate[0]).to_owned();
        Group { name: group.name.clone(), settings, rows, ..group }
    };
    let mut groups: Vec<Group> = pairs.into_iter().map(pair).collect();
    if rest.both().iter().any(|rows| !rows.is_empty()) {
        let suffix = if groups.is_empty() { "" } else { ", other configurations" };
        groups.push(Group { name: group.name + suffix, rows: rest, ..group });
    }
    groups
}

/// Where the configurations of one model and workload have different baselines, each is alone in
/// its comparison, and only its settings can tell it from the others.
pub(super) fn tell_namesakes_apart(dataset: &Dataset, comparisons: &mut [Vec<Group>]) {
    let groups = comparisons.iter_mut().flatten().filter(|group| !group.rows.candidate.is_empty());
    let settings = |group: &Group| dataset.telling_settings(group.rows.candidate[0]);
    for namesakes in group_by(groups, |group| group.name.clone()) {
        // One configuration whose loads have different baselines keeps one name.
        if namesakes.iter().any(|group| settings(group) != settings(namesakes[0])) {
            for group in namesakes {
                group.settings = settings(group).to_owned();
            }
        }
    }
}
