//! Shapes in CSS pixels on any plotters backend, whose own coordinates are whole device pixels.

use plotters::prelude::{DrawingBackend, IntoFont};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, RGBAColor, RGBColor};

use super::layout::{FONT_SIZE, Position, Rect};
use crate::palette::Style;

const FONT: &str = "Inter, system-ui, sans-serif";
const DASH: f64 = 5.0;

pub struct Painter<B> {
    backend: B,
    pixel_ratio: f64,
    font_ratio: f64,
    /// The first thing that the backend could not draw.
    error: Option<String>,
}

impl<B: DrawingBackend> Painter<B> {
    /// `font_ratio` undoes a backend's own scaling of font sizes.
    pub fn new(backend: B, pixel_ratio: f64, font_ratio: f64) -> Self {
        Self { backend, pixel_ratio, font_ratio, error: None }
    }

    pub fn finish(mut self) -> Result<(), String> {
        let presented = self.backend.present();
        self.keep_error(presented);
        self.error.map_or(Ok(()), Err)
    }

    fn keep_error(&mut self, result: Result<(), impl ToString>) {
        self.error = self.error.take().or(result.err().map(|error| error.to_string()));
    }

    fn pixel(&self, (x, y): Position) -> (i32, i32) {
        ((x * self.pixel_ratio).round() as i32, (y * self.pixel_ratio).round() as i32)
    }

    fn pixels(&self, length: f64) -> u32 {
        (length * self.pixel_ratio).round().max(1.0) as u32
    }

    pub fn fill(&mut self, area: Rect, colour: RGBColor) {
        let (from, to) = (self.pixel((area.left, area.top)), self.pixel((area.right, area.bottom)));
        let to = (to.0.max(from.0 + 1), to.1.max(from.1 + 1));
        let drawn = self.backend.draw_rect(from, to, &colour.filled(), true);
        self.keep_error(drawn);
    }

    /// A sharp horizontal or vertical hairline.
    pub fn rule(&mut self, from: Position, to: Position, colour: RGBColor) {
        self.fill(Rect::between(from, to), colour);
    }

    pub fn line(&mut self, path: &[Position], width: f64, colour: RGBAColor) {
        let path: Vec<_> = path.iter().map(|&position| self.pixel(position)).collect();
        let drawn = self.backend.draw_path(path, &colour.stroke_width(self.pixels(width)));
        self.keep_error(drawn);
    }

    pub fn polygon(&mut self, corners: &[Position], colour: RGBAColor) {
        let corners: Vec<_> = corners.iter().map(|&position| self.pixel(position)).collect();
        let drawn = self.backend.fill_polygon(corners, &colour.filled());
        self.keep_error(drawn);
    }

    pub fn ring(&mut self, centre: Position, radius: f64, colour: RGBAColor) {
        let stroke = colour.stroke_width(self.pixels(2.0));
        let drawn =
            self.backend.draw_circle(self.pixel(centre), self.pixels(radius), &stroke, false);
        self.keep_error(drawn);
    }

    /// The dashes run on around corners, so that a line of many short pieces has them too.
    pub fn dashes(&mut self, path: &[Position], width: f64, colour: RGBAColor) {
        let mut travelled = 0.0;
        for pair in path.windows(2) {
            let (from, to) = (pair[0], pair[1]);
            let length = (to.0 - from.0).hypot(to.1 - from.1);
            let at = |along: f64| {
                let share = ((along - travelled) / length).clamp(0.0, 1.0);
                (from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share)
            };
            let period = 2.0 * DASH;
            for dash in (travelled / period) as u32..((travelled + length) / period).ceil() as u32 {
                let start = f64::from(dash) * period;
                if length > 0.0 && start + DASH > travelled {
                    self.line(&[at(start), at(start + DASH)], width, colour);
                }
            }
            travelled += length;
        }
    }

    pub fn dot(&mut self, centre: Position, radius: f64, colour: RGBAColor) {
        let drawn = self.backend.draw_circle(
            self.pixel(centre),
            self.pixels(radius),
            &colour.filled(),
            true,
        );
        self.keep_error(drawn);
    }

    pub fn marker(&mut self, centre: Position, radius: f64, style: Style, colour: RGBAColor) {
        if style.marker().is_empty() {
            return self.dot(centre, radius, colour);
        }
        // Rounding the offsets on their own keeps every marker the same shape.
        let (x, y) = self.pixel(centre);
        let corner = |&(dx, dy): &(f64, f64)| self.pixel((dx * radius, dy * radius));
        let corners: Vec<_> =
            style.marker().iter().map(corner).map(|(dx, dy)| (x + dx, y + dy)).collect();
        let drawn = self.backend.fill_polygon(corners, &colour.filled());
        self.keep_error(drawn);
    }

    /// Text whose middle is at the position's height.
    pub fn text(&mut self, text: &str, at: Position, anchor: HPos, colour: RGBColor) {
        self.sized_text(text, at, anchor, colour, FONT_SIZE);
    }

    pub fn sized_text(
        &mut self,
        text: &str,
        at: Position,
        anchor: HPos,
        colour: RGBColor,
        size: f64,
    ) {
        let font = (FONT, size * self.pixel_ratio * self.font_ratio).into_font();
        let style = font.color(&colour).pos(Pos::new(anchor, VPos::Center));
        // XML forbids control characters, even escaped.
        let drawn =
            self.backend.draw_text(&text.replace(char::is_control, " "), &style, self.pixel(at));
        self.keep_error(drawn);
    }
}
