//! Bytes into rows and back: our Arrow files, other tools' reports, and exports.

pub mod codec;
pub mod export;
pub mod import;
