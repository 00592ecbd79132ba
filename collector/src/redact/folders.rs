//! Finds paths in free text. Only their last part is kept, because the folders above it name
//! people, teams and machines.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

const FOLDER: &str = "[folder]";
const HOMES: [&str; 3] = ["home", "Users", "users"];
/// These begin the routes of an API, which `request_type` may hold.
const ROUTES: [&str; 2] = ["/v1/", "/chat/"];

/// What stands before a path, and the path. The name of a home folder may hold a space.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        &r#"(?x) ( ^ | [^\w./\\~…] ) (
            (?: [A-Za-z]: | [\w./]* / )? [/\\]* (?: home | Users ) [/\\]+
                (?: [\w.-]+ (?: \x20 [\w.-]+ ){1,2} [/\\] )? REST*
          | (?: ~ (?: [A-Za-z][\w.-]* )? | \$[A-Za-z_][\w:]* | \$\{\w+\} | %[A-Za-z_]{4,}% ) [/\\] REST+
          | \.\.? / REST+
          | (?: [A-Za-z]: | \\ ) \\ REST+
          | /+ [\w.] [\w.@+-]* / REST*
        )"#
        .replace("REST", r#"[^\s"'`,;:()\[\]{}<>]"#),
    )
});

pub fn hide(text: &str) -> String {
    let shorten = |found: &Captures| {
        let path = found[2].trim_end_matches('.');
        let full_stop = &found[2][path.len()..];
        let shown = match last_part(path) {
            _ if ROUTES.iter().any(|route| path.starts_with(route)) => path.to_owned(),
            Some(model) if model.contains('/') => model,
            Some(name) => format!("…/{name}"),
            None => FOLDER.to_owned(),
        };
        format!("{}{shown}{full_stop}", &found[1])
    };
    PATH.replace_all(text, shorten).into_owned()
}

/// Tells a path from a name with a slash, such as a model's or an image's.
pub fn is_path(name: &str) -> bool {
    name.starts_with(['/', '.', '~', '$']) || name.contains('\\')
}

/// The name of a model that is served from a folder or a bucket, or `None` for any other model.
pub fn model_name(model: &str) -> Option<String> {
    let is_stored = model.contains("://") && !model.starts_with("http");
    (is_stored || is_path(model)).then(|| last_part(model.split('?').next()?)).flatten()
}

/// `None` for a home folder itself, whose last part is its owner's name.
fn last_part(path: &str) -> Option<String> {
    let parts = Vec::from_iter(path.split(['/', '\\']).filter(|part| !part.is_empty()));
    // Hugging Face's cache keeps a model in `models--ORG--NAME/snapshots/COMMIT`.
    if let [.., model, "snapshots", _] = parts[..]
        && let Some(model) = model.strip_prefix("models--")
    {
        return Some(model.replacen("--", "/", 1));
    }
    match parts[..] {
        [.., above, _] if HOMES.contains(&above) || above.ends_with(':') => None,
        [.., last] if !last.starts_with('~') => Some(last.to_owned()),
        _ => None,
    }
}
