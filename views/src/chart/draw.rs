//! Draws a laid-out chart.

use std::collections::HashSet;

use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, RGBAColor};

use super::layout::{LABEL_LINE, Layout, Position, Rect, text_width};
use super::model::{Chart, Series, Values};
use super::painter::Painter;
use crate::palette::Theme;

pub const MARKER_RADIUS: f64 = 4.0;
const RING_RADIUS: f64 = 7.0;
const BAND_OPACITY: f64 = 0.13;
pub const FRONTIER_WIDTH: f64 = 8.0;
/// Faint dots only hint at where other runs lie, so they are thinned to about this many.
const MAX_FAINT_DOTS: usize = 250;

pub struct Scene<'a> {
    pub chart: &'a Chart,
    pub layout: &'a Layout,
    pub theme: Theme,
    /// The key of the series to bring forward.
    pub highlight: Option<&'a str>,
}

impl Scene<'_> {
    pub fn draw(&self, painter: &mut Painter<impl DrawingBackend>) {
        self.band(painter);
        self.axes(painter);
        let wash = self.theme.wash().to_rgba();
        self.path(painter, &self.chart.frontier_path, FRONTIER_WIDTH, false, wash);
        self.chart.shown().for_each(|series| self.range(painter, series));
        self.faint_dots(painter);
        self.guide(painter);
        let is_highlighted = |series: &Series| self.highlight == Some(&series.key);
        let opacity = if self.highlight.is_some() { 0.18 } else { 1.0 };
        // The first series matters most, so it is drawn last.
        for series in self.chart.series.iter().rev().filter(|s| s.is_shown && !is_highlighted(s)) {
            self.series(painter, series, opacity);
        }
        for series in self.chart.series.iter().filter(|series| is_highlighted(series)).take(200) {
            self.series(painter, series, 1.0);
        }
    }

    fn axes(&self, painter: &mut Painter<impl DrawingBackend>) {
        let (plot, frame, theme) = (self.layout.plot, self.layout.frame, self.theme);
        for (value, label) in &self.layout.y_ticks {
            let y = self.layout.y_at(*value);
            let colour = if *value == 0.0 { theme.muted() } else { theme.grid() };
            painter.rule((plot.left, y), (plot.right, y), colour);
            painter.text(label, (plot.left - 8.0, y), HPos::Right, theme.muted());
        }
        for (number, (value, label)) in self.layout.x_ticks.iter().enumerate() {
            let drop = LABEL_LINE * (number % self.layout.x_label_lines) as f64;
            let x = self.layout.x_at(*value);
            painter.rule((x, plot.bottom), (x, plot.bottom + drop + 5.0), theme.faint());
            let half = text_width(label) / 2.0;
            let centre = x.min(frame.right - half).max(frame.left + half);
            painter.text(label, (centre, plot.bottom + drop + 15.0), HPos::Center, theme.muted());
        }
        painter.rule((plot.left, plot.bottom), (plot.right, plot.bottom), theme.faint());

        // A narrow chart keeps the unit and the better direction, and drops the name.
        let fit = |axis: &super::Axis| {
            let fits = |caption: &String| text_width(caption) * 0.88 <= frame.width();
            let captions = [axis.caption(), axis.brief_caption()];
            captions.into_iter().find(fits).unwrap_or_else(|| axis.title.clone())
        };
        painter.text(
            &fit(&self.chart.y),
            (frame.left, frame.top + 10.0),
            HPos::Left,
            theme.muted(),
        );
        let middle = (frame.left + frame.right) / 2.0;
        painter.text(
            &fit(&self.chart.x),
            (middle, frame.bottom - 9.0),
            HPos::Center,
            theme.muted(),
        );
    }

    fn band(&self, painter: &mut Painter<impl DrawingBackend>) {
        let plot = self.layout.plot;
        let half_step = if matches!(self.chart.x.values, Values::Names(_)) { 0.5 } else { 0.0 };
        for &(x, low, high) in self.chart.band.iter().flat_map(|(band, _)| band) {
            let corner = |x, y| {
                let (x, y) = self.layout.position((x, y));
                (x.min(plot.right).max(plot.left), y.min(plot.bottom).max(plot.top))
            };
            painter.fill(
                Rect::between(corner(x - half_step, low), corner(x + half_step, high)),
                self.theme.wash(),
            );
        }
    }

    fn range(&self, painter: &mut Painter<impl DrawingBackend>, series: &Series) {
        let plot = self.layout.plot;
        let corner = |place| {
            let (x, y) = self.layout.position(place);
            (x.min(plot.right).max(plot.left), y.min(plot.bottom).max(plot.top))
        };
        let there = series.band.iter().map(|&(x, low, _)| corner((x, low)));
        let back = series.band.iter().rev().map(|&(x, _, high)| corner((x, high)));
        if series.band.len() > 1 {
            painter.polygon(
                &Vec::from_iter(there.chain(back)),
                series.style.paint(self.theme).mix(BAND_OPACITY),
            );
        }
    }

    fn guide(&self, painter: &mut Painter<impl DrawingBackend>) {
        let (plot, colour) = (self.layout.plot, self.theme.muted());
        let events = self.chart.events.iter().map(|event| self.layout.x_at(event.x));
        for x in events.filter(|&x| plot.contains((x, plot.top))) {
            painter.dashes(&[(x, plot.top), (x, plot.bottom)], 1.0, colour.to_rgba());
        }
        if let Some((value, label)) = &self.chart.x_guide
            && let x = self.layout.x_at(*value)
            && plot.contains((x, plot.top))
        {
            painter.dashes(&[(x, plot.top), (x, plot.bottom)], 1.0, colour.to_rgba());
            let fits_right = x + text_width(label) + 8.0 < plot.right;
            let (offset, anchor) = if fits_right { (6.0, HPos::Left) } else { (-6.0, HPos::Right) };
            let left = x + offset - if fits_right { 0.0 } else { text_width(label) };
            let y = self.free_height(left, left + text_width(label));
            painter.text(label, (x + offset, y), anchor, self.theme.text());
        }
    }

    /// The height nearest the top at which a label between these edges covers the fewest lines and
    /// markers.
    fn free_height(&self, left: f64, right: f64) -> f64 {
        const STEP: f64 = 6.0;
        const HALF_HEIGHT: f64 = 7.0;
        let position = |place| self.layout.position(place);
        let (mut markers, mut lines) = (Vec::new(), Vec::new());
        for series in self.chart.shown() {
            let points = series.points.iter().map(|point| (point.x, point.y));
            markers.extend(points.chain(series.mark.as_ref().map(|mark| mark.at)).map(position));
            lines.push(Vec::from_iter(series.path.iter().copied().map(position)));
        }
        let covered = |height: f64| {
            let [near_line, near_marker] = [2.0, RING_RADIUS].map(|margin| {
                let half = HALF_HEIGHT + margin;
                Rect::between((left - margin, height - half), (right + margin, height + half))
            });
            let crosses = |pair: &[Position]| near_line.clip(pair[0], pair[1]).is_some();
            markers.iter().filter(|&&marker| near_marker.contains(marker)).count()
                + lines.iter().filter(|line| line.windows(2).any(crosses)).count()
        };
        let (plot, top) = (self.layout.plot, self.layout.plot.top + HALF_HEIGHT + 1.0);
        let heights = (0..).map(|step| top + f64::from(step) * STEP);
        let inside = heights.take_while(|&height| height < plot.bottom - HALF_HEIGHT);
        inside.min_by_key(|&height| covered(height)).unwrap_or(top)
    }

    fn faint_dots(&self, painter: &mut Painter<impl DrawingBackend>) {
        let hidden = self.chart.series.iter().filter(|series| !series.is_shown);
        let mut dots: Vec<Position> =
            hidden.flat_map(|s| &s.points).filter_map(|p| self.layout.place(p)).collect();
        let mut cell = 4.0;
        while dots.len() > MAX_FAINT_DOTS {
            thin(&mut dots, cell, self.layout.frame);
            cell *= 1.5;
        }
        for dot in dots {
            painter.dot(dot, 2.0, self.theme.faint().to_rgba());
        }
    }

    fn series(&self, painter: &mut Painter<impl DrawingBackend>, series: &Series, opacity: f64) {
        let colour = series.style.paint(self.theme).mix(opacity);
        self.path(painter, &series.path, 2.0, series.is_dashed, colour);
        let ring = series.mark.as_ref().map(|mark| self.layout.position(mark.at));
        if let Some(centre) = ring.filter(|&centre| self.layout.plot.contains(centre)) {
            painter.dot(centre, RING_RADIUS, self.theme.surface().mix(opacity));
            painter.ring(centre, RING_RADIUS, colour);
        }
        if self.chart.is_within_one_run() && series.points.len() > 30 {
            return;
        }
        let radius = if series.points.len() > 40 { MARKER_RADIUS * 0.7 } else { MARKER_RADIUS };
        let mut drawn = HashSet::new();
        for (x, y) in series.points.iter().filter_map(|point| self.layout.place(point)) {
            if drawn.insert(((x / 2.0) as i32, (y / 2.0) as i32)) {
                painter.marker((x, y), radius, series.style, colour);
            }
        }
    }

    /// plotters moves points outside the plot to its edge, so lines are clipped here.
    fn path(
        &self,
        painter: &mut Painter<impl DrawingBackend>,
        path: &[(f64, f64)],
        width: f64,
        is_dashed: bool,
        colour: RGBAColor,
    ) {
        let mut runs: Vec<Vec<Position>> = Vec::new();
        for pair in path.windows(2) {
            let (from, to) = (self.layout.position(pair[0]), self.layout.position(pair[1]));
            let Some((from, to)) = self.layout.plot.clip(from, to) else { continue };
            let continues = |run: &&mut Vec<Position>| {
                run.last().is_some_and(|end| (end.0 - from.0).hypot(end.1 - from.1) < 0.01)
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.push(to),
                None => runs.push(vec![from, to]),
            }
        }
        for run in runs {
            if is_dashed {
                painter.dashes(&run, width, colour)
            } else {
                painter.line(&run, width, colour)
            }
        }
    }
}

/// Keeps one dot in each square of this size.
fn thin(dots: &mut Vec<Position>, cell: f64, frame: Rect) {
    let index = |at: f64| (at / cell) as usize;
    let columns = index(frame.right) + 1;
    let mut is_taken = vec![false; columns * (index(frame.bottom) + 1)];
    dots.retain(|&(x, y)| !std::mem::replace(&mut is_taken[index(y) * columns + index(x)], true));
}
