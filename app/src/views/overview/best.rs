//! Each model's best deployment at a stated speed per user.

use leptos::prelude::*;
use servescope_results::analysis::advice::Estimate;
use servescope_results::analysis::curves;
use servescope_results::analysis::leaders::Leader;
use servescope_results::analysis::plan::speed_limit;
use servescope_results::analysis::predict::Basis;
use servescope_results::model::format;
use servescope_results::model::replies::Replies;
use servescope_results::{Dataset, Field};
use servescope_views::chart::Chart;
use servescope_views::charts::overview;
use servescope_views::jobs::best::{Entry, Focus, MOST_MODELS};
use servescope_views::palette::css;
use servescope_views::state::Limits;
use servescope_views::state::ViewKey;

use crate::browser;
use crate::chart::Swatch;
use crate::components::{Caution, Pending, Remark, RunLink};
use crate::data::Data;
use crate::session::{Output, Reply, Session};

/// An entry for each model.
#[component]
pub fn Leaders(focus: Output<Focus>, others: Reply<Vec<Option<Entry>>>) -> AnyView {
    let data = Session::current().data;
    let entry = move |place: usize| {
        let (data, focus) = (data.get(), focus.get());
        if place != focus.place {
            return others.draw(move |data, others| {
                let entry = others.get(place).and_then(Option::as_ref);
                entry.map(|entry| view! { <ModelEntry data entry chart=None /> }).into_any()
            });
        }
        match focus.charted.as_ref().and_then(|model| Some((model, model.entry.as_ref()?))) {
            Some((model, entry)) => {
                let chart = Some(overview::chart(&data, model));
                view! { <ModelEntry data=&data entry chart /> }.into_any()
            }
            None => view! { <Pending /> }.into_any(),
        }
    };
    let entries = move || (0..focus.get().models.min(MOST_MODELS)).map(entry).collect_view();
    let remark = move || {
        let further = focus.get().models.saturating_sub(MOST_MODELS);
        let text = format!("Filter by model to see {}.", format::counted(further, "further model"));
        (further > 0).then(|| view! { <Remark text /> })
    };
    view! { <div class="entries">{entries}{remark}</div> }.into_any()
}

/// `chart` is given for the model that is charted.
#[component]
fn ModelEntry<'a>(data: &'a Data, entry: &'a Entry, chart: Option<Chart>) -> AnyView {
    let (session, dataset) = (Session::current(), &data.dataset);
    let (leader, speed) = (&entry.leader, entry.speed);
    let scenario = dataset.row(leader.advice.scenario);
    let mut workload = format::workload(scenario);
    if entry.other_workloads > 0 {
        workload += &format!(" (the most measured of {} workloads)", entry.other_workloads + 1);
    }
    let bars = chart.as_ref().filter(|_| leader.shortlist(dataset).len() > 1).map(|chart| {
        let text = "A solid bar was measured. A striped one (≈) is estimated, at the most users that \
                    are safely fast enough. The thin line is the 90% range.";
        view! { <OutputBars data leader chart /> <Remark text /> }
    });
    let warnings = entry.warnings.iter().map(|text| view! { <Caution text=text.clone() /> });

    let [model, workload_name] =
        [Field::Model, Field::WorkloadName].map(|field| scenario.value(field).to_string());
    let has_speeds = leader.advice.replies == Replies::Streamed && !leader.lacks_speeds();
    let ranking = session.href(move |state| {
        state.view = ViewKey::Plan;
        // Limits that the user has chosen stay, beside this speed.
        if has_speeds {
            let chosen = state.limits.take().into_iter().flat_map(|limits| limits.0);
            let others = chosen.filter(|limit| limit.field != Field::Interactivity);
            state.limits = Some(Limits([speed_limit(speed)].into_iter().chain(others).collect()));
        }
        state.narrow(Field::Model, &model);
        if state.lengths().is_none() {
            state.narrow(Field::WorkloadName, &workload_name);
        }
    });
    let focus = chart.is_none().then(|| {
        let name = curves::scenario_name(dataset, scenario.id);
        let href = session.href(move |state| state.focus = Some(name.clone()));
        view! { <a href=href on:click=|_| browser::reveal(".overview .chart")>"Show in the chart"</a> }
    });
    view! {
        <div class="stack tight">
            <div class="row baseline">
                <h3>{scenario.model_name().to_owned()}</h3>
                <span class="muted small">{workload}</span>
            </div>
            <BestInWords dataset leader />
            {bars}
            {warnings.collect_view()}
            <div class="row small"><a href=ranking>"Full ranking and cost"</a>{focus}</div>
        </div>
    }
    .into_any()
}

/// Names the best deployment, what it delivers, and how far it leads.
#[component]
fn BestInWords<'a>(dataset: &'a Dataset, leader: &'a Leader) -> AnyView {
    let Some((best, verdict)) = leader.advice.estimates.first().zip(leader.verdict(dataset)) else {
        return view! { <p>{leader.why_none(dataset)}</p> }.into_any();
    };
    let row = best.choice.row;
    view! { <p class="answer"><RunLink row label=dataset.deployment_label(row) />{verdict}</p> }
        .into_any()
}

/// A bar for each entry of the shortlist, as long as its output in tokens per second.
#[component]
fn OutputBars<'a>(data: &'a Data, leader: &'a Leader, chart: &'a Chart) -> AnyView {
    let (dataset, theme) = (&data.dataset, Session::current().theme);
    let shortlist = leader.shortlist(dataset);
    let longest = shortlist.iter().map(|estimate| estimate.output().high).fold(0.0, f64::max);
    let bar = |estimate: &&Estimate| {
        let (row, output) = (estimate.choice.row, estimate.output());
        let line = overview::line_of(dataset, chart, row, leader.compares_accelerators);
        let usual = || data.styles.of_entry(dataset, row, leader.compares_accelerators);
        let style = line.map_or_else(usual, |line| chart.series[line].style);
        let [value, low, high] =
            [output.value, output.low, output.high].map(|each| 100.0 * each / longest);
        let class = if estimate.basis == Basis::Measured { "bar" } else { "bar estimated" };
        let setup = leader
            .setup(dataset, row)
            .map(|setup| view! { <span class="muted setup">{setup.to_owned()}</span> });
        view! {
            <li>
                <span><Swatch style />" "{leader.name(dataset, row).to_owned()}{setup}</span>
                <span class="track" style=move || format!("color:{}", css(style.paint(theme.get())))>
                    <span class=class style=format!("width:{value:.1}%")></span>
                    <span class="range" style=format!("left:{low:.1}%;width:{:.1}%", high - low)></span>
                </span>
                <span class="figure">{estimate.basis.mark(estimate.describe_output())}</span>
                <span class="figure muted">{format::counted(estimate.streams.round() as usize, "user")}</span>
            </li>
        }
    };
    view! {
        <ul class="bars small" aria-label="Tokens per second of the best deployments">
            {shortlist.iter().map(bar).collect_view()}
        </ul>
    }
    .into_any()
}
