//! One load from several processes, and `merge`.

use std::collections::HashSet;
use std::time::SystemTime;

use crate::support::{
    Mock, Process, Workspace, assert_contains, assert_near, figure, flags, median, milliseconds,
    timed,
};

/// Shard `n` starts `delays[n]` seconds after the first.
fn run_shards(here: &Workspace, arguments: &str, delays: &[f64]) {
    let start = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() + 2.0;
    let shard = |(index, delay): (usize, &f64)| {
        let at = start + delay;
        let mut command = here.command(&format!(
            "run {arguments} --shard auto --start-at {at} --out parts/{{shard}}.arrow"
        ));
        command
            .env("SLURM_PROCID", index.to_string())
            .env("SLURM_NTASKS", delays.len().to_string());
        Process::start_quietly(&mut command)
    };
    let shards: Vec<Process> = delays.iter().enumerate().map(shard).collect();
    shards.into_iter().for_each(|mut shard| assert_eq!(shard.wait(), Some(0)));
}

#[test]
fn timed_four_shards_merged_agree_with_the_servers_own_record() {
    timed(|| {
        let here = Workspace::new();
        let server =
            Mock::start(|request, reply| reply.steady(100 + 37 * (request.number as u64 % 9), 10));
        run_shards(
            &here,
            &format!(
                "--url {} --isl 50 --osl 20 --concurrency 18 --duration 8s --warmup 0s",
                server.url
            ),
            &[0.0; 4],
        );
        here.run("merge parts --out merged.arrow");
        let (row, record) = (here.rows("merged.arrow").remove(0), server.record());

        let start = record.iter().map(|request| request.received).min().unwrap();
        let in_window = |at: &&std::time::Instant| milliseconds(start, **at) <= 8000.0;
        let tokens =
            record.iter().flat_map(|request| &request.tokens_sent).filter(in_window).count();
        let finished = record
            .iter()
            .filter(|request| request.tokens_sent.get(19).filter(in_window).is_some())
            .count();
        let ttft = median(record.iter().filter_map(|r| {
            Some(milliseconds(r.received, *r.tokens_sent.first().filter(in_window)?))
        }));
        for (column, expected) in [
            ("output_tok/sec", tokens as f64 / 8.0),
            ("successful_requests", finished as f64),
            ("ttft_median", ttft),
            ("measured concurrency", 18.0),
        ] {
            assert_near(column, figure(&row, column), expected, 0.01);
        }
        assert_eq!(
            (figure(&row, "concurrency"), figure(&row, "load_shards_merged"), &row["valid"]),
            (18.0, 4.0, &true.into())
        );
        assert_eq!(
            record.iter().map(|request| request.prompt()).collect::<HashSet<_>>().len(),
            record.len()
        );

        assert!(
            here.rows("parts")
                .iter()
                .all(|part| part["valid"] == false && flags(part)[0] == "unmerged_shard")
        );
        let said =
            here.exits(1, "merge parts/0.arrow parts/1.arrow parts/3.arrow --out short.arrow");
        assert_contains(&said.stderr, "lacks shard 2");
        assert_eq!(flags(&here.rows("short.arrow")[0])[0], "shards_missing");
        std::fs::remove_file(here.path("parts/1.requests.arrow")).unwrap();
        assert_contains(
            &here.refusal("merge parts --out none.arrow"),
            "1.arrow: the requests of its step",
        );
    });
}

#[test]
fn timed_a_sweep_stays_in_step_and_the_servers_counters_are_checked_against_all_shards() {
    timed(|| {
        let here = Workspace::new();
        let (_simulator, url) = here.simulator("");
        run_shards(
            &here,
            &format!(
                "--url {url} --isl 50 --osl 20 --concurrency 2,12 --duration 2s --warmup 500ms"
            ),
            &[0.0; 3],
        );
        here.run("merge parts --out merged.arrow");
        let rows = here.rows("merged.arrow");
        assert_eq!(rows.len(), 2);
        for row in &rows {
            assert_near(
                "streams",
                figure(row, "server_running_mean"),
                figure(row, "concurrency"),
                0.3,
            );
            assert_near(
                "tokens",
                figure(row, "client_output_tokens"),
                figure(row, "server_output_tokens"),
                0.02,
            );
            assert_eq!(figure(row, "other_traffic_percent"), 0.0);
        }
    });
}

#[test]
fn timed_shards_divide_a_files_prompts_a_rate_and_a_count_between_them() {
    timed(|| {
        let (here, server) = (Workspace::new(), Mock::start(|_, reply| reply.steady(10, 2)));
        here.write(
            "prompts.jsonl",
            String::from_iter((0..31).map(|n| format!("{{\"prompt\": \"question {n}\"}}\n"))),
        );
        run_shards(
            &here,
            &format!(
                "--url {} --prompts prompts.jsonl --osl 5 --rate 10 --arrivals constant --requests 31 --warmup 0s",
                server.url
            ),
            &[0.0; 3],
        );
        here.run("merge parts --out merged.arrow");
        let (row, mut record) = (here.rows("merged.arrow").remove(0), server.record());
        let questions: HashSet<_> = record
            .iter()
            .map(|request| request.prompt().lines().last().unwrap().to_owned())
            .collect();
        assert_eq!(
            (record.len(), questions.len(), figure(&row, "successful_requests")),
            (31, 31, 31.0)
        );
        record.sort_by_key(|request| request.received);
        assert_near(
            "gap",
            median(record.windows(2).map(|pair| milliseconds(pair[0].received, pair[1].received))),
            100.0,
            0.1,
        );
    });
}

#[test]
fn shards_that_barely_overlap_are_flagged() {
    let (here, server) = (Workspace::new(), Mock::start(|_, reply| reply.steady(10, 2)));
    run_shards(
        &here,
        &format!("--url {} --isl 20 --osl 5 --concurrency 4 --duration 2s --warmup 0s", server.url),
        &[0.0, 1.5],
    );
    assert_contains(
        &here.exits(1, "merge parts --out merged.arrow").stdout,
        "All shards were measuring for only 14%",
    );
}

#[test]
fn what_shards_cannot_do_together_is_refused() {
    let (here, server) = (Workspace::new(), Mock::start(|_, reply| reply.steady(10, 2)));
    let soon = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 60;
    for (arguments, complaint) in [
        (format!("--duration 1s --shard 4/4 --start-at {soon}"), "no shard 4 of 4"),
        (format!("--duration 1s --shard auto --start-at {soon}"), "neither Slurm nor Kubernetes"),
        (format!("--duration 1s --shard 0/4 --start-at {soon}000"), "Give it in seconds"),
        (format!("--requests 9 --shard 0/4 --start-at {soon}"), "Use --duration, or one load"),
        (
            format!("--duration 1s --shard 0/4 --start-at {soon} --slo ttft_p95<=1s"),
            "cannot be used with",
        ),
        ("--duration 1s --shard 0/4 --start-at 60".to_owned(), "the run would be over"),
        ("--duration 1s --shard 0/4".to_owned(), "--start-at"),
    ] {
        assert_contains(
            &here.refusal(&format!(
                "run --url {} --isl 20 --osl 5 --concurrency 4,8 --out a.arrow {arguments}",
                server.url
            )),
            complaint,
        );
    }
    assert_contains(&here.refusal("merge examples --out a.arrow"), "no row is a shard's");
}
