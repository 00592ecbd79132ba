//! Finds a deployment's metrics. What cannot be found is left out, never an error.

use std::sync::Arc;

use anyhow::{Result, ensure};
use servescope_results::measure::readings::Values;
use servescope_results::{Field, Record};

use super::page::Page;
use super::server::{self, Snapshot};
use super::{Instrument, Monitor, Notice};
use crate::engine::Events;
use crate::engine::probe::Server;
use crate::net::{Access, Target};

/// A balancer that picks one of two replicas at random passes this many reads 3 times in 100.
const READS_TO_FIND_A_BALANCER: usize = 6;

impl Monitor {
    /// `urls` replace the backend's own route. Gives the settings that the metrics tell.
    pub async fn find_metrics(
        &mut self,
        target: &Arc<Target>,
        server: &Server,
        urls: &[String],
        access: &Access,
        events: &Events,
    ) -> Record {
        // An unknown server is not asked: on one backend, GET /metrics empties a queue.
        let built_in =
            server.backend.and_then(|backend| backend.metrics.as_ref()).filter(|_| urls.is_empty());
        let open = async || {
            let mut pages = Vec::from_iter(built_in.map(|at| Page::of(target.clone(), at.route)));
            for url in urls {
                pages.push(Page::at(url, access).await?);
            }
            let settings = read_settings(&mut pages).await?;
            anyhow::Ok((pages, settings))
        };
        match (open().await, built_in) {
            (Ok((pages, settings)), _) => {
                let is_one_worker =
                    server.forwards_metrics() || settings.get(Field::Disaggregated) == true.into();
                if built_in.is_some() && is_one_worker {
                    events.report(Notice::MetricsOfOneWorker);
                } else if !pages.is_empty() {
                    self.add(Instrument::Server {
                        pages,
                        has_fresh_gauges: server.has_fresh_gauges,
                    });
                }
                return settings;
            }
            (Err(_), Some(_)) if server.forwards_metrics() => {
                events.report(Notice::MetricsOfOneWorker)
            }
            (Err(error), Some(metrics)) => {
                events.report(Notice::NoMetrics {
                    route: metrics.route,
                    error,
                    remedy: metrics.remedy,
                });
            }
            (Err(error), None) => events.report(Notice::MetricsUrlUnusable(error)),
        }
        Record::default()
    }

    /// Stops reading the metrics if a page comes from several replicas in turn, and says whether
    /// it does. Call it after some requests, which make the replicas' counters differ.
    pub async fn drop_balanced_metrics(&mut self, events: &Events) -> bool {
        let mut is_balanced = false;
        for recorder in &mut self.recorders {
            if let Instrument::Server { pages, .. } = &mut recorder.instrument {
                for page in pages {
                    is_balanced |= has_several_sources(page).await;
                }
            }
        }
        if is_balanced {
            self.recorders
                .retain(|recorder| !matches!(recorder.instrument, Instrument::Server { .. }));
            events.report(Notice::MetricsOfOneWorker);
        }
        is_balanced
    }
}

async fn read_settings(pages: &mut [Page]) -> Result<Record> {
    let mut found = Record::default();
    for page in pages {
        let text = page.fetch().await?;
        ensure!(Snapshot::of(&text, true).values != Values::default(), "it has no known metric");
        found = server::settings(&text);
    }
    Ok(found)
}

async fn has_several_sources(page: &mut Page) -> bool {
    let mut snapshots = Vec::new();
    for _ in 0..READS_TO_FIND_A_BALANCER {
        page.reconnect();
        let Ok(text) = page.fetch().await else { break };
        snapshots.push(Snapshot::of(&text, true));
    }
    snapshots.windows(2).any(|pair| !pair[1].can_follow(&pair[0]))
}
