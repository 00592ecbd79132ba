//! What a server says during a run, while the keys that it might echo are known.

use std::cmp::Reverse;

use super::HIDDEN;
use super::text::{self, Origin};

const LONGEST_MESSAGE: usize = 300;
/// Hiding every "x" or "1" would garble messages and protect nothing.
const SHORTEST_SECRET: usize = 4;
const SHORTEST_PIECE: usize = 6;

/// A server's words, fit to print and store: one short line, with none of the `secrets`.
pub fn presentable(message: &str, secrets: &[String]) -> String {
    // Python servers quote the request that they refuse, and a user's prompts may be private.
    let message = ["'input':", "\"input\":"]
        .iter()
        .fold(message, |text, quote| text.split(quote).next().unwrap_or(text));
    // A server may echo a secret with its punctuation escaped, so its pieces are hidden too.
    let pieces = secrets
        .iter()
        .flat_map(|secret| secret.split(|c: char| !c.is_ascii_alphanumeric()))
        .filter(|piece| piece.len() >= SHORTEST_PIECE);
    let hidden = without(message, secrets.iter().map(String::as_str).chain(pieces));
    let line = Vec::from_iter(hidden.split_whitespace()).join(" ");
    match line.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// A line of a server's log, or a reason that quotes one, without keys, addresses or folders.
pub fn log_line(line: &str, secrets: &[String]) -> String {
    let line = without(line, secrets.iter().map(String::as_str));
    presentable(&text::clean(&line, Origin::Server), &[])
}

fn without<'a>(text: &str, secrets: impl Iterator<Item = &'a str>) -> String {
    let mut secrets = Vec::from_iter(secrets.filter(|secret| secret.len() >= SHORTEST_SECRET));
    // A secret that is a part of another must not break that one up first.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_whole_or_in_pieces() {
        let secrets = ["hush", "hush-and-more", "abCD12/efGH34", "x"].map(str::to_owned);
        let message = "x: hush-and-more\nor abCD12\\/efGH34 {'input': 'a prompt'}";
        assert_eq!(presentable(message, &secrets), r"x: *** or ***\/*** {");
    }

    #[test]
    fn a_log_line_keeps_no_secret_address_or_folder() {
        let line = "key hush-1 for http://me:pw@host/x lacks '/srv/me/config.json' of org/model";
        assert_eq!(
            log_line(line, &["hush-1".into()]),
            "key *** for [address] lacks '…/config.json' of org/model"
        );
        assert_eq!(
            log_line("no route to 10.0.0.5:8000, write http:// for 0.24.0", &[]),
            "no route to [address], write http:// for 0.24.0"
        );
    }
}
