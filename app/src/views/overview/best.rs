//! Each model's best deployment at a stated speed per user.

use leptos::prelude::*;
use servescope_results::analysis::curves;
use servescope_results::analysis::leaders::{Leader, leaders};
use servescope_results::analysis::plan::Choice;
use servescope_results::model::format;
use servescope_results::{Dataset, Field, RowId};

use crate::chart::{Chart, swatch};
use crate::components::layout::{boxed, caution, link, paragraph, remark, span, subheading, text};
use crate::components::run_link;
use crate::data::Data;
use crate::state::{Limits, Speed, State};
use crate::views::{View, explore};

const BARS: usize = 5;

fn model_name<'a>(dataset: &'a Dataset, leader: &Leader) -> &'a str {
    dataset.row(leader.plan.scenario).model_name()
}

pub fn focused(dataset: &Dataset, leaders: &[Leader], focus: Option<&str>) -> usize {
    let is_focused =
        |leader: &Leader| focus == Some(&curves::scenario_name(dataset, leader.plan.scenario));
    leaders.iter().position(is_focused).unwrap_or(0)
}

pub fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let leaders = leaders(&data.dataset, rows, state.speed.0);
    leaders.iter().map(|leader| chart(data, leader, state.speed, &state.legend_only())).collect()
}

pub fn chart(data: &Data, leader: &Leader, speed: Speed, legend: &State) -> Chart {
    // The deployments that the sentences name are the ones to show.
    let named: Vec<RowId> =
        leader.plan.choices.iter().take(BARS).map(|choice| choice.row).collect();
    let mut chart = explore::panel(data, &leader.rows, legend, &named);
    chart.x.title = "Speed for each user (tokens/s)".to_owned();
    chart.x_guide = Some((speed.0, "Fast enough →".to_owned()));
    chart.frontier.clear();
    chart.notes.insert(0, "Each line is a deployment. With more users at once, it produces more in all and each user waits longer.".to_owned());
    chart
}

pub fn list(data: &Data, leaders: &[Leader], focused: usize, speed: Speed) -> AnyView {
    const MOST_MODELS: usize = 12;
    let entries = leaders.iter().enumerate().take(MOST_MODELS);
    let mut entries: Vec<AnyView> =
        entries.map(|(at, leader)| entry(data, leader, at == focused, speed)).collect();
    if let Some(more @ 1..) = leaders.len().checked_sub(MOST_MODELS) {
        entries.push(remark(format!(
            "Filter by model to see {}.",
            format::counted(more, "further model")
        )));
    }
    boxed("entries", entries)
}

fn entry(data: &Data, leader: &Leader, is_focused: bool, speed: Speed) -> AnyView {
    let (dataset, plan) = (&data.dataset, &leader.plan);
    let row = dataset.row(plan.scenario);
    let others = Some(leader.other_workloads).filter(|&others| others > 0);
    let others = others.map_or(String::new(), |others| {
        format!(" (the most measured of {} workloads)", others + 1)
    });
    let mut parts = vec![
        boxed(
            "row baseline",
            vec![
                subheading(model_name(dataset, leader)),
                span("muted small", format::workload(row) + &others),
            ],
        ),
        match plan.choices.first() {
            Some(best) => sentence(dataset, leader, best),
            None => paragraph(
                "",
                vec![text("No valid run is known to be that fast. The ranking says why.")],
            ),
        },
    ];
    if is_focused && plan.choices.len() > 1 {
        parts.extend([
            bars(data, &plan.choices),
            remark("Each at the highest load measured that is fast enough. Between two measured loads it may do better."),
        ]);
    }
    parts.extend(leader.warnings(dataset).into_iter().map(caution));

    let [model, workload] =
        [Field::Model, Field::WorkloadName].map(|field| row.value(field).to_string());
    let ranking = move |state: &mut State| {
        state.view = Some(View::PLAN);
        state.limits = Some(Limits(vec![speed.limit()]));
        state.filter = state
            .filter
            .clone()
            .only(Field::Model.key(), &model)
            .only(Field::WorkloadName.key(), &workload);
    };
    let mut links = vec![link("", text("Full ranking and cost"), ranking)];
    if !is_focused {
        let name = curves::scenario_name(dataset, plan.scenario);
        links.push(link("", text("Show in the chart"), move |state| {
            state.focus = Some(name.clone())
        }));
    }
    parts.push(boxed("row small", links));
    boxed("stack tight", parts)
}

fn sentence(dataset: &Dataset, leader: &Leader, best: &Choice) -> AnyView {
    let row = dataset.row(best.row);
    let output = match best.output_per_gpu {
        Some(tokens) => format!("{} tokens a second per GPU", format::fixed(tokens, 0)),
        None => format!("{} tokens a second in all", format::fixed(best.throughput, 0)),
    };
    let lead = match leader.lead(dataset) {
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
    paragraph(
        "answer",
        vec![
            run_link(best.row, dataset.deployment_label(best.row).to_owned()),
            text(format!(" delivers {output}{lead}.{users}{wait}")),
        ],
    )
}

fn bars(data: &Data, choices: &[Choice]) -> AnyView {
    let is_per_gpu = choices[0].output_per_gpu.is_some();
    let size =
        |choice: &Choice| if is_per_gpu { choice.output_per_gpu } else { Some(choice.throughput) };
    let sized: Vec<(RowId, f64)> =
        choices.iter().take(BARS).filter_map(|choice| Some((choice.row, size(choice)?))).collect();
    let longest = sized.iter().map(|(_, size)| *size).fold(0.0, f64::max);
    let users = |row| {
        data.dataset
            .row(row)
            .number(Field::Concurrency)
            .map(|users| format::counted(users as usize, "user"))
    };
    let bar = |&(row, size): &(RowId, f64)| {
        view! {
            <li>
                <span>{swatch(data.styles.deployment(&data.dataset, row), false)}" "{data.dataset.deployment_label(row).to_owned()}</span>
                <span class="track"><span style=format!("width:{:.1}%", 100.0 * size / longest)></span></span>
                <span class="figure">{format::fixed(size, 0)}</span>
                <span class="figure muted">{users(row)}</span>
            </li>
        }
    };
    view! { <ul class="bars small" aria-label="Tokens per second of the best deployments">{sized.iter().map(bar).collect_view()}</ul> }.into_any()
}
