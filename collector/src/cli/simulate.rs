//! `servescope simulate`

use std::net::{IpAddr, Ipv4Addr};
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use anyhow::{Context, Result};

use super::Exit;
use crate::cli::report;
use crate::simulator::{self, Capacity, Costs};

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

    /// Also answer to this name, as to a LoRA adapter. Repeat it for several
    #[arg(long, value_name = "NAME")]
    adapter: Vec<String>,

    /// Requests that run at once; the rest wait in a queue
    #[arg(long, default_value = "64")]
    max_num_seqs: NonZeroUsize,

    /// Longest prompt plus output, in tokens
    #[arg(long, default_value_t = 131_072)]
    max_seq_len: u32,

    /// Prompt and output tokens of all running requests together; the rest wait [default: no limit]
    #[arg(long, value_name = "TOKENS")]
    kv_cache_tokens: Option<NonZeroU64>,

    /// The share of the questions of `run --quality` to answer wrongly, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.1, value_parser = between(0.0, 1.0))]
    wrong_answers: f64,

    /// The time of a pass with an empty batch
    #[arg(long, help_heading = COSTS, value_name = "MS", default_value_t = Costs::USUAL.pass_ms, value_parser = between(0.1, 10_000.0))]
    pass_ms: f64,

    /// What each running request adds to a pass
    #[arg(long, help_heading = COSTS, value_name = "MS", default_value_t = Costs::USUAL.sequence_ms, value_parser = between(0.0, 1000.0))]
    sequence_ms: f64,

    /// The running requests cost their number to this power
    #[arg(long, help_heading = COSTS, value_name = "POWER", default_value_t = Costs::USUAL.batch_power, value_parser = between(0.0, 2.0))]
    batch_power: f64,

    /// Their number is first rounded up to a multiple of this
    #[arg(long, help_heading = COSTS, value_name = "N", default_value_t = Costs::USUAL.batch_step, value_parser = batch_step)]
    batch_step: NonZeroU32,

    /// What each prompt token adds to the pass that processes it
    #[arg(long, help_heading = COSTS, value_name = "MICROSECONDS", default_value_t = Costs::USUAL.prompt_token_us, value_parser = between(0.0, 100_000.0))]
    prompt_token_us: f64,

    /// What each token in the KV cache adds to every pass
    #[arg(long, help_heading = COSTS, value_name = "MICROSECONDS", default_value_t = Costs::USUAL.cached_token_us, value_parser = between(0.0, 1000.0))]
    cached_token_us: f64,

    /// Prompt tokens that one pass processes
    #[arg(long, help_heading = COSTS, value_name = "TOKENS", default_value_t = Costs::USUAL.prompt_tokens_per_pass)]
    max_num_batched_tokens: NonZeroU32,
}

const COSTS: &str = "Costs";

fn between(low: f64, high: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| (low..=high).contains(number));
        number.ok_or_else(|| format!("write a number from {low} to {high}"))
    }
}

fn batch_step(text: &str) -> Result<NonZeroU32, &'static str> {
    let step = text.parse::<NonZeroU32>().ok().filter(|step| step.get() <= 4096);
    step.ok_or("write a whole number from 1 to 4096")
}

pub async fn execute(args: Args) -> Result<Exit> {
    let listener = simulator::listen((args.host, args.port).into())
        .with_context(|| format!("cannot listen on port {}. Choose another --port", args.port))?;
    report::note(format_args!("Simulating {}. Ctrl-C stops it.", args.model));
    report::print(&format!("http://{}", listener.local_addr()?))?;
    let settings = simulator::Settings {
        model: args.model,
        adapters: args.adapter,
        capacity: Capacity {
            max_num_seqs: args.max_num_seqs.get(),
            kv_cache_tokens: args.kv_cache_tokens.map(NonZeroU64::get),
        },
        costs: Costs {
            pass_ms: args.pass_ms,
            sequence_ms: args.sequence_ms,
            batch_power: args.batch_power,
            batch_step: args.batch_step,
            prompt_token_us: args.prompt_token_us,
            cached_token_us: args.cached_token_us,
            prompt_tokens_per_pass: args.max_num_batched_tokens,
        },
        max_seq_len: args.max_seq_len,
        wrong_answers: args.wrong_answers,
    };
    simulator::serve(listener, settings).await?;
    Ok(Exit::Done)
}
