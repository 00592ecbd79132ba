//! Every way of reading gives the same figures, also with enough streams for batching to begin.

use std::time::Duration;

use serde_json::{Value, json};
use servescope_results::formats::codec;
use servescope_results::measure::{Cause, RequestRecord};

use crate::support::{
    Mock, Process, Workspace, assert_near, figure, median, milliseconds, timed, wait_until,
};

const READS: [&str; 3] = ["batched", "exact", "portable"];
const STREAMS: usize = 64;

fn measure(mock: &Mock, status: i32, arguments: &str) -> (Value, Vec<RequestRecord>) {
    let here = Workspace::new();
    here.write("ca.pem", &mock.certificate);
    let trust = if mock.certificate.is_empty() { "" } else { "--ca-cert ca.pem" };
    here.exits(
        status,
        &format!(
            "run --url {} {trust} --isl 20 --concurrency {STREAMS} --out run.arrow {arguments}",
            mock.url
        ),
    );
    let mut steps = codec::requests::decode(here.read("run.requests.arrow")).unwrap();
    (here.rows("run.arrow").remove(0), steps.remove(0).requests)
}

#[test]
fn timed_every_way_of_reading_agrees_with_the_servers_record() {
    timed(|| {
        for (reads, uses_tls) in
            READS.map(|reads| (reads, false)).into_iter().chain([("batched", true)])
        {
            let mock = Mock::start_with(
                |server| server.uses_tls = uses_tls,
                |_, reply| reply.steady(300, 25),
            );
            let (row, requests) =
                measure(&mock, 0, &format!("--osl 50 --warmup 2s --duration 3s --reads {reads}"));
            let timed_in_full = requests.iter().filter(|request| request.arrivals > 0).count();
            assert_eq!(
                timed_in_full * 5 < requests.len(),
                reads == "batched" && cfg!(target_os = "linux")
            );

            let mut sent = mock.record();
            let start =
                sent.iter().map(|request| request.received).min().unwrap() + Duration::from_secs(2);
            let window = start..start + Duration::from_secs(3);
            let tokens = sent
                .iter()
                .flat_map(|request| &request.tokens_sent)
                .filter(|at| window.contains(*at))
                .count();
            sent.retain(|request| request.tokens_sent.len() == 50);
            let ttft = median(sent.iter().map(|r| milliseconds(r.received, r.tokens_sent[0])));
            let itl = median(
                sent.iter().map(|r| milliseconds(r.tokens_sent[0], r.tokens_sent[49]) / 49.0),
            );
            for (column, expected, tolerance) in [
                ("ttft_median", ttft, 0.02),
                ("itl_median", itl, 0.005),
                ("output_tok/sec", tokens as f64 / 3.0, 0.01),
                ("measured concurrency", STREAMS as f64, 0.02),
                ("chunk_gap_median", 25.0, 0.05),
            ] {
                assert_near(
                    &format!("{reads}: {column}"),
                    figure(&row, column),
                    expected,
                    tolerance,
                );
            }
        }
    });
}

#[test]
fn timed_an_early_end_an_error_and_a_stall_are_timed_rightly_inside_a_batch() {
    timed(|| {
        // Most go on, those that are timed in full among them, so that nothing warns of the others' ends.
        let mock = Mock::start(|request, reply| {
            (1..=40).try_for_each(|token| reply.at(token * 25).token())?;
            match request.number % 8 {
                _ if request.number < 8 => (41..=100)
                    .try_for_each(|token| reply.at(token * 25).token())
                    .and_then(|()| reply.finish(100)),
                3 => reply.finish(40),
                4 => reply.event(json!({ "error": "engine died" })),
                5 => reply.at(4000).hang_up(),
                _ => (41..=100)
                    .try_for_each(|token| reply.at(token * 25).token())
                    .and_then(|()| reply.finish(100)),
            }
        });
        let (row, requests) =
            measure(&mock, 1, "--osl 100 --warmup 0s --requests 64 --timeout 1500ms");
        assert_eq!((figure(&row, "errored_requests"), figure(&row, "short_requests")), (14.0, 7.0));
        let early = || requests.iter().filter(|request| request.chunks == 40);
        let latency = |cause| {
            median(
                early()
                    .filter(|r| r.failure().map(|f| f.cause) == cause)
                    .map(RequestRecord::latency_s),
            )
        };
        assert_near("early end", latency(None), 1.0, 0.03);
        assert_near("ITL", median(early().filter_map(RequestRecord::itl_ms)), 25.0, 0.02);
        assert_near("error", latency(Some(Cause::StreamError)), 1.0, 0.03);
        assert_near("time-out", latency(Some(Cause::Timeout)), 2.5, 0.03);
    });
}

