//! Cards and lines of text that views are made of.

use leptos::prelude::*;
use servescope_results::model::format;
use servescope_views::state::State;

use crate::session::Session;

/// A section of a view, with its heading.
#[component]
pub fn Card(#[prop(into)] title: String, children: Children) -> AnyView {
    view! { <section class="card stack snug"><h2>{title}</h2>{children()}</section> }.into_any()
}

/// What a view says when the results can't answer its question.
#[component]
pub fn EmptyCard(title: &'static str, children: Children) -> AnyView {
    view! { <div class="card stack tight empty"><h2>{title}</h2>{children()}</div> }.into_any()
}

/// A quiet line of explanation.
#[component]
pub fn Remark(#[prop(into)] text: String) -> AnyView {
    view! { <p class="muted small">{text}</p> }.into_any()
}

/// A warning about the figures beside it.
#[component]
pub fn Caution(#[prop(into)] text: String) -> AnyView {
    view! { <p class="notice small">{text}</p> }.into_any()
}

/// Offers the next few of a view's parts, where only `state.panels` of them are on show.
#[component]
pub fn ShowMore(
    total: usize,
    /// What to call a part that is not shown, such as "further chart".
    noun: &'static str,
) -> AnyView {
    let session = Session::current();
    let shown = session.select(|state| state.panels);
    let show_more = move |_| session.update(|state| state.panels += State::default().panels);
    let offer = move || {
        let left_out = total.saturating_sub(shown.get());
        (left_out > 0).then(|| {
            view! {
                <p class="row muted">
                    <button class="button" on:click=show_more>"Show more"</button>
                    {format!("{} not shown.", format::counted(left_out, noun))}
                </p>
            }
        })
    };
    offer.into_any()
}
