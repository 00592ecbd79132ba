//! Reads a campaign's keys into a [`RunSpec`]. Each key is an option of a run, named as its flag is.

use std::path::Path;

use serde_json::Value;
use servescope_results::model::limit::Limit;
use servescope_results::model::names;

use super::document::{Key, Mistake, Section, text};
use super::limits::MOST_MISTAKES;
use crate::engine::RunSpec;
use crate::engine::spec::rules::{self, Violation};
use crate::engine::spec::values::ValueError;
use crate::engine::spec::{Form, OptionError, RunOption};

/// The keys that each kind of table has besides the options of a run.
pub const OF_DEFAULTS: &[&str] = &["env", "startup_timeout"];
pub const OF_DEPLOYMENT: &[&str] =
    &["launch", "env", "stop", "startup_timeout", "workloads", "matrix"];
pub const OF_WORKLOAD: &[&str] = &["name", "matrix"];
/// The flags of `run` that are no keys.
const COMMAND_LINE_ONLY: [&str; 7] =
    ["out", "append", "overwrite", "dry_run", "shard", "start_at", "help"];

/// Whether a table's values add to the defaults, rather than replace them.
fn is_cumulative(option: RunOption) -> bool {
    matches!(option, RunOption::Set | RunOption::Header | RunOption::ExtraBody)
}

/// Whether the value may be a path, which is then relative to the campaign file.
fn may_be_path(option: RunOption) -> bool {
    option.form() == Form::File || option == RunOption::Tokenizer
}

/// Removes the keys that are neither options nor among `table_keys`, and explains the first ones.
pub fn take_unknown(section: &mut Section, table_keys: &[&str]) -> Vec<Mistake> {
    let is_unknown = |key: &mut Key| !table_keys.contains(&&*key.name) && key.option().is_none();
    let mut unknown = Vec::from_iter(section.keys.extract_if(.., is_unknown));
    unknown.sort_by_key(|key| key.line);
    unknown.iter().take(MOST_MISTAKES).map(|key| explain_unknown(key, table_keys)).collect()
}

fn explain_unknown(key: &Key, table_keys: &[&str]) -> Mistake {
    match &*key.name {
        "shard" | "start_at" => key.mistake("a campaign runs from one machine. Shard a plain run"),
        name if COMMAND_LINE_ONLY.contains(&name) => {
            key.mistake("this is a flag of the command line only")
        }
        "defaults" | "default" => {
            key.mistake("write the defaults above the first table, with no heading")
        }
        "deployments" => key.mistake("write [[deployment]]"),
        "workloads" if key.value[0].is_object() => key.mistake("write [[workload]]"),
        "name" if table_keys == OF_DEPLOYMENT => key.mistake("a deployment's name is its label"),
        name if OF_DEPLOYMENT.contains(&name) => key.mistake("this belongs in a [[deployment]]"),
        name => {
            let known = (RunOption::ALL.iter().map(|option| option.key()))
                .chain(COMMAND_LINE_ONLY)
                .chain(table_keys.iter().copied())
                .chain(["deployment", "workload"]);
            let advice = match names::nearest(name, known) {
                nearest if nearest.is_empty() => {
                    ". The keys are the flags of `servescope run --help`".to_owned()
                }
                nearest => names::suggest(&nearest),
            };
            Mistake::new(key.line, format!("there is no key {name}{advice}"))
        }
    }
}

/// The options of one deployment and one workload, after the defaults that they leave standing.
pub fn combine(
    defaults: &Section,
    deployment: &Section,
    workload: &Section,
) -> Result<Vec<Key>, Mistake> {
    let replaces =
        |key: &Key, other: &Key| key.name == other.name && !key.option().is_some_and(is_cumulative);
    for key in &workload.keys {
        if let Some(other) = deployment.keys.iter().find(|other| replaces(key, other)) {
            return Err(key.mistake(format_args!(
                "the deployment sets this too, on line {}. Keep one, or move one above the tables as a default",
                other.line
            )));
        }
    }
    let excludes = |key: &Key, other: &Key| {
        key.option().zip(other.option()).is_some_and(|(one, other)| rules::conflict(one, other))
    };
    let in_tables = || deployment.keys.iter().chain(&workload.keys);
    let kept = (defaults.keys.iter())
        .filter(|default| !in_tables().any(|key| replaces(key, default) || excludes(key, default)));
    Ok(kept.chain(in_tables()).filter(|key| key.option().is_some()).cloned().collect())
}

