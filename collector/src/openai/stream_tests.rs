use super::*;

const ROLE: &str = r#"{"choices":[{"delta":{"role":"assistant","content":""}}]}"#;
const TOKEN: &str = r#"{"choices":[{"delta":{"content":"a"},"finish_reason":null}],"usage":null}"#;
const FINISH: &str = r#"{"choices":[{"delta":{},"finish_reason":"length"}]}"#;
const DONE: &str = "[DONE]";

/// Plays events at the given milliseconds after the request was sent.
fn play(events: &[(u64, &str)]) -> RequestRecord {
    let clock = StepClock::new(Duration::ZERO..crate::openai::OPEN_END, Duration::from_secs(9));
    let start = clock.start;
    let mut reader =
        StreamReader::new(&clock, start, Wanted { output_tokens: 2, ..Wanted::default() });
    reader.head(Head { status: 200, server: None });
    let mut now = start;
    let exchange = events.iter().try_for_each(|(millis, data)| {
        now = start + Duration::from_millis(*millis);
        reader.body(format!("data: {data}\n\n").as_bytes(), now).map(drop)
    });
    reader.finish(Some(exchange), now).0
}

#[test]
fn a_role_chunk_is_no_token() {
    let record = play(&[(5, ROLE), (200, TOKEN), (210, TOKEN), (211, FINISH), (215, DONE)]);
    assert!(record.succeeded());
    assert_eq!((record.ttft_ms(), record.itl_ms()), (Some(200.0), Some(10.0)));
    assert_eq!(record.latency_s(), 0.215);
}

#[test]
fn reasoning_tool_calls_and_completion_text_are_tokens() {
    for choice in [
        r#""delta":{"reasoning":"a"}"#,
        r#""delta":{"content":null,"reasoning_content":"a"}"#,
        r#""delta":{"tool_calls":[{"function":{"arguments":"{"}}]}"#,
        r#""text":"a","finish_reason":"""#,
    ] {
        let first = format!(r#"{{"choices":[{{{choice}}}]}}"#);
        let record = play(&[(100, &first), (300, TOKEN), (300, DONE)]);
        assert_eq!((record.ttft_ms(), record.tokens()), (Some(100.0), 2), "{choice}");
    }
}

#[test]
fn tokens_are_counted_by_usage_not_by_chunks() {
    let usage = r#"{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":3}}}"#;
    let record = play(&[(100, TOKEN), (140, TOKEN), (180, TOKEN), (180, usage), (180, DONE)]);
    assert_eq!((record.tokens(), record.itl_ms()), (9, Some(10.0)));
    assert_eq!((record.prompt_tokens, record.cached_tokens), (Some(7), Some(3)));
}

#[test]
fn only_a_stream_that_ends_normally_succeeds() {
    let abort = r#"{"choices":[{"delta":{},"finish_reason":"abort"}]}"#;
    for (ending, failure) in [
        (&[FINISH][..], None),
        (
            &[r#"{"error":{"message":"out of memory"}}"#, DONE],
            Some("error in the stream (out of memory)"),
        ),
        (
            &[r#"{"object":"error","message":"no room"}"#, DONE],
            Some("error in the stream (no room)"),
        ),
        (&[abort, DONE], Some("error in the stream (finish reason abort)")),
        (&[ROLE], Some("stream cut (it ended with neither a finish reason nor [DONE])")),
    ] {
        let events: Vec<_> = [TOKEN].iter().chain(ending).map(|data| (10, *data)).collect();
        assert_eq!(play(&events).failure().map(ToString::to_string).as_deref(), failure);
    }
    assert_eq!(play(&[(1, ROLE), (1, DONE)]).failure().unwrap().cause, Cause::Protocol);
    assert_eq!(play(&[(1, "<html>")]).failure().unwrap().cause, Cause::Protocol);
}

#[test]
fn an_endless_body_hits_a_limit() {
    let padding = format!(r#"{{"id":"{}"}}"#, "x".repeat(1 << 20));
    for (event, count, limit) in [(TOKEN, 10_021, "far past the length"), (&*padding, 65, "64 MiB")]
    {
        let record = play(&vec![(1, event); count]);
        assert!(record.failure().unwrap().message.contains(limit), "{:?}", record.outcome);
    }
}
