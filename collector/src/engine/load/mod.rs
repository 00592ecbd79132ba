//! Puts a server under load and records what happens.

mod arrivals;
mod batching;
mod closed_loop;
mod enough;
mod exam;
mod executor;
mod extent;
#[cfg(test)]
pub mod fake;
mod level;
mod live;
mod open_loop;
mod progress;
mod recent;
mod schedule;
mod shard;
mod step;
mod sweep;
mod template;
mod traffic;
mod warmup;
mod watch;

pub use arrivals::Arrivals;
pub use executor::{Finished, Place, StepExecutor};
pub use extent::{Extent, Length};
pub use level::Load;
pub use live::{LiveExecutor, now};
pub use progress::{Phase, StepProgress};
pub use recent::RecentFigures;
pub use schedule::{DeadEnd, Schedule, State, all_failed};
pub use shard::Shard;
pub use sweep::Sweep;
pub use template::RowTemplate;
pub use traffic::Traffic;
