//! `servescope view`

use std::io::{self, IsTerminal};
use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use servescope_results::model::format;
use tokio::net::TcpListener;

use super::Exit;
use super::arguments::Selection;
use crate::cli::report;
use crate::site::Site;

/// A fixed port keeps links working from one day to the next.
const USUAL_PORT: u16 = 8787;

#[derive(clap::Args)]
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
    let selected = args.selection.load()?;
    let site =
        Site::new(&selected.dataset, &selected.sources, &selected.rows, &report::notices::site)?;
    let rows = format::counted(selected.rows.len(), "row");
    drop(selected);

    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match bind(args.port.unwrap_or(USUAL_PORT)).await {
        Err(_) if args.port.is_none() => bind(0).await,
        bound => bound,
    };
    let listener = listener.context("cannot listen on that port. Choose another --port")?;
    let address = format!("http://{}/", listener.local_addr()?);
    report::note(format_args!("Serving the dashboard with {rows}. Ctrl-C stops it."));
    report::print(&address)?;
    // A script that starts us has nobody to show a window to.
    if !args.no_open && io::stdout().is_terminal() && open::that_detached(&address).is_err() {
        report::note("Open that address in a browser.");
    }
    site.serve(listener).await?;
    Ok(Exit::Done)
}
