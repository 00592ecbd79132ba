//! Undoes HTTP/1.1 framing, however the bytes are split across reads.

use servescope_results::measure::{Cause, Failure};

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 128;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    pub status: u16,
    pub server: Option<String>,
    pub location: Option<String>,
    pub content_encoding: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Part<'a> {
    Head(Head),
    Body(&'a [u8]),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Head,
    Sized(u64),
    UntilClose,
    ChunkSize,
    ChunkData(u64),
    ChunkEnd,
    Trailers,
    Complete,
}

#[derive(Debug, Default)]
pub struct ResponseDecoder {
    state: State,
    /// The unfinished head or framing line.
    pending: Vec<u8>,
    keep_alive: bool,
}

fn unreadable(what: impl Into<String>) -> Failure {
    Failure::new(Cause::Protocol, what)
}

impl ResponseDecoder {
    /// Takes the next part from the front of `input`, or `None` once that is used up.
    pub fn next<'a>(&mut self, input: &mut &'a [u8]) -> Result<Option<Part<'a>>, Failure> {
        while !input.is_empty() {
            match self.state {
                State::Head => {
                    if let Some(head) = self.head(input)? {
                        return Ok(Some(Part::Head(head)));
                    }
                }
                State::Sized(left) => {
                    return Ok(Some(self.body(input, left, State::Sized, State::Complete)));
                }
                State::ChunkData(left) => {
                    return Ok(Some(self.body(input, left, State::ChunkData, State::ChunkEnd)));
                }
                State::UntilClose => return Ok(Some(Part::Body(std::mem::take(input)))),
                State::ChunkSize | State::ChunkEnd | State::Trailers => self.framing_line(input)?,
                State::Complete => {
                    // Bytes after the response would be taken for the next one.
                    self.keep_alive = false;
                    *input = &[];
                }
            }
        }
        Ok(None)
    }

    pub fn is_complete(&self) -> bool {
        self.state == State::Complete
    }

    /// Whether closing the connection is how this response ends.
    pub fn ends_at_close(&self) -> bool {
        self.state == State::UntilClose
    }

    pub fn leaves_connection_usable(&self) -> bool {
        self.is_complete() && self.keep_alive
    }

    fn body<'a>(
        &mut self,
        input: &mut &'a [u8],
        left: u64,
        more: fn(u64) -> State,
        then: State,
    ) -> Part<'a> {
        let body;
        (body, *input) = input.split_at(left.min(input.len() as u64) as usize);
        let left = left - body.len() as u64;
        self.state = if left == 0 { then } else { more(left) };
        Part::Body(body)
    }

    fn head(&mut self, input: &mut &[u8]) -> Result<Option<Head>, Failure> {
        let already_pending = self.pending.len();
        let mut bytes = std::mem::take(&mut self.pending);
        bytes.extend_from_slice(input);
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        let parsed =
            response.parse(&bytes).map_err(|error| unreadable(format!("not HTTP: {error}")))?;
        let httparse::Status::Complete(len) = parsed else {
            *input = &[];
            self.pending = bytes;
            return self.check_pending().map(|()| None);
        };
        *input = &input[len - already_pending..];
        let status = response.code.unwrap_or_default();
        if (100..200).contains(&status) {
            return Ok(None);
        }

        let as_sent = |name: &str| {
            let header = response.headers.iter().find(|h| h.name.eq_ignore_ascii_case(name))?;
            Some(String::from_utf8_lossy(header.value).trim().to_owned())
        };
        let header = |name| as_sent(name).map(|value| value.to_ascii_lowercase());
        let says = |name, word| header(name).is_some_and(|value| value.contains(word));
        self.keep_alive = response.version == Some(1) && !says("connection", "close");
        self.state = match header("content-length").map(|len| len.parse()) {
            _ if matches!(status, 204 | 304) => State::Complete,
            _ if says("transfer-encoding", "chunked") => State::ChunkSize,
            Some(Ok(0)) => State::Complete,
            Some(Ok(len)) => State::Sized(len),
            Some(Err(_)) => return Err(unreadable("its Content-Length is not a number")),
            None => State::UntilClose,
        };
        Ok(Some(Head {
            status,
            server: header("server"),
            location: as_sent("location"),
            content_encoding: header("content-encoding"),
        }))
    }

    fn framing_line(&mut self, input: &mut &[u8]) -> Result<(), Failure> {
        let end = input.iter().position(|&byte| byte == b'\n');
        let line;
        (line, *input) = input.split_at(end.map_or(input.len(), |end| end + 1));
        self.pending.extend_from_slice(line);
        if end.is_none() {
            return self.check_pending();
        }
        let is_blank = self.pending.trim_ascii().is_empty();
        self.state = match self.state {
            State::ChunkEnd if is_blank => State::ChunkSize,
            State::Trailers if is_blank => State::Complete,
            State::Trailers => State::Trailers,
            State::ChunkSize if !is_blank => match httparse::parse_chunk_size(&self.pending) {
                Ok(httparse::Status::Complete((_, 0))) => State::Trailers,
                Ok(httparse::Status::Complete((_, len))) => State::ChunkData(len),
                _ => return Err(unreadable("a chunk's size is not a number")),
            },
            _ => return Err(unreadable("a chunk is not as long as it said")),
        };
        self.pending.clear();
        Ok(())
    }

    fn check_pending(&self) -> Result<(), Failure> {
        if self.pending.len() > MAX_HEAD_BYTES {
            return Err(unreadable("its headers are over 64 KiB"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode(reads: &[&[u8]]) -> Result<(Vec<u16>, Vec<u8>, ResponseDecoder), Failure> {
        let (mut statuses, mut body, mut decoder) = (vec![], vec![], ResponseDecoder::default());
        for mut input in reads.iter().copied() {
            while let Some(part) = decoder.next(&mut input)? {
                match part {
                    Part::Head(head) => statuses.push(head.status),
                    Part::Body(bytes) => body.extend(bytes),
                }
            }
        }
        Ok((statuses, body, decoder))
    }

    const CHUNKED: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n\
        HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n\
        6;note=x\r\nhello \r\n5\r\nworld\r\n0\r\nTrailer: 1\r\n\r\n";

    #[test]
    fn every_split_of_every_framing_gives_the_same_body() {
        let sized = b"HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\nhello world";
        let closing = b"HTTP/1.0 200 OK\r\n\r\nhello world";
        for (response, is_reusable) in [(CHUNKED, true), (sized, true), (closing, false)] {
            for at in 0..response.len() {
                let (statuses, body, decoder) =
                    decode(&[&response[..at], &response[at..]]).unwrap();
                assert_eq!((statuses, &*body), (vec![200], &b"hello world"[..]), "split at {at}");
                assert_eq!(decoder.leaves_connection_usable(), is_reusable);
            }
        }
    }

    #[test]
    fn no_prefix_of_a_response_counts_as_complete() {
        for len in 0..CHUNKED.len() {
            assert!(!decode(&[&CHUNKED[..len]]).unwrap().2.is_complete(), "{len} bytes");
        }
    }

    #[test]
    fn endless_headers_hit_the_limit() {
        let failure = decode(&[b"HTTP/1.1 200 OK\r\nX: ", &[b'x'; MAX_HEAD_BYTES]]).unwrap_err();
        assert!(failure.message.contains("64 KiB"));
    }

    proptest! {
        #[test]
        fn a_damaged_response_never_yields_more_than_was_sent(at in 0..CHUNKED.len(), byte: u8) {
            let mut response = CHUNKED.to_vec();
            response[at] = byte;
            match decode(&[&response]) {
                Ok((_, body, _)) => prop_assert!(body.len() < response.len()),
                Err(failure) => prop_assert_eq!(failure.cause, Cause::Protocol),
            }
        }
    }
}
