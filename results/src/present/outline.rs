//! A sweep's outline, in sentences.

use crate::analysis::outline::{Ceiling, Outline};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::Row;

impl Outline {
    /// Returns a sentence each on the lightest load, the peak, and where more load stops helping.
    pub fn describe(&self, steps: &Dataset) -> [String; 3] {
        let (lightest, peak) = (steps.row(self.lightest), steps.row(self.peak));
        let alone = match lightest.number(Field::Concurrency) {
            Some(1.0) => "With one user".to_owned(),
            _ => format!("At {}", lightest.load()),
        };
        let ceiling = match self.ceiling {
            Ceiling::Saturated(row) => {
                format!("The server is saturated by {}: more load only adds waiting.", steps.row(row).load())
            }
            Ceiling::Fails(row) => {
                format!("The server fails at {}, before it is seen to saturate.", steps.row(row).load())
            }
            Ceiling::NotReached => {
                "The server was not seen to saturate. Try a higher --concurrency, or a longer --duration.".to_owned()
            }
        };
        let most = format!(
            "The peak is {} {} tokens/s in all, at {}. There, {}.",
            format::cell(peak, peak.replies().throughput()),
            peak.replies().counted_tokens(),
            peak.load(),
            experience(peak)
        );
        [format!("{alone}, {}.", experience(lightest)), most, ceiling]
    }
}

fn experience(row: Row) -> String {
    let cell = |field| format::cell(row, field);
    match row.number(Field::Interactivity).and(row.number(Field::TtftMedian)) {
        Some(_) => format!(
            "an answer starts after {} ms and streams at {} tokens/s",
            cell(Field::TtftMedian),
            cell(Field::Interactivity)
        ),
        None => format!("a reply takes {} s", cell(Field::LatencyMedian)),
    }
}
