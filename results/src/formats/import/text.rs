//! Turns a file's bytes into text.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use super::ImportError;
use crate::formats::codec::DecodeError;

/// A browser has 4 GiB in all.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// A NUL this near the start means that a file is not text. Logs may hold some further on.
const CHARACTERS_WITHOUT_NUL: usize = 4096;

/// Decodes UTF-8, or the UTF-16 that a byte-order mark announces. The mark itself is dropped.
///
/// No other encoding is guessed, because a wrong guess would garble names without a sign.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let has_nul = text.chars().take(CHARACTERS_WITHOUT_NUL).any(|character| character == '\0');
    if let Some(error) = (has_nul || is_malformed).then(|| other_kind(bytes)).flatten() {
        return Err(error);
    }
    if has_nul {
        return Err(cause_of_nul(bytes));
    }
    if is_malformed {
        return Err(ImportError::Line {
            line: first_malformed_line(bytes, &text, encoding),
            problem: "the text is neither UTF-8 nor UTF-16. Save the file as UTF-8".to_owned(),
        });
    }
    Ok(text)
}

/// Names a file that is plainly something else, such as a picture.
fn other_kind(bytes: &[u8]) -> Option<ImportError> {
    use infer::MatcherType::{Archive, Doc, Image};
    let kind = infer::get(bytes)?;
    let remedy = match (kind.extension(), kind.matcher_type()) {
        ("pdf", _) | (_, Image) => "Give the file that its text or figures came from",
        ("xls" | "xlsx" | "ods", _) => "Save its sheet as CSV",
        (_, Doc) => "Copy what it holds into a text file",
        (_, Archive) => "Unpack it, and give the files that it holds",
        _ => return None,
    };
    Some(ImportError::OtherKind { extension: kind.extension(), remedy })
}

/// Undoes gzip. Any other file stays as it is.
pub fn unpack(bytes: Vec<u8>) -> Result<Vec<u8>, ImportError> {
    if !infer::archive::is_gz(&bytes) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    let read = MultiGzDecoder::new(&*bytes).take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut unpacked);
    match read.map_err(|error| DecodeError::Damaged(format!("gzip says: {error}")))? as u64 {
        ..=MAX_UNPACKED_BYTES => Ok(unpacked),
        _ => Err(DecodeError::Unsupported("unpacks to over 1 GiB. Unpack it first".into()).into()),
    }
}

/// UTF-16 puts a NUL beside every ASCII character. It gets an error of its own, because callers
/// pass over the binary files in a folder, and must not pass over results.
fn cause_of_nul(bytes: &[u8]) -> ImportError {
    match bytes {
        [1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, ..] => ImportError::UnmarkedUtf16,
        _ => ImportError::Binary,
    }
}

fn first_malformed_line(bytes: &[u8], text: &str, encoding: &Encoding) -> u64 {
    // The decoder marks each fault with U+FFFD, but sound text may hold that character too.
    let sound_start = if encoding == UTF_8 {
        &bytes[..Encoding::utf8_valid_up_to(bytes)]
    } else {
        text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().as_bytes()
    };
    1 + sound_start.iter().filter(|&&byte| byte == b'\n').count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
        let marked = "\u{feff}modèle 🦀";
        for file in
            [marked.into(), utf16(marked, u16::to_le_bytes), utf16(marked, u16::to_be_bytes)]
        {
            assert_eq!(decode(&file).unwrap(), "modèle 🦀");
        }
    }

    #[test]
    fn what_does_not_decode_is_refused_with_its_cause() {
        let mut lone_surrogate = utf16("\u{feff}a\nb", u16::to_le_bytes);
        lone_surrogate.extend([0x00, 0xD8]);
        for (file, cause) in [
            (utf16("model", u16::to_le_bytes), "UTF-16 without a byte-order mark"),
            (utf16("model", u16::to_be_bytes), "UTF-16 without a byte-order mark"),
            (b"some bytes\0\0\0of another kind".into(), "holds NUL bytes"),
            (b"\xef\xbf\xbd\nb\ncaf\xe9".into(), "line 3: the text is neither"),
            (lone_surrogate, "line 2: the text is neither"),
        ] {
            let message = decode(&file).unwrap_err().to_string();
            assert!(
                message.contains(cause) && message.to_lowercase().contains("save"),
                "{message}"
            );
        }
    }
}
