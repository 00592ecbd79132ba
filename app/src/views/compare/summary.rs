//! The parts of a comparison that span its matchups: the verdict, an index, and what is left out.

use leptos::prelude::*;
use servescope_results::analysis::compare::{Comparison, Matchup, Question};
use servescope_results::model::format;
use servescope_results::{Dataset, Field};
use servescope_views::palette::tone;

use crate::components::{
    Card, Caution, CautionBadge, Cell, DataTable, Heading, Remark, VerdictBadge, column_label,
};

const MOST_LISTED: usize = 40;

/// The verdict, its reason, and whether a release gate would pass.
#[component]
pub fn Banner<'a>(dataset: &'a Dataset, comparison: &'a Comparison) -> AnyView {
    let Question { by, baseline, candidate, .. } = &comparison.question;
    // "H200 against H100" is clear, but "8 against 4" needs the column's name in front.
    let is_named = comparison.is_over_time
        || matches!(
            Field::from_key(by),
            Some(Field::Version | Field::Accelerator | Field::Backend)
        );
    let column = if is_named { String::new() } else { column_label(by) + " " };
    let noise = if comparison.is_noise_unknown() {
        " The noise is unknown: with no repeats, a typical amount is assumed."
    } else {
        ""
    };
    let method = comparison.has_several_baselines(dataset).then_some(
        "Each model, workload, accelerator and load is compared with the last release that ran it.",
    );
    let remarks = [comparison.gate_note().unwrap_or_default(), noise].concat();
    let [baseline, candidate] = [baseline, candidate].map(|value| format::or_not_recorded(value));
    view! {
        <section class=format!("card stack tight banner {}", tone(comparison.verdict))>
            <div class="row">
                <h2>{format!("{column}{candidate} against {baseline}")}</h2>
                <VerdictBadge verdict=comparison.verdict />
            </div>
            <p class="answer">{comparison.reason()}</p>
            {comparison.caution(dataset).map(|text| view! { <Caution text /> })}
            {comparison.quality.notes().into_iter().map(|text| view! { <p>{text}</p> }).collect_view()}
            {method.map(|text| view! { <Remark text /> })}
            {comparison.coverage().map(|text| view! { <Remark text /> })}
            {(!remarks.is_empty()).then(|| view! { <Remark text=remarks.trim() /> })}
        </section>
    }
    .into_any()
}

/// The candidate's runs that failed, if there are any.
#[component]
pub fn Failures<'a>(comparison: &'a Comparison) -> AnyView {
    let (title, total) = (comparison.failures_heading(), comparison.failures.len());
    if total == 0 {
        return ().into_any();
    }
    let headings =
        vec![Heading::wrapping("Runs of"), Heading::text("Load"), Heading::prose("What happened")];
    let rows = comparison.failures.iter().take(MOST_LISTED).map(|failure| {
        let run = Cell::run(failure.row, failure.load.clone());
        vec![failure.matchup.clone().into(), run, failure.reason.clone().into()]
    });
    let rows = rows.collect();
    view! { <Card title><DataTable name=title headings rows folds=true /><CutOff total /></Card> }
        .into_any()
}

/// A table with a line for every matchup.
#[component]
pub fn MatchupIndex<'a>(dataset: &'a Dataset, comparison: &'a Comparison) -> AnyView {
    let (title, total) = ("By model and workload", comparison.matchups.len());
    let has_several_baselines = comparison.has_several_baselines(dataset);
    let line = |matchup: &Matchup| {
        let metric = matchup.metric_or_first(None);
        let verdict = view! {
            <div class="named">
                <VerdictBadge verdict=matchup.verdict />
                {matchup.may_be_bent(dataset).then(|| view! { <CautionBadge /> })}
            </div>
        };
        let mut cells = vec![
            matchup.name.clone().into(),
            Cell::new(verdict),
            metric.field.label().into(),
            format::change(metric.mean.fraction).into(),
            metric.describe_range().into(),
        ];
        if has_several_baselines {
            cells.insert(2, comparison.baseline_of(dataset, matchup).into());
        }
        cells
    };
    let rows = comparison.matchups.iter().take(MOST_LISTED).map(line).collect();
    let mut headings = vec![
        Heading::wrapping("Runs of"),
        Heading::text("Verdict"),
        Heading::text("Metric"),
        Heading::figure("Geometric mean"),
        Heading::figure("Range"),
    ];
    if has_several_baselines {
        headings.insert(2, Heading::text("Against"));
    }
    view! {
        <Card title>
            <div class="short"><DataTable name=title headings rows folds=true /></div>
            <CutOff total />
        </Card>
    }
    .into_any()
}

/// The runs that have no partner on the other side, if there are any.
#[component]
pub fn NotCompared<'a>(comparison: &'a Comparison) -> AnyView {
    let (title, total) = ("Not compared", comparison.unpartnered.len());
    if total == 0 {
        return ().into_any();
    }
    let headings = ["Runs of", "Side", "Loads", "Why"].map(Heading::wrapping).into();
    let rows =
        comparison.unpartnered.iter().take(MOST_LISTED).map(|runs| {
            [&*runs.matchup, runs.side, &runs.loads, &runs.reason].map(Cell::from).into()
        });
    let rows = rows.collect();
    view! { <Card title><DataTable name=title headings rows folds=true /><CutOff total /></Card> }
        .into_any()
}

/// Says so where a table of `total` lines shows only the first ones.
#[component]
fn CutOff(total: usize) -> AnyView {
    let remark = (total > MOST_LISTED).then(|| {
        let text = format!("The first {MOST_LISTED} of {total}. Narrow the filters for the rest.");
        view! { <Remark text /> }
    });
    remark.into_any()
}
