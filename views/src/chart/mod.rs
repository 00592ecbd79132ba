//! Charts: a description of what to show, its layout, and its drawing on any backend of plotters.

mod draw;
pub mod layout;
mod model;
mod painter;
mod picture;
mod scale;
mod styling;

pub use draw::Scene;
pub use model::{Axis, Chart, Event, FRONTIER_LABEL, Mark, Series, Values};
pub use painter::Painter;
pub use picture::Picture;
