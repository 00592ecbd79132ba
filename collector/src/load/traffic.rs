//! Sends one request of a workload and records it.

use std::sync::Arc;
use std::time::Duration;

use servescope_results::measure::{Failure, Outcome, RequestRecord};
use tokio::time::{Instant, timeout_at};

use super::prompts::random_prompt;
use crate::http::{Client, Target};
use crate::openai::{Endpoint, RequestShape, StepClock, StreamReader};

/// The requests that the user asked for.
pub struct Workload {
    pub endpoint: Endpoint,
    pub isl: u32,
    pub osl: u32,
    pub timeout: Duration,
}

/// A workload, fitted to one server.
pub struct Traffic {
    pub target: Arc<Target>,
    pub workload: Workload,
    pub shape: RequestShape,
    /// How many words the server counts as `isl` tokens.
    pub prompt_words: u32,
}

impl Traffic {
    /// Sends a measured request. One still running at `cut_off` is cancelled.
    pub async fn send(
        &self,
        client: &mut Client,
        clock: &StepClock,
        cut_off: Option<Instant>,
    ) -> RequestRecord {
        self.send_sized(client, clock, cut_off, self.prompt_words, self.workload.osl).await
    }

    /// Asks for a single token, and gives the server's count of the prompt.
    pub async fn trial(&self, client: &mut Client, words: u32) -> Result<Option<u32>, Failure> {
        let window = Duration::ZERO..Duration::MAX;
        let clock = StepClock { start: Instant::now(), window, timeout: self.workload.timeout };
        let record = self.send_sized(client, &clock, None, words, 1).await;
        match record.outcome {
            Outcome::Failed(failure) => Err(failure),
            _ => Ok(record.prompt_tokens),
        }
    }

    async fn send_sized(
        &self,
        client: &mut Client,
        clock: &StepClock,
        cut_off: Option<Instant>,
        words: u32,
        output_tokens: u32,
    ) -> RequestRecord {
        let body = self.shape.body(random_prompt(words), output_tokens);
        let request =
            self.target.request(&self.target.api_route(self.shape.endpoint.route()), Some(&body));
        drop(body);

        let mut reader = StreamReader::new(clock, Instant::now(), output_tokens);
        let exchange = client.exchange(&request, &mut reader);
        let ending = match cut_off {
            Some(cut_off) => timeout_at(cut_off, exchange).await.ok(),
            None => Some(exchange.await),
        };
        let mut record = reader.finish(ending, Instant::now());
        if let Outcome::Failed(failure) = &mut record.outcome {
            failure.message = self.target.presentable(&failure.message);
        }
        record
    }
}
