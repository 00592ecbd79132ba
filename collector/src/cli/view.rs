//! `servescope view`

use std::io::{self, IsTerminal};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use servescope_results::model::format;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::Exit;
use super::arguments::{Selected, Selection};
use crate::cli::report;
use crate::files::Stamps;
use crate::site::{self, Profiles, Site};

/// A fixed port keeps links working from one day to the next.
const USUAL_PORT: u16 = 8787;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A run may be measuring on this machine, so looking takes at most one part in this many of a core.
const PARTS_OF_A_CORE: u32 = 10;

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help("Result files, or folders of them. They need not exist yet")))]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// 0 picks a free port [default: 8787 if it is free]
    #[arg(long)]
    port: Option<u16>,

    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let stamps = Stamps::of(&args.selection.watched());
    let (selected, awaited) = args.selection.load_existing(&report::notices::files)?;
    let mut profiles = Profiles::default();
    selected.sources.iter().for_each(|source| profiles.read(&source.path, &report::notices::site));
    let site = build(&selected, &profiles, &report::notices::site)?;
    let rows = format::counted(selected.rows.len(), "row");
    drop(selected);

    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match bind(args.port.unwrap_or(USUAL_PORT)).await {
        Err(_) if args.port.is_none() => bind(0).await,
        bound => bound,
    };
    let listener = listener.context("cannot listen on that port. Choose another --port")?;
    let address = format!("http://{}/", listener.local_addr()?);
    awaited.iter().for_each(|path| note_awaited(path));
    report::note(format_args!(
        "Serving the dashboard with {rows}, and any that are added. Ctrl-C stops it."
    ));
    report::print(&address)?;
    // A script that starts us has nobody to show a window to.
    if !args.no_open && io::stdout().is_terminal() && open::that_detached(&address).is_err() {
        report::note("Open that address in a browser.");
    }
    let (updates, newest) = watch::channel(site);
    std::thread::spawn(move || {
        Follower { selection: args.selection, stamps, awaited, profiles, updates }.run()
    });
    site::serve(newest, listener).await?;
    Ok(Exit::Done)
}

fn note_awaited(path: &Path) {
    report::note(format_args!(
        "{} has no results yet. They will be shown as they come.",
        path.display()
    ));
}

fn build(selected: &Selected, profiles: &Profiles, notify: &dyn Fn(site::Notice)) -> Result<Site> {
    let contents = site::Contents {
        dataset: &selected.dataset,
        sources: &selected.sources,
        rows: &selected.rows,
        profiles,
        is_live: true,
    };
    Site::new(&contents, notify)
}

/// Builds the site anew whenever its files change.
struct Follower {
    selection: Selection,
    stamps: Stamps,
    /// The paths that have never had results.
    awaited: Vec<PathBuf>,
    profiles: Profiles,
    updates: watch::Sender<Site>,
}

impl Follower {
    fn run(mut self) {
        let (mut pause, mut last_problem) = (LOOK_EVERY, None);
        loop {
            std::thread::sleep(pause);
            let began = Instant::now();
            let stamps = Stamps::of(&self.selection.watched());
            pause = LOOK_EVERY.max(began.elapsed() * PARTS_OF_A_CORE);
            if stamps == self.stamps {
                continue;
            }
            let problem = self.rebuild(stamps).err().map(|error| format!("{error:#}"));
            if let Some(problem) = problem.as_ref().filter(|_| problem != last_problem) {
                report::warning(format_args!(
                    "{problem}. The dashboard keeps the results that it had"
                ));
            }
            last_problem = problem;
        }
    }

    /// Notices were given at the start, and are not repeated.
    fn rebuild(&mut self, stamps: Stamps) -> Result<()> {
        let earlier = std::mem::replace(&mut self.stamps, stamps);
        let (selected, awaited) = self.selection.load_existing(&drop)?;
        if let Some(gone) = awaited.iter().find(|path| !self.awaited.contains(path)) {
            bail!("{} no longer has results", gone.display());
        }
        self.awaited = awaited;
        // The rows go out first, because records can take seconds to read.
        self.updates.send_replace(build(&selected, &self.profiles, &drop)?);
        let changed = Vec::from_iter(
            selected
                .sources
                .iter()
                .filter(|source| self.stamps.have_new_records(&earlier, &source.path)),
        );
        if !changed.is_empty() {
            changed.into_iter().for_each(|source| self.profiles.read(&source.path, &drop));
            self.updates.send_replace(build(&selected, &self.profiles, &drop)?);
        }
        Ok(())
    }
}
