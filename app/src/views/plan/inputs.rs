//! The limits, load and prices that a plan is made for.

use leptos::prelude::*;
use servescope_results::analysis::plan::{Demand, DemandUnit, Limit, Relation, Requirements};
use servescope_results::dataset::config::Price;
use servescope_results::model::schema::Better;
use servescope_results::{Dataset, Field, RowId};

use crate::components::layout::{boxed, card, keyed, remark, span, subheading};
use crate::components::{Choice, Menu, checklist, metric_options, text_field, unlabelled_select};
use crate::session::Session;
use crate::shared::memo;
use crate::state::{Limits, Speed, Text};

const USUAL_TTFT_MS: f64 = 5000.0;

/// A chat's needs, with the highest TTFT percentile up to p99 that the results have.
pub fn usual_limits(dataset: &Dataset, speed: Speed) -> Vec<Limit> {
    let is_measured = |&field: &Field| !dataset.table().column(field).is_empty();
    let ttft = [Field::TtftP95, Field::TtftP99].into_iter().find(is_measured);
    let ttft = ttft.map(|field| Limit { field, relation: Relation::AtMost, value: USUAL_TTFT_MS });
    Some(speed.limit()).filter(|limit| is_measured(&limit.field)).into_iter().chain(ttft).collect()
}

pub fn form(requirements: Memo<Requirements>) -> AnyView {
    let session = Session::current();
    card(
        "Requirements",
        vec![
            boxed("stack tight", vec![subheading("Limits"), limits(session, requirements)]),
            boxed("stack tight", vec![subheading("Load to serve"), load(session)]),
            boxed(
                "stack tight",
                vec![
                    subheading("Prices"),
                    remark("US dollars per GPU-hour. None is assumed."),
                    prices(session, requirements),
                ],
            ),
        ],
    )
}

fn limits(session: Session, requirements: Memo<Requirements>) -> AnyView {
    let edit = move |edit: &dyn Fn(&mut Vec<Limit>)| {
        let mut limits = requirements.get_untracked().limits;
        edit(&mut limits);
        session.update(|state| state.limits = Some(Limits(limits)));
    };
    let line = move |(at, field, relation): (usize, Field, Relation)| {
        let value = memo(move || {
            requirements
                .read()
                .limits
                .get(at)
                .map(|limit| limit.value.to_string())
                .unwrap_or_default()
        });
        let set = move |typed: &str| {
            // The unit stands beside the box, so a bare number is in it.
            let read = |text: &str| Limit::parse_value(field, text);
            let value = read(&format!("{typed}{}", field.unit().symbol()))
                .or_else(|_| read(typed))
                .map_err(|_| "Write digits only.")?;
            edit(&|limits| limits[at].value = value);
            Ok(())
        };
        let unit = field.unit().symbol().trim_end_matches(" per user").trim_end_matches(" per GPU");
        view! {
            <div class="input-line">
                <span title=field.spec().definition>{format!("{} {}", field.label(), relation.sign())}</span>
                {text_field(&field.label_with_unit(), "", value, set)}
                {span("muted small", unit)}
            </div>
        }.into_any()
    };
    let lines = move || {
        Vec::from_iter(
            requirements
                .read()
                .limits
                .iter()
                .enumerate()
                .map(|(at, limit)| (at, limit.field, limit.relation)),
        )
    };
    let choices = move || {
        let is_limited =
            |key: &str| requirements.read().limits.iter().any(|limit| limit.field.key() == key);
        let options = metric_options(&session.data.get().dataset, None).into_iter();
        let stale = requirements
            .get()
            .limits
            .into_iter()
            .map(|limit| limit.field)
            .filter(|&field| session.data.get().dataset.table().column(field).is_empty());
        let options = options.chain(stale.map(|field| (field.print(), field.label().to_owned())));
        options
            .map(|(value, label)| Choice {
                is_checked: is_limited(&value),
                value,
                label,
                count: None,
            })
            .collect()
    };
    let toggle = move |key: &str, is_on: bool| {
        let Some(field) = Field::parse(key) else { return };
        edit(&|limits| {
            limits.retain(|limit| limit.field != field);
            limits.extend(is_on.then(|| {
                first_guess(
                    &session.data.get_untracked().dataset,
                    &session.rows.get_untracked(),
                    field,
                )
            }));
        });
    };
    let picker = Menu::new(|| "Choose limits".into_any(), Signal::stored("button"))
        .with(move || checklist("metrics", choices, toggle));
    view! { {keyed(lines, |line| format!("{line:?}"), line)}<div class="row">{picker}</div> }
        .into_any()
}