#[test]
fn timed_a_server_whose_streams_end_sooner_than_they_seem_to_is_kept_at_its_full_load() {
    timed(|| {
        // It stops short, or has more tokens in each chunk than it tells.
        for tokens in [44, 100] {
            let mock = Mock::start(move |_, reply| {
                (1..=44)
                    .try_for_each(|token| reply.at(token * 25).token())
                    .and_then(|()| reply.finish(tokens))
            });
            let (row, requests) = measure(&mock, 0, "--osl 100 --warmup 0s --duration 2500ms");
            assert_near("concurrency", figure(&row, "measured concurrency"), STREAMS as f64, 0.025);
            assert!(requests[STREAMS..].iter().all(|request| request.arrivals > 0));
        }
    });
}

#[test]
fn timed_a_last_chunk_that_holds_most_of_the_answer_is_timed_when_it_comes() {
    timed(|| {
        let mock = Mock::start(|_, reply| {
            let chunk = |so_far| json!({ "choices": [{ "delta": { "content": "a" } }], "usage": { "completion_tokens": so_far } });
            (1..44).try_for_each(|token| reply.at(token * 25).event(chunk(token)))?;
            reply.at(1100).event(chunk(400))?;
            reply.at(1200).finish(400)
        });
        let (row, _) = measure(&mock, 0, "--osl 400 --warmup 0s --duration 3s");
        assert_near("concurrency", figure(&row, "measured concurrency"), STREAMS as f64, 0.025);
        assert_near("ITL", figure(&row, "itl_median"), 1075.0 / 399.0, 0.02);
    });
}

#[test]
fn timed_the_first_answer_after_reasoning_is_timed_exactly_under_load() {
    timed(|| {
        let mock = Mock::start(|_, reply| {
            (1..=50)
                .try_for_each(|token| reply.at(token * 20).delta(json!({ "reasoning": "hm" })))?;
            (51..=100).try_for_each(|token| reply.at(token * 20).token())?;
            reply.finish(100)
        });
        let (row, _) = measure(&mock, 0, "--osl 100 --warmup 0s --requests 64");
        assert_near("first answer", figure(&row, "first_answer_median"), 1020.0, 0.02);
    });
}

#[test]
fn timed_a_client_that_is_held_up_says_so_and_the_kernel_still_times_its_tokens() {
    timed(|| {
        for reads in ["exact", "portable"] {
            let (mock, here) = (Mock::start(|_, reply| reply.steady(500, 1500)), Workspace::new());
            let run = format!(
                "run --url {} --isl 20 --osl 2 --concurrency 1 --requests 1 --warmup 0s --reads {reads} --out run.arrow",
                mock.url
            );
            let mut client = Process::start_quietly(&mut here.command(&run));
            wait_until("the request has come", || mock.requests_begun() == 1);
            client.pause(Duration::from_millis(1200));
            client.wait();
            let row = &here.rows("run.arrow")[0];
            assert_eq!(row["flags"][0], "client_bound");
            let is_dated = reads == "exact" && cfg!(target_os = "linux");
            assert_eq!(figure(row, "ttft_median") < 600.0, is_dated, "{}", row["ttft_median"]);
        }
    });
}
