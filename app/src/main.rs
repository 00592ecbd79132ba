//! The dashboard: it loads result files in the browser and draws what `results` computes.
//!
//! Each module uses only those above it in this table.
//!
//! | Module | Job |
//! | --- | --- |
//! | `browser`, `palette`, `shared` | Browser calls, colours, and a cheap handle for large values |
//! | `state` | Everything that the user has chosen, and its form in a link |
//! | `data` | The result files, and the data set made from them |
//! | `jobs` | What each view needs from `results`, and the worker that takes long work off the page |
//! | `session` | The signals that hold the state and the data, and what keeps the data up with both |
//! | `components` | Controls, tables and text that several views use |
//! | `chart` | Charts: their layout, drawing, legends and downloads |
//! | `views` | One module per tab, which turns the state into a job and draws the answer |
//! | `shell` | The page around the views |
//!
//! Components return `AnyView`. Otherwise a parent's type would spell out the markup of all its
//! children, which makes the build slow and the download large.

mod browser;
mod chart;
mod components;
mod data;
mod jobs;
mod palette;
mod session;
mod shared;
mod shell;
mod state;
mod views;

use leptos::prelude::*;

use shell::Dashboard;
use state::State;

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
        let published = data::fetch_published(|site| {
            State::on_site(&browser::fragment(), &views::View::keys(), site).0.filter
        })
        .await;
        let data = data::Data::in_steps(&published).await;
        browser::remove_splash();
        mount_to_body(move || view! { <Dashboard published data /> });
    });
}
