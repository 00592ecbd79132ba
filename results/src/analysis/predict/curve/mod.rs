//! The arithmetic of the model, which knows nothing of rows and columns.
//!
//! A [`form`] with a few costs is [`fit`]ted to the measured loads, with and without [`knees`].
//! Each metric then follows one figure of the form, [`corrected`] to pass through its measurements.

mod corrected;
mod fit;
mod form;
mod knees;
mod linear;
mod observed;
mod prior;
mod scatter;

pub use corrected::{Corrected, Shape};
pub use form::Place;
pub use knees::{Explanations, Stated};
pub use observed::Observed;
pub use scatter::Scatter;
