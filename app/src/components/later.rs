//! Parts of a view below the first screen wait until the first screen is painted.

use leptos::prelude::*;
use servescope_views::jobs::{ROWS_FITTED_IN_A_FRAME, ROWS_IN_A_FRAME};

use crate::browser;
use crate::session::Session;

/// Builds its children after the next paint, and only once.
///
/// On a scrolled page they are built at once, because the reader may be looking at their place.
#[component]
pub fn Later(
    /// Builds the children at once, for the part of a list that is on the first screen.
    #[prop(optional)]
    is_in_sight: bool,
    children: ChildrenFn,
) -> AnyView {
    if is_in_sight {
        return children();
    }
    let is_due = RwSignal::new(browser::is_scrolled());
    if !is_due.get_untracked() {
        // The view may be gone by then.
        browser::after_paint(move || is_due.try_set(true).map_or((), drop));
    }
    let content = move || {
        if is_due.get() { untrack(&*children) } else { view! { <Pending /> }.into_any() }
    };
    content.into_any()
}

/// Whether models may be fitted to the filtered rows. If the page can draw the measured runs at
/// once but needs the worker for the fits, those wait until the runs have been painted.
pub fn may_fit() -> Memo<bool> {
    let session = Session::current();
    let painted = RwSignal::new(None);
    Effect::new(move || {
        let rows = session.rows.get();
        browser::after_paint(move || painted.try_set(Some(rows)).map_or((), drop));
    });
    Memo::new(move |_| {
        let rows = session.rows.get();
        let takes_two_passes = (ROWS_FITTED_IN_A_FRAME + 1..=ROWS_IN_A_FRAME).contains(&rows.len());
        !takes_two_passes || painted.get() == Some(rows)
    })
}

/// Holds the place of a part that is still to come.
#[component]
pub fn Pending() -> AnyView {
    view! { <div class="pending" aria-busy="true"></div> }.into_any()
}
