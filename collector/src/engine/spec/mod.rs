//! What to measure, as one typed value. The flags of `run` and a campaign's keys both become a
//! [`RunSpec`], through the same table of options, the same parsers and the same rules.
//!
//! A new option is a line in `options.rs` and a field here. The compiler then asks how it is read
//! (`set.rs`), for its help (`cli/run/help.rs`), and whether it enters a campaign's resume key
//! (`campaign/resume_key.rs`).

mod labels;
mod load;
mod mix;
mod monitor;
mod options;
mod quality;
pub mod rules;
mod server;
mod set;
pub mod values;
mod workload;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use servescope_results::model::limit::Limit;
use servescope_results::model::replies::Replies;
use servescope_results::{Field, Record};

use super::Events;
use super::load::{RowTemplate, Shard};
use super::workload::Workload;
use crate::net::{Access, Target};
use labels::LabelSpec;
use load::LoadSpec;
use monitor::MonitorSpec;
pub use options::{Form, OptionError, RunOption, Topic};
use quality::QualitySpec;
use server::ServerSpec;
use workload::WorkloadSpec;

/// One workload on one server, at one or more loads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunSpec {
    /// The server's address as the user wrote it, which may hold a password.
    pub url: String,
    pub workload: WorkloadSpec,
    pub load: LoadSpec,
    pub quality: QualitySpec,
    pub server: ServerSpec,
    pub monitor: MonitorSpec,
    pub labels: LabelSpec,
    /// Set if this process makes only a part of the load.
    pub shard: Option<Shard>,
    /// Empty unless a campaign launches the server.
    pub launch: LaunchFacts,
}

/// What the command that launches a server says about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchFacts {
    /// The settings that the command gives the server.
    pub columns: Record,
    /// The checkpoint, where the server offers it under another name.
    pub hidden_checkpoint: Option<String>,
    /// The key that the server will ask for.
    pub api_key: Option<String>,
    /// Values in the command that must never be shown or stored.
    pub secrets: Vec<String>,
}

impl RunSpec {
    /// Refuses whatever is wrong before the server is asked anything.
    pub fn check(&self) -> Result<()> {
        check_address(RunOption::Url, &self.url)?;
        self.labels.check()?;
        self.monitor.check()?;
        self.check_quality()?;
        self.workload.check(self.server.endpoint)?;
        self.check_limits()?;
        ensure!(
            self.workload.mix.is_none() || self.shard.is_none(),
            RunOption::Mix
                .error("shards cannot be merged class by class. Run the mix without --shard")
        );
        let knows_gpus = self.labels.gpus_expected(&self.known_beforehand()?).is_some();
        self.load.check(knows_gpus, self.shard.map_or(1, |shard| shard.count))
    }

    fn check_limits(&self) -> Result<()> {
        let replies = self.workload.replies(self.server.endpoint);
        check_limits(&self.load.limits, replies).map_err(|error| RunOption::Slo.error(error).into())
    }

    fn check_quality(&self) -> Result<()> {
        ensure!(
            !self.quality.is_on() || self.server.endpoint.generates(),
            RunOption::Quality.error(format!(
                "--endpoint {} gives no answers to grade. Leave out --quality",
                self.server.endpoint.name
            ))
        );
        self.quality.own_questions()?;
        let limits_answers = self
            .load
            .limits
            .iter()
            .any(|limit| [Field::QualityScore, Field::Degenerate].contains(&limit.field));
        ensure!(
            self.quality.is_on() || !limits_answers,
            RunOption::Slo.error("a limit on the answers needs them graded. Add --quality")
        );
        ensure!(
            !self.quality.is_on() || self.shard.is_none(),
            RunOption::Quality.error("shards cannot hold their load while questions are asked. Grade the answers in a run without --shard")
        );
        Ok(())
    }

    /// The files that the run reads, and so must not write over.
    pub fn input_files(&self) -> impl Iterator<Item = PathBuf> {
        self.workload
            .input_files()
            .chain(self.server.ca_cert.clone())
            .chain(self.quality.questions.clone())
    }

    /// The columns that are known without asking the server.
    pub fn known_beforehand(&self) -> Result<Record> {
        Ok((self.launch.columns.clone())
            .with(Field::RequestType, self.server.endpoint.request_type)
            .with(Field::ExtraBody, self.server.extra_body()?.presentable())
            .with(Field::SourceTool, concat!("servescope ", env!("CARGO_PKG_VERSION"))))
    }

    /// How many replicas the user has named, by giving a page of metrics for each.
    pub fn replicas(&self) -> usize {
        self.monitor.metrics_urls.len().max(1)
    }

    /// How many GPUs the deployment will have, if that can be told before it runs.
    pub fn gpus_planned(&self, known_beforehand: &Record) -> Option<f64> {
        let mut known = known_beforehand.clone();
        self.labels.count_replicas(&mut known, self.replicas());
        self.labels.gpus_expected(&known)
    }

    /// The key, certificates and headers to reach the server with.
    pub fn access(&self) -> Result<Access> {
        let mut access = self.server.access(self.launch.api_key.clone())?;
        access.secrets.extend_from_slice(&self.launch.secrets);
        Ok(access)
    }

    /// Reads the workload's files, and may download its tokenizer.
    pub fn open_workload(&self, events: &Events) -> Result<Workload> {
        let shared_seed = self.shard.map(Shard::shared_seed);
        let mut workload = self.workload.open(self.server.endpoint, shared_seed, events)?;
        self.load.cut_trace(&mut workload);
        Ok(workload)
    }

    /// What every row will say: the `known` columns under the user's labels.
    pub fn row_template(&self, known: &Record) -> RowTemplate {
        let overrides = self.labels.overrides.clone();
        RowTemplate { columns: self.labels.columns(known), overrides }
    }
}

/// A limit on a figure that the replies cannot have would fail every step.
fn check_limits(limits: &[Limit], replies: Replies) -> Result<()> {
    let Some(limit) = limits.iter().find(|limit| !replies.can_have(limit.field)) else {
        return Ok(());
    };
    bail!(
        "the limit {limit} is on a figure that these requests don't have. Limit \
         request_latency_p95 or {} instead",
        replies.throughput().key()
    )
}

fn check_address(option: RunOption, url: &str) -> Result<(), OptionError> {
    let address = Target::host_and_port(url);
    address.map(drop).map_err(|fault| option.error(fault.explain(&option.flag())))
}
