//! What changed in each backend's newest version.

use leptos::prelude::*;
use servescope_results::analysis::compare::Comparison;
use servescope_results::analysis::history::{Changes, Newest, newest_releases};
use servescope_results::{Dataset, Field, RowId};

use crate::components::layout::{boxed, caution, link, paragraph, remark, span, subheading, text};
use crate::components::verdict_badge;
use crate::views::{View, compare};

pub fn list(dataset: &Dataset, rows: &[RowId]) -> AnyView {
    let releases = newest_releases(dataset, rows);
    if releases.is_empty() {
        let compare = link("", text("Compare accelerators or backends"), |state| {
            state.view = Some(View::COMPARE)
        });
        return paragraph(
            "muted",
            vec![text("These results name no versions. "), compare, text(" instead.")],
        );
    }
    let (mut entries, mut lonely) = (Vec::new(), Vec::new());
    for release in &releases {
        match &release.changes {
            Some(changes) => entries.push(entry(dataset, release, changes)),
            None => lonely.push(&release.name),
        }
    }
    if !lonely.is_empty() {
        let names = servescope_results::model::format::list(&lonely);
        entries.push(paragraph(
            "muted",
            vec![text(format!("No earlier version was measured alike for {names}."))],
        ));
    }
    boxed("entries", entries)
}

fn entry(dataset: &Dataset, release: &Newest, changes: &Changes) -> AnyView {
    let (request, backend) = (changes.request(), release.backend.clone());
    let evidence = link("", text("See the comparison"), move |state| {
        compare::open(state, &request);
        // Two backends may share a version label.
        state.filter = state.filter.clone().only(Field::Backend.key(), &backend);
    });
    let name = subheading(release.name.clone());
    let parts = match changes.by_baseline()[..] {
        [only] => finding(dataset, only, Some(name), Some(evidence)),
        ref several => {
            let findings =
                several.iter().map(|part| boxed("stack tight", finding(dataset, part, None, None)));
            let overall =
                vec![span("muted small", "In all"), verdict_badge(changes.verdict()), evidence];
            vec![
                name,
                boxed("stack snug baselines", findings.collect()),
                boxed("row baseline", overall),
            ]
        }
    };
    boxed("stack tight", parts)
}

/// What changed against one baseline. `before` leads its heading, and `after` follows its words.
fn finding(
    dataset: &Dataset,
    comparison: &Comparison,
    before: Option<AnyView>,
    after: Option<AnyView>,
) -> Vec<AnyView> {
    let against = span("muted small", format!("against {}", comparison.question.baseline));
    let heading = before.into_iter().chain([against, verdict_badge(comparison.verdict)]);
    let words = [text(comparison.plain_words() + " ")].into_iter().chain(after);
    let mut parts = vec![boxed("row baseline", heading.collect()), paragraph("", words.collect())];
    parts.extend(comparison.caution(dataset).map(caution));
    parts.extend(comparison.coverage().map(remark));
    parts
}
