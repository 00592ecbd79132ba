//! A run's findings, briefly or in full.

use leptos::prelude::*;
use servescope_results::dataset::validity::Severity;
use servescope_results::{Dataset, RowId};

pub fn badge_class(severity: Severity) -> &'static str {
    match severity {
        Severity::Caution => "badge warn",
        Severity::Invalid => "badge bad",
    }
}

pub fn finding_badges(dataset: &Dataset, row: RowId) -> AnyView {
    let badges = dataset.findings(row).into_iter().map(|finding| {
        view! { <span class=badge_class(finding.severity)>{finding.problem.title()}</span>" " }
    });
    badges.collect_view().into_any()
}

pub fn finding_notices(dataset: &Dataset, row: RowId) -> AnyView {
    let notices = dataset.findings(row).into_iter().map(|finding| {
        let is_invalid = finding.severity == Severity::Invalid;
        view! {
            <p class="notice" class:error=is_invalid>
                <strong>{if is_invalid { "Invalid. " } else { "Caution. " }}</strong>
                {finding.problem.reason()}" "{finding.problem.remedy()}
            </p>
        }
    });
    notices.collect_view().into_any()
}
