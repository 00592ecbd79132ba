//! A form for what a user's file doesn't say, or says wrongly. Nothing is guessed.

use leptos::prelude::*;
use servescope_results::formats::import::{FACTS, Override, OverrideError};
use servescope_results::model::format;
use servescope_results::model::schema::Kind;
use servescope_results::{Field, Table};

use crate::components::{ActionButton, Remark};
use crate::data::{DataSource, Local};
use crate::session::Session;

const MOST_SUGGESTED: usize = 50;

/// The value that all the rows have, or `None` if they have several.
fn common_value(table: &Table, field: Field) -> Option<String> {
    let first = table.rows().next()?.value(field);
    table.rows().all(|row| row.value(field) == first).then(|| first.to_string())
}

/// A box for each fact of the file with this `id`.
#[component]
pub fn FactForm(id: u32) -> AnyView {
    let session = Session::current();
    let refusal = RwSignal::new(String::new());
    let apply_to = move |ids: Vec<u32>| {
        let (drafts, inputs) = (session.drafts.get_untracked(), session.inputs.read_untracked());
        let typed = FACTS.iter().filter_map(|&field| Some((field, drafts.get(&(id, field))?)));
        let typed = typed.map(|(field, text)| (field, fact(field, text.trim())));
        let earlier = inputs.find(id).and_then(|source| source.local.as_ref());
        let before = earlier.map_or(Vec::new(), |local| local.facts.clone());
        let mut facts = before.clone();
        for (field, fact) in typed {
            match fact {
                Ok(fact) => {
                    if let Some((count, name)) = fact.counted_gpus() {
                        let advice =
                            format!("Write {name} as the accelerator, and {count} as GPUs.");
                        return refusal.set(advice);
                    }
                    replace(&mut facts, fact);
                }
                Err(error) => {
                    return refusal.set(format!("{} was not applied: {error}.", label(field)));
                }
            }
        }
        refusal.set(String::new());
        let for_file = |&file: &u32| {
            let is_open = |fact: &&Override| {
                let is_drafted =
                    fact.field().is_some_and(|field| drafts.contains_key(&(file, field)));
                let other = inputs.find(file).filter(|_| !is_drafted);
                file == id || other.is_some_and(|other| leaves_open(other, fact, &before))
            };
            Vec::from_iter(facts.iter().filter(is_open).map(|fact| (file, fact.clone())))
        };
        let given = Vec::from_iter(ids.iter().flat_map(for_file));
        session.drafts.update(|drafts| {
            drafts.retain(|&(file, field), _| {
                given.iter().all(|(to, fact)| (*to, fact.field()) != (file, Some(field)))
            });
        });
        session.restate(ids, move |local| {
            let own = Vec::from_iter(given.iter().filter(|(to, _)| *to == local.id));
            own.into_iter().for_each(|(_, fact)| replace(&mut local.facts, fact.clone()));
        });
    };
    let apply = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        apply_to(vec![id]);
    };
    let with_rows = Memo::new(move |_| {
        let has_rows =
            |source: &&DataSource| source.content.as_ref().is_ok_and(|it| !it.is_empty());
        Vec::from_iter(
            session.inputs.read().sources.iter().filter(has_rows).filter_map(DataSource::id),
        )
    });
    let apply_to_all = move || {
        let on_press = move || apply_to(with_rows.get_untracked());
        (with_rows.read().len() > 1)
            .then(|| view! { <ActionButton label="Apply to all files" on_press /> })
    };
    let advice = "Fill in or correct what you know. It goes into every run of this file. Other files \
                  take only what they don't say themselves.";
    view! {
        <Remark text=advice />
        <form class="facts-form" on:submit=apply>
            {FACTS.map(|field| view! { <FactBox id field /> })}
            <button class="button">"Apply"</button>
            {apply_to_all}
        </form>
        <div role="alert"><span class="problem small">{move || refusal.get()}</span></div>
    }
    .into_any()
}

/// The page prints lengths such as 2,048, so it takes them too.
fn fact(field: Field, text: &str) -> Result<Override, OverrideError> {
    let is_count = field.kind() == Kind::Integer && text.ends_with(|c: char| c.is_ascii_digit());
    let count = format::parse_count(text).filter(|_| is_count).map(|count| count.to_string());
    Override::new(field.key(), count.as_deref().unwrap_or(text))
}

/// Whether a file has nothing for this fact, or only what it shared with the form's file `before`.
fn leaves_open(source: &DataSource, fact: &Override, before: &[Override]) -> bool {
    let was_shared = |local: &Local| {
        local.facts.iter().any(|own| own.field() == fact.field() && before.contains(own))
    };
    let lacks = |table: &Table| fact.field().is_some_and(|field| table.column(field).is_empty());
    source.local.as_ref().is_some_and(was_shared) || source.content.as_ref().is_ok_and(lacks)
}

fn replace(facts: &mut Vec<Override>, fact: Override) {
    facts.retain(|earlier| earlier.field() != fact.field());
    facts.push(fact);
}

fn label(field: Field) -> &'static str {
    if field == Field::Gpus { "GPUs" } else { field.label() }
}

/// It suggests the names that other runs have, since only an equal name joins their charts.
#[component]
fn FactBox(id: u32, field: Field) -> AnyView {
    let session = Session::current();
    let stated = Memo::new(move |_| {
        common_value(session.inputs.read().find(id)?.content.as_ref().ok()?, field)
    });
    let text = Memo::new(move |_| {
        session.drafts.read().get(&(id, field)).cloned().or(stated.get()).unwrap_or_default()
    });
    let keep = move |event| {
        session.drafts.update(|drafts| _ = drafts.insert((id, field), event_target_value(&event)));
    };
    let names = move || {
        let ranks = session.data.get().dataset.ranks_of(field);
        let names = ranks.labels().names().iter().filter(|name| !name.is_empty());
        names
            .take(MOST_SUGGESTED)
            .map(|name| view! { <option value=name.clone()></option> })
            .collect_view()
    };
    let list = format!("names-{id}-{}", field.key());
    view! {
        <label>
            {label(field)}
            <input
                type="text"
                name=field.key()
                list=list.clone()
                placeholder=move || if stated.read().is_some() { "unknown" } else { "several" }
                prop:value=text
                on:input=keep
            />
            <datalist id=list>{names}</datalist>
        </label>
    }
    .into_any()
}
