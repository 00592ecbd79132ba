//! Sends one request and records it.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use servescope_results::measure::{Failure, Outcome, RequestRecord};
use tokio::time::Instant;

use super::batching::{Batching, BatchingReader};
use crate::net::{Client, Target};
use crate::protocol::{Message, OPEN_END, RequestSettings, RequestShape, StepClock, Wanted};

/// Requests in the form that one server takes.
pub struct Traffic {
    pub target: Arc<Target>,
    pub shape: RequestShape,
    pub timeout: Duration,
}

impl Traffic {
    /// Asks for as few tokens as the server allows, and gives the server's count of the prompt.
    pub async fn trial(
        &self,
        client: &mut Client,
        messages: &[Message],
        settings: &RequestSettings,
    ) -> Result<Option<u32>, Failure> {
        let clock = StepClock::new(Duration::ZERO..OPEN_END, self.timeout);
        let wanted = Wanted {
            output_tokens: self.shape.least_output(),
            gaps: true,
            answer: false,
            inputs: self.shape.inputs(messages),
        };
        let (record, _) = self
            .send(
                client,
                self.request(messages, settings, wanted.output_tokens),
                wanted,
                &clock,
                &Batching::default(),
                pending(),
            )
            .await;
        match record.outcome {
            Outcome::Failed(failure) => Err(failure),
            _ => Ok(record.prompt_tokens),
        }
    }

    pub fn request(
        &self,
        messages: &[Message],
        settings: &RequestSettings,
        output_tokens: u32,
    ) -> Vec<u8> {
        let body = self.shape.body(messages, settings, output_tokens);
        self.target.request(&self.target.api_route(self.shape.endpoint.route), Some(&body))
    }

    /// A request that is still running at `cut_off` is cancelled.
    pub(super) async fn send(
        &self,
        client: &mut Client,
        request: Vec<u8>,
        wanted: Wanted,
        clock: &StepClock,
        batching: &Batching,
        cut_off: impl Future<Output = ()>,
    ) -> (RequestRecord, String) {
        let mut reader = BatchingReader::new(self.shape.reader(clock, wanted), batching);
        let ending = tokio::select! {
            biased;
            ending = client.exchange(&request, &mut reader) => Some(ending),
            () = cut_off => None,
            never = batching.wake_on_stop() => match never {},
        };
        let (mut record, answer) =
            reader.into_reader(ending.is_some()).finish(ending, Instant::now());
        if let Outcome::Failed(failure) = &mut record.outcome {
            failure.message = self.target.presentable(&failure.message);
        }
        (record, answer)
    }
}
