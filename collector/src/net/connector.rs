//! Opens connections to one server: directly or through a proxy, and with or without TLS.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::rustls::ClientConfig;
use tokio_socks::tcp::Socks5Stream;

use super::Reads;
use super::address::{ServerUrl, host_and_port};
use super::exchange::Stream;
use super::proxy::{Protocol, Proxy};
use super::refusal::ProxyError;
use super::response::{Part, ResponseDecoder};
use super::socket::Socket;
use super::tls::Tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Nothing accepts connections at an address. Unlike a mistake in the flags, this may pass.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreachable(String);

pub struct Connector {
    /// The server's address or the proxy's. It is resolved once, so no request waits for a name.
    first_hop: SocketAddr,
    detour: Option<Detour>,
    tls: Option<Tls>,
}

/// The way through a proxy, which resolves the server's name itself.
struct Detour {
    proxy: Proxy,
    proxy_tls: Option<Tls>,
    server_host: String,
    server_port: u16,
}

impl Connector {
    pub async fn new(
        url: &ServerUrl,
        proxy: Option<Proxy>,
        ca_cert: Option<&Path>,
    ) -> Result<Self> {
        let (host, port) = host_and_port(&url.root);
        let tls = (url.root.scheme() == "https").then(|| Tls::new(host, ca_cert)).transpose()?;
        let Some(proxy) = proxy else {
            let first_hop = listening_address(host, port)
                .await
                .map_err(|error| Unreachable(format!("cannot connect to {url}: {error}")))?;
            return Ok(Self { first_hop, detour: None, tls });
        };
        let is_encrypted = proxy.protocol == Protocol::Https;
        let proxy_tls = is_encrypted.then(|| Tls::new(&proxy.host, ca_cert)).transpose()?;
        let first_hop = listening_address(&proxy.host, proxy.port).await.map_err(|error| {
            anyhow::anyhow!(
                "cannot connect to {proxy}: {error}. Check that variable, or add the server to \
                 NO_PROXY"
            )
        })?;
        let detour = Detour { proxy, proxy_tls, server_host: host.to_owned(), server_port: port };
        Ok(Self { first_hop, detour: Some(detour), tls })
    }

    #[cfg(test)]
    pub fn unconnected() -> Self {
        Self { first_hop: ([127, 0, 0, 1], 0).into(), detour: None, tls: None }
    }

    pub fn first_hop(&self) -> SocketAddr {
        self.first_hop
    }

    pub fn proxy(&self) -> Option<&Proxy> {
        Some(&self.detour.as_ref()?.proxy)
    }

    /// The TLS settings, if the server or the proxy needs any. They are the same for both.
    pub fn tls_config(&self) -> Option<&ClientConfig> {
        let of_proxy = || self.detour.as_ref()?.proxy_tls.as_ref();
        self.tls.as_ref().or_else(of_proxy).map(Tls::config)
    }

    /// The proxy, if it reads and forwards each request. Plain HTTP goes that way, because most
    /// proxies open tunnels only to port 443.
    pub fn forwarding_proxy(&self) -> Option<&Proxy> {
        self.proxy().filter(|proxy| proxy.protocol != Protocol::Socks5 && self.tls.is_none())
    }

    pub async fn connect(&self, reads: Reads) -> io::Result<Box<dyn Stream>> {
        let mut stream: Box<dyn Stream> = Box::new(Socket::connect(self.first_hop, reads).await?);
        if let Some(detour) = &self.detour {
            // The box keeps the handshakes' buffers out of the memory of direct streams.
            let opened = Box::pin(detour.open(stream, self.forwarding_proxy().is_none())).await;
            stream = opened.map_err(|cause| {
                io::Error::other(ProxyError { variable: detour.proxy.variable.clone(), cause })
            })?;
        }
        match &self.tls {
            Some(tls) => tls.handshake(stream).await,
            None => Ok(stream),
        }
    }
}

/// The first of a host's addresses that accepts a connection.
async fn listening_address(host: &str, port: u16) -> io::Result<SocketAddr> {
    tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect((host, port))).await??.peer_addr()
}

fn socks_error(error: tokio_socks::Error) -> io::Error {
    use tokio_socks::Error::{AuthorizationRequired, PasswordAuthFailure};
    match error {
        AuthorizationRequired | PasswordAuthFailure(_) => {
            io::Error::new(io::ErrorKind::PermissionDenied, error)
        }
        _ => io::Error::other(error),
    }
}

impl Detour {
    async fn open(
        &self,
        mut stream: Box<dyn Stream>,
        needs_tunnel: bool,
    ) -> io::Result<Box<dyn Stream>> {
        if let Some(tls) = &self.proxy_tls {
            stream = tls.handshake(stream).await?;
        }
        match self.proxy.protocol {
            _ if !needs_tunnel => Ok(stream),
            Protocol::Socks5 => self.socks_tunnel(stream).await.map_err(socks_error),
            Protocol::Http | Protocol::Https => self.http_tunnel(stream).await,
        }
    }

    async fn socks_tunnel(&self, stream: Box<dyn Stream>) -> tokio_socks::Result<Box<dyn Stream>> {
        let server = (&*self.server_host, self.server_port);
        let tunnel = match &self.proxy.credentials {
            Some((user, password)) => {
                Socks5Stream::connect_with_password_and_socket(stream, server, user, password).await
            }
            None => Socks5Stream::connect_with_socket(stream, server).await,
        };
        Ok(tunnel?.into_inner())
    }

    async fn http_tunnel(&self, mut stream: Box<dyn Stream>) -> io::Result<Box<dyn Stream>> {
        let (host, port) = (&self.server_host, self.server_port);
        let server =
            if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let authorization = self.proxy.authorization_line().unwrap_or_default();
        let request = format!("CONNECT {server} HTTP/1.1\r\nHost: {server}\r\n{authorization}\r\n");
        stream.write_all(request.as_bytes()).await?;
        stream.flush().await?;

        // In TLS the client speaks first, so nothing of the server's can follow the proxy's reply.
        let (mut decoder, mut buffer) = (ResponseDecoder::default(), [0; 1024]);
        let status = loop {
            let len = stream.read(&mut buffer).await?;
            if len == 0 {
                return Err(io::Error::other("it closed the connection"));
            }
            let part = decoder.next(&mut &buffer[..len]);
            if let Some(Part::Head(head)) =
                part.map_err(|failure| io::Error::other(failure.message))?
            {
                break head.status;
            }
        };
        match status {
            200..300 => Ok(stream),
            401 | 407 => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                format!("it wants another user and password (HTTP {status})"),
            )),
            _ => {
                Err(io::Error::other(format!("it opened no tunnel to the server (HTTP {status})")))
            }
        }
    }
}
