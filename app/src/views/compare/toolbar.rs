//! The controls that choose what is compared with what.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::Query;
use servescope_results::analysis::history::{Request, days_of_runs};

use crate::components::{ActionButton, Checkbox, Select, groupings, value_label};
use crate::session::Session;

/// The option for an open baseline. The empty value is taken: it stands for "not recorded".
const LAST_RELEASE: &str = "\u{1}last release";
const RECENT_RUNS: &str = "last:7";

#[component]
pub fn Toolbar(request: Memo<Option<Request>>) -> AnyView {
    let session = Session::current();
    let by = Memo::new(move |_| {
        let by = request.get().map(|request| request.by).or(session.state.read().by.clone());
        by.unwrap_or_else(|| Field::Version.key().to_owned())
    });
    let columns = move || groupings(&session.data.get().dataset, &by.get());
    let set_by = move |column: String| {
        session.update(|state| {
            state.leave_comparison();
            state.by = Some(column);
        })
    };
    let change = move |change: &dyn Fn(Request) -> Option<Request>| {
        // The request on show may be behind the user's last choice.
        let chosen = session.state.read_untracked().partial_request();
        let latest = match chosen.candidate {
            Some(_) => {
                chosen.answer(&session.data.get_untracked().dataset, &session.rows.get_untracked())
            }
            None => request.get_untracked(),
        };
        if let Some(changed) = latest.and_then(change) {
            session.update(|state| state.open_comparison(&changed));
        }
    };
    let chosen = move |side: fn(Request) -> String| {
        Memo::new(move |_| request.get().map(side).unwrap_or_default())
    };
    let baseline = chosen(|request| request.baseline.unwrap_or(LAST_RELEASE.to_owned()));
    let baselines = move || {
        let last_release = (by.get() == Field::Version.key())
            .then(|| (LAST_RELEASE.to_owned(), "Last release that ran it".to_owned()));
        let has_dates = !session.data.get().dataset.table().column(Field::StartedAt).is_empty();
        let recent = (last_release.is_some() && has_dates && baseline.get() != RECENT_RUNS)
            .then(|| (RECENT_RUNS.to_owned(), RECENT_RUNS.to_owned()));
        last_release
            .into_iter()
            .chain(recent)
            .chain(values(session, &by.get(), baseline.get()))
            .collect::<Vec<_>>()
    };
    let set_baseline = move |value: String| {
        let baseline = Some(value).filter(|value| value != LAST_RELEASE);
        change(&|request| Some(Request { baseline: baseline.clone(), ..request }))
    };
    let candidate = chosen(|request| request.candidate);
    let candidates = move || values(session, &by.get(), candidate.get());
    let set_candidate = move |value: String| {
        change(&|request| Some(Request { candidate: value.clone(), ..request }))
    };
    let swap = move || {
        let (data, rows) = (session.data.get_untracked(), session.rows.get_untracked());
        change(&|request| request.swapped(&data.dataset, &rows))
    };
    let judges_ttft = session.select(|state| state.deciding.contains(&Field::TtftMedian));
    let set_ttft = move |is_on: bool| {
        session.update(|state| {
            state.deciding = if is_on { vec![Field::TtftMedian] } else { Vec::new() }
        })
    };
    view! {
        <div class="row toolbar">
            <Select label="By" options=columns chosen=by on_choose=set_by />
            <Select label="Baseline" options=baselines chosen=baseline on_choose=set_baseline />
            <Select label="Candidate" options=candidates chosen=candidate on_choose=set_candidate />
            <ActionButton label="Swap" on_press=swap />
            <Checkbox label="Let TTFT decide too" is_checked=judges_ttft on_toggle=set_ttft />
        </div>
    }
    .into_any()
}

/// The column's values among the filtered rows, and the chosen one even if the filters hide it.
/// Start times are offered as days, if there are several.
fn values(session: Session, column: &str, chosen: String) -> Vec<(String, String)> {
    let (data, rows) = (session.data.get(), session.rows.get());
    let mut values = Vec::new();
    if column == Field::StartedAt.key() {
        values = days_of_runs(&data.dataset, &rows);
    }
    if values.len() < 2 {
        let ranks = data.dataset.ranks(column).ok();
        let present = ranks.iter().flat_map(|ranks| ranks.counted(&rows));
        values = present.map(|(value, _)| value.to_owned()).collect();
    }
    if chosen != LAST_RELEASE && !values.contains(&chosen) {
        values.push(chosen);
    }
    values.into_iter().map(|value| (value.clone(), value_label(&value))).collect()
}
