//! One model and workload of a comparison: its charts, figures and differences.

use leptos::prelude::*;
use servescope_results::analysis::compare::{
    Change, Comparison, Line, Matchup, MetricChange, PointChange,
};
use servescope_results::model::format;
use servescope_results::present::comparison::{Difference, Observations};
use servescope_results::{Dataset, Field};

use super::charts;
use crate::chart::{Chart, chart_card};
use crate::components::later;
use crate::components::layout::{boxed, caution, remark, span, subheading, text};
use crate::components::{Cell, Heading, segments, table, verdict_badge};
use crate::data::Data;
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::{State, Text};

/// A table of more loads than this is slow to build, and nobody reads it.
const MOST_LINES: usize = 200;

pub fn section(comparison: Shared<Comparison>, at: usize) -> AnyView {
    let session = Session::current();
    let options = session.select(|state| State { metric: state.metric, ..state.legend_only() });
    let chart = |make: fn(&Data, &Comparison, &Matchup, &State) -> Chart| {
        // The comparison's rows belong to this very data.
        let (comparison, data) = (comparison.clone(), session.data.get_untracked());
        chart_card(memo(move || {
            Shared::new(make(&data, &comparison, &comparison.matchups[at], &options.get()))
        }))
    };
    let matchup = &comparison.matchups[at];
    let metrics: Vec<_> =
        matchup.metrics.iter().map(|metric| (metric.field.print(), metric.field.label())).collect();
    let shared = comparison.clone();
    let charted = memo(move || {
        charts::charted_metric(&shared.matchups[at], options.read().metric).field.print()
    });
    let choose = move |key: &str| {
        session.update(|state| {
            state.metric = Field::parse(key);
            state.zooms.clear();
        });
    };
    let picker = (metrics.len() > 1).then(|| segments("Metric to chart", metrics, charted, choose));

    let (data, shared) = (session.data.get_untracked(), comparison.clone());
    let against = (comparison.has_several_baselines(&data.dataset)).then(|| {
        span("muted small", format!("against {}", comparison.baseline_of(&data.dataset, matchup)))
    });
    view! {
        <section class="stack snug">
            <div class="row spread section-head">
                <div class="row"><h2>{matchup.name.clone()}</h2>{against}{verdict_badge(matchup.verdict)}</div>
                {picker}
            </div>
            <div class="columns">{chart(charts::changes)}{chart(charts::overlay)}</div>
            {later(move || figures(&data.dataset, &shared, at))}
        </section>
    }
    .into_any()
}

fn figures(dataset: &Dataset, comparison: &Comparison, at: usize) -> AnyView {
    let matchup = &comparison.matchups[at];
    let cautions = matchup.cautions(dataset);
    let mut details = Vec::from_iter((!cautions.is_empty()).then(|| subheading("Cautions")));
    details.extend(cautions.into_iter().map(caution));
    details.push(subheading("Also different"));
    let different = matchup.differences(dataset, &comparison.question.by);
    details.push(if different.is_empty() {
        remark("No recorded setting differs.")
    } else {
        differences(&matchup.name, &different)
    });

    let mut lines = matchup.lines();
    let left_out = lines.split_off(lines.len().min(MOST_LINES)).len();
    let mut figures = vec![
        subheading("Every point"),
        remark(matchup.method.describe() + "."),
        points(matchup, &lines),
    ];
    figures.extend((left_out > 0).then(|| {
        remark(format!(
            "The mean and the range also cover {}, which the command `servescope compare` lists.",
            format::counted(left_out, "further point")
        ))
    }));
    let mut parts = vec![boxed(
        "columns wide-first",
        vec![boxed("card stack tight", figures), boxed("card stack tight", details)],
    )];
    parts.extend(matchup.observations(dataset).map(|found| observations(&matchup.name, found)));
    boxed("stack snug", parts)
}

fn observations(name: &str, Observations { fields, lines }: Observations) -> AnyView {
    let headings = [Heading::text("At")].into_iter().chain(fields.into_iter().map(Heading::of));
    let rows =
        lines.into_iter().take(MOST_LINES).map(|cells| cells.into_iter().map(Cell::from).collect());
    let parts = vec![
        subheading("Inside the deployments"),
        remark("Baseline → candidate. These have no part in the verdict."),
        table(&format!("Inside the deployments, {name}"), headings.collect(), rows.collect()),
    ];
    boxed("card stack tight", parts)
}

fn judged(change: &Change) -> AnyView {
    let figure = format::change(change.fraction);
    match (change.matters(), change.is_worse) {
        (true, true) => span("badge bad", figure + " worse"),
        (true, false) => span("badge good", figure + " better"),
        _ if change.is_in_doubt() => span("badge warn", figure + " in doubt"),
        (false, _) => span("unjudged", figure),
    }
}

fn points(matchup: &Matchup, lines: &[Line]) -> AnyView {
    let line = |name: String, cell: &dyn Fn(&MetricChange) -> Cell| {
        [name.into()].into_iter().chain(matchup.metrics.iter().map(cell)).collect()
    };
    let cell = |point: &Option<&PointChange>| match point {
        Some(point) => Cell(boxed(
            "pair",
            vec![span("muted small", point.describe_values()), judged(&point.change)],
        )),
        None => format::MISSING.into(),
    };
    let cells = |Line { place, points }: &Line| {
        [place.to_string().into()].into_iter().chain(points.iter().map(cell)).collect()
    };
    let mut rows: Vec<Vec<Cell>> = lines.iter().map(cells).collect();
    rows.push(line("Geometric mean".into(), &|metric| Cell(judged(&metric.mean))));
    rows.push(line("Range".into(), &|metric| metric.describe_range().into()));
    rows.push(line("Noise band of the mean".into(), &|metric| {
        Cell(if metric.mean.decides {
            text(metric.mean.band())
        } else {
            span("muted", metric.noise_source())
        })
    }));
    rows.push(line("The mean is".into(), &|metric| metric.mean.judgement().into()));
    let headings = [Heading::text("At")]
        .into_iter()
        .chain(matchup.metrics.iter().map(|metric| Heading::of(metric.field)));
    table(&format!("Changes, {}", matchup.name), headings.collect(), rows)
}

fn differences(name: &str, differences: &[Difference]) -> AnyView {
    let rows = differences
        .iter()
        .map(|d| [d.label, &d.values.baseline, &d.values.candidate].map(Cell::from).into());
    let headings = vec![
        Heading::text("Setting"),
        Heading::wrapping("Baseline"),
        Heading::wrapping("Candidate"),
    ];
    table(&format!("Differences, {name}"), headings, rows.collect())
}