/// Reads every key, so that all bad values are reported at once. `folder` is the campaign file's,
/// and `line` is where a missing key should go.
pub fn read_spec(
    keys: &[Key],
    added_limits: &[Limit],
    folder: &Path,
    line: usize,
) -> Result<RunSpec, Vec<Mistake>> {
    let (mut spec, mut given, mut mistakes) = (RunSpec::default(), Vec::new(), Vec::new());
    for key in keys {
        let Some(option) = key.option() else { continue };
        match values(option, key, folder) {
            Ok(values) => {
                if !values.is_empty() && !given.contains(&option) {
                    given.push(option);
                }
                let mut values = values.iter().flat_map(|text| option.split(text));
                mistakes.extend(values.find_map(|value| {
                    spec.set(option, value).err().map(|error| bad_value(key, value, &error))
                }));
            }
            Err(mistake) => mistakes.push(mistake),
        }
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    spec.load.limits.extend(added_limits);
    if !added_limits.is_empty() && !given.contains(&RunOption::Slo) {
        given.push(RunOption::Slo);
    }
    rules::check(&given).map_err(|violation| vec![explain(&violation, keys, line)])?;
    Ok(spec)
}

/// The values that a key gives its option. A switch that is off gives none.
fn values(option: RunOption, key: &Key, folder: &Path) -> Result<Vec<String>, Mistake> {
    let takes_several = matches!(option.form(), Form::List | Form::Repeated);
    match &key.value {
        Value::Bool(is_on) if option.form() == Form::Switch => {
            Ok(Vec::from_iter(is_on.then(String::new)))
        }
        _ if option.form() == Form::Switch => Err(key.mistake("write true or false")),
        Value::Object(pairs) => {
            let joined = |separator: &str| {
                pairs
                    .iter()
                    .map(|(name, value)| format!("{name}{separator}{}", text(value)))
                    .collect()
            };
            match option {
                RunOption::ExtraBody => Ok(vec![key.value.to_string()]),
                RunOption::Set | RunOption::Column => Ok(joined("=")),
                RunOption::Header => Ok(joined(": ")),
                _ => Err(key.mistake("write a value, not a table")),
            }
        }
        Value::Array(_) if !takes_several => Err(key.mistake(format_args!(
            "this takes one value. For several, write {} = \"{{n}}\" and matrix = {{ n = […] }}",
            key.name
        ))),
        Value::Array(items) if items.is_empty() => {
            Err(key.mistake("the list is empty. Add a value"))
        }
        Value::Array(items) => Ok(items.iter().map(text).collect()),
        // A tokenizer that is no file is a model's name.
        Value::String(path)
            if may_be_path(option)
                && (option.form() == Form::File || folder.join(path).exists()) =>
        {
            Ok(vec![folder.join(path).to_string_lossy().into_owned()])
        }
        value => Ok(vec![text(value)]),
    }
}

fn bad_value(key: &Key, value: &str, error: &ValueError) -> Mistake {
    let reason = match error {
        ValueError::NotWhole(_) => "write a whole number",
        ValueError::Refused(reason) => reason,
    };
    key.mistake(format_args!("{value:?} will not do: {reason}"))
}

fn explain(violation: &Violation, keys: &[Key], line: usize) -> Mistake {
    let names = |options: &[RunOption]| Vec::from_iter(options.iter().map(|option| option.key()));
    match violation {
        Violation::Conflict(option, others) => {
            let key = keys.iter().find(|key| key.option() == Some(*option));
            let message =
                format!("{} cannot go with {}. Remove one", option.key(), names(others).join(", "));
            Mistake::new(key.map_or(line, |key| key.line), message)
        }
        Violation::Missing(needs) => {
            let any_of = |options: &Vec<RunOption>| match &names(options)[..] {
                [first, second, third] if options != rules::PROMPT_SOURCES => {
                    format!("{first}, {second} or {third}")
                }
                names => names.join(" or "),
            };
            let needs = Vec::from_iter(needs.iter().map(any_of));
            Mistake::new(line, format!("this table needs {}", needs.join("; and ")))
        }
    }
}

/// Puts an error of the engine on the line of the key that caused it, or else on `line`.
pub fn locate(error: &anyhow::Error, keys: &[Key], line: usize) -> Mistake {
    let blamed = error.downcast_ref::<OptionError>().map(|error| error.option);
    let key = blamed.and_then(|option| keys.iter().rfind(|key| key.option() == Some(option)));
    Mistake::new(key.map_or(line, |key| key.line), as_keys(&format!("{error:#}")))
}

/// Spells the flags in a message as keys: "--api-key-env" becomes "api_key_env". Only the spelling
/// changes, and nothing is concluded from the message.
pub fn as_keys(message: &str) -> String {
    let word = |word: &str| {
        let name = word.strip_prefix("--").map(|name| name.replace('-', "_"));
        let is_key = |name: &String| {
            RunOption::with_key(name.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()))
                .is_some()
        };
        name.filter(is_key).unwrap_or_else(|| word.to_owned())
    };
    message.split_inclusive(' ').map(word).collect()
}
