//! Predictions for people to read.

use servescope_results::analysis::predict::{Basis, Lengths, Prediction};
use servescope_results::model::format;
use servescope_results::model::table::group_by;
use servescope_results::{Dataset, Field};

use super::{Document, TextTable, two_line_heading};

/// The columns to show. The first of each list that any prediction has is taken.
const COLUMNS: [&[Field]; 3] = [
    &[Field::OutputThroughput],
    &[Field::ItlMedian, Field::ItlMean],
    &[Field::TtftMedian, Field::TtftMean],
];

pub fn document(dataset: &Dataset, lengths: Lengths, predictions: &[Prediction]) -> Document {
    let mut document = Document::default();
    document
        .title(format!("For {}. ≈ marks an estimate, with its 90% interval.", lengths.describe()));
    let model = |prediction: &&Prediction| dataset.row(prediction.row).model_name();
    for predictions in group_by(predictions, model) {
        document.heading(model(&predictions[0]));
        document.table(table(dataset, &predictions));
        let grounds = |prediction: &&Prediction| {
            (dataset.deployment_label(prediction.row), prediction.grounds(dataset))
        };
        let line = |alike: Vec<&Prediction>| {
            let (name, text) = grounds(&alike[0]);
            let loads = Vec::from_iter(alike.iter().map(|each| each.concurrency.to_string()));
            format!("{name} at {}: {text}", format::list(&loads))
        };
        let unmeasured = predictions.iter().copied().filter(|each| each.basis != Basis::Measured);
        document.list("Grounds", group_by(unmeasured, grounds).into_iter().map(line));
    }
    document
}

fn table(dataset: &Dataset, predictions: &[&Prediction]) -> TextTable {
    let is_predicted = |&field: &Field| predictions.iter().any(|each| each.figure(field).is_some());
    let fields = Vec::from_iter(
        COLUMNS.iter().filter_map(|fields| fields.iter().copied().find(is_predicted)),
    );
    let mut headings = vec!["Deployment".to_owned(), "Streams".to_owned()];
    headings.extend(
        fields.iter().flat_map(|&field| [two_line_heading(field), "\ninterval".to_owned()]),
    );
    let mut table = TextTable::new(headings.into_iter().chain(["Basis".to_owned()]));
    for prediction in predictions {
        let mut cells = vec![
            dataset.deployment_label(prediction.row).to_owned(),
            format::count(prediction.concurrency),
        ];
        for &field in &fields {
            let figure = prediction.figure(field);
            cells.push(figure.map_or(format::MISSING.to_owned(), |figure| {
                prediction.basis.figure(figure.value)
            }));
            cells.extend(
                figure
                    .filter(|_| prediction.basis != Basis::Measured)
                    .map(|figure| figure.describe_range())
                    .or(Some(String::new())),
            );
        }
        let basis =
            if prediction.figures.is_empty() { "no grounds" } else { prediction.basis.label() };
        table.push(cells.into_iter().chain([basis.to_owned()]));
    }
    table
}
