//! A chart as a file that stands alone: with its title, legend and notes.

use leptos::prelude::document;
use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::Color;
use plotters::style::text_anchor::HPos;
use plotters_canvas::CanvasBackend;
use servescope_results::model::names::slug;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::HtmlCanvasElement;

use super::draw::{FRONTIER_WIDTH, MARKER_RADIUS, Scene};
use super::layout::{Layout, Position, Rect, text_width};
use super::legend::{FRONTIER_LABEL, entries};
use super::model::{Chart, Series};
use super::painter::Painter;
use crate::browser;
use crate::palette::Theme;
use crate::state::Zoom;

const WIDTH: f64 = 960.0;
const PLOT_BOTTOM: f64 = 520.0;
const PADDING: f64 = 24.0;
const LINE_HEIGHT: f64 = 20.0;
const SWATCH_WIDTH: f64 = 28.0;
const PIXEL_RATIO: f64 = 2.0;
/// plotters' SVG backend divides every font size by this.
const SVG_FONT_RATIO: f64 = 1.24;

pub struct Picture<'a> {
    chart: &'a Chart,
    layout: Layout,
    theme: Theme,
    /// Each label with its place, and its series unless it names the frontier or the band.
    legend: Vec<(Position, &'a str, Option<&'a Series>)>,
    notes: Vec<(Position, String)>,
    height: f64,
}

impl<'a> Picture<'a> {
    pub fn new(chart: &'a Chart, zoom: Option<&Zoom>, theme: Theme) -> Self {
        let frame = Rect { left: PADDING, top: 68.0, right: WIDTH - PADDING, bottom: PLOT_BOTTOM };
        let shown = entries(chart).into_iter().filter(|series| series.is_shown);
        let washes = (chart.frontier.len() > 1).then_some(FRONTIER_LABEL).into_iter();
        let washes = washes.chain(chart.band.as_ref().map(|(_, label)| label.as_str()));
        let labels =
            shown.map(|series| (&*series.label, Some(series))).chain(washes.map(|l| (l, None)));

        let (mut x, mut y) = (PADDING, PLOT_BOTTOM + LINE_HEIGHT);
        let mut legend = Vec::new();
        for (label, series) in labels {
            let width = SWATCH_WIDTH + text_width(label) + 16.0;
            if x + width > WIDTH && x > PADDING {
                (x, y) = (PADDING, y + LINE_HEIGHT);
            }
            legend.push(((x, y), label, series));
            x += width;
        }
        let mut notes = Vec::new();
        for line in chart.notes.iter().flat_map(|note| wrap(note, frame.width())) {
            y += LINE_HEIGHT;
            notes.push(((PADDING, y + 4.0), line));
        }
        Self {
            chart,
            layout: Layout::new(chart, frame, zoom),
            theme,
            legend,
            notes,
            height: y + PADDING + 4.0,
        }
    }

    pub fn download_png(&self) -> Result<(), JsValue> {
        let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
        canvas.set_width(self.pixel_size().0);
        canvas.set_height(self.pixel_size().1);
        let backend = CanvasBackend::with_canvas_object(canvas.clone()).ok_or("no canvas")?;
        self.draw(Painter::new(backend, PIXEL_RATIO, 1.0))?;
        browser::download_url(&self.file_name("png"), &canvas.to_data_url()?)
    }

    pub fn download_svg(&self) -> Result<(), JsValue> {
        browser::download(&self.file_name("svg"), "image/svg+xml", self.svg()?.as_bytes())
    }

    fn svg(&self) -> Result<String, String> {
        let mut svg = String::new();
        let backend = SVGBackend::with_string(&mut svg, self.pixel_size());
        self.draw(Painter::new(backend, PIXEL_RATIO, SVG_FONT_RATIO))?;
        Ok(svg)
    }

    fn pixel_size(&self) -> (u32, u32) {
        ((WIDTH * PIXEL_RATIO) as u32, (self.height * PIXEL_RATIO) as u32)
    }

    fn file_name(&self, extension: &str) -> String {
        format!("{}.{extension}", slug(&format!("{} {}", self.chart.title, self.chart.subtitle)))
    }

    fn draw(&self, mut painter: Painter<impl DrawingBackend>) -> Result<(), String> {
        let Self { chart, theme, .. } = *self;
        painter.fill(Rect::between((0.0, 0.0), (WIDTH, self.height)), theme.surface());
        painter.sized_text(&chart.title, (PADDING, 28.0), HPos::Left, theme.text(), 17.0);
        painter.sized_text(&chart.subtitle, (PADDING, 50.0), HPos::Left, theme.muted(), 13.0);
        Scene { chart, layout: &self.layout, theme, highlight: None }.draw(&mut painter);
        for &((x, y), label, series) in &self.legend {
            let (from, to) = ((x, y), (x + SWATCH_WIDTH - 6.0, y));
            match series.map(|series| (series, series.style.paint(theme).to_rgba())) {
                Some((series, colour)) => {
                    if series.is_dashed {
                        painter.dashes(&[from, to], 2.0, colour)
                    } else {
                        painter.line(&[from, to], 2.0, colour)
                    }
                    painter.marker(((from.0 + to.0) / 2.0, y), MARKER_RADIUS, series.style, colour);
                }
                None => painter.line(&[from, to], FRONTIER_WIDTH, theme.wash().to_rgba()),
            }
            painter.text(label, (x + SWATCH_WIDTH, y), HPos::Left, theme.text());
        }
        for (at, line) in &self.notes {
            painter.text(line, *at, HPos::Left, theme.muted());
        }
        painter.finish()
    }
}

fn wrap(text: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| text_width(line) + text_width(word) < width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_data_stays_text_in_svg() {
        let label = "<script>alert(1)</script>\u{1}".to_owned();
        let series = vec![Series { label, is_shown: true, ..Series::default() }];
        let chart = Chart { title: "a & b".into(), series, ..Chart::default() };
        let svg = Picture::new(&chart, None, Theme::Light).svg().unwrap();
        assert!(svg.contains("&lt;script&gt;") && svg.contains("a &amp; b"));
        assert!(!svg.contains("<script") && !svg.contains('\u{1}'));
    }
}
