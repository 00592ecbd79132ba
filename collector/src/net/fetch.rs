//! Requests that are not timed: probes, readiness checks and pages of metrics.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{self, HeaderName};
use reqwest::redirect::Policy;
use reqwest::{Method, Response};
use servescope_results::measure::{Cause, Failure};
use tokio::time::{Instant, timeout_at};

use super::compression::Decompressor;
use super::{Head, Progress, Reads, Target, redirect, tls};

const MAX_REPLY_BYTES: usize = 8 << 20;
/// A connection must open within this share of the timeout. That tells a server that cannot be
/// reached from one that does not answer.
const SHARE_TO_CONNECT: f64 = 0.9;

/// Reads whole replies from one server, with the certificates, proxy and headers of its measured
/// requests. It keeps its connection open from request to request.
#[derive(Clone)]
pub struct Fetcher {
    target: Arc<Target>,
    client: reqwest::Client,
    timeout: Duration,
    /// Whether the next request may go over the connection of an earlier one.
    has_connected: bool,
}

impl Fetcher {
    /// `timeout` is for each request, with its redirects and its whole reply.
    pub fn new(target: Arc<Target>, timeout: Duration) -> Self {
        Self::keeping(usize::MAX, target, timeout)
    }

    /// Opens a connection for each request. Clones that shared kept ones could not tell which of
    /// them the server has closed.
    pub fn for_parallel_use(target: Arc<Target>, timeout: Duration) -> Self {
        Self::keeping(0, target, timeout)
    }

    fn keeping(idle_connections: usize, target: Arc<Target>, timeout: Duration) -> Self {
        let client = client_for(&target, timeout, idle_connections)
            .expect("the target has checked its proxy and its TLS settings");
        Self { target, client, timeout, has_connected: false }
    }

    /// `route` counts from the server's root. A redirect within the server's origin is followed.
    /// For any other, the body is the reason for not following it.
    pub async fn get(&mut self, route: &str) -> Result<(Head, Vec<u8>), Failure> {
        self.fetch(route, None).await
    }

    /// Like [`get`](Self::get), with a JSON body.
    pub async fn post(&mut self, route: &str, json: &[u8]) -> Result<(Head, Vec<u8>), Failure> {
        self.fetch(route, Some(json)).await
    }

    /// Redirects are followed here, by the rules of trial requests. `reqwest` would turn a POST
    /// into a GET at a 301 or a 302.
    async fn fetch(
        &mut self,
        route: &str,
        json: Option<&[u8]>,
    ) -> Result<(Head, Vec<u8>), Failure> {
        let deadline = Instant::now() + self.timeout;
        let (mut address, mut redirects) = (self.target.address(route, json.is_some()), 0);
        loop {
            let response = self.send(&address, json, deadline).await?;
            let head = head_of(&response);
            if !redirect::is_redirect(&head) {
                let body = timeout_at(deadline, read_body(response, &head)).await;
                return Ok((head, body.map_err(|_| timed_out())??));
            }
            redirects += 1;
            match redirect::destination(&address, json.is_some(), &head, redirects) {
                Ok(next) => address = next.into(),
                Err(reason) => return Ok((head, reason.into_bytes())),
            }
        }
    }

    async fn send(
        &mut self,
        address: &str,
        json: Option<&[u8]>,
        deadline: Instant,
    ) -> Result<Response, Failure> {
        loop {
            let may_be_stale = std::mem::take(&mut self.has_connected);
            let sent = timeout_at(deadline, self.request(address, json).send()).await;
            let failure = match sent.map_err(|_| timed_out())? {
                Ok(response) => {
                    self.has_connected = true;
                    return Ok(response);
                }
                Err(error) if error.is_connect() || error.is_timeout() => {
                    return Err(self.connection_failure(error, deadline).await);
                }
                Err(error) => exchange_failure(error),
            };
            // Servers close kept-alive connections unannounced, so a new one gets a second try.
            if !(may_be_stale && failure.cause == Cause::Cut) {
                return Err(failure);
            }
        }
    }

    fn request(&self, address: &str, json: Option<&[u8]>) -> reqwest::RequestBuilder {
        let method = if json.is_some() { Method::POST } else { Method::GET };
        let mut request = self.client.request(method, address);
        for (name, value) in &self.target.url.headers {
            request = request.header(name, value.as_bytes());
        }
        let Some(json) = json else { return request };
        // The line is empty where the user's headers have a type.
        if !self.target.url.content_type_line.is_empty() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        request.body(json.to_vec())
    }

    /// Of a proxy's refusal, `reqwest` keeps no status. So the connector of measured requests tries
    /// the proxy too, and its error names the status and the proxy's variable.
    async fn connection_failure(&self, error: reqwest::Error, deadline: Instant) -> Failure {
        let connector = &self.target.connector;
        let reason = if error.is_timeout() {
            io::ErrorKind::TimedOut.to_string()
        } else if connector.proxy().is_some()
            && let Ok(Err(named)) = timeout_at(deadline, connector.connect(Reads::Portable)).await
        {
            named.to_string()
        } else {
            root_cause(&error.without_url()).to_string()
        };
        Failure::new(Cause::Connect, reason)
    }
}

