//! The `other_settings` column: `name=value` pairs in order of name, with a space between them.
//!
//! The order is fixed so that equal settings give equal text, and hence one deployment.

use std::collections::BTreeMap;

use super::setting::{is_unset, is_word};
use crate::model::schema::Field;
use crate::model::table::Record;

/// Adds a setting, or replaces the one of that name. One that is unset or `auto` is left out.
///
/// A value that is more than a number or a word, such as a path, is replaced by a short digest that
/// still tells two values apart. A key may be a single word, so never pass a secret's name.
pub fn add(settings: &mut Record, name: &str, value: &str) {
    if is_unset(value) {
        return;
    }
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
    let value = if is_word(value) { value.to_owned() } else { format!("***{:04x}", digest(value)) };
    let list = settings.get(Field::OtherSettings).to_string();
    settings.set(Field::OtherSettings, join(&list, &format!("{name}={value}")));
}

/// Adds each of the `named` settings whose value, which `lookup` gives, is not the usual one.
pub fn add_unusual(
    settings: &mut Record,
    named: &[(&str, &str)],
    lookup: impl Fn(&str) -> Option<String>,
) {
    for &(name, usual) in named {
        if let Some(value) = lookup(name).filter(|value| !value.eq_ignore_ascii_case(usual)) {
            add(settings, name, &value);
        }
    }
}

/// Two lists as one. Where both have a name, the newer value stands.
pub(super) fn join(earlier: &str, newer: &str) -> Option<String> {
    let pairs = earlier.split_whitespace().chain(newer.split_whitespace());
    let by_name: BTreeMap<&str, &str> =
        pairs.map(|pair| (pair.split('=').next().unwrap_or(pair), pair)).collect();
    (!by_name.is_empty()).then(|| Vec::from_iter(by_name.into_values()).join(" "))
}

/// Returns, for each list, those of its pairs that some other list lacks.
pub fn differences(lists: &[String]) -> Vec<Option<String>> {
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    for pair in lists.iter().flat_map(|list| list.split_whitespace()) {
        *uses.entry(pair).or_default() += 1;
    }
    let telling = |list: &String| {
        let pairs = list.split_whitespace().filter(|pair| uses[pair] != lists.len());
        Some(Vec::from_iter(pairs).join(" ")).filter(|text| !text.is_empty())
    };
    lists.iter().map(telling).collect()
}

/// Stored rows hold these digests, so the function may not change.
fn digest(text: &str) -> u16 {
    let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = text.bytes().fold(0x811c_9dc5, fnv);
    (hash ^ (hash >> 16)) as u16
}
