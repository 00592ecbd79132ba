//! Everything about one run, in a drawer.

use leptos::html::Dialog;
use leptos::prelude::*;
use servescope_results::analysis::curves;
use servescope_results::dataset::GpuSource;
use servescope_results::dataset::validity;
use servescope_results::model::format;
use servescope_results::model::schema::{Family, Role};
use servescope_results::present::quality;
use servescope_results::{Dataset, Field, Row, RowId, Value};
use servescope_views::shared::Shared;

use super::run_charts::RunCharts;
use crate::components::{ActionButton, Cell, DataTable, Facts, FindingNotices, Heading, Remark};
use crate::data::Data;
use crate::session::Session;

/// The drawer, which is open while the state names a run.
#[component]
pub fn RunDetail() -> AnyView {
    let session = Session::current();
    let key = session.select(|state| state.run);
    let row = Memo::new(move |_| session.data.get().dataset.find_run(key.get()?));
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match (dialog.get(), row.get()) {
        // Opening fails only for a dialog that is open already.
        (Some(dialog), Some(_)) => dialog.show_modal().unwrap_or_default(),
        (Some(dialog), None) => dialog.close(),
        (None, _) => {}
    });
    // Closing adds nothing to the history, or Back would open the run again.
    let close = move || session.amend(|state| state.run = None);
    let close_on_backdrop = move |event: leptos::ev::MouseEvent| {
        if event.target() == dialog.get_untracked().map(Into::into) {
            close();
        }
    };
    let content =
        move || row.get().map(|id| view! { <Details data=session.data.get() id on_close=close /> });
    view! {
        <dialog
            class="run"
            node_ref=dialog
            aria-label="Run details"
            on:close=move |_| close()
            on:click=close_on_backdrop
        >
            {content}
        </dialog>
    }
    .into_any()
}

/// Notes stand at the top, and the rest is summed up there.
const SHOWN_OTHERWISE: [Field; 3] = [Field::Notes, Field::QualityMarks, Field::QualityFingerprints];

#[component]
fn Details(data: Shared<Data>, id: RowId, #[prop(into)] on_close: Callback<()>) -> AnyView {
    let dataset = &data.dataset;
    let row = dataset.row(id);
    let place = format!("{}, {}", curves::scenario_name(dataset, id), row.load());
    let notes =
        dataset.notes(id).into_iter().map(|note| view! { <p>{note.to_owned()}</p> }).collect_view();
    let in_latency_table = |field| Family::LATENCIES.iter().any(|family| family.has(field));
    let mut figures =
        described(row, |field| field.is_metric() && !in_latency_table(field) && field.is_derived());
    figures.extend(described(row, |field| {
        field.is_metric() && !in_latency_table(field) && !field.is_derived()
    }));
    let mut configuration = described(row, |field| {
        matches!(field.role(), Role::Identity | Role::Setting | Role::Workload | Role::Load)
            && !field.is_derived()
    });
    configuration.push((Field::GpuCount.label().to_owned(), gpu_count(dataset, row)));
    let mut origin = described(row, |field| {
        field.role() == Role::Provenance && !SHOWN_OTHERWISE.contains(&field)
    });
    let extras = dataset
        .stored()
        .extras()
        .map(|(name, column)| (name.to_owned(), column.value(id).to_string()));
    origin.extend(extras.filter(|(_, value)| !value.is_empty()));

    view! {
        <div class="stack">
            <div class="chart-head">
                <div>
                    <h2>{dataset.deployment_label(id).to_owned()}</h2>
                    <p class="muted">{place}</p>
                </div>
                <ActionButton label="Close" on_press=on_close />
            </div>
            <FindingNotices findings=dataset.findings(id) />
            {notes}
            {quality::by_skill(row).map(|text| view! { <p>{text}</p> })}
            <Latencies row />
            <RunCharts data=data.clone() id />
            <FactSection title="Throughput and requests" pairs=figures />
            <FactSection title="Configuration" pairs=configuration />
            <FactSection title="Origin" pairs=origin />
        </div>
    }
    .into_any()
}

/// A list of facts under a heading, or nothing if there are none.
#[component]
fn FactSection(title: &'static str, pairs: Vec<(String, String)>) -> AnyView {
    if pairs.is_empty() {
        return ().into_any();
    }
    view! { <section class="stack tight"><h3>{title}</h3><Facts pairs /></section> }.into_any()
}

/// The label and the value of each wanted field that the run has.
fn described(row: Row, is_wanted: impl Fn(Field) -> bool) -> Vec<(String, String)> {
    let describe = |&field: &Field| {
        let text = match row.value(field) {
            Value::Null => return None,
            _ if field.unit().symbol().is_empty() => format::cell(row, field),
            value => {
                value.number().map_or(value.to_string(), |number| format::quantity(field, number))
            }
        };
        Some((field.label().to_owned(), text))
    };
    Field::ALL.iter().filter(|&&field| is_wanted(field)).filter_map(describe).collect()
}

fn gpu_count(dataset: &Dataset, row: Row) -> String {
    let count = format::cell(row, Field::GpuCount);
    match dataset.gpu_source(row.id) {
        GpuSource::Stated => count,
        GpuSource::Configured => format!("{count}, set by the maintainer"),
        GpuSource::Inferred => format!("{count}, inferred from the parallelism"),
        GpuSource::Disowned | GpuSource::Unknown => "unknown".to_owned(),
    }
}

/// A table of the run's latency percentiles, or nothing if it has none.
#[component]
fn Latencies<'a>(row: Row<'a>) -> AnyView {
    const STATISTICS: [(&str, f64); 7] = [
        ("min", 0.0),
        ("p1", 0.01),
        ("median", 0.5),
        ("p95", 0.95),
        ("p99", 0.99),
        ("p99.9", 0.999),
        ("max", 1.0),
    ];
    let mut has_thin_tail = false;
    let mut line = |name: &str, field_of: &dyn Fn(Family) -> Option<Field>| {
        let fields = Family::LATENCIES
            .map(|family| field_of(family).filter(|&field| row.number(field).is_some()));
        let figures = fields.map(|field| match field {
            Some(field) if validity::thin_tail(row, field).is_some() => {
                has_thin_tail = true;
                Cell::from(format!("* {}", format::cell(row, field)))
            }
            Some(field) => format::cell(row, field).into(),
            None => format::MISSING.into(),
        });
        fields
            .iter()
            .any(Option::is_some)
            .then(|| [Cell::from(name)].into_iter().chain(figures).collect())
    };
    let mut rows: Vec<Vec<Cell>> = Vec::from_iter(line("mean", &|family| Some(family.mean)));
    for (name, quantile) in STATISTICS {
        rows.extend(line(name, &|family| {
            family.quantiles.iter().find(|(level, _)| *level == quantile).map(|(_, field)| *field)
        }));
    }
    let heading = |family: Family| Heading::figure(family.label).unit(family.mean.unit().symbol());
    let headings: Vec<Heading> =
        [Heading::text("Statistic")].into_iter().chain(Family::LATENCIES.map(heading)).collect();
    if rows.is_empty() {
        return ().into_any();
    }
    let footnote = "* Too few requests for this percentile: it is the slowest one.";
    view! {
        <section class="stack tight">
            <h3>"Latency"</h3>
            <DataTable name="Latency percentiles" headings rows />
            {has_thin_tail.then(|| view! { <Remark text=footnote /> })}
        </section>
    }
    .into_any()
}
