//! Whether the answers got worse.

use leptos::prelude::*;
use servescope_results::analysis::quality::{Quality, QualityChange};
use servescope_results::model::format;
use servescope_results::present::quality::HEADINGS;

use crate::components::{Card, Cell, DataTable, Heading, Remark};

const MOST_SHOWN: usize = 8;

/// A table for each set of questions that both sides answered, with any fall first.
#[component]
pub fn Answers<'a>(quality: &'a Quality) -> AnyView {
    let mut changes = Vec::from_iter(&quality.changes);
    changes.sort_by_key(|change| change.fall().is_none());
    let further = changes.len().saturating_sub(MOST_SHOWN);
    let remark = (further > 0).then(|| {
        view! { <Remark text=format!("Narrow the filters to see {}.", format::counted(further, "further case")) /> }
    });
    let tables =
        changes.iter().take(MOST_SHOWN).map(|change| view! { <Scores change /> }).collect_view();
    let card = view! { <Card title="Quality of the answers"><div class="entries">{tables}{remark}</div></Card> };
    (!changes.is_empty()).then_some(card).into_any()
}

#[component]
fn Scores<'a>(change: &'a QualityChange) -> AnyView {
    let [first, figures @ .., last] = HEADINGS;
    let headings = [Heading::text(first)].into_iter().chain(figures.map(Heading::figure));
    let headings = headings.chain([Heading::text(last)]).collect();
    let line = |[name, figures @ .., judgement]: [String; 6]| {
        let class = match judgement.as_str() {
            "fell" => "badge bad",
            "rose" => "badge good",
            _ => "muted",
        };
        [name]
            .into_iter()
            .chain(figures)
            .map(Cell::from)
            .chain([Cell::styled(class, judgement)])
            .collect()
    };
    let rows = change.lines().into_iter().map(line).collect();
    view! {
        <div class="stack tight">
            <h3>{change.matchup.clone()}</h3>
            <DataTable name=format!("Right answers, {}", change.matchup) headings rows folds=true />
            {change.details().map(|text| view! { <p>{text}</p> })}
            <Remark text=change.method() />
        </div>
    }
    .into_any()
}
