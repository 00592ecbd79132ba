//! A searchable list of checkboxes.

use leptos::prelude::*;
use servescope_results::model::format;

/// A shorter list is read faster than searched.
const SEARCH_FROM: usize = 8;
const MAX_LISTED: usize = 200;

/// One line of a checklist.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub value: String,
    pub label: String,
    /// How many runs have it.
    pub count: Option<u32>,
    pub is_checked: bool,
}

#[component]
pub fn Checklist(
    /// What is listed, as a plural that completes "Search …".
    #[prop(into)]
    subject: String,
    #[prop(into)] choices: Signal<Vec<Choice>>,
    /// Gets a choice's value, and whether it is now checked.
    #[prop(into)]
    on_toggle: Callback<(String, bool)>,
) -> AnyView {
    let choices = Memo::new(move |_| choices.get());
    let query = RwSignal::new(String::new());
    let matches = Memo::new(move |_| Matches::of(&choices.read(), &query.read()));
    let option = move |Choice { value, label, .. }: Choice| {
        let reported = value.clone();
        // A line stays in place when its tick or count changes, so that it keeps the focus.
        let current = Memo::new(move |_| {
            matches.read().listed.iter().find(|choice| choice.value == value).cloned()
        });
        let toggle = move |event| on_toggle.run((reported.clone(), event_target_checked(&event)));
        view! {
            <label class="option">
                <input
                    type="checkbox"
                    prop:checked=move || current.get().is_some_and(|choice| choice.is_checked)
                    on:change=toggle
                />
                <span class="name">{label}</span>
                <span class="count">{move || current.get()?.count.map(format::count)}</span>
            </label>
        }
    };
    let remark = move || {
        let text = match matches.read().total {
            0 => "Nothing matches.".to_owned(),
            found if found > MAX_LISTED => {
                format!("{} more. Search to find them.", format::count(found - MAX_LISTED))
            }
            _ => return None,
        };
        Some(view! { <p class="option muted">{text}</p> })
    };
    let prompt = format!("Search {subject}");
    let search = (choices.read_untracked().len() >= SEARCH_FROM).then(|| {
        view! {
            <input
                type="search"
                aria-label=prompt.clone()
                placeholder=prompt
                on:input=move |event| query.set(event_target_value(&event))
            />
        }
    });
    view! {
        {search}
        <div class="options" role="group" aria-label=subject>
            <For
                each=move || matches.get().listed
                key=|choice: &Choice| choice.value.clone()
                children=option
            />
            {remark}
        </div>
    }
    .into_any()
}

/// The choices whose labels contain what the user searched for.
#[derive(Clone, PartialEq)]
struct Matches {
    /// At most [`MAX_LISTED`] of them.
    listed: Vec<Choice>,
    total: usize,
}

impl Matches {
    fn of(choices: &[Choice], query: &str) -> Self {
        let query = query.trim().to_lowercase();
        let matching = choices.iter().filter(|choice| choice.label.to_lowercase().contains(&query));
        Self {
            listed: matching.clone().take(MAX_LISTED).cloned().collect(),
            total: matching.count(),
        }
    }
}
