//! Faults that other load generators have had, each as the smallest server that shows it.

use std::io;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{
    Mock, Reply, Workspace, assert_contains, assert_near, figure, repository, timed,
};

/// Timings here show which event was taken, so they are loose; `run.rs` checks accuracy.
const LOOSELY: f64 = 0.15;

/// The rows and the table of a run that ends with `status`.
fn measure(mock: &Mock, status: i32, arguments: &str) -> (Vec<Value>, String) {
    let here = Workspace::new();
    let output = here.exits(
        status,
        &format!("run --url {} --isl 50 --warmup 0s --out run.arrow {arguments}", mock.url),
    );
    (here.rows("run.arrow"), output.stdout)
}

fn one_at_a_time(mock: &Mock, osl: u32) -> Value {
    measure(mock, 0, &format!("--osl {osl} --concurrency 1 --requests 3")).0.remove(0)
}

fn counts(row: &Value) -> (f64, f64) {
    (figure(row, "successful_requests"), figure(row, "errored_requests"))
}

fn tokens(reply: &mut Reply, count: u64, from_ms: u64, gap_ms: u64) -> io::Result<()> {
    (0..count).try_for_each(|token| reply.at(from_ms + token * gap_ms).token())
}

#[test]
fn timed_an_error_inside_a_200_is_a_failure_and_adds_no_tokens() {
    timed(|| {
        let mock = Mock::start(|request, reply| match request.number {
            0..3 => {
                tokens(reply, 5, 1, 1)?;
                reply.event(json!({ "error": { "message": "engine died" } }))?;
                reply.done()
            }
            _ => reply.steady(20, 2),
        });
        let (rows, table) = measure(&mock, 1, "--osl 8 --concurrency 2 --requests 10");
        assert_eq!(counts(&rows[0]), (7.0, 3.0));
        assert_near(
            "tokens",
            figure(&rows[0], "output_tok/sec") * figure(&rows[0], "duration_s"),
            56.0,
            1e-9,
        );
        assert_contains(&table, "3 × error in the stream (engine died)");
    });
}

#[test]
fn a_shortened_output_is_stored_beside_the_length_asked_for() {
    let mock = Mock::start(|_, reply| tokens(reply, 10, 5, 2).and_then(|()| reply.finish(10)));
    let (rows, table) = measure(&mock, 1, "--osl 1024 --concurrency 1 --requests 3");
    assert_eq!(
        ["osl", "output_token_count_mean", "short_requests"].map(|c| figure(&rows[0], c)),
        [1024.0, 10.0, 3.0]
    );
    assert_contains(&table, "3 requests delivered fewer tokens than asked");
}

#[test]
fn timed_instant_refusals_do_not_flatter_the_latency() {
    timed(|| {
        let mock = Mock::start(|request, reply| {
            if request.number % 2 == 0 { reply.refuse(503, "busy") } else { reply.steady(100, 100) }
        });
        let (rows, table) = measure(&mock, 1, "--osl 2 --concurrency 10 --requests 100");
        assert_eq!(
            (counts(&rows[0]), &rows[0]["error_summary"]),
            ((50.0, 50.0), &json!("50 × HTTP 503 (busy)"))
        );
        assert_near("latency", figure(&rows[0], "request_latency_median"), 0.2, LOOSELY);
        assert_contains(&table, "50.0% of requests failed");
    });
}

#[test]
fn timed_neither_a_role_chunk_nor_a_comment_is_a_token() {
    timed(|| {
        let mock = Mock::start(|_, reply| {
            reply.at(5).delta(json!({ "role": "assistant" }))?;
            reply.at(50).raw(":\n\n")?;
            reply.at(100).raw(": keep-alive\r\n\r\n")?;
            reply.at(300).token()?;
            reply.at(310).raw(": keep-alive\n")?;
            reply.at(400).token()?;
            reply.finish(2)
        });
        let row = one_at_a_time(&mock, 2);
        assert_near("TTFT", figure(&row, "ttft_median"), 300.0, LOOSELY);
        assert_near("ITL", figure(&row, "itl_median"), 100.0, LOOSELY);
    });
}

