//! The workload, load and prices that a plan is made for.

use leptos::prelude::*;
use servescope_results::analysis::advice::{Headroom, Question};
use servescope_results::analysis::plan::{Demand, DemandUnit};
use servescope_results::model::format;
use servescope_views::state::{State, Text, Tokens, Usd};

use super::limits::LimitLines;
use crate::browser;
use crate::components::{ActionButton, InputLine, NumberField, PriceLines, Remark, Select};
use crate::session::Session;

#[component]
pub fn QuestionForm(question: Memo<Question>) -> AnyView {
    let session = Session::current();
    let print = move || {
        // Paper is white, and a chart is redrawn for a theme only at the next frame.
        session.update(|state| state.dark = Some(false));
        browser::after_paint(browser::print);
    };
    let half_given = |given: fn(&State) -> [bool; 2], text: &'static str| {
        let is_half = session.select(move |state| given(state)[0] != given(state)[1]);
        move || is_half.get().then(|| view! { <p class="problem small" role="status">{text}</p> })
    };
    // Where the form stands above the answer, it starts folded, so that the answer is in sight.
    let is_open = RwSignal::new(false);
    let toggle = move |_| is_open.update(|is_open| *is_open = !*is_open);
    let is_expanded = move || if is_open.get() { "true" } else { "false" };
    view! {
        <section class="card stack snug question screen-only">
            <div class="row spread">
                <h2>"Your question"</h2>
                <button class="button unfold" type="button" aria-expanded=is_expanded on:click=toggle>"Change"</button>
                <ActionButton label="Print" on_press=print />
            </div>
            <div class="stack tight">
                <h3>"Requests"</h3>
                <OptionalLine name="Prompt length" unit="tokens" placeholder="as run" part=|state| &mut state.isl />
                <OptionalLine name="Answer length" unit="tokens" placeholder="as run" part=|state| &mut state.osl />
                {half_given(|state| [state.isl.is_some(), state.osl.is_some()], "Give both lengths to plan for them.")}
            </div>
            <div class="stack tight"><h3>"Load to serve"</h3><LoadLine /><HeadroomLine /></div>
            <div class="stack tight"><h3>"Limits"</h3><LimitLines question /></div>
            <div class="stack tight">
                <h3>"Prices"</h3>
                <Remark text="US dollars per GPU-hour. None is assumed." />
                <PriceLines />
            </div>
            <div class="stack tight">
                <h3>"Compare with an API"</h3>
                <Remark text="Its US dollars per million tokens." />
                <OptionalLine name="Prompt price" unit="$/M" placeholder="none" part=|state| &mut state.api_input />
                <OptionalLine name="Answer price" unit="$/M" placeholder="none" part=|state| &mut state.api_output />
                {half_given(|state| [state.api_input.is_some(), state.api_output.is_some()], "Give both prices to compare.")}
            </div>
        </section>
    }
    .into_any()
}

/// A number that may be left out, and what to say if something else is typed.
trait Entry: Text + 'static {
    const REMEDY: &'static str;
}

impl Entry for Tokens {
    const REMEDY: &'static str = "Write a whole number above 0.";
}

impl Entry for Usd {
    const REMEDY: &'static str = "Write a price such as 0.60.";
}

/// A box for the `part` of the state.
#[component]
fn OptionalLine<T: Entry>(
    name: &'static str,
    unit: &'static str,
    placeholder: &'static str,
    part: fn(&mut State) -> &mut Option<T>,
) -> AnyView {
    let session = Session::current();
    let value = session
        .select(move |state| part(&mut state.clone()).as_ref().map(T::print).unwrap_or_default());
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let entry = (!typed.is_empty()).then(|| T::parse(&typed).ok_or(T::REMEDY)).transpose()?;
        session.update(|state| *part(state) = entry);
        Ok(())
    };
    view! { <InputLine name unit><NumberField label=name placeholder value on_enter /></InputLine> }
        .into_any()
}

#[component]
fn HeadroomLine() -> AnyView {
    let session = Session::current();
    let value = session.select(|state| state.headroom.to_string().replace('%', ""));
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let percent = if typed.is_empty() { "0" } else { typed.trim_end_matches('%') };
        let headroom: Headroom =
            format!("{percent}%").parse().map_err(|_| "Write a percentage such as 20.")?;
        session.update(|state| state.headroom = headroom);
        Ok(())
    };
    view! { <InputLine name="Headroom for peaks" unit="%"><NumberField label="Headroom" value on_enter /></InputLine> }.into_any()
}

/// The amount and the unit of the load that the fleet must serve.
#[component]
fn LoadLine() -> AnyView {
    let session = Session::current();
    let demand = session.select(|state| state.load);
    // The unit may be chosen before there is an amount to keep it with.
    let chosen_unit = RwSignal::new(DemandUnit::default());
    let unit = Memo::new(move |_| demand.get().map_or(chosen_unit.get(), |demand| demand.unit));
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let parsed = (!typed.is_empty())
            .then(|| format!("{typed}{}", unit.get_untracked().key()).parse::<Demand>());
        let demand = parsed.transpose().map_err(|_| "Write a number such as 40, 50,000 or 50k.")?;
        session.update(|state| state.load = demand);
        Ok(())
    };
    let set_unit = move |key: String| {
        let unit = DemandUnit::ALL.into_iter().find(|unit| unit.key() == key).unwrap_or_default();
        chosen_unit.set(unit);
        session.update(|state| state.load = state.load.map(|demand| Demand { unit, ..demand }));
    };
    let amount =
        move || demand.get().map(|demand| format::exact(demand.amount)).unwrap_or_default();
    let tokens = session.data.get_untracked().dataset.counted_tokens();
    let units =
        DemandUnit::ALL.map(|unit| (unit.key().to_owned(), unit.label().replace("output", tokens)));
    view! {
        <div class="row nowrap-row">
            <NumberField label="Load to serve" placeholder="none" value=amount on_enter />
            <Select
                label="Unit of the load"
                hide_label=true
                options=units.to_vec()
                chosen=move || unit.get().key().to_owned()
                on_choose=set_unit
            />
        </div>
    }
    .into_any()
}
