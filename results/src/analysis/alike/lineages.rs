//! Follows a configuration from version to version. This is stricter than pairing two versions,
//! because a trend line has nowhere to say which settings differ.

use crate::dataset::Dataset;
use crate::model::schema::{Field, Role};
use crate::model::table::{RowId, group_by};

/// Older results often leave these out. For other settings, such as speculative decoding, an
/// empty cell means "off".
const OFTEN_UNRECORDED: [Field; 8] = [
    Field::PrefixCaching,
    Field::RequestType,
    Field::GpuMemoryUtilization,
    Field::MaxNumSeqs,
    Field::MaxSeqLen,
    Field::ChunkedPrefill,
    Field::Ep,
    Field::ModelId,
];

type Recorded = [Option<u64>; OFTEN_UNRECORDED.len()];

/// One configuration so far.
struct Lineage<T> {
    recorded: Recorded,
    /// A row of the deployment that joined last.
    last_row: RowId,
    items: Vec<T>,
}

/// Joins the deployments of different versions unless a setting is known to differ. `place` gives
/// an item's row and its version's place in the history, by which the items must be sorted.
pub(crate) fn lineages<T>(
    dataset: &Dataset,
    items: Vec<T>,
    place: impl Fn(&T) -> (RowId, usize),
) -> Vec<Vec<T>> {
    let is_strict =
        |field: &Field| !OFTEN_UNRECORDED.contains(field) && *field != Field::OtherSettings;
    let strict = Field::with_role(Role::Setting).filter(is_strict);
    let strict: Vec<Field> = strict.chain([Field::Accelerator, Field::GpuCount]).collect();
    let row = |items: &Vec<T>| place(&items[0]).0;
    let deployments = group_by(items, |item| dataset.deployment_id(place(item).0));
    let families = group_by(deployments, |items| {
        Vec::from_iter(
            strict.iter().map(|&field| dataset.table().column(field).identity(row(items))),
        )
    });
    let mut all = Vec::new();
    for family in families {
        let mut lineages: Vec<Lineage<T>> = Vec::new();
        for version in group_by(family, |items| place(&items[0]).1) {
            // The server's defaults change with its version. They only matter where they are all
            // that tells several deployments apart.
            let in_version =
                Vec::from_iter(version.iter().map(|items| recorded(dataset, row(items))));
            let so_far = Vec::from_iter(lineages.iter().map(|lineage| lineage.recorded));
            let ignores_defaults = are_distinct(&in_version) && are_distinct(&so_far);
            for items in version {
                join(dataset, &mut lineages, row(&items), items, ignores_defaults);
            }
        }
        all.extend(lineages.into_iter().map(|lineage| lineage.items));
    }
    all
}

fn are_distinct(all: &[Recorded]) -> bool {
    group_by(all, |&recorded| recorded).len() == all.len()
}

fn join<T>(
    dataset: &Dataset,
    lineages: &mut Vec<Lineage<T>>,
    row: RowId,
    items: Vec<T>,
    ignores_defaults: bool,
) {
    let recorded = recorded(dataset, row);
    let continues = |lineage: &&mut Lineage<T>| {
        let [last, this] = [lineage.last_row, row].map(|row| dataset.row(row));
        let defaults = last.text(Field::OtherSettings).zip(this.text(Field::OtherSettings));
        // Two deployments under one label were told apart by something, so they are never joined.
        last.text(Field::Version) != this.text(Field::Version)
            && (ignores_defaults || defaults.is_none_or(|(a, b)| a == b))
            && lineage
                .recorded
                .iter()
                .zip(recorded)
                .all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a == b))
    };
    match lineages.iter_mut().filter(continues).min_by_key(|lineage| lineage.recorded != recorded) {
        Some(lineage) => {
            lineage
                .recorded
                .iter_mut()
                .zip(recorded)
                .for_each(|(known, new)| *known = known.or(new));
            lineage.last_row = row;
            lineage.items.extend(items);
        }
        None => lineages.push(Lineage { recorded, last_row: row, items }),
    }
}

fn recorded(dataset: &Dataset, id: RowId) -> Recorded {
    let row = dataset.row(id);
    OFTEN_UNRECORDED.map(|field| {
        // A checkpoint that only repeats the served name says nothing about the weights.
        let is_alias = field == Field::ModelId && row.text(field) == row.text(Field::Model);
        dataset
            .table()
            .column(field)
            .identity(id)
            .filter(|_| !is_alias && !row.value(field).is_null())
    })
}
