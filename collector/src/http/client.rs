//! One connection, kept open from request to request.

use std::io;
use std::mem::MaybeUninit;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use servescope_results::measure::{Cause, Failure};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::response::{Head, Part, ResponseDecoder};
use super::target::Target;

/// How long to wait for the framing that follows a finished stream, to keep the connection.
const LINGER: Duration = Duration::from_millis(5);
const READ_BYTES: usize = 32 << 10;
const MAX_REPLY_BYTES: usize = 8 << 20;

/// Takes a response as it arrives.
pub trait Receiver {
    fn head(&mut self, head: Head);
    fn body(&mut self, bytes: &[u8], arrived: Instant) -> Result<Progress, Failure>;
    /// When to give up. It may move later as the response makes progress.
    fn deadline(&self) -> Instant;
    /// The request is being sent again, because its connection was already closed.
    fn resending(&mut self) {}
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    NeedsMore,
    Finished,
}

trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for S {}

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
        let mut reply = WholeReply {
            head: Head::default(),
            body: Vec::new(),
            deadline: Instant::now() + timeout,
        };
        self.exchange(&self.target.request(route, None), &mut reply).await?;
        Ok((reply.head, reply.body))
    }

    async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        let stream = TcpStream::connect(self.target.address).await?;
        stream.set_nodelay(true)?;
        Ok(match &self.target.tls {
            Some(tls) => Box::new(tls.handshake(stream).await?),
            None => Box::new(stream),
        })
    }
}

struct Exchange<'a, R> {
    stream: Box<dyn Stream>,
    receiver: &'a mut R,
    decoder: ResponseDecoder,
    has_received: bool,
    /// When the receiver had all that it needs.
    finished_at: Option<Instant>,
}

fn cut(error: io::Error) -> Failure {
    Failure::new(Cause::Cut, error.to_string())
}

fn timed_out() -> Failure {
    Failure::new(Cause::Timeout, "")
}

impl<'a, R: Receiver> Exchange<'a, R> {
    fn new(stream: Box<dyn Stream>, receiver: &'a mut R) -> Self {
        Self {
            stream,
            receiver,
            decoder: ResponseDecoder::default(),
            has_received: false,
            finished_at: None,
        }
    }

    fn into_reusable(self) -> Option<Box<dyn Stream>> {
        self.decoder.leaves_connection_usable().then_some(self.stream)
    }

    fn deadline(&self) -> Instant {
        self.finished_at.map_or_else(|| self.receiver.deadline(), |at| at + LINGER)
    }

    async fn run(&mut self, request: &[u8]) -> Result<(), Failure> {
        let deadline = self.deadline();
        let send = async {
            self.stream.write_all(request).await?;
            self.stream.flush().await
        };
        // A server may refuse a large request, and close, before it has read it all. Its reply
        // says more than the failed write does, and a dead connection fails the read as well.
        let _ = timeout_at(deadline, send).await.map_err(|_| timed_out())?;

        let mut timer = pin!(sleep_until(deadline));
        let result = std::future::poll_fn(|cx| {
            if let Poll::Ready(result) = self.poll_response(cx) {
                return Poll::Ready(result);
            }
            // Moving a timer for every token is costly, so it is only put off when it fires.
            let deadline = self.deadline();
            if deadline != timer.deadline() {
                if deadline > timer.deadline() {
                    ready!(timer.as_mut().poll(cx));
                }
                timer.as_mut().reset(deadline);
            }
            ready!(timer.as_mut().poll(cx));
            Poll::Ready(Err(timed_out()))
        });
        let result = result.await;
        if self.finished_at.is_some() { Ok(()) } else { result }
    }

    fn poll_response(&mut self, cx: &mut Context) -> Poll<Result<(), Failure>> {
        // On the stack, so that ten thousand waiting streams hold no buffers.
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        while !self.decoder.is_complete() {
            let mut buffer = ReadBuf::uninit(&mut space);
            match ready!(Pin::new(&mut self.stream).poll_read(cx, &mut buffer)) {
                // Many servers end TLS without its closing message.
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                    return Poll::Ready(Err(cut(error)));
                }
                _ if !buffer.filled().is_empty() => {
                    self.deliver(buffer.filled(), Instant::now())?
                }
                _ if self.decoder.ends_at_close() => break,
                _ => {
                    return Poll::Ready(Err(Failure::new(
                        Cause::Cut,
                        "the server closed the connection",
                    )));
                }
            }
        }
        Poll::Ready(Ok(()))
    }

    fn deliver(&mut self, mut bytes: &[u8], arrived: Instant) -> Result<(), Failure> {
        self.has_received = true;
        while let Some(part) = self.decoder.next(&mut bytes)? {
            match part {
                Part::Head(head) => self.receiver.head(head),
                Part::Body(_) if self.finished_at.is_some() => {}
                Part::Body(body) => {
                    if self.receiver.body(body, arrived)? == Progress::Finished {
                        self.finished_at = Some(arrived);
                    }
                }
            }
        }
        // A server that never falls silent must still meet the deadline.
        if arrived > self.deadline() { Err(timed_out()) } else { Ok(()) }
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
