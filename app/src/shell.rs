//! The page around the views: heading, navigation, notices and the filter bar.

use leptos::prelude::*;

use crate::browser;
use crate::chart::Theme;
use crate::components::layout::live;
use crate::components::{embedded_chart, filter_bar, no_rows, run_detail};
use crate::data::Inputs;
use crate::session::Session;
use crate::shared::memo;
use crate::state::State;
use crate::views::View;

const LOGO: &str = include_str!("../../public/icon.svg");

pub fn shell(published: Inputs) -> impl IntoView {
    let title = published.config.title.clone().unwrap_or_else(|| "servescope".to_owned());
    let notes = published.config.notes.clone();
    let session = Session::start(published);
    let view = session.select(|state| state.view());
    let embedded = session.select(|state| state.embed.clone());

    let page_title = title.clone();
    Effect::new(move || document().set_title(&format!("{} · {page_title}", view.get().label)));
    Effect::new(move || {
        let theme = if session.theme.get() == Theme::Dark { "dark" } else { "light" };
        document().document_element().map(|root| root.set_attribute("data-theme", theme));
    });

    move || match embedded.get() {
        Some(chart) => view! {
            <main class="embedded">
                <h1 class="visually-hidden">{title.clone()}</h1>
                <div class="stack tight">{notices(session)} {embedded_chart(chart)}</div>
            </main>
        }
        .into_any(),
        None => page(session, title.clone(), notes.clone()),
    }
}

fn page(session: Session, title: String, notes: Option<String>) -> AnyView {
    let view = session.select(|state| state.view());
    let has_rows = memo(move || !session.rows.get().is_empty());
    let content = move || match view.get() {
        view if view.needs_rows && !has_rows.get() => no_rows(),
        view => untrack(view.render),
    };
    accept_dropped_files(session);
    let skip = |_| document().body().map_or((), |body| browser::focus(&body, "#content"));
    view! {
        <header class="masthead">
            <button class="skip button" on:click=skip>"Skip to the content"</button>
            <div class="frame masthead-row">
                <div class="brand">
                    <span aria-hidden="true" inner_html=LOGO></span>
                    <h1>{title}</h1>
                </div>
                {navigation(session)}
                {theme_switch(session)}
            </div>
        </header>
        <main class="frame stack">
            {notices(session)}
            {filter_bar()}
            <div id="content" class="stack" tabindex="-1">{live(content)}</div>
        </main>
        <footer class="frame"><p>{notes}</p></footer>
        {run_detail()}
    }
    .into_any()
}

fn accept_dropped_files(session: Session) {
    // Without this the browser would leave the page to open the file itself.
    let dragging = window_event_listener(leptos::ev::dragover, |event| event.prevent_default());
    let dropping = window_event_listener(leptos::ev::drop, move |event| {
        event.prevent_default();
        session.add_files(event.data_transfer().and_then(|transfer| transfer.files()));
    });
    on_cleanup(|| {
        dragging.remove();
        dropping.remove();
    });
}

fn navigation(session: Session) -> impl IntoView {
    let tab = move |view: View| {
        // How many parts are on show is each view's own business.
        let href = move || {
            session.link(|state| (state.view, state.panels) = (Some(view), State::default().panels))
        };
        let current = move || (session.state.read().view() == view).then_some("page");
        view! { <a href=href aria-current=current>{view.label}</a> }
    };
    view! { <nav class="tabs" aria-label="Views">{View::ALL.map(tab)}</nav> }
}

fn theme_switch(session: Session) -> impl IntoView {
    let is_dark = move || session.theme.get() == Theme::Dark;
    let switch = move |_| session.update(|state| state.dark = Some(!is_dark()));
    view! {
        <button class="button quiet" on:click=switch>
            {live(move || if is_dark() { "Light" } else { "Dark" })}
            <span class="visually-hidden">" theme"</span>
        </button>
    }
}

fn notices(session: Session) -> impl IntoView {
    let failures = move || {
        let inputs = session.inputs.read();
        let failures = inputs.sources.iter().filter_map(|source| {
            let (name, reason) = (source.name.clone(), source.content.as_ref().err()?.clone());
            Some(view! {
                <p class="notice error" role="alert"><strong>{name}</strong>" is left out: "{reason}"."</p>
            })
        });
        failures.collect_view()
    };
    let notice = move || {
        session.notice.get().map(|text| view! { <p class="notice" role="status">{text}</p> })
    };
    (live(failures), live(notice))
}
