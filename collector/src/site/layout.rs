//! Divides a site's rows among its files, so that a view fetches only those that it shows.

use std::ops::RangeInclusive;

use servescope_results::analysis::curves;
use servescope_results::dataset::manifest::{Holding, Manifest, SPLIT_BY, Source};
use servescope_results::model::table::{Column, group_by};
use servescope_results::{Dataset, Filter, RowId, Table};

/// Up to this size, a site is loaded whole. That takes about half a second at 50 Mbit/s.
const MOST_BYTES_AT_ONCE: usize = 4 << 20;
/// With more result files than this, a site joins them, so that it takes few requests.
const MOST_FILES: usize = 12;
/// A larger file is split by the next column. Compressed, it takes about 1 MB.
const PART_BYTES: usize = 1_500_000;
/// The first screen's files may take one part in this many of all, within these limits.
const OPENING_SHARE: usize = 100;
const OPENING_BYTES: RangeInclusive<usize> = 950_000..=1_900_000;
const MOST_SCENARIOS_TRIED: usize = 8;
/// Rows that agree in every column that splits are always needed together, but their profiles are not.
const MOST_ROWS_TOGETHER: usize = 5_000;

/// How a site's rows become files.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A file for each result file.
    AsGiven,
    /// One file for all.
    Joined,
    /// Files by model, workload, backend and accelerator.
    Split,
}

impl Layout {
    pub fn of(table: &Table, result_files: usize) -> Self {
        match result_files {
            _ if table.len() * bytes_per_row(table) > MOST_BYTES_AT_ONCE => Self::Split,
            ..=MOST_FILES => Self::AsGiven,
            _ => Self::Joined,
        }
    }
}

/// Before compression.
fn bytes_per_row(table: &Table) -> usize {
    let bytes = |(_, column): (_, &Column)| match column {
        Column::Empty | Column::Flag(_) => 0,
        Column::Text(_) | Column::Other(_) => 4,
        Column::Integer(_) | Column::Float(_) | Column::Time(_) => 8,
    };
    table.stored_columns().map(bytes).sum::<usize>().max(1)
}

/// The rows of each file.
pub fn split(dataset: &Dataset) -> Vec<Vec<RowId>> {
    split_from(
        dataset,
        dataset.table().row_ids().collect(),
        0,
        PART_BYTES / bytes_per_row(dataset.stored()),
    )
}

fn split_from(
    dataset: &Dataset,
    rows: Vec<RowId>,
    depth: usize,
    most_rows: usize,
) -> Vec<Vec<RowId>> {
    if rows.len() <= most_rows {
        return vec![rows];
    }
    let Some(&field) = SPLIT_BY.get(depth) else {
        return rows.chunks(MOST_ROWS_TOGETHER.max(most_rows)).map(<[_]>::to_vec).collect();
    };
    let labels = dataset.labels_of(field);
    let (small, large): (Vec<_>, Vec<_>) = group_by(rows, |&row| labels.code(row))
        .into_iter()
        .partition(|rows| rows.len() < most_rows / 4);
    // A file has a cost of its own, so small ones share.
    let mut shared: Vec<Vec<RowId>> = Vec::new();
    for rows in small {
        match shared.last_mut().filter(|part| part.len() + rows.len() <= most_rows / 2) {
            Some(part) => part.extend(rows),
            None => shared.push(rows),
        }
    }
    large
        .into_iter()
        .flat_map(|rows| split_from(dataset, rows, depth + 1, most_rows))
        .chain(shared)
        .collect()
}

pub fn contents(dataset: &Dataset, rows: &[RowId]) -> Vec<Holding> {
    let columns = SPLIT_BY.map(|field| dataset.labels_of(field));
    let holding = |rows: Vec<RowId>| {
        (columns.iter().map(|labels| labels.name(rows[0]).to_owned()).collect(), rows.len() as u32)
    };
    group_by(rows.iter().copied(), |&row| columns.each_ref().map(|labels| labels.code(row)))
        .into_iter()
        .map(holding)
        .collect()
}

/// The filter that a site opens with. It is of a well measured model and workload, and preferably of
/// one that is small enough to show all its backends and accelerators.
pub fn opening(
    dataset: &Dataset,
    manifest: &Manifest,
    size_of: impl Fn(&Source) -> usize,
) -> Filter {
    let bytes = |filter: &Filter| {
        manifest.sources_for(filter, &|_, _| false).into_iter().map(&size_of).sum::<usize>()
    };
    let budget = (bytes(&Filter::default()) / OPENING_SHARE)
        .clamp(*OPENING_BYTES.start(), *OPENING_BYTES.end());
    let scenarios = curves::richest_scenarios(dataset, &Vec::from_iter(dataset.table().row_ids()));
    let rich = scenarios.iter().filter(|rows| 2 * rows.len() >= scenarios[0].len());
    let filters =
        rich.take(MOST_SCENARIOS_TRIED).map(|rows| narrowed(dataset, rows.clone(), budget, &bytes));
    filters.min_by_key(|filter| filter.columns().count()).unwrap_or_default()
}

/// Keeps the commonest model of these rows, then workload, backend and accelerator, until what is
/// left fits the budget. A column that would save nothing stays open.
fn narrowed(
    dataset: &Dataset,
    mut rows: Vec<RowId>,
    budget: usize,
    bytes: &dyn Fn(&Filter) -> usize,
) -> Filter {
    let mut filter = Filter::default();
    for field in SPLIT_BY {
        let labels = dataset.labels_of(field);
        let by_value = group_by(rows.iter().copied(), |&row| labels.code(row));
        let commonest = by_value.into_iter().rev().max_by_key(Vec::len).unwrap_or_default();
        let narrower = filter.clone().only(field.key(), labels.name(commonest[0]));
        if bytes(&filter) > budget && bytes(&narrower) < bytes(&filter) {
            (filter, rows) = (narrower, commonest);
        }
    }
    filter
}
