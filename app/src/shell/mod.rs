//! The page around the views: heading, navigation, notices and the filter bar.

mod embed;
mod filter_bar;
mod large_site;
mod no_rows;
mod notices;
mod run_charts;
mod run_detail;

use leptos::prelude::*;
use servescope_views::palette::Theme;
use servescope_views::state::ViewKey;

use crate::browser;
use crate::data::{Data, Inputs};
use crate::session::Session;
use crate::views;
use embed::EmbeddedChart;
use filter_bar::FilterBar;
use large_site::{Loading, OpeningNotice};
use no_rows::NoRows;
use notices::Notices;
use run_detail::RunDetail;

const LOGO: &str = include_str!("../../../public/icon.svg");

/// The whole page, or one chart alone where the link asks for that.
#[component]
pub fn Dashboard(published: Inputs, data: Data) -> AnyView {
    let title = published.manifest.config.title.clone().unwrap_or_else(|| "servescope".to_owned());
    let notes = published.manifest.config.notes.clone();
    let session = Session::start(published, data);
    let view = session.select(|state| state.view);
    let embedded = session.select(|state| state.embed.clone());

    let page_title = title.clone();
    Effect::new(move || document().set_title(&format!("{} · {page_title}", view.get().label())));
    Effect::new(move || {
        let theme = if session.theme.get() == Theme::Dark { "dark" } else { "light" };
        document().document_element().map(|root| root.set_attribute("data-theme", theme));
    });

    let content = move || match embedded.get() {
        Some(id) => view! {
            <main class="embedded">
                <h1 class="visually-hidden">{title.clone()}</h1>
                <div class="stack tight"><Notices /><EmbeddedChart id /></div>
            </main>
        }
        .into_any(),
        None => view! { <Page title=title.clone() notes=notes.clone() /> }.into_any(),
    };
    content.into_any()
}

#[component]
fn Page(title: String, notes: Option<String>) -> AnyView {
    let session = Session::current();
    let view = session.select(|state| state.view);
    let has_rows = Memo::new(move |_| !session.rows.get().is_empty());
    let content = move || match view.get() {
        _ if !session.is_covered.get() => view! { <Loading /> }.into_any(),
        view if view != ViewKey::Data && !has_rows.get() => view! { <NoRows /> }.into_any(),
        view => views::component(view),
    };
    let is_behind = move || (session.jobs_waiting.get() > 0).then_some("true");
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
                <Navigation />
                <ThemeSwitch />
            </div>
        </header>
        <main class="frame stack">
            <Notices />
            <FilterBar />
            <OpeningNotice />
            <div id="content" class="stack" tabindex="-1" aria-busy=is_behind>{content}</div>
        </main>
        <footer class="frame"><p>{notes}</p></footer>
        <RunDetail />
    }
    .into_any()
}

fn accept_dropped_files(session: Session) {
    // Without this the browser would leave the page to open the file itself.
    let dragging = window_event_listener(leptos::ev::dragover, |event| event.prevent_default());
    let dropping = window_event_listener(leptos::ev::drop, move |event| {
        event.prevent_default();
        session.add_files(browser::dropped_files(&event));
    });
    on_cleanup(|| {
        dragging.remove();
        dropping.remove();
    });
}

#[component]
fn Navigation() -> AnyView {
    let session = Session::current();
    let tab = move |view: ViewKey| {
        let href = session.href(move |state| state.switch_to(view));
        let current = move || (session.state.read().view == view).then_some("page");
        view! { <a href=href aria-current=current>{view.label()}</a> }
    };
    let tabs = ViewKey::ALL.map(tab);
    view! { <nav class="tabs" aria-label="Views">{tabs}</nav> }.into_any()
}

#[component]
fn ThemeSwitch() -> AnyView {
    let session = Session::current();
    let is_dark = move || session.theme.get() == Theme::Dark;
    let switch = move |_| session.choose_dark(!is_dark());
    view! {
        <button class="button quiet" on:click=switch>
            {move || if is_dark() { "Light" } else { "Dark" }}
            <span class="visually-hidden">" theme"</span>
        </button>
    }
    .into_any()
}
