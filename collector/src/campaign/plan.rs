//! A checked campaign: every deployment with the workloads to run on it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use servescope_results::model::limit::Limit;
use servescope_results::model::names;
use servescope_results::{Field, Record, Value};

use super::document::{self, Key, Mistake, Mistakes, Section, text};
use super::launch::{Launch, LaunchCommand};
use super::limits::{self, MOST_EXPANDED_BYTES, MOST_JOBS, MOST_MISTAKES, MOST_STEPS};
use super::resume_key::resume_key;
use super::{Event, Events, keys, launch_keys, matrix};
use crate::engine::load::{Extent, Schedule};
use crate::engine::spec::{LaunchFacts, RunOption, Topic};
use crate::engine::{self, RunSpec};
use crate::net::Target;

/// One server, and the workloads to run on it.
pub struct Deployment {
    pub name: String,
    /// `None` for a server that is running already.
    pub launch: Option<Launch>,
    pub jobs: Vec<Job>,
}

impl Deployment {
    /// Its workloads' files, and whatever in its commands may be a script, a setting or a model.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.jobs.iter().flat_map(|job| job.spec.input_files()));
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
    /// The resume key, which finds its rows when the campaign is run again.
    pub key: String,
    pub spec: RunSpec,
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
    /// The most tokens that one conversation comes to, where that is known.
    longest: Option<u64>,
}

/// Reads and checks a campaign file, and reports what is doubtful in it.
pub fn read(path: &Path, added_limits: &[Limit], events: &Events) -> Result<Vec<Deployment>> {
    let bytes = limits::read(path)?;
    let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
    let mut planner = Planner {
        folder: &folder,
        added_limits,
        events: events.wrapping(Event::Engine),
        mistakes: BTreeSet::new(),
        doubts: BTreeSet::new(),
        outlines: HashMap::new(),
        jobs_with_key: HashMap::new(),
        steps: 0,
        labelled: Vec::new(),
    };
    let deployments = planner.plan(&bytes);
    if !planner.mistakes.is_empty() {
        let mistakes = planner.mistakes.into_iter().take(MOST_MISTAKES).collect();
        return Err(Mistakes { path: path.to_owned(), mistakes }.into());
    }
    if !planner.doubts.is_empty() {
        let mistakes = planner.doubts.into_iter().collect();
        events.report(Event::Doubts(Mistakes { path: path.to_owned(), mistakes }));
    }
    Ok(deployments)
}

/// A deployment with a label, as [`Planner::check_distinct`] remembers it.
struct Labelled {
    /// What its rows will say of it.
    description: Vec<String>,
    /// Its command, or else its url.
    server: Vec<String>,
    line: usize,
}

/// Makes the tables of a file into deployments, and gathers what is wrong with them.
struct Planner<'a> {
    /// Paths in the file are relative to this.
    folder: &'a Path,
    added_limits: &'a [Limit],
    events: engine::Events,
    mistakes: BTreeSet<Mistake>,
    doubts: BTreeSet<Mistake>,
    /// By their keys, so that a large file of prompts is read once.
    outlines: HashMap<String, Outline>,
    /// How many jobs so far have each resume key.
    jobs_with_key: HashMap<String, usize>,
    /// How many steps the jobs so far have.
    steps: usize,
    labelled: Vec<Labelled>,
}

