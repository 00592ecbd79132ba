//! When rows are the same deployment, the same load, or the same configuration in two versions.

use super::Sides;
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::schema::{Field, Role};
use crate::model::table::{RowId, group_by};

/// The settings that make a configuration recognisably the same one in another version.
const SHAPE: [Field; 11] = [
    Field::GpuCount,
    Field::Tp,
    Field::Pp,
    Field::Dp,
    Field::Pcp,
    Field::AttentionDp,
    Field::Disaggregated,
    Field::GpusUnknown,
    Field::Precision,
    Field::ModelId,
    Field::SpecDecoding,
];
/// The part of the shape that even sparse results record.
const SIZE: [Field; 4] = [Field::GpuCount, Field::Tp, Field::Pp, Field::Dp];
/// For these, an empty cell means "off" rather than "not recorded".
const OFF_WHEN_EMPTY: [Field; 5] =
    [Field::SpecDecoding, Field::Pcp, Field::AttentionDp, Field::Disaggregated, Field::GpusUnknown];

/// Returns the rows of each deployment. A declared rerun counts as the deployment that it repeats.
pub fn deployments(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let config = dataset.config();
    let version = |row| dataset.row(row).text(Field::Version).unwrap_or_default();
    let is_in_a_rerun =
        |rows: &Vec<RowId>| config.reruns.contains_key(config.original_version(version(rows[0])));
    let all = group_by(rows.iter().copied(), |&row| dataset.deployment_id(row));
    let (reruns, mut deployments): (Vec<_>, Vec<_>) = all.into_iter().partition(is_in_a_rerun);

    let first_rerun = deployments.len();
    for rerun in reruns {
        let is_repeated = |earlier: &&mut Vec<RowId>| {
            let (a, b) = (earlier[0], rerun[0]);
            version(a) != version(b)
                && config.original_version(version(a)) == config.original_version(version(b))
                && Field::with_role(Role::Setting)
                    .chain([Field::Accelerator, Field::Model, Field::Backend])
                    .all(|field| may_agree(dataset, a, b, field))
        };
        match deployments[first_rerun..].iter_mut().find(is_repeated) {
            Some(earlier) => earlier.extend(rerun),
            None => deployments.push(rerun),
        }
    }
    deployments
}

/// Like [`deployments`], for a model to be fitted to. A server tells `run` more of its settings than
/// another tool's report has. So our rows join the one imported deployment that has their names and
/// contradicts none of their settings, and can confirm or refute what it suggested.
pub(crate) fn contenders(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let is_ours = |row: RowId| dataset.row(row).is_from_servescope();
    let mut all = deployments(dataset, rows);
    let (ours, imported): (Vec<usize>, Vec<usize>) =
        (0..all.len()).partition(|&at| all[at].iter().all(|&row| is_ours(row)));
    let may_be_one = |a: usize, b: usize| {
        let (a, b) = (all[a][0], all[b][0]);
        let is_same = |field| dataset.row(a).value(field) == dataset.row(b).value(field);
        [Field::Model, Field::Accelerator, Field::Simulated].into_iter().all(is_same)
            && have_same_shape(dataset, a, b)
            && Field::with_role(Role::Setting)
                .chain([Field::Backend, Field::Version])
                .all(|field| may_agree(dataset, a, b, field))
    };
    let only = |among: &[usize], one: usize| match Vec::from_iter(
        among.iter().filter(|&&other| may_be_one(one, other)),
    )[..]
    {
        [&other] => Some(other),
        _ => None,
    };
    let pair = |&new: &usize| {
        only(&imported, new).filter(|&old| only(&ours, old).is_some()).map(|old| (old, new))
    };
    for (old, new) in Vec::from_iter(ours.iter().filter_map(pair)) {
        let rows = std::mem::take(&mut all[new]);
        all[old].extend(rows);
    }
    all.retain(|rows| !rows.is_empty());
    all
}

/// Returns the rows of each deployment and load, among rows of one workload. Declared reruns count
/// as repeats.
pub fn repeats(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let by_load = |rows| group_by(rows, |&row| Load::of(dataset, row));
    deployments(dataset, rows).into_iter().flat_map(by_load).collect()
}

/// True unless both rows record the field, and differently.
fn may_agree(dataset: &Dataset, a: RowId, b: RowId, field: Field) -> bool {
    let [a, b] = [a, b].map(|row| dataset.row(row).value(field));
    a.is_null() || b.is_null() || a == b
}

/// Whether nothing that is recorded keeps two rows from being one configuration in two versions.
pub(crate) fn have_same_shape(dataset: &Dataset, a: RowId, b: RowId) -> bool {
    SHAPE.into_iter().all(|field| {
        if OFF_WHEN_EMPTY.contains(&field) {
            dataset.row(a).value(field) == dataset.row(b).value(field)
        } else {
            may_agree(dataset, a, b, field)
        }
    })
}

pub(crate) fn have_same_settings(dataset: &Dataset, a: RowId, b: RowId) -> bool {
    let mut columns = Field::with_role(Role::Setting).map(|field| dataset.table().column(field));
    columns.all(|column| column.identity(a) == column.identity(b))
}

/// Pairs the deployments that two versions both ran, and also returns the rows of all the others.
/// A pair needs each side to have exactly one deployment of its kind.
pub(crate) fn pair_configurations(
    dataset: &Dataset,
    mut unpaired: Sides<Vec<Vec<RowId>>>,
) -> (Vec<Sides<Vec<RowId>>>, Sides<Vec<RowId>>) {
    let mut pairs = Vec::new();
    // Equal settings pair first. Then the shape is enough, because defaults change with versions,
    // and last its size, because older results often don't record the rest.
    let all_settings = Vec::from_iter(Field::with_role(Role::Setting));
    let any_checkpoint = Vec::from_iter(SHAPE.into_iter().filter(|&field| field != Field::ModelId));
    for fields in [&all_settings[..], &SHAPE, &any_checkpoint, &SIZE] {
        let settings = |rows: &Vec<RowId>| {
            let identity = |&field: &Field| dataset.table().column(field).identity(rows[0]);
            fields.iter().map(identity).collect::<Vec<_>>()
        };
        let mut found = Vec::new();
        for kind in std::mem::take(&mut unpaired).split_by(settings) {
            if let ([a], [b]) = (&kind.baseline[..], &kind.candidate[..])
                && any_checkpoint.iter().all(|&field| may_agree(dataset, a[0], b[0], field))
            {
                found.push(kind.map(|deployments| deployments.concat()));
            } else {
                unpaired.baseline.extend(kind.baseline);
                unpaired.candidate.extend(kind.candidate);
            }
        }
        pairs.splice(..0, found);
    }
    (pairs, unpaired.map(|deployments| deployments.concat()))
}
