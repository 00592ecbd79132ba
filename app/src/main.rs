//! The dashboard: it loads result files in the browser and draws what `results` computes.
//! The state, the jobs and the charts need no browser, and are in `servescope_views`.
//!
//! Each module uses only those above it in this table.
//!
//! | Module | Job |
//! | --- | --- |
//! | `browser` | Browser calls |
//! | `data` | The result files, and the data set made from them |
//! | `worker` | Takes long jobs off the page's thread |
//! | `session` | The signals that hold the state and the data, and what keeps the data up with both |
//! | `components` | Controls, tables and text that several views use |
//! | `chart` | A chart on the page: its canvas, legend, table and downloads |
//! | `views` | One module per tab, which turns the state into a job and draws the answer |
//! | `shell` | The page around the views |
//!
//! Components return `AnyView`. Otherwise a parent's type would spell out the markup of all its
//! children, which makes the build slow and the download large.

mod browser;
mod chart;
mod components;
mod data;
mod session;
mod shell;
mod views;
mod worker;

use leptos::prelude::*;
use servescope_views::state::State;

use shell::Dashboard;

fn main() {
    // The same program runs in the worker, where it only answers calls.
    if web_sys::window().is_none() {
        return;
    }
    std::panic::set_hook(Box::new(|panic| {
        leptos::logging::error!("{panic}");
        browser::show_crash(&panic.to_string());
    }));

    wasm_bindgen_futures::spawn_local(async {
        let published =
            data::fetch_published(|site| State::on_site(&browser::fragment(), site).0.filter).await;
        let data = data::Data::in_steps(&published).await;
        browser::remove_splash();
        mount_to_body(move || view! { <Dashboard published data /> });
    });
}
