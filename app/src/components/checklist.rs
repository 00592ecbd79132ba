//! A searchable list of checkboxes.

use std::sync::Arc;

use leptos::prelude::*;
use servescope_results::model::format;

use crate::components::layout::{keyed, live};
use crate::shared::memo;

/// A shorter list is read faster than searched.
const SEARCH_FROM: usize = 8;
const MAX_LISTED: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub value: String,
    pub label: String,
    /// How many runs have it.
    pub count: Option<u32>,
    pub is_checked: bool,
}

/// `what` completes "Search …".
pub fn checklist(
    what: &str,
    choices: impl Fn() -> Vec<Choice> + Send + Sync + 'static,
    set: impl Fn(&str, bool) + Send + Sync + 'static,
) -> AnyView {
    render(what, memo(choices), Arc::new(set))
}

type SetChoice = Arc<dyn Fn(&str, bool) + Send + Sync>;

fn render(what: &str, choices: Memo<Vec<Choice>>, set: SetChoice) -> AnyView {
    let query = RwSignal::new(String::new());
    let matching = memo(move || {
        let query = query.read().trim().to_lowercase();
        let choices = choices.read();
        let matching = choices.iter().filter(|choice| choice.label.to_lowercase().contains(&query));
        (matching.clone().take(MAX_LISTED).cloned().collect::<Vec<_>>(), matching.count())
    });
    let option = move |Choice { value, label, .. }| {
        let (set, own) = (set.clone(), value.clone());
        let now = memo(move || {
            matching
                .read()
                .0
                .iter()
                .find(|choice| choice.value == own)
                .map(|choice| (choice.is_checked, choice.count))
        });
        view! {
            <label class="option">
                <input
                    type="checkbox"
                    prop:checked=move || now.get().is_some_and(|(is_checked, _)| is_checked)
                    on:change=move |event| set(&value, event_target_checked(&event))
                />
                <span class="name">{label}</span>
                <span class="count">{live(move || now.get().and_then(|(_, count)| count).map(format::count))}</span>
            </label>
        }
.into_any()
    };
    let remark = move || {
        let text = match matching.read().1 {
            0 => "Nothing matches.".to_owned(),
            found if found > MAX_LISTED => {
                format!("{} more. Search to find them.", format::count(found - MAX_LISTED))
            }
            _ => return None,
        };
        Some(view! { <p class="option muted">{text}</p> })
    };
    let prompt = format!("Search {what}");
    let search = (choices.read_untracked().len() >= SEARCH_FROM).then(|| {
        view! {
            <input type="search" aria-label=prompt.clone() placeholder=prompt on:input=move |event| query.set(event_target_value(&event)) />
        }
    });
    view! {
        {search}
        <div class="options" role="group" aria-label=what.to_owned()>
            {keyed(move || matching.get().0, |choice| choice.value.clone(), option)}
            {live(remark)}
        </div>
    }
    .into_any()
}