/// A limit that about half of the runs meet, rounded to two digits.
fn first_guess(dataset: &Dataset, rows: &[RowId], field: Field) -> Limit {
    let values = dataset.valid(rows).into_iter().filter_map(|row| dataset.row(row).number(field));
    let median = servescope_results::measure::Distribution::of(values).quantile(0.5).unwrap_or(0.0);
    let relation =
        if field.better() == Better::Higher { Relation::AtLeast } else { Relation::AtMost };
    Limit { field, relation, value: format!("{median:.1e}").parse().unwrap_or(median) }
}

fn load(session: Session) -> AnyView {
    let demand = session.select(|state| state.load);
    // The unit may be chosen before there is an amount to keep it with.
    let chosen_unit = RwSignal::new(DemandUnit::default());
    let unit = memo(move || demand.get().map_or(chosen_unit.get(), |demand| demand.unit));
    let set_amount = move |typed: &str| {
        let parsed = (!typed.is_empty())
            .then(|| format!("{typed}{}", unit.get_untracked().key()).parse::<Demand>());
        let demand = parsed.transpose().map_err(|_| "Write digits only, above 0.")?;
        session.update(|state| state.load = demand);
        Ok(())
    };
    let set_unit = move |key: String| {
        let unit = DemandUnit::ALL.into_iter().find(|unit| unit.key() == key).unwrap_or_default();
        chosen_unit.set(unit);
        session.update(|state| state.load = state.load.map(|demand| Demand { unit, ..demand }));
    };
    let amount =
        memo(move || demand.get().map(|demand| demand.amount.to_string()).unwrap_or_default());
    let units = memo(|| {
        DemandUnit::ALL.map(|unit| (unit.key().to_owned(), unit.label().to_owned())).to_vec()
    });
    boxed(
        "row nowrap-row",
        vec![
            text_field("Load to serve", "none", amount, set_amount),
            unlabelled_select(
                "Unit of the load",
                units,
                memo(move || unit.get().key().to_owned()),
                set_unit,
            ),
        ],
    )
}

fn prices(session: Session, requirements: Memo<Requirements>) -> AnyView {
    let accelerators = move || {
        let ranks = session.data.get().dataset.ranks_of(Field::Accelerator);
        let present =
            ranks.counted(&session.rows.get()).into_iter().filter(|(name, _)| !name.is_empty());
        present.map(|(name, _)| name.to_owned()).collect::<Vec<_>>()
    };
    let line = move |name: String| {
        let own = StoredValue::new(name.clone());
        let price = memo(move || {
            let price = requirements.read().price(&session.data.get().dataset, &own.read_value());
            price.map(|price| price.usd_per_gpu_hour().to_string()).unwrap_or_default()
        });
        let set = move |typed: &str| {
            let price = (!typed.is_empty())
                .then(|| typed.parse::<Price>())
                .transpose()
                .map_err(|_| "Write digits only, above 0.")?;
            session.update(|state| {
                state.prices.retain(|name, _| !name.eq_ignore_ascii_case(&own.read_value()));
                state.prices.extend(price.map(|price| (own.get_value(), price)));
            });
            Ok(())
        };
        boxed(
            "input-line",
            vec![
                span("", &name),
                text_field(&format!("Price of {name}"), "none", price, set),
                span("muted small", "$/h"),
            ],
        )
    };
    keyed(accelerators, String::clone, line)
}
