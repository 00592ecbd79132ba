//! Runs that spend no more time than their answer needs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Mock, Workspace, assert_contains, assert_near, figure, timed};

fn column(rows: &[Value], name: &str) -> Vec<f64> {
    rows.iter().map(|row| figure(row, name)).collect()
}

/// Its first token takes 20 ms up to ten requests at once, and 200 ms beyond.
fn with_a_cliff() -> Mock {
    let open = AtomicU64::new(0);
    Mock::start(move |_, reply| {
        let is_crowded = open.fetch_add(1, SeqCst) >= 10;
        let first = reply.at(if is_crowded { 200 } else { 20 }).token().map(|()| reply.at(220));
        open.fetch_sub(1, SeqCst);
        first?.token().and_then(|()| reply.finish(2))
    })
}

#[test]
fn timed_a_search_finds_the_highest_load_within_the_limits_and_its_goodput() {
    timed(|| {
        let (mock, here) = (with_a_cliff(), Workspace::new());
        let run = format!(
            "run --url {} --isl 20 --osl 2 --duration 1s --warmup 600ms --out run.arrow --overwrite",
            mock.url
        );
        let output = here.run(&format!("{run} --slo ttft_p99<=150ms --repeat 2"));
        assert_contains(&output.stdout, "Highest load with TTFT p99 ≤ 150 ms: concurrency 10");
        assert_contains(
            &output.stdout,
            "At concurrency 11: The limit is TTFT p99 ≤ 150 ms, and it was 20",
        );
        let rows = here.rows("run.arrow");
        // Which loads the model tries on the way depends on the times that were measured.
        let loads = column(&rows, "concurrency");
        assert!(
            loads.starts_with(&[1.0, 4.0]) && loads.ends_with(&[10.0]) && loads.len() <= 10,
            "{loads:?}"
        );
        let last = rows.last().unwrap();
        assert_eq!(
            (&last["slo_goodput_rps"], figure(last, "slo_attainment_percent")),
            (&last["measured rps"], 100.0)
        );
        assert!(figure(&rows[2], "slo_goodput_tok/sec") < 0.8 * figure(&rows[2], "output_tok/sec"));

        let none = here.exits(1, &format!("{run} --slo ttft_median<=5ms --concurrency 4"));
        assert_contains(&none.stdout, "No load meets TTFT median ≤ 5 ms.\n  At concurrency 1:");
    });
}

#[test]
fn timed_a_sweep_can_skip_the_loads_above_saturation() {
    timed(|| {
        let turn = Mutex::new(());
        let mock = Mock::start(move |_, reply| {
            let _one_at_a_time = turn.lock();
            std::thread::sleep(Duration::from_millis(25));
            reply.steady(0, 0)
        });
        let here = Workspace::new();
        let run = format!(
            "run --url {} --isl 20 --osl 2 --requests 40 --warmup 0s --out run.arrow --overwrite",
            mock.url
        );
        let stopped = here.run(&format!("{run} --concurrency 2,4,8,1 --until-saturated"));
        assert_contains(
            &stopped.stderr,
            "Skipping concurrency 8: the server was saturated at concurrency 4",
        );
        assert_eq!(column(&here.rows("run.arrow"), "concurrency"), [2.0, 4.0, 1.0]);
        assert_contains(
            &here.run(&format!("{run} --concurrency 2,4,8")).stderr,
            "--until-saturated skips",
        );
        assert_eq!(here.rows("run.arrow").len(), 3);
    });
}

#[test]
fn timed_a_steady_step_ends_early_and_a_noisy_one_does_not() {
    timed(|| {
        let steady = Mock::start(|_, reply| reply.steady(60, 20));
        let noisy = Mock::start(|request, reply| reply.steady(20 + request.number as u64 * 2, 20));
        for (mock, is_early) in [(steady, true), (noisy, false)] {
            let here = Workspace::new();
            here.run(&format!(
                "run --url {} --isl 20 --osl 3 --concurrency 4 --duration 6s --warmup 200ms --until-within 5% --out run.arrow",
                mock.url
            ));
            let row = &here.rows("run.arrow")[0];
            assert_eq!(figure(row, "duration_s") < 6.0, is_early);
            assert_contains(row["method"].as_str().unwrap(), "until ±5%");
            if is_early {
                assert_near("throughput", figure(row, "output_tok/sec"), 120.0, 0.1);
            }
        }
    });
}

#[test]
fn a_step_in_which_everything_is_refused_is_not_run_to_its_end() {
    let (mock, here, start) =
        (Mock::start(|_, reply| reply.refuse(400, "too long")), Workspace::new(), Instant::now());
    here.exits(1, &format!("run --url {} --isl 20 --osl 2 --concurrency 2,4 --duration 2m --warmup 0s --out run.arrow", mock.url));
    assert!(start.elapsed() < Duration::from_secs(60));
    assert!(figure(&here.rows("run.arrow")[0], "duration_s") < 60.0);
}

#[test]
fn timed_after_a_warm_up_the_load_is_held_until_the_last_counted_request_ends() {
    timed(|| {
        let (mock, here) = (Mock::start(|_, reply| reply.steady(20, 20)), Workspace::new());
        let run = format!(
            "run --url {} --isl 20 --osl 20 --concurrency 8 --requests 9 --out run.arrow --overwrite",
            mock.url
        );
        here.run(&format!("{run} --warmup 800ms"));
        let row = &here.rows("run.arrow")[0];
        assert_eq!(
            (figure(row, "successful_requests"), figure(row, "incomplete_requests")),
            (9.0, 0.0)
        );
        assert_near("throughput", figure(row, "output_tok/sec"), 400.0, 0.05);
        assert_contains(
            &here.run(&format!("{run} --warmup 0s")).stdout,
            "Measured concurrency was 4.",
        );
    });
}
