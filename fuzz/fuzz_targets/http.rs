//! A response must read alike however it is split across reads.

#![no_main]

use servescope_fuzz::net::{Decompressor, Head, Part, Progress, ResponseDecoder};
use servescope_fuzz::measure::Failure;
use servescope_fuzz::read_size;

#[derive(Debug, Default, PartialEq)]
struct Response {
    head: Option<Head>,
    text: Vec<u8>,
    is_complete: bool,
    is_reusable: bool,
}

fn read<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Result<Response, Failure> {
    let (mut response, mut decoder) = (Response::default(), ResponseDecoder::default());
    let mut decompressor = None;
    for mut bytes in reads {
        while let Some(part) = decoder.next(&mut bytes)? {
            match part {
                Part::Head(head) => {
                    decompressor = Decompressor::for_reply(&head);
                    assert_eq!(response.head.replace(head), None, "a second head");
                }
                Part::Body(body) => {
                    assert!(response.head.is_some(), "a body before the head");
                    let mut keep = |text: &[u8]| {
                        response.text.extend(text);
                        Ok(Progress::NeedsMore)
                    };
                    match &mut decompressor {
                        Some(decompressor) => decompressor.feed(body, keep)?,
                        None => keep(body)?,
                    };
                }
            }
        }
    }
    if decoder.is_complete() || decoder.ends_at_close() {
        decompressor.as_mut().map_or(Ok(()), Decompressor::finish)?;
    }
    response.is_complete = decoder.is_complete();
    response.is_reusable = decoder.leaves_connection_usable();
    Ok(response)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // With two faults in one response, the split may decide which one is reported.
    assert_eq!(read([input]).ok(), read(input.chunks(read_size(input))).ok());
});
