//! Decompresses a reply as it arrives, for servers that compress although they were asked not to.

use std::io::{self, Write};

use flate2::write::{MultiGzDecoder, ZlibDecoder};
use servescope_results::measure::{Cause, Failure};

use super::{Head, Progress};

pub struct Decompressor {
    format: Format,
    has_input: bool,
}

enum Format {
    Gzip(MultiGzDecoder<Vec<u8>>),
    /// HTTP calls this format `deflate`.
    Zlib(ZlibDecoder<Vec<u8>>),
    Unsupported(String),
}

impl Decompressor {
    /// Returns `None` for a reply that is not compressed.
    pub fn for_reply(head: &Head) -> Option<Self> {
        let format = match head.content_encoding.as_deref()? {
            "gzip" | "x-gzip" => Format::Gzip(MultiGzDecoder::new(Vec::new())),
            "deflate" => Format::Zlib(ZlibDecoder::new(Vec::new())),
            name @ ("br" | "zstd" | "compress") => Format::Unsupported(name.to_owned()),
            // Besides "identity", some servers write "none" or a character set here.
            _ => return None,
        };
        Some(Self { format, has_input: false })
    }

    /// Passes on all the text that these bytes complete. It goes in pieces of a few dozen KiB, so
    /// the receiver's limits stop a reply that expands without end.
    pub fn feed(
        &mut self,
        mut bytes: &[u8],
        mut on_text: impl FnMut(&[u8]) -> Result<Progress, Failure>,
    ) -> Result<Progress, Failure> {
        self.has_input = true;
        while !bytes.is_empty() {
            let (used, text) = match &mut self.format {
                Format::Gzip(decoder) => (write_some(decoder, bytes)?, decoder.get_mut()),
                Format::Zlib(decoder) => (write_some(decoder, bytes)?, decoder.get_mut()),
                Format::Unsupported(name) => {
                    let message =
                        format!("it is compressed with {name}; only gzip and deflate are read");
                    return Err(Failure::new(Cause::Protocol, message));
                }
            };
            bytes = &bytes[used..];
            if !text.is_empty() && on_text(&std::mem::take(text))? == Progress::Finished {
                return Ok(Progress::Finished);
            }
        }
        Ok(Progress::NeedsMore)
    }

    /// Checks gzip's checksum, once the whole body has come.
    pub fn finish(&mut self) -> Result<(), Failure> {
        match &mut self.format {
            Format::Gzip(decoder) if self.has_input => decoder.try_finish().map_err(damaged),
            _ => Ok(()),
        }
    }
}

/// Returns how many of the bytes the decoder took.
fn write_some(decoder: &mut impl Write, bytes: &[u8]) -> Result<usize, Failure> {
    let used = decoder.write(bytes).map_err(damaged)?;
    decoder.flush().map_err(damaged)?;
    if used == 0 { Err(damaged(io::Error::other("bytes follow its end"))) } else { Ok(used) }
}

fn damaged(error: io::Error) -> Failure {
    Failure::new(Cause::Protocol, format!("its compressed body is damaged: {error}"))
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::{GzEncoder, ZlibEncoder};

    use super::*;

    fn gzip(text: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    fn decompressor(encoding: &str) -> Decompressor {
        let head = Head { content_encoding: Some(encoding.to_owned()), ..Head::default() };
        Decompressor::for_reply(&head).unwrap()
    }

    fn read(decompressor: &mut Decompressor, bytes: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut all = Vec::new();
        decompressor.feed(bytes, |text| {
            all.extend(text);
            Ok(Progress::NeedsMore)
        })?;
        Ok(all)
    }

    #[test]
    fn a_token_comes_out_as_soon_as_its_bytes_are_in() {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let mut decompressor = decompressor("gzip");
        for token in ["data: one\n\n", "data: two\n\n"] {
            encoder.write_all(token.as_bytes()).and_then(|()| encoder.flush()).unwrap();
            let sent = std::mem::take(encoder.get_mut());
            assert_eq!(read(&mut decompressor, &sent).unwrap(), token.as_bytes());
        }
    }

    #[test]
    fn every_split_gives_the_same_text() {
        let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
        zlib.write_all(b"hello world").unwrap();
        let two_members = [gzip(b"hello "), gzip(b"world")].concat();
        for (encoding, body) in [("gzip", two_members), ("deflate", zlib.finish().unwrap())] {
            for at in 0..body.len() {
                let mut decompressor = decompressor(encoding);
                let parts =
                    [&body[..at], &body[at..]].map(|part| read(&mut decompressor, part).unwrap());
                assert_eq!(parts.concat(), b"hello world", "{encoding} split at {at}");
                decompressor.finish().unwrap();
            }
        }
    }

    #[test]
    fn a_cut_or_unknown_body_is_refused() {
        let (body, mut cut) = (gzip(b"hello world"), decompressor("gzip"));
        read(&mut cut, &body[..body.len() - 9]).unwrap();
        assert!(cut.finish().unwrap_err().message.contains("damaged"));
        assert!(read(&mut decompressor("br"), b"x").unwrap_err().message.contains("with br"));
    }

    #[test]
    fn a_body_that_expands_greatly_comes_in_small_pieces() {
        let mut largest = 0;
        let note_size = |text: &[u8]| {
            largest = text.len().max(largest);
            Ok(Progress::NeedsMore)
        };
        decompressor("gzip").feed(&gzip(&vec![0; 2 << 20]), note_size).unwrap();
        assert!((1..=256 << 10).contains(&largest), "{largest}");
    }
}
