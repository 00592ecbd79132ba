//! How each backend's versions follow one another, and what changed between them.

mod trend;

use rustc_hash::FxHashSet;

pub use trend::{Trend, trends};

use crate::compare::{Comparison, Question, compare};
use crate::dataset::Dataset;
use crate::names::{same_release, version_order};
use crate::schema::Field;
use crate::sort::Sort;
use crate::table::{RowId, group_by};

/// One backend's versions, oldest first.
#[derive(Clone, Debug)]
pub struct History {
    pub backend: String,
    pub versions: Vec<Version>,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub label: String,
    /// With those of its declared reruns.
    pub rows: Vec<RowId>,
}

/// A history for each backend that has versions: the longest first, the simulator's last.
pub fn histories(dataset: &Dataset, rows: &[RowId]) -> Vec<History> {
    let (backends, versions) =
        (dataset.labels_of(Field::Backend), dataset.labels_of(Field::Version));
    let versioned = rows.iter().copied().filter(|&row| versions.get(row).is_some());
    let labels = group_by(versioned, |&row| (backends.code(row), versions.code(row)));
    let version = |reruns: Vec<Vec<RowId>>| {
        let original = dataset.config().original_version(versions.name(reruns[0][0]));
        let own = reruns.iter().map(|rows| versions.name(rows[0]));
        let label = own.min_by_key(|&label| label != original).unwrap_or(original).to_owned();
        Version { label, rows: reruns.concat() }
    };
    let history = |labels: Vec<Vec<RowId>>| {
        let backend = backends.name(labels[0][0]).to_owned();
        let originals =
            group_by(labels, |rows| dataset.config().original_version(versions.name(rows[0])));
        let mut versions: Vec<Version> = originals.into_iter().map(version).collect();
        versions.order_by(|a, b| version_order(&a.label, &b.label));
        History { backend, versions }
    };
    let mut histories: Vec<History> =
        group_by(labels, |rows| backends.code(rows[0])).into_iter().map(history).collect();
    histories.order_by_key(|history| {
        (
            dataset.row(history.versions[0].rows[0]).is_set(Field::Simulated),
            std::cmp::Reverse(history.versions.len()),
        )
    });
    histories
}

impl History {
    /// The plain label of the release that the version at `index` belongs to: `0.24.0` rather than
    /// `0.24-tuned`.
    fn release_start(&self, index: usize) -> usize {
        let is_same = |other: &Version| same_release(&other.label, &self.versions[index].label);
        index - self.versions[..index].iter().rev().take_while(|other| is_same(other)).count()
    }

    pub fn newest(&self) -> usize {
        self.release_start(self.versions.len() - 1)
    }

    /// What the version at `index` is best compared with: the latest earlier release that has a
    /// valid run of one of its models and workloads on one of its accelerators, under its plainest
    /// label. For a tagged version, that may be its own release.
    pub fn predecessor(
        &self,
        dataset: &Dataset,
        index: usize,
        workload: Option<&str>,
    ) -> Option<usize> {
        let [models, workloads, accelerators] =
            [Field::Model, Field::WorkloadName, Field::Accelerator]
                .map(|field| dataset.labels_of(field));
        let place = |row| (models.code(row), workloads.code(row), accelerators.code(row));
        let wanted = self.versions[index]
            .rows
            .iter()
            .filter(|&&row| workload.is_none_or(|name| workloads.name(row) == name));
        let places: FxHashSet<_> = wanted.map(|&row| place(row)).collect();
        let is_comparable = |&earlier: &usize| {
            self.versions[earlier]
                .rows
                .iter()
                .any(|&row| dataset.is_valid(row) && places.contains(&place(row)))
        };
        let latest = (0..index).rev().find(is_comparable)?;
        (self.release_start(latest)..=latest).find(is_comparable)
    }

    /// The version at `index` against its predecessor, under one workload or all.
    pub fn change(
        &self,
        dataset: &Dataset,
        index: usize,
        workload: Option<&str>,
    ) -> Option<Comparison> {
        let sides =
            [self.predecessor(dataset, index, workload)?, index].map(|at| &self.versions[at]);
        let workloads = dataset.labels_of(Field::WorkloadName);
        let mut rows = [&sides[0].rows[..], &sides[1].rows[..]].concat();
        rows.retain(|&row| workload.is_none_or(|name| workloads.name(row) == name));
        compare(
            dataset,
            &rows,
            &Question::new(Field::Version.key(), &sides[0].label, &sides[1].label),
        )
        .ok()
    }
}

/// The comparison that most people want of these rows: the newest version against the one before,
/// else the two commonest accelerators, backends or other values of `by`.
pub fn likely_question(dataset: &Dataset, rows: &[RowId], by: Option<&str>) -> Option<Question> {
    let successive = || {
        histories(dataset, rows).iter().find_map(|history| {
            let mut newest_first =
                [history.newest()].into_iter().chain((0..history.versions.len()).rev());
            let (before, after) =
                newest_first.find_map(|at| Some((history.predecessor(dataset, at, None)?, at)))?;
            Some(Question::new(
                Field::Version.key(),
                &history.versions[before].label,
                &history.versions[after].label,
            ))
        })
    };
    let commonest = |column: &str| {
        let ranks = dataset.ranks(column).ok()?;
        let mut values = ranks.counted(rows);
        values.retain(|(value, _)| !value.is_empty());
        values.order_by_key(|&(_, count)| std::cmp::Reverse(count));
        Some(Question::new(column, values.get(1)?.0, values[0].0))
    };
    match by {
        Some(column) if column != Field::Version.key() => commonest(column),
        Some(column) => successive().or_else(|| commonest(column)),
        None => successive().or_else(|| {
            [Field::Accelerator, Field::Backend, Field::Version]
                .into_iter()
                .find_map(|field| commonest(field.key()))
        }),
    }
}
