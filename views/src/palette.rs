//! Colours and markers. The colours start from Okabe and Ito's set for colour-blind readers,
//! shifted to stand out against each theme's background.

use plotters::style::RGBColor;
use servescope_results::analysis::compare::Verdict;

pub const COLOURS: usize = 8;
/// The pairs of a colour and a marker.
pub const STYLES: usize = 56;

const fn rgb(hex: u32) -> RGBColor {
    RGBColor((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Theme {
    Light,
    Dark,
}

impl Theme {
    fn pick(self, light: u32, dark: u32) -> RGBColor {
        rgb(if self == Self::Light { light } else { dark })
    }

    pub fn surface(self) -> RGBColor {
        self.pick(0xffffff, 0x171c23)
    }

    pub fn text(self) -> RGBColor {
        self.pick(0x1a2230, 0xe6eaf0)
    }

    pub fn muted(self) -> RGBColor {
        self.pick(0x566173, 0x9ca8b8)
    }

    pub fn grid(self) -> RGBColor {
        self.pick(0xeceff3, 0x252c37)
    }

    /// Axis lines, and the dots of hidden series.
    pub fn faint(self) -> RGBColor {
        self.pick(0xc3cad4, 0x46515f)
    }

    /// Wide strokes and bands that lie behind the data.
    pub fn wash(self) -> RGBColor {
        self.pick(0xe3e8f0, 0x303a48)
    }
}

pub fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A colour and a marker. Neighbouring numbers differ in both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style(usize);

impl Style {
    pub fn numbered(number: usize) -> Self {
        Self(number)
    }

    pub fn colour(self) -> usize {
        self.0 % COLOURS
    }

    pub fn paint(self, theme: Theme) -> RGBColor {
        const LIGHT_AND_DARK: [(u32, u32); COLOURS] = [
            (0x0072b2, 0x4a9eea),
            (0xd55e00, 0xf5823a),
            (0x009e73, 0x2fc79c),
            (0xc2619a, 0xe58fc0),
            (0xc08a00, 0xecd04e),
            (0x3d2f96, 0xa394f7),
            (0x3fa3d9, 0xa5e0f7),
            (0x3a3a3a, 0xd9d4c7),
        ];
        let (light, dark) = LIGHT_AND_DARK[self.colour()];
        theme.pick(light, dark)
    }

    /// The marker's corners for a radius of 1. A circle has none.
    pub fn marker(self) -> &'static [(f64, f64)] {
        const MARKERS: [&[(f64, f64)]; 7] = [
            &[],
            &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            &[(0.0, -1.3), (1.25, 0.9), (-1.25, 0.9)],
            &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            &[(0.0, 1.3), (1.25, -0.9), (-1.25, -0.9)],
            &[(1.3, 0.0), (-0.9, 1.25), (-0.9, -1.25)],
            &[(-1.3, 0.0), (0.9, 1.25), (0.9, -1.25)],
        ];
        // Seven and eight share no factor, so 56 styles pass before one repeats.
        MARKERS[self.0 % MARKERS.len()]
    }
}

/// The CSS class that colours a verdict.
pub fn tone(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Regression => "bad",
        Verdict::Improvement => "good",
        Verdict::Mixed => "warn",
        Verdict::NoChange | Verdict::Inconclusive => "",
    }
}
