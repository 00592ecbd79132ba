//! Finds, for each thing that a version ran, the last release before it that ran the same.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::History;
use crate::analysis::alike::{Case, Load, Rule, Sides, have_same_settings, have_same_shape};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// The rows of each deployment that one version ran, by model, workload and accelerator.
type Measured = FxHashMap<Case, Vec<Vec<RowId>>>;

pub(super) struct Search<'a> {
    dataset: &'a Dataset,
    history: &'a History,
    candidate: usize,
    workload: Option<&'a str>,
    rule: Rule<'a>,
    /// By version. Most searches end at the version before, so each is filled when it is needed.
    measured: Vec<OnceCell<Measured>>,
}

impl<'a> Search<'a> {
    pub fn new(
        dataset: &'a Dataset,
        history: &'a History,
        candidate: usize,
        workload: Option<&'a str>,
    ) -> Self {
        let (rule, measured) = (Rule::of_releases(dataset), vec![OnceCell::new(); candidate + 1]);
        Self { dataset, history, candidate, workload, rule, measured }
    }

    /// The rows to compare with each baseline, by that version's place in the history, newest first.
    /// Rows that have no partner in any version go with the first, whose comparison lists them.
    pub fn sides(&self) -> Vec<(usize, Sides<Vec<RowId>>)> {
        let mut sides: BTreeMap<usize, Sides<Vec<RowId>>> = BTreeMap::new();
        let mut unpartnered = FxHashMap::default();
        for (case, deployments) in self.measured(self.candidate) {
            match self.last_release(|version| self.worked(version, case).next().is_some()) {
                Some(nearest) => self.assign(case, deployments, nearest, &mut sides),
                None => drop(unpartnered.insert(case, deployments)),
            }
        }
        let Some(newest) = sides.keys().next_back().copied().or_else(|| self.before_a_failure())
        else {
            return Vec::new();
        };
        let rows = sides.entry(newest).or_default();
        rows.candidate.extend(unpartnered.values().copied().flatten().flatten());
        for (case, deployments) in self.measured(newest) {
            if unpartnered.contains_key(case) || !self.measured(self.candidate).contains_key(case) {
                rows.baseline.extend(deployments.iter().flatten());
            }
        }
        for rows in sides.values_mut() {
            for side in [&mut rows.baseline, &mut rows.candidate] {
                side.sort_unstable();
                side.dedup();
            }
        }
        sides.into_iter().rev().collect()
    }

    /// Compares one case with `nearest`, the last release that ran it. A configuration that would
    /// be left without a partner there is compared with the last release that ran it instead.
    fn assign(
        &self,
        case: &Case,
        deployments: &[Vec<RowId>],
        nearest: usize,
        sides: &mut BTreeMap<usize, Sides<Vec<RowId>>>,
    ) {
        let match_up = |a: &[RowId], b: &[RowId]| have_same_shape(self.dataset, a[0], b[0]);
        let has_spare_partner = (self.worked(nearest, case))
            .any(|earlier| deployments.iter().all(|rows| !match_up(earlier, rows)));
        for rows in deployments {
            let ran_it =
                |version| self.worked(version, case).any(|earlier| match_up(earlier, rows));
            let further_back =
                (!has_spare_partner && !ran_it(nearest)).then(|| self.last_release(ran_it));
            let further_back = further_back.flatten();
            let baseline = further_back.unwrap_or(nearest);
            let remaining = self.assign_skipped_loads(case, rows, baseline, sides);
            let part = sides.entry(baseline).or_default();
            part.candidate.extend(remaining);
            if further_back.is_some() {
                part.baseline.extend(self.partners(baseline, case, rows[0]).flatten());
            }
        }
        sides.entry(nearest).or_default().baseline.extend(self.ran(nearest, case).flatten());
    }

