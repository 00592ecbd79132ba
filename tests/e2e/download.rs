//! What a visitor must download before the first screen, without the data.

use crate::support::{Download, gzipped_bytes};

const BUDGET_BYTES: usize = 1_300_000;

#[test]
fn the_first_screen_stays_within_its_download_budget() {
    let bytes = gzipped_bytes(Download::FirstScreen);
    println!("{bytes} bytes with gzip");
    assert!(bytes <= BUDGET_BYTES, "{bytes} bytes with gzip");
}
