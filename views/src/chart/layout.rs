//! Where everything in a chart goes, in CSS pixels.

use servescope_results::analysis::frontier::Point;

use super::model::{Chart, Event, Values};
use super::scale::Scale;
use crate::state::Zoom;

pub type Position = (f64, f64);

pub const FONT_SIZE: f64 = 12.0;
pub const LABEL_LINE: f64 = 15.0;

/// Close enough for margins, and the same on a canvas and in SVG.
pub fn text_width(text: &str) -> f64 {
    let width = |character| match character {
        '%' | '\u{2e80}'.. => 1.1,
        'A'..='Z' | 'm' | 'w' => 0.72,
        _ => 0.6,
    };
    text.chars().map(width).sum::<f64>() * FONT_SIZE
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn between(a: Position, b: Position) -> Self {
        Self { left: a.0.min(b.0), top: a.1.min(b.1), right: a.0.max(b.0), bottom: a.1.max(b.1) }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn contains(self, (x, y): Position) -> bool {
        (self.left - 0.5..=self.right + 0.5).contains(&x)
            && (self.top - 0.5..=self.bottom + 0.5).contains(&y)
    }

    /// The part of a segment that lies inside (Liang and Barsky's method).
    pub fn clip(self, from: Position, to: Position) -> Option<(Position, Position)> {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for (speed, room) in [
            (-dx, from.0 - self.left),
            (dx, self.right - from.0),
            (-dy, from.1 - self.top),
            (dy, self.bottom - from.1),
        ] {
            if !room.is_finite() || !speed.is_finite() || (speed == 0.0 && room < 0.0) {
                return None;
            } else if speed < 0.0 {
                enter = enter.max(room / speed);
            } else if speed > 0.0 {
                leave = leave.min(room / speed);
            }
        }
        let at = |share: f64| (from.0 + share * dx, from.1 + share * dy);
        (enter <= leave).then(|| (at(enter), at(leave)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub frame: Rect,
    /// The frame without the axes' labels.
    pub plot: Rect,
    x: Scale,
    y: Scale,
    pub x_ticks: Vec<(f64, String)>,
    pub y_ticks: Vec<(f64, String)>,
    pub x_label_lines: usize,
}

/// A point of a chart, by its place in the chart's lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pick {
    pub series: usize,
    pub point: usize,
}

impl Layout {
    pub fn new(chart: &Chart, frame: Rect, zoom: Option<&Zoom>) -> Self {
        // Hidden series don't stretch the axes, unless nothing else is there to see.
        let is_any_shown = chart.shown().next().is_some();
        let fitted = chart.series.iter().filter(|series| series.is_shown || !is_any_shown);
        let runs = fitted.clone().flat_map(|series| &series.points).chain(&chart.frontier);
        let estimates = fitted
            .flat_map(|series| series.path.iter().chain(series.mark.iter().map(|mark| &mark.at)));
        let points = runs.map(|point| (point.x, point.y)).chain(estimates.copied());
        let band =
            chart.band.iter().flat_map(|(band, _)| band).flat_map(|&(_, low, high)| [low, high]);
        let guide = chart.x_guide.as_ref().map(|(at, _)| *at);
        let mut x = Scale::fitting(&chart.x, points.clone().map(|(x, _)| x).chain(guide));
        let mut y = Scale::fitting(&chart.y, points.map(|(_, y)| y).chain(band));
        if let Some(zoom) = zoom {
            (x, y) = (x.zoomed(zoom.x), y.zoomed(zoom.y));
        }

        let tick_room = match &chart.x.values {
            Values::Names(names) => {
                names.iter().map(|name| text_width(name)).fold(0.0, f64::max) + 8.0
            }
            Values::Time => 96.0,
            _ => 60.0,
        };
        // Long names alternate between two lines, so that twice as many fit.
        let is_crowded = matches!(&chart.x.values, Values::Names(names) if names.len() as f64 * tick_room > frame.width() - 60.0);
        let x_label_lines = if is_crowded { 2 } else { 1 };
        let (top, bottom) =
            (frame.top + 30.0, frame.bottom - 30.0 - LABEL_LINE * x_label_lines as f64);
        let y_ticks = y.ticks(&chart.y, (((bottom - top) / 38.0) as usize).max(4));
        let label_width = y_ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max);
        // Charts that stand one above the other share their x axis.
        let label_width = if chart.is_within_one_run() {
            label_width.max(text_width("10,000"))
        } else {
            label_width
        };
        let plot = Rect {
            left: frame.left + label_width.ceil() + 10.0,
            top,
            right: frame.right - 12.0,
            bottom,
        };
        let x_ticks = x.ticks(&chart.x, (plot.width() * x_label_lines as f64 / tick_room) as usize);
        Self { frame, plot, x, y, x_ticks, y_ticks, x_label_lines }
    }

    pub fn x_at(&self, x: f64) -> f64 {
        self.plot.left + self.x.fraction(x) * self.plot.width()
    }

    pub fn y_at(&self, y: f64) -> f64 {
        self.plot.bottom - self.y.fraction(y) * self.plot.height()
    }

    pub fn position(&self, (x, y): (f64, f64)) -> Position {
        (self.x_at(x), self.y_at(y))
    }

    /// `None` for a point outside the plot.
    pub fn place(&self, point: &Point) -> Option<Position> {
        Some(self.position((point.x, point.y))).filter(|&position| self.plot.contains(position))
    }

    pub fn zoom_to(&self, chart: &Chart, area: Rect) -> Zoom {
        let x = |at| self.x.value((at - self.plot.left) / self.plot.width());
        let y = |at| self.y.value((self.plot.bottom - at) / self.plot.height());
        // Digits beyond a thousandth of the range would only lengthen the link.
        let tidy = |low: f64, high: f64| {
            let decimals = (3.0 - (high - low).min(low.abs().max(1e-9)).log10().floor())
                .clamp(0.0, 15.0) as usize;
            let round = |value: f64| format!("{value:.decimals$}").parse().unwrap_or(value);
            (round(low), round(high))
        };
        Zoom {
            chart: chart.id.clone(),
            x: tidy(x(area.left), x(area.right)),
            y: tidy(y(area.bottom), y(area.top)),
        }
    }

    /// The events whose labels fit, with where those go. A label gives way to a later one's.
    pub fn labelled_events<'a>(&self, chart: &'a Chart) -> Vec<(f64, &'a Event)> {
        const ROOM: f64 = 60.0;
        let mut free_until = f64::MAX;
        let place = |event: &'a Event| {
            let x = Some(self.x_at(event.x))
                .filter(|&x| x <= free_until && self.plot.contains((x, self.plot.top)))?;
            free_until = x - ROOM;
            Some((x.min(self.frame.right - ROOM / 2.0), event))
        };
        chart.events.iter().rev().filter_map(place).collect()
    }

    /// Every point inside the plot, with where it is.
    pub fn placed<'a>(&'a self, chart: &'a Chart) -> impl Iterator<Item = (Pick, Position)> {
        chart.series.iter().enumerate().flat_map(move |(series, owner)| {
            let points = owner.points.iter().enumerate();
            points.filter_map(move |(point, at)| Some((Pick { series, point }, self.place(at)?)))
        })
    }

    /// The point near a position. One that is drawn in colour wins over a faint one.
    pub fn nearest(&self, chart: &Chart, to: Position) -> Option<Pick> {
        const REACH: f64 = 24.0;
        const FAINT_HANDICAP: f64 = 14.0;
        let distances = self.placed(chart).map(|(pick, (x, y))| {
            let handicap = if chart.series[pick.series].is_shown { 0.0 } else { FAINT_HANDICAP };
            (pick, (x - to.0).hypot(y - to.1) + handicap)
        });
        distances
            .filter(|(_, far)| *far < REACH)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(pick, _)| pick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_are_cut_at_the_edge_not_bent_to_it() {
        let plot = Rect::between((0.0, 0.0), (10.0, 10.0));
        assert_eq!(plot.clip((5.0, 5.0), (25.0, 9.0)), Some(((5.0, 5.0), (10.0, 6.0))));
        assert_eq!(plot.clip((-5.0, 20.0), (20.0, 11.0)), None);
        assert_eq!(plot.clip((5.0, 5.0), (f64::NEG_INFINITY, 5.0)), None);
    }
}
