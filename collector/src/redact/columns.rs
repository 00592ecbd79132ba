//! The rule for each column's text.

use serde_json::Value as Json;
use servescope_results::Field;

use super::text::{self, Origin};
use super::{HIDDEN, arguments, failures, folders, keys, names, recorded};

/// In a column that we don't know, longer text may be a prompt or a log under any name.
const LONGEST_LABEL: usize = 300;

/// One value of a column, as it may be published.
pub fn clean(column: &str, value: &str) -> String {
    let by_shape = |value: &str| text::clean(value, Origin::Results);
    match Field::from_key(column) {
        _ if value.is_empty() => String::new(),
        Some(Field::ErrorSummary) => failures::summary(value),
        Some(Field::DeploymentFailure) => failures::reason(value),
        Some(Field::Notes) => failures::notes(value),
        Some(Field::ServerArgs) => arguments::publishable(value),
        Some(Field::ExtraBody) => extra_body(value),
        Some(Field::Model | Field::ModelId) => {
            by_shape(folders::model_name(value).as_deref().unwrap_or(value))
        }
        Some(Field::Image) => match value.split_once('/') {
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
        || names::is_traffic(column)
        || (names::mentions_prompts(column) && is_sentence);
    is_key(column, value) || (is_private && !keys::is_setting(value))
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
