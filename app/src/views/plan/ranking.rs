//! One model and workload's answer, its ranking, and what to measure next.

use leptos::prelude::*;
use servescope_results::analysis::advice::{Advice, Estimate, NextRun, Question};
use servescope_results::model::format;
use servescope_results::present::advice::{HOW_TO_READ, HOW_TO_RUN, MOST_EXPLAINED, RANGE_COLUMN};
use servescope_results::{Field, RowId};
use servescope_views::chart::Chart;
use servescope_views::charts::plan::{MOST_LISTED, chart};
use servescope_views::jobs::plan::Advised;
use servescope_views::shared::Shared;
use servescope_views::state::State;

use crate::chart::{ChartCard, Swatch};
use crate::components::{Card, Caution, Cell, DataTable, Heading, Remark, RunLink};
use crate::data::Data;
use crate::session::{Output, Session};

/// A page has less room than a terminal. The marks and the sentences already tell these.
const LEFT_OUT_COLUMNS: [&str; 2] = ["GPUs", "Basis"];

/// The advice for one of the question's scenarios, while there is one at its place.
#[component]
pub fn Ranking(output: Output<(Option<Advised>, usize)>) -> AnyView {
    let session = Session::current();
    let legend = session.select(State::legend);
    let chart = Memo::new(move |_| {
        let of = |advised| chart(&session.data.get(), advised, &legend.get());
        let output = output.get();
        Shared::new(output.0.as_ref().map(of).unwrap_or_default())
    });
    let card = move || {
        let (data, output) = (session.data.get(), output.get());
        output.0.as_ref().map(|advised| view! { <AdviceCard data=&data advised chart /> })
    };
    card.into_any()
}

#[component]
fn AdviceCard<'a>(data: &'a Data, advised: &'a Advised, chart: Memo<Shared<Chart>>) -> AnyView {
    let (dataset, Advised { question, advice, .. }) = (&data.dataset, advised);
    let title = advice.title(dataset);
    let best = advice.estimates.first();
    let details = [advice.tie(dataset), advice.sizing(question), advice.against_api(question)];
    let details = details.into_iter().flatten().map(|text| view! { <p>{text}</p> });
    let grounds =
        best.map(|best| best.grounds(dataset)).into_iter().chain(advice.best_measured(dataset));
    let caveats = advised.caveats.iter().cloned();
    let invalid = advice.invalid_rows;
    let left_out = (invalid > 0).then(|| {
        view! { <Remark text=format!("Left out: {}.", format::counted(invalid, "invalid run")) /> }
    });
    let picture = move || chart.get().has_points().then(|| view! { <ChartCard chart /> });
    let content = view! {
        <Remark text=advice.conditions(dataset, question) />
        <p class="answer verdict-line">{advice.summary(dataset)}</p>
        {details.collect_view()}
        {grounds.map(|text| view! { <Remark text /> }).collect_view()}
        {caveats.map(|text| view! { <Caution text /> }).collect_view()}
        {picture}
        <Estimates data advice question title=&title chart=chart.get_untracked() />
        <NotRanked data advice title=&title />
        <NearMisses data advice question title=&title />
        {left_out}
        <NextRuns data advice question />
    };
    view! { <Card title>{content}</Card> }.into_any()
}

/// The deployments within the limits: the best of each accelerator, and then the rest.
#[component]
fn Estimates<'a>(
    data: &'a Data,
    advice: &'a Advice,
    question: &'a Question,
    title: &'a str,
    /// The one above the tables, whose colours they take.
    chart: Shared<Chart>,
) -> AnyView {
    let (firsts, rest) = advice.listed(&data.dataset, MOST_LISTED);
    let by_accelerator = advice.has_several_accelerators(&data.dataset);
    let table = |estimates: &[&Estimate], is_firsts: bool| {
        let mut columns = advice.columns(&data.dataset, question, estimates);
        columns.retain(|column| !LEFT_OUT_COLUMNS.contains(&column.label));
        // A range goes under its figure.
        let range = columns
            .iter()
            .position(|column| column.label == RANGE_COLUMN)
            .map(|at| (at - 1, columns.remove(at)));
        let figures = columns.iter().map(|column| Heading::figure(column.label).unit(column.unit));
        let headings = [Heading::figure("Rank"), Heading::wrapping("Deployment")]
            .into_iter()
            .chain(figures)
            .collect();
        let rows = estimates.iter().enumerate().map(|(at, estimate)| {
            let figures = columns.iter().enumerate().map(|(place, column)| {
                let figure = column.cells[at].clone();
                match range.as_ref().filter(|(above, _)| *above == place) {
                    Some((_, range)) => Cell::with_note(figure, range.cells[at].clone()),
                    None => figure.into(),
                }
            });
            let name = deployment_cell(data, estimate.choice.row, Some(&chart));
            [advice.rank_of(estimate).into(), name].into_iter().chain(figures).collect()
        });
        let (heading, name) = match (by_accelerator, is_firsts) {
            (true, true) => ("The best of each accelerator", "Ranking"),
            (true, false) => ("The rest", "Further ranking"),
            (false, _) => ("Ranking", "Ranking"),
        };
        let (name, rows) = (format!("{name}, {title}"), rows.collect());
        (!estimates.is_empty()).then(|| {
            view! { <h3>{heading}</h3> <div class="tall ranking"><DataTable name headings rows folds=true /></div> }
        })
    };
    let more = advice.estimates.len() + advice.not_fitted - firsts.len() - rest.len();
    let cut_off = (more > 0)
        .then(|| format!(" Not listed: {}, further behind.", format::counted(more, "deployment")));
    let remark = (!advice.estimates.is_empty())
        .then(|| view! { <Remark text=format!("{HOW_TO_READ} Under a throughput is its 90% range.{}", cut_off.unwrap_or_default()) /> });
    view! { {table(&firsts, true)} {table(&rest, false)} {remark} }.into_any()
}

