//! What a check reports about a row.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Problem;

/// How much a problem matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The row counts, but should be read with the problem in mind.
    Caution,
    /// The row stays visible, but enters no ranking, frontier or ratio.
    Invalid,
}

/// One problem of one row. It is serialised as its code, severity, reason and remedy.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// How much the problem matters in this row.
    pub severity: Severity,
    /// What is wrong, with the figures that show it.
    pub problem: Problem,
}

impl Problem {
    /// Returns the problem's name in JSON output, which never changes.
    pub fn code(&self) -> &'static str {
        self.check().code
    }

    /// Returns a few words for a badge or a table cell.
    pub fn title(&self) -> &'static str {
        self.check().title
    }

    /// Returns a sentence that says what is wrong.
    pub fn reason(&self) -> String {
        self.explain().reason
    }

    /// Returns a sentence that says what to do about it.
    pub fn remedy(&self) -> &'static str {
        self.explain().remedy
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let explanation = self.problem.explain();
        let mut object = serializer.serialize_struct("Finding", 4)?;
        object.serialize_field("code", self.problem.code())?;
        object.serialize_field("severity", &self.severity)?;
        object.serialize_field("reason", &explanation.reason)?;
        object.serialize_field("remedy", explanation.remedy)?;
        object.end()
    }
}
