//! Reads the file of `--mix`: a table for each class, whose keys are a run's own flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use servescope_results::formats::import;
use servescope_results::model::mix::holds_for_each_class;
use servescope_results::model::{format, names};
use toml::{Spanned, Value};

use super::RunOption::{self, *};
use super::workload::WorkloadSpec;
use super::{Form, RunSpec, check_limits};
use crate::engine::workload::{self, Class, Workload};
use crate::protocol;

const OPTIONS: [RunOption; 12] = [
    Isl,
    Osl,
    Prompts,
    Column,
    Turns,
    PrefixTokens,
    PrefixCount,
    Images,
    ImageSize,
    Batch,
    Model,
    Slo,
];
const CLASS: &str = "class";
const NAME: &str = "name";
const SHARE: &str = "share";
const MOST_CLASSES: usize = 64;
const LONGEST_NAME: usize = 100;

type Keys = BTreeMap<String, Value>;

/// Only the classes, since the rest of the file is read by key.
#[derive(serde::Deserialize)]
struct Tables {
    #[serde(default)]
    class: Vec<Spanned<Keys>>,
}

struct WrittenClass {
    line: usize,
    name: String,
    weight: f64,
    is_percent: bool,
    spec: RunSpec,
}

/// `base` has the options that all classes share, such as the seed.
pub fn open(
    path: &Path,
    base: &WorkloadSpec,
    endpoint: protocol::Endpoint,
    open_workload: &dyn Fn(&WorkloadSpec) -> Result<Workload>,
) -> Result<workload::Mix> {
    let open = || {
        let written = read(path, base)?;
        let total: f64 = written.iter().map(|class| class.weight).sum();
        ensure!(
            !written.iter().any(|class| class.is_percent) || (total - 100.0).abs() <= 1.0,
            "the shares add up to {}%. Make them 100%, or write them all as plain weights",
            format::exact(total)
        );
        let open_class = |WrittenClass { line, name, weight, spec, .. }: WrittenClass| {
            let workload = check_limits(&spec.load.limits, base.replies(endpoint))
                .and_then(|()| open_workload(&spec.workload))
                .with_context(|| format!("line {line}, class {name}"))?;
            let (model, limits) = (spec.server.model, spec.load.limits);
            Ok(Class { name: name.into(), share: weight / total, model, limits, workload })
        };
        written.into_iter().map(open_class).collect::<Result<_>>()
    };
    let classes = open().with_context(|| path.display().to_string())?;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(workload::Mix { file_name, classes })
}

/// The files that the classes read. A mix that cannot be read has none, and fails when it is opened.
pub fn prompt_files(path: &Path, base: &WorkloadSpec) -> Vec<PathBuf> {
    read(path, base).into_iter().flatten().filter_map(|class| class.spec.workload.prompts).collect()
}

fn read(path: &Path, base: &WorkloadSpec) -> Result<Vec<WrittenClass>> {
    let bytes = std::fs::read(path).context("cannot read it")?;
    let text = import::decode_text(&bytes)?;
    let mut defaults: Keys = toml::from_str(&text)?;
    let tables: Tables = toml::from_str(&text).context("write each class as [[class]]")?;
    defaults.remove(CLASS);
    ensure!(
        (2..=MOST_CLASSES).contains(&tables.class.len()),
        "a mix has from 2 to {MOST_CLASSES} classes, and this has {}. Begin each with [[class]]",
        tables.class.len()
    );
    let mut classes: Vec<WrittenClass> = Vec::new();
    for table in tables.class {
        let line = text[..table.span().start].matches('\n').count() + 1;
        let mut keys = defaults.clone();
        // A class's own prompts replace the default ones, whichever way either is given.
        let sources = [Isl.key(), Prompts.key()];
        if sources.iter().any(|key| table.get_ref().contains_key(*key)) {
            keys.retain(|key, _| !sources.contains(&key.as_str()));
        }
        keys.extend(table.into_inner());
        let folder = path.parent().unwrap_or(Path::new(""));
        let class = read_class(line, keys, folder, base)
            .with_context(|| format!("the class on line {line}"))?;
        if let Some(other) = classes.iter().find(|other| other.name == class.name) {
            bail!(
                "the classes on lines {} and {line} are both named {}. Rename one",
                other.line,
                other.name
            );
        }
        classes.push(class);
    }
    Ok(classes)
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn read_class(
    line: usize,
    mut keys: Keys,
    folder: &Path,
    base: &WorkloadSpec,
) -> Result<WrittenClass> {
    let (name, share) = (keys.remove(NAME), keys.remove(SHARE));
    let mut spec =
        RunSpec { workload: WorkloadSpec { mix: None, ..base.clone() }, ..RunSpec::default() };
    for (key, value) in &keys {
        set(&mut spec, key, value, folder)?;
    }
    ensure!(
        spec.workload.isl.is_some() != spec.workload.prompts.is_some(),
        "give it either isl or prompts"
    );
    if let Some(limit) = spec.load.limits.iter().find(|limit| !holds_for_each_class(limit)) {
        bail!("{limit} is no limit on latency or errors. Pass it as --slo, for the whole mix");
    }
    let name = name.as_ref().map(text_of).or(spec.server.model.clone());
    let name = name.filter(|name| (1..=LONGEST_NAME).contains(&name.trim().len()));
    let name = name.context("give it a short name, such as name = \"chat\"")?;
    let share = share.as_ref().map(text_of).context("give it a share, such as share = \"70%\"")?;
    let weight = share.trim_end_matches(['%', ' ']).parse().ok();
    let weight = weight.filter(|weight: &f64| weight.is_finite() && *weight > 0.0);
    let weight = weight
        .with_context(|| format!("share is {share:.40}. Write \"70%\", or a weight such as 3"))?;
    Ok(WrittenClass { line, name, weight, is_percent: share.ends_with('%'), spec })
}

fn set(spec: &mut RunSpec, key: &str, value: &Value, folder: &Path) -> Result<()> {
    let Some(option) = OPTIONS.into_iter().find(|option| option.key() == key) else {
        let known = [&[NAME, SHARE][..], &OPTIONS.map(RunOption::key)].concat();
        let nearest = names::suggest(&names::nearest(key, known.iter().copied()));
        bail!("a class has no key {key:.40}{nearest}\nIts keys are {}", format::list(&known));
    };
    let texts = match value {
        Value::Array(items) if option.form() == Form::List => items.iter().map(text_of).collect(),
        Value::String(path) if option.form() == Form::File => {
            vec![folder.join(path).to_string_lossy().into_owned()]
        }
        value => vec![text_of(value)],
    };
    let mut values = texts.iter().flat_map(|text| option.split(text));
    values.try_for_each(|text| {
        spec.set(option, text).map_err(|why| anyhow!("{key} is {text:.40}: {why}"))
    })
}