    /// Gives each load of one deployment that `baseline` skipped to the last release that ran it,
    /// so that a smoke test hides nothing. Returns the rows to compare with `baseline`.
    fn assign_skipped_loads(
        &self,
        case: &Case,
        rows: &[RowId],
        baseline: usize,
        sides: &mut BTreeMap<usize, Sides<Vec<RowId>>>,
    ) -> Vec<RowId> {
        let load_of = |&row: &RowId| Load::of(self.dataset, row);
        let by_version = vec![OnceCell::new(); self.candidate];
        let loads = |version: usize| {
            by_version[version].get_or_init(|| self.partners_loads(version, case, rows[0]))
        };
        let is_paired = rows.iter().any(|row| loads(baseline).contains(&load_of(row)));
        let all_loads = OnceCell::new();
        // Frontiers need no equal loads, so there the baseline stands for all that it spans.
        let is_covered = |load| match is_paired {
            true => loads(baseline).contains(&load),
            false if loads(baseline).is_empty() => {
                spans(all_loads.get_or_init(|| self.valid_loads(self.ran(baseline, case))), load)
            }
            false => spans(loads(baseline), load),
        };

        let (mut remaining, mut handed_on) = (Vec::new(), Vec::new());
        for row in rows {
            let load = load_of(row);
            let earlier = (!is_covered(load)).then(|| {
                self.last_release(|version| loads(version).contains(&load))
                    .or_else(|| self.last_release(|version| spans(loads(version), load)))
            });
            let earlier = earlier.flatten().filter(|&version| version != baseline);
            handed_on.extend(earlier.map(|version| (version, *row)));
            // A frontier is read between its points, so it keeps them all.
            if earlier.is_none() || (!is_paired && self.dataset.is_valid(*row)) {
                remaining.push(*row);
            }
        }
        for same_version in group_by(handed_on, |&(version, _)| version) {
            let version = same_version[0].0;
            let wanted = BTreeSet::from_iter(same_version.iter().map(|(_, row)| load_of(row)));
            let needs_whole_sweep = !wanted.is_subset(loads(version));
            let partners = self.partners(version, case, rows[0]).flatten();
            let part = sides.entry(version).or_default();
            part.baseline
                .extend(partners.filter(|row| needs_whole_sweep || wanted.contains(&load_of(row))));
            part.candidate.extend(same_version.iter().map(|(_, row)| row));
        }
        remaining
    }

    /// A version's deployments that may be the same configuration as this row's.
    fn partners(
        &self,
        version: usize,
        case: &Case,
        row: RowId,
    ) -> impl Iterator<Item = &Vec<RowId>> + use<'_> {
        let dataset = self.dataset;
        self.ran(version, case).filter(move |earlier| have_same_shape(dataset, earlier[0], row))
    }

    /// The loads at which those worked. If some have the very same settings, only they count.
    fn partners_loads(&self, version: usize, case: &Case, row: RowId) -> BTreeSet<Load> {
        let (equal, similar): (Vec<_>, Vec<_>) = (self.partners(version, case, row))
            .partition(|earlier| have_same_settings(self.dataset, earlier[0], row));
        self.valid_loads(if equal.is_empty() { similar } else { equal })
    }

    fn valid_loads<'r>(
        &self,
        deployments: impl IntoIterator<Item = &'r Vec<RowId>>,
    ) -> BTreeSet<Load> {
        let valid = deployments.into_iter().flatten().filter(|&&row| self.dataset.is_valid(row));
        BTreeSet::from_iter(valid.map(|&row| Load::of(self.dataset, row)))
    }

    /// A server that never started may have told neither model nor accelerator. Its version still
    /// has to fail against the last one that worked.
    fn before_a_failure(&self) -> Option<usize> {
        let rows = |version| self.measured(version).values().flatten().flatten();
        rows(self.candidate).find(|&&row| self.dataset.row(row).is_failed_deployment())?;
        self.last_release(|version| rows(version).any(|&row| self.dataset.is_valid(row)))
    }

    /// The latest earlier release that passes the test, under the plainest label that does.
    fn last_release(&self, passes: impl Fn(usize) -> bool) -> Option<usize> {
        let latest = (0..self.candidate).rev().find(|&version| passes(version))?;
        (self.history.release_start(latest)..=latest).find(|&version| passes(version))
    }

    fn ran(&self, version: usize, case: &Case) -> impl Iterator<Item = &Vec<RowId>> + use<'_> {
        self.measured(version).get(case).into_iter().flatten()
    }

    /// The deployments that have a valid run.
    fn worked(&self, version: usize, case: &Case) -> impl Iterator<Item = &Vec<RowId>> + use<'_> {
        let dataset = self.dataset;
        self.ran(version, case).filter(move |rows| rows.iter().any(|&row| dataset.is_valid(row)))
    }

    fn measured(&self, version: usize) -> &Measured {
        self.measured[version].get_or_init(|| {
            let workloads = self.dataset.labels_of(Field::WorkloadName);
            let rows = self.history.versions[version].rows.iter().copied();
            let wanted =
                rows.filter(|&row| self.workload.is_none_or(|name| workloads.name(row) == name));
            let sweep = |&row: &RowId| {
                let is_simulated = self.dataset.row(row).is_set(Field::Simulated);
                (self.dataset.deployment_id(row), workloads.code(row), is_simulated)
            };
            let mut measured = Measured::default();
            for rows in group_by(wanted, sweep) {
                measured.entry(self.rule.case(rows[0])).or_default().push(rows);
            }
            measured
        })
    }
}

/// Whether a load is among these, or lies between two of its own kind.
fn spans(loads: &BTreeSet<Load>, load: Load) -> bool {
    let neighbours = [loads.range(..=load).next_back(), loads.range(load..).next()];
    neighbours.iter().all(|found| found.is_some_and(|other| other.is_rate() == load.is_rate()))
}
