//! One connection, kept open from request to request.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use servescope_results::measure::{Cause, Failure};
use tokio::time::{Instant, timeout_at};

use super::exchange::{Exchange, Progress, Receiver, Stream};
use super::response::Head;
use super::socket::Socket;
use super::target::Target;

const MAX_REPLY_BYTES: usize = 8 << 20;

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
}

impl Client {
    pub fn new(target: Arc<Target>) -> Self {
        Self { target, idle: None }
    }

    /// Sends a request and feeds the response to `receiver`. Dropping the future closes the
    /// connection, which is how servers learn of a cancellation.
    pub async fn exchange(
        &mut self,
        request: &[u8],
        receiver: &mut impl Receiver,
    ) -> Result<(), Failure> {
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
        let stream = timeout_at(receiver.deadline(), self.connect())
            .await
            .unwrap_or_else(|elapsed| Err(elapsed.into()))
            .map_err(|error| Failure::new(Cause::Connect, error.to_string()))?;
        let mut exchange = Exchange::new(stream, receiver);
        let result = exchange.run(request).await;
        self.idle = exchange.into_reusable();
        result
    }

    /// Reads a route's whole reply.
    pub async fn get(
        &mut self,
        route: &str,
        timeout: Duration,
    ) -> Result<(Head, Vec<u8>), Failure> {
        self.fetch(&self.target.request(route, None), timeout).await
    }

    pub async fn fetch(
        &mut self,
        request: &[u8],
        timeout: Duration,
    ) -> Result<(Head, Vec<u8>), Failure> {
        let mut reply = WholeReply {
            head: Head::default(),
            body: Vec::new(),
            deadline: Instant::now() + timeout,
        };
        self.exchange(request, &mut reply).await?;
        Ok((reply.head, reply.body))
    }

    async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let stream = Socket::connect(self.target.address, self.target.reads).await?;
        Ok(match &self.target.tls {
            Some(tls) => Box::new(tls.handshake(stream).await?),
            None => Box::new(stream),
        })
    }
}

struct WholeReply {
    head: Head,
    body: Vec<u8>,
    deadline: Instant,
}

impl Receiver for WholeReply {
    fn head(&mut self, head: Head) {
        self.head = head;
    }

    fn body(&mut self, bytes: &[u8], _: Instant) -> Result<Progress, Failure> {
        self.body.extend_from_slice(bytes);
        if self.body.len() > MAX_REPLY_BYTES {
            return Err(Failure::new(Cause::Protocol, "the reply is over 8 MiB"));
        }
        Ok(Progress::NeedsMore)
    }

    fn deadline(&self) -> Instant {
        self.deadline
    }
}