#[test]
fn timed_reasoning_starts_the_stream_and_the_answer_is_timed_too() {
    timed(|| {
        for field in ["reasoning", "reasoning_content"] {
            let mock = Mock::start(move |_, reply| {
                (0..20).try_for_each(|token| {
                    reply.at(100 + token * 10).delta(json!({ field: "hm" }))
                })?;
                tokens(reply, 10, 300, 10)?;
                reply.finish(30)
            });
            let row = one_at_a_time(&mock, 30);
            for (column, expected) in
                [("ttft_median", 100.0), ("first_answer_median", 300.0), ("itl_median", 10.0)]
            {
                assert_near(column, figure(&row, column), expected, LOOSELY);
            }
        }
    });
}

#[test]
fn timed_chunks_are_not_taken_for_tokens() {
    timed(|| {
        let mock =
            Mock::start(|_, reply| tokens(reply, 11, 100, 40).and_then(|()| reply.finish(41)));
        let row = one_at_a_time(&mock, 41);
        assert_eq!(figure(&row, "output_token_count_mean"), 41.0);
        assert_near("ITL", figure(&row, "itl_median"), 10.0, LOOSELY);
    });
}

#[test]
fn timed_a_large_first_chunk_does_not_inflate_the_speed_per_user() {
    timed(|| {
        let mock = Mock::start(|request, reply| {
            assert_eq!(request.body["stream_options"]["continuous_usage_stats"], true);
            let chunk = |so_far| json!({ "choices": [{ "delta": { "content": "a" } }], "usage": { "completion_tokens": so_far } });
            (0..=20).try_for_each(|later| reply.at(200 + later * 10).event(chunk(20 + later)))?;
            reply.finish(40)
        });
        let row = one_at_a_time(&mock, 40);
        assert_eq!(figure(&row, "first_chunk_tokens_mean"), 20.0);
        assert_near("ITL", figure(&row, "itl_median"), 10.0, LOOSELY);
    });
}

#[test]
fn timed_a_silent_stream_times_out_and_the_rest_is_saved() {
    timed(|| {
        let mock = Mock::start(|request, reply| {
            reply.steady(5, if request.number == 1 { 60_000 } else { 5 })
        });
        let (rows, table) = measure(&mock, 1, "--osl 2 --concurrency 3 --requests 3 --timeout 1s");
        assert_eq!(counts(&rows[0]), (2.0, 1.0));
        assert_near("length", figure(&rows[0], "duration_s"), 1.0, LOOSELY);
        assert_contains(&table, "1 × timed out");
    });
}

#[test]
fn an_overloaded_steps_leftovers_are_unfinished_and_stay_out_of_the_next() {
    // The first step's requests finish at 2 a second. The server forgets them when they are cancelled.
    let mock = Mock::start(|request, reply| match request.number as u64 {
        number @ 0..180 => reply.steady(400 + number * 490, 10),
        _ => reply.steady(400, 10),
    });
    let (rows, table) = measure(&mock, 0, "--osl 2 --rate 100,1 --arrivals constant --duration 2s");
    let tally = |row| {
        ["successful_requests", "errored_requests", "incomplete_requests"]
            .map(|column| figure(row, column))
    };
    assert_eq!([tally(&rows[0]), tally(&rows[1])], [[4.0, 0.0, 196.0], [2.0, 0.0, 0.0]]);
    assert_contains(&table, "Only 2.000 of the 100 requests offered each second were served");
}

