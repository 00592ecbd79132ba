//! Puts a server under load and records what happens.

mod arrivals;
mod batching;
mod closed_loop;
mod level;
mod open_loop;
mod progress;
mod schedule;
mod step;
mod sweep;
mod traffic;
mod watch;

pub use arrivals::Arrivals;
pub use level::Load;
pub use schedule::Schedule;
pub use step::{Extent, Length};
pub use sweep::{Labels, Sweep};
pub use traffic::Traffic;
