//! What a view shows in place of nothing.

use leptos::prelude::*;

use crate::components::{chosen_in, column_label};
use crate::session::Session;

/// Says that there are no results, or offers to clear the filters that leave none.
#[component]
pub fn NoRows() -> AnyView {
    let session = Session::current();
    let content = move || {
        let (data, filter) = (session.data.get(), session.state.read().filter.clone());
        let (is_live, has_others) =
            session.inputs.with(|inputs| (inputs.manifest.is_live, inputs.rows_elsewhere() > 0));
        if data.dataset.is_empty() && is_live && !has_others {
            return view! {
                <h2>"There are no results to show yet"</h2>
                <p class="muted">"Each step will be shown here as soon as it is saved. You can also drop result files on this page."</p>
            }
            .into_any();
        } else if data.dataset.is_empty() && !has_others {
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
            let values = chosen_in(&filter, &column);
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
