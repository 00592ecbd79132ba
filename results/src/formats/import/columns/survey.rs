//! Decides what each of a table's columns is to be read as.

use super::meaning::{Convention, Sense};
use super::words::Words;
use super::{Assignment, Columns, Fate, MappedColumn, Origin, Target, units, vocabulary};
use crate::formats::import::headings::Heading;
use crate::formats::import::{computed, is_missing};
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Table};

const EXAMPLES: usize = 3;

impl Columns<'_> {
    /// Decides the fate of each column that has values.
    pub fn survey(
        &self,
        table: &Table,
        origin: Origin,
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
                _ if is_computed && origin.is_ours => Fate::Own,
                (None, Some(sense)) => sense.fate(&examples, convention, origin.is_ours),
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
        let unassigned = columns.iter_mut().filter(|it| self.assigned(&it.heading).is_none());
        let (roundabout, plain): (Vec<_>, Vec<_>) = unassigned.partition(
            |it| matches!(&it.fate, Fate::Read { target, .. } if target.is_roundabout()),
        );
        for column in plain.into_iter().chain(roundabout) {
            match &column.fate {
                Fate::Read { target, .. } if target.field == Field::OtherSettings => {}
                Fate::Read { target, .. } if taken.contains(&target.field) => {
                    column.fate = Fate::unread(target.field);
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
                    column.fate = Fate::unread(likeliest);
                }
            }
        }
    }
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
