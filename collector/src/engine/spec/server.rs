//! How to talk to the server.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::RunOption;
use crate::engine::Events;
use crate::engine::waiting::{self, Patience};
use crate::net::{Access, Header, Reads, Target};
use crate::protocol::{Endpoint, ExtraBody};

/// Looked for in this order when `--api-key-env` is not given.
const KEY_VARIABLES: [&str; 2] = ["SERVESCOPE_API_KEY", "OPENAI_API_KEY"];

/// The form of the requests, and how to reach the server with them.
#[derive(Clone, Debug, PartialEq)]
pub struct ServerSpec {
    /// `None` asks the server for its model.
    pub model: Option<String>,
    pub endpoint: Endpoint,
    /// The name of the variable that holds the API key.
    pub api_key_env: Option<String>,
    pub ca_cert: Option<PathBuf>,
    // This and the next stay text until they are used. A front end quotes a value that an option
    // refuses, and these may hold a key.
    pub headers: Vec<String>,
    pub extra_body: Vec<String>,
    /// How long a request may wait for its first or next token.
    pub timeout: Duration,
    /// How long to wait for the server to start.
    pub wait: Option<Duration>,
    pub reads: Reads,
}

impl Default for ServerSpec {
    fn default() -> Self {
        Self {
            model: None,
            endpoint: Endpoint::DEFAULT,
            api_key_env: None,
            ca_cert: None,
            headers: Vec::new(),
            extra_body: Vec::new(),
            timeout: Duration::from_secs(10 * 60),
            wait: None,
            reads: Reads::Batched,
        }
    }
}

impl ServerSpec {
    /// Connects to the server, and waits for it if it is still loading.
    pub async fn reach(&self, url: &str, access: &Access, events: &Events) -> Result<Arc<Target>> {
        let patience = Patience {
            limit: self.wait.unwrap_or(self.timeout),
            expects_server: self.wait.is_some(),
            has_model_name: self.model.is_some(),
        };
        waiting::until_ready(url, access, self.reads, patience, events).await
    }

    pub fn extra_body(&self) -> Result<ExtraBody> {
        let extra = ExtraBody::parse(&self.extra_body);
        let extra = extra.and_then(|extra| extra.check_for(&self.endpoint).map(|()| extra));
        Ok(extra.map_err(|error| RunOption::ExtraBody.error(error))?)
    }

    pub fn headers(&self) -> Result<Vec<Header>> {
        let headers = self.headers.iter().map(|text| Header::parse(text)).collect::<Result<_>>();
        Ok(headers.map_err(|error| RunOption::Header.error(error))?)
    }

    /// `launch_key` is the one that the server was launched with.
    pub fn access(&self, launch_key: Option<String>) -> Result<Access> {
        // The shell of an `sh -c` replaces a `$NAME`.
        let api_key = self.api_key(launch_key.filter(|key| !key.contains('$')))?;
        let mut headers = self.headers()?;
        if let Some((for_key, fixed)) = self.endpoint.headers {
            let with_key = api_key.as_ref().map(|key| format!("{for_key}: {key}"));
            let of_api = with_key.as_deref().into_iter().chain([fixed]);
            for header in of_api.filter_map(|text| Header::parse(text).ok()) {
                if !headers.iter().any(|given| given.is(&header.name)) {
                    headers.push(header);
                }
            }
        }
        Ok(Access {
            api_key,
            ca_cert: self.ca_cert.clone(),
            headers,
            secrets: self.extra_body()?.secrets(),
        })
    }

    fn api_key(&self, launch_key: Option<String>) -> Result<Option<String>> {
        let read = |name: &str| std::env::var(name).ok().filter(|key| !key.trim().is_empty());
        match &self.api_key_env {
            // The argument is not repeated: people paste the key itself here by mistake.
            Some(name) => Ok(Some(read(name).ok_or_else(|| {
                RunOption::ApiKeyEnv.error(
                    "--api-key-env: that variable is not set. Give the variable's name, and export it",
                )
            })?)),
            None => Ok(launch_key.or_else(|| KEY_VARIABLES.into_iter().find_map(read))),
        }
    }
}
