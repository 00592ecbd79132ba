//! The canvas of a chart, and what the pointer and the keyboard do on it.

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use plotters_canvas::CanvasBackend;
use servescope_results::analysis::frontier::Point;
use servescope_views::chart::layout::{Layout, Pick, Position, Rect};
use servescope_views::chart::{Chart, Event, Painter, Scene};
use servescope_views::shared::Shared;
use servescope_views::state::Zoom;
use wasm_bindgen::JsCast;

use super::values::PointFacts;
use crate::browser::{self, SizeWatch};
use crate::session::Session;

/// A shorter drag is a click.
const MIN_DRAG: f64 = 10.0;

/// The signals of one plot, which its drawing and its event handlers share.
#[derive(Clone, Copy)]
struct PlotState {
    session: Session,
    chart: Memo<Shared<Chart>>,
    layout: Memo<Option<Layout>>,
    picked: RwSignal<Option<Pick>>,
    /// Where a drag began, and where it is now.
    drag: RwSignal<Option<(Position, Position)>>,
}

#[component]
pub fn Plot(
    chart: Memo<Shared<Chart>>,
    zoom: Memo<Option<Zoom>>,
    /// The key of a series to draw in front of the others.
    highlight: RwSignal<Option<String>>,
) -> AnyView {
    let (area, canvas) = (NodeRef::<Div>::new(), NodeRef::<Canvas>::new());
    let size = watch_size(area);
    let layout = Memo::new(move |_| {
        let (width, height, _) = size.get()?;
        let (chart, frame) = (chart.get(), Rect::between((0.0, 0.0), (width, height)));
        Some(Layout::new(&chart, frame, zoom.get().as_ref().filter(|zoom| chart.reaches(zoom))))
    });
    let plot = PlotState {
        session: Session::current(),
        chart,
        layout,
        picked: RwSignal::new(None),
        drag: RwSignal::new(None),
    };
    Effect::new(move |_| plot.draw(canvas.get()?, size.get()?.2, highlight.get().as_deref()));
    Effect::watch(move || chart.track(), move |(), _, _| plot.picked.set(None), false);

    let position = move |event: &PointerEvent| {
        let corner = area.get_untracked().map(|area| area.get_bounding_client_rect());
        let (left, top) = corner.map_or((0.0, 0.0), |corner| (corner.left(), corner.top()));
        (f64::from(event.client_x()) - left, f64::from(event.client_y()) - top)
    };
    let description = move || {
        let chart = chart.get();
        format!(
            "{}, {}: {} against {}. Arrow keys go through the points, Enter opens one, plus zooms in and 0 zooms out.",
            chart.title,
            chart.subtitle,
            chart.y.name(),
            chart.x.name()
        )
    };
    view! {
        <div
            class="plot"
            class:pointing=move || plot.picked.read().is_some()
            node_ref=area
            tabindex="0"
            role="application"
            aria-label=description
            on:pointerdown=move |event| plot.press(position(&event), event.button())
            on:pointermove=move |event| plot.hover(position(&event))
            on:pointerup=move |event| plot.release(position(&event))
            on:pointerleave=move |_| plot.leave()
            on:blur=move |_| plot.picked.set(None)
            on:keydown=move |event| plot.key(&event)
        >
            <canvas node_ref=canvas aria-hidden="true"></canvas>
            {move || plot.event_links()}
            {move || plot.selection()}
            <div aria-live="polite">{move || plot.pointer_marks()}</div>
        </div>
    }
    .into_any()
}

/// The element's width and height, and the device's pixels per CSS pixel.
fn watch_size(area: NodeRef<Div>) -> Memo<Option<(f64, f64, f64)>> {
    let size = RwSignal::new(None);
    let measure = move || {
        if let Some(area) =
            area.try_get_untracked().flatten().filter(|area| area.client_width() > 0)
        {
            let (width, height) = (area.client_width().into(), area.client_height().into());
            size.set(Some((width, height, window().device_pixel_ratio())));
        }
    };
    // Zooming the page changes the pixel ratio even where the element keeps its size.
    browser::listen(&window(), "resize", move |_| measure());
    // Moving to another screen may change it with no other sign.
    let is_dense = browser::media_matches("(min-resolution: 1.5dppx)");
    Effect::watch(move || is_dense.track(), move |(), _, _| measure(), false);
    let watch = StoredValue::new_local(None);
    area.on_load(move |area| watch.set_value(SizeWatch::new(&area, measure)));
    Memo::new(move |_| size.get())
}

impl PlotState {
    fn draw(
        self,
        canvas: web_sys::HtmlCanvasElement,
        pixel_ratio: f64,
        highlight: Option<&str>,
    ) -> Option<()> {
        let (chart, layout) = (self.chart.get(), self.layout.get()?);
        let size = [layout.frame.width(), layout.frame.height()]
            .map(|side| (side * pixel_ratio).round() as u32);
        // Setting a size allocates a new bitmap, even if it is the same size.
        if size != [canvas.width(), canvas.height()] {
            canvas.set_width(size[0]);
            canvas.set_height(size[1]);
        }
        let context: web_sys::CanvasRenderingContext2d =
            canvas.get_context("2d").ok()??.unchecked_into();
        context.clear_rect(0.0, 0.0, size[0].into(), size[1].into());
        let mut painter =
            Painter::new(CanvasBackend::with_canvas_object(canvas)?, pixel_ratio, 1.0);
        Scene { chart: &chart, layout: &layout, theme: self.session.theme.get(), highlight }
            .draw(&mut painter);
        if let Err(error) = painter.finish() {
            self.session.tell(format!("A chart could not be drawn in full: {error}"));
        }
        browser::mark("chart-drawn");
        Some(())
    }

