//! One run of one client against the server, held against the server's record.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use servescope_results::Field;
use servescope_results::formats::codec;

use crate::server::{MODEL, Served, Server};

pub const PEER: &str = "vllm-bench";
const PROMPT_TOKENS: u32 = 1000;
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub enum Client {
    /// With this `--reads`.
    Servescope(&'static str),
    Peer,
}

#[derive(Clone, Copy)]
pub struct Work {
    pub streams: u32,
    pub requests: u32,
    pub output_tokens: u32,
    pub token_gap: Duration,
}

pub struct Trial {
    pub cpu_us_per_token: f64,
    pub peak_mb: f64,
    /// What the client reported, less what the server recorded.
    pub ttft_median_error_ms: f64,
    pub ttft_p99_error_ms: f64,
    pub itl_median_error_ms: f64,
    pub throughput_error_percent: f64,
    pub failed: f64,
    /// By the server's record.
    pub most_at_once: f64,
    pub tokens_per_second: f64,
}

/// Successes, TTFT median and p99, ITL median, and tokens per second.
type Report = [f64; 5];

impl Client {
    pub fn name(self) -> String {
        match self {
            Self::Servescope("batched") => "servescope".to_owned(),
            Self::Servescope(reads) => format!("`--reads {reads}`"),
            Self::Peer => PEER.to_owned(),
        }
    }

    fn command(self, url: &str, work: Work, core: usize) -> Command {
        let Work { streams, requests, output_tokens, .. } = work;
        let (program, arguments) = match self {
            Self::Servescope(reads) => (
                env!("CARGO_BIN_EXE_servescope"),
                format!(
                    "run --url {url} --endpoint completions --isl {PROMPT_TOKENS} --osl {output_tokens} \
                     --concurrency {streams} --requests {requests} --warmup 0s --reads {reads} --out report"
                ),
            ),
            Self::Peer => (
                PEER,
                format!(
                    "--backend openai --base-url {url} --model {MODEL} --tokenizer ./ --ignore-eos \
                     --disable-tqdm --prompt-token-ids --random-input-len {PROMPT_TOKENS} \
                     --random-output-len {output_tokens} --max-concurrency {streams} \
                     --num-prompts {requests} --save-result --result-filename report"
                ),
            ),
        };
        let mut command = Command::new("taskset");
        command.args(["-c", &core.to_string(), program]).args(arguments.split_whitespace());
        command
    }

    fn report(self, bytes: Vec<u8>) -> Report {
        match self {
            Self::Servescope(_) => {
                let table = codec::decode(bytes).unwrap();
                [
                    Field::Successes,
                    Field::TtftMedian,
                    Field::TtftP99,
                    Field::ItlMedian,
                    Field::OutputThroughput,
                ]
                .map(|field| table.row(0).number(field).unwrap())
            }
            Self::Peer => {
                let json: Value = serde_json::from_slice(&bytes).unwrap();
                [
                    "completed",
                    "median_ttft_ms",
                    "p99_ttft_ms",
                    "median_tpot_ms",
                    "output_throughput",
                ]
                .map(|key| json[key].as_f64().unwrap())
            }
        }
    }

    pub fn run(self, work: Work, core: usize) -> Trial {
        let (folder, server) = (tempfile::tempdir().unwrap(), Server::start(work.token_gap));
        write_tokenizer(folder.path());
        let log = fs::File::create(folder.path().join("log")).unwrap();
        let mut command = self.command(&server.url, work, core);
        let mut child =
            command.current_dir(&folder).stdout(Stdio::null()).stderr(log).spawn().unwrap();
        server.watch_cpu_of(child.id());
        let (start, mut peak_mb) = (Instant::now(), 0.0);
        while child.try_wait().unwrap().is_none() {
            if start.elapsed() > TIME_LIMIT {
                child.kill().unwrap();
            }
            peak_mb = peak_megabytes(child.id()).unwrap_or(peak_mb);
            std::thread::sleep(Duration::from_millis(5));
        }
        let report = fs::read(folder.path().join("report")).unwrap_or_else(|_| {
            panic!("{}", fs::read_to_string(folder.path().join("log")).unwrap())
        });
        let [successes, ttft_median, ttft_p99, itl_median, throughput] = self.report(report);

        // Trial requests come first.
        let served = server.stop();
        let served = &served[served.len().saturating_sub(successes as usize)..];
        let tokens: f64 = served.iter().map(|request| request.tokens as f64).sum();
        let last = served.iter().max_by_key(|request| request.last_token).unwrap();
        let tokens_per_second = tokens / (last.last_token - served[0].received).as_secs_f64();
        let ttft = |r: &Served| (r.first_token - r.received).as_secs_f64() * 1e3;
        let itl =
            |r: &Served| (r.last_token - r.first_token).as_secs_f64() * 1e3 / (r.tokens - 1) as f64;
        Trial {
            cpu_us_per_token: (last.client_cpu[1] - served[0].client_cpu[0]).as_secs_f64() * 1e6
                / tokens,
            peak_mb,
            ttft_median_error_ms: ttft_median - quantile(served.iter().map(ttft), 0.5),
            ttft_p99_error_ms: ttft_p99 - quantile(served.iter().map(ttft), 0.99),
            itl_median_error_ms: itl_median - quantile(served.iter().map(itl), 0.5),
            throughput_error_percent: 100.0 * (throughput / tokens_per_second - 1.0),
            failed: f64::from(work.requests) - successes,
            most_at_once: most_at_once(served),
            tokens_per_second,
        }
    }
}

pub fn quantile(values: impl Iterator<Item = f64>, quantile: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * quantile).ceil() as usize).max(1) - 1]
}

fn most_at_once(served: &[Served]) -> f64 {
    let mut changes: Vec<_> =
        served.iter().flat_map(|r| [(r.received, 1), (r.last_token, -1)]).collect();
    changes.sort_unstable();
    let open = changes.iter().scan(0, |open, (_, change)| {
        *open += change;
        Some(*open)
    });
    open.max().unwrap_or(0).into()
}

fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// The peer cannot run without one. It is tiny, so that it adds nothing to the peer's memory.
fn write_tokenizer(folder: &Path) {
    let vocab: Map<String, Value> = (0..1000).map(|id| (format!("w{id}"), id.into())).collect();
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": { "type": "Whitespace" },
        "model": { "type": "WordLevel", "vocab": vocab, "unk_token": "w0" },
    });
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}
