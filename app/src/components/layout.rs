//! Boxes and lines of text that views are made of. Views that use these instead of their own
//! markup share its code, which keeps the download small.

use std::sync::Arc;

use leptos::prelude::*;

use crate::session::Session;
use crate::state::State;

pub fn boxed(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

/// `<For>`, in one compiled copy for every kind of item.
pub fn keyed<T: Send + 'static>(
    items: impl Fn() -> Vec<T> + Send + 'static,
    key: fn(&T) -> String,
    view: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    type Item = (String, Box<dyn FnOnce() -> AnyView + Send>);
    fn list(items: Box<dyn Fn() -> Vec<Item> + Send>) -> AnyView {
        view! { <For each=items key=|item: &Item| item.0.clone() children=|item: Item| item.1() /> }
            .into_any()
    }
    let view = Arc::new(view);
    let erased = move |item: T| -> Item {
        let view = view.clone();
        (key(&item), Box::new(move || view(item)))
    };
    list(Box::new(move || items().into_iter().map(&erased).collect()))
}

pub fn card(title: impl Into<String>, children: Vec<AnyView>) -> AnyView {
    let title: String = title.into();
    view! { <section class="card stack snug"><h2>{title}</h2>{children}</section> }.into_any()
}

pub fn subheading(text: impl Into<String>) -> AnyView {
    let text: String = text.into();
    view! { <h3>{text}</h3> }.into_any()
}

pub fn paragraph(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <p class=class>{children}</p> }.into_any()
}

pub fn text(text: impl Into<String>) -> AnyView {
    text.into().into_any()
}

pub fn span(class: &'static str, text: impl Into<String>) -> AnyView {
    let text: String = text.into();
    view! { <span class=class>{text}</span> }.into_any()
}

pub fn remark(words: impl Into<String>) -> AnyView {
    paragraph("muted small", vec![text(words)])
}

pub fn caution(words: impl Into<String>) -> AnyView {
    paragraph("notice small", vec![text(words)])
}

/// A view that is built again whenever a signal that it reads changes.
pub fn live<V: IntoAny>(build: impl Fn() -> V + Send + Sync + 'static) -> AnyView {
    #[inline(never)]
    fn boxed(build: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
        (move || build()).into_any()
    }
    boxed(Box::new(move || build().into_any()))
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// A link to the present state with a change.
pub fn link(
    class: &'static str,
    content: AnyView,
    change: impl Fn(&mut State) + Send + Sync + 'static,
) -> AnyView {
    let session = Session::current();
    let change: Box<dyn Fn(&mut State) + Send + Sync> = Box::new(change);
    view! { <a class=class href=move || session.link(&change)>{content}</a> }.into_any()
}

/// What a view says when the results can't answer its question.
pub fn blank(title: &str, children: Vec<AnyView>) -> AnyView {
    view! { <div class="card stack tight empty"><h2>{title.to_owned()}</h2>{children}</div> }
        .into_any()
}

/// Offers the next few of `total` parts, where only `state.panels` are on show.
pub fn show_more(total: usize, noun: &'static str) -> AnyView {
    let session = Session::current();
    let shown = session.select(|state| state.panels);
    live(move || {
        let Some(left_out @ 1..) = total.checked_sub(shown.get()) else { return nothing() };
        let more = move |_| session.update(|state| state.panels += State::default().panels);
        let left_out =
            format!("{} not shown.", servescope_results::model::format::counted(left_out, noun));
        view! { <p class="row muted"><button class="button" on:click=more>"Show more"</button>{left_out}</p> }.into_any()
    })
}
