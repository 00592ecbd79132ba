//! The runs that are worth making next, as commands to paste.

use crate::analysis::advice::{Advice, NextRun, Purpose};
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::quality::BUILT_IN;
use crate::model::replies::Replies;
use crate::model::schema::{Field, Role};
use crate::model::table::Row;

/// Says what the commands assume.
pub const HOW_TO_RUN: &str = "Start the deployment, and put its address in --url. Afterwards, add \
                              next-runs.arrow to these results.";

/// vLLM's default. Results don't record a server's address.
const USUAL_URL: &str = "http://localhost:8000";
const USUAL_SECONDS: f64 = 120.0;
/// A step at a low rate is made long enough for this many requests, within reason.
const FEWEST_REQUESTS: f64 = 60.0;
const LONGEST_SECONDS: f64 = 1800.0;
const USUAL_TOKENS: f64 = 1000.0;
/// Each `request_type` but the default, and its value of `--endpoint`.
const ENDPOINTS: [(&str, &str); 5] = [
    ("text_completions", "completions"),
    ("responses", "responses"),
    ("messages", "messages"),
    ("embeddings", "embeddings"),
    ("rerank", "rerank"),
];
/// The columns that have a flag of their own.
const FLAGS: [(Field, &str); 7] = [
    (Field::Version, "--label"),
    (Field::Accelerator, "--accelerator"),
    (Field::Tp, "--tp"),
    (Field::Gpus, "--gpus"),
    (Field::Turns, "--turns"),
    (Field::PrefixTokens, "--prefix-tokens"),
    (Field::PrefixCount, "--prefix-count"),
];
/// The settings that `run` works out, or that a server always tells.
const NOT_SET: [Field; 5] =
    [Field::GpuCount, Field::RequestType, Field::MaxSeqLen, Field::ExtraBody, Field::OtherSettings];

impl NextRun {
    /// Says what the run would settle.
    pub fn describe(&self, dataset: &Dataset) -> String {
        let name = dataset.deployment_label(self.row);
        let mut text = match self.purpose {
            Purpose::Confirm => format!("Confirm that {name} does what is estimated."),
            Purpose::Narrow => format!(
                "See whether {name} is within the limits at more load than is now safe to say."
            ),
            Purpose::GoHigher => format!("See what {name} does above its highest measured load."),
            Purpose::GiveGrounds => format!("Find out whether {name} belongs in the ranking."),
        };
        let row = dataset.row(self.row);
        for (field, options) in
            [(Field::WorkloadDetail, "prompts"), (Field::ExtraBody, "--extra-body")]
        {
            text.extend(
                row.text(field)
                    .map(|detail| format!(" Use the same {options} as before ({detail}).")),
            );
        }
        text
    }
}

impl Advice {
    /// Returns the `servescope run` command for a run, quoted for a POSIX shell. It labels the new
    /// rows as the deployment's earlier ones are.
    pub fn command(&self, dataset: &Dataset, run: &NextRun) -> String {
        let row = dataset.stored().row(run.row);
        let mut options = vec![("--url", USUAL_URL.to_owned())];
        options.extend(labels(row));
        let endpoint =
            ENDPOINTS.iter().find(|(kind, _)| row.text(Field::RequestType) == Some(kind));
        options.extend(endpoint.map(|&(_, name)| ("--endpoint", name.to_owned())));
        options.extend(self.workload_options(row));

        let level =
            |load: &Load| load.request_rate().or(load.concurrency()).map(|level| level.to_string());
        let flag =
            if run.loads.iter().any(|load| load.is_rate()) { "--rate" } else { "--concurrency" };
        options.push((flag, Vec::from_iter(run.loads.iter().filter_map(level)).join(",")));
        let seconds = row.number(Field::Duration).unwrap_or(USUAL_SECONDS).max(USUAL_SECONDS / 2.0);
        let lowest_rate = run.loads.iter().filter_map(|load| load.request_rate()).reduce(f64::min);
        let seconds = lowest_rate
            .map_or(seconds, |rate| seconds.max((FEWEST_REQUESTS / rate).min(LONGEST_SECONDS)));
        options.extend([
            ("--duration", format!("{seconds:.0}s")),
            ("--out", "next-runs.arrow".to_owned()),
        ]);
        let switches = [
            (self.replies == Replies::Unstreamed).then_some(" --no-stream"),
            row.text(Field::QualitySet)
                .filter(|set| set.starts_with(BUILT_IN))
                .map(|_| " --quality"),
        ];
        let switches = String::from_iter(switches.into_iter().flatten());
        format!(
            "servescope run{}{switches} --append",
            String::from_iter(options.iter().map(option))
        )
    }

    fn workload_options(&self, row: Row) -> Vec<(&'static str, String)> {
        let whole = |tokens: f64| format!("{tokens:.0}");
        if row.is_whole_mix() {
            // The detail is the file's name, and then a hash of its classes.
            let detail = row.text(Field::WorkloadDetail).unwrap_or_default();
            vec![("--mix", detail.rsplit_once(" #").map_or(detail, |(name, _)| name).to_owned())]
        } else if self.replies == Replies::Encodings {
            let (isl, batch) = (row.number(Field::Isl), row.number(Field::Batch));
            vec![
                ("--isl", whole(isl.unwrap_or(USUAL_TOKENS))),
                ("--batch", whole(batch.unwrap_or(1.0))),
            ]
        } else {
            let [isl, osl] = self.lengths.map_or([USUAL_TOKENS; 2], |it| [it.isl, it.osl]);
            vec![("--isl", whole(isl)), ("--osl", whole(osl))]
        }
    }
}

fn labels(row: Row) -> Vec<(&'static str, String)> {
    let has_a_value = |field: &Field| !["", "0"].contains(&&*row.value(*field).to_string());
    let flagged = FLAGS.into_iter().filter(|(field, _)| has_a_value(field));
    let mut options =
        Vec::from_iter(flagged.map(|(field, flag)| (flag, row.value(field).to_string())));
    // Another tool's name for the model may not be one that the server answers to.
    let is_ours = row.is_from_servescope();
    options.extend(
        row.text(Field::Model).filter(|_| is_ours).map(|model| ("--model", model.to_owned())),
    );
    let names = [Field::Model, Field::Backend].into_iter().filter(|_| !is_ours);
    let settings = Field::with_role(Role::Setting).filter(|field| {
        !NOT_SET.contains(field) && FLAGS.iter().all(|(flagged, _)| flagged != field)
    });
    let set = |field: Field| ("--set", format!("{}={}", field.key(), row.value(field)));
    options.extend(names.chain(settings).filter(has_a_value).map(set));
    options
}

fn option((flag, value): &(&str, String)) -> String {
    // shlex also quotes = and commas, which no shell acts on inside an argument.
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "=,._-/:".contains(character);
    let value = value.replace(char::is_control, " ");
    let quoted = shlex::try_quote(&value)
        .ok()
        .filter(|_| !value.chars().all(is_plain) || value.starts_with('='));
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!(" {flag}{separator}{}", quoted.as_deref().unwrap_or(&value))
}
