//! Overview: the answers in plain sentences, each with a link to its evidence.

mod best;
mod newest;
mod trust;

use leptos::prelude::*;
use servescope_results::analysis::leaders::leaders;
use servescope_results::model::format;

use super::View;
use crate::chart::chart_card;
use crate::components::layout::{boxed, card, live, paragraph, text};
use crate::components::{later, text_field};
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::{Speed, Text};

pub const VIEW: View =
    View { key: "overview", label: "Overview", render, charts: best::charts, needs_rows: true };

/// The usual rule of thumb for English.
const WORDS_PER_TOKEN: f64 = 0.75;

fn render() -> AnyView {
    let session = Session::current();
    let speed = session.select(|state| state.speed);
    let focus = session.select(|state| state.focus.clone());
    let leaders = memo(move || {
        Shared::new(leaders(&session.data.get().dataset, &session.rows.get(), speed.get().0))
    });
    let focused = memo(move || {
        best::focused(&session.data.get().dataset, &leaders.get(), focus.get().as_deref())
    });
    let legend = session.select(|state| state.legend_only());
    let chart = memo(move || {
        let (leaders, data) = (leaders.get(), session.data.get());
        let chart = leaders
            .get(focused.get())
            .map(|leader| best::chart(&data, leader, speed.get(), &legend.get()));
        Shared::new(chart.unwrap_or_default())
    });

    let set_speed = move |typed: &str| {
        let speed = Speed::parse(typed).ok_or("Write a number above 0.")?;
        session.update(|state| state.speed = speed);
        Ok(())
    };
    let premise = paragraph(
        "premise",
        vec![
            text("The most output per GPU while each user's answer still streams at "),
            text_field(
                "Tokens per second per user",
                "",
                memo(move || speed.get().print()),
                set_speed,
            ),
            live(move || {
                text(format!(
                    " tokens a second, about {} words.",
                    format::fixed(speed.get().0 * WORDS_PER_TOKEN, 0)
                ))
            }),
        ],
    );
    let models =
        live(move || best::list(&session.data.get(), &leaders.get(), focused.get(), speed.get()));
    let newest = live(move || {
        let (data, rows) = (session.data.get(), session.rows.get());
        later(move || newest::list(&data.dataset, &rows))
    });
    let trust = live(move || trust::summary(&session.data.get().dataset, &session.rows.get()));
    boxed(
        "columns overview",
        vec![
            boxed(
                "stack",
                vec![
                    card("Best deployment", vec![premise, models]),
                    card("How far the data can be trusted", vec![trust]),
                ],
            ),
            boxed(
                "stack",
                vec![chart_card(chart), card("What changed in the newest versions", vec![newest])],
            ),
        ],
    )
}
