//! Every generated token has a time, whether or not it carries text.

use std::io;

use serde_json::{Value, json};

use crate::support::{Mock, Reply, Workspace, assert_contains, assert_near, figure, flags, timed};

const TTFT_MS: u64 = 50;
const ITL_MS: u64 = 10;
const TOKENS: u64 = 100;

fn due(token: u64) -> u64 {
    TTFT_MS + (token - 1) * ITL_MS
}

fn counted(reply: &mut Reply, text: &str, so_far: u64) -> io::Result<()> {
    let usage = json!({ "completion_tokens": so_far });
    reply
        .at(due(so_far))
        .event(json!({ "choices": [{ "delta": { "content": text } }], "usage": usage }))
}

/// Both edges of the window fall in the middle of a request, on either side of its 30th token.
fn measure(here: &Workspace, mock: &Mock, label: &str) -> Value {
    here.run(&format!(
        "run --url {} --isl 20 --osl {TOKENS} --concurrency 1 --warmup 1200ms --duration 2700ms \
         --label {label} --out run.arrow --append",
        mock.url
    ));
    let row = here.rows("run.arrow").pop().unwrap();
    let throughput = 1000.0 * TOKENS as f64 / due(TOKENS) as f64;
    assert_near(&format!("{label}: throughput"), figure(&row, "output_tok/sec"), throughput, 0.05);
    row
}

#[test]
fn timed_a_server_whose_tokens_have_no_text_is_no_faster_than_one_whose_tokens_have() {
    timed(|| {
        let here = Workspace::new();
        for (label, with_text, sent) in [
            ("text", TOKENS, TOKENS),
            ("empty", 30, TOKENS),
            ("all-empty", 0, TOKENS),
            ("unsent", 30, 30),
        ] {
            let mock = Mock::start(move |_, reply| {
                let text = |token| if token <= with_text { " word" } else { "" };
                (1..=sent).try_for_each(|token| counted(reply, text(token), token))?;
                reply.at(due(TOKENS)).finish(TOKENS)
            });
            let row = measure(&here, &mock, label);
            assert_near(&format!("{label}: ITL"), figure(&row, "itl_median"), ITL_MS as f64, 0.03);
            assert!(
                flags(&row).iter().all(|flag| ["thin_tail", "client_bound"].contains(flag)),
                "{row}"
            );
        }
        let compared =
            here.run("compare run.arrow --baseline text --candidate unsent --json").stdout;
        assert_ne!(serde_json::from_str::<Value>(&compared).unwrap()["verdict"], "improvement");
    });
}

#[test]
fn timed_hidden_reasoning_leaves_itl_true_and_the_row_says_that_ttft_includes_it() {
    timed(|| {
        for (hidden, itl) in [(80, Some(ITL_MS as f64)), (TOKENS, None)] {
            let mock = Mock::start(move |request, reply| {
                (hidden + 1..=TOKENS).try_for_each(|token| reply.at(due(token)).token())?;
                reply.at(due(TOKENS)).event(json!({
                    "choices": [{ "finish_reason": "length" }],
                    "usage": {
                        "prompt_tokens": request.prompt_tokens(),
                        "completion_tokens": TOKENS,
                        "completion_tokens_details": { "reasoning_tokens": hidden },
                    },
                }))?;
                reply.done()
            });
            let row = measure(&Workspace::new(), &mock, "reasoner");
            match itl {
                Some(itl) => assert_near("ITL", figure(&row, "itl_median"), itl, 0.1),
                None => assert_eq!(row["itl_median"], Value::Null),
            }
            assert!(flags(&row).contains(&"hidden_tokens"), "{row}");
        }
    });
}

#[test]
fn a_server_that_refuses_short_outputs_is_measured_with_every_option() {
    let mock = Mock::start_with(
        |server| server.scripts_trials = true,
        |request, reply| match request.max_tokens() {
            ..16 => reply.refuse(400, "Invalid 'max_output_tokens': expected a value >= 16"),
            _ => reply.steady(2, 1),
        },
    );
    let here = Workspace::new();
    here.run(&format!(
        "run --url {} --isl 50 --osl 20 --concurrency 1 --requests 2 --warmup 0s --out run.arrow",
        mock.url
    ));
    assert_eq!(figure(&here.rows("run.arrow")[0], "prompt_token_count_mean"), 50.0);
    assert_eq!(mock.record().pop().unwrap().body["ignore_eos"], true);
}

#[test]
fn requests_that_fail_past_the_end_of_a_turn_get_their_remedy() {
    // The message is vLLM's, for gpt-oss: https://github.com/vllm-project/vllm/issues/50690
    let mock = Mock::start(|request, reply| {
        if !request.path.contains("chat") {
            return reply.steady(2, 1);
        }
        reply.token()?;
        let message = "Unexpected token 200002 while expecting start token 200006";
        reply.event(json!({ "error": { "message": message, "code": 500 } }))?;
        reply.done()
    });
    let here = Workspace::new();
    let run = format!(
        "run --url {} --isl 50 --osl 20 --concurrency 1 --requests 2 --warmup 0s --out run.arrow --overwrite",
        mock.url
    );
    assert_contains(&here.exits(1, &run).stdout, "Pass --endpoint completions");
    here.run(&format!("{run} --endpoint completions"));
}