impl Planner<'_> {
    /// Keeps a mistake for later, so that the others are found too.
    fn note<T>(&mut self, result: Result<T, Mistake>) -> Option<T> {
        result.map_err(|mistake| self.mistakes.insert(mistake)).ok()
    }

    fn plan(&mut self, bytes: &[u8]) -> Vec<Deployment> {
        let Some(mut document) = self.note(document::parse(bytes)) else { return Vec::new() };
        self.mistakes.extend(keys::take_unknown(&mut document.defaults, keys::OF_DEFAULTS));
        for (sections, name) in
            [(&document.deployments, "deployment"), (&document.workloads, "workload")]
        {
            if sections.is_empty() && self.mistakes.is_empty() {
                self.mistakes.insert(Mistake::new(1, format!("there is no [[{name}]]. Add one")));
            }
        }
        let deployments = self.expand(document.deployments, keys::OF_DEPLOYMENT);
        let workloads = self.expand(document.workloads, keys::OF_WORKLOAD);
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

    /// Checks the keys of these tables, and writes out their matrices.
    fn expand(&mut self, sections: Vec<Section>, table_keys: &[&str]) -> Vec<Section> {
        let (mut expanded, mut room) = (Vec::new(), MOST_EXPANDED_BYTES);
        for mut section in sections {
            if self.mistakes.len() >= MOST_MISTAKES {
                break;
            }
            let line = section.line;
            self.mistakes.extend(keys::take_unknown(&mut section, table_keys));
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
        let address =
            self.note(address.map_err(|fault| Mistake::new(url.line, fault.explain("url"))))?;
        let launch = self.note(launch_keys::read(section, defaults, address, self.folder))?;
        let launch_line = section.get("launch").map_or(section.line, |key| key.line);
        self.doubts.extend(
            launch
                .iter()
                .flat_map(launch_keys::doubts)
                .map(|doubt| Mistake::new(launch_line, doubt)),
        );

        let facts =
            launch.as_ref().map(|launch| launch_keys::facts(&launch.command)).unwrap_or_default();
        let mut jobs = Vec::new();
        for workload in self.note(chosen(section, workloads))? {
            if self.steps > MOST_STEPS || self.mistakes.len() >= MOST_MISTAKES {
                return None;
            }
            let keys = self.note(keys::combine(defaults, section, workload));
            jobs.extend(keys.and_then(|keys| self.job(&keys, workload, launch.as_ref(), &facts)));
        }
        let job: &Job = jobs.first()?;
        let (label, image) = (job.spec.labels.label.clone(), job.known.get(Field::Image));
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
            .spec
            .row_template(&known.with(Field::ModelId, job.spec.launch.hidden_checkpoint.clone()))
            .row(Record::default());
        let description =
            Vec::from_iter(row.stored_columns().map(|(_, column)| column.value(0).to_string()));
        let server = command.map_or_else(|| vec![job.spec.url.clone()], LaunchCommand::identity);
        let is_confusable =
            |other: &&Labelled| other.description == description && other.server != server;
        if let Some(other) = self.labelled.iter().find(is_confusable) {
            let others = if other.line == line {
                "its matrix makes several".to_owned()
            } else {
                format!("line {} has another", other.line)
            };
            let message = format!(
                "{others} with this label and these settings, but a different command or url. Give each its own label"
            );
            self.mistakes.insert(Mistake::new(line, message));
        }
        self.labelled.push(Labelled { description, server, line });
    }

    fn job(
        &mut self,
        keys: &[Key],
        workload: &Section,
        launch: Option<&Launch>,
        facts: &LaunchFacts,
    ) -> Option<Job> {
        let mut spec = keys::read_spec(keys, self.added_limits, self.folder, workload.line)
            .map_err(|all| self.mistakes.extend(all))
            .ok()?;
        spec.launch = facts.clone();
        let locate = |error: anyhow::Error| keys::locate(&error, keys, workload.line);
        let known =
            self.note(spec.check().and_then(|()| spec.known_beforehand()).map_err(locate))?;
        let outline = self.outline(keys, &spec).map_err(locate);
        let mut outline = self.note(outline)?;
        // The API key may be set only on the machine that runs the campaign.
        self.doubts.extend(spec.access().err().map(locate));
        self.note(spec.server.headers().map_err(locate))?;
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
        let key = self.numbered(resume_key(keys, &spec, &known, &outline, launch));
        Some(Job { key, spec, known, outline })
    }

    /// The outline of a job, which is worked out once for all deployments with the same workload.
    fn outline(&mut self, keys: &[Key], spec: &RunSpec) -> Result<Outline> {
        let shapes_outline = |key: &&Key| {
            key.option().is_some_and(|option| {
                matches!(option.topic(), Topic::Workload | Topic::Load)
                    || option == RunOption::Endpoint
            })
        };
        let of_workload = format!("{:?}", Vec::from_iter(keys.iter().filter(shapes_outline)));
        Ok(match self.outlines.entry(of_workload) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Outline::of(spec, &self.events)?).clone(),
        })
    }

    /// Jobs that are alike each get steps of their own: the second's key ends in `-2`.
    fn numbered(&mut self, key: String) -> String {
        let count = self.jobs_with_key.entry(key.clone()).or_default();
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
    fn of(spec: &RunSpec, events: &engine::Events) -> Result<Self> {
        let workload = spec.open_workload(events)?;
        let (schedule, extent) = spec.load.plan(&workload)?;
        let columns = workload.columns().with(Field::Seed, Value::Null);
        let name = workload.name();
        Ok(Self { name, columns, schedule, extent, longest: workload.longest_conversation() })
    }
}
