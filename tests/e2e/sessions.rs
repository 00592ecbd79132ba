//! Agents' traffic: each request's own settings, and the sessions of a trace.

use serde_json::{Value, json};

use crate::support::{
    Mock, Request, Workspace, assert_contains, assert_near, figure, flags, milliseconds, timed,
};

fn lines(requests: &[Value]) -> String {
    requests.iter().map(|request| format!("{request}\n")).collect()
}

fn asking(record: &[Request], tokens: u64) -> &Request {
    record.iter().find(|request| request.max_tokens() == tokens).unwrap()
}

#[test]
fn each_request_has_its_own_tools_format_and_sampling() {
    let here = Workspace::new();
    // A format ends the answer long before its cap.
    let mock = Mock::start(|request, reply| match request.body.get("response_format") {
        Some(_) => reply.token().and_then(|()| reply.finish(1)),
        None => reply.steady(5, 1),
    });
    let tools = json!([{ "type": "function", "function": { "name": "look" } }]);
    let requests = [
        json!({ "prompt": "a", "max_tokens": 4, "tools": tools, "temperature": 0.7, "top_p": 0.5 }),
        json!({ "prompt": "b", "max_tokens": 900, "response_format": { "type": "json_object" } }),
        json!({ "prompt": "c", "max_tokens": 6, "model": "gpt-4o" }),
    ];
    here.write("p.jsonl", lines(&requests));
    let output = here.run(&format!(
        r#"run --url {} --prompts p.jsonl --concurrency 1 --requests 3 --warmup 0s --extra-body {{"top_p":1}} --out a.arrow"#,
        mock.url
    ));
    assert_contains(&output.stderr, r#"these fields are not used: "model"."#);
    let record = mock.record();
    let [with_tools, with_format, plain] = [4, 900, 6].map(|tokens| &asking(&record, tokens).body);
    assert_eq!((&with_tools["tools"], &with_tools["temperature"]), (&tools, &json!(0.7)));
    assert_eq!((&with_tools["top_p"], &with_tools["ignore_eos"]), (&json!(1), &json!(true)));
    assert_eq!(with_format["ignore_eos"], Value::Null);
    assert_eq!((&plain["tools"], &plain["model"]), (&Value::Null, &json!("org/model")));
    let row = &here.rows("a.arrow")[0];
    assert!(figure(row, "short_requests") == 0.0 && !flags(row).contains(&"output_length_off"));
}

#[test]
fn timed_a_sessions_turns_follow_its_answers_by_their_delays() {
    timed(|| {
        let (here, mock) = (Workspace::new(), Mock::start(|_, reply| reply.steady(200, 10)));
        let chat =
            json!([{ "role": "system", "content": "s" }, { "role": "user", "content": "whole" }]);
        let requests = [
            json!({ "session_id": "a", "timestamp": 0, "input_length": 50, "output_length": 4 }),
            json!({ "session_id": 7, "timestamp": 200, "prompt": "first", "output_length": 7 }),
            json!({ "session_id": "a", "delay": 1000, "input_length": 20, "output_length": 5 }),
            json!({ "session_id": 7, "timestamp": 300, "prompt": "too early", "output_length": 8 }),
            json!({ "session_id": "a", "delay": 1600, "messages": chat, "output_length": 6 }),
            json!({ "session_id": 7, "timestamp": 3200, "prompt": "on time", "output_length": 9 }),
        ];
        here.write("t.jsonl", lines(&requests));
        here.run(&format!("run --url {} --trace t.jsonl --speed 2 --out a.arrow", mock.url));
        let record = mock.record();
        let turn = |tokens| asking(&record, tokens);
        let wait = |before, after| {
            milliseconds(*turn(before).tokens_sent.last().unwrap(), turn(after).received)
        };
        assert_near("the first delay", wait(4, 5), 500.0, 0.02);
        assert_near("the second delay", wait(5, 6), 800.0, 0.02);
        assert!((0.0..10.0).contains(&wait(7, 8)));
        assert_near(
            "a turn's own time",
            milliseconds(turn(4).received, turn(9).received),
            1600.0,
            0.02,
        );

        let messages = |tokens| turn(tokens).body["messages"].as_array().unwrap();
        assert_eq!([4, 5, 6, 7, 8, 9].map(|tokens| messages(tokens).len()), [1, 3, 2, 1, 3, 5]);
        assert_eq!(messages(5)[1]["content"], " word".repeat(4));
        assert_eq!(turn(5).prompt_tokens(), 50 + 4 + 20);
        let row = &here.rows("a.arrow")[0];
        assert_eq!((figure(row, "successful_requests"), figure(row, "turns")), (6.0, 3.0));
        assert_near("TTFT", figure(row, "ttft_median"), 200.0, 0.02);
    });
}

#[test]
fn a_count_of_requests_cuts_sessions_and_a_bad_delay_is_refused() {
    let (here, mock) = (Workspace::new(), Mock::start(|_, reply| reply.steady(1, 1)));
    let trace = |delay: &str| {
        format!(
            "session_id,timestamp_ms,delay_ms,isl,osl\na,0,,20,4\nb,10,,20,5\na,,{delay},20,6\nb,,900,20,7\n"
        )
    };
    let run = format!("run --url {} --trace t.csv --requests 3 --out a.arrow", mock.url);
    here.write("t.csv", trace("soon"));
    assert_contains(&here.refusal(&run), r#"line 4: delay_ms is "soon""#);
    here.write("t.csv", trace("50"));
    here.run(&run);
    let mut lengths = Vec::from_iter(mock.record().iter().map(Request::max_tokens));
    lengths.sort_unstable();
    assert_eq!(lengths, [4, 5, 6]);
}
