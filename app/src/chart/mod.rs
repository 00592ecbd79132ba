//! Charts: a description of what to show, its layout, and its drawing on a canvas or in SVG.

mod card;
mod draw;
mod export;
mod layout;
mod legend;
mod model;
mod painter;
mod palette;
mod plot;
mod scale;
mod values;

pub use card::{bare_chart, chart_card, chart_panels};
pub use legend::swatch;
pub use model::{Axis, Chart, Series};
pub use palette::{COLOURS, Style, Theme};
