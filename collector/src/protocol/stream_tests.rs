use super::*;

const ROLE: &str = r#"{"choices":[{"delta":{"role":"assistant","content":""}}]}"#;
const TOKEN: &str = r#"{"choices":[{"delta":{"content":"a"},"finish_reason":null}],"usage":null}"#;
const FINISH: &str = r#"{"choices":[{"delta":{},"finish_reason":"length"}]}"#;
const DONE: &str = "[DONE]";

/// Plays events at the given milliseconds after the request was sent.
fn play(events: &[(u64, &str)]) -> RequestRecord {
    play_asking(2, events)
}

fn play_asking(output_tokens: u32, events: &[(u64, &str)]) -> RequestRecord {
    let clock = StepClock::new(Duration::ZERO..crate::protocol::OPEN_END, Duration::from_secs(9));
    let start = clock.start;
    let mut reader = StreamReader::new(
        StreamFormat::COMPLETIONS,
        &clock,
        start,
        Wanted { output_tokens, ..Wanted::default() },
    );
    reader.head(Head { status: 200, ..Head::default() });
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
fn the_largest_count_in_a_first_chunk_overflows_nothing() {
    let first = r#"{"choices":[{"text":"a"}],"usage":{"completion_tokens":4294967295}}"#;
    let record = play(&[(10, first), (20, TOKEN), (30, FINISH), (30, DONE)]);
    assert_eq!((record.tokens(), record.silent_from), (u32::MAX, None));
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

/// An event every 10 ms from `from_ms` on, then the finish reason and this usage at `end_ms`.
fn play_paced(from_ms: u64, events: &[String], end_ms: u64, usage: &str) -> RequestRecord {
    let usage = format!(r#"{{"choices":[],"usage":{{"prompt_tokens":7,{usage}}}}}"#);
    let paced = (from_ms..).step_by(10).zip(events.iter().map(String::as_str));
    let ending = [FINISH, &usage, DONE].map(|event| (end_ms, event));
    play_asking(200, &Vec::from_iter([(1, ROLE)].into_iter().chain(paced).chain(ending)))
}

fn chunks(text: &str, count: usize) -> Vec<String> {
    vec![format!(r#"{{"choices":[{{"delta":{{"content":"{text}"}}}}]}}"#); count]
}

/// With running usage, in which only the first `with_text` tokens have any.
fn counted_chunks(with_text: usize, count: usize) -> Vec<String> {
    let chunk = |so_far| {
        let text = if so_far <= with_text { " word" } else { "" };
        let usage = format!(r#""usage":{{"completion_tokens":{so_far}}}"#);
        format!(r#"{{"choices":[{{"delta":{{"content":"{text}"}}}}],{usage}}}"#)
    };
    (1..=count).map(chunk).collect()
}

#[test]
fn tokens_without_text_are_timed_however_they_come() {
    for (how, events) in [
        ("empty and counted", counted_chunks(30, 100)),
        ("all empty and counted", counted_chunks(0, 100)),
        ("not sent after counted ones", counted_chunks(30, 30)),
        ("empty", [chunks(" word", 30), chunks("", 70)].concat()),
        ("all empty", chunks("", 100)),
        ("not sent", chunks(" word", 30)),
    ] {
        // Also behind a queue, which is long enough for the missing tokens to have come first.
        for ttft in [50, 5000] {
            let record = play_paced(ttft, &events, ttft + 990, r#""completion_tokens":100"#);
            let figures = (record.ttft_ms(), record.itl_ms(), record.tokens());
            assert_eq!(figures, (Some(ttft as f64), Some(10.0), 100), "{how}");
        }
    }
}

#[test]
fn hidden_reasoning_is_left_out_of_itl_wherever_it_is_counted() {
    for usage in [
        r#""completion_tokens":200,"completion_tokens_details":{"reasoning_tokens":160}"#,
        r#""completion_tokens":200,"reasoning_tokens":160"#,
        r#""completion_tokens":40,"total_tokens":207,"completion_tokens_details":{"reasoning_tokens":160}"#,
        r#""completion_tokens":40,"completion_tokens_details":{"reasoning_tokens":160}"#,
        r#""completion_tokens":40,"total_tokens":207"#,
        r#""completion_tokens":200"#,
    ] {
        let record = play_paced(1650, &chunks(" word", 40), 2040, usage);
        let figures = (record.tokens(), record.first_chunk_tokens, record.itl_ms());
        assert_eq!(figures, (200, Some(161), Some(10.0)), "{usage}");
    }
}

#[test]
fn a_reply_that_is_all_hidden_reasoning_has_its_tokens_and_no_itl() {
    let usage = r#""completion_tokens":200,"completion_tokens_details":{"reasoning_tokens":200}"#;
    let record = play_paced(0, &[], 2000, usage);
    assert_eq!((record.first_chunk_tokens, record.itl_ms()), (Some(200), None));
    assert_eq!((record.ttft_ms(), record.tpot_ms()), (Some(2000.0), Some(10.0)));
}

#[test]
fn tokens_that_were_streamed_are_not_taken_for_hidden_ones() {
    let reasoning = r#""completion_tokens":40,"completion_tokens_details":{"reasoning_tokens":30}"#;
    for (how, text, usage) in [
        ("five to a chunk", " one two three four five", r#""completion_tokens":200"#),
        ("bytes of rare characters", "🦀", r#""completion_tokens":120"#),
        ("reasoning inside the answer", " word", reasoning),
    ] {
        let record = play_paced(9000, &chunks(text, 40), 9390, usage);
        assert_eq!(record.first_chunk_tokens, None, "{how}");
    }
}

#[test]
fn an_empty_chunk_that_keeps_a_connection_alive_is_no_first_token() {
    let events = [chunks("", 1), chunks(" word", 9)].concat();
    assert_eq!(play_paced(10, &events, 110, r#""completion_tokens":10"#).ttft_ms(), Some(20.0));
}

#[test]
fn hidden_tokens_that_usage_does_not_itemise_leave_itl_true() {
    for (how, from_ms, events, tokens) in [
        ("an empty chunk each", 50, [chunks("", 30), chunks(" word", 20)].concat(), 50),
        ("a few empty chunks", 50, [chunks("", 3), chunks(" word", 20)].concat(), 23),
        ("no chunks, and long words", 1550, chunks(" word", 250), 400),
        ("no chunks, and a fifth of all", 450, chunks(" word", 160), 200),
    ] {
        let end_ms = from_ms + 10 * (events.len() as u64 - 1);
        let usage = format!(r#""completion_tokens":{tokens}"#);
        assert_eq!(play_paced(from_ms, &events, end_ms, &usage).itl_ms(), Some(10.0), "{how}");
    }
}

#[test]
fn a_finish_reason_that_comes_late_is_not_taken_for_generation() {
    for (how, text, tokens, itl_ms) in [
        ("two tokens to a chunk", " one two", 100, 490.0 / 99.0),
        ("a last token without text", " word", 51, 10.0),
    ] {
        let usage = format!(r#""completion_tokens":{tokens}"#);
        let record = play_paced(50, &chunks(text, 50), 1040, &usage);
        assert!((record.itl_ms().unwrap() - itl_ms).abs() < 1e-6, "{how}: {:?}", record.itl_ms());
    }
}

#[test]
fn a_reply_in_one_chunk_has_no_itl() {
    for (text, end_ms) in [("x".repeat(120), 1001), (" word".repeat(80), 1500)] {
        let record = play_paced(1000, &chunks(&text, 1), end_ms, r#""completion_tokens":100"#);
        assert_eq!((record.first_chunk_tokens, record.itl_ms()), (Some(100), None), "{text}");
    }
    let one_word = play_paced(50, &chunks(" word", 1), 1040, r#""completion_tokens":100"#);
    assert_eq!(one_word.itl_ms(), Some(10.0));
}
