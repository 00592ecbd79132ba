//! Reads the columns of a table whose headings are its author's own.
//!
//! A reader first takes the columns that have servescope's names, and leaves the others as the
//! user's own. [`Columns::complete`] then works out what those mean. It never guesses between two
//! meanings: the user settles that with an [`Assignment`].

mod assignment;
mod cells;
mod completion;
mod hardware;
mod mapping;
mod meaning;
pub(super) mod outcome;
pub(super) mod repeats;
pub(super) mod two_rows;
mod units;
mod unread;
mod vocabulary;
mod words;

pub use assignment::{Assignment, Target};
pub(super) use cells::{is_figure, is_unlimited, split as split_cell};
pub use mapping::{Fate, MappedColumn};

use super::headings::{self, Heading};
use super::{DecimalMark, ImportError, Warnings, computed, is_missing, red_hat};
use crate::formats::codec::MAX_COLUMNS;
use crate::model::names::{displaced, slug};
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, ColumnBuilder, Table};
use meaning::{Convention, Sense};
use outcome::Outcome;
use words::Words;

const EXAMPLES: usize = 3;
const FILLED_DOWN: &str = "the blank cells at the start of some rows were filled from the row \
    above. If that is wrong, write their values in";
const NO_DATES: &str = "its dates are not written like 2026-03-14, so the runs have no start time, \
    and cannot be followed over time. Write the year first, with dashes";

/// What the user has said of a file's columns, and what has been found out about them.
pub(super) struct Columns<'a> {
    assignments: &'a [Assignment],
    /// Whether a table counts that has none of servescope's names for a measurement.
    pub takes_any_headings: bool,
    pub is_workbook: bool,
    pub mapping: Vec<MappedColumn>,
}

/// Where a table's rows came from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub headings: &'a [&'a str],
    /// The line of each row. In a file that has no lines, rows are counted instead.
    pub lines: &'a [u64],
    pub mark: DecimalMark,
}

impl Origin<'_> {
    fn line(&self, row: usize) -> u64 {
        self.lines.get(row).copied().unwrap_or(row as u64 + 1)
    }
}

impl<'a> Columns<'a> {
    pub fn new(assignments: &'a [Assignment]) -> Self {
        Self { assignments, takes_any_headings: false, is_workbook: false, mapping: Vec::new() }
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
            Some(Assignment { target, .. }) => target
                .as_ref()
                .is_some_and(|it| matches!(it.field.kind(), Kind::Integer | Kind::Float)),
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
        let is_ours = headings::are_ours(origin.headings.iter().copied());
        let is_understood = |heading: &str| understood.contains(&&*slug(heading));
        let mut columns = self.survey(table, origin, is_ours, &is_understood);
        if !is_ours && completion::fill_down(table, &columns) {
            warnings.caveat(FILLED_DOWN);
        }
        let has_dates =
            |all: &[MappedColumn]| all.iter().any(|it| it.field() == Some(Field::StartedAt));
        let had_dates = has_dates(&columns);
        let read = self.read_all(table, &mut columns, origin, is_ours);
        if had_dates && !has_dates(&columns) {
            warnings.caveat(NO_DATES);
        }
        self.mapping.extend(columns.iter().cloned());
        read?;
        if !is_ours && columns.iter().any(|column| column.suggestion().is_some()) {
            return Err(ImportError::UnclearHeadings(columns));
        }
        computed::adopt_gpu_count(table, warnings);
        let outcome_of = |heading: &str| {
            Outcome::of(heading).filter(|_| !is_ours && self.assigned(heading).is_none())
        };
        for MappedColumn { heading, .. } in &columns {
            if let Some(outcome) = outcome_of(heading)
                && let Some(cells) = table.extra(&Self::own_name(heading)).cloned()
            {
                outcome.apply(table, (heading, &cells), self.is_workbook, warnings);
            }
        }
        columns.retain(|column| outcome_of(&column.heading).is_none());
        unread::warn(table, &columns, warnings);
        Ok(())
    }

