//! Deployments' throughput at equal interactivity, as a table.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::standings::{Basis, Rank, Standing, Standings};
use servescope_results::model::format;
use servescope_results::present::quality;
use servescope_views::chart::Chart;
use servescope_views::jobs::explore::FocusedStandings;
use servescope_views::shared::Shared;

use crate::chart::Swatch;
use crate::components::{ActionButton, Caution, Cell, DataTable, Heading, Remark, Select};
use crate::data::Data;
use crate::session::Session;

const MOST_LISTED: usize = 100;

/// A choice of one model and workload, and its table.
#[component]
pub fn StandingsSection(
    /// Those above the table, whose colours it takes.
    charts: ReadSignal<Vec<Shared<Chart>>>,
) -> AnyView {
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
            let chart = charts.get().into_iter().find(|chart| chart.id == chosen());
            Some(view! { <StandingsTable data=&data standings chart /> })
        };
        let download = move || {
            let (data, output) = untrack(|| (data.get(), output.get()));
            session.download("equal-interactivity.csv", "text/csv", &|out| {
                output.standings.iter().try_for_each(|it| it.write_csv(&data.dataset, &mut *out))
            });
        };
        view! {
            <div class="stack tight wide-select">
                <div class="row spread">
                    <Select label="For" options chosen on_choose />
                    <ActionButton label="Download as CSV" on_press=download />
                </div>
                {table}
            </div>
        }
        .into_any()
    })
}

#[component]
fn StandingsTable<'a>(
    data: &'a Data,
    standings: &'a Standings,
    chart: Option<Shared<Chart>>,
) -> AnyView {
    let dataset = &data.dataset;
    let total = standings.deployments.len();
    if total == 0 {
        return view! { <Remark text=standings.why_empty(dataset) /> }.into_any();
    }
    let cell = |standing: &Standing, at: usize| {
        let Some(((value, basis), rank)) =
            standing.readings[at].zip(standings.rank_of(standing, at))
        else {
            return Cell::styled("unjudged", format::MISSING);
        };
        let sign = match basis {
            Basis::Measured => "",
            Basis::Interpolated => "≈ ",
            Basis::AtLeast => "≥ ",
        };
        let figure = format!(
            "{sign}{}",
            if basis == Basis::Interpolated || value < 100.0 {
                format::rough(value)
            } else {
                format::fixed(value, 0)
            }
        );
        match rank {
            Rank::Best => Cell::styled("badge good", figure + " best"),
            Rank::BestSoFar => Cell::styled("badge", figure + " best so far"),
            Rank::Tied => Cell::styled("badge", figure + " tie"),
            Rank::Behind => Cell::styled("unjudged", figure),
        }
    };
    let style = |standing: &Standing| {
        chart.as_ref()?.style_of(dataset.row(standing.row).text(Field::Deployment)?)
    };
    let has_lines = standings.deployments.iter().any(|standing| style(standing).is_some());
    let line = |standing: &Standing| {
        let swatch = has_lines.then(|| match style(standing) {
            Some(style) => view! { <Swatch style /> }.into_any(),
            None => view! { <span class="swatch"></span> }.into_any(),
        });
        let name = Cell::new(view! {
            <div class="named">
                {swatch}
                {dataset.deployment_label(standing.row).to_owned()}
            </div>
        });
        [name].into_iter().chain((0..standings.speeds.len()).map(|at| cell(standing, at))).collect()
    };
    let rows = standings.deployments.iter().take(MOST_LISTED).map(line).collect();
    let speeds = standings
        .speeds
        .iter()
        .map(|speed| Heading::figure(&format!("At {speed}")).unit("tokens/s per user"));
    let headings = [Heading::text("Deployment")].into_iter().chain(speeds).collect();
    let how_to_read = format!(
        "{}, as in Overview and Plan. ≈ is estimated at the highest load that is safely that fast, ≥ \
         is a peak that was reached at a higher speed, and – was never that fast. In a tie, the \
         90% ranges do not tell the best apart.",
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
            <DataTable name="Deployments at equal interactivity" headings rows folds=true />
            {standings.gpu_caveat(dataset).map(|text| view! { <Caution text /> })}
            {broken.map(|text| view! { <Caution text /> }).collect_view()}
            {standings.left_out_for_gpus(dataset).map(|text| view! { <Remark text /> })}
            {cut_off}
        </div>
    }
    .into_any()
}
