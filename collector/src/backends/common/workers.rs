//! How many workers are behind a router.
//!
//! A router passes every other question on to one worker, so what it tells of the deployment's
//! settings and metrics is true of that worker only.

use serde_json::Value;
use servescope_results::model::settings::other;
use servescope_results::{Field, Record};

/// How a router lists its workers.
#[derive(Debug)]
pub struct WorkerList {
    pub route: &'static str,
    /// The key of the list in that route's reply.
    pub list_key: &'static str,
    /// The key in an entry whose value is "prefill" for a worker that only processes prompts.
    pub role_key: &'static str,
    /// Whether an entry of the list stands for a worker.
    pub is_worker: fn(&Value) -> bool,
    /// Whether the router's page of metrics is just one worker's, instead of counting for all.
    pub forwards_metrics: bool,
}

/// The number of workers behind a router. The default is for a server that is no router.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Workers {
    pub total: usize,
    /// Those that only process prompts.
    pub prefill: usize,
}

impl WorkerList {
    /// The list of SGLang's router, and of vllm-router.
    pub const ROUTER: Self = Self {
        route: "/workers",
        list_key: "workers",
        role_key: "worker_type",
        is_worker: |_| true,
        forwards_metrics: true,
    };

    pub fn count(&self, reply: &Value) -> Workers {
        let entries = reply[self.list_key].as_array().into_iter().flatten();
        let workers = entries.filter(|entry| (self.is_worker)(entry));
        Workers {
            total: workers.clone().count(),
            prefill: workers.filter(|worker| worker[self.role_key] == "prefill").count(),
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
