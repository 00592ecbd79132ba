//! A chart's legend, which turns series on and off and highlights them.

use leptos::prelude::*;
use servescope_results::model::format;
use servescope_results::model::names::natural_order;
use servescope_results::model::table::group_by;
use servescope_views::chart::{Chart, FRONTIER_LABEL, Series};
use servescope_views::palette::{Style, css};
use servescope_views::shared::Shared;

use crate::components::{Checklist, Choice, Menu};
use crate::session::Session;

/// Beyond this many, entries go in the menu even when they are on.
const MAX_ENTRIES: usize = 16;

#[derive(Clone, PartialEq)]
struct Entry {
    key: String,
    label: String,
    style: Style,
    is_dashed: bool,
}

#[component]
pub fn Legend(
    chart: Memo<Shared<Chart>>,
    /// The key of the series whose entry the pointer or the focus is on.
    highlight: RwSignal<Option<String>>,
) -> AnyView {
    let session = Session::current();
    // Toggling an entry leaves this list as it is, so the button keeps the focus.
    let listed = Memo::new(move |_| {
        let chart = chart.get();
        let listed =
            group_by(chart.series.iter().filter(|series| !series.is_spare), |series| &series.key);
        let entry = |alike: &Vec<&Series>| {
            let Series { key, label, style, is_dashed, .. } = alike[0];
            Entry { key: key.clone(), label: label.clone(), style: *style, is_dashed: *is_dashed }
        };
        listed.iter().take(MAX_ENTRIES).map(entry).collect::<Vec<_>>()
    });
    let button = move |Entry { key, label, style, is_dashed }| {
        let key = StoredValue::new(key);
        let is_on = move || chart.get().shown().any(|series| series.key == *key.read_value());
        let light = move || highlight.set(Some(key.get_value()).filter(|_| untrack(is_on)));
        let toggle = move |_| {
            highlight.set(None);
            session.update(|state| state.set_shown(&key.get_value(), !untrack(is_on)));
        };
        view! {
            <button
                class="legend-key"
                aria-pressed=move || is_on().to_string()
                on:click=toggle
                on:pointerenter=move |_| light()
                on:focus=move |_| light()
                on:pointerleave=move |_| highlight.set(None)
                on:blur=move |_| highlight.set(None)
            >
                <Swatch style is_dashed />
                {label}
            </button>
        }
    };
    let washes = move || {
        let chart = chart.get();
        let frontier = (chart.frontier.len() > 1).then(|| FRONTIER_LABEL.to_owned());
        let labels =
            frontier.into_iter().chain(chart.band.as_ref().map(|(_, label)| label.clone()));
        labels.map(|label| view! { <WashKey label /> }).collect_view()
    };
    let unlisted =
        Memo::new(move |_| chart.get().entries().len().saturating_sub(listed.read().len()));
    let has_menu = Memo::new(move |_| unlisted.get() > 0);
    view! {
        <div class="legend row" role="group" aria-label="Legend">
            {move || listed.get().into_iter().map(button).collect_view()}
            {washes}
            {move || has_menu.get().then(|| view! { <MoreMenu chart unlisted /> })}
        </div>
    }
    .into_any()
}

/// A checklist of every series, for a chart where `unlisted` of them have no entry in the legend.
#[component]
fn MoreMenu(chart: Memo<Shared<Chart>>, unlisted: Memo<usize>) -> AnyView {
    let session = Session::current();
    let label = move || format!("{} more", format::count(unlisted.get()));
    let choices = move || {
        let choice = |series: &Series| Choice {
            value: series.key.clone(),
            label: series.label.clone(),
            count: None,
            is_checked: series.is_shown,
        };
        let chart = chart.get();
        let mut choices: Vec<Choice> = chart.entries().into_iter().map(choice).collect();
        choices.sort_by(|a, b| natural_order(&a.label, &b.label));
        choices
    };
    let on_toggle =
        move |key: String, is_on: bool| session.update(|state| state.set_shown(&key, is_on));
    view! { <Menu label><Checklist subject="curves" choices on_toggle /></Menu> }.into_any()
}

/// The entry for a wide stroke or a band behind the data, which cannot be turned off.
#[component]
fn WashKey(label: String) -> AnyView {
    let theme = Session::current().theme;
    view! {
        <span class="legend-key muted">
            <svg class="swatch" viewBox="0 0 24 12" aria-hidden="true">
                <rect y="2" width="24" height="8" rx="2" fill=move || css(theme.get().wash()) />
            </svg>
            {label}
        </span>
    }
    .into_any()
}

/// A series' line and marker.
#[component]
pub fn Swatch(style: Style, #[prop(optional)] is_dashed: bool) -> AnyView {
    const CIRCLE: &str = "M8 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0";
    let theme = Session::current().theme;
    let colour = move || css(style.paint(theme.get()));
    let corners: Vec<String> = style
        .marker()
        .iter()
        .map(|(x, y)| format!("{} {}", 12.0 + 4.0 * x, 6.0 + 4.0 * y))
        .collect();
    let marker =
        if corners.is_empty() { CIRCLE.to_owned() } else { format!("M{}z", corners.join("L")) };
    view! {
        <svg class="swatch" viewBox="0 0 24 12" aria-hidden="true">
            <path d="M0 6h24" stroke=colour stroke-width="2" stroke-dasharray=is_dashed.then_some("4 3") />
            <path d=marker fill=colour />
        </svg>
    }
    .into_any()
}
