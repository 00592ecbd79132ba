//! What each column of a table was taken for.

use serde::{Deserialize, Serialize};

use super::{Assignment, Target};
use crate::model::schema::Field;

/// One of a table's columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MappedColumn {
    /// As the table has it.
    pub heading: String,
    /// Its first few values, as they are written.
    pub examples: Vec<String>,
    /// What became of it.
    pub fate: Fate,
}

/// What became of a table's column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    /// Its heading is the name or the label of this known column.
    Named(Field),
    /// It was read as a known column.
    Read {
        /// That column, and the unit that the figures were taken to be in.
        target: Target,
        /// The reason, where the heading alone does not make it plain.
        remark: Option<String>,
    },
    /// Only the user can tell what it holds.
    Unclear {
        /// Completes "It does not say …".
        doubt: String,
        /// What it may hold, the likeliest first.
        choices: Vec<Target>,
    },
    /// It looks like a measurement, but none that has a column which is still free.
    Figure,
    /// It is kept as a column of the user's own.
    Own,
}

impl Fate {
    /// Of a column that means this field, but cannot fill it.
    pub(super) fn unread(field: Field) -> Self {
        if field.is_metric() { Self::Figure } else { Self::Own }
    }
}

impl MappedColumn {
    /// Returns the likeliest meaning of an unclear column.
    pub fn suggestion(&self) -> Option<Assignment> {
        let Fate::Unclear { choices, .. } = &self.fate else { return None };
        Some(Assignment { heading: self.heading.clone(), target: choices.first().cloned() })
    }

    /// Returns the known column that it was read as.
    pub fn field(&self) -> Option<Field> {
        match &self.fate {
            Fate::Named(field) | Fate::Read { target: Target { field, .. }, .. } => Some(*field),
            _ => None,
        }
    }

    /// Whether it was read as a known column that its heading does not simply name.
    pub fn is_renamed(&self) -> bool {
        match &self.fate {
            Fate::Named(field) => !self.heading.eq_ignore_ascii_case(field.key()),
            fate => matches!(fate, Fate::Read { .. }),
        }
    }

    /// Says what became of it, for a place that shows its heading already.
    pub fn describe(&self) -> String {
        match &self.fate {
            Fate::Named(field) => field.key().to_owned(),
            Fate::Read { target: Target { field, unit }, remark } => {
                let own_unit = field.unit().symbol();
                let conversion = unit.iter().filter(|unit| *unit != own_unit);
                let conversion = conversion.map(|unit| format!(", from {unit} to {own_unit}"));
                let remark = remark.iter().map(|remark| format!(" ({remark})"));
                field.key().to_owned() + &String::from_iter(conversion.chain(remark))
            }
            Fate::Unclear { doubt, choices } => {
                let choices = Vec::from_iter(choices.iter().map(Target::to_string));
                format!("does not say {doubt}. It may be {}", choices.join(" or "))
            }
            Fate::Figure => "kept as a column of your own, which no answer uses".to_owned(),
            Fate::Own => "kept as a column of your own".to_owned(),
        }
    }
}
