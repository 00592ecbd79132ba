//! What is learnt about a server before it is put under load.

mod identify;
mod models;
mod notice;
mod one_token;
mod preflight;
mod ready;

pub use identify::{Server, identify};
pub use notice::{LongPrompt, Notice};
pub use one_token::{settings_in_completion, settings_of_loaded_model};
pub use preflight::{likely_dialect, preflight};
pub use ready::{answers, is_ready};
