//! Compare: a baseline against a candidate, with a verdict.

mod answers;
mod matchup;
mod summary;
mod toolbar;

use leptos::prelude::*;
use servescope_results::analysis::compare::Comparison;
use servescope_views::jobs::compare::Comparing;
use servescope_views::shared::Shared;
use servescope_views::state::State;
use servescope_views::state::ViewKey;

use crate::components::{EmptyCard, Later, Remark, ShowMore};
use crate::data::Data;
use crate::session::Session;
use answers::Answers;
use matchup::MatchupSection;
use summary::{Banner, Failures, MatchupIndex, NotCompared};
use toolbar::Toolbar;

/// With this many matchups they don't all fit on the first screen, so an index lists them.
const INDEXED_FROM: usize = 3;
/// A longer index is built after the first paint.
const INDEX_ROWS_IN_SIGHT: usize = 12;

/// Points to this view from one that needs versions and finds none.
#[component]
pub fn CompareInstead(reason: &'static str) -> AnyView {
    let href = Session::current().href(|state| state.view = ViewKey::Compare);
    view! {
        <p class="muted">
            {reason}" "<a href=href>"Compare accelerators or backends"</a>" instead."
        </p>
    }
    .into_any()
}

#[component]
pub fn Compare() -> AnyView {
    let session = Session::current();
    let (chosen, shown) =
        (session.select(State::partial_request), session.select(|state| state.panels));
    session.ask(move || Comparing(chosen.get())).show(move |output| {
        let data = Session::current().data;
        let request = Memo::new(move |_| output.get().request.clone());
        // The address names the comparison even where the user has not, so that it can be shared.
        Effect::new(move || {
            let is_current = session.jobs_waiting.get() == 0;
            if let Some(request) = request.get().filter(|_| is_current) {
                session.spell_out(|state| {
                    if state.view == ViewKey::Compare && state.candidate.is_none() {
                        state.name_comparison(&request);
                    }
                });
            }
        });
        let body = move || match output.get().comparison.clone() {
            Ok(comparison) => {
                view! { <Report data=data.get() comparison most_matchups=shown.get() /> }.into_any()
            }
            Err(reason) => {
                let text = format!("{}{}.", reason[..1].to_ascii_uppercase(), &reason[1..]);
                view! { <EmptyCard title="Nothing to compare"><Remark text /></EmptyCard> }
                    .into_any()
            }
        };
        view! { <div class="stack"><Toolbar request />{body}</div> }.into_any()
    })
}

/// The whole comparison. Whatever is below the first screen is built after the first paint.
#[component]
fn Report(data: Shared<Data>, comparison: Shared<Comparison>, most_matchups: usize) -> AnyView {
    let total = comparison.matchups.len();
    let index = (total >= INDEXED_FROM).then(|| {
        view! {
            <Later is_in_sight={total <= INDEX_ROWS_IN_SIGHT} clone:data clone:comparison>
                <MatchupIndex dataset=&data.dataset comparison=&comparison />
            </Later>
        }
    });
    let is_first_in_sight = index.is_none() && comparison.failures.is_empty();
    let section = |at: usize| {
        view! {
            <Later is_in_sight={at == 0 && is_first_in_sight} clone:data clone:comparison>
                <MatchupSection data=data.clone() comparison=comparison.clone() at />
            </Later>
        }
    };
    view! {
        <div class="stack">
            <Banner dataset=&data.dataset comparison=&comparison />
            <Failures comparison=&comparison />
            <Answers quality=&comparison.quality />
            {index}
            {(0..total.min(most_matchups)).map(section).collect_view()}
            <ShowMore total noun="further matchup" />
            <Later clone:comparison><NotCompared comparison=&comparison /></Later>
        </div>
    }
    .into_any()
}
