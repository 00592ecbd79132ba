//! Short names for contents. Stored results hold them, so they must not change.

use twox_hash::XxHash64;

pub fn of(bytes: &[u8]) -> String {
    format!("{:016x}", XxHash64::oneshot(0, bytes))
}

/// Enough to tell two settings apart, and too little to find a secret by.
pub fn hint(text: &str) -> String {
    format!("{:04x}", XxHash64::oneshot(0, text.as_bytes()) as u16)
}