fn client_for(
    target: &Target,
    timeout: Duration,
    idle_connections: usize,
) -> reqwest::Result<reqwest::Client> {
    let (connector, proxy) = (&target.connector, target.proxy());
    let first_host = proxy.map_or(target.host(), |proxy| &proxy.host);
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(
            connector.tls_config().cloned().unwrap_or_else(tls::config_without_trust),
        )
        // Of a name's several addresses, it must be the one that measured requests go to.
        .resolve(first_host, connector.first_hop())
        .connect_timeout(timeout.mul_f64(SHARE_TO_CONNECT))
        // A balancer may send a new connection to another server, whose counters differ.
        .pool_idle_timeout(None)
        .pool_max_idle_per_host(idle_connections)
        .redirect(Policy::none())
        .http1_title_case_headers()
        .no_proxy();
    match proxy {
        Some(proxy) => builder.proxy(proxy.for_reqwest()?).build(),
        None => builder.build(),
    }
}

fn head_of(response: &Response) -> Head {
    let text = |name: HeaderName| {
        Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).trim().to_owned())
    };
    Head {
        status: response.status().as_u16(),
        server: text(header::SERVER).map(|name| name.to_ascii_lowercase()),
        location: text(header::LOCATION),
        content_encoding: text(header::CONTENT_ENCODING).map(|name| name.to_ascii_lowercase()),
    }
}

/// It decompresses as measured requests do, so that both take and refuse the same replies.
async fn read_body(mut response: Response, head: &Head) -> Result<Vec<u8>, Failure> {
    let framing = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING];
    let ends_at_close = !framing.iter().any(|name| response.headers().contains_key(name));
    let (mut body, mut decompressor) = (Vec::new(), Decompressor::for_reply(head));
    let mut keep = |bytes: &[u8]| {
        body.extend_from_slice(bytes);
        if body.len() > MAX_REPLY_BYTES {
            return Err(Failure::new(Cause::Protocol, "the reply is over 8 MiB"));
        }
        Ok(Progress::NeedsMore)
    };
    loop {
        let bytes = match response.chunk().await.map_err(exchange_failure) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => break,
            // Many servers end TLS without its closing message.
            Err(failure) if ends_at_close && failure == closed() => break,
            Err(failure) => return Err(failure),
        };
        match &mut decompressor {
            Some(decompressor) => decompressor.feed(&bytes, &mut keep)?,
            None => keep(&bytes)?,
        };
    }
    decompressor.as_mut().map_or(Ok(()), Decompressor::finish)?;
    Ok(body)
}

fn timed_out() -> Failure {
    Failure::new(Cause::Timeout, "")
}

fn closed() -> Failure {
    Failure::new(Cause::Cut, "the server closed the connection")
}

/// Says what went wrong on an open connection, in the words that measured requests use.
fn exchange_failure(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let cause = root_cause(&error);
    let message = cause.to_string();
    match cause.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(io::ErrorKind::UnexpectedEof) => closed(),
        Some(io::ErrorKind::InvalidInput) => Failure::new(Cause::Protocol, message),
        Some(_) => Failure::new(Cause::Cut, message),
        // `reqwest` does not export its parser's error type, so only the text tells these apart.
        None if message.contains("closed") => closed(),
        None => Failure::new(
            Cause::Protocol,
            format!("not HTTP: {}", message.trim_end_matches(" parsed")),
        ),
    }
}

/// The innermost error. Those around it only say that a request failed.
pub(super) fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::{TcpListener, TcpStream};

    use super::*;
    use crate::net::Access;

    const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

    /// Each connection gets `reply` to its first request, and is closed at its second. Without a
    /// length in the reply, it is closed at once.
    async fn fetcher(reply: String, timeout: Duration) -> Fetcher {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = listener.local_addr().unwrap().to_string();
        let converse = |stream: TcpStream, reply: String| async move {
            let mut lines = BufReader::new(stream).lines();
            while lines.next_line().await?.is_some_and(|line| !line.is_empty()) {}
            lines.get_mut().write_all(reply.as_bytes()).await?;
            if reply.contains("Content-Length") {
                lines.next_line().await?;
            }
            io::Result::Ok(())
        };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(converse(stream, reply.clone()));
            }
        });
        let target = Target::new(&url, &Access::default(), Reads::Portable).await.unwrap();
        Fetcher::new(Arc::new(target), timeout)
    }

    #[tokio::test]
    async fn a_connection_that_the_server_closes_unannounced_is_replaced() {
        let mut fetcher = fetcher(WHOLE.to_owned(), Duration::from_secs(30)).await;
        for _ in 0..3 {
            assert_eq!(fetcher.get("/").await.unwrap().1, b"ok");
        }
    }

    #[tokio::test]
    async fn a_bad_reply_is_described_as_a_measured_one_would_be() {
        let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
        let large = format!("HTTP/1.1 200 OK\r\n\r\n{}", "x".repeat(MAX_REPLY_BYTES + 1));
        for (reply, expected) in [
            ("", "stream cut (the server closed the connection)"),
            (chunked, "stream cut (the server closed the connection)"),
            ("SSH-2.0\r\n", "unreadable reply (not HTTP: invalid HTTP version)"),
            (&large, "unreadable reply (the reply is over 8 MiB)"),
            (
                "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\nx",
                "unreadable reply (it is compressed with br; only gzip and deflate are read)",
            ),
        ] {
            let mut fetcher = fetcher(reply.to_owned(), Duration::from_secs(30)).await;
            assert_eq!(fetcher.get("/").await.unwrap_err().to_string(), expected);
        }
    }

    #[tokio::test]
    async fn a_reply_that_stalls_times_out() {
        let unfinished = WHOLE.trim_end_matches('k').to_owned();
        let mut fetcher = fetcher(unfinished, Duration::from_secs(1)).await;
        assert_eq!(fetcher.get("/").await.unwrap_err().cause, Cause::Timeout);
    }
}
