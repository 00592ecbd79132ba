//! A chart with its heading, legend, notes, table and downloads.

use leptos::prelude::*;

use super::export::Picture;
use super::legend::legend;
use super::model::Chart;
use super::plot::plot;
use super::values::values_table;
use crate::browser;
use crate::components::layout::{boxed, keyed, live};
use crate::components::{Menu, action};
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::Zoom;

/// A grid of charts. A card stays in place when its chart changes, and only redraws.
pub fn chart_panels(charts: Memo<Vec<Shared<Chart>>>) -> AnyView {
    let card = move |index: usize| {
        chart_card(memo(move || charts.read().get(index).cloned().unwrap_or_default()))
    };
    view! {
        <div class="panels">
            {keyed(move || Vec::from_iter(0..charts.read().len()), usize::to_string, card)}
        </div>
    }
    .into_any()
}

/// The part of a chart on show, and the button that brings back the whole.
fn zoom_of(chart: Memo<Shared<Chart>>) -> (Memo<Option<Zoom>>, AnyView) {
    let session = Session::current();
    let zoom = session
        .select(move |state| state.zooms.iter().find(|zoom| zoom.chart == chart.get().id).cloned());
    let reset = move || session.update(|state| state.set_zoom(&chart.get_untracked().id, None));
    (zoom, live(move || zoom.read().is_some().then(|| action("Reset zoom", reset))))
}

/// A small chart of one line, which its axis names.
pub fn bare_chart(chart: Chart) -> AnyView {
    let chart = Shared::new(chart);
    let chart = memo(move || chart.clone());
    let (zoom, reset_zoom) = zoom_of(chart);
    boxed("bare-chart small", vec![plot(chart, zoom, RwSignal::new(None)), reset_zoom])
}

pub fn chart_card(chart: Memo<Shared<Chart>>) -> AnyView {
    let session = Session::current();
    let (zoom, reset_zoom) = zoom_of(chart);
    let highlight = RwSignal::new(None);
    let shows_table = RwSignal::new(false);
    let has_points = memo(move || chart.get().has_points());

    let body = move || match (has_points.get(), shows_table.get()) {
        (false, _) => view! { <p class="plot-empty">"Nothing to draw."</p> }.into_any(),
        (_, true) => live(move || values_table(&session.data.get().dataset, &chart.get())),
        _ => untrack(|| (plot(chart, zoom, highlight), legend(chart, highlight))).into_any(),
    };
    let notes = move || {
        chart
            .get()
            .notes
            .iter()
            .map(|note| view! { <p class="muted small">{note.clone()}</p> })
            .collect_view()
    };
    view! {
        <figure class="card chart" data-chart=move || chart.get().id.clone()>
            <figcaption class="chart-head">
                <div>
                    <h3>{live(move || chart.get().title.clone())}</h3>
                    <p class="muted small">{live(move || chart.get().subtitle.clone())}</p>
                </div>
                <div class="row small">
                    {reset_zoom}
                    <button class="button quiet" on:click=move |_| shows_table.update(|shows| *shows = !*shows)>
                        {live(move || if shows_table.get() { "Chart" } else { "Table" })}
                    </button>
                    {Menu::quiet(|| "Share".into_any()).at_end().with(move || share_menu(chart, zoom))}
                </div>
            </figcaption>
            {live(body)}
            {live(notes)}
        </figure>
    }
    .into_any()
}

fn share_menu(chart: Memo<Shared<Chart>>, zoom: Memo<Option<Zoom>>) -> AnyView {
    let session = Session::current();
    let download = move |save: fn(&Picture) -> Result<(), wasm_bindgen::JsValue>| {
        move || {
            let (chart, zoom) = (chart.get_untracked(), zoom.get_untracked());
            session.report_download(save(&Picture::new(
                &chart,
                zoom.as_ref(),
                session.theme.get_untracked(),
            )));
        }
    };
    let embed_code = move || {
        let link =
            session.link(|state| (state.embed, state.run) = (Some(chart.get().id.clone()), None));
        let address = browser::address_with(&link[1..]).replace('&', "&amp;").replace('"', "%22");
        format!(
            r#"<iframe src="{address}" title="Benchmark chart" width="800" height="520"></iframe>"#
        )
    };
    let select_all =
        |event: leptos::ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    view! {
        {action("Download PNG", download(|picture| picture.download_png()))}
        {action("Download SVG", download(|picture| picture.download_svg()))}
        <label class="option">"Embed"<input type="text" readonly prop:value=embed_code on:focus=select_all /></label>
    }
    .into_any()
}
