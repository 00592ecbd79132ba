//! Measurements and pictures of the dashboard in a real browser. `scripts/bench` and
//! `scripts/screenshots` run this.

mod screenshots;
mod speed;
#[path = "../e2e/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

#[tokio::main]
async fn main() {
    if std::env::args().any(|argument| argument == "screenshots") {
        screenshots::take().await;
    } else {
        speed::measure().await;
    }
}
