//! Deployments' throughput at equal interactivity, as a table.

use leptos::prelude::*;
use servescope_results::RowId;
use servescope_results::analysis::curves;
use servescope_results::analysis::standings::{Basis, Standing, standings};
use servescope_results::model::format;

use crate::chart::swatch;
use crate::components::layout::{boxed, caution, live, nothing, remark, span, text};
use crate::components::{Cell, Heading, select, table};
use crate::data::Data;
use crate::session::Session;
use crate::shared::{Shared, memo};

const MOST_LISTED: usize = 100;

pub fn section(scenarios: Memo<Shared<Vec<Vec<RowId>>>>) -> AnyView {
    let session = Session::current();
    let names = memo(move || {
        let data = session.data.get();
        scenarios
            .get()
            .iter()
            .map(|rows| curves::scenario_name(&data.dataset, rows[0]))
            .collect::<Vec<_>>()
    });
    let focus = session.select(|state| state.focus.clone());
    let chosen = memo(move || {
        names.read().iter().position(|name| Some(name) == focus.read().as_ref()).unwrap_or(0)
    });
    let picker = select(
        "For",
        memo(move || names.get().into_iter().map(|name| (name.clone(), name)).collect()),
        memo(move || names.read().get(chosen.get()).cloned().unwrap_or_default()),
        move |name| session.update(|state| state.focus = Some(name)),
    );
    let body = live(move || {
        scenarios
            .get()
            .get(chosen.get())
            .map_or_else(nothing, |rows| figures(&session.data.get(), rows))
    });
    boxed("stack tight wide-select", vec![picker, body])
}

fn figures(data: &Data, rows: &[RowId]) -> AnyView {
    let dataset = &data.dataset;
    let standings = standings(dataset, rows);
    let Some(leader) = standings.deployments.first() else {
        return remark("No deployment was measured at enough loads to read it at a common speed.");
    };
    let cell = |(at, reading): (usize, &Option<(f64, Basis)>)| {
        let Some((value, basis)) = *reading else { return Cell(span("unjudged", format::MISSING)) };
        let sign = match basis {
            Basis::Measured => "",
            Basis::Interpolated => "≈ ",
            Basis::AtLeast => "≥ ",
        };
        let figure = format!("{sign}{}", format::fixed(value, 0));
        Cell(if value != standings.best[at] {
            span("unjudged", figure)
        } else if standings.is_settled(at) {
            span("badge good", figure + " best")
        } else {
            span("badge", figure + " best so far")
        })
    };
    let line = |own: &Standing| {
        let name = vec![
            swatch(data.styles.deployment(dataset, own.row), false),
            text(dataset.deployment_label(own.row)),
        ];
        [Cell(boxed("named", name))]
            .into_iter()
            .chain(own.readings.iter().enumerate().map(cell))
            .collect()
    };
    let speeds = standings
        .speeds
        .iter()
        .map(|speed| Heading::figure(&format!("At {speed}")).unit("tokens/s per user"));
    let headings = [Heading::text("Deployment")].into_iter().chain(speeds).collect();
    let rivals: Vec<RowId> = standings.deployments.iter().map(|own| own.row).collect();
    let mut parts = vec![
        remark(format!(
            "{}. ≈ is interpolated between two measured loads, ≥ was reached at a higher speed and may rise with more load, and – was never that fast.",
            standings.field.label_with_unit()
        )),
        table(
            "Deployments at equal interactivity",
            headings,
            standings.deployments.iter().take(MOST_LISTED).map(line).collect(),
        ),
    ];
    parts.extend(dataset.gpu_caveat(leader.row, &rivals).map(caution));
    parts
        .extend((rivals.len() > MOST_LISTED).then(|| {
            remark(format!("The best {MOST_LISTED} of {}.", format::count(rivals.len())))
        }));
    boxed("stack tight", parts)
}
