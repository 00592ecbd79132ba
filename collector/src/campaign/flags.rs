//! Reads a campaign's keys as the flags that they are named after, so that both mean the same.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::sync::LazyLock;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Args as _, Command, FromArgMatches};
use serde_json::Value;
use servescope_results::model::names;

use super::document::{Key, Mistake, Section, text};
use super::limits::MOST_MISTAKES;
use crate::cli::run::{Args, Measurement};

static RUN: LazyLock<Command> = LazyLock::new(|| {
    let mut command = Args::augment_args(Command::new("run").no_binary_name(true));
    command.build();
    command
});

pub const OWN_OF_DEPLOYMENT: [&str; 6] =
    ["launch", "env", "stop", "startup_timeout", "workloads", "matrix"];
pub const OWN_OF_WORKLOAD: [&str; 2] = ["name", "matrix"];
const COMMAND_LINE_ONLY: [&str; 7] =
    ["out", "append", "overwrite", "dry_run", "shard", "start_at", "help"];
/// A table's values add to these, and replace any other.
const CUMULATIVE: [&str; 3] = ["set", "header", "extra_body"];
/// Relative to the campaign file.
const PATHS: [&str; 4] = ["prompts", "trace", "ca_cert", "tokenizer"];

fn key_name(flag: &Arg) -> Option<String> {
    Some(flag.get_long()?.replace('-', "_"))
}

fn flag(name: &str) -> Option<&'static Arg> {
    static BY_KEY: LazyLock<HashMap<String, &Arg>> = LazyLock::new(|| {
        RUN.get_arguments().filter_map(|flag| Some((key_name(flag)?, flag))).collect()
    });
    BY_KEY.get(name).copied().filter(|_| !COMMAND_LINE_ONLY.contains(&name))
}

pub fn is_of_workload(key: &Key) -> bool {
    flag(&key.name).is_some_and(|flag| matches!(flag.get_help_heading(), Some("Workload" | "Load")))
}

/// Whether leaving the key out would mean the same.
pub fn is_default(key: &Key) -> bool {
    flag(&key.name).is_some_and(|flag| flag.get_default_values() == [&*text(&key.value)])
}

/// Removes the keys that are neither flags nor among the table's `own`, and explains the first ones.
pub fn take_unknown(section: &mut Section, own: &[&str]) -> Vec<Mistake> {
    let is_unknown = |key: &mut Key| !own.contains(&&*key.name) && flag(&key.name).is_none();
    let mut unknown = Vec::from_iter(section.keys.extract_if(.., is_unknown));
    unknown.sort_by_key(|key| key.line);
    let explain = |key: Key| match &*key.name {
        "shard" | "start_at" => key.mistake("a campaign runs from one machine. Shard a plain run"),
        name if COMMAND_LINE_ONLY.contains(&name) => {
            key.mistake("this is a flag of the command line only")
        }
        "defaults" | "default" => {
            key.mistake("write the defaults above the first table, with no heading")
        }
        "deployments" => key.mistake("write [[deployment]]"),
        "workloads" if key.value[0].is_object() => key.mistake("write [[workload]]"),
        "name" if own.contains(&"launch") => key.mistake("a deployment's name is its label"),
        name if OWN_OF_DEPLOYMENT.contains(&name) => {
            key.mistake("this belongs in a [[deployment]]")
        }
        name => {
            let flags: Vec<String> = RUN.get_arguments().filter_map(key_name).collect();
            let known = flags
                .iter()
                .map(String::as_str)
                .chain(own.iter().copied())
                .chain(["deployment", "workload"]);
            let advice = match names::nearest(name, known) {
                nearest if nearest.is_empty() => {
                    ". The keys are the flags of `servescope run --help`".to_owned()
                }
                nearest => names::suggest(&nearest),
            };
            Mistake::new(key.line, format!("there is no key {name}{advice}"))
        }
    };
    unknown.into_iter().take(MOST_MISTAKES).map(explain).collect()
}

/// The flags' keys of one deployment and one workload, over the defaults.
pub fn combine(
    defaults: &Section,
    deployment: &Section,
    workload: &Section,
) -> Result<Vec<Key>, Mistake> {
    let replaces =
        |own: &Key, other: &Key| own.name == other.name && !CUMULATIVE.contains(&&*own.name);
    for key in &workload.keys {
        if let Some(other) = deployment.keys.iter().find(|other| replaces(key, other)) {
            return Err(key.mistake(format_args!(
                "the deployment sets this too, on line {}. Keep one, or move one above the tables as a default",
                other.line
            )));
        }
    }
    let excludes = |one: &Key, other: &Key| {
        flag(&one.name)
            .zip(flag(&other.name))
            .is_some_and(|(one, other)| RUN.get_arg_conflicts_with(one).contains(&other))
    };
    let own = || deployment.keys.iter().chain(&workload.keys);
    let kept = defaults.keys.iter().filter(|default| {
        !own().any(|key| replaces(key, default) || excludes(key, default) || excludes(default, key))
    });
    Ok(kept.chain(own()).filter(|key| flag(&key.name).is_some()).cloned().collect())
}

