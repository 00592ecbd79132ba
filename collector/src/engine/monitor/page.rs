//! A metrics page that is fetched again and again.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::net::{Access, Fetcher, Reads, Target};

/// llama.cpp answers only between two batches.
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Page {
    target: Arc<Target>,
    fetcher: Fetcher,
    route: &'static str,
}

impl Page {
    pub fn of(target: Arc<Target>, route: &'static str) -> Self {
        Self { fetcher: Fetcher::new(target.clone(), TIMEOUT), target, route }
    }

    /// The API key and headers are the deployment's, and are not sent here.
    pub async fn at(url: &str, access: &Access) -> Result<Self> {
        let access = Access { ca_cert: access.ca_cert.clone(), ..Access::default() };
        let target = Target::new(url, &access, Reads::Exact).await?;
        let route = if target.has_path() { "" } else { "/metrics" };
        Ok(Self::of(Arc::new(target), route))
    }

    /// A balancer that keeps each connection with one server may choose another for the next.
    pub fn reconnect(&mut self) {
        self.fetcher = Fetcher::new(self.target.clone(), TIMEOUT);
    }

    pub async fn fetch(&mut self) -> Result<String> {
        let (head, body) = self.fetcher.get(self.route).await?;
        ensure!(head.status == 200, "HTTP {}", head.status);
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}
