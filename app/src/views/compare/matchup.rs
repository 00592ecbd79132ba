//! One model and workload of a comparison: its charts, figures and differences.

use leptos::prelude::*;
use servescope_results::analysis::compare::{
    Change, Comparison, Line, Matchup, MetricChange, PointChange,
};
use servescope_results::model::format;
use servescope_results::present::comparison::{Difference, Observations};
use servescope_results::{Dataset, Field};
use servescope_views::chart::Chart;
use servescope_views::charts::compare::{self as charts, ChartOptions};
use servescope_views::data::Results;
use servescope_views::shared::Shared;
use servescope_views::state::Text;

use crate::chart::ChartCard;
use crate::components::{Caution, Cell, DataTable, Heading, Later, Remark, Segments, VerdictBadge};
use crate::data::Data;
use crate::session::Session;

/// A table of more loads than this is slow to build, and nobody reads it.
const MOST_LINES: usize = 200;

/// The matchup at the place `at`. `data` is what the comparison was made from.
#[component]
pub fn MatchupSection(data: Shared<Data>, comparison: Shared<Comparison>, at: usize) -> AnyView {
    let session = Session::current();
    let options = session.select(ChartOptions::of);
    let chart = |make: fn(&Results, &Comparison, &Matchup, &ChartOptions) -> Chart| {
        let (data, comparison) = (data.clone(), comparison.clone());
        Memo::new(move |_| {
            Shared::new(make(&data, &comparison, &comparison.matchups[at], &options.get()))
        })
    };
    let matchup = &comparison.matchups[at];
    let picker = (matchup.metrics.len() > 1).then(|| {
        let metrics = matchup.metrics.iter();
        let metrics = metrics.map(|metric| (metric.field.print(), metric.field.label())).collect();
        let comparison = comparison.clone();
        let chosen =
            move || comparison.matchups[at].metric_or_first(options.read().metric).field.print();
        let on_choose =
            move |key: String| session.update_axes(|state| state.metric = Field::parse(&key));
        view! { <Segments label="Metric to chart" options=metrics chosen on_choose /> }
    });
    // A change that turns from gain to loss is what makes a verdict mixed.
    let stretches = matchup.metrics.iter().filter_map(|metric| {
        let text = format!("{}: {}.", metric.field.label(), metric.stretches()?);
        Some(view! { <p>{text}</p> })
    });
    let against = comparison.has_several_baselines(&data.dataset).then(|| {
        let baseline = comparison.baseline_of(&data.dataset, matchup);
        view! { <span class="muted small">{format!("against {baseline}")}</span> }
    });
    view! {
        <section class="stack snug">
            <div class="row spread section-head">
                <div class="row">
                    <h2>{matchup.name.clone()}</h2>
                    {against}
                    <VerdictBadge verdict=matchup.verdict />
                </div>
                {picker}
            </div>
            {comparison.describe_runs(&data.dataset, matchup).map(|text| view! { <Remark text /> })}
            {stretches.collect_view()}
            <div class="columns">
                <ChartCard chart=chart(charts::changes) />
                <ChartCard chart=chart(charts::overlay) />
            </div>
            <Later clone:data clone:comparison>
                <Figures
                    dataset=&data.dataset
                    matchup=&comparison.matchups[at]
                    by=&comparison.question.by
                />
            </Later>
        </section>
    }
    .into_any()
}

/// The tables below a matchup's charts. `by` is the column that tells its sides apart.
#[component]
fn Figures<'a>(dataset: &'a Dataset, matchup: &'a Matchup, by: &'a str) -> AnyView {
    let name = matchup.name.as_str();
    let cautions = matchup.cautions(dataset);
    let cautions_heading = (!cautions.is_empty()).then(|| view! { <h3>"Cautions"</h3> });
    let observations = matchup.observations(dataset);
    view! {
        <div class="stack snug">
            <div class="columns wide-first">
                <div class="card stack tight">
                    <h3>"Every point"</h3>
                    <Remark text={matchup.describe_method() + "."} />
                    <PointsTable matchup />
                </div>
                <div class="card stack tight">
                    {cautions_heading}
                    {cautions.into_iter().map(|text| view! { <Caution text /> }).collect_view()}
                    <h3>"Also different"</h3>
                    <DifferencesTable name differences=matchup.differences(dataset, by) />
                </div>
            </div>
            {observations.map(|observations| view! { <ObservationsCard name observations /> })}
        </div>
    }
    .into_any()
}

