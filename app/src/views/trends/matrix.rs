//! Verdicts by version and workload.

use leptos::prelude::*;
use servescope_results::analysis::history::{VerdictCell, Verdicts};
use servescope_results::model::format;
use servescope_results::{Dataset, Field};

use crate::components::{
    ActionButton, CautionBadge, Cell, DataTable, Heading, Later, Remark, VerdictBadge,
};
use crate::data::Data;
use crate::session::Session;
use crate::shared::Shared;
use crate::state::State;
use crate::views::compare;

/// A table with a row for each version, newest first, and a column for each workload.
#[component]
pub fn Matrix(data: Shared<Data>, verdicts: Shared<Verdicts>) -> AnyView {
    let session = Session::current();
    let line = |(position, &version): (usize, &usize)| {
        let cells = verdicts.workloads.iter().cloned().map(|workload| {
            let (data, verdicts) = (data.clone(), verdicts.clone());
            // Each cell is a whole comparison, so the older versions' follow after the first paint.
            Cell::new(view! {
                <Later is_in_sight={position == 0}>
                    <MatrixCell
                        dataset=&data.dataset
                        verdicts=&verdicts
                        version
                        workload=&workload
                    />
                </Later>
            })
        });
        [verdicts.history.versions[version].label.clone().into()].into_iter().chain(cells).collect()
    };
    let rows = verdicts.versions.iter().enumerate().map(line).collect();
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
            <DataTable name="Verdicts by version and workload" headings rows />
            {further}
            {older}
        </div>
    }
    .into_any()
}

/// One version's verdict on one workload, as a link to that comparison.
#[component]
fn MatrixCell<'a>(
    dataset: &'a Dataset,
    verdicts: &'a Verdicts,
    version: usize,
    workload: &'a str,
) -> AnyView {
    let muted = |text: String| view! { <span class="muted small">{text}</span> }.into_any();
    let (request, comparison) = match verdicts.cell(dataset, version, workload) {
        VerdictCell::NotRun => return muted("not run".to_owned()),
        VerdictCell::FirstMeasured => return muted("first measured".to_owned()),
        VerdictCell::Compared { request, comparison } => (request, comparison),
    };
    let (workload, backend) = (workload.to_owned(), verdicts.history.backend.clone());
    let href = Session::current().href(move |state| {
        compare::open(state, &request);
        state.filter = state
            .filter
            .clone()
            .only(Field::WorkloadName.key(), &workload)
            .only(Field::Backend.key(), &backend);
    });
    view! {
        <a class="cell" href=href>
            <div class="lines">
                <div class="row">
                    <VerdictBadge verdict=comparison.verdict />
                    <span class="small">{comparison.brief()}</span>
                    {comparison.caution(dataset).map(|_| view! { <CautionBadge /> })}
                </div>
                {muted(format!("vs {}", comparison.question.baseline))}
                {comparison.precision_note().map(|_| muted("precision differs".to_owned()))}
                {comparison.brief_coverage().map(muted)}
            </div>
        </a>
    }
    .into_any()
}