fn arguments(key: &Key, folder: &Path) -> Result<Vec<String>, Mistake> {
    let Some(flag) = flag(&key.name) else { return Ok(Vec::new()) };
    let long = flag.get_long().unwrap_or_default();
    let values: Vec<String> = match (&key.value, flag.get_action(), &*key.name) {
        (Value::Bool(is_on), ArgAction::SetTrue, _) => {
            return Ok(Vec::from_iter(is_on.then(|| format!("--{long}"))));
        }
        (_, ArgAction::SetTrue, _) => return Err(key.mistake("write true or false")),
        (Value::Object(_), _, "extra_body") => vec![key.value.to_string()],
        (Value::Object(pairs), _, "set") => {
            pairs.iter().map(|(name, value)| format!("{name}={}", text(value))).collect()
        }
        (Value::Object(pairs), _, "header") => {
            pairs.iter().map(|(name, value)| format!("{name}: {}", text(value))).collect()
        }
        (Value::Object(_), ..) => return Err(key.mistake("write a value, not a table")),
        (Value::Array(items), ArgAction::Append, _) if !items.is_empty() => {
            items.iter().map(text).collect()
        }
        (Value::Array(_), ArgAction::Append, _) => {
            return Err(key.mistake("the list is empty. Add a value"));
        }
        (Value::Array(_), _, name) => {
            return Err(key.mistake(format_args!(
                "this takes one value. For several, write {name} = \"{{n}}\" and matrix = {{ n = […] }}"
            )));
        }
        // A tokenizer may also be a model's name.
        (Value::String(path), _, name)
            if PATHS.contains(&name) && (name != "tokenizer" || folder.join(path).exists()) =>
        {
            vec![folder.join(path).to_string_lossy().into_owned()]
        }
        (value, ..) => vec![text(value)],
    };
    Ok(values.iter().map(|value| format!("--{long}={value}")).collect())
}

/// `line` is where a missing key should go.
pub fn parse(keys: &[Key], folder: &Path, line: usize) -> Result<Measurement, Vec<Mistake>> {
    let (mut words, mut mistakes) = (vec!["--dry-run".to_owned()], Vec::new());
    for key in keys {
        match arguments(key, folder).and_then(|own| check_value(key, &own).map(|()| own)) {
            Ok(own) => words.extend(own),
            Err(mistake) => mistakes.push(mistake),
        }
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    let parsed = RUN
        .clone()
        .try_get_matches_from(words)
        .and_then(|matches| Args::from_arg_matches(&matches));
    parsed.map(|args| args.measurement).map_err(|error| vec![explain(&error, keys, line)])
}

/// One key at a time, so that every bad value is reported at once.
fn check_value(key: &Key, words: &[String]) -> Result<(), Mistake> {
    let Err(error) = RUN.clone().try_get_matches_from(words) else { return Ok(()) };
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let reason = match (error.kind(), error.source()) {
        (ErrorKind::ValueValidation, Some(source)) if source.is::<std::num::ParseIntError>() => {
            "write a whole number".to_owned()
        }
        (ErrorKind::ValueValidation, Some(source)) => source.to_string(),
        (ErrorKind::InvalidValue, _) if context(ContextKind::ValidValue).is_empty() => {
            "give a value".to_owned()
        }
        (ErrorKind::InvalidValue, _) => {
            format!("write one of {}", context(ContextKind::ValidValue))
        }
        _ => return Ok(()),
    };
    Err(key.mistake(format_args!("{:?} will not do: {reason}", context(ContextKind::InvalidValue))))
}

fn explain(error: &clap::Error, keys: &[Key], line: usize) -> Mistake {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let named = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        Vec::from_iter(words.filter(|word| word.starts_with("--")).map(str::to_owned))
    };
    let message = match error.kind() {
        ErrorKind::MissingRequiredArgument => {
            let missing = context(ContextKind::InvalidArg);
            let choices = |one: &str| match &named(one)[..] {
                [only] if only == "--duration" => "--duration or --requests".to_owned(),
                [only] if only == "--concurrency" => "--concurrency, --rate or --slo".to_owned(),
                flags => flags.join(" or "),
            };
            let missing: Vec<String> =
                missing.split(", ").map(choices).filter(|flags| !flags.is_empty()).collect();
            return Mistake::new(
                line,
                as_keys(&format!("this table needs {}", missing.join("; and "))),
            );
        }
        ErrorKind::ArgumentConflict => format!(
            "{} cannot go with {}. Remove one",
            named(&context(ContextKind::InvalidArg)).join(", "),
            named(&context(ContextKind::PriorArg)).join(", ")
        ),
        kind => kind.to_string(),
    };
    locate(&message, keys, line)
}

/// A message about flags, as a mistake on the line of the first one that it names.
pub fn locate(message: &str, keys: &[Key], line: usize) -> Mistake {
    let mentioned = |key: &Key| {
        let as_flag = message.find(&format!("--{}", key.name.replace('_', "-")));
        let as_path = || message.find(key.value.as_str().filter(|_| PATHS.contains(&&*key.name))?);
        Some(([as_flag, as_path()].into_iter().flatten().min()?, key.line))
    };
    Mistake::new(
        keys.iter().filter_map(mentioned).min().map_or(line, |(_, line)| line),
        as_keys(message),
    )
}

/// "--api-key-env" becomes "api_key_env".
pub fn as_keys(message: &str) -> String {
    let word = |word: &str| {
        let name = word.strip_prefix("--").map(|name| name.replace('-', "_"));
        let is_key = |name: &String| {
            flag(name.trim_end_matches(|c: char| !c.is_ascii_alphanumeric())).is_some()
        };
        name.filter(is_key).unwrap_or_else(|| word.to_owned())
    };
    message.split_inclusive(' ').map(word).collect()
}
