//! The winner of a tuning, and what became of the other deployments.

use serde_json::{Value, json};
use servescope_results::analysis::plan::Limit;
use servescope_results::analysis::tune::Fate;
use servescope_results::model::format::{self, MISSING};
use servescope_results::{Field, present};

use super::{Document, TextTable};
use crate::campaign::Tuned;

pub fn document(tuned: &[Tuned]) -> Document {
    let mut document = Document::default();
    for each in tuned {
        let limits = Vec::from_iter(each.tuning.0[0].search.limits.iter().map(Limit::describe));
        document.heading(format!("{}, within {}", each.workload, format::list(&limits)));
        document.paragraph(summary(each));
        document.table(table(each));
        let failures = each
            .deployments
            .iter()
            .filter_map(|(name, reason)| Some(format!("{name}: {}", reason.as_ref()?)));
        document.list("These could not be measured, and may be better", failures);
        document.list("Cautions", each.tuning.caveats());
    }
    document
}

fn steps(tuned: &Tuned) -> usize {
    tuned.tuning.0.iter().map(|candidate| candidate.steps.len()).sum()
}

fn summary(tuned: &Tuned) -> String {
    let steps = format::counted(steps(tuned), "step");
    let winner = tuned.tuning.leader().and_then(|at| Some((at, tuned.tuning.0[at].best()?)));
    let Some((at, best)) = winner else {
        return format!("No deployment is within the limits, after {steps}.");
    };
    let (candidate, name) = (&tuned.tuning.0[at], &tuned.deployments[at].0);
    let row = candidate.steps.row(best);
    let per_gpu = row
        .number(row.replies().throughput_per_gpu())
        .map(|tokens| format!(" ({} per GPU)", format::number(tokens)));
    format!(
        "Best: {name} at {}, with {} tokens/s{}. It met the limits in {} at that load. Finding it took {steps}.",
        row.load(),
        format::cell(row, row.replies().throughput()),
        per_gpu.unwrap_or_default(),
        format::counted(candidate.best_steps().len(), "run"),
    )
}

fn table(tuned: &Tuned) -> TextTable {
    let mut table = TextTable::new([
        "Deployment",
        "Steps",
        "Best load measured",
        "In all\ntokens/s",
        "Per GPU\ntokens/s",
        "Result",
    ]);
    for (at, (candidate, (name, _))) in tuned.tuning.0.iter().zip(&tuned.deployments).enumerate() {
        let best = candidate.best().map(|row| candidate.steps.row(row));
        let figure = |field| {
            best.map_or(MISSING.to_owned(), |row| {
                format::cell(row, row.replies().in_place_of(field))
            })
        };
        table.push([
            name.clone(),
            candidate.steps.len().to_string(),
            best.map_or(MISSING.to_owned(), |row| row.load()),
            figure(Field::OutputThroughput),
            figure(Field::OutputPerGpu),
            words(tuned.tuning.fate(at)).1.to_owned(),
        ]);
    }
    table
}

/// A fate's key in JSON, and its words.
fn words(fate: Fate) -> (&'static str, &'static str) {
    match fate {
        Fate::Winner => ("winner", "best"),
        Fate::Tie => ("tie", "tie"),
        Fate::Behind => ("dropped", "dropped: cannot beat the best"),
        Fate::Outside => ("outside_limits", "no load is within the limits"),
        Fate::BrokenAnswers => ("broken_answers", "dropped: its answers are broken or far worse"),
        Fate::Failed => ("failed", "failed"),
    }
}

/// `best` is the winner of the first workload. `workloads` has them all.
pub fn to_json(tuned: &[Tuned]) -> Value {
    let workload = |tuned: &Tuned| {
        let best_of = |at: usize| {
            let candidate = &tuned.tuning.0[at];
            candidate.best().map(|row| present::plan::measured_row(&candidate.steps, row))
        };
        let deployment = |(at, (name, failure)): (usize, &(String, Option<String>))| {
            let (result, steps) = (words(tuned.tuning.fate(at)).0, tuned.tuning.0[at].steps.len());
            json!({ "name": name, "result": result, "steps": steps, "failure": failure, "best": best_of(at) })
        };
        json!({
            "workload": tuned.workload,
            "winner": tuned.tuning.leader().map(|at| &tuned.deployments[at].0),
            "best": tuned.tuning.leader().and_then(best_of),
            "caveats": tuned.tuning.caveats(),
            "deployments": Vec::from_iter(tuned.deployments.iter().enumerate().map(deployment)),
        })
    };
    let workloads = Vec::from_iter(tuned.iter().map(workload));
    json!({ "best": workloads.first().map(|first| &first["best"]), "steps": tuned.iter().map(steps).sum::<usize>(), "workloads": workloads })
}
