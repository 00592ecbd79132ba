//! What is learnt about a server before it is put under load.

mod backend;
mod identify;
mod preflight;

pub use backend::Backend;
pub use identify::{Server, identify};
pub use preflight::{likely_dialect, preflight};
