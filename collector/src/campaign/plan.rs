//! A checked campaign: every deployment with the workloads to run on it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use servescope_results::model::names;
use servescope_results::{Config, Dataset, Field, Record, Table, Value};

use super::document::{self, Key, Mistake, Section, text};
use super::limits::{self, MOST_EXPANDED_BYTES, MOST_JOBS, MOST_MISTAKES, MOST_STEPS};
use super::{flags, launch_keys, matrix};
use crate::campaign::launch::{Launch, LaunchCommand};
use crate::cli::report;
use crate::cli::run::measurement::{Measurement, Setup};
use crate::digest;
use crate::engine::load::{Extent, Length, Schedule};
use crate::net::Target;

/// A finished step stays finished when one of these changes. A file counts by its content, and a
/// step's length by its value.
const NOT_IN_KEY: [&str; 23] = [
    "url",
    "api_key_env",
    "ca_cert",
    "header",
    "timeout",
    "wait",
    "extra_body",
    "metrics_url",
    "dcgm_url",
    "gpu_ids",
    "no_monitor",
    "concurrency",
    "rate",
    "speed",
    "repeat",
    "until_saturated",
    "prompts",
    "trace",
    "tokenizer",
    "reads",
    "duration",
    "requests",
    "warmup",
];

pub struct Deployment {
    pub name: String,
    pub launch: Option<Launch>,
    pub jobs: Vec<Job>,
}

impl Deployment {
    /// Its workloads' files, and whatever in its commands may be a script, a setting or a model.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let mut files =
            Vec::from_iter(self.jobs.iter().flat_map(|job| job.measurement.input_files()));
        if let Some(Launch { command, stop, folder, .. }) = &self.launch {
            let words =
                command.words.iter().chain(command.env.values()).chain(stop.iter().flatten());
            for word in words {
                let parts = word.split(|c: char| c.is_whitespace() || "=:,;'\"".contains(c));
                files.extend(parts.chain([word.as_str()]).map(|name| folder.join(name)));
            }
        }
        files
    }
}

/// One workload on one deployment.
pub struct Job {
    /// Finds its rows when the campaign is run again.
    pub key: String,
    pub measurement: Measurement,
    /// The columns that need no server.
    pub known: Record,
    pub outline: Outline,
}

/// What is known of a workload before a server has seen it.
#[derive(Clone)]
pub struct Outline {
    pub name: String,
    pub columns: Record,
    pub schedule: Schedule,
    pub extent: Extent,
    longest: Option<u64>,
}

pub fn read(path: &Path) -> Result<Vec<Deployment>> {
    let name = path.display();
    let bytes = limits::read(path)?;
    let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
    let mut planner = Planner {
        folder: &folder,
        mistakes: BTreeSet::new(),
        doubts: BTreeSet::new(),
        outlines: HashMap::new(),
        keys: HashMap::new(),
        steps: 0,
        recorded: Vec::new(),
    };
    let deployments = planner.plan(&bytes);
    let describe =
        |mistake: &Mistake| format!("{name}, line {}: {}", mistake.line, mistake.message);
    if !planner.mistakes.is_empty() {
        bail!(
            Vec::from_iter(planner.mistakes.iter().take(MOST_MISTAKES).map(describe))
                .join(report::NEXT_LINE)
        );
    }
    planner.doubts.iter().map(describe).for_each(report::warning);
    Ok(deployments)
}

struct Planner<'a> {
    folder: &'a Path,
    mistakes: BTreeSet<Mistake>,
    doubts: BTreeSet<Mistake>,
    /// By their keys, so that a large file of prompts is read once.
    outlines: HashMap<String, Outline>,
    /// How many jobs so far have each resume key.
    keys: HashMap<String, usize>,
    steps: usize,
    /// What the rows of each labelled deployment will say of it, its command or url, and its line.
    recorded: Vec<(Vec<String>, Vec<String>, usize)>,
}

