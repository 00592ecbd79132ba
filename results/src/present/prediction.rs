//! Estimates in words and as JSON. An estimate always looks different from a measurement.

use serde_json::{Map, Value, json};

use crate::analysis::curves::describe_loads;
use crate::analysis::predict::{self, Basis, Interval, Lack, Lengths, Prediction, USUAL};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::{Field, Role};
use crate::model::table::{RowId, group_by};

/// Stands before every figure that is not a measurement.
pub const ESTIMATE_MARK: &str = "≈";

impl Basis {
    /// Returns the basis in a word or two.
    pub fn label(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Interpolated => "between loads",
            Self::Extrapolated => "beyond loads",
            Self::OtherWorkloads => "other lengths",
        }
    }

    /// Marks a figure as an estimate, unless it was measured.
    pub fn mark(self, figure: String) -> String {
        if self == Self::Measured { figure } else { format!("{ESTIMATE_MARK}{figure}") }
    }

    /// Prints a figure. An estimate gets its mark, and no more digits than it deserves.
    pub fn figure(self, value: f64) -> String {
        self.mark(if self == Self::Measured { format::number(value) } else { format::rough(value) })
    }
}

impl Interval {
    /// Returns the two ends in words, such as "1,210 to 1,340".
    pub fn describe_range(self) -> String {
        format!("{} to {}", format::rough(self.low), format::rough(self.high))
    }
}

impl Lengths {
    /// Returns the lengths in words, such as "3,000 tokens in, 400 out".
    pub fn describe(self) -> String {
        format!("{} tokens in, {} out", format::fixed(self.isl, 0), format::fixed(self.osl, 0))
    }
}

impl Lack {
    /// Says why there is no estimate, and what to measure.
    pub fn describe(self, dataset: &Dataset) -> String {
        match self {
            Self::NoRuns => "No valid run records its load and its lengths. Measure these lengths at three loads.".to_owned(),
            Self::OneLoad => "It was measured at only one load. Measure a lower and a higher one.".to_owned(),
            Self::LoadTooHigh => "That load is over four times the highest one measured. Measure a higher load.".to_owned(),
            Self::LengthsTooFar => "These lengths are too unlike those measured. Measure them at three loads.".to_owned(),
            Self::BeyondContext(tokens) => format!(
                "A request would not fit its context of {} tokens. Serve it with a longer one.",
                format::fixed(tokens, 0)
            ),
            Self::Failed(id) if dataset.row(id).is_failed_deployment() => {
                "It did not start, or broke down. Its log says why. Mend that, and measure it again.".to_owned()
            }
            Self::Failed(id) => {
                let row = dataset.row(id);
                let workload = row.text(Field::WorkloadName).unwrap_or_default();
                format!("Its run of {workload} at {} failed. Mend that, and measure it again.", row.load())
            }
            Self::NotModelled => {
                "Nothing is estimated for embeddings, rerank or a mix. Measure the lengths and loads that you need.".to_owned()
            }
            Self::Unmeasured(Field::Interactivity) => {
                "Interactivity was not measured: it comes from the median ITL. Limit a figure that the runs have, such as itl_mean, or measure it again with servescope.".to_owned()
            }
            Self::Unmeasured(field) => format!("{} was not measured. Measure it again with servescope.", field.label()),
        }
    }
}

/// Names the runs that an estimate rests on, as in "runs of 1000/1000 at concurrency 16 and 64".
pub(crate) fn describe_support(dataset: &Dataset, support: &[RowId]) -> String {
    const MOST_NAMED: usize = 3;
    let name = |row: RowId| dataset.row(row).text(Field::WorkloadName).unwrap_or_default();
    let workloads = group_by(support.iter().copied(), |&row| name(row));
    let mut names =
        Vec::from_iter(workloads.iter().take(MOST_NAMED).map(|rows| name(rows[0]).to_owned()));
    if workloads.len() > MOST_NAMED {
        names.push(format::counted(workloads.len() - MOST_NAMED, "other workload"));
    }
    let runs = if support.len() == 1 { "the run" } else { "runs" };
    format!(
        "{runs} of {} at {}",
        format::list(&names),
        describe_loads(dataset, support.iter().copied())
    )
}

impl Prediction {
    /// Says what the figures rest on, or else why there are none and what to measure.
    pub fn grounds(&self, dataset: &Dataset) -> String {
        if let Some(lack) = self.lack {
            return lack.describe(dataset);
        }
        let risk = if self.is_above_measured {
            " No run had this much load, so requests may queue."
        } else {
            ""
        };
        format!("From {}.{risk}", describe_support(dataset, &self.support))
    }
}

/// The columns of a row that was never run: its deployment's and workload's, and the estimates.
/// Every other column is there, and null.
pub(crate) fn estimated_row(
    dataset: &Dataset,
    like: RowId,
    asked: Option<Lengths>,
    figures: &[(Field, Interval)],
) -> Map<String, Value> {
    let column = |&field: &Field| {
        let is_kept = matches!(field.role(), Role::Identity | Role::Setting | Role::Workload)
            || field == Field::BackendVersion
            || field == Field::Simulated;
        let table = if field.is_derived() { dataset.table() } else { dataset.stored() };
        (field.key().to_owned(), json!(is_kept.then(|| table.row(like).value(field))))
    };
    let mut object = Map::from_iter(Field::ALL.iter().map(column));
    let mut set = |field: Field, value| object.insert(field.key().to_owned(), value);
    if let Some(Lengths { isl, osl }) = asked {
        set(Field::Isl, json!(isl as u64));
        set(Field::Osl, json!(osl as u64));
        set(Field::WorkloadName, json!(format!("{isl}/{osl}{}", predict::kind(dataset.row(like)))));
    }
    for &(field, figure) in figures {
        set(field, json!(figure.value));
    }
    object
}

pub(crate) fn intervals(figures: &[(Field, Interval)]) -> Value {
    figures.iter().map(|(field, figure)| (field.key(), json!([figure.low, figure.high]))).collect()
}

/// Returns what `servescope predict --json` prints.
pub fn to_json(dataset: &Dataset, predictions: &[Prediction]) -> Value {
    let object = |prediction: &Prediction| {
        let mut object =
            estimated_row(dataset, prediction.row, Some(prediction.lengths), &prediction.figures);
        let is_wanted = |field: Field| {
            !matches!(field.role(), Role::Metric(_) | Role::Provenance) || USUAL.contains(&field)
        };
        object.retain(|key, value| !value.is_null() || Field::from_key(key).is_some_and(is_wanted));
        object.extend(
            [
                (Field::Concurrency.key(), json!(prediction.concurrency)),
                ("basis", json!(prediction.basis)),
                ("intervals", intervals(&prediction.figures)),
                ("grounds", json!(prediction.grounds(dataset))),
            ]
            .map(|(key, value)| (key.to_owned(), value)),
        );
        Value::Object(object)
    };
    predictions.iter().map(object).collect()
}