    /// Decides the fate of each column that has values.
    pub fn survey(
        &self,
        table: &Table,
        origin: Origin,
        is_ours: bool,
        is_understood: &dyn Fn(&str) -> bool,
    ) -> Vec<MappedColumn> {
        let unassigned = origin.headings.iter().copied().filter(|it| self.assigned(it).is_none());
        let convention = Convention::of(&Vec::from_iter(unassigned));
        let known = self.known(origin.headings.iter().copied());
        let column = |(&heading, known): (&&str, Option<Heading>)| {
            if let Some(known) = known {
                let examples = examples(table, table.column(known.field));
                let fate = Fate::Named(known.field);
                let column = MappedColumn { heading: heading.to_owned(), examples, fate };
                return Some(column).filter(|column| !column.examples.is_empty());
            }
            let values = table.extra(&Self::own_name(heading))?;
            let examples = examples(table, values);
            let is_computed = computed::field_named(heading).is_some();
            let fate = match (self.assigned(heading), Sense::of(heading)) {
                (Some(Assignment { target: None, .. }), _) => Fate::Own,
                (Some(Assignment { target: Some(Target { field, unit }), .. }), _) => {
                    let unit = unit.clone().or_else(|| units::of_heading(heading, *field));
                    Fate::Read { target: Target { field: *field, unit }, remark: None }
                }
                _ if examples.is_empty() || is_understood(heading) => return None,
                _ if is_computed && is_ours => Fate::Own,
                (None, Some(sense)) => sense.fate(&examples, convention, is_ours),
                (None, None) if looks_measured(heading, &examples) && !is_computed => Fate::Figure,
                (None, None) => Fate::Own,
            };
            Some(MappedColumn { heading: heading.to_owned(), examples, fate })
        };
        let mut columns = Vec::from_iter(origin.headings.iter().zip(known).filter_map(column));
        self.settle_rivals(table, &mut columns);
        columns
    }

    /// A known column goes to the heading that the user named, then to its own name, then to the
    /// first that means it.
    fn settle_rivals(&self, table: &Table, columns: &mut [MappedColumn]) {
        let mut taken = Vec::from_iter(Field::stored().filter(|&it| !table.column(it).is_empty()));
        taken.extend(self.assignments.iter().filter_map(|assignment| {
            let is_here = columns.iter().any(|column| assignment.names(&column.heading));
            Some(assignment.target.as_ref().filter(|_| is_here)?.field)
        }));
        let lost = |field: Field| if field.is_metric() { Fate::Figure } else { Fate::Own };
        let unassigned = columns.iter_mut().filter(|it| self.assigned(&it.heading).is_none());
        let (roundabout, plain): (Vec<_>, Vec<_>) = unassigned.partition(
            |it| matches!(&it.fate, Fate::Read { target, .. } if target.is_roundabout()),
        );
        for column in plain.into_iter().chain(roundabout) {
            match &column.fate {
                Fate::Read { target, .. } if target.field == Field::OtherSettings => {}
                Fate::Read { target, .. } if taken.contains(&target.field) => {
                    column.fate = lost(target.field);
                }
                Fate::Read { target, .. } => taken.push(target.field),
                _ => {}
            }
        }
        for column in columns {
            if let Fate::Unclear { choices, .. } = &mut column.fate {
                let likeliest = choices[0].field;
                let is_taken = |choice: &Target| taken.contains(&choice.field);
                let is_needless = choices[0].is_roundabout() && choices.iter().any(is_taken);
                choices.retain(|choice| !is_taken(choice));
                if choices.is_empty() || is_needless {
                    column.fate = lost(likeliest);
                }
            }
        }
    }

