//! What one sweep over concurrencies says at a glance.

use crate::analysis::faults;
use crate::analysis::plan::search::{MORE_LOAD, MORE_THROUGHPUT};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// The steps of a sweep that a first reader wants.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// The step at the lowest load.
    pub lightest: RowId,
    /// The step with the most throughput.
    pub peak: RowId,
    /// What more load does.
    pub ceiling: Ceiling,
}

/// Where more load stops helping.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ceiling {
    /// This step gives nearly the peak, and a higher load gave little more.
    Saturated(RowId),
    /// Throughput was still rising when this step failed.
    Fails(RowId),
    /// Throughput was still rising at the highest valid step.
    NotReached,
}

impl Outline {
    /// Returns `None` unless `steps` has a valid step at a concurrency.
    pub fn of(steps: &Dataset) -> Option<Self> {
        let load = |row: RowId| steps.row(row).number(Field::Concurrency);
        let throughput = |row: RowId| steps.row(row).throughput().unwrap_or(0.0);
        let is_closed_loop = |&row: &RowId| steps.row(row).number(Field::RequestRate).is_none();
        let mut all = Vec::from_iter(steps.table().row_ids().filter(is_closed_loop));
        steps.sort_by_load(&mut all);
        let valid = steps.valid(&all);
        let (&lightest, &highest) = valid.first().zip(valid.last())?;
        let peak = *valid.iter().max_by(|&&a, &&b| throughput(a).total_cmp(&throughput(b)))?;
        let knee =
            *valid.iter().find(|&&row| throughput(row) * MORE_THROUGHPUT >= throughput(peak))?;
        let fails_above =
            |&&row: &&RowId| load(row) > load(highest) && faults::failure(steps, row).is_some();
        let ceiling = match all.iter().find(fails_above) {
            _ if load(knee).map(|load| load * MORE_LOAD) <= load(highest) => {
                Ceiling::Saturated(knee)
            }
            Some(&row) => Ceiling::Fails(row),
            None => Ceiling::NotReached,
        };
        Some(Self { lightest, peak, ceiling })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, Record, Table};

    /// A step without throughput is one whose requests all failed.
    fn outline(throughputs: &[f64]) -> (RowId, Ceiling) {
        let step = |(at, &tokens): (usize, &f64)| {
            let step = Record::default().with(Field::Concurrency, 1 << (2 * at));
            match tokens > 0.0 {
                true => step.with(Field::OutputThroughput, tokens),
                false => step.with(Field::Successes, 0).with(Field::Errors, 9),
            }
        };
        let rows = Vec::from_iter(throughputs.iter().enumerate().map(step));
        let outline =
            Outline::of(&Dataset::new(Table::from_records(&rows), Config::default())).unwrap();
        (outline.peak, outline.ceiling)
    }

    #[test]
    fn a_server_is_saturated_only_if_a_higher_load_showed_it() {
        assert_eq!(outline(&[100.0, 380.0, 390.0]), (2, Ceiling::Saturated(1)));
        assert_eq!(outline(&[100.0, 380.0, 900.0]), (2, Ceiling::NotReached));
        assert_eq!(outline(&[100.0, 380.0, 0.0]), (1, Ceiling::Fails(2)));
    }
}
