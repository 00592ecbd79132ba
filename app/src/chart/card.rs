//! A chart with its heading, legend, notes, table and downloads.

use leptos::prelude::*;
use plotters_canvas::CanvasBackend;
use servescope_views::chart::{Chart, Picture};
use servescope_views::shared::Shared;
use servescope_views::state::Zoom;
use wasm_bindgen::{JsCast, JsValue};

use super::legend::Legend;
use super::plot::Plot;
use super::values::ValuesTable;
use crate::browser;
use crate::components::{ActionButton, Menu, Remark};
use crate::session::Session;

const EMPTY_ZOOM: &str = "The part that was zoomed into is empty, so the whole chart is shown.";

/// A grid of charts. A card stays in place when its chart changes, and only redraws.
#[component]
pub fn ChartPanels(charts: Memo<Vec<Shared<Chart>>>) -> AnyView {
    let card = move |index: usize| {
        let chart = Memo::new(move |_| charts.read().get(index).cloned().unwrap_or_default());
        view! { <ChartCard chart /> }
    };
    let indices = move || 0..charts.read().len();
    view! { <div class="panels"><For each=indices key=Clone::clone children=card /></div> }
        .into_any()
}

/// The part of a chart that is on show, unless that is all of it.
fn zoom_of(chart: Memo<Shared<Chart>>) -> Memo<Option<Zoom>> {
    Session::current().select(move |state| chart.get().zoom_in(state).cloned())
}

/// A button that brings back the whole chart. It is there only while the chart is zoomed.
#[component]
fn ResetZoom(chart: Memo<Shared<Chart>>, zoom: Memo<Option<Zoom>>) -> AnyView {
    let session = Session::current();
    let reset = move || session.update(|state| state.set_zoom(&chart.get_untracked().id, None));
    let button = move || view! { <ActionButton label="Reset zoom" on_press=reset /> };
    (move || zoom.read().is_some().then(button)).into_any()
}

/// A small chart of one line, which its axis names.
#[component]
pub fn BareChart(chart: Chart) -> AnyView {
    let chart = Shared::new(chart);
    let chart = Memo::new(move |_| chart.clone());
    let zoom = zoom_of(chart);
    view! {
        <div class="bare-chart small">
            <Plot chart zoom highlight=RwSignal::new(None) />
            <ResetZoom chart zoom />
        </div>
    }
    .into_any()
}

#[component]
pub fn ChartCard(chart: Memo<Shared<Chart>>) -> AnyView {
    let session = Session::current();
    let zoom = zoom_of(chart);
    let highlight = RwSignal::new(None);
    let shows_table = session.select(move |state| state.tables.contains(&chart.get().id));
    let has_points = Memo::new(move |_| chart.get().has_points());

    let body = move || match (has_points.get(), shows_table.get()) {
        (false, _) => view! { <p class="plot-empty">"Nothing to draw."</p> }.into_any(),
        (_, true) => {
            let (data, chart) = (session.data.get(), chart.get());
            view! { <ValuesTable dataset=&data.dataset chart=&chart /> }.into_any()
        }
        _ => view! { <Plot chart zoom highlight /> <Legend chart highlight /> }.into_any(),
    };
    let notes = move || {
        let chart = chart.get();
        let is_zoom_empty = zoom.get().is_some_and(|zoom| !chart.reaches(&zoom));
        let empty_zoom = is_zoom_empty.then(|| EMPTY_ZOOM.to_owned());
        let notes = empty_zoom.into_iter().chain(chart.notes.iter().cloned());
        notes.map(|text| view! { <Remark text /> }).collect_view()
    };
    let switch_body = move |_| {
        let id = chart.get_untracked().id.clone();
        session.update(|state| _ = state.tables.remove(&id) || state.tables.insert(id));
    };
    view! {
        <figure class="card chart" data-chart=move || chart.get().id.clone()>
            <figcaption class="chart-head">
                <div>
                    <h3>{move || chart.get().title.clone()}</h3>
                    <p class="muted small">{move || chart.get().subtitle.clone()}</p>
                </div>
                <div class="row small">
                    <ResetZoom chart zoom />
                    <button class="button quiet" on:click=switch_body>
                        {move || if shows_table.get() { "Chart" } else { "Table" }}
                    </button>
                    <Menu label=|| "Share" at_end=true><Sharing chart zoom /></Menu>
                </div>
            </figcaption>
            {body}
            {notes}
        </figure>
    }
    .into_any()
}

/// Buttons that download the chart, and the HTML that embeds it.
#[component]
fn Sharing(chart: Memo<Shared<Chart>>, zoom: Memo<Option<Zoom>>) -> AnyView {
    let session = Session::current();
    let download = move |save: fn(&Picture) -> Result<(), JsValue>| {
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
        <ActionButton label="Download PNG" on_press=download(download_png) />
        <ActionButton label="Download SVG" on_press=download(download_svg) />
        <label class="option">
            "Embed"
            <input type="text" readonly prop:value=embed_code on:focus=select_all />
        </label>
    }
    .into_any()
}

fn download_png(picture: &Picture) -> Result<(), JsValue> {
    let canvas: web_sys::HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(picture.pixel_size().0);
    canvas.set_height(picture.pixel_size().1);
    picture.draw(CanvasBackend::with_canvas_object(canvas.clone()).ok_or("no canvas")?)?;
    browser::download_url(&picture.file_name("png"), &canvas.to_data_url()?)
}

fn download_svg(picture: &Picture) -> Result<(), JsValue> {
    browser::download(&picture.file_name("svg"), "image/svg+xml", picture.svg()?.as_bytes())
}
