//! Runs the batch in real time.

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::Costs;
use super::batch::{Batch, Capacity, Sequence};
use super::metrics::Metrics;

type Request = Sequence<UnboundedSender<()>>;

pub struct Engine {
    requests: UnboundedSender<Request>,
    metrics: watch::Receiver<Metrics>,
}

impl Engine {
    pub fn start(capacity: Capacity, costs: Costs) -> Self {
        let (requests, inbox) = mpsc::unbounded_channel();
        let (publisher, metrics) = watch::channel(Metrics::default());
        tokio::spawn(run(Batch::new(capacity, costs), inbox, publisher));
        Self { requests, metrics }
    }

    pub fn metrics(&self) -> Metrics {
        *self.metrics.borrow()
    }

    /// The channel yields once per token and then closes. Dropping it cancels the request.
    pub fn generate(&self, prompt_tokens: u32, output_tokens: u32) -> UnboundedReceiver<()> {
        let (client, tokens) = mpsc::unbounded_channel();
        let request = Sequence::new(prompt_tokens, output_tokens, client);
        self.requests.send(request).expect("the engine runs as long as the server");
        tokens
    }
}

async fn run(
    mut batch: Batch<UnboundedSender<()>>,
    mut inbox: UnboundedReceiver<Request>,
    metrics: watch::Sender<Metrics>,
) {
    while let Some(first) = inbox.recv().await {
        batch.submit(first);
        // Passes end at computed times, so that a late wake-up doesn't add up.
        let mut pass_end = Instant::now();
        while !batch.is_idle() {
            while let Ok(request) = inbox.try_recv() {
                batch.submit(request);
            }
            pass_end += batch.begin_pass();
            metrics.send_replace(batch.metrics());
            sleep_until(pass_end).await;
            // A client that has just left is dropped below.
            batch.end_pass(|client| client.send(()).unwrap_or_default());
            batch.drop_cancelled(UnboundedSender::is_closed);
        }
        metrics.send_replace(batch.metrics());
    }
}
