//! Everything about one run, in a drawer.

use leptos::html::Dialog;
use leptos::prelude::*;
use servescope_results::dataset::GpuSource;
use servescope_results::dataset::validity;
use servescope_results::model::format;
use servescope_results::model::schema::{Family, Role};
use servescope_results::{Dataset, Field, Row, RowId, Value};

use super::findings::finding_notices;
use super::run_charts::run_charts;
use super::{Cell, Heading, action, facts, table};
use crate::components::layout::live;
use crate::session::Session;
use crate::shared::memo;

pub fn run_detail() -> AnyView {
    let session = Session::current();
    let key = session.select(|state| state.run);
    let row = memo(move || session.data.get().dataset.find_run(key.get()?));
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match (dialog.get(), row.get()) {
        // Opening fails only for a dialog that is open already.
        (Some(dialog), Some(_)) => dialog.show_modal().unwrap_or_default(),
        (Some(dialog), None) => dialog.close(),
        (None, _) => {}
    });
    let close = move || session.update(|state| state.run = None);
    let close_on_backdrop = move |event: leptos::ev::MouseEvent| {
        if event.target() == dialog.get_untracked().map(Into::into) {
            close();
        }
    };
    let content = move || row.get().map(|row| details(&session.data.get().dataset, row, close));
    view! {
        <dialog class="run" node_ref=dialog aria-label="Run details" on:close=move |_| close() on:click=close_on_backdrop>
            {live(content)}
        </dialog>
    }
    .into_any()
}

fn details(dataset: &Dataset, id: RowId, close: impl Fn() + 'static) -> AnyView {
    let row = dataset.row(id);
    let place = format!(
        "{}, {}",
        servescope_results::analysis::curves::scenario_name(dataset, id),
        row.load()
    );
    let notes =
        dataset.notes(id).into_iter().map(|note| view! { <p>{note.to_owned()}</p> }).collect_view();
    let in_latency_table =
        |field| Family::LATENCIES.iter().any(|family| family.fields().any(|own| own == field));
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
    let mut origin =
        described(row, |field| field.role() == Role::Provenance && field != Field::Notes);
    let own = dataset
        .stored()
        .extras()
        .map(|(name, column)| (name.to_owned(), column.value(id).to_string()));
    origin.extend(own.filter(|(_, value)| !value.is_empty()));

    let section = |title: &'static str, body: AnyView| view! { <section class="stack tight"><h3>{title}</h3>{body}</section> };
    view! {
        <div class="stack">
            <div class="chart-head">
                <div><h2>{dataset.deployment_label(id).to_owned()}</h2><p class="muted">{place}</p></div>
                {action("Close", close)}
            </div>
            {finding_notices(dataset, id)}
            {notes}
            {latencies(row).map(|table| section("Latency", table))}
            {run_charts(id)}
            {(!figures.is_empty()).then(|| section("Throughput and requests", facts(figures)))}
            {section("Configuration", facts(configuration))}
            {(!origin.is_empty()).then(|| section("Origin", facts(origin)))}
        </div>
    }
    .into_any()
}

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

fn latencies(row: Row) -> Option<AnyView> {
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
            family.quantiles.iter().find(|(own, _)| *own == quantile).map(|(_, f)| *f)
        }));
    }
    let heading = |family: Family| Heading::figure(family.label).unit(family.mean.unit().symbol());
    let headings =
        [Heading::text("Statistic")].into_iter().chain(Family::LATENCIES.map(heading)).collect();
    let remark = has_thin_tail.then(|| view! { <p class="muted small">"* Too few requests for this percentile: it is the slowest one."</p> });
    (!rows.is_empty()).then(|| (table("Latency percentiles", headings, rows), remark).into_any())
}
