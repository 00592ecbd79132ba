//! A chart on the page: its canvas, its legend, its table and its downloads.

mod card;
mod legend;
mod plot;
mod values;

pub use card::{BareChart, ChartCard, ChartPanels};
pub use legend::Swatch;
