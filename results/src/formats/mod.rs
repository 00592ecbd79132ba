//! Bytes into rows and back: our Arrow files, other tools' reports, and exports.

pub mod codec;
pub mod export;
pub mod import;

// This former path goes once nothing names it.
#[doc(hidden)]
pub use crate::dataset::manifest;
