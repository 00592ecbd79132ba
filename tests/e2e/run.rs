//! `servescope run` against servers whose behaviour is known.

use std::collections::HashSet;

use std::time::Duration;

use serde_json::json;
use servescope_results::Field;

use crate::support::{
    Mock, Process, Request, Workspace, assert_contains, assert_near, figure, median, milliseconds,
    timed, wait_until,
};

#[test]
fn timed_ttft_itl_and_throughput_are_within_two_percent_of_what_the_server_sent() {
    timed(|| {
        for (endpoint, length) in [("chat", "--duration 4s"), ("completions", "--requests 48")] {
            let (mock, here) = (Mock::start(|_, reply| reply.steady(300, 20)), Workspace::new());
            let warmup = if endpoint == "chat" { 1 } else { 0 };
            here.run(&format!(
                "run --url {}/v1 --endpoint {endpoint} --isl 100 --osl 26 --concurrency 12 {length} \
                 --warmup {warmup}s --out run.arrow",
                mock.url
            ));
            let (row, mut sent) = (&here.rows("run.arrow")[0], mock.record());

            let start = sent.iter().map(|request| request.received).min().unwrap()
                + Duration::from_secs(warmup);
            let tokens = || sent.iter().flat_map(|request| &request.tokens_sent);
            let end =
                if warmup > 0 { start + Duration::from_secs(4) } else { *tokens().max().unwrap() };
            let throughput = tokens().filter(|&&at| start <= at && at <= end).count() as f64
                / (end - start).as_secs_f64();
            sent.retain(|request| request.tokens_sent.len() == 26);
            let ttft = |request: &Request| milliseconds(request.received, request.tokens_sent[0]);
            let itl = |request: &Request| {
                milliseconds(request.tokens_sent[0], request.tokens_sent[25]) / 25.0
            };

            assert_near("TTFT", figure(row, "ttft_median"), median(sent.iter().map(ttft)), 0.02);
            assert_near("ITL", figure(row, "itl_median"), median(sent.iter().map(itl)), 0.02);
            assert_near("throughput", figure(row, "output_tok/sec"), throughput, 0.02);
            assert_near("concurrency", figure(row, "measured concurrency"), 12.0, 0.02);
        }
    });
}

#[test]
fn timed_a_row_has_every_measured_column_and_what_the_server_says_of_itself() {
    timed(|| {
        let (mock, here) = (Mock::start(|_, reply| reply.steady(20, 2)), Workspace::new());
        let output = here.run(&format!(
            "run --url {} --isl 200 --osl 8 --concurrency 1,4 --requests 20 --warmup 100ms \
             --accelerator H200 --tp 8 --set precision=fp8 --out run.arrow",
            mock.url
        ));
        assert_contains(&output.stdout, "org/model · H200 · vLLM-0.24.0, 200/8");
        assert_contains(&output.stderr, "[2/2] concurrency 4");

        let rows = here.rows("run.arrow");
        assert_eq!(
            rows.iter().map(|row| figure(row, "concurrency")).collect::<Vec<_>>(),
            [1.0, 4.0]
        );
        for field in Field::stored().take(54).filter(|field| field.is_metric()) {
            assert!(rows[1][field.key()].is_number(), "{} is empty", field.key());
        }
        let expected = json!({
            "model": "org/model", "backend": "vllm", "version": "vLLM-0.24.0", "max_seq_len": 8192,
            "pair_id": "org_model__h200", "request_type": "chat_completions", "precision": "fp8",
            "successful_requests": 20, "errored_requests": 0, "prompt_token_count_mean": 200.0,
            "simulated": false, "power_w": null, "valid": true,
        });
        for (column, value) in expected.as_object().unwrap() {
            assert_eq!(&rows[1][column], value, "{column}");
        }
        let sent = mock.record();
        assert_eq!(
            sent.iter().map(|request| &request.prompt()[..40]).collect::<HashSet<_>>().len(),
            sent.len()
        );
    });
}

