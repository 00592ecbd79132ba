//! A run's findings, briefly or in full.

use leptos::prelude::*;
use servescope_results::dataset::validity::{Finding, Severity};

pub fn badge_class(severity: Severity) -> &'static str {
    match severity {
        Severity::Caution => "badge warn",
        Severity::Invalid => "badge bad",
    }
}

/// A badge with the title of each finding.
#[component]
pub fn FindingBadges(findings: Vec<Finding>) -> AnyView {
    let badges = findings.into_iter().map(|finding| {
        view! { <span class=badge_class(finding.severity)>{finding.problem.title()}</span>" " }
    });
    badges.collect_view().into_any()
}

/// A notice with the reason and the remedy of each finding.
#[component]
pub fn FindingNotices(findings: Vec<Finding>) -> AnyView {
    let notices = findings.into_iter().map(|finding| {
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
