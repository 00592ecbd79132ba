//! Everything that servescope knows of one kind of server.

use serde_json::Value;
use servescope_results::Record;

use super::{LaunchSyntax, Metrics, WorkerList};

/// One kind of server. Its file states what differs from [`Backend::USUAL`].
#[derive(Debug)]
pub struct Backend {
    /// The value of the `backend` column.
    pub key: &'static str,
    /// Stands before the number in the `version` column.
    pub name: &'static str,
    /// Whether its rows are marked as not coming from real hardware.
    pub is_simulated: bool,

    /// It is recognised if one of these, or its `key`, is the model's `owned_by` in `/v1/models` or
    /// the reply's `Server` header.
    pub owners: &'static [&'static str],
    /// Recognises a backend that gives no such name: a JSON pointer that only its details have.
    pub signature: Option<&'static str>,

    /// The routes at which it gives its details, tried in order. Only routes that change nothing
    /// belong here: several servers flush caches or start profilers on a GET.
    pub detail_routes: &'static [&'static str],
    /// Picks the worker that stands for the deployment, where the details list several.
    pub main_worker: fn(&Value) -> &Value,
    /// A JSON pointer to the version, in the main worker's details.
    pub version: &'static str,
    /// A JSON pointer to the checkpoint's path there, if the list of models does not have it.
    pub checkpoint: Option<&'static str>,
    /// A JSON pointer to the context length, in a model's entry in `/v1/models`.
    pub context: Option<&'static str>,
    /// Reads the settings in the details. It keeps only named fields, as replies may hold secrets.
    pub settings: fn(&Value) -> Record,
    /// For a server that tells a model's settings only once a request has loaded the model.
    pub loaded_models: Option<LoadedModels>,
    /// For a server that tells settings only in a completion. It is given the text of the stream,
    /// and the columns that are known so far.
    pub settings_in_completion: Option<fn(&str, &Record) -> Record>,
    /// How a router in front of it lists its workers.
    pub workers: Option<WorkerList>,
    /// A route that answers 503 until the server is ready, if it lists its model before that.
    pub ready_route: Option<&'static str>,

    /// Whether a request may have `ignore_eos`.
    pub takes_ignore_eos: bool,
    /// Whether a request may ask for token counts in every chunk.
    pub takes_running_usage: bool,
    /// How a request keeps its prompt from being answered out of the prefix cache.
    pub cache_bypass: Option<CacheBypass>,

    /// `None` if it has no page of metrics.
    pub metrics: Option<Metrics>,
    /// How to read a command that starts it.
    pub launch: LaunchSyntax,
}

/// A field of a request that keeps the server from using its prefix cache.
#[derive(Debug)]
pub struct CacheBypass {
    pub field: &'static str,
    pub value: fn() -> Value,
    /// Earlier versions ignore the field.
    pub since: Option<&'static str>,
}

impl CacheBypass {
    /// Only requests with the same `cache_salt` share a cache.
    pub const fn by_salt(since: &'static str) -> Self {
        let value = || format!("{:032x}", fastrand::u128(..)).into();
        Self { field: "cache_salt", value, since: Some(since) }
    }
}

/// A server's list of the models that it has loaded.
#[derive(Debug)]
pub struct LoadedModels {
    pub route: &'static str,
    /// Reads the settings of the named model in the route's reply.
    pub settings: fn(&str, &Value) -> Record,
}

impl Backend {
    /// A server that gives its version at `/version`, and tells nothing else.
    pub const USUAL: Self = Self {
        key: "",
        name: "",
        is_simulated: false,
        owners: &[],
        signature: None,
        detail_routes: &["/version"],
        main_worker: |details| details,
        version: "/version",
        checkpoint: None,
        context: None,
        settings: |_| Record::default(),
        loaded_models: None,
        settings_in_completion: None,
        workers: None,
        ready_route: None,
        takes_ignore_eos: true,
        takes_running_usage: false,
        cache_bypass: None,
        metrics: None,
        launch: LaunchSyntax::UNKNOWN,
    };
}
