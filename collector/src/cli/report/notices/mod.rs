//! Words what the other modules have to tell the user. Each of them has a file here.

mod files;
mod launch;
mod monitor;
mod probe;
mod site;

pub use files::print as files;
pub use launch::print as launch;
pub use monitor::print as monitor;
pub use probe::print as probe;
pub use site::print as site;
