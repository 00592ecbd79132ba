//! Puts a server under load and records what happens.

mod arrivals;
mod batching;
mod closed_loop;
mod enough;
mod extent;
mod level;
mod open_loop;
mod progress;
mod schedule;
mod shard;
mod step;
mod sweep;
mod traffic;
mod warmup;
mod watch;

pub use arrivals::Arrivals;
pub use extent::{Extent, Length};
pub use level::Load;
pub use schedule::{Schedule, State, all_failed};
pub use shard::Shard;
pub use sweep::{Finished, Shared, Sweep, now};
pub use traffic::Traffic;
