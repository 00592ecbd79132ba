//! The options of `docker run`, up to the image.

use super::arguments::Argument;

pub const TOOLS: [&str; 3] = ["docker", "podman", "nerdctl"];
/// The exit status with which those say that they made no container.
pub const NOT_CREATED: i32 = 125;
/// The long options that take no value.
const SWITCHES: [&str; 14] = [
    "--rm",
    "--detach",
    "--init",
    "--interactive",
    "--tty",
    "--privileged",
    "--read-only",
    "--quiet",
    "--publish-all",
    "--no-healthcheck",
    "--oom-kill-disable",
    "--sig-proxy",
    "--replace",
    "--use-api-socket",
];
/// And the short ones, which may be joined: `-dit`.
const LETTERS: [char; 5] = ['d', 'i', 't', 'P', 'q'];

#[derive(Default)]
pub struct Container {
    pub tool: String,
    pub name: Option<String>,
    pub image: Option<String>,
    pub is_detached: bool,
    pub variables: Vec<Argument>,
}

impl Container {
    /// From after `docker run`. Also gives the words after the image.
    pub fn parse<'a>(tool: &str, mut words: &'a [String]) -> (Self, &'a [String]) {
        let mut container = Self { tool: tool.to_owned(), ..Self::default() };
        while let Some(word) = words.split_off_first() {
            if !word.starts_with('-') {
                // After an option that we misread, this may be some other option's value.
                container.image = Some(word.clone()).filter(|image| !image.contains('='));
                break;
            }
            let (option, joined) = if word.starts_with("--") {
                container.is_detached |= ["--detach", "--detach=true"].contains(&&**word);
                word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)))
            } else {
                let rest = word[1..].trim_start_matches(LETTERS);
                container.is_detached |= word[..word.len() - rest.len()].contains('d');
                let (letter, value) = rest.split_at_checked(1).unwrap_or_default();
                (letter, Some(value.trim_start_matches('=')).filter(|value| !value.is_empty()))
            };
            if option.is_empty() || SWITCHES.contains(&option) {
                continue;
            }
            let value = joined.or_else(|| Some(words.split_off_first()?)).unwrap_or_default();
            match option {
                "--name" => container.name = Some(value.to_owned()),
                "e" | "--env" => container.variables.extend(Argument::assignment(value)),
                _ => {}
            }
        }
        (container, words)
    }
}
