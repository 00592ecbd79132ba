//! Turns a file's bytes into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use super::ImportError;

/// A NUL this near the start means that a file is not text. Logs may hold some further on.
const CHARACTERS_WITHOUT_NUL: usize = 4096;

/// Decodes UTF-8, or the UTF-16 that a byte-order mark announces. The mark itself is dropped.
///
/// No other encoding is guessed, because a wrong guess would garble names without a sign.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if text.chars().take(CHARACTERS_WITHOUT_NUL).any(|character| character == '\0') {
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
            (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".into(), "holds NUL bytes"),
            (b"\xef\xbf\xbd\nb\ncaf\xe9".into(), "line 3: the text is neither"),
            (lone_surrogate, "line 2: the text is neither"),
        ] {
            let message = decode(&file).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("Save"), "{message}");
        }
    }
}
