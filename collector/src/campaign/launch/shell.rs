//! Looks into the text that a command gives a shell. Nothing here runs it, so a best guess will do.

use super::arguments::Argument;

/// Stands for `;`, `&`, `|` and a line's end.
const SEPARATOR: &str = ";";
const REDIRECTION: &str = ">";

pub fn is_operator(word: &str) -> bool {
    [SEPARATOR, REDIRECTION].contains(&word)
}

pub fn runs_script(words: &[String]) -> bool {
    script_at(words).is_some()
}

/// After `sh -c` or `bash -euc`, or at the end of `ssh`.
fn script_at(words: &[String]) -> Option<usize> {
    let has_ssh = words.iter().any(|word| word == "ssh" || word.ends_with("/ssh"));
    (1..words.len()).find(|&at| {
        let is_remote = has_ssh && words.get(at + 1).is_none_or(|next| is_operator(next));
        // vLLM's -sc and -cc take JSON.
        let is_text = words[at].contains(char::is_whitespace)
            && serde_json::from_str::<serde_json::Value>(&words[at]).is_err();
        is_text && (is_script_flag(&words[at - 1]) || is_remote)
    })
}

fn is_script_flag(word: &str) -> bool {
    let letters = word.strip_prefix('-').filter(|letters| letters.ends_with('c'));
    letters.is_some_and(|letters| letters.chars().all(|c| c.is_ascii_lowercase()))
}

/// With each operator as a word of its own.
fn split(script: &str) -> Vec<String> {
    let (mut spaced, mut quote, mut letters) = (String::new(), None, script.chars());
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', None | Some('"')) => match letters.next() {
                Some('\n') | None => spaced.push(' '),
                Some(escaped) => spaced.extend([letter, escaped]),
            },
            ('\'' | '"', _) if quote.is_none_or(|open| open == letter) => {
                quote = quote.xor(Some(letter));
                spaced.push(letter);
            }
            (';' | '&' | '|', None) => spaced += " ; ",
            // It still ends a comment.
            ('\n', None) => spaced += "\n; ",
            ('>', None) => spaced = spaced.strip_suffix(" 2").unwrap_or(&spaced).to_owned() + " > ",
            _ => spaced.push(letter),
        }
    }
    shlex::split(&spaced).unwrap_or_else(|| spaced.split_whitespace().map(str::to_owned).collect())
}

/// With every script's words in its place.
pub fn flat(words: &[String]) -> Vec<String> {
    let Some(at) = script_at(words) else { return words.to_vec() };
    let before = &words[..at - usize::from(is_script_flag(&words[at - 1]))];
    [before, &flat(&split(&words[at])), &flat(&words[at + 1..])].concat()
}

pub fn is_written_to(words: &[String], file: &str) -> bool {
    words.windows(2).any(|pair| pair == [REDIRECTION, file])
}

/// A command that runs `other` where `words` run its program: behind the same `ssh` and `sudo`.
pub fn in_same_place(words: &[String], other: &[String]) -> Option<Vec<String>> {
    words.split(|word| is_operator(word)).find_map(|command| {
        let (at, tail) = match command.iter().position(|word| *word == other[0]) {
            Some(at) => (at, other.to_vec()),
            None => {
                let at = script_at(command)?;
                let inner = in_same_place(&split(&command[at]), other)?;
                (at, vec![shlex::try_join(inner.iter().map(String::as_str)).ok()?])
            }
        };
        let is_assigning = Argument::assignment(&command[0]).is_some();
        let lead = Vec::from_iter(is_assigning.then(|| "env".to_owned()));
        // What a variable holds is not known here.
        (!command[..at].iter().any(|word| word.contains('$')))
            .then(|| [&lead, &command[..at], &tail].concat())
    })
}