    fn read_all(
        &self,
        table: &mut Table,
        columns: &mut [MappedColumn],
        origin: Origin,
        is_ours: bool,
    ) -> Result<(), ImportError> {
        let mut filled: Vec<(Field, String)> = Vec::new();
        for MappedColumn { heading, fate, .. } in columns.iter_mut() {
            let Fate::Read { target, remark } = fate else { continue };
            let (name, field) = (Self::own_name(heading), target.field);
            let is_assigned = self.assigned(heading).is_some();
            let cells = table.extra(&name).cloned().unwrap_or_default();
            if field == Field::OtherSettings {
                repeats::add_as_setting(table, heading, &cells);
                continue;
            }
            if let Some((_, first)) = filled.iter().find(|(earlier, _)| *earlier == field) {
                let (first, second) = (first.clone(), heading.clone());
                return Err(ImportError::TwoHeadings { first, second, column: field.key() });
            }
            let values = match read_cells(&cells, table.len(), heading, target, origin) {
                Ok(values) => values,
                Err(_) if !is_assigned && may_stay_unread(heading, field, is_ours) => {
                    *fate = if field.is_metric() { Fate::Figure } else { Fate::Own };
                    continue;
                }
                Err(error) => return Err(error),
            };
            if !table.column(field).is_empty() {
                let replaced = table.column(field).clone();
                table.insert(&displaced(field.key()), replaced).expect("any value fits");
            }
            // Scripts may filter by the heading of a table that was read before it was understood.
            if is_assigned || !is_ours || Heading::of(heading).is_some() {
                table.remove_extra(&name);
            }
            table.set(field, values);
            filled.push((field, heading.clone()));
            if field == Field::Accelerator && completion::split_gpu_counts(table) {
                *remark = Some("a count such as 8x is read as gpus".to_owned());
            }
        }
        for MappedColumn { heading, fate, .. } in columns.iter_mut() {
            let Fate::Read { target, remark } = fate else { continue };
            if target.field == Field::WorkloadDetail && !is_ours && completion::split_lengths(table)
            {
                *remark = Some("a pair such as 1024/256 is read as isl and osl".to_owned());
            }
            if target.unit.as_deref() == Some(units::PER_GPU) {
                completion::multiply_by_gpus(table, target.field).map_err(|row| {
                    ImportError::Cell {
                        line: origin.line(row as usize),
                        column: heading.clone(),
                        value: table.row(row).value(target.field).to_string(),
                        problem:
                            "is per GPU, and its row has no GPU count. Add a column named gpus"
                                .to_owned(),
                    }
                })?;
            }
        }
        for MappedColumn { heading, .. } in columns.iter().filter(|_| !is_ours) {
            let total = Sense::of(heading).and_then(|sense| sense.total());
            let cells = table.extra(&Self::own_name(heading));
            let (Some(total), Some(cells), None) = (total, cells, self.assigned(heading)) else {
                continue;
            };
            let as_count = Target::new(Field::Successes, None);
            let counts = read_cells(cells, table.len(), heading, &as_count, origin)?;
            completion::use_total(table, total, &counts);
        }
        if !is_ours {
            completion::name_models_by_checkpoint(table);
        }
        Ok(())
    }
}

/// Whether the text would be read as a measurement, if it were a heading.
pub fn names_a_measurement(text: &str) -> bool {
    Sense::of(text).is_some_and(|sense| sense.is_measurement())
}

/// A table of servescope's columns may have any others beside them, and no date is worth a refusal.
fn may_stay_unread(heading: &str, field: Field, is_ours: bool) -> bool {
    (is_ours && Heading::of(heading).is_none()) || field == Field::StartedAt
}

fn examples(table: &Table, values: &Column) -> Vec<String> {
    let rows = table.row_ids().take_while(|_| !values.is_empty());
    let texts = rows.map(|row| values.value(row).to_string());
    let filled = texts.filter(|text| !is_missing(text.trim(), Kind::Float));
    filled.take(EXAMPLES).map(|text| text.chars().take(40).collect()).collect()
}

fn looks_measured(heading: &str, examples: &[String]) -> bool {
    vocabulary::sounds_measured(&Words::of(heading))
        && examples.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
}

fn read_cells(
    cells: &Column,
    rows: usize,
    heading: &str,
    target: &Target,
    origin: Origin,
) -> Result<Column, ImportError> {
    let mut values = ColumnBuilder::new(target.field.kind());
    for row in 0..rows {
        let cell = cells.value(row as u32);
        let value = cells::read(cell.clone(), target, origin.mark).map_err(|problem| {
            ImportError::Cell {
                line: origin.line(row),
                column: heading.to_owned(),
                value: cell.to_string().chars().take(80).collect(),
                problem: format!(
                    "{problem}. Correct it, or if the column is not {}, say what it is with --column",
                    target.field.key()
                ),
            }
        })?;
        values.push(value).expect("the value was read as its column's kind");
    }
    Ok(values.finish())
}
