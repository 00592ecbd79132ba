//! What the user says that the server doesn't tell, and how that meets what the server does tell.

use anyhow::{Result, bail};
use servescope_results::formats::import::Override;
use servescope_results::model::names::slug;
use servescope_results::model::schema::Role;
use servescope_results::model::settings::{Layout, gpus_needed};
use servescope_results::model::spellings;
use servescope_results::{Field, Record, Value, measure};

use super::RunOption;
use crate::engine::Event;

/// The columns that say how a deployment is spread over GPUs.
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

/// The user's labels. Each that is `None` is detected.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSpec {
    /// The version column.
    pub label: Option<String>,
    pub accelerator: Option<String>,
    pub tp: Option<u32>,
    /// GPUs in the whole deployment.
    pub gpus: Option<u32>,
    /// Values that every row is given.
    pub overrides: Vec<Override>,
}

impl LabelSpec {
    /// Refuses to set a column that records what the run does.
    pub fn check(&self) -> Result<()> {
        let describes_the_run = |field: &Field| {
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
        if let Some(field) =
            self.overrides.iter().filter_map(Override::field).find(describes_the_run)
        {
            let key = field.key();
            bail!(
                RunOption::Set
                    .error(format!("--set: {key} records what the run does, and cannot be set"))
            );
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

    /// Behind a router, what was detected is one replica's, and each of the `pages` of metrics is
    /// another replica. Returns an event to report if they cannot be counted.
    pub fn count_replicas(&self, detected: &mut Record, pages: usize) -> Option<Event> {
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
        Some(Event::ReplicasUncounted { dp, pages })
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

    /// An event to report if the server's tensor parallelism is not the one that the user gave.
    pub fn tp_conflict(&self, detected: &Record) -> Option<Event> {
        let (stated, found) = self.layout().number(Field::Tp).zip(detected.number(Field::Tp))?;
        (stated != found).then_some(Event::TpDiffers { stated, found })
    }
}
