//! Limits in words for someone who knows no metric by name.

use crate::analysis::plan::{Limit, Relation};
use crate::model::format;
use crate::model::schema::{Family, Field, Unit};

/// What is timed, and for which requests, if the field is a latency.
fn timing(field: Field) -> Option<(&'static str, String)> {
    let subjects = [
        (Family::TTFT, "the wait for an answer to start"),
        (Family::ITL, "the wait between words"),
        (Family::TPOT, "the time per word with the first wait counted"),
        (Family::REQUEST_LATENCY, "the wait for a whole answer"),
    ];
    let (_, subject) = subjects.into_iter().find(|(family, _)| family.has(field))?;
    let scope = match Family::quantile_of(field) {
        None => "on average".to_owned(),
        Some(0.5) => "for the typical request".to_owned(),
        Some(quantile) => format!("for {}% of requests", (quantile * 1000.0).round() / 10.0),
    };
    Some((subject, scope))
}

impl Limit {
    /// Says what the limited metric means, in a sentence.
    pub fn meaning(&self) -> String {
        match timing(self.field) {
            Some((subject, scope)) => format!("T{}, {scope}.", &subject[1..]),
            None if self.field == Field::Interactivity => {
                "How fast each user's answer appears. A token is about three quarters of a word."
                    .to_owned()
            }
            None => self.field.spec().definition.to_owned(),
        }
    }

    /// Words the limit without its metric's name, as in "each user gets at least 20 tokens a second".
    pub fn plain_words(&self) -> String {
        let is_ceiling = matches!(self.relation, Relation::AtMost | Relation::Below);
        match timing(self.field) {
            Some((subject, scope)) if is_ceiling => {
                let value = match self.field.unit() {
                    Unit::Milliseconds if self.value >= 1000.0 => {
                        format!("{} s", format::exact(self.value / 1000.0))
                    }
                    _ => format::exact_quantity(self.field, self.value),
                };
                format!("{subject} is at most {value} {scope}")
            }
            None if self.field == Field::Interactivity && !is_ceiling => {
                format!("each user gets at least {} tokens a second", format::exact(self.value))
            }
            None if self.field == Field::QualityScore && !is_ceiling => {
                format!(
                    "at least {}% of the graded answers are right",
                    format::exact((self.value * 1e6).round() / 1e4)
                )
            }
            _ => self.describe(),
        }
    }
}
