//! A step that was not steady says so, and the default warm-up lasts until it is.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Mock, Workspace, assert_contains, assert_near, figure, flags, timed};

/// A server whose wait for each token depends on the seconds since its first request.
fn paced(wait: fn(f64) -> Duration) -> Mock {
    let first_request = OnceLock::new();
    Mock::start(move |request, reply| {
        let start = *first_request.get_or_init(Instant::now);
        for _ in 0..request.max_tokens() {
            std::thread::sleep(wait(start.elapsed().as_secs_f64()));
            reply.token()?;
        }
        reply.finish(request.max_tokens())
    })
}

fn unsteady_flags(row: &Value) -> Vec<&str> {
    let is_about_steadiness = |flag: &&str| ["freeze", "drift", "short_warmup"].contains(flag);
    flags(row).into_iter().filter(is_about_steadiness).collect()
}

#[test]
fn timed_a_freeze_and_a_drift_are_named_and_a_frozen_baseline_proves_no_improvement() {
    timed(|| {
        let here = Workspace::new();
        let measure = |label: &str, mock: Mock| {
            here.run(&format!(
                "run --url {} --isl 20 --osl 20 --concurrency 4 --warmup 1s --duration 5s \
                 --label {label} --out run.arrow --append",
                mock.url
            ));
            here.rows("run.arrow").pop().unwrap()
        };
        let frozen = measure(
            "frozen",
            paced(|at| {
                Duration::from_secs_f64(if (2.5..4.5).contains(&at) { 4.5 - at } else { 0.02 })
            }),
        );
        assert_eq!(unsteady_flags(&frozen), ["freeze"]);
        assert_near("time frozen", figure(&frozen, "frozen_s"), 2.0, 0.15);
        let drifting = measure("drifting", paced(|at| Duration::from_secs_f64(0.008 + 0.002 * at)));
        assert_eq!(unsteady_flags(&drifting), ["drift"]);
        let slower = measure("slower", paced(|_| Duration::from_millis(22)));
        assert_eq!(unsteady_flags(&slower), [""; 0]);

        let compared = here.run("compare run.arrow --baseline frozen --candidate slower").stdout;
        assert_contains(&compared, "The server froze for");
        let compared = here.run("compare run.arrow --baseline slower --candidate drifting").stdout;
        assert_contains(&compared, "The time per token drifted up");
    });
}

#[test]
fn timed_the_default_warmup_outlasts_long_requests_and_a_short_one_is_flagged() {
    timed(|| {
        // The simulator's costs: a pass of 6 ms and 0.25 ms a request, and 0.025 ms a prompt token.
        let request_s = 500.0 * (0.006 + 54.0 * 0.000_25) + 54.0 * 2000.0 * 0.000_025;
        let here = Workspace::new();
        let (_server, url) = here.simulator("");
        let measure = |more: &str| {
            here.run(&format!(
                "run --url {url} --isl 2000 --osl 500 --concurrency 54 --duration 8s --out run.arrow \
                 --overwrite {more}"
            ));
            here.rows("run.arrow").remove(0)
        };
        let row = measure("");
        assert_near("throughput", figure(&row, "output_tok/sec"), 54.0 * 500.0 / request_s, 0.02);
        assert_near("request rate", figure(&row, "measured rps"), 54.0 / request_s, 0.12);
        assert_eq!(
            (figure(&row, "output_token_count_mean"), unsteady_flags(&row)),
            (500.0, vec![])
        );
        assert_eq!(row["warmup_until_steady"], true);

        assert_eq!(unsteady_flags(&measure("--warmup 10s")), ["short_warmup"]);
    });
}

#[test]
fn the_default_warmup_of_arrivals_still_counts_exactly_the_requests_asked_for() {
    let (here, mock) = (Workspace::new(), Mock::start(|_, reply| reply.steady(50, 10)));
    here.run(&format!(
        "run --url {} --isl 20 --osl 10 --rate 5 --requests 6 --out run.arrow",
        mock.url
    ));
    let row = &here.rows("run.arrow")[0];
    assert_eq!((figure(row, "successful_requests"), figure(row, "warmup_s")), (6.0, 10.0));
}

#[test]
fn the_drain_of_a_fixed_number_of_requests_is_not_blamed_on_the_client() {
    let (here, mock) = (Workspace::new(), Mock::start(|_, reply| reply.steady(50, 10)));
    let said = here.run(&format!(
        "run --url {} --isl 20 --osl 10 --concurrency 6 --requests 8 --warmup 0s --out run.arrow",
        mock.url
    ));
    assert_contains(&said.stdout, "Give a warm-up, which holds the load to the end");
    assert!(!said.stdout.contains("the client can hold"), "{}", said.stdout);
}
