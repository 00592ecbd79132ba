//! Decodes text as editors and spreadsheets save it.

use std::borrow::Cow;

use super::ImportError;

/// UTF-8 with or without a byte-order mark, or UTF-16 in either byte order.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..0x80, 0, 1..0x80, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..0x80, 0, 1..0x80, ..] => utf16(bytes, u16::from_be_bytes),
        _ if bytes.iter().take(4096).any(|&byte| byte == 0) => Err(ImportError::Binary),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    // Legacy code pages cannot be told apart, and a guess would garble names.
    str::from_utf8(bytes)
        .map(Cow::from)
        .map_err(|error| badly_encoded(&bytes[..error.valid_up_to()]))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, ImportError> {
    let (pairs, _) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| badly_encoded(text.as_bytes()))?);
    }
    Ok(text.into())
}

fn badly_encoded(before: &[u8]) -> ImportError {
    ImportError::Line {
        line: 1 + before.iter().filter(|&&byte| byte == b'\n').count() as u64,
        problem: "the text is neither UTF-8 nor UTF-16. Save the file as UTF-8".to_owned(),
    }
}
