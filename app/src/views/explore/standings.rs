//! Deployments' throughput at equal interactivity, as a table.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::standings::{Basis, Rank, Standing, Standings};
use servescope_results::model::format;
use servescope_results::present::quality;

use crate::chart::Swatch;
use crate::components::{Caution, Cell, DataTable, Heading, Remark, Select};
use crate::data::Data;
use crate::jobs::explore::FocusedStandings;
use crate::session::Session;

const MOST_LISTED: usize = 100;

/// A choice of one model and workload, and its table.
#[component]
pub fn StandingsSection() -> AnyView {
    let session = Session::current();
    let focus = session.select(|state| state.focus.clone());
    session.ask(move || FocusedStandings(focus.get())).show(move |output| {
        let data = Session::current().data;
        let options = move || {
            Vec::from_iter(output.get().names.iter().map(|name| (name.clone(), name.clone())))
        };
        let chosen =
            move || output.get().names.get(output.get().focused).cloned().unwrap_or_default();
        let on_choose = move |name: String| session.update(|state| state.focus = Some(name));
        let table = move || {
            let (data, output) = (data.get(), output.get());
            let standings = output.standings.as_ref()?;
            Some(view! { <StandingsTable data=&data standings /> })
        };
        view! {
            <div class="stack tight wide-select">
                <Select label="For" options chosen on_choose />
                {table}
            </div>
        }
        .into_any()
    })
}

#[component]
fn StandingsTable<'a>(data: &'a Data, standings: &'a Standings) -> AnyView {
    let dataset = &data.dataset;
    let total = standings.deployments.len();
    if total == 0 {
        return view! { <Remark text=standings.why_empty(dataset) /> }.into_any();
    }
    let cell = |(at, reading): (usize, &Option<(f64, Basis)>)| {
        let Some((value, basis)) = *reading else {
            return Cell::styled("unjudged", format::MISSING);
        };
        let sign = match basis {
            Basis::Measured => "",
            Basis::Interpolated => "≈ ",
            Basis::AtLeast => "≥ ",
        };
        let figure = format!(
            "{sign}{}",
            if basis == Basis::Interpolated {
                format::rough(value)
            } else {
                format::fixed(value, 0)
            }
        );
        match standings.rank_at(at, value) {
            Rank::Best => Cell::styled("badge good", figure + " best"),
            Rank::BestSoFar => Cell::styled("badge", figure + " best so far"),
            Rank::Behind => Cell::styled("unjudged", figure),
        }
    };
    // Otherwise the chart's colours stand for something else.
    let has_own_lines = Session::current()
        .state
        .with(|state| state.frontier_per.is_none() && state.colour == Field::Deployment.key());
    let line = |standing: &Standing| {
        let name = Cell::new(view! {
            <div class="named">
                {has_own_lines.then(|| view! { <Swatch style=data.styles.deployment(dataset, standing.row) /> })}
                {dataset.deployment_label(standing.row).to_owned()}
            </div>
        });
        [name].into_iter().chain(standing.readings.iter().enumerate().map(cell)).collect()
    };
    let rows = standings.deployments.iter().take(MOST_LISTED).map(line).collect();
    let speeds = standings
        .speeds
        .iter()
        .map(|speed| Heading::figure(&format!("At {speed}")).unit("tokens/s per user"));
    let headings = [Heading::text("Deployment")].into_iter().chain(speeds).collect();
    let how_to_read = format!(
        "{}, as in Overview and Plan. ≈ is estimated at the highest load that is safely that fast, ≥ \
         is a peak that was reached at a higher speed, and – was never that fast.",
        standings.field.label_with_unit()
    );
    let broken =
        standings.with_broken_answers.iter().filter_map(|&row| quality::left_out(dataset, row));
    let cut_off = (total > MOST_LISTED).then(|| {
        let text = format!("The best {MOST_LISTED} of {}.", format::count(total));
        view! { <Remark text /> }
    });
    view! {
        <div class="stack tight">
            <Remark text=how_to_read />
            <DataTable name="Deployments at equal interactivity" headings rows />
            {standings.gpu_caveat(dataset).map(|text| view! { <Caution text /> })}
            {broken.map(|text| view! { <Caution text /> }).collect_view()}
            {cut_off}
        </div>
    }
    .into_any()
}
