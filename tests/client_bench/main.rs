//! What the load generator costs and how true its figures are. `scripts/bench-client` runs this.
//! The client has one core, and the server another.

mod server;
mod trial;

use std::process::Command;
use std::time::Duration;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use trial::{Client, PEER, Trial, Work, quantile};

const OURS: Client = Client::Servescope("batched");
const MS: Duration = Duration::from_millis(1);

/// A heading, a figure of a trial, and its decimals.
type Column = (&'static str, fn(&Trial) -> f64, usize);

const CPU: Column = ("CPU per token, µs", |trial| trial.cpu_us_per_token, 1);
const MEMORY: Column = ("Peak memory, MB", |trial| trial.peak_mb, 0);
const TTFT: Column = ("TTFT median error, ms", |trial| trial.ttft_median_error_ms, 2);
const TTFT_TAIL: Column = ("TTFT p99 error, ms", |trial| trial.ttft_p99_error_ms, 2);
const ITL: Column = ("ITL median error, ms", |trial| trial.itl_median_error_ms, 3);
const THROUGHPUT: Column = ("Throughput error, %", |trial| trial.throughput_error_percent, 2);
const FAILED: Column = ("Failed", |trial| trial.failed, 0);
const HELD: Column = ("Most at once", |trial| trial.most_at_once, 0);
const RATE: Column = ("Tokens/s", |trial| trial.tokens_per_second, 0);

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|a| a != "--bench").collect();
    let rounds = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(3);
    let parts: Vec<&String> = arguments.iter().filter(|a| a.parse::<usize>().is_err()).collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| *named == part);
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let bench = Bench { rounds, client_core: take_server_core() };
    let peer = Command::new(PEER).arg("--help").output().ok().map(|_| Client::Peer);
    if peer.is_none() {
        eprintln!("{PEER} is not on PATH, so servescope runs alone.");
    }

    if is_wanted("cost") {
        let others = ["exact", "portable"].map(Client::Servescope);
        let clients: Vec<Client> = [OURS].into_iter().chain(others).chain(peer).collect();
        let work = |streams| Work {
            streams,
            requests: 3 * streams,
            output_tokens: 500,
            token_gap: 20 * MS,
        };
        bench.table(
            &[work(300), work(1024)],
            &clients,
            &[CPU, MEMORY, TTFT, TTFT_TAIL, ITL, THROUGHPUT, FAILED],
        );
    }
    if is_wanted("scale") {
        let work =
            Work { streams: 10_000, requests: 20_000, output_tokens: 100, token_gap: 200 * MS };
        let clients: Vec<Client> = [OURS].into_iter().chain(peer).collect();
        bench.table(&[work], &clients, &[HELD, RATE, FAILED, CPU, MEMORY, TTFT]);
    }
    if is_wanted("memory") {
        let short = Work { streams: 300, requests: 600, output_tokens: 500, token_gap: 5 * MS };
        let works =
            [short, Work { output_tokens: 5000, ..short }, Work { requests: 6000, ..short }];
        bench.table(&works, &[OURS], &[MEMORY, FAILED]);
    }
}

/// Pins this process to one core, and gives another for the client.
fn take_server_core() -> usize {
    let allowed = sched_getaffinity(Pid::this()).unwrap();
    let cores: Vec<usize> =
        (0..CpuSet::count()).filter(|&core| allowed.is_set(core).unwrap()).collect();
    let [client, .., server] = cores[..] else { panic!("this benchmark needs two cores") };
    let mut server_core = CpuSet::new();
    server_core.set(server).unwrap();
    sched_setaffinity(Pid::this(), &server_core).unwrap();
    client
}

struct Bench {
    rounds: usize,
    client_core: usize,
}

impl Bench {
    fn table(&self, works: &[Work], clients: &[Client], columns: &[Column]) {
        let headings: Vec<&str> = columns.iter().map(|(heading, ..)| *heading).collect();
        println!("\n| Streams | Requests × tokens | Client | {} |", headings.join(" | "));
        println!("| ---: | ---: | --- |{}", " ---: |".repeat(columns.len()));
        for &work in works {
            // The clients take turns, so that a slow spell of the machine falls on all alike.
            let round =
                |_| clients.iter().map(|client| client.run(work, self.client_core)).collect();
            let rounds: Vec<Vec<Trial>> = (0..self.rounds).map(round).collect();
            for (index, client) in clients.iter().enumerate() {
                let cell = |&(_, figure, decimals): &Column| {
                    let at = |share| {
                        format!(
                            "{:.decimals$}",
                            quantile(rounds.iter().map(|round| figure(&round[index])), share)
                        )
                    };
                    if at(0.0) == at(1.0) {
                        at(0.5)
                    } else {
                        format!("{} ({} to {})", at(0.5), at(0.0), at(1.0))
                    }
                };
                let cells: Vec<String> = columns.iter().map(cell).collect();
                let Work { streams, requests, output_tokens, .. } = work;
                println!(
                    "| {streams} | {requests} × {output_tokens} | {} | {} |",
                    client.name(),
                    cells.join(" | ")
                );
            }
        }
    }
}
