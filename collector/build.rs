//! The binary carries the dashboard, so it refuses to build without one.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=../dist");
    if !Path::new("../dist/index.html").exists() {
        println!("cargo::error=the dashboard is not built: run scripts/build, which builds both");
    }
}