#[component]
fn NotRanked<'a>(data: &'a Data, advice: &'a Advice, title: &'a str) -> AnyView {
    let rows = advice.left_out.iter().take(MOST_EXPLAINED).map(|each| {
        vec![deployment_cell(data, each.row, None), each.describe(&data.dataset).into()]
    });
    let headings = vec![Heading::wrapping("Deployment"), Heading::prose("Why")];
    view! { <FirstFew heading="Not ranked" title headings rows=rows.collect() total=advice.left_out.len() /> }.into_any()
}

/// The runs that just miss the limits, and why.
#[component]
fn NearMisses<'a>(
    data: &'a Data,
    advice: &'a Advice,
    question: &'a Question,
    title: &'a str,
) -> AnyView {
    let misses = advice.measured.as_ref().map_or(&[][..], |plan| &plan.near_misses);
    let rows = misses.iter().take(MOST_EXPLAINED).map(|miss| {
        let why = miss.describe(&data.dataset, &question.requirements.limits);
        vec![
            deployment_cell(data, miss.row, None),
            data.dataset.row(miss.row).load().into(),
            why.into(),
        ]
    });
    let headings = vec![
        Heading::wrapping("Deployment"),
        Heading::text("Load"),
        Heading::prose("What stops it"),
    ];
    view! {
        <div class="stack snug screen-only">
            <FirstFew heading="Near misses" title headings rows=rows.collect() total=misses.len() />
        </div>
    }
    .into_any()
}

/// A table of the nearest of `total` things, unless there are none.
#[component]
fn FirstFew<'a>(
    heading: &'static str,
    title: &'a str,
    headings: Vec<Heading>,
    rows: Vec<Vec<Cell>>,
    total: usize,
) -> AnyView {
    let cut_off = (total > rows.len()).then(|| {
        view! { <Remark text=format!("The nearest {} of {}.", rows.len(), format::count(total)) /> }
    });
    let name = format!("{heading}, {title}");
    (total > 0)
        .then(|| view! { <h3>{heading}</h3> <DataTable name headings rows folds=true /> {cut_off} })
        .into_any()
}

#[component]
fn NextRuns<'a>(data: &'a Data, advice: &'a Advice, question: &'a Question) -> AnyView {
    let runs = advice.next_runs(&data.dataset, question);
    let entry = |run: &NextRun| {
        view! {
            <p>{run.describe(&data.dataset)}</p>
            <code class="command screen-only">{advice.command(&data.dataset, run)}</code>
        }
    };
    let section = (!runs.is_empty()).then(|| {
        view! {
            <h3>"What to measure next"</h3>
            {runs.iter().map(entry).collect_view()}
            <div class="screen-only"><Remark text=HOW_TO_RUN /></div>
        }
    });
    section.into_any()
}

/// A deployment that has a line in the chart gets that line's swatch.
fn deployment_cell(data: &Data, row: RowId, chart: Option<&Chart>) -> Cell {
    let key = data.dataset.row(row).text(Field::Deployment).unwrap_or_default();
    let swatch = chart.map(|chart| match chart.series.iter().find(|series| series.key == key) {
        Some(series) => view! { <Swatch style=series.style /> }.into_any(),
        None => view! { <span class="swatch"></span> }.into_any(),
    });
    Cell::new(view! {
        <div class="named">
            {swatch}
            <RunLink row label=data.dataset.deployment_label(row) />
        </div>
    })
}
