//! What became of each of the user's files.

use servescope_results::formats::import::{self, duplicates};
use servescope_results::model::format::counted;

use super::{Data, DataSource, Inputs, Profiles};

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// This many of its rows are on show, and the others were here already.
    Added {
        new: usize,
        known: usize,
    },
    /// It holds requests or readings.
    ForCharts,
    Empty,
    /// It sums up several loads, and another file has one of those by itself.
    Pooled,
    Refused(String),
}

impl Fate {
    /// `data` must have been made from `inputs`.
    pub fn of(source: &DataSource, inputs: &Inputs, data: &Data) -> Self {
        let table = match &source.content {
            Err(reason) => return Self::Refused(reason.clone()),
            Ok(_) if matches!(source.profiles, Some(Profiles::Local(_))) => return Self::ForCharts,
            Ok(table) if table.is_empty() => return Self::Empty,
            Ok(table) => table,
        };
        let mut with_rows = inputs.sources.iter().filter(|it| it.is_local() && it.file.is_some());
        let place = with_rows.position(|other| std::ptr::eq(other, source));
        let new = place.and_then(|place| data.new_rows.get(place)).map_or(table.len(), |new| *new);
        let mut others = inputs.sources.iter().flat_map(|other| &other.content);
        match new {
            0 if others.any(|other| duplicates::pools(table, other)) => Self::Pooled,
            // Scores join the runs that they are of, and so leave no row of their own.
            _ if table.rows().all(import::evaluations::is_score_alone) => {
                Self::Added { new: table.len(), known: 0 }
            }
            _ => Self::Added { new, known: table.len().saturating_sub(new) },
        }
    }

    pub fn new_rows(&self) -> usize {
        if let Self::Added { new, .. } = self { *new } else { 0 }
    }

    /// Completes a sentence that begins with the file's name. There is nothing to say of a file
    /// that was simply read.
    pub fn remark(&self) -> Option<String> {
        Some(match self {
            Self::Added { known: 0, .. } | Self::ForCharts => return None,
            Self::Added { new: 0, .. } => "adds nothing: its runs are here already".to_owned(),
            Self::Added { known, .. } => {
                format!("has {} that another file has too", counted(*known, "run"))
            }
            Self::Empty => "adds nothing: it holds no runs".to_owned(),
            Self::Pooled => {
                "is left out: it pools several loads, and their own reports are here".to_owned()
            }
            Self::Refused(reason) => format!("is left out: {reason}"),
        })
    }
}