#[test]
fn a_server_that_closes_kept_alive_connections_loses_no_request() {
    let mock = Mock::start(|_, reply| reply.steady(1, 1).and_then(|()| reply.hang_up()));
    let here = Workspace::new();
    here.run(&format!(
        "run --url {} --isl 20 --osl 2 --concurrency 8 --requests 200 --warmup 0s --out run.arrow",
        mock.url
    ));
    let row = &here.rows("run.arrow")[0];
    assert_eq!((figure(row, "successful_requests"), mock.record().len()), (200.0, 200));
    assert!(figure(row, "resent_requests") > 0.0);
}

#[test]
fn a_step_without_successes_is_saved_with_nulls_and_exits_1() {
    let (mock, here) = (Mock::start(|_, reply| reply.refuse(503, "overloaded")), Workspace::new());
    let run = format!(
        "run --url {} --isl 20 --osl 4 --concurrency 2,4 --requests 4 --warmup 0s --out run.arrow",
        mock.url
    );
    assert_contains(&here.exits(1, &run).stdout, "4 × HTTP 503 (overloaded)");
    let rows = here.rows("run.arrow");
    assert_eq!(rows.len(), 1, "the sweep stops");
    assert_eq!(rows[0]["flags"], json!(["no_successes"]));
    assert!(rows[0]["ttft_median"].is_null() && rows[0]["total_tok/sec"].is_null());
}

#[test]
fn a_server_that_freezes_or_a_proxy_that_buffers_does_not_pass_unnoticed() {
    let freezing =
        Mock::start(|request, reply| reply.steady(if request.number < 12 { 20 } else { 5000 }, 2));
    let buffering = Mock::start(|_, reply| reply.steady(50, 0));
    for (mock, status, flag) in [(freezing, 1, "stalled"), (buffering, 0, "bursty_stream")] {
        let here = Workspace::new();
        here.exits(status, &format!("run --url {} --isl 50 --osl 20 --concurrency 4 --duration 1s --warmup 0s --out run.arrow", mock.url));
        // A noisy machine may add that the client was late.
        assert_contains(&here.rows("run.arrow")[0]["flags"].to_string(), flag);
    }
}

#[test]
fn an_interruption_loses_only_the_step_in_flight() {
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let mock = Mock::start(|request, reply| {
            reply.steady(if request.number < 4 { 1 } else { 60_000 }, 1)
        });
        let here = Workspace::new();
        let run = format!(
            "run --url {} --isl 20 --osl 4 --concurrency 1,2 --requests 4 --warmup 0s --out run.arrow",
            mock.url
        );
        let mut process = Process::start_quietly(&mut here.command(&run));
        wait_until("the first step is saved", || here.path("run.arrow").exists());
        assert_eq!(process.stop_with(signal), status);
        let rows = here.rows("run.arrow");
        assert_eq!((rows.len(), figure(&rows[0], "successful_requests")), (1, 4.0));
    }
}

#[test]
fn timed_the_simulator_saturates_and_never_passes_for_an_accelerator() {
    timed(|| {
        let here = Workspace::new();
        let (_simulator, url) = here.simulator("--max-num-seqs 8");
        here.run(&format!(
            "run --url {url} --isl 64 --osl 16 --concurrency 1,8,32 --duration 1500ms --warmup 500ms \
             --accelerator H200 --out run.arrow"
        ));
        let rows = here.rows("run.arrow");
        let column = |name| [0, 1, 2].map(|step| figure(&rows[step], name));
        let ([one, full, queued], itl, ttft) =
            (column("output_tok/sec"), column("itl_median"), column("ttft_median"));
        assert!(full > 4.0 * one && queued < 1.3 * full, "{one} {full} {queued}");
        assert!(itl[1] > itl[0] && ttft[2] > 5.0 * ttft[1], "{itl:?} {ttft:?}");
        assert_eq!(
            (&rows[0]["simulated"], &rows[0]["accelerator"]),
            (&json!(true), &json!("H200 (simulated)"))
        );

        here.run("import run.arrow --set accelerator=H200 --out relabelled.arrow");
        assert_eq!(here.rows("relabelled.arrow")[0]["accelerator"], "H200 (simulated)");
        assert_contains(
            &here.refusal("import run.arrow --set simulated=no --out x.arrow"),
            "stays marked",
        );
    });
}