    fn with_layout<T>(self, work: impl FnOnce(&Chart, &Layout) -> Option<T>) -> Option<T> {
        work(&self.chart.get_untracked(), &self.layout.get_untracked()?)
    }

    fn picked_point(self) -> Option<Point> {
        let pick = self.picked.get()?;
        self.chart.get().series.get(pick.series)?.points.get(pick.point).copied()
    }

    fn press(self, at: Position, button: i16) {
        self.drag.set((button == 0).then_some((at, at)));
    }

    fn hover(self, at: Position) {
        let drag = self.drag.get_untracked().map(|(start, _)| (start, at));
        self.drag.set(drag);
        let pick =
            self.with_layout(|chart, layout| layout.nearest(chart, at)).filter(|_| drag.is_none());
        if pick != self.picked.get_untracked() {
            self.picked.set(pick);
        }
    }

    fn release(self, at: Position) {
        let Some((start, _)) = self.drag.get_untracked() else { return };
        self.drag.set(None);
        let area = Rect::between(start, at);
        if area.width().min(area.height()) >= MIN_DRAG {
            self.zoom_to(Some(area));
        } else if area.width().max(area.height()) < MIN_DRAG {
            self.hover(at);
            self.open_picked();
        }
    }

    fn leave(self) {
        self.drag.set(None);
        self.picked.set(None);
    }

    fn open_picked(self) {
        if let Some(point) = untrack(|| self.picked_point()) {
            self.session.open_run(point.row);
        }
    }

    fn zoom_to(self, area: Option<Rect>) {
        let zoom = self.with_layout(|chart, layout| Some(layout.zoom_to(chart, area?)));
        self.session.update(|state| state.set_zoom(&self.chart.get_untracked().id, zoom));
    }

    fn key(self, event: &KeyboardEvent) {
        if event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        match event.key().as_str() {
            "ArrowRight" | "ArrowDown" => self.step(1),
            "ArrowLeft" | "ArrowUp" => self.step(-1),
            "Enter" => self.open_picked(),
            // The key goes on to close a run's details, if this chart is among them.
            "Escape" => return self.picked.set(None),
            "+" | "=" => self.zoom_to(self.with_layout(|_, layout| {
                let Rect { left, top, right, bottom } = layout.plot;
                let picked = untrack(|| self.picked_point()).and_then(|point| layout.place(&point));
                let (x, y) = picked.unwrap_or(((left + right) / 2.0, (top + bottom) / 2.0));
                Some(Rect::between(
                    ((left + x) / 2.0, (top + y) / 2.0),
                    ((right + x) / 2.0, (bottom + y) / 2.0),
                ))
            })),
            "0" | "-" => self.zoom_to(None),
            _ => return,
        }
        event.prevent_default();
    }

    fn step(self, by: isize) {
        self.picked.set(self.with_layout(|chart, layout| {
            let picks = layout.placed(chart).map(|(pick, _)| pick);
            let picks: Vec<Pick> =
                picks.filter(|pick| chart.series[pick.series].is_shown).collect();
            let current = picks.iter().position(|&pick| Some(pick) == self.picked.get_untracked());
            let next = current.map_or(Some(0), |at| {
                (at as isize + by).checked_rem_euclid(picks.len() as isize)
            })?;
            picks.get(next as usize).copied()
        }));
    }

    fn event_links(self) -> Option<impl IntoView> {
        let (chart, layout) = (self.chart.get(), self.layout.get()?);
        let link = |(x, event): (f64, &Event)| {
            let style = format!("left:{x}px;top:{}px", layout.plot.top);
            // The plot would take a press for the start of a drag, and Enter for opening a point.
            view! {
                <a class=format!("event badge {}", event.tone) style=style href=event.href.clone() title=event.description.clone() aria-label=event.description.clone()
                    on:pointerdown=|event| event.stop_propagation() on:keydown=|event| event.stop_propagation()>
                    {event.label.clone()}
                </a>
            }
        };
        Some(layout.labelled_events(&chart).into_iter().map(link).collect_view())
    }

    fn selection(self) -> Option<impl IntoView> {
        let (start, now) = self.drag.get()?;
        let area = Rect::between(start, now);
        let style = format!(
            "left:{}px;top:{}px;width:{}px;height:{}px",
            area.left,
            area.top,
            area.width(),
            area.height()
        );
        (area.width() + area.height() >= MIN_DRAG)
            .then(|| view! { <div class="selection" style=style></div> })
    }

    fn pointer_marks(self) -> Option<impl IntoView> {
        let (point, layout) = (self.picked_point()?, self.layout.get()?);
        let (x, y) = layout.place(&point)?;
        // Sliding the tooltip by the point's own share of the width keeps it inside the chart.
        let slide = 100.0 * x / layout.frame.width();
        let vertical = if y > layout.frame.height() / 2.0 { "calc(-100% - 16px)" } else { "16px" };
        let (data, chart) = (self.session.data.get(), self.chart.get());
        Some(view! {
            <div class="ring" style=format!("left:{x}px;top:{y}px")></div>
            <div class="tooltip" style=format!("left:{x}px;top:{y}px;translate:-{slide}% {vertical}")>
                <PointFacts dataset=&data.dataset chart=&chart point />
            </div>
        })
    }
}