/// Every metric's change at every point, and then their means.
#[component]
fn PointsTable<'a>(matchup: &'a Matchup) -> AnyView {
    let point_cell = |point: &Option<&PointChange>| match point {
        Some(point) => Cell::new(view! {
            <div class="pair">
                <span class="muted small">{point.describe_values()}</span>
                <JudgedChange change=&point.change />
            </div>
        }),
        None => format::MISSING.into(),
    };
    let point_line = |Line { place, points }: &Line| {
        [place.to_string().into()].into_iter().chain(points.iter().map(point_cell)).collect()
    };
    let summary_line = |name: &str, cell: fn(&MetricChange) -> Cell| {
        [name.into()].into_iter().chain(matchup.metrics.iter().map(cell)).collect()
    };
    let lines = matchup.lines();
    let mut rows: Vec<Vec<Cell>> = lines.iter().take(MOST_LINES).map(point_line).collect();
    rows.extend([
        summary_line("Geometric mean", |metric| {
            Cell::new(view! { <JudgedChange change=&metric.mean /> })
        }),
        summary_line("Range", |metric| metric.describe_range().into()),
        summary_line("Noise band of the mean", |metric| match metric.mean.decides {
            true => metric.mean.band().into(),
            false => Cell::styled("muted", metric.noise_source()),
        }),
        summary_line("The mean is", |metric| metric.mean.judgement().into()),
    ]);
    let metrics = matchup.metrics.iter().map(|metric| Heading::of(metric.field));
    let headings = [Heading::text("At")].into_iter().chain(metrics).collect();
    let cut_off = (lines.len() > MOST_LINES).then(|| {
        let text = format!(
            "The mean and the range also cover {}, which the command `servescope compare` lists.",
            format::counted(lines.len() - MOST_LINES, "further point")
        );
        view! { <Remark text /> }
    });
    view! { <DataTable name=format!("Changes, {}", matchup.name) headings rows folds=true /> {cut_off} }
        .into_any()
}

/// A change in percent, as a badge where it matters or is in doubt.
#[component]
fn JudgedChange<'a>(change: &'a Change) -> AnyView {
    let (class, judgement) = match (change.matters(), change.is_worse) {
        (true, true) => ("badge bad", " worse"),
        (true, false) => ("badge good", " better"),
        _ if change.is_in_doubt() => ("badge warn", " in doubt"),
        (false, _) => ("unjudged", ""),
    };
    view! { <span class=class>{format::change(change.fraction) + judgement}</span> }.into_any()
}

/// The settings in which the two sides of the matchup called `name` differ.
#[component]
fn DifferencesTable<'a>(name: &'a str, differences: Vec<Difference>) -> AnyView {
    if differences.is_empty() {
        return view! { <Remark text="No recorded setting differs." /> }.into_any();
    }
    let headings = vec![
        Heading::text("Setting"),
        Heading::wrapping("Baseline"),
        Heading::wrapping("Candidate"),
    ];
    let rows = differences.iter().map(|Difference { label, values, .. }| {
        [*label, &values.baseline, &values.candidate].map(Cell::from).into()
    });
    view! { <DataTable name=format!("Differences, {name}") headings rows=rows.collect() /> }
        .into_any()
}

/// What the servers and GPUs of the matchup called `name` reported.
#[component]
fn ObservationsCard<'a>(name: &'a str, observations: Observations) -> AnyView {
    let Observations { fields, lines } = observations;
    let headings = [Heading::text("At")].into_iter().chain(fields.into_iter().map(Heading::of));
    let rows =
        lines.into_iter().take(MOST_LINES).map(|cells| cells.into_iter().map(Cell::from).collect());
    view! {
        <div class="card stack tight">
            <h3>"Inside the deployments"</h3>
            <Remark text="Baseline → candidate. These have no part in the verdict." />
            <DataTable
                name=format!("Inside the deployments, {name}")
                headings=headings.collect()
                rows=rows.collect()
            />
        </div>
    }
    .into_any()
}
