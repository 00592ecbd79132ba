//! How far the data can be trusted.

use leptos::prelude::*;
use servescope_results::analysis::trust::Trust;
use servescope_results::model::format::{count, counted};
use servescope_results::{Dataset, RowId};

use crate::components::layout::{boxed, link, paragraph, text};
use crate::views::View;

pub fn summary(dataset: &Dataset, rows: &[RowId]) -> AnyView {
    let trust = Trust::of(dataset, rows);
    let usable = trust.sound + trust.with_caution;
    let line =
        |how_many: usize, words: String| (how_many > 0).then(|| paragraph("", vec![text(words)]));
    let runs = |how_many| counted(how_many, "run");
    let lines = [
        line(
            trust.invalid,
            format!("Left out of every answer, as failed or unusable: {}.", runs(trust.invalid)),
        ),
        line(
            trust.failed_deployments,
            format!(
                "Of those, with a deployment that did not start or broke down: {}.",
                runs(trust.failed_deployments)
            ),
        ),
        line(
            trust.with_caution,
            format!("Used with a caution, such as few samples: {}.", runs(trust.with_caution)),
        ),
        line(
            trust.simulated,
            format!("From the simulator, not from hardware: {}.", runs(trust.simulated)),
        ),
        line(
            trust.uncounted,
            format!(
                "Without request counts, so failures would go unseen: {}.",
                runs(trust.uncounted)
            ),
        ),
        line(
            trust.inferred_gpus,
            format!(
                "With a GPU count that is inferred, not stated: {}.",
                runs(trust.inferred_gpus)
            ),
        ),
    ];
    let share = |class: &'static str, how_many: usize| view! { <span class=class style=format!("flex:{how_many}")></span> };
    let meter = view! {
        <div class="meter" aria-hidden="true">{share("good", trust.sound)}{share("warn", trust.with_caution)}{share("bad", trust.invalid)}</div>
    };
    let mut parts = vec![
        paragraph(
            "answer",
            vec![text(format!("{} of {} can be used.", count(usable), runs(rows.len())))],
        ),
        meter.into_any(),
    ];
    parts.extend(lines.into_iter().flatten());
    parts.push(paragraph(
        "",
        vec![link("", text("See the sources and the runs left out"), |state| {
            state.view = Some(View::DATA)
        })],
    ));
    boxed("stack tight", parts)
}
