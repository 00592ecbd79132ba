//! Overview: the answers in plain sentences, each with a link to its evidence.

mod best;
mod lately;
mod newest;
mod trust;

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::model::format;
use servescope_views::charts::overview;
use servescope_views::jobs::background::Background;
use servescope_views::jobs::best::{Choice, FocusedModel, OtherModels};
use servescope_views::shared::Shared;
use servescope_views::state::{Speed, State, Text};

use crate::chart::ChartCard;
use crate::components::{Card, NumberField, may_fit};
use crate::session::Session;
use best::Leaders;
use lately::Lately;
use newest::NewestVersions;
use trust::TrustSummary;

/// The usual rule of thumb for English.
const WORDS_PER_TOKEN: f64 = 0.75;

#[component]
pub fn Overview() -> AnyView {
    let session = Session::current();
    let speed = session.select(|state| state.speed);
    let choice =
        session.select(|state| Choice { speed: state.speed.0, focus: state.focus.clone() });
    let (legend, may_fit) = (session.select(State::legend), may_fit());
    let focus = session.ask(move || FocusedModel {
        choice: choice.get(),
        legend: legend.get(),
        may_fit: may_fit.get(),
    });
    let others = session.ask(move || OtherModels(choice.get()));
    let background = session.ask(|| Background);

    let best = focus.show(move |focus| view! { <Leaders focus others /> }.into_any());
    let chart = focus.show(|focus| {
        let data = Session::current().data;
        let chart = Memo::new(move |_| {
            let chart =
                focus.get().charted.as_ref().map(|model| overview::chart(&data.get(), model));
            Shared::new(chart.unwrap_or_default())
        });
        view! { <ChartCard chart /> }.into_any()
    });
    let trust =
        background.draw(|_, found| view! { <TrustSummary trust=&found.trust /> }.into_any());
    let newest = background.draw(|_, found| {
        view! { <NewestVersions releases=&found.releases first_measured=&found.first_measured /> }.into_any()
    });
    let has_dates =
        Memo::new(move |_| !session.data.get().dataset.table().column(Field::StartedAt).is_empty());
    let lately = move || {
        has_dates.get().then(|| {
            background.draw(|data, found| {
                view! { <Lately dataset=&data.dataset timelines=&found.timelines /> }.into_any()
            })
        })
    };
    view! {
        <div class="columns overview">
            <div class="stack">
                <Card title="Best deployment"><Premise speed />{best}</Card>
                <Card title="How far the data can be trusted">{trust}</Card>
            </div>
            <div class="stack">
                {chart}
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
