//! Parts of a view below the first screen wait until the first screen is painted.

use leptos::prelude::*;

use super::layout::live;
use crate::browser;

/// On a scrolled page the part is built at once, because the reader may be looking at its place.
pub fn later(build: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    deferred(Box::new(build))
}

fn deferred(build: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
    let is_due = RwSignal::new(browser::is_scrolled());
    if !is_due.get_untracked() {
        // The view may be gone by then.
        browser::after_paint(move || is_due.try_set(true).map_or((), drop));
    }
    live(move || {
        if is_due.get() {
            untrack(&build)
        } else {
            view! { <div class="pending" aria-busy="true"></div> }.into_any()
        }
    })
}
