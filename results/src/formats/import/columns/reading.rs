//! Fills the known columns from those that were found to mean them.

use super::meaning::Sense;
use super::{
    Columns, Fate, MappedColumn, Origin, Target, cells, completion, machines, repeats, units,
};
use crate::formats::import::headings::Heading;
use crate::formats::import::{ImportError, Override, Warnings};
use crate::model::names::displaced;
use crate::model::schema::Field;
use crate::model::table::{Column, ColumnBuilder, Table};

const NO_DATES: &str = "its dates are not written like 2026-03-14, so the runs have no start time, \
    and cannot be followed over time. Write the year first, with dashes";

impl Columns<'_> {
    pub(super) fn read_all(
        &self,
        table: &mut Table,
        columns: &mut [MappedColumn],
        origin: Origin,
        warnings: &mut Warnings,
    ) -> Result<(), ImportError> {
        self.move_values(table, columns, origin, warnings)?;
        if !origin.is_ours {
            machines::count_gpus(table, columns, warnings);
        }
        expand_shorthand(table, columns, origin, self.facts)?;
        if !origin.is_ours {
            self.use_totals(table, columns, origin)?;
            completion::name_models_by_checkpoint(table);
        }
        Ok(())
    }

    fn move_values(
        &self,
        table: &mut Table,
        columns: &mut [MappedColumn],
        origin: Origin,
        warnings: &mut Warnings,
    ) -> Result<(), ImportError> {
        let mut filled: Vec<(Field, String)> = Vec::new();
        for MappedColumn { heading, fate, .. } in columns {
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
                Err(_) if !is_assigned && may_stay_unread(heading, field, origin.is_ours) => {
                    if field == Field::StartedAt {
                        warnings.caveat(NO_DATES);
                    }
                    *fate = Fate::unread(field);
                    continue;
                }
                Err(error) => return Err(error),
            };
            if !table.column(field).is_empty() {
                let replaced = table.column(field).clone();
                table.insert(&displaced(field.key()), replaced).expect("any value fits");
            }
            // Scripts may filter by the heading of a table that was read before it was understood.
            if is_assigned || !origin.is_ours || Heading::of(heading).is_some() {
                table.remove_extra(&name);
            }
            table.set(field, values);
            filled.push((field, heading.clone()));
            if field == Field::Accelerator && completion::split_gpu_counts(table) {
                *remark = Some("a count such as 8x is read as gpus".to_owned());
            }
        }
        Ok(())
    }

    /// Totals of requests and tokens give the failures and the mean lengths.
    fn use_totals(
        &self,
        table: &mut Table,
        columns: &[MappedColumn],
        origin: Origin,
    ) -> Result<(), ImportError> {
        for MappedColumn { heading, .. } in columns {
            let total = Sense::of(heading).and_then(|sense| sense.total());
            let cells = table.extra(&Self::own_name(heading));
            let (Some(total), Some(cells), None) = (total, cells, self.assigned(heading)) else {
                continue;
            };
            let as_count = Target::new(Field::Successes, None);
            let counts = read_cells(cells, table.len(), heading, &as_count, origin)?;
            completion::use_total(table, total, &counts);
        }
        Ok(())
    }
}

/// Pairs of lengths and figures per GPU depend on other columns, so all must have been read.
fn expand_shorthand(
    table: &mut Table,
    columns: &mut [MappedColumn],
    origin: Origin,
    facts: &[Override],
) -> Result<(), ImportError> {
    for MappedColumn { heading, fate, .. } in columns {
        let Fate::Read { target, remark } = fate else { continue };
        let may_be_lengths = target.field == Field::WorkloadDetail && !origin.is_ours;
        if may_be_lengths && completion::split_lengths(table) {
            *remark = Some("a pair such as 1024/256 is read as isl and osl".to_owned());
        }
        if target.unit.as_deref() == Some(units::PER_GPU) {
            completion::multiply_by_gpus(table, target.field, facts).map_err(|row| ImportError::Cell {
                line: origin.line(row as usize),
                column: heading.clone(),
                value: table.row(row).value(target.field).to_string(),
                problem: "is per GPU, and its row has no GPU count. Add a column named gpus, or import it with --set gpus=…"
                    .to_owned(),
            })?;
        }
    }
    Ok(())
}

/// A table of servescope's columns may have any others beside them, and no date is worth a refusal.
fn may_stay_unread(heading: &str, field: Field, is_ours: bool) -> bool {
    (is_ours && Heading::of(heading).is_none()) || field == Field::StartedAt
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
                    "{problem}. Correct it or leave it empty. If the column is not {}, say what it is with --column",
                    target.field.key()
                ),
            }
        })?;
        values.push(value).expect("the value was read as its column's kind");
    }
    Ok(values.finish())
}
