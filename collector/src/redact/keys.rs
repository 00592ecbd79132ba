//! Finds keys in free text: after a name that says so, or by the way they look.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{HIDDEN, names, pattern};

/// The beginnings that providers give their keys, so that scanners can find them.
static ISSUED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?-u:\b) (?:
            (?: sk | nvapi | glpat | xox[a-z] ) - [A-Za-z0-9_-]{8,}
          | (?: hf | gh[pousr] | gsk | github_pat ) _ [A-Za-z0-9]{16} [A-Za-z0-9_]*
          | (?: AKIA | ASIA ) [A-Z0-9]{16}
          | AIza [A-Za-z0-9_-]{30,}
          | eyJ [A-Za-z0-9_-]{8,} \. [A-Za-z0-9_.-]+
        )",
    )
});
/// The flag of curl and its like for `name:password`, and its value.
static USER_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ( (?: ^ | [\s"'] ) (?: -[fikLsSv]*[uU] \s* | --(?:proxy-)?user [=\s]+ ) )
            (?: "[^":]*:[^"]*" | '[^':]*:[^']*' | [^\s"':]+ : \S* )"#,
    )
});
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9]{32,}"));
/// A name, and what links it to its value.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z0-9_.-]+)\\?["']?(\s*[=:]\s*|\s+)"#));
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ^ \[? (?: \\?" ([^"]*) " | ' ([^']*) '
            | ( (?i: (?: bearer | basic | token ) \s+ )? [^\s,;)}\]"']+ ) )"#,
    )
});

fn has_letters_and_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether a word that stands where a key might is one. A dot makes it a version or a file.
pub fn may_be_key(word: &str) -> bool {
    word.len() >= 8 && has_letters_and_digits(word) && !word.trim_end_matches('.').contains('.')
}

/// Whether a part of a URL looks as if a machine had drawn it at random.
pub fn looks_generated(part: &str) -> bool {
    let is_random = |word: &str| word.len() >= 16 && has_letters_and_digits(word);
    ISSUED.is_match(part) || part.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// Where the values are that a name marks as a key or as a machine.
fn named_values(text: &str, is_private: fn(&str) -> bool) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for named in NAME.captures_iter(text) {
        let (name, link, start) = (&named[1], named[2].trim(), named.get_match().end());
        let is_scheme = ["bearer", "basic"].iter().any(|scheme| name.eq_ignore_ascii_case(scheme));
        if found.last().is_some_and(|last| start <= last.end) || !(is_private(name) || is_scheme) {
            continue;
        }
        let value = VALUE.captures(&text[start..]);
        let Some(value) = value.and_then(|groups| groups.iter().skip(1).flatten().next()) else {
            continue;
        };
        let word = value.as_str();
        let is_private = match link {
            _ if is_setting(word) || word.starts_with("--") => false,
            _ if name.starts_with("--") => true,
            "" => may_be_key(word) && !names::is_machine(name),
            ":" if names::is_everyday_word(name) || is_scheme => may_be_key(word),
            _ => !names::is_measure(name),
        };
        if is_private {
            found.push(start + value.start()..start + value.end());
        }
    }
    found
}

/// A switch or a small number, which is harmless under any name.
pub fn is_setting(word: &str) -> bool {
    const SWITCHES: [&str; 9] = ["", "true", "false", "yes", "no", "on", "off", "none", "null"];
    (word.len() < 6 && word.parse::<f64>().is_ok())
        || SWITCHES.iter().any(|switch| word.eq_ignore_ascii_case(switch))
}

/// The keys that a text names as such.
pub fn named_in(text: &str) -> impl Iterator<Item = &str> {
    named_values(text, names::is_secret).into_iter().map(|value| &text[value])
}

pub fn hide(text: &str) -> String {
    let is_private = |name: &str| names::is_secret(name) || names::is_machine(name);
    let (mut hidden, mut end) = (String::new(), 0);
    for value in named_values(text, is_private) {
        hidden.extend([&text[end..value.start], HIDDEN]);
        end = value.end;
    }
    hide_unnamed(&(hidden + &text[end..]))
}

pub fn hide_user_flags(text: &str) -> String {
    USER_FLAG.replace_all(text, format!("${{1}}{HIDDEN}")).into_owned()
}

/// Hides the keys that can be told by their looks alone.
pub fn hide_unnamed(text: &str) -> String {
    // Commits and run ids are long too, but their letters are of one case.
    let hide_if_mixed = |found: &Captures| {
        let word = &found[0];
        let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
        if has_both_cases && has_letters_and_digits(word) { HIDDEN } else { word }.to_owned()
    };
    LONG_WORD.replace_all(&ISSUED.replace_all(text, HIDDEN), hide_if_mixed).into_owned()
}
