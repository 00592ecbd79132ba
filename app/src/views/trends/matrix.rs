//! Verdicts by version and workload.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::model::format;
use servescope_views::jobs::trends::{Brief, VerdictTable};
use servescope_views::state::State;

use crate::components::{
    ActionButton, CautionBadge, Cell, DataTable, Heading, Remark, VerdictBadge,
};
use crate::session::Session;

/// A table with a row for each version, newest first, and a column for each workload.
#[component]
pub fn Matrix<'a>(verdicts: &'a VerdictTable) -> AnyView {
    let session = Session::current();
    let line = |(label, briefs): &(String, Vec<Brief>)| {
        let cells = briefs.iter().zip(&verdicts.workloads).map(|(brief, workload)| {
            Cell::new(view! { <MatrixCell brief backend=&verdicts.backend workload /> })
        });
        [label.clone().into()].into_iter().chain(cells).collect()
    };
    let rows = verdicts.lines.iter().map(line).collect();
    let workloads = verdicts.workloads.iter().map(String::as_str);
    let headings = ["Version"].into_iter().chain(workloads).map(Heading::text).collect();
    let further = (verdicts.further_workloads > 0).then(|| {
        let further = format::counted(verdicts.further_workloads, "further one");
        view! { <Remark text=format!("Filter by workload to see {further}.") /> }
    });
    let older = verdicts.has_older_versions.then(|| {
        let on_press = move || session.update(|state| state.versions += State::default().versions);
        view! { <div class="row"><ActionButton label="Show older versions" on_press /></div> }
    });
    view! {
        <div class="stack tight matrix">
            <DataTable name="Verdicts by version and workload" headings rows folds=true />
            {further}
            {older}
        </div>
    }
    .into_any()
}

/// One version's verdict on one workload, as a link to that comparison.
#[component]
fn MatrixCell<'a>(brief: &'a Brief, backend: &'a str, workload: &'a str) -> AnyView {
    let muted =
        |text: &String| view! { <span class="muted small">{text.clone()}</span> }.into_any();
    let (request, verdict, words, has_caution, remarks) = match brief {
        Brief::NotCompared(reason) => return muted(reason),
        Brief::Compared { request, verdict, words, has_caution, remarks } => {
            (request.clone(), *verdict, words.clone(), *has_caution, remarks)
        }
    };
    let (workload, backend) = (workload.to_owned(), backend.to_owned());
    let href = Session::current().href(move |state| {
        state.open_comparison(&request);
        state.narrow(Field::WorkloadName, &workload);
        state.narrow(Field::Backend, &backend);
    });
    view! {
        <a class="cell" href=href>
            <div class="lines">
                <div class="row">
                    <VerdictBadge verdict />
                    <span class="small">{words}</span>
                    {has_caution.then(|| view! { <CautionBadge /> })}
                </div>
                {remarks.iter().map(muted).collect_view()}
            </div>
        </a>
    }
    .into_any()
}
