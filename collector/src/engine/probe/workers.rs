//! Asks a router how many workers are behind it.
//!
//! A router passes every other question on to one worker, so what it tells of the deployment's
//! settings and metrics is true of that worker only.

use serde_json::Value;
use servescope_results::model::settings::other;
use servescope_results::{Field, Record};

/// The ways in which routers list their workers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkerList {
    /// vllm-router's and SGLang's router's.
    Router,
    Dynamo,
}

/// The default is a server that is no router.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Workers {
    pub total: usize,
    /// Those that only process prompts.
    pub prefill: usize,
}

impl WorkerList {
    pub fn route(self) -> &'static str {
        match self {
            Self::Router => "/workers",
            Self::Dynamo => "/health",
        }
    }

    pub fn count(self, reply: &Value) -> Workers {
        let (list, role) = match self {
            Self::Router => ("workers", "worker_type"),
            Self::Dynamo => ("instances", "component"),
        };
        // Dynamo also lists a worker's other endpoints, such as the one for its cache's events.
        let generates = |entry: &&Value| self == Self::Router || entry["endpoint"] == "generate";
        let workers = reply[list].as_array().into_iter().flatten().filter(generates);
        Workers {
            total: workers.clone().count(),
            prefill: workers.filter(|worker| worker[role] == "prefill").count(),
        }
    }
}

impl Workers {
    /// The numbers tell two deployments apart even where neither has a GPU count.
    pub fn columns(self) -> Record {
        let mut found = Record::default();
        if self.total > 1 {
            other::add(&mut found, "workers", &self.total.to_string());
        }
        if self.prefill > 0 {
            found.set(Field::Disaggregated, true);
            other::add(&mut found, "prefill_workers", &self.prefill.to_string());
        }
        found
    }
}
