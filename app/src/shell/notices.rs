//! What the page has to tell its reader, apart from the answers.

use leptos::prelude::*;
use servescope_views::state::ViewKey;

use crate::components::ActionButton;
use crate::session::{Notice, Session};

/// What is wrong with the site stands above the answers, which it may bend. What came of the
/// reader's last step stays in sight, wherever they have scrolled to.
#[component]
pub fn Notices() -> AnyView {
    let session = Session::current();
    let failures = move || {
        let inputs = session.inputs.read();
        let failures = inputs.sources.iter().filter(|it| !it.is_local()).filter_map(|source| {
            let (name, reason) = (source.name.clone(), source.content.as_ref().err()?.clone());
            Some(view! {
                <div class="notice error row spread" role="alert">
                    <p><strong>{name}</strong>" is left out: "{reason}"."</p>
                    <ActionButton label="Try again" on_press=move || session.load_again() />
                </div>
            })
        });
        failures.collect_view()
    };
    let cut_off = move || {
        let text = "servescope view has stopped, so no new steps will be shown.";
        session.is_cut_off.get().then(|| view! { <p class="notice" role="status">{text}</p> })
    };
    let latest = move || session.notice.get().map(|notice| view! { <Latest notice /> });
    view! { {failures} {cut_off} <div class="latest screen-only" role="status">{latest}</div> }
        .into_any()
}

#[component]
fn Latest(notice: Notice) -> AnyView {
    let session = Session::current();
    let is_elsewhere = session.state.read_untracked().view != ViewKey::Data;
    let details = (notice.is_about_files && is_elsewhere).then(|| {
        let href = session.href(|state| state.switch_to(ViewKey::Data));
        view! { <a class="button quiet" href=href>"Open Data"</a> }
    });
    let lines = notice.lines.into_iter().map(|text| view! { <p>{text}</p> }).collect_view();
    view! {
        <div class="notice" class:error=notice.is_error role=notice.is_error.then_some("alert")>
            <div class="lines">{lines}</div>
            {details}
            <ActionButton label="Dismiss" on_press=move || session.notice.set(None) />
        </div>
    }
    .into_any()
}
