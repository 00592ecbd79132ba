//! A form for what the columns of a user's table hold, with a preview of its rows as they are read.

use leptos::prelude::*;
use servescope_results::formats::import::{Assignment, Fate, MappedColumn, Target};
use servescope_results::model::format;
use servescope_results::model::names::natural_order;
use servescope_results::{Field, Table};

use crate::components::{Cell, DataTable, Heading, Remark, Select};
use crate::session::Session;

const PREVIEW_ROWS: usize = 3;
const OWN: &str = "none";
const UNANSWERED: &str = "";

/// There is none for a file that is no table.
#[component]
pub fn ColumnForm(id: u32) -> AnyView {
    let session = Session::current();
    let mapping = Memo::new(move |_| {
        let inputs = session.inputs.read();
        let local = inputs.find(id).and_then(|source| source.local.as_ref());
        local.map(|local| local.report.mapping.clone()).unwrap_or_default()
    });
    let is_refused =
        untrack(|| session.inputs.read().find(id).is_some_and(|it| it.content.is_err()));
    let needs_a_look = |column: &MappedColumn| match &column.fate {
        Fate::Read { remark, .. } => remark.is_some(),
        fate => !matches!(fate, Fate::Named(_)),
    };
    let is_open = is_refused || mapping.read_untracked().iter().any(needs_a_look);
    let headings = move || Vec::from_iter(mapping.read().iter().map(|it| it.heading.clone()));
    let preview = move || {
        let inputs = session.inputs.read();
        let table = inputs.find(id)?.content.as_ref().ok()?;
        Some(view! { <Preview table mapping=mapping.get() /> })
    };
    let is_table = Memo::new(move |_| !mapping.read().is_empty());
    let form = move || {
        view! {
            <details class="column-form" open=is_open>
                <summary>"Columns"</summary>
                <div class="stack tight">
                    <div class="mapping">
                        <For each=headings key=Clone::clone let:heading><ColumnLine id heading mapping /></For>
                    </div>
                    {preview}
                </div>
            </details>
        }
    };
    (move || is_table.get().then(form)).into_any()
}

fn target_of(column: &MappedColumn) -> Option<Target> {
    match &column.fate {
        Fate::Named(field) => Some(Target { field: *field, unit: None }),
        Fate::Read { target, .. } => Some(target.clone()),
        Fate::Unclear { .. } | Fate::Figure | Fate::Own => None,
    }
}

fn unit_of(target: &Target) -> Option<String> {
    target.unit.clone().or_else(|| Some((*target.units().first()?).to_owned()))
}

/// The likeliest meanings of an unclear column come first.
fn options(column: &MappedColumn) -> Vec<(String, String)> {
    let mut options = Vec::new();
    if let Fate::Unclear { choices, .. } = &column.fate {
        options.push((UNANSWERED.to_owned(), "Choose…".to_owned()));
        options.extend(choices.iter().map(|choice| {
            let unit = choice.unit.iter().map(|unit| format!(", in {unit}"));
            (
                choice.to_string(),
                format!("{}{} (likely)", choice.field.label(), String::from_iter(unit)),
            )
        }));
    }
    options.push((OWN.to_owned(), "A column of my own".to_owned()));
    let mut fields = Vec::from_iter(Field::stored());
    fields.sort_by(|a, b| natural_order(a.label(), b.label()));
    fields.retain(|field| options.iter().all(|(value, _)| value != field.key()));
    options.extend(fields.iter().map(|field| (field.key().to_owned(), field.label().to_owned())));
    options
}

#[component]
fn ColumnLine(id: u32, heading: String, mapping: Memo<Vec<MappedColumn>>) -> AnyView {
    let session = Session::current();
    let name = StoredValue::new(heading.clone());
    let column = Memo::new(move |_| {
        mapping.read().iter().find(|column| column.heading == *name.read_value()).cloned()
    });
    let target = Memo::new(move |_| target_of(&column.get()?));
    let assign = move |target: Option<Target>| {
        let assignment = Assignment { heading: name.get_value(), target };
        session.restate(vec![id], move |local| {
            local.columns.retain(|earlier| earlier.heading != assignment.heading);
            local.columns.push(assignment.clone());
        });
    };
    let is_unclear = move || column.get().is_some_and(|column| column.suggestion().is_some());
    let chosen = move || match target.get() {
        Some(target) => target.field.key().to_owned(),
        None => if is_unclear() { UNANSWERED } else { OWN }.to_owned(),
    };
    let on_choose = move |value: String| {
        let mut chosen = value.parse::<Target>().ok();
        // The figures are in the unit that they were in, whatever they turn out to measure.
        let known = target.get_untracked().or_else(|| column.get_untracked()?.suggestion()?.target);
        if let Some(chosen) = chosen.as_mut().filter(|it| it.unit.is_none()) {
            let earlier = known.as_ref().and_then(unit_of);
            chosen.unit = earlier.filter(|unit| chosen.units().contains(&unit.as_str()));
        }
        assign(chosen);
    };
    let units = Memo::new(move |_| target.get().map_or(&[][..], |target| target.units()));
    let unit = move || {
        let options = units.get().iter().map(|&unit| (unit.to_owned(), format!("in {unit}")));
        let options = Vec::from_iter(options);
        let chosen = move || target.get().as_ref().and_then(unit_of).unwrap_or_default();
        let on_choose = move |unit: String| {
            assign(target.get_untracked().map(|it| Target { unit: Some(unit), ..it }))
        };
        (!options.is_empty())
            .then(|| view! { <Select label="Unit" hide_label=true options chosen on_choose /> })
    };
    let remark = move || {
        let (class, text) = match column.get()?.fate {
            Fate::Unclear { doubt, .. } => ("problem", format!("It does not say {doubt}.")),
            Fate::Read { remark, .. } => ("muted", format!("({})", remark?)),
            Fate::Figure => {
                ("muted", "It looks like a measurement, but no answer uses it.".to_owned())
            }
            Fate::Named(_) | Fate::Own => return None,
        };
        Some(view! { <span class=format!("small {class}")>{text}</span> })
    };
    let examples = move || Some(column.get()?.examples.join(" · "));
    let options = move || column.get().as_ref().map(options).unwrap_or_default();
    let label = heading.clone();
    view! {
        <div class="mapped" role="group" aria-label=label>
            <div class="lines"><strong>{heading}</strong><span class="muted small">{examples}</span></div>
            <div class="row">
                <Select label="Holds" hide_label=true options chosen on_choose />
                {unit}
                {remark}
            </div>
        </div>
    }
    .into_any()
}

/// The first rows, in the columns and units that they were given.
#[component]
fn Preview<'a>(table: &'a Table, mapping: Vec<MappedColumn>) -> AnyView {
    let mut fields = Vec::new();
    for Target { field, .. } in mapping.iter().filter_map(target_of) {
        fields.extend((!fields.contains(&field)).then_some(field));
    }
    let heading = |&field: &Field| match table.rows().any(|row| row.number(field).is_some()) {
        true => Heading::of(field),
        false => Heading::text(field.label()),
    };
    let headings = fields.iter().map(heading).collect();
    let line = |row| fields.iter().map(|&field| Cell::from(format::cell(row, field))).collect();
    let rows = table.rows().take(PREVIEW_ROWS).map(line).collect();
    view! { <Remark text="Its first runs are read like this." /><DataTable name="Preview" headings rows /> }
        .into_any()
}
