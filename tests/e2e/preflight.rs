//! What `servescope run` finds out, and refuses, before it applies any load.

use std::io;

use serde_json::json;

use crate::support::{Mock, Reply, Request, Workspace, assert_contains, figure, free_port};

fn quick(_: &Request, reply: &mut Reply) -> io::Result<()> {
    reply.steady(5, 2)
}

fn run(url: &str) -> String {
    format!(
        "run --url {url} --isl 50 --osl 4 --concurrency 1 --requests 2 --warmup 0s --out run.arrow"
    )
}

#[test]
fn https_and_an_api_key_work_and_the_key_is_never_shown() {
    const KEY: &str = "sk-right-secret";
    let mock =
        Mock::start_with(|server| (server.uses_tls, server.api_key) = (true, Some(KEY)), quick);
    let here = Workspace::new();
    here.write("ca.pem", &mock.certificate);
    let trusting = format!("{} --ca-cert ca.pem", run(&mock.url));
    assert_contains(&here.refusal(&run(&mock.url)), "--ca-cert");
    assert_contains(&here.refusal(&trusting), "Put the API key in SERVESCOPE_API_KEY");

    let wrong = Workspace::output(here.command(&trusting).env("OPENAI_API_KEY", "sk-wrong-secret"));
    assert_contains(&wrong.stderr, "HTTP 401 (incorrect API key ***). Check the API key");

    let right = Workspace::output(here.command(&trusting).env("SERVESCOPE_API_KEY", KEY));
    assert_eq!(figure(&here.rows("run.arrow")[0], "successful_requests"), 2.0);
    let file = String::from_utf8_lossy(&here.read("run.arrow")).into_owned();
    assert!(![right.stdout, right.stderr, file].concat().contains(KEY));
}

#[test]
fn a_wrong_address_length_or_model_is_named_and_nothing_is_written() {
    let here = Workspace::new();
    assert_contains(
        &here.refusal(&run(&format!("127.0.0.1:{}", free_port()))),
        "cannot connect to http://127.0.0.1",
    );

    let mock = Mock::start_with(
        |server| server.scripts_trials = true,
        |_, reply| reply.refuse(404, "no such model"),
    );
    let too_long = run(&mock.url).replace("--isl 50", "--isl 8190");
    assert_contains(
        &here.refusal(&too_long),
        "is 8194 tokens, and the server's context holds 8192",
    );
    let misspelt = here.refusal(&format!("{} --model org/modle", run(&mock.url)));
    assert_contains(&misspelt, "Nearest: org/model");
    assert_contains(&misspelt, "HTTP 404 (no such model)");
    assert!(!here.path("run.arrow").exists());
}

#[test]
fn a_field_that_a_strict_server_rejects_is_left_out() {
    let mock = Mock::start_with(
        |server| server.scripts_trials = true,
        |request, reply| match (request.body.get("ignore_eos"), request.body.get("max_tokens")) {
            (Some(_), _) => reply.refuse(400, "unknown argument"),
            (_, Some(_)) => reply.refuse(400, "use max_completion_tokens instead"),
            _ => quick(request, reply),
        },
    );
    let here = Workspace::new();
    assert_contains(&here.run(&run(&mock.url)).stderr, "does not take ignore_eos");
    let row = &here.rows("run.arrow")[0];
    assert_eq!(
        (figure(row, "errored_requests"), figure(row, "prompt_token_count_mean")),
        (0.0, 50.0)
    );
}

/// These need a GPU, so `recorded_servers.rs` has no recording of them.
#[test]
fn tensorrt_llm_and_tgi_are_recognised_by_routes_that_only_read() {
    let tensorrt = json!({ "version": "1.2", "api_key": "leaked-secret" });
    let tgi = json!({ "router": "r", "version": "3.3" });
    for (owner, route, reply, backend, version) in [
        ("tensorrt_llm", "/version", tensorrt, json!("tensorrt-llm"), json!("TensorRT-LLM-1.2")),
        ("org", "/info", tgi, json!("tgi"), json!("TGI-3.3")),
        ("someone", "/health", json!({}), json!(null), json!(null)),
    ] {
        let models = json!({ "data": [{ "id": "m", "owned_by": owner }] });
        let mock = Mock::start_with(
            |server| server.routes = [("/v1/models", models), (route, reply)].into(),
            quick,
        );
        let here = Workspace::new();
        here.run(&run(&mock.url));
        let row = &here.rows("run.arrow")[0];
        assert_eq!((&row["backend"], &row["version"]), (&backend, &version));
        assert!(!row.to_string().contains("leaked-secret"));
        let harmless = [
            "/v1/models",
            "/version",
            "/info",
            "/api/version",
            if owner == "tensorrt_llm" { "/prometheus/metrics" } else { "/metrics" },
        ];
        assert!(
            mock.probes().iter().all(|path| harmless.contains(&&**path)),
            "{:?}",
            mock.probes()
        );
    }
}

#[test]
fn a_refusal_gets_the_remedy_for_its_own_cause() {
    // The first message is LiteLLM's for a wrong key.
    for (message, remedy) in [
        ("No connected db.", "Put the API key in SERVESCOPE_API_KEY"),
        ("This model's maximum context length is 32 tokens", "Check that --isl fits"),
        ("the tokenizer defines no chat template", "Try --endpoint completions"),
        ("Invalid model name passed in", "Check --model"),
    ] {
        let mock = Mock::start_with(
            |server| server.scripts_trials = true,
            move |_, reply| reply.refuse(400, message),
        );
        assert_contains(&Workspace::new().refusal(&run(&mock.url)), remedy);
    }
}
