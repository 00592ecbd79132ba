//! Whole responses, well formed and damaged, from the socket's bytes to the request's record.
//! `PROPTEST_CASES=1000000` makes a fuzzing run of it.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use servescope_results::measure::{Cause, Failure, RequestRecord};

use super::stream::StreamReader;
use super::{OPEN_END, StepClock, Wanted};
use crate::net::{Part, Progress, Receiver, ResponseDecoder};

/// What servers send in mid-stream, and the answer's text in it, if it holds a token.
const EVENTS: [(&str, Option<&str>); 9] = [
    (r#"data: {"choices":[{"delta":{"role":"assistant","content":""}}]}"#, None),
    (r#"data: {"choices":[{"delta":{"content":"é🦀"}}],"usage":null}"#, Some("é🦀")),
    (r#"data:{"choices":[{"text":"\n\"[DONE]\"","finish_reason":""}]}"#, Some("\n\"[DONE]\"")),
    (r#"data: {"choices":[{"delta":{"content":null,"reasoning":"hm"}}]}"#, Some("")),
    (r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0}]}}]}"#, Some("")),
    (r#"data: {"choices":[],"usage":{"prompt_tokens":5}}"#, None),
    (r#"data: {"choices":[{"delta":{}}]}"#, None),
    (": keep-alive", None),
    ("event: ping", None),
];
const DONE: &str = "data: [DONE]";

/// A response and the tokens in it. HTTP's chunks fall anywhere among its events.
fn responses() -> impl Strategy<Value = (Vec<u8>, Vec<&'static str>)> {
    let events = prop::collection::vec(select(&EVENTS[..]), 0..12);
    (events, select(&["\n\n", "\r\n\r\n", "\r\r"][..]), 1..300_usize).prop_map(
        |(events, end, size)| {
            let lines = events.iter().map(|(event, _)| *event).chain([DONE]);
            let body: String = lines.flat_map(|line| [line, end]).collect();
            let mut response = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".to_vec();
            for chunk in body.as_bytes().chunks(size).chain([&[][..]]) {
                response
                    .extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
            }
            (response, events.iter().filter_map(|(_, text)| *text).collect())
        },
    )
}

fn read<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> (RequestRecord, String) {
    let clock = StepClock::new(Duration::ZERO..OPEN_END, Duration::from_secs(9));
    let wanted = Wanted { output_tokens: 9, gaps: true, answer: true, inputs: 0 };
    let mut reader =
        StreamReader::new(super::stream::StreamFormat::COMPLETIONS, &clock, clock.start, wanted);
    let mut decoder = ResponseDecoder::default();
    let feed = || {
        for mut bytes in reads {
            while let Some(part) = decoder.next(&mut bytes)? {
                match part {
                    Part::Head(head) => reader.head(head),
                    Part::Body(body) if reader.body(body, clock.start)? == Progress::Finished => {
                        return Ok(());
                    }
                    Part::Body(_) => {}
                }
            }
        }
        let is_whole = decoder.is_complete() || decoder.ends_at_close();
        if is_whole { Ok(()) } else { Err(Failure::new(Cause::Cut, "")) }
    };
    let exchange = { feed }();
    reader.finish(Some(exchange), clock.start)
}

proptest! {
    #[test]
    fn every_split_gives_the_tokens_that_were_sent((response, tokens) in responses()) {
        let whole = read([&response[..]]);
        prop_assert_eq!(whole.0.succeeded(), !tokens.is_empty());
        prop_assert_eq!((whole.0.chunks as usize, &whole.1), (tokens.len(), &tokens.concat()));
        prop_assert_eq!(&read(response.chunks(1)), &whole);
        // Further apart in long responses, where every byte would take too long.
        for at in (0..response.len()).step_by(1 + response.len() / 1000) {
            prop_assert_eq!(&read([&response[..at], &response[at..]]), &whole);
        }
    }

    #[test]
    fn a_response_cut_before_its_end_never_succeeds((response, _) in responses(), at: Index) {
        let end = response.iter().rposition(|&byte| byte == b']').unwrap();
        prop_assert!(!read([&response[..at.index(end + 1)]]).0.succeeded());
    }

    #[test]
    fn damage_never_panics_and_reads_alike_however_it_is_split(
        (mut response, tokens) in responses(),
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, "(?s).{0,3}|[0-9a-f]{1,20}|[\r\n{}\\[\\]\",:]{1,3}".prop_map(String::into_bytes)), 1..4),
        noise: (Index, u8),
        size in 1..64_usize,
    ) {
        for (at, removed, added) in edits {
            let at = at.index(response.len() - removed);
            response.splice(at..at + removed, added);
        }
        let at = noise.0.index(response.len());
        response[at] = noise.1;
        let (whole, pieces) = (read([&response[..]]).0, read(response.chunks(size)).0);
        prop_assert_eq!((whole.succeeded(), whole.chunks), (pieces.succeeded(), pieces.chunks));
        prop_assert!(!whole.succeeded() || whole.tokens() > 0, "{tokens:?}");
    }
}
