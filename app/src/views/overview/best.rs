//! Each model's best deployment at a stated speed per user.

use leptos::prelude::*;
use servescope_results::analysis::explore::{CurvesQuery, Legend};
use servescope_results::analysis::leaders::{Leader, LeadersQuery};
use servescope_results::analysis::plan::speed_limit;
use servescope_results::analysis::{Query, curves};
use servescope_results::model::format;
use servescope_results::{Dataset, Field, RowId};

use crate::chart::{Chart, Swatch};
use crate::components::{Caution, Remark, RunLink};
use crate::data::Data;
use crate::session::Session;
use crate::state::{Limits, Speed, State};
use crate::views::{explore, plan};

const MOST_MODELS: usize = 12;

pub fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let leaders = LeadersQuery { speed: state.speed.0 }.answer(&data.dataset, rows);
    leaders.iter().map(|leader| chart(data, leader, state.speed, state.legend())).collect()
}

/// Explore's chart of one model, starting with the deployments that the text beside it names.
pub fn chart(data: &Data, leader: &Leader, speed: Speed, legend: Legend) -> Chart {
    let query = CurvesQuery {
        x: Field::Interactivity,
        frontier: false,
        named: leader.shortlist(),
        legend,
        ..CurvesQuery::default()
    };
    let mut chart = explore::panel(data, &leader.rows, query);
    chart.x.title = "Speed for each user (tokens/s)".to_owned();
    chart.x_guide = Some((speed.0, "Fast enough →".to_owned()));
    let how_to_read = "Each line is a deployment. With more users at once, it produces more in all \
                       and each user waits longer.";
    chart.notes.insert(0, how_to_read.to_owned());
    chart
}

/// An entry for each model.
#[component]
pub fn Leaders<'a>(
    data: &'a Data,
    leaders: &'a [Leader],
    /// The place in `leaders` of the model that the chart shows.
    focused: usize,
    speed: Speed,
) -> AnyView {
    let entries = leaders.iter().take(MOST_MODELS).enumerate().map(|(at, leader)| {
        view! { <ModelEntry data leader is_focused={at == focused} speed /> }
    });
    let further = leaders.len().saturating_sub(MOST_MODELS);
    let remark = (further > 0).then(|| {
        let text = format!("Filter by model to see {}.", format::counted(further, "further model"));
        view! { <Remark text /> }
    });
    view! { <div class="entries">{entries.collect_view()}{remark}</div> }.into_any()
}

#[component]
fn ModelEntry<'a>(data: &'a Data, leader: &'a Leader, is_focused: bool, speed: Speed) -> AnyView {
    let (session, dataset) = (Session::current(), &data.dataset);
    let scenario = dataset.row(leader.plan.scenario);
    let mut workload = format::workload(scenario);
    if leader.other_workloads > 0 {
        workload += &format!(" (the most measured of {} workloads)", leader.other_workloads + 1);
    }
    let bars = (is_focused && leader.plan.choices.len() > 1).then(|| {
        let text = "Each at the highest load measured that is fast enough. Between two measured \
                    loads it may do better.";
        view! { <OutputBars data outputs=leader.shortlist_outputs() /> <Remark text /> }
    });
    let warnings = leader.warnings(dataset).into_iter().map(|text| view! { <Caution text /> });

    let [model, workload_name] =
        [Field::Model, Field::WorkloadName].map(|field| scenario.value(field).to_string());
    let ranking = session.href(move |state| {
        state.view = plan::VIEW.key;
        state.limits = Some(Limits(vec![speed_limit(speed.0)]));
        state.filter = state
            .filter
            .clone()
            .only(Field::Model.key(), &model)
            .only(Field::WorkloadName.key(), &workload_name);
    });
    let focus = (!is_focused).then(|| {
        let name = curves::scenario_name(dataset, leader.plan.scenario);
        let href = session.href(move |state| state.focus = Some(name.clone()));
        view! { <a href=href>"Show in the chart"</a> }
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
    let Some(best) = leader.plan.choices.first() else {
        return view! { <p>"No valid run is known to be that fast. The ranking says why."</p> }
            .into_any();
    };
    let row = dataset.row(best.row);
    let output = match best.output_per_gpu {
        Some(tokens) => format!("{} tokens a second per GPU", format::fixed(tokens, 0)),
        None => format!("{} tokens a second in all", format::fixed(best.throughput, 0)),
    };
    let lead = leader.lead(dataset);
    let next_best = lead.and_then(|lead| lead.estimated_next).map(|(row, tokens)| {
        let text = format!(
            "The next best is {}, estimated at {} between two of its measured loads.",
            dataset.deployment_label(row),
            format::fixed(tokens, 0)
        );
        view! { <Remark text /> }
    });
    let lead = match lead {
        Some(lead) if lead.is_real => {
            let rival = match lead.has_unfinished_rivals {
                true => "the next best that was measured far enough",
                false => "the next best could",
            };
            format!(", about {} more than {rival}", format::rough_percent(lead.fraction))
        }
        Some(_) => ", though another may match it".to_owned(),
        None => String::new(),
    };
    let users = row.number(Field::Concurrency).map_or(String::new(), |users| {
        format!(" It serves {} at once.", format::counted(users as usize, "user"))
    });
    let wait = row.number(Field::TtftMedian).map_or(String::new(), |ms| {
        format!(
            " An answer typically starts after {} s.",
            format::fixed(ms / 1000.0, if ms < 1000.0 { 2 } else { 1 })
        )
    });
    view! {
        <p class="answer">
            <RunLink row=best.row label=dataset.deployment_label(best.row) />
            {format!(" delivers {output}{lead}.{users}{wait}")}
        </p>
        {next_best}
    }
    .into_any()
}

/// A bar for each of the best runs, as long as its output in tokens per second.
#[component]
fn OutputBars<'a>(data: &'a Data, outputs: Vec<(RowId, f64)>) -> AnyView {
    let dataset = &data.dataset;
    let longest = outputs.iter().map(|&(_, output)| output).fold(0.0, f64::max);
    let bar = |&(row, output): &(RowId, f64)| {
        let users = dataset.row(row).number(Field::Concurrency);
        let width = format!("width:{:.1}%", 100.0 * output / longest);
        view! {
            <li>
                <span>
                    <Swatch style=data.styles.deployment(dataset, row) />
                    " "
                    {dataset.deployment_label(row).to_owned()}
                </span>
                <span class="track"><span style=width></span></span>
                <span class="figure">{format::fixed(output, 0)}</span>
                <span class="figure muted">
                    {users.map(|users| format::counted(users as usize, "user"))}
                </span>
            </li>
        }
    };
    view! {
        <ul class="bars small" aria-label="Tokens per second of the best deployments">
            {outputs.iter().map(bar).collect_view()}
        </ul>
    }
    .into_any()
}
