//! One connection, kept open from request to request.

use std::borrow::Cow;
use std::sync::Arc;

use servescope_results::measure::{Cause, Failure};
use tokio::time::{Instant, timeout_at};

use super::exchange::{Exchange, Stream};
use super::receiver::Receiver;
use super::redirect::{self, RedirectCatcher};
use super::target::Target;

/// Each is an open file, and the usual limit of 1,024 is below the loads that people test. So this
/// raises the limit as far as the system allows.
pub fn most_connections() -> u32 {
    const OTHER_FILES: u64 = 32;
    let files = rlimit::increase_nofile_limit(u64::MAX).unwrap_or(1024);
    files.saturating_sub(OTHER_FILES).clamp(1, u32::MAX.into()) as u32
}

pub struct Client {
    target: Arc<Target>,
    idle: Option<Box<dyn Stream>>,
    follows_redirects: bool,
}

impl Client {
    /// A client for trial requests. It follows redirects within the server's origin,
    /// and tells the target where a POST ended up, so that later ones go straight there.
    pub fn new(target: Arc<Target>) -> Self {
        Self { target, idle: None, follows_redirects: true }
    }

    /// A client for measured requests. It follows no redirect, whose time would pass for latency.
    pub fn timed(target: Arc<Target>) -> Self {
        Self { target, idle: None, follows_redirects: false }
    }

    /// Sends a request and feeds the response to `receiver`. Dropping the future closes the
    /// connection, which is how servers learn of a cancellation.
    pub async fn exchange(
        &mut self,
        request: &[u8],
        receiver: &mut impl Receiver,
    ) -> Result<(), Failure> {
        if self.follows_redirects {
            // The box keeps this path's state out of the memory of every measured stream.
            Box::pin(self.send_and_follow(request, receiver)).await
        } else {
            self.send(request, receiver).await
        }
    }

    async fn send_and_follow(
        &mut self,
        original: &[u8],
        receiver: &mut impl Receiver,
    ) -> Result<(), Failure> {
        let (mut request, mut redirects) = (Cow::Borrowed(original), 0);
        loop {
            let mut catcher = RedirectCatcher::new(receiver);
            let result = self.send(&request, &mut catcher).await;
            let Some(head) = catcher.into_redirect() else {
                self.target.moved_routes.remember(original, &request);
                return result;
            };
            redirects += 1;
            match redirect::follow(&request, &head, self.target.root(), redirects) {
                Ok(next) => request = Cow::Owned(next),
                // The reason stands in for the redirect's body, which is what messages quote.
                Err(reason) => {
                    receiver.head(head);
                    return receiver.body(reason.as_bytes(), Instant::now()).map(drop);
                }
            }
        }
    }

    async fn send(&mut self, request: &[u8], receiver: &mut impl Receiver) -> Result<(), Failure> {
        if let Some(stream) = self.idle.take() {
            let mut exchange = Exchange::new(stream, receiver);
            match exchange.run(request).await {
                // Servers close kept-alive connections unannounced; llama.cpp does after every
                // stream. With no byte back, the request never started.
                Err(failure) if failure.cause == Cause::Cut && !exchange.has_received => {
                    receiver.resending();
                }
                result => {
                    self.idle = exchange.into_reusable();
                    return result;
                }
            }
        }
        let stream =
            timeout_at(receiver.deadline(), self.target.connector.connect(self.target.reads))
                .await
                .unwrap_or_else(|elapsed| Err(elapsed.into()))
                .map_err(|error| Failure::new(Cause::Connect, error.to_string()))?;
        let mut exchange = Exchange::new(stream, receiver);
        let result = exchange.run(request).await;
        self.idle = exchange.into_reusable();
        result
    }
}
