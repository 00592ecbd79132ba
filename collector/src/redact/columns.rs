//! The rule for each column's text.

use serde_json::Value as Json;
use servescope_results::Field;
use servescope_results::model::limit::Limit;
use servescope_results::model::mix::ClassSummary;
use servescope_results::model::quality::Mark;

use super::text::{self, Origin};
use super::{HIDDEN, arguments, failures, folders, keys, names, recorded};

/// In a column that we don't know, longer text may be a prompt or a log under any name.
const LONGEST_LABEL: usize = 300;
/// What the routes of an API, and the names for kinds of request, are made of.
const ROUTE_WORDS: [&str; 15] = [
    "",
    "v1",
    "api",
    "openai",
    "chat",
    "text",
    "completion",
    "completions",
    "generate",
    "stream",
    "embeddings",
    "responses",
    "messages",
    "rerank",
    "score",
];

/// One value of a column, as it may be published.
pub fn clean(column: &str, value: &str) -> String {
    let by_shape = |value: &str| text::clean(value, Origin::Results);
    match Field::from_key(column) {
        _ if value.is_empty() => String::new(),
        Some(Field::ErrorSummary) => failures::summary(value),
        Some(Field::DeploymentFailure) => failures::reason(value),
        // Marks are scores, though they look like a key.
        Some(Field::QualityMarks) if Mark::parse_all(value).is_some() => value.to_owned(),
        Some(Field::MixClasses) => mix_classes(value),
        Some(Field::Notes) => failures::notes(value),
        Some(Field::ServerArgs) => arguments::publishable(value),
        Some(Field::ExtraBody) => extra_body(value),
        Some(Field::Model | Field::ModelId) => {
            by_shape(folders::model_name(value).as_deref().unwrap_or(value))
        }
        Some(Field::OtherSettings) => other_settings(&by_shape(value)),
        Some(Field::RequestType) if value.contains(['.', ':', '/']) && !is_route(value) => {
            HIDDEN.to_owned()
        }
        Some(Field::Image) => match value.split_once('/').filter(|_| !folders::is_path(value)) {
            // The first part of an image's name is where its registry stands.
            Some((registry, name)) => {
                format!("{}/{}", text::clean(registry, Origin::Server), by_shape(name))
            }
            None => by_shape(value),
        },
        Some(_) => by_shape(value),
        None if is_private_by_name(column, value) => HIDDEN.to_owned(),
        None if names::is_command(column) => arguments::publishable(value),
        None if value.len() > LONGEST_LABEL || holds_request(value) => HIDDEN.to_owned(),
        None => by_shape(value),
    }
}

/// Whether a value in a column of the user's own is a key.
pub fn is_key(column: &str, value: &str) -> bool {
    Field::from_key(column).is_none()
        && names::is_secret(column)
        && !names::is_measure(column)
        && !keys::is_setting(value)
}

fn is_private_by_name(column: &str, value: &str) -> bool {
    let is_sentence = value.contains(char::is_whitespace);
    // With its scheme, a link is judged by its shape, so that a public one stays.
    let is_bare_link = names::is_link(column) && !value.contains("://");
    let is_private = names::is_machine(column)
        || is_bare_link
        || (names::is_endpoint(column) && !is_route(value))
        || names::is_traffic(column)
        || (names::mentions_prompts(column) && is_sentence);
    is_key(column, value) || (is_private && !keys::is_setting(value))
}

fn is_route(value: &str) -> bool {
    value.to_lowercase().split(['/', '_', '-', ' ']).all(|word| ROUTE_WORDS.contains(&word))
}

/// Only the classes' names are the user's words. The rest is read and written again, so that
/// nothing else can pass.
fn mix_classes(value: &str) -> String {
    let Ok(mut classes) = serde_json::from_str::<Vec<ClassSummary>>(value) else {
        return HIDDEN.to_owned();
    };
    for class in &mut classes {
        class.name = clean(Field::MixClass.key(), &class.name);
        class.limits.retain(|limit| limit.parse::<Limit>().is_ok());
    }
    serde_json::to_string(&classes).unwrap_or_default()
}

/// Each `name=value` is judged as a column of that name would be.
fn other_settings(list: &str) -> String {
    let clean_pair = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if !value.starts_with(HIDDEN) && is_private_by_name(name, value) => {
            format!("{name}={HIDDEN}")
        }
        _ => pair.to_owned(),
    };
    Vec::from_iter(list.split(' ').map(clean_pair)).join(" ")
}

/// Whether a JSON value or a list has a field for a prompt.
fn holds_request(value: &str) -> bool {
    let mut before_colons = value.split(':').rev().skip(1);
    value.starts_with(['{', '[']) && before_colons.any(names::is_traffic)
}

fn extra_body(value: &str) -> String {
    let Ok(fields @ Json::Object(_)) = serde_json::from_str(value) else {
        return arguments::publishable(value);
    };
    let (mut shown, _) = recorded::extra_body(fields.clone());
    hide_prompts(&mut shown, false);
    // Printing it again would reorder the fields of a value that has nothing to hide.
    let shown = if shown == fields { value.to_owned() } else { shown.to_string() };
    text::clean(&shown, Origin::Results)
}

/// A run records short text as it is, even where that is a part of the prompt.
fn hide_prompts(value: &mut Json, is_prompt: bool) {
    match value {
        Json::String(text) if is_prompt && !text.starts_with(HIDDEN) => *text = HIDDEN.to_owned(),
        Json::Array(items) => items.iter_mut().for_each(|item| hide_prompts(item, is_prompt)),
        Json::Object(fields) => {
            for (name, field) in fields {
                hide_prompts(field, is_prompt || name == "system" || names::is_traffic(name));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_columns_name_tells_what_its_shape_cannot() {
        for (column, value, published) in [
            ("launch_image", "nexus:5000/ml/vllm:0.6.3.1", "[address]/ml/vllm:0.6.3.1"),
            ("launch_image", "quay.io/org/vllm:v1", "quay.io/org/vllm:v1"),
            ("launch_image", "~/ann/images/vllm.sif", "…/vllm.sif"),
            ("launch_image", "/scratch/ann/vllm.sif", "…/vllm.sif"),
            ("model", "$HOME/ann/llama", "llama"),
            ("endpoint", "inference:8000/v1", "***"),
            ("API endpoint", "llm-prod", "***"),
            ("endpoint", "/v1/chat/completions", "/v1/chat/completions"),
            ("request_type", "acme.com/v1", "***"),
            ("request_type", "chat_completions", "chat_completions"),
            ("other_settings", "endpoint=gpu7 n=2 question=Why", "endpoint=*** n=2 question=***"),
            ("other_settings", "a=b system_prompt=***0a1b", "a=b system_prompt=***0a1b"),
            ("base_url", "gpu7/v1", "***"),
            ("source_url", "https://github.com/a/b", "https://github.com/a/b"),
            ("model", "/data/users/ann", "[folder]"),
            (
                "extra_body",
                r#"{"messages":[{"content":"Hi Ann"}]}"#,
                r#"{"messages":[{"content":"***"}]}"#,
            ),
            ("extra_body", r#"{"reasoning_effort":"low"}"#, r#"{"reasoning_effort":"low"}"#),
        ] {
            assert_eq!(clean(column, value), published);
        }
    }
}
