//! Changes over time, for people to read.

use servescope_results::Dataset;
use servescope_results::analysis::timeline::{Attention, TimedChange, Timeline, Timelines};
use servescope_results::model::format;

use super::{Document, TextTable};

const MOST_ODD_RUNS: usize = 5;
const MOST_QUIET_SERIES: usize = 30;

pub fn document(dataset: &Dataset, timelines: &Timelines) -> Document {
    let mut document = Document::default();
    document.title(timelines.headline());
    let has_news = |timeline: &&Timeline| {
        !timeline.changes.is_empty()
            || !timeline.odd_runs.is_empty()
            || !timeline.warnings().is_empty()
    };
    let (eventful, quiet): (Vec<_>, Vec<_>) = timelines.all.iter().partition(has_news);
    for timeline in eventful {
        add_series(&mut document, dataset, timelines, timeline);
    }
    for (is_judged, heading) in [(true, "No change"), (false, "Too few runs to judge")] {
        let all = Vec::from_iter(quiet.iter().filter(|timeline| timeline.is_judged == is_judged));
        if all.is_empty() {
            continue;
        }
        document.heading(heading);
        let mut table = TextTable::new(["Series", "History"]);
        all.iter()
            .take(MOST_QUIET_SERIES)
            .for_each(|it| table.push([it.series.name(dataset), it.series.extent()]));
        document.table(table);
        if all.len() > MOST_QUIET_SERIES {
            document.paragraph(format!(
                "--json lists the other {}.",
                format::count(all.len() - MOST_QUIET_SERIES)
            ));
        }
    }
    timelines.gaps().into_iter().for_each(|gap| document.paragraph(gap));
    document
}

fn add_series(
    document: &mut Document,
    dataset: &Dataset,
    timelines: &Timelines,
    timeline: &Timeline,
) {
    let series = &timeline.series;
    document.heading(format!("{}: {}", series.name(dataset), series.extent()));
    timeline.warnings().into_iter().for_each(|text| document.paragraph(text));
    for event in timeline.events().rev() {
        let lead = TimedChange::lead(event);
        let figures = event.iter().map(TimedChange::figure);
        let title = format!(
            "{} {}{}",
            TimedChange::verdict(event),
            lead.timing(series),
            lead.attention.remark()
        );
        document.list(&title, figures.chain([lead.describe_circumstances()]));
        if lead.attention == Attention::Alert {
            let periods = lead.periods;
            document.paragraph(format!(
                "To see each load, use compare with: --by started_at --baseline {} --candidate {}",
                periods.baseline, periods.candidate
            ));
        }
    }
    let odd = Vec::from_iter(timeline.odd_runs.iter().rev().filter(|odd| !odd.is_unconfirmed));
    let further =
        odd.len().checked_sub(MOST_ODD_RUNS + 1).map(|more| format!("and {} earlier", more + 1));
    document.list(
        if timeline.unsteadiness.is_some() {
            "Odd runs"
        } else {
            "Single odd runs, which are no change"
        },
        odd.iter().take(MOST_ODD_RUNS).map(|odd| odd.describe(series)).chain(further),
    );
    if timeline.has_alerts() {
        let entries = timeline
            .alerts()
            .into_iter()
            .flat_map(|first_at| timelines.acknowledgement(dataset, series, first_at));
        document
            .code("To accept this and end the alert, add to servescope.toml:".to_owned(), entries);
    }
}
