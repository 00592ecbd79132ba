//! What changed in each backend's newest version.

use leptos::prelude::*;
use servescope_results::history::{History, histories};
use servescope_results::{Dataset, Field, RowId};

use crate::components::layout::{boxed, link, paragraph, span, subheading, text};
use crate::components::verdict_badge;
use crate::views::{View, compare};

pub fn list(dataset: &Dataset, rows: &[RowId]) -> AnyView {
    let histories = histories(dataset, rows);
    if histories.is_empty() {
        let compare = link("", text("Compare accelerators or backends"), |state| {
            state.view = Some(View::COMPARE)
        });
        return paragraph(
            "muted",
            vec![text("These results name no versions. "), compare, text(" instead.")],
        );
    }
    let (mut entries, mut lonely) = (Vec::new(), Vec::new());
    for history in &histories {
        match entry(dataset, history) {
            Some(entry) => entries.push(entry),
            None => lonely.push(history.versions[history.newest()].label.as_str()),
        }
    }
    if !lonely.is_empty() {
        let names = servescope_results::format::list(&lonely);
        entries.push(paragraph(
            "muted",
            vec![text(format!("No earlier version was measured alike for {names}."))],
        ));
    }
    boxed("entries", entries)
}

fn entry(dataset: &Dataset, history: &History) -> Option<AnyView> {
    let comparison = history.change(dataset, history.newest(), None)?;
    let (question, backend) = (comparison.question.clone(), history.backend.clone());
    let heading = vec![
        subheading(question.candidate.clone()),
        span("muted small", format!("against {}", question.baseline)),
        verdict_badge(comparison.verdict),
    ];
    let evidence = link("", text("See the comparison"), move |state| {
        compare::open(state, &question);
        // Two backends may share a version label.
        state.filter = state.filter.clone().only(Field::Backend.key(), &backend);
    });
    let words = paragraph("", vec![text(comparison.plain_words() + " "), evidence]);
    Some(boxed("stack tight", vec![boxed("row baseline", heading), words]))
}
