//! `servescope simulate`

use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroUsize;

use anyhow::{Context, Result};

use super::Exit;
use crate::cli::report;
use crate::simulator;

#[derive(clap::Args)]
pub struct Args {
    /// 0 picks a free port
    #[arg(long, default_value_t = 8000)]
    port: u16,

    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,

    /// The model name to report
    #[arg(long, default_value = "simulated-model")]
    model: String,

    /// Requests that run at once; the rest wait in a queue
    #[arg(long, default_value = "64")]
    max_num_seqs: NonZeroUsize,

    /// Longest prompt plus output, in tokens
    #[arg(long, default_value_t = 131_072)]
    max_seq_len: u32,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let listener = simulator::listen((args.host, args.port).into())
        .with_context(|| format!("cannot listen on port {}. Choose another --port", args.port))?;
    report::note(format_args!("Simulating {}. Ctrl-C stops it.", args.model));
    report::print(&format!("http://{}", listener.local_addr()?))?;
    let settings = simulator::Settings {
        model: args.model,
        max_num_seqs: args.max_num_seqs.get(),
        max_seq_len: args.max_seq_len,
    };
    simulator::serve(listener, settings).await?;
    Ok(Exit::Done)
}
