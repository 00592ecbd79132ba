//! The dashboard: it loads result files in the browser and draws what `results` computes.

mod browser;
mod chart;
mod components;
mod data;
mod session;
mod shared;
mod shell;
mod state;
mod views;

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        leptos::logging::error!("{panic}");
        browser::show_crash(&panic.to_string());
    }));

    wasm_bindgen_futures::spawn_local(async {
        let published = data::fetch_published().await;
        browser::remove_splash();
        leptos::mount::mount_to_body(move || shell::shell(published));
    });
}
