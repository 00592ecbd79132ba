//! What a site says when it is too large to load whole.

use leptos::prelude::*;
use servescope_results::Filter;
use servescope_results::model::format;
use servescope_views::state::ViewKey;

use crate::session::Session;

const MOST_ALERTS_NAMED: usize = 3;

/// Says that the filters are the site's own choice, while they are.
#[component]
pub fn OpeningNotice() -> AnyView {
    let session = Session::current();
    let notice = move || {
        let manifest = session.inputs.read().manifest.clone();
        if manifest.opening.is_empty() || manifest.opening != session.state.read().filter {
            return None;
        }
        let alerts = (!manifest.alerts.is_empty()).then(|| {
            let mut names =
                Vec::from_iter(manifest.alerts.iter().take(MOST_ALERTS_NAMED).map(String::as_str));
            names.extend((manifest.alerts.len() > MOST_ALERTS_NAMED).then_some("and others"));
            format!(
                " In the whole site, {} series got worse lately: {}.",
                manifest.alerts.len(),
                names.join("; ")
            )
        });
        let href = session.href(|state| state.filter = Filter::default());
        let trends = session.href(|state| {
            (state.filter, state.view, state.by_date) =
                (Filter::default(), ViewKey::Trends, Some(true))
        });
        let alerts = alerts.map(|text| view! { {text}" "<a href=trends>"See them"</a> });
        Some(view! {
            <p class="muted small">
                "This site is large, so it opens with these filters. Change them to see other runs, or "
                <a href=href>"load every run"</a>"."{alerts}
            </p>
        })
    };
    notice.into_any()
}

/// Stands in for a view until every run that passes the filters has come.
#[component]
pub fn Loading() -> AnyView {
    let progress = Session::current().progress;
    let text = move || {
        let (fetched, needed) = progress.get();
        format!(
            "Loading the runs that pass these filters: {fetched} of {}…",
            format::counted(needed, "file")
        )
    };
    view! { <div class="card empty muted" aria-busy="true">{text}</div> }.into_any()
}
