//! What is learnt about a server before it is put under load.

mod backend;
pub mod fingerprint;
mod identify;
mod preflight;
mod ready;

pub use backend::Backend;
pub use identify::{Server, identify};
pub use preflight::{likely_dialect, preflight};
pub use ready::{answers, is_ready};
pub use servescope_results::settings::{self as setting, Setting};
