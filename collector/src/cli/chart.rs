//! `servescope chart`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use servescope_results::analysis::Query;
use servescope_results::dataset::manifest::Manifest;
use servescope_results::model::{format, steps};
use servescope_results::{Dataset, RowId};
use servescope_views::chart::{Chart, Picture};
use servescope_views::charts;
use servescope_views::data::Results;
use servescope_views::palette::Theme;
use servescope_views::state::{State, ViewKey};

use super::Exit;
use super::arguments::{Selected, Selection};
use crate::cli::report;
use crate::{files, picture};

const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// A link to the dashboard, or the part of it after # [default: the dashboard's first page]
    #[arg(long, value_name = "LINK", default_value = "", hide_default_value = true)]
    link: String,

    /// Which of the view's charts to write [default: the one that the link embeds, else the first]
    #[arg(long, value_name = "N")]
    number: Option<NonZeroUsize>,

    /// The picture to write
    #[arg(long, value_name = "NAME.svg|png")]
    out: PathBuf,

    /// Replace the file if it exists
    #[arg(long, alias = "force")]
    overwrite: bool,
}

pub fn execute(args: Args) -> Result<Exit> {
    let name = args.out.display();
    let is_png = match args.out.extension().map(|it| it.to_ascii_lowercase()) {
        Some(extension) if extension == "png" || extension == "svg" => extension == "png",
        _ => bail!("--out {name}: end the name in .svg or .png"),
    };
    ensure!(
        args.overwrite || !args.out.exists(),
        "{name} exists. Pass --overwrite, or choose another --out"
    );
    let Selected { mut dataset, rows, .. } = args.selection.load()?;
    // A site holds only the chosen rows, and its colours and labels follow from those.
    if rows.len() < dataset.len() {
        dataset = Dataset::new(dataset.stored().take(&rows), dataset.config().clone());
    }
    let state = read_link(&args.link, &dataset)?;
    let rows = state.filter.rows(&dataset);
    ensure!(!rows.is_empty(), "--link: no run passes its filters. Loosen them");
    let all_rows = dataset.len() as RowId;
    let results = steps::at_once(Results::new(dataset, all_rows, steps::NO_PAUSE));
    let charts = charts::of_view(&results, &rows, &State { embed: None, ..state.clone() });
    ensure!(!charts.is_empty(), "--link: {}", why_none(&results.dataset, &rows, &state));
    let chart = choose(&charts, args.number, &state)?;
    ensure!(
        chart.has_points(),
        "{}: no run has both {} and {}. {}",
        title(chart),
        chart.y.name(),
        chart.x.name(),
        chart.notes.join(" ")
    );

    let zoom = chart.zoom_in(&state);
    if zoom.is_some_and(|zoom| !chart.reaches(zoom)) {
        report::warning("the link's zoom holds none of these runs, so the whole chart is drawn");
    }
    let theme = if state.dark == Some(true) { Theme::Dark } else { Theme::Light };
    let svg = Picture::new(chart, zoom, theme).svg().map_err(|error| anyhow!(error))?;
    let bytes = if is_png { picture::png(&svg)? } else { svg.into_bytes() };
    files::write_atomically(&args.out, args.overwrite, |out| out.write_all(&bytes))?;
    report::note(format_args!("Wrote {} to {name}", title(chart)));
    if charts.len() > 1 && args.number.is_none() && state.embed.is_none() {
        report::note(format_args!("--number chooses among this view's charts:{}", list(&charts)));
    }
    Ok(Exit::Done)
}

/// The dashboard says which parts of a link it ignores, but a picture could not.
fn read_link(link: &str, dataset: &Dataset) -> Result<State> {
    let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment);
    let site = Manifest { config: dataset.config().clone(), ..Manifest::default() };
    let (mut state, unreadable) = State::on_site(fragment, &site);
    ensure!(
        unreadable.is_empty(),
        "--link: cannot read {}. Copy the link from the dashboard's address bar, or write one such \
         as 'view=explore&y=ttft_p95'",
        format::list(&unreadable)
    );
    let stale = state.drop_stale(dataset);
    ensure!(
        stale.is_empty(),
        "--link names what these results don't have: {}. Add the files that have it, or take it \
         out of the link",
        format::list(&stale)
    );
    if let Some(count) = state.own_files {
        let files = format::counted(count, "file");
        report::warning(format_args!("the link's page had {files} added. Name those here too"));
    }
    Ok(state)
}

fn why_none(dataset: &Dataset, rows: &[RowId], state: &State) -> String {
    let comparison = (state.view == ViewKey::Compare)
        .then(|| state.partial_request().answer(dataset, rows)?.answer(dataset, rows).err());
    match comparison.flatten() {
        Some(reason) => reason.to_string(),
        None => format!("{} has no chart for these runs. Choose another view", state.view.label()),
    }
}

fn choose<'a>(
    charts: &'a [Chart],
    number: Option<NonZeroUsize>,
    state: &State,
) -> Result<&'a Chart> {
    let found = match (number, &state.embed) {
        (Some(number), _) => charts.get(number.get() - 1),
        (None, Some(id)) => charts.iter().find(|chart| chart.id == *id),
        (None, None) => charts.first(),
    };
    found.with_context(|| {
        format!("this view has no such chart. Give --number one of:{}", list(charts))
    })
}

fn title(chart: &Chart) -> String {
    report::one_line(&format!("{}, {}", chart.title, chart.subtitle)).to_string()
}

fn list(charts: &[Chart]) -> String {
    let line = |(number, chart)| format!("{}{number}  {}", report::NEXT_LINE, title(chart));
    let mut lines = String::from_iter((1..).zip(charts).take(MOST_LISTED).map(line));
    if charts.len() > MOST_LISTED {
        lines += &format!("{}… up to {}", report::NEXT_LINE, charts.len());
    }
    lines
}