#[test]
fn timed_three_hundred_streams_are_really_open_at_once() {
    timed(|| {
        static OPEN: AtomicU32 = AtomicU32::new(0);
        static MOST_OPEN: AtomicU32 = AtomicU32::new(0);
        let mock = Mock::start(|_, reply| {
            MOST_OPEN.fetch_max(OPEN.fetch_add(1, SeqCst) + 1, SeqCst);
            reply.at(2000);
            OPEN.fetch_sub(1, SeqCst);
            reply.steady(0, 0)
        });
        let (rows, _) = measure(&mock, 0, "--osl 2 --concurrency 300 --requests 300");
        assert_eq!(MOST_OPEN.load(SeqCst), 300);
        assert_near("latency", figure(&rows[0], "request_latency_median"), 2.0, LOOSELY);
    });
}

#[test]
fn timed_waiting_in_the_client_counts_from_when_a_request_was_due() {
    timed(|| {
        let mock = Mock::start(|_, reply| reply.steady(400, 100));
        let (rows, _) =
            measure(&mock, 0, "--osl 2 --rate 10 --arrivals constant --concurrency 1 --requests 8");
        for (column, expected) in [
            ("client_wait_mean", 1.4),
            ("client_wait_max", 2.8),
            ("request_latency_mean", 1.9),
            ("measured rps", 2.0),
            ("request_rate", 10.0),
        ] {
            assert_near(column, figure(&rows[0], column), expected, LOOSELY);
        }
    });
}

#[test]
fn no_prompt_comes_twice_in_repeats_or_runs_and_cache_hits_are_reported() {
    let mock = Mock::start(|_, reply| reply.steady(2, 2));
    let sweep = "--osl 2 --concurrency 1,2,4 --requests 8 --repeat 2";
    let rows = [measure(&mock, 0, sweep).0, measure(&mock, 0, sweep).0];
    assert_eq!(
        Vec::from_iter(rows[0].iter().map(|row| figure(row, "concurrency"))),
        [1.0, 2.0, 4.0, 1.0, 2.0, 4.0]
    );
    let prompts: std::collections::HashSet<String> =
        mock.record().iter().map(|sent| sent.prompt().to_owned()).collect();
    assert_eq!(prompts.len(), 96);

    let caching = Mock::start(|_, reply| {
        tokens(reply, 2, 2, 2)?;
        let details = json!({ "cached_tokens": 70 });
        reply.event(json!({ "usage": { "prompt_tokens": 80, "completion_tokens": 2, "prompt_tokens_details": details } }))?;
        reply.done()
    });
    assert_contains(&one_at_a_time(&caching, 2)["flags"].to_string(), "cache_hits");
}

#[test]
fn a_sparse_rate_still_measures_for_the_whole_duration() {
    let (mock, start) = (Mock::start(|_, reply| reply.steady(5, 5)), Instant::now());
    let (rows, _) = measure(&mock, 0, "--osl 2 --rate 0.1 --arrivals constant --duration 1s");
    assert_eq!((counts(&rows[0]), figure(&rows[0], "output_tok/sec")), ((1.0, 0.0), 2.0));
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn llama_cpps_recorded_replies_give_its_own_counts_even_byte_by_byte() {
    for (capture, status, column, expected) in [
        ("chat-stream-usage", 0, "cached_token_count_mean", json!(33.0)),
        ("chat-stream-no-usage", 0, "token_source", json!("chunks")),
        ("completions-stream", 0, "output_token_count_mean", json!(8.0)),
        ("completions-multibyte", 0, "output_token_count_mean", json!(12.0)),
        ("output-shortened", 1, "short_requests", json!(1)),
        ("context-overflow", 1, "errored_requests", json!(1)),
    ] {
        let path = repository("tests/e2e/recordings/llama.cpp").join(format!("{capture}.http"));
        let bytes = std::fs::read(path).unwrap();
        let mock =
            Mock::start(move |_, reply| bytes.chunks(1).try_for_each(|byte| reply.write(byte)));
        let (rows, _) = measure(&mock, status, "--osl 64 --concurrency 1 --requests 1");
        assert_eq!(rows[0][column], expected, "{capture}");
    }
}
