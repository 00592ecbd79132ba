//! One request and its response, on a connection that is already open.

use std::cell::RefCell;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use servescope_results::measure::{Cause, Failure};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::time::{Instant, Sleep, sleep_until, timeout_at};
use tokio_rustls::client::TlsStream;

use super::compression::Decompressor;
use super::receiver::{Progress, Receiver};
use super::response::{Part, ResponseDecoder};
use super::socket::Socket;

/// How long to wait for the framing that follows a finished stream, to keep the connection.
const LINGER: Duration = Duration::from_millis(5);
const READ_BYTES: usize = 64 << 10;

thread_local! {
    /// Shared, so that ten thousand waiting streams hold no buffers.
    static READ_BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_BYTES]);
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {
    fn socket(&mut self) -> &mut Socket;
}

impl Stream for Socket {
    fn socket(&mut self) -> &mut Socket {
        self
    }
}

impl Stream for TlsStream<Box<dyn Stream>> {
    fn socket(&mut self) -> &mut Socket {
        self.get_mut().0.socket()
    }
}

pub struct Exchange<'a, R> {
    stream: Box<dyn Stream>,
    receiver: &'a mut R,
    decoder: ResponseDecoder,
    decompressor: Option<Box<Decompressor>>,
    pub has_received: bool,
    /// When the receiver had all that it needs.
    finished_at: Option<Instant>,
    batch_ends: Option<Instant>,
    needs_plan: bool,
}

fn cut(error: io::Error) -> Failure {
    Failure::new(Cause::Cut, error.to_string())
}

fn timed_out() -> Failure {
    Failure::new(Cause::Timeout, "")
}

impl<'a, R: Receiver> Exchange<'a, R> {
    pub fn new(stream: Box<dyn Stream>, receiver: &'a mut R) -> Self {
        Self {
            stream,
            receiver,
            decoder: ResponseDecoder::default(),
            decompressor: None,
            has_received: false,
            finished_at: None,
            batch_ends: None,
            needs_plan: false,
        }
    }

    pub fn into_reusable(mut self) -> Option<Box<dyn Stream>> {
        let is_usable = self.decoder.leaves_connection_usable()
            && self.stream.socket().wake_at_bytes(1).is_ok();
        is_usable.then_some(self.stream)
    }

    fn deadline(&self) -> Instant {
        self.finished_at.map_or_else(|| self.receiver.deadline(), |at| at + LINGER)
    }

    pub async fn run(&mut self, request: &[u8]) -> Result<(), Failure> {
        let deadline = self.deadline();
        let send = async {
            self.stream.write_all(request).await?;
            self.stream.flush().await
        };
        // A server may refuse a large request, and close, before it has read it all. Its reply
        // says more than the failed write does, and a dead connection fails the read as well.
        let _ = timeout_at(deadline, send).await.map_err(|_| timed_out())?;
        self.stream.socket().acknowledge_promptly();

        let mut timer = pin!(sleep_until(deadline));
        let result = std::future::poll_fn(|cx| self.poll_in_time(cx, timer.as_mut())).await;
        if self.finished_at.is_some() { Ok(()) } else { result }
    }

    fn poll_in_time(
        &mut self,
        cx: &mut Context,
        mut timer: Pin<&mut Sleep>,
    ) -> Poll<Result<(), Failure>> {
        loop {
            if self
                .batch_ends
                .is_some_and(|ends| ends <= Instant::now() || !self.receiver.may_batch())
            {
                self.stream.socket().stop_waiting();
                self.needs_plan = true;
            }
            if let Poll::Ready(result) =
                READ_BUFFER.with_borrow_mut(|space| self.poll_response(cx, space))
            {
                return Poll::Ready(result);
            }
            if std::mem::take(&mut self.needs_plan) {
                self.plan_batch().map_err(cut)?;
            }
            // Moving a timer for every token is costly, so it is only put off once it has fired.
            let wake = self.batch_ends.unwrap_or_else(|| self.deadline());
            if wake < timer.deadline() || (wake > timer.deadline() && timer.is_elapsed()) {
                timer.as_mut().reset(wake);
            }
            ready!(timer.as_mut().poll(cx));
            if self.batch_ends.is_none() && timer.deadline() == wake {
                return Poll::Ready(Err(timed_out()));
            }
        }
    }

    fn plan_batch(&mut self) -> io::Result<()> {
        // A batch is planned in bytes of text, which say nothing of compressed bytes.
        let may_batch = self.finished_at.is_none()
            && self.decompressor.is_none()
            && self.receiver.may_batch()
            && self.stream.socket().can_batch();
        let batch = if may_batch { self.receiver.next_batch() } else { None };
        self.batch_ends = batch.map(|batch| batch.until);
        self.stream.socket().wake_at_bytes(batch.map_or(1, |batch| batch.bytes))
    }

    fn poll_response(&mut self, cx: &mut Context, space: &mut [u8]) -> Poll<Result<(), Failure>> {
        while !self.decoder.is_complete() {
            let mut buffer = ReadBuf::new(space);
            match ready!(Pin::new(&mut self.stream).poll_read(cx, &mut buffer)) {
                // Many servers end TLS without its closing message.
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                    return Poll::Ready(Err(cut(error)));
                }
                _ if !buffer.filled().is_empty() => self.deliver(buffer.filled())?,
                _ if self.decoder.ends_at_close() => break,
                _ => {
                    return Poll::Ready(Err(Failure::new(
                        Cause::Cut,
                        "the server closed the connection",
                    )));
                }
            }
        }
        Poll::Ready(self.decompressor.as_mut().map_or(Ok(()), |decompressor| decompressor.finish()))
    }

    fn deliver(&mut self, mut bytes: &[u8]) -> Result<(), Failure> {
        let arrived = self.stream.socket().arrived();
        if !self.has_received {
            // The end of a long request leaves after the write has returned, and that brings the
            // delay back.
            self.stream.socket().acknowledge_promptly();
        }
        (self.has_received, self.needs_plan) = (true, true);
        while let Some(part) = self.decoder.next(&mut bytes)? {
            match part {
                Part::Head(head) => {
                    self.decompressor = Decompressor::for_reply(&head).map(Box::new);
                    self.receiver.head(head);
                }
                Part::Body(_) if self.finished_at.is_some() => {}
                Part::Body(body) => {
                    let progress = match &mut self.decompressor {
                        None => self.receiver.body(body, arrived)?,
                        Some(decompressor) => {
                            decompressor.feed(body, |text| self.receiver.body(text, arrived))?
                        }
                    };
                    if progress == Progress::Finished {
                        self.finished_at = Some(arrived);
                    }
                }
            }
        }
        // A server that never falls silent must still meet the deadline.
        if arrived > self.deadline() { Err(timed_out()) } else { Ok(()) }
    }
}
