//! What a view shows in place of nothing.

use leptos::prelude::*;

use crate::components::{column_label, value_label};
use crate::session::Session;

/// Says that there are no results, or offers to clear the filters that leave none.
#[component]
pub fn NoRows() -> AnyView {
    let session = Session::current();
    let content = move || {
        let (data, filter) = (session.data.get(), session.state.read().filter.clone());
        if data.dataset.is_empty() {
            return view! {
                <h2>"There are no results to show"</h2>
                <p class="muted">
                    "Give result files to "<code>"servescope view"</code>" or "
                    <code>"servescope site"</code>", or drop them on this page."
                </p>
            }
            .into_any();
        }
        let remedy = |column: String| {
            let values: Vec<String> = filter.values(&column).map(value_label).collect();
            let label = format!("Clear {}: {}", column_label(&column), values.join(", "));
            let clear = move |_| session.update(|state| state.filter.clear(&column));
            view! { <button class="button" on:click=clear>{label}</button> }
        };
        view! {
            <h2>"No run matches these filters together"</h2>
            <p class="muted">"These are the filters that empty the result."</p>
            <div class="row">{filter.culprits(&data.dataset).into_iter().map(remedy).collect_view()}</div>
        }
        .into_any()
    };
    view! { <div class="card stack tight empty">{content}</div> }.into_any()
}
