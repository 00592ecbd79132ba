//! What a user says that one of their table's columns holds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::units;
use crate::model::names;
use crate::model::schema::Field;

/// Written in place of a column, it leaves a heading as a column of the user's own.
const NONE: &str = "none";

/// A known column, and the unit that a table gives it in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The column.
    pub field: Field,
    /// Such as `ms`. A cell's own unit comes before it. Without either, the heading's counts, and
    /// then the column's.
    pub unit: Option<String>,
}

/// A heading and its meaning, written as `HEADING=COLUMN[:UNIT]` or `HEADING=none`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// As the table has it. Capitals and the spaces around it do not matter.
    pub heading: String,
    /// Without one, the column stays the user's own.
    pub target: Option<Target>,
}

impl Target {
    pub(super) fn new(field: Field, unit: Option<&str>) -> Self {
        Self { field, unit: unit.map(str::to_owned) }
    }

    /// Lists the units that its column can be given in. The first is the column's own.
    pub fn units(&self) -> &'static [&'static str] {
        units::choices(self.field)
    }

    /// Whether it only restates a figure that tables usually give in a plainer way too.
    pub(super) fn is_roundabout(&self) -> bool {
        matches!(self.unit.as_deref(), Some(units::PER_GPU | units::PER_USER))
    }
}

impl Assignment {
    /// Whether it is about this heading.
    pub fn names(&self, heading: &str) -> bool {
        self.heading.trim().to_lowercase() == heading.trim().to_lowercase()
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (heading, target) = text
            .rsplit_once('=')
            .ok_or("write HEADING=COLUMN or HEADING=COLUMN:UNIT, such as 'Wait=ttft_median:s'")?;
        let target = Some(target.trim()).filter(|target| !["", NONE].contains(target));
        Ok(Self { heading: heading.to_owned(), target: target.map(str::parse).transpose()? })
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, unit) = text.split_once(':').map_or((text, None), |(k, u)| (k, Some(u.trim())));
        let field = Field::from_key(key.trim()).ok_or_else(|| {
            let nearest = names::nearest(key, Field::stored().map(Field::key));
            format!("there is no column {key:?}{}", names::suggest(&nearest))
        })?;
        let units = units::choices(field);
        match unit {
            None if field == Field::OutputPerGpu => {
                Ok(Self::new(Field::OutputThroughput, Some(units::PER_GPU)))
            }
            None if field == Field::TotalPerGpu => {
                Ok(Self::new(Field::TotalThroughput, Some(units::PER_GPU)))
            }
            None if field == Field::Interactivity => {
                Ok(Self::new(Field::ItlMedian, Some(units::PER_USER)))
            }
            _ if field.is_derived() => {
                Err(format!("{key} is computed from other columns. Name those instead"))
            }
            Some(unit) if units::fits(unit, field) => {
                Ok(Self::new(field, Some(&unit.to_lowercase())))
            }
            Some(_) if units.is_empty() => Err(format!("{key} takes no unit. Leave it out")),
            Some(unit) => {
                Err(format!("{unit:?} is no unit of {key}. Use one of {}", units.join(", ")))
            }
            None => Ok(Self::new(field, None)),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.field.key())?;
        self.unit.iter().try_for_each(|unit| write!(f, ":{unit}"))
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.target {
            Some(target) => write!(f, "{}={target}", self.heading),
            None => write!(f, "{}={NONE}", self.heading),
        }
    }
}
