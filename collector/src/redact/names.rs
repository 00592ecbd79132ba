//! What the name of a flag, a variable or a column says about its value.

use super::recorded;

/// Secret names beyond those that [`recorded`] knows, whose list cannot grow.
const MORE_SECRET_WORDS: &[&str] =
    &["authorization", "credential", "cred", "creds", "secrets", "passphrase", "pwd", "cookies"];
/// These are found inside a word too, as in `PGPASSWORD` and `accessToken`.
const SECRET_PARTS: &[&str] =
    &["password", "secret", "apikey", "accesskey", "accesstoken", "authtoken"];
const HEADER_WORDS: &[&str] = &["header", "headers"];
const MACHINE_ENDINGS: &[&str] =
    &["host", "hosts", "hostname", "nodename", "nodelist", "ip", "addr", "address", "username"];
const LINK_ENDINGS: &[&str] = &["url", "urls", "uri"];
const ENDPOINT_ENDINGS: &[&str] = &["endpoint", "endpoints"];
const PROMPT_WORDS: &[&str] = &["prompt", "prompts", "messages", "question", "conversation"];
/// A column that ends in one of these holds what was sent to a server, or what it said.
const TRAFFIC_ENDINGS: &[&str] = &[
    "text",
    "texts",
    "content",
    "message",
    "input",
    "inputs",
    "output",
    "outputs",
    "query",
    "request",
    "body",
    "answer",
    "response",
    "completion",
    "error",
    "errors",
    "exception",
    "traceback",
    "log",
    "stdout",
    "stderr",
];
const COMMAND_ENDINGS: &[&str] =
    &["args", "argv", "arguments", "flags", "command", "cmd", "cmdline", "env"];

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn has_word(name: &str, list: &[&str]) -> bool {
    words(name).any(|word| is_among(word, list))
}

fn ends_in(name: &str, list: &[&str]) -> bool {
    words(name).next_back().is_some_and(|word| is_among(word, list))
}

/// Headers count as secret, because they mostly carry credentials.
pub fn is_secret(name: &str) -> bool {
    let lower_case = name.to_lowercase();
    has_word(name, recorded::SECRET_WORDS)
        || ends_in(name, recorded::SECRET_ENDINGS)
        || has_word(name, MORE_SECRET_WORDS)
        || ends_in(name, HEADER_WORDS)
        || SECRET_PARTS.iter().any(|part| lower_case.contains(part))
}

/// A secret name that is also an ordinary word, as in "first token: late".
pub fn is_everyday_word(name: &str) -> bool {
    is_among(name, &["key", "keys", "token", "pass", "auth", "header", "headers"])
}

/// A name such as `ms_per_token` ends like a secret one, and holds a measurement.
pub fn is_measure(name: &str) -> bool {
    has_word(name, &["per", "first", "inter"])
}

/// Whether the value names a machine, or an account on one.
pub fn is_machine(name: &str) -> bool {
    ends_in(name, MACHINE_ENDINGS)
}

pub fn is_link(name: &str) -> bool {
    ends_in(name, LINK_ENDINGS)
}

/// Such a column may hold an address, or only the kind of request.
pub fn is_endpoint(name: &str) -> bool {
    ends_in(name, ENDPOINT_ENDINGS)
}

pub fn is_traffic(name: &str) -> bool {
    ends_in(name, PROMPT_WORDS) || ends_in(name, TRAFFIC_ENDINGS)
}

/// Such a column may hold a label, such as `prompt_set`, or a prompt, such as `prompt_sample`.
pub fn mentions_prompts(name: &str) -> bool {
    has_word(name, PROMPT_WORDS)
}

pub fn is_command(name: &str) -> bool {
    ends_in(name, COMMAND_ENDINGS)
}
