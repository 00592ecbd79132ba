//! Splits a byte stream into server-sent events.

use servescope_results::measure::{Cause, Failure};

/// A token's event is a few hundred bytes. This leaves room for a whole answer in one.
const MAX_EVENT_BYTES: usize = 8 << 20;

#[derive(Debug, PartialEq)]
pub struct Event<'a> {
    pub data: &'a [u8],
    /// Sent as `event: error`, or in the `error:` field of older llama.cpp.
    pub is_error: bool,
}

#[derive(Debug, Default)]
pub struct EventDecoder {
    unfinished_line: Vec<u8>,
    data: Vec<u8>,
    is_error: bool,
    /// The last line ended in CR, so an LF that follows is part of that ending.
    after_cr: bool,
}

impl EventDecoder {
    pub fn feed(
        &mut self,
        mut bytes: &[u8],
        on_event: &mut impl FnMut(Event) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let is_rest_of_crlf = self.after_cr && end == 0 && bytes[0] == b'\n';
            self.after_cr = bytes[end] == b'\r';
            if self.unfinished_line.is_empty() {
                if !is_rest_of_crlf {
                    self.line(&bytes[..end], on_event)?;
                }
            } else {
                let mut line = std::mem::take(&mut self.unfinished_line);
                line.extend_from_slice(&bytes[..end]);
                self.line(&line, on_event)?;
            }
            bytes = &bytes[end + 1..];
        }
        self.unfinished_line.extend_from_slice(bytes);
        if self.unfinished_line.len() + self.data.len() > MAX_EVENT_BYTES {
            return Err(Failure::new(Cause::Protocol, "an event is over 8 MiB"));
        }
        Ok(())
    }

    /// Delivers a last event that the server did not close with an empty line.
    pub fn finish(
        &mut self,
        on_event: &mut impl FnMut(Event) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.feed(b"\r\r", on_event)
    }

    fn line(
        &mut self,
        line: &[u8],
        on_event: &mut impl FnMut(Event) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if line.is_empty() {
            let event = Event {
                data: self.data.trim_ascii(),
                is_error: std::mem::take(&mut self.is_error),
            };
            let delivered = if event.data.is_empty() { Ok(()) } else { on_event(event) };
            self.data.clear();
            return delivered;
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let error = line.strip_prefix(b"error:");
        if let Some(data) = line.strip_prefix(b"data:").or(error) {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        }
        let name = line.strip_prefix(b"event:").map(<[u8]>::trim_ascii);
        self.is_error |= error.is_some() || name == Some(b"error");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn events<'a>(
        reads: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<Vec<(String, bool)>, Failure> {
        let (mut decoder, mut events) = (EventDecoder::default(), Vec::new());
        let mut collect = |event: Event| {
            events.push((String::from_utf8_lossy(event.data).into_owned(), event.is_error));
            Ok(())
        };
        reads.into_iter().try_for_each(|bytes| decoder.feed(bytes, &mut collect))?;
        decoder.finish(&mut collect)?;
        Ok(events)
    }

    #[test]
    fn comments_line_endings_and_split_characters_change_nothing() {
        let stream = ":\n: keep-alive\r\n\r\ndata: 🦀\r\n\r\ndata:a\rdata:b\r\revent: error\ndata: c\n\ndata: d";
        let expected = [("🦀", false), ("a\nb", false), ("c", true), ("d", false)];
        let expected = expected.map(|(data, is_error)| (data.to_owned(), is_error));
        for at in 0..stream.len() {
            let (front, back) = stream.as_bytes().split_at(at);
            assert_eq!(events([front, back]).unwrap(), expected, "split at {at}");
        }
    }

    #[test]
    fn an_endless_line_hits_the_limit() {
        let failure = events(std::iter::repeat_n(&[b'x'; 4096][..], 3000)).unwrap_err();
        assert!(failure.message.contains("8 MiB"));
    }

    proptest! {
        #[test]
        fn any_stream_reads_alike_in_pieces_of_any_size(
            stream in "(data:|event:|error|:| |x|é|\r|\n){0,40}",
            size in 1..8_usize,
        ) {
            prop_assert_eq!(events(stream.as_bytes().chunks(size)), events([stream.as_bytes()]));
        }
    }
}