impl Planner<'_> {
    fn note<T>(&mut self, result: Result<T, Mistake>) -> Option<T> {
        result.map_err(|mistake| self.mistakes.insert(mistake)).ok()
    }

    fn plan(&mut self, bytes: &[u8]) -> Vec<Deployment> {
        let Some(mut document) = self.note(document::parse(bytes)) else { return Vec::new() };
        self.mistakes
            .extend(flags::take_unknown(&mut document.defaults, &["env", "startup_timeout"]));
        for (sections, name) in
            [(&document.deployments, "deployment"), (&document.workloads, "workload")]
        {
            if sections.is_empty() && self.mistakes.is_empty() {
                self.mistakes.insert(Mistake::new(1, format!("there is no [[{name}]]. Add one")));
            }
        }
        let deployments = self.expand(document.deployments, &flags::OWN_OF_DEPLOYMENT);
        let workloads = self.expand(document.workloads, &flags::OWN_OF_WORKLOAD);
        for key in workloads
            .iter()
            .flat_map(|section| ["url", "label"].map(|name| section.get(name)))
            .flatten()
        {
            self.mistakes.insert(key.mistake("this belongs in a [[deployment]]"));
        }
        self.note(limits::check_pairs(&document.defaults, &deployments, &workloads));
        // Whatever a misspelt key was meant to give would be reported as missing too.
        if !self.mistakes.is_empty() {
            return Vec::new();
        }
        let planned = (1..).zip(&deployments).map(|(number, section)| {
            self.deployment(number, section, &document.defaults, &workloads)
        });
        planned.flatten().collect()
    }

    fn expand(&mut self, sections: Vec<Section>, table_keys: &[&str]) -> Vec<Section> {
        let (mut expanded, mut room) = (Vec::new(), MOST_EXPANDED_BYTES);
        for mut section in sections {
            if self.mistakes.len() >= MOST_MISTAKES {
                break;
            }
            let line = section.line;
            self.mistakes.extend(flags::take_unknown(&mut section, table_keys));
            expanded.extend(self.note(matrix::expand(section, &mut room)).unwrap_or_default());
            if expanded.len() > MOST_JOBS {
                self.mistakes.insert(limits::too_many_jobs(line));
                return Vec::new();
            }
        }
        expanded
    }

    fn deployment(
        &mut self,
        number: usize,
        section: &Section,
        defaults: &Section,
        workloads: &[Section],
    ) -> Option<Deployment> {
        let url = section.get("url").or(defaults.get("url"));
        let url =
            self.note(url.ok_or(Mistake::new(section.line, "this deployment needs a url")))?;
        let address = Target::host_and_port(&text(&url.value));
        let address = self.note(
            address.map_err(|error| Mistake::new(url.line, flags::as_keys(&format!("{error:#}")))),
        )?;
        let launch = self.note(launch_keys::read(section, defaults, address, self.folder))?;
        let launch_line = section.get("launch").map_or(section.line, |key| key.line);
        self.doubts.extend(
            launch
                .iter()
                .flat_map(launch_keys::doubts)
                .map(|doubt| Mistake::new(launch_line, doubt)),
        );

        let mut jobs = Vec::new();
        for workload in self.note(chosen(section, workloads))? {
            if self.steps > MOST_STEPS || self.mistakes.len() >= MOST_MISTAKES {
                return None;
            }
            let keys = self.note(flags::combine(defaults, section, workload));
            jobs.extend(keys.and_then(|keys| self.job(&keys, workload, launch.as_ref())));
        }
        let job: &Job = jobs.first()?;
        let (label, image) = (job.measurement.labels.label.clone(), job.known.get(Field::Image));
        if label.is_some() {
            self.check_distinct(job, launch.as_ref(), section.line);
        }
        let name = label.or((!image.is_null()).then(|| image.to_string()));
        let mut name = name.unwrap_or_else(|| format!("deployment {number}"));
        if !section.variant.is_empty() {
            name += &format!(" ({})", section.variant.join(", "));
        }
        Some(Deployment { name, launch, jobs })
    }

    /// Two different servers under one description would be taken for repeats of one.
    fn check_distinct(&mut self, job: &Job, launch: Option<&Launch>, line: usize) {
        let command = launch.map(|launch| &launch.command);
        let known = job
            .known
            .clone()
            .with(Field::Image, Value::Null)
            .with(Field::Model, command.and_then(LaunchCommand::model));
        let row = job
            .measurement
            .shared(&known.with(Field::ModelId, command.and_then(LaunchCommand::hidden_checkpoint)))
            .row(Record::default());
        let recorded =
            Vec::from_iter(row.stored_columns().map(|(_, column)| column.value(0).to_string()));
        let command = command
            .map_or_else(|| Vec::from_iter(job.measurement.url.clone()), LaunchCommand::identity);
        if let Some((.., other)) = self
            .recorded
            .iter()
            .find(|(own, own_command, _)| *own == recorded && *own_command != command)
        {
            let others = if *other == line {
                "its matrix makes several".to_owned()
            } else {
                format!("line {other} has another")
            };
            let message = format!(
                "{others} with this label and these settings, but a different command or url. Give each its own label"
            );
            self.mistakes.insert(Mistake::new(line, message));
        }
        self.recorded.push((recorded, command, line));
    }

    fn job(&mut self, keys: &[Key], workload: &Section, launch: Option<&Launch>) -> Option<Job> {
        let measurement = flags::parse(keys, self.folder, workload.line)
            .map_err(|all| self.mistakes.extend(all))
            .ok()?;
        let setup = Setup { command: launch.map(|launch| &launch.command), ..Setup::default() };
        let own: Vec<_> = keys.iter().filter(|key| flags::is_of_workload(key)).collect();
        let cached = self.outlines.get(&format!("{own:?}")).cloned();
        let checked = || {
            measurement.check(setup)?;
            anyhow::Ok((
                measurement.known_beforehand(setup)?,
                cached.map_or_else(|| Outline::of(&measurement), Ok)?,
            ))
        };
        let locate =
            |error: anyhow::Error| flags::locate(&format!("{error:#}"), keys, workload.line);
        let (known, mut outline) = self.note(checked().map_err(locate))?;
        // The key may be set only on the machine that runs the campaign.
        self.doubts.extend(measurement.access(setup.command).err().map(locate));
        self.note(measurement.server.headers().map_err(locate))?;
        self.outlines.insert(format!("{own:?}"), outline.clone());
        outline.name = workload.get("name").map_or(outline.name, |name| text(&name.value));

        if let Some((needed, context)) = outline.longest.zip(known.number(Field::MaxSeqLen))
            && needed as f64 > context
        {
            let doubt = format!(
                "this workload needs {needed} tokens, and will fail on a deployment with a context of {context}"
            );
            self.doubts.insert(Mistake::new(workload.line, doubt));
        }
        if let Schedule::List { loads, .. } = &outline.schedule {
            self.steps += loads.len();
        }
        if self.steps > MOST_STEPS {
            let message = format!(
                "with this workload, the campaign has over {MOST_STEPS} steps. Lower repeat, or split it"
            );
            self.mistakes.insert(Mistake::new(workload.line, message));
        }
        let key = self.key(keys, &measurement, &known, &outline, launch);
        Some(Job { key, measurement, known, outline })
    }

    fn key(
        &mut self,
        keys: &[Key],
        measurement: &Measurement,
        known: &Record,
        outline: &Outline,
        launch: Option<&Launch>,
    ) -> String {
        let has = |name: &str| keys.iter().any(|key| key.name == name);
        let is_open_loop = has("rate") || has("trace");
        // Beside a rate, concurrency is a cap. And without a label, only its address names a server.
        let counts = |key: &&Key| {
            !(NOT_IN_KEY.contains(&&*key.name) || flags::is_default(key))
                || (is_open_loop && key.name == "concurrency")
        };
        let mut parts: Vec<String> = keys
            .iter()
            .filter(counts)
            .map(|key| format!("{}={}", key.name, text(&key.value)))
            .collect();
        parts.sort();
        let is_nameless = launch.is_none() && measurement.labels.label.is_none();
        let address = measurement
            .url
            .as_deref()
            .filter(|_| is_nameless)
            .and_then(|url| Target::public_address(url).ok());
        parts.extend([is_open_loop.to_string(), address.unwrap_or_default()]);
        parts.extend(
            [known.get(Field::ExtraBody), outline.columns.get(Field::WorkloadDetail)]
                .map(|value| value.to_string()),
        );
        parts.extend(launch.map(Launch::fingerprint));
        parts.push(match outline.extent.length {
            Length::Time(time) => format!("{} ms", time.as_millis()),
            Length::Requests(count) => count.to_string(),
        });
        parts.push(outline.extent.warmup.as_millis().to_string());
        parts.push(measurement.replicas().to_string());

        // Stored results hold these keys: what goes into them must not change.
        let key = digest::of(parts.join("\0").as_bytes());
        let count = self.keys.entry(key.clone()).or_default();
        *count += 1;
        if *count == 1 { key } else { format!("{key}-{count}") }
    }
}

