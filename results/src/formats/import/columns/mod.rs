//! Reads the columns of a table whose headings are its author's own.
//!
//! A reader first takes the columns that have servescope's names, and leaves the others as the
//! user's own. [`Columns::complete`] then works out what those mean. It never guesses between two
//! meanings: the user settles that with an [`Assignment`].

mod assignment;
mod cells;
mod completion;
mod hardware;
mod machines;
mod mapping;
mod meaning;
pub(super) mod outcome;
mod reading;
pub(super) mod repeats;
mod survey;
pub(super) mod two_rows;
mod units;
mod unread;
mod vocabulary;
mod words;

pub use assignment::{Assignment, Target};
pub(super) use cells::{is_figure, is_unlimited, split as split_cell};
pub(super) use hardware::counted as counted_gpus;
pub use mapping::{Fate, MappedColumn};

use super::headings::{self, Heading};
use super::{DecimalMark, ImportError, Override, Warnings, computed, red_hat};
use crate::formats::codec::MAX_COLUMNS;
use crate::model::names::{displaced, slug};
use crate::model::outcome_columns::Outcome;
use crate::model::schema::Field;
use crate::model::table::{RowId, Table};
use meaning::Sense;

const FILLED_DOWN: &str = "the blank cells at the start of some rows were filled from the row \
    above. If that is wrong, write their values in";
const GAPS_IN_NAMES: &str = "some rows name no model, accelerator or backend, though others do. They \
    count as a deployment of their own. If they belong to the row above, write its names in";
const ONLY_FIGURES: &str = "this row has only figures, like a row of totals. Remove it, or if it is \
    a run, write in what was measured";

/// What the user has said of a file's columns, and what has been found out about them.
pub(super) struct Columns<'a> {
    assignments: &'a [Assignment],
    facts: &'a [Override],
    /// Whether a table counts that has none of servescope's names for a measurement.
    pub takes_any_headings: bool,
    pub is_workbook: bool,
    /// The decimal mark that any of a document's tables has proven.
    pub mark_of_document: Option<DecimalMark>,
    pub mapping: Vec<MappedColumn>,
}

/// Where a table's rows came from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub headings: &'a [&'a str],
    /// The line of each row. In a file that has no lines, rows are counted instead.
    pub lines: &'a [u64],
    pub mark: DecimalMark,
    /// Whether the headings are servescope's own names.
    pub is_ours: bool,
}

impl<'a> Origin<'a> {
    pub fn new(headings: &'a [&'a str], lines: &'a [u64], mark: DecimalMark) -> Self {
        Self { headings, lines, mark, is_ours: headings::are_ours(headings.iter().copied()) }
    }

    fn line(&self, row: usize) -> u64 {
        self.lines.get(row).copied().unwrap_or(row as u64 + 1)
    }
}

impl<'a> Columns<'a> {
    pub fn new(assignments: &'a [Assignment], facts: &'a [Override]) -> Self {
        Self {
            assignments,
            facts,
            takes_any_headings: false,
            is_workbook: false,
            mark_of_document: None,
            mapping: Vec::new(),
        }
    }

    pub fn assigned(&self, heading: &str) -> Option<&'a Assignment> {
        self.assignments.iter().rfind(|assignment| assignment.names(heading))
    }

    /// Whether columns of these names make a table of results.
    pub fn hold_results<'h>(&self, headings: impl Iterator<Item = &'h str> + Clone) -> bool {
        if headings::are_ours(headings.clone()) {
            return true;
        }
        if !self.takes_any_headings {
            return false;
        }
        let is_measurement = |heading| match (self.assigned(heading), Heading::of(heading)) {
            (Some(assignment), _) => Some(assignment.target.as_ref()?.field.is_metric()),
            (None, Some(known)) => Some(known.field.is_metric()),
            (None, None) => Some(Sense::of(heading)?.is_measurement()),
        };
        let understood = Vec::from_iter(headings.take(MAX_COLUMNS).filter_map(is_measurement));
        understood.len() >= 2 && understood.contains(&true)
    }

    /// The known column that a reader is to fill from each heading. The rest wait for `complete`.
    pub fn known<'h>(&self, headings: impl IntoIterator<Item = &'h str>) -> Vec<Option<Heading>> {
        let is_plain = |text: &&str| self.assigned(text).is_none() && headings::is_plain(text);
        Heading::of_all(headings.into_iter().map(|text| Some(text).filter(is_plain).unwrap_or("")))
    }

    /// The name under which a reader is to keep any other column.
    pub fn own_name(heading: &str) -> String {
        Field::stored_with_key(heading).map_or_else(|| heading.to_owned(), |_| displaced(heading))
    }

    /// Whether the cells under a heading that is not [`known`](Self::known) will be read as numbers.
    pub fn expects_numbers(&self, heading: &str) -> bool {
        match self.assigned(heading) {
            Some(Assignment { target, .. }) => {
                target.as_ref().is_some_and(|it| it.field.kind().is_numeric())
            }
            None => Sense::of(heading).is_some_and(|sense| sense.is_of_numbers()),
        }
    }

    /// Finishes a table that servescope did not write, whichever format it came in.
    pub fn complete(
        &mut self,
        table: &mut Table,
        origin: Origin,
        warnings: &mut Warnings,
    ) -> Result<(), ImportError> {
        let understood = red_hat::complete(table, origin.headings.iter().copied());
        let is_ours = origin.is_ours;
        let is_understood = |heading: &str| understood.contains(&&*slug(heading));
        let mut columns = self.survey(table, origin, &is_understood);
        let unnamed = |row: RowId| ImportError::Line {
            line: origin.line(row as usize),
            problem: ONLY_FIGURES.to_owned(),
        };
        if !is_ours && completion::fill_down(table, &columns).map_err(unnamed)? {
            warnings.caveat(FILLED_DOWN);
        }
        let read = self.read_all(table, &mut columns, origin, warnings);
        self.mapping.extend(columns.iter().cloned());
        read?;
        if !is_ours && columns.iter().any(|column| column.suggestion().is_some()) {
            return Err(ImportError::UnclearHeadings(columns));
        }
        if !is_ours && completion::has_gaps_in_names(table) {
            warnings.caveat(GAPS_IN_NAMES);
        }
        computed::adopt_gpu_count(table, warnings);
        let outcome_of = |heading: &str| {
            Outcome::of(heading).filter(|_| !is_ours && self.assigned(heading).is_none())
        };
        for MappedColumn { heading, .. } in &columns {
            if let Some(outcome) = outcome_of(heading)
                && let Some(cells) = table.extra(&Self::own_name(heading)).cloned()
            {
                outcome::mark_by_column(outcome, table, (heading, &cells), warnings);
            }
        }
        columns.retain(|column| outcome_of(&column.heading).is_none());
        unread::warn(table, &columns, is_ours, warnings);
        Ok(())
    }
}

/// Whether the text would be read as a measurement, if it were a heading.
pub fn names_a_measurement(text: &str) -> bool {
    Sense::of(text).is_some_and(|sense| sense.is_measurement())
}
