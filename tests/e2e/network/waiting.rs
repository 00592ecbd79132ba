//! Servers that are not ready yet.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::stand_in::{StandIn, reply, serve};
use super::{assert_all_succeeded, measure, refusal, run};
use crate::support::{Workspace, assert_contains, free_port};

/// What llama.cpp says while it loads a model.
const LOADING: &str =
    r#"{"error":{"message":"Loading model","type":"unavailable_error","code":503}}"#;
const NO_MODELS: &str = r#"{"object":"list","data":[]}"#;

/// A server that gives this reply to its first few requests.
fn starting(requests: usize, head: &'static str, body: &'static str) -> StandIn {
    let seen = AtomicUsize::new(0);
    StandIn::start(move |request, out| {
        if seen.fetch_add(1, SeqCst) < requests {
            reply(out, head, body)
        } else {
            serve(request, out)
        }
    })
}

#[test]
fn a_server_that_says_it_is_loading_is_waited_for() {
    for (head, body, flags, reason) in [
        ("503 Unavailable", LOADING, "", "HTTP 503 (Loading model). Waiting up to 10m"),
        ("200 OK", NO_MODELS, "", "it lists no model. Waiting up to 10m"),
        ("502 Bad Gateway", "down", " --wait 1m", "HTTP 502 (down). Waiting up to 1m"),
    ] {
        let (server, here) = (starting(2, head, body), Workspace::new());
        let terminal = measure(&here, &(run(&server.url()) + flags), &[]);
        assert_eq!(terminal.matches(reason).count(), 1, "{terminal}");
        assert_all_succeeded(&here);
    }
}

#[test]
fn the_wait_is_bounded_and_then_the_servers_own_words_are_the_error() {
    let (server, here) = (starting(usize::MAX, "503 Unavailable", LOADING), Workspace::new());
    for limit in [" --wait 0s", " --wait 300ms", " --timeout 300ms"] {
        let terminal = refusal(&here, &(run(&server.url()) + limit), &[]);
        assert_contains(terminal.lines().last().unwrap(), "HTTP 503 (Loading model)");
    }
    assert!(!here.path("run.arrow").exists());
}

#[test]
fn a_gateway_that_lists_no_model_is_measured_at_once_under_a_given_name() {
    let server = StandIn::start(|request, out| match &*request.method {
        "GET" => reply(out, "200 OK", NO_MODELS),
        _ => serve(request, out),
    });
    let terminal =
        measure(&Workspace::new(), &(run(&server.url()) + " --model m --timeout 20s"), &[]);
    assert!(!terminal.contains("not ready"), "{terminal}");
}

#[test]
fn a_closed_port_is_waited_for_only_on_request() {
    let (port, here) = (free_port(), Workspace::new());
    let arguments = run(&format!("127.0.0.1:{port}"));
    assert_contains(&here.refusal(&arguments), "pass --wait");

    let mut command = here.command(&(arguments + " --wait 1m"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    let _server = StandIn::start_on(port, serve);
    lines.for_each(drop);
    child.wait().unwrap();
    assert_contains(&first, "it accepts no connection. Waiting up to 1m");
    assert_all_succeeded(&here);
}
