//! Scripts written against the release: its flags, and the keys of its JSON.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{lines, workspace};

#[test]
fn every_released_flag_is_still_taken_with_its_values() {
    let here = workspace();
    // Help is printed only if the flags before it, and their values, were understood.
    for arguments in lines(&here, "flags.txt") {
        here.run(&format!("{arguments} --help"));
    }
    here.refusal("run --no-such-flag --help");
    here.refusal("run --endpoint no-such-value --help");
}

/// Every value in `json` as its path and its type, such as `.matchups[].verdict string`.
fn collect_keys(json: &Value, path: &str, keys: &mut BTreeSet<String>) {
    let kind = match json {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| collect_keys(item, &format!("{path}[]"), keys));
            "array"
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                collect_keys(field, &format!("{path}.{name}"), keys);
            }
            "object"
        }
    };
    keys.insert(format!("{path} {kind}"));
    keys.insert(format!("{path} any"));
}

#[test]
fn every_released_json_key_is_still_there_with_its_type() {
    let here = workspace();
    let (mut command, mut keys) = (String::new(), BTreeSet::new());
    for line in lines(&here, "json-keys.txt") {
        if let Some(arguments) = line.strip_prefix("$ ") {
            (command, keys) = (arguments.to_owned(), BTreeSet::new());
            collect_keys(
                &serde_json::from_str(&here.run(arguments).stdout).unwrap(),
                "",
                &mut keys,
            );
        } else {
            assert!(keys.contains(&line), "`{command}` no longer gives {line}");
        }
    }
}
