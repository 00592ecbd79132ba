//! The flags of `run` that say how to talk to the server.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::waiting::{self, Patience};
use crate::cli::arguments;
use crate::net::{Access, Header, Reads, Target};
use crate::protocol::{Endpoint, ExtraBody};

/// Looked for in this order when `--api-key-env` is not given.
const KEY_VARIABLES: [&str; 2] = ["SERVESCOPE_API_KEY", "OPENAI_API_KEY"];

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct ServerFlags {
    /// [default: the one served]
    #[arg(long)]
    pub model: Option<String>,

    #[arg(long, default_value = Endpoint::DEFAULT.name, value_parser = endpoint_parser())]
    pub endpoint: Endpoint,

    /// The variable that holds the API key [default: SERVESCOPE_API_KEY, then OPENAI_API_KEY]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,

    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    pub ca_cert: Option<PathBuf>,

    // This and the next are parsed later, because clap would print a bad value, key and all.
    /// Send this with every request: 'X-Team: search'. Its value is never shown or stored
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,

    /// Add these fields to every request: '{"temperature": 0}'. A null removes one
    #[arg(long, value_name = "JSON")]
    extra_body: Vec<String>,

    /// Fail a request that waits this long for its first or next token
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = arguments::positive_duration)]
    pub timeout: Duration,

    /// Wait this long for the server to start [default: only if it says that it is loading, and
    /// then as long as --timeout]
    #[arg(long, value_name = "TIME", value_parser = arguments::duration)]
    wait: Option<Duration>,

    /// How replies are read and timed
    #[arg(long, default_value = "batched")]
    pub reads: Reads,
}

fn endpoint_parser() -> impl TypedValueParser<Value = Endpoint> {
    PossibleValuesParser::new(Endpoint::ALL.iter().map(|endpoint| endpoint.name))
        .try_map(|name| Endpoint::named(&name).context("no such endpoint"))
}

impl ServerFlags {
    /// Connects to the server, and waits for it if it is still loading.
    pub async fn reach(&self, url: &str, access: &Access) -> Result<Arc<Target>> {
        let patience = Patience {
            limit: self.wait.unwrap_or(self.timeout),
            expects_server: self.wait.is_some(),
            has_model_name: self.model.is_some(),
        };
        waiting::until_ready(url, access, self.reads, patience).await
    }

    pub fn extra_body(&self) -> Result<ExtraBody> {
        ExtraBody::parse(&self.extra_body)
    }

    pub fn headers(&self) -> Result<Vec<Header>> {
        self.headers.iter().map(|text| Header::parse(text)).collect()
    }

    /// `launch_key` is the one that the server was launched with.
    pub fn access(&self, launch_key: Option<String>) -> Result<Access> {
        Ok(Access {
            // The shell of an `sh -c` replaces a `$NAME`.
            api_key: self.api_key(launch_key.filter(|key| !key.contains('$')))?,
            ca_cert: self.ca_cert.clone(),
            headers: self.headers()?,
            secrets: self.extra_body()?.secrets(),
        })
    }

    fn api_key(&self, launch_key: Option<String>) -> Result<Option<String>> {
        let read = |name: &str| std::env::var(name).ok().filter(|key| !key.trim().is_empty());
        match &self.api_key_env {
            // The argument is not repeated: people paste the key itself here by mistake.
            Some(name) => read(name).map(Some).context(
                "--api-key-env: that variable is not set. Give the variable's name, and export it",
            ),
            None => Ok(launch_key.or_else(|| KEY_VARIABLES.into_iter().find_map(read))),
        }
    }
}
