//! Turns a table with a `matrix` into one table for each combination of its values.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use servescope_results::model::names;

use super::document::{self, Key, LONGEST_NAME, Mistake, Section, text};
use super::limits;

const MOST_COMBINATIONS: usize = 1000;
const MOST_VARIABLES: usize = 100;

/// One value for each variable.
type Combination<'a> = BTreeMap<&'a str, &'a Value>;

/// The first variable in the alphabet changes slowest. `room` is how many bytes the tables may still
/// take, and is reduced by what these do.
pub fn expand(mut section: Section, room: &mut usize) -> Result<Vec<Section>, Mistake> {
    let Some(matrix) = section.take("matrix") else {
        return Ok(vec![fill(&section, &Combination::new(), &mut HashSet::new(), room)?]);
    };
    let advice = || matrix.mistake("give each variable a list of values: { tp = [4, 8] }");
    let variables = matrix.value.as_object().ok_or_else(advice)?;
    if variables.len() > MOST_VARIABLES {
        return Err(matrix.mistake(format_args!("it has over {MOST_VARIABLES} variables")));
    }
    let mut combinations = vec![Combination::new()];
    for (name, values) in variables {
        let values = values.as_array().filter(|values| !values.is_empty()).ok_or_else(advice)?;
        if combinations.len() * values.len() > MOST_COMBINATIONS {
            return Err(
                matrix.mistake(format_args!("it has over {MOST_COMBINATIONS} combinations"))
            );
        }
        let extended = combinations.iter().flat_map(|known| {
            values.iter().map(|value| known.clone().into_iter().chain([(&**name, value)]).collect())
        });
        combinations = extended.collect();
    }
    let mut used = HashSet::new();
    let sections = combinations
        .iter()
        .map(|values| fill(&section, values, &mut used, room))
        .collect::<Result<_, _>>()?;
    match variables.keys().find(|name| !used.contains(*name)) {
        Some(name) => Err(matrix
            .mistake(format_args!("{name} changes nothing. Write {{{name}}} where it belongs"))),
        None => Ok(sections),
    }
}

fn fill(
    section: &Section,
    values: &Combination,
    used: &mut HashSet<String>,
    room: &mut usize,
) -> Result<Section, Mistake> {
    let mut filler = Filler { values, used, room };
    let bytes = section.size() + values.values().map(|value| document::size(value)).sum::<usize>();
    filler.take_room(bytes).map_err(|message| Mistake::new(section.line, message))?;
    let mut filled = |key: &Key| {
        let value = filler.value(&key.value).map_err(|message| key.mistake(message))?;
        Ok(Key { value, ..key.clone() })
    };
    let label = section.get("label").map(|key| text(&key.value)).unwrap_or_default();
    let unnamed = values
        .iter()
        .filter(|(name, value)| !value.is_object() && !label.contains(&format!("{{{name}}}")));
    Ok(Section {
        line: section.line,
        variant: unnamed.map(|(name, value)| format!("{name}={}", text(value))).collect(),
        keys: section.keys.iter().map(&mut filled).collect::<Result<_, _>>()?,
    })
}

struct Filler<'a> {
    values: &'a Combination<'a>,
    used: &'a mut HashSet<String>,
    room: &'a mut usize,
}

/// The name in the `{name}` or `{name.part}` that a text begins with, and what follows it.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('{')?;
    let (name, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c))?);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.len() <= LONGEST_NAME;
    rest.strip_prefix('}').filter(|_| is_name).map(|rest| (name, rest))
}

impl Filler<'_> {
    fn take_room(&mut self, bytes: usize) -> Result<(), String> {
        *self.room = self.room.checked_sub(bytes).ok_or_else(limits::too_large)?;
        Ok(())
    }

    fn value(&mut self, value: &Value) -> Result<Value, String> {
        Ok(match value {
            // Alone, a variable keeps its type, so that it can be a list or a switch.
            Value::String(text) => match placeholder(text) {
                Some((name, "")) => self.look_up(name)?,
                _ => self.text(text)?.into(),
            },
            Value::Array(items) => {
                let items =
                    items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>, _>>()?;
                let spliced = |item: Value| item.as_array().cloned().unwrap_or_else(|| vec![item]);
                items.into_iter().flat_map(spliced).collect()
            }
            Value::Object(keys) => {
                let filled =
                    keys.iter().map(|(name, value)| Ok((name.clone(), self.value(value)?)));
                Value::Object(filled.collect::<Result<_, String>>()?)
            }
            other => other.clone(),
        })
    }

    /// Leaves JSON's braces and a shell's `${NAME}` alone. `{{name}}` gives `{name}`.
    fn text(&mut self, mut rest: &str) -> Result<String, String> {
        let mut filled = String::new();
        while let Some(at) = rest.find('{') {
            filled += &rest[..at];
            let escaped = placeholder(&rest[at + 1..])
                .and_then(|(name, after)| Some((name, after.strip_prefix('}')?)));
            rest = match (escaped, placeholder(&rest[at..])) {
                (Some((name, after)), _) => {
                    filled += &format!("{{{name}}}");
                    after
                }
                (_, Some((name, after))) if !filled.ends_with('$') => {
                    filled += &match self.look_up(name)? {
                        Value::Array(items) => Vec::from_iter(items.iter().map(text)).join(" "),
                        value => text(&value),
                    };
                    after
                }
                _ => {
                    filled.push('{');
                    &rest[at + 1..]
                }
            };
        }
        Ok(filled + rest)
    }

    fn look_up(&mut self, path: &str) -> Result<Value, String> {
        let mut parts = path.split('.');
        let name = parts.next().unwrap_or_default();
        self.used.insert(name.to_owned());
        let found = self
            .values
            .get(name)
            .and_then(|&value| parts.try_fold(value, |value, part| value.get(part)));
        self.take_room(found.map_or(0, document::size))?;
        found.cloned().ok_or_else(|| {
            let others = self.values.keys().copied().filter(|&other| other != name);
            format!(
                "this table has no matrix of its own with {{{path}}}{}. For the text itself, write {{{{{path}}}}}",
                names::suggest(&names::nearest(name, others))
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn launches(table: &str) -> Result<Vec<Value>, Mistake> {
        let mut document = document::parse(format!("[[deployment]]\n{table}").as_bytes())?;
        let sections = expand(document.deployments.remove(0), &mut 10_000)?;
        Ok(sections.iter().map(|section| section.get("launch").unwrap().value.clone()).collect())
    }

    #[test]
    fn variables_multiply_and_other_braces_stay() {
        let table = r#"
            matrix = { mode = [{ tag = "a", flags = [] }, { tag = "b", flags = ["-x", "1"] }], tp = [4, 8] }
            launch = ["i:{mode.tag}", "{tp}", "{mode.flags}", '{"n":{tp}} ${HOME} {{tp}}']"#;
        let all = launches(table).unwrap();
        assert_eq!(all.len(), 4);
        assert_eq!(all[0], json!(["i:a", 4, r#"{"n":4} ${HOME} {tp}"#]));
        assert_eq!(all[3], json!(["i:b", 8, "-x", "1", r#"{"n":8} ${HOME} {tp}"#]));
    }

    #[test]
    fn a_misspelt_or_unused_variable_is_a_mistake_on_its_line() {
        let misspelt = launches("matrix = { image = ['a'] }\nlaunch = ['{imag}']").unwrap_err();
        assert!(misspelt.line == 3 && misspelt.message.contains("image"), "{misspelt:?}");
        assert_eq!(launches("matrix = { tp = [4] }\nlaunch = ['x']").unwrap_err().line, 2);
    }
}