/// The workloads that a deployment names, or all.
fn chosen<'a>(deployment: &Section, workloads: &'a [Section]) -> Result<Vec<&'a Section>, Mistake> {
    let Some(key) = deployment.get("workloads") else { return Ok(workloads.iter().collect()) };
    let wanted = key.value.as_array().filter(|names| !names.is_empty());
    let wanted: Vec<String> = wanted
        .ok_or_else(|| key.mistake("write a list of workloads' names"))?
        .iter()
        .map(text)
        .collect();
    let name = |workload: &Section| Some(text(&workload.get("name")?.value));
    let known: HashSet<String> = workloads.iter().filter_map(name).collect();
    if let Some(stranger) = wanted.iter().find(|name| !known.contains(*name)) {
        let stranger = &stranger[..stranger.floor_char_boundary(document::LONGEST_NAME)];
        let nearest = names::suggest(&names::nearest(stranger, known.iter().map(String::as_str)));
        return Err(key.mistake(format_args!("no workload has the name {stranger}{nearest}")));
    }
    let wanted = HashSet::<String>::from_iter(wanted);
    Ok(workloads
        .iter()
        .filter(|workload| name(workload).is_some_and(|name| wanted.contains(&name)))
        .collect())
}

impl Outline {
    fn of(measurement: &Measurement) -> Result<Self> {
        let workload = measurement.workload(None)?;
        let (schedule, extent) = measurement.load.plan(&workload)?;
        let columns = workload.columns().with(Field::Seed, Value::Null);
        let named =
            Dataset::new(Table::from_records(std::slice::from_ref(&columns)), Config::default());
        let name = named.row(0).text(Field::WorkloadName).unwrap_or_default().to_owned();
        Ok(Self { name, columns, schedule, extent, longest: workload.longest_conversation() })
    }
}
