//! The flags of `run` that say what the server doesn't tell, and how they meet what it does.

use anyhow::{Result, bail};
use clap::value_parser;
use servescope_results::formats::import::Override;
use servescope_results::model::names::slug;
use servescope_results::model::schema::Role;
use servescope_results::model::settings::{Layout, gpus_needed};
use servescope_results::model::spellings;
use servescope_results::{Field, Record, Value, measure};

use crate::cli::arguments;
use crate::cli::report;

const LAYOUT: [Field; 9] = [
    Field::Tp,
    Field::Pp,
    Field::Dp,
    Field::Pcp,
    Field::Gpus,
    Field::PrefillGpus,
    Field::DecodeGpus,
    Field::Disaggregated,
    Field::GpusUnknown,
];

#[derive(clap::Args)]
#[command(next_help_heading = "Labels")]
pub struct LabelFlags {
    /// The version column [default: detected]
    #[arg(long)]
    pub label: Option<String>,

    /// Such as H200 [default: detected]
    #[arg(long)]
    accelerator: Option<String>,

    /// Tensor parallelism [default: detected]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    tp: Option<u32>,

    /// GPUs in the whole deployment, where that is not --tp [default: detected]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    gpus: Option<u32>,

    /// Give every row this value: precision=fp8
    #[arg(long = "set", value_name = "COLUMN=VALUE", value_parser = arguments::column_override)]
    pub overrides: Vec<Override>,
}

impl LabelFlags {
    pub fn check(&self) -> Result<()> {
        let is_ours = |field: &Field| {
            let of_the_run = [
                Field::Step,
                Field::CampaignKey,
                Field::DeploymentFailure,
                Field::Superseded,
                Field::Shard,
                Field::Shards,
            ];
            matches!(field.role(), Role::Load | Role::Workload) || of_the_run.contains(field)
        };
        if let Some(field) = self.overrides.iter().filter_map(Override::field).find(is_ours) {
            bail!("--set: {} records what the run does, and cannot be set", field.key());
        }
        Ok(())
    }

    /// The columns on parallelism that the user gave.
    fn layout(&self) -> Record {
        let mut layout = Record::default().with(Field::Tp, self.tp).with(Field::Gpus, self.gpus);
        for value in &self.overrides {
            value
                .field()
                .filter(|field| LAYOUT.contains(field))
                .into_iter()
                .for_each(|field| layout.set(field, value.value()));
        }
        layout
    }

    fn states_gpu_count(&self) -> bool {
        let stated = self.layout();
        [Field::Gpus, Field::DecodeGpus].iter().any(|&field| stated.number(field).is_some())
    }

    /// How many GPUs the deployment should have. The server knows its parallelism best, and the
    /// user how many replicas there are.
    pub fn gpus_expected(&self, detected: &Record) -> Option<f64> {
        let stated = self.layout();
        if self.states_gpu_count() {
            return gpus_needed(&stated);
        }
        let mut all = stated.clone();
        all.extend(detected.clone());
        match stated.number(Field::Dp).filter(|&dp| Some(dp) != detected.number(Field::Dp)) {
            Some(replicas) => Some(replicas * gpus_needed(&all.with(Field::Dp, Value::Null))?),
            None => gpus_needed(&all),
        }
    }

    /// Whether the parallelism describes one worker of several, and the user has given no count.
    pub fn lacks_gpu_count(&self, detected: &Record) -> bool {
        let mut all = detected.clone();
        all.extend(self.layout());
        Layout::of_record(&all).is_partial() && self.gpus_expected(detected).is_none()
    }

    /// Behind a router, what was detected is one replica's. Gives a warning if they cannot be counted.
    pub fn count_replicas(&self, detected: &mut Record, pages: usize) -> Option<String> {
        let is_stated = self.states_gpu_count() || self.layout().number(Field::Dp).is_some();
        if is_stated {
            detected.set(Field::GpusUnknown, Value::Null);
        }
        if Layout::of_record(detected).is_partial() {
            detected.set(Field::Gpus, Value::Null);
            return None;
        }
        if pages < 2 || is_stated || self.gpus_expected(detected).is_none() {
            return None;
        }
        let Some(dp) = detected.number(Field::Dp) else {
            detected.set(Field::Dp, pages);
            return None;
        };
        Some(format!(
            "the server runs with DP {dp}, and its GPUs are counted once. If the {pages} pages of \
             --metrics-url are of several such servers, pass --gpus"
        ))
    }

    /// `detected` with the user's labels.
    pub fn columns(&self, detected: &Record) -> Record {
        let text = |field| Some(detected.get(field).to_string()).filter(|text| !text.is_empty());
        let mut accelerator = self
            .accelerator
            .clone()
            .or_else(|| Some(spellings::accelerator(&text(Field::GpuName)?)));
        if detected.get(Field::Simulated) == Value::Flag(true) {
            accelerator = Some(measure::simulated_accelerator(accelerator.as_deref()));
        }
        let pair = text(Field::Model).zip(accelerator.as_ref());
        let mut columns = (detected.clone())
            .with(
                Field::PairId,
                pair.map(|(model, name)| format!("{}__{}", slug(&model), slug(name))),
            )
            .with(Field::Version, self.label.clone().or_else(|| text(Field::BackendVersion)))
            .with(Field::Accelerator, accelerator);
        columns.extend(self.layout());

        let (expected, observed) =
            (self.gpus_expected(detected), detected.number(Field::GpusObserved));
        // Fewer than expected are a part of the deployment, whose other machines were not seen.
        let count = observed.filter(|&observed| Some(observed) >= expected).or(expected);
        let inferred = gpus_needed(&columns).filter(|_| columns.number(Field::Tp).is_some());
        if !self.states_gpu_count() && (count != inferred || count == observed) {
            columns.set(Field::Gpus, count.map(|count| count as i64));
        }
        if Layout::of_record(&columns).stated().is_some() {
            columns.set(Field::GpusUnknown, Value::Null);
        }
        columns
    }

    pub fn warn_of_conflict(&self, detected: &Record) {
        if let Some((stated, found)) =
            self.layout().number(Field::Tp).zip(detected.number(Field::Tp))
            && stated != found
        {
            report::warning(format_args!(
                "--tp is {stated}, and the server runs with {found}. Its own GPU count is used unless --gpus is given"
            ));
        }
    }
}
