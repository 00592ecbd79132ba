//! A chart as a file that stands alone: with its title, legend and notes.

use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::Color;
use plotters::style::text_anchor::HPos;
use servescope_results::model::names::slug;

use super::draw::{FRONTIER_WIDTH, MARKER_RADIUS, Scene};
use super::layout::{FONT_SIZE, Layout, Position, Rect, text_width};
use super::model::{Chart, FRONTIER_LABEL, Series};
use super::painter::Painter;
use crate::palette::Theme;
use crate::state::Zoom;

const WIDTH: f64 = 960.0;
const PLOT_HEIGHT: f64 = 452.0;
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
    /// The place of each swatch, and its series unless it stands for the frontier or the band.
    swatches: Vec<(Position, Option<&'a Series>)>,
    texts: Vec<Text>,
    height: f64,
}

/// One line of text.
struct Text {
    at: Position,
    words: String,
    size: f64,
    is_muted: bool,
}

/// Adds text on as many lines as it needs, and returns the height of its last.
fn add_wrapped(
    texts: &mut Vec<Text>,
    (x, y): Position,
    words: &str,
    size: f64,
    is_muted: bool,
) -> f64 {
    let lines = wrap(words, (WIDTH - PADDING - x) * FONT_SIZE / size);
    let height_of = |line: usize| y + line as f64 * (size + 6.0);
    let last = height_of(lines.len().saturating_sub(1));
    let text = |(line, words)| Text { at: (x, height_of(line)), words, size, is_muted };
    texts.extend(lines.into_iter().enumerate().map(text));
    last
}

impl<'a> Picture<'a> {
    pub fn new(chart: &'a Chart, zoom: Option<&Zoom>, theme: Theme) -> Self {
        let mut texts = Vec::new();
        let y = add_wrapped(&mut texts, (PADDING, 28.0), &chart.title, 17.0, false);
        let top = add_wrapped(&mut texts, (PADDING, y + 22.0), &chart.subtitle, 13.0, true) + 18.0;
        let frame = Rect { left: PADDING, top, right: WIDTH - PADDING, bottom: top + PLOT_HEIGHT };

        let shown = chart.entries().into_iter().filter(|series| series.is_shown);
        let washes = (chart.frontier.len() > 1).then_some(FRONTIER_LABEL).into_iter();
        let washes = washes.chain(chart.band.as_ref().map(|(_, label)| label.as_str()));
        let labels =
            shown.map(|series| (&*series.label, Some(series))).chain(washes.map(|l| (l, None)));
        let (mut x, mut y) = (PADDING, frame.bottom + LINE_HEIGHT);
        let mut swatches = Vec::new();
        for (label, series) in labels {
            let width = SWATCH_WIDTH + text_width(label) + 16.0;
            if x + width > WIDTH - PADDING && x > PADDING {
                (x, y) = (PADDING, y + LINE_HEIGHT);
            }
            swatches.push(((x, y), series));
            y = add_wrapped(&mut texts, (x + SWATCH_WIDTH, y), label, FONT_SIZE, false);
            x += width;
        }
        y += 4.0;
        for note in &chart.notes {
            y = add_wrapped(&mut texts, (PADDING, y + LINE_HEIGHT), note, FONT_SIZE, true);
        }
        let layout = Layout::new(chart, frame, zoom.filter(|zoom| chart.reaches(zoom)));
        Self { chart, layout, theme, swatches, texts, height: y + PADDING }
    }

    pub fn svg(&self) -> Result<String, String> {
        let mut svg = String::new();
        let backend = SVGBackend::with_string(&mut svg, self.pixel_size());
        self.paint(Painter::new(backend, PIXEL_RATIO, SVG_FONT_RATIO))?;
        Ok(svg)
    }

    /// Draws it on a bitmap of its [size](Self::pixel_size).
    pub fn draw(&self, bitmap: impl DrawingBackend) -> Result<(), String> {
        self.paint(Painter::new(bitmap, PIXEL_RATIO, 1.0))
    }

    pub fn pixel_size(&self) -> (u32, u32) {
        ((WIDTH * PIXEL_RATIO) as u32, (self.height * PIXEL_RATIO) as u32)
    }

    pub fn file_name(&self, extension: &str) -> String {
        const LONGEST: usize = 100;
        let name = slug(&format!("{} {}", self.chart.title, self.chart.subtitle));
        format!("{}.{extension}", &name[..name.floor_char_boundary(LONGEST)])
    }

    fn paint(&self, mut painter: Painter<impl DrawingBackend>) -> Result<(), String> {
        let Self { chart, theme, ref layout, .. } = *self;
        painter.fill(Rect::between((0.0, 0.0), (WIDTH, self.height)), theme.surface());
        Scene { chart, layout, theme, highlight: None }.draw(&mut painter);
        for (x, event) in layout.labelled_events(chart) {
            painter.text(&event.label, (x, layout.plot.top - 7.0), HPos::Center, theme.text());
        }
        for &((x, y), series) in &self.swatches {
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
        }
        for Text { at, words, size, is_muted } in &self.texts {
            let colour = if *is_muted { theme.muted() } else { theme.text() };
            painter.sized_text(words, *at, HPos::Left, colour, *size);
        }
        painter.finish()
    }
}

/// Breaks between words, and inside a word that is wider than a line.
fn wrap(text: &str, width: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in text.split_inclusive(' ') {
        let is_too_wide = text_width(word) > width;
        for piece in word.split_inclusive(|_| is_too_wide) {
            match lines
                .last_mut()
                .filter(|line| text_width(line) + text_width(piece.trim_end()) <= width)
            {
                Some(line) => *line += piece,
                None => lines.push(piece.to_owned()),
            }
        }
    }
    lines.into_iter().map(|line| line.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_titles_and_labels_are_wrapped_and_lose_nothing() {
        let (title, label) = ("org/Model-".repeat(30), "a label ".repeat(40));
        let series = vec![Series { label: label.clone(), is_shown: true, ..Series::default() }];
        let chart = Chart { title: title.clone(), series, ..Chart::default() };
        let texts = Picture::new(&chart, None, Theme::Light).texts;
        let right_edge = |text: &Text| text.at.0 + text_width(&text.words) * text.size / FONT_SIZE;
        assert!(texts.iter().all(|text| right_edge(text) <= WIDTH - PADDING));
        let drawn = String::from_iter(texts.iter().map(|text| text.words.replace(' ', "")));
        assert_eq!(drawn, (title + &label).replace(' ', ""));
    }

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
