//! Charts: a description of what to show, its layout, and its drawing on a canvas or in SVG.

mod card;
mod draw;
mod export;
mod layout;
mod legend;
mod model;
mod painter;
mod plot;
mod scale;
mod values;

pub use card::{BareChart, ChartCard, ChartPanels};
pub use legend::Swatch;
pub use model::{Axis, Chart, Event, Mark, Series};
