//! Overview: the answers in plain sentences, each with a link to its evidence.

mod best;
mod chart;
mod lately;
mod newest;
mod trust;

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::analysis::trust::TrustQuery;
use servescope_results::analysis::{Query, curves};
use servescope_results::model::format;

use super::View;
use crate::chart::ChartCard;
use crate::components::{Card, Later, NumberField, Pending, may_fit};
use crate::session::Session;
use crate::shared::Shared;
use crate::state::{Speed, State, Text};
use best::Leaders;
use lately::Lately;
use newest::NewestVersions;
use trust::TrustSummary;

pub const VIEW: View = View {
    key: "overview",
    label: "Overview",
    component: Overview,
    charts: chart::all,
    needs_rows: true,
};

/// The usual rule of thumb for English.
const WORDS_PER_TOKEN: f64 = 0.75;

#[component]
fn Overview() -> AnyView {
    let session = Session::current();
    let speed = session.select(|state| state.speed);
    let subjects = Memo::new(move |_| {
        Shared::new(LeadersQuery::subjects(&session.data.get().dataset, &session.rows.get()))
    });
    let focus = session.select(|state| state.focus.clone());
    let focused = Memo::new(move |_| {
        let (data, subjects) = (session.data.get(), subjects.get());
        curves::focused(
            &data.dataset,
            subjects.iter().map(|subject| subject.rows[0]),
            focus.get().as_deref(),
        )
    });
    let may_fit = may_fit();
    let leader = Memo::new(move |_| {
        let (query, subjects) = (LeadersQuery { speed: speed.get().0 }, subjects.get());
        let subject = subjects.get(focused.get()).filter(|_| may_fit.get())?;
        Some(Shared::new(query.leader(&session.data.get().dataset, subject)))
    });
    let legend = session.select(State::legend);
    let chart = Memo::new(move |_| {
        let (data, subjects, leader) = (session.data.get(), subjects.get(), leader.get());
        let chart =
            |subject| chart::chart(&data, subject, leader.as_deref(), speed.get(), legend.get());
        Shared::new(subjects.get(focused.get()).map(chart).unwrap_or_default())
    });

    let best = move || {
        match leader.get() {
        Some(leader) => view! {
            <Leaders data=session.data.get() subjects=subjects.get() focused=(focused.get(), leader) speed=speed.get() />
        }
        .into_any(),
        None => view! { <Pending /> }.into_any(),
    }
    };
    let trust = move || {
        let (data, rows) = (session.data.get(), session.rows.get());
        view! { <TrustSummary trust=TrustQuery.answer(&data.dataset, &rows) total=rows.len() /> }
    };
    let newest = move || {
        let (data, rows) = (session.data.get(), session.rows.get());
        view! { <Later><NewestVersions dataset=&data.dataset rows=&rows /></Later> }
    };
    let lately = move || {
        let (data, rows) = (session.data.get(), session.rows.get());
        let has_dates = !data.dataset.table().column(Field::StartedAt).is_empty();
        has_dates.then(|| view! { <Later is_in_sight=data.is_small()><Lately dataset=&data.dataset rows=&rows /></Later> })
    };
    view! {
        <div class="columns overview">
            <div class="stack">
                <Card title="Best deployment"><Premise speed />{best}</Card>
                <Card title="How far the data can be trusted">{trust}</Card>
            </div>
            <div class="stack">
                <ChartCard chart />
                {lately}
                <Card title="What changed in the newest versions">{newest}</Card>
            </div>
        </div>
    }
    .into_any()
}

/// Says what "best" means, with a box for the speed that each user must get.
#[component]
fn Premise(speed: Memo<Speed>) -> AnyView {
    let session = Session::current();
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let speed = Speed::parse(&typed).ok_or("Write a number above 0.")?;
        session.update(|state| state.speed = speed);
        Ok(())
    };
    let value = move || speed.get().print();
    let words = move || format::fixed(speed.get().0 * WORDS_PER_TOKEN, 0);
    view! {
        <p class="premise">
            "The most output per GPU while each user's answer still streams at "
            <NumberField label="Tokens per second per user" value on_enter />
            {move || format!(" tokens a second, about {} words.", words())}
        </p>
    }
    .into_any()
}
