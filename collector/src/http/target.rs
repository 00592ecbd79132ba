//! The server under test: where it is, and the credentials that must never be shown.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use url::{Position, Url};

use super::tls::Tls;
use super::{Header, Reads};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_MESSAGE_CHARS: usize = 300;

/// What it takes to be let in.
#[derive(Default)]
pub struct Access {
    pub api_key: Option<String>,
    pub ca_cert: Option<PathBuf>,
    pub headers: Vec<Header>,
    /// Other text that must never be shown.
    pub secrets: Vec<String>,
}

pub struct Target {
    url: ServerUrl,
    pub reads: Reads,
    /// Resolved once, so that no request waits for a name.
    pub(super) address: SocketAddr,
    pub(super) tls: Option<Tls>,
}

impl Target {
    /// Fails unless something accepts a connection there.
    pub async fn new(url: &str, access: &Access, reads: Reads) -> Result<Self> {
        let url = ServerUrl::parse(url, access)?;
        let ca_cert = access.ca_cert.as_deref();
        let (host, port) = url.host_and_port();
        let tls = (url.public.scheme() == "https").then(|| Tls::new(host, ca_cert)).transpose()?;

        let connection =
            tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect((host, port))).await;
        let address = connection
            .unwrap_or_else(|elapsed| Err(elapsed.into()))
            .and_then(|stream| stream.peer_addr())
            .map_err(|error| {
                anyhow!(
                    "cannot connect to {url}: {error}. Check --url, and that the server is running"
                )
            })?;
        Ok(Self { url, reads, address, tls })
    }

    /// Checks an address without connecting to it.
    pub fn host_and_port(url: &str) -> Result<(String, u16)> {
        let url = ServerUrl::parse(url, &Access::default())?;
        let (host, port) = url.host_and_port();
        Ok((host.to_owned(), port))
    }

    /// An address without its credentials.
    pub fn public_address(url: &str) -> Result<String> {
        Ok(ServerUrl::parse(url, &Access::default())?.to_string())
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn has_path(&self) -> bool {
        self.url.public.path() != "/"
    }

    /// Only an address of this machine can be bound.
    pub fn is_on_this_machine(&self) -> bool {
        std::net::UdpSocket::bind((self.address.ip(), 0)).is_ok()
    }

    pub fn has_credentials(&self) -> bool {
        self.url.has_credentials
    }

    /// The route of an OpenAI endpoint, such as `/models`.
    pub fn api_route(&self, endpoint: &str) -> String {
        format!("{}{endpoint}", self.url.api_prefix)
    }

    /// A whole request. `route` counts from the server's root; a body makes it a POST.
    pub fn request(&self, route: &str, json_body: Option<&[u8]>) -> Vec<u8> {
        let url = &self.url;
        let mut head = format!(
            "{} {}{route}{} HTTP/1.1\r\n{}",
            if json_body.is_some() { "POST" } else { "GET" },
            url.public.path().trim_end_matches('/'),
            url.query,
            url.header_lines,
        );
        if let Some(body) = json_body {
            head += &format!("{}Content-Length: {}\r\n", url.content_type_line, body.len());
        }
        [head.as_bytes(), b"\r\n", json_body.unwrap_or_default()].concat()
    }

    /// A server's words, fit to print and store: one short line, and no credential echoed back.
    pub fn presentable(&self, message: &str) -> String {
        presentable(message, &self.url.secrets)
    }
}

pub fn presentable(message: &str, secrets: &[String]) -> String {
    // Python servers quote the request that they refuse, and a user's prompts may be private.
    let message = ["'input':", "\"input\":"]
        .iter()
        .fold(message, |text, quote| text.split(quote).next().unwrap_or(text));
    let redacted = secrets.iter().fold(message.to_owned(), |text, s| text.replace(s, "***"));
    let line = redacted.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

struct ServerUrl {
    /// The server's root, without credentials or query.
    public: Url,
    api_prefix: &'static str,
    query: String,
    header_lines: String,
    content_type_line: &'static str,
    has_credentials: bool,
    secrets: Vec<String>,
}

impl ServerUrl {
    fn host_and_port(&self) -> (&str, u16) {
        let host = self.public.host_str().unwrap_or_default().trim_matches(['[', ']']);
        (host, self.public.port_or_known_default().unwrap_or_default())
    }
    fn parse(text: &str, access: &Access) -> Result<Self> {
        let text = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let given =
            Url::parse(&text).context("--url is not an address such as http://127.0.0.1:8000")?;
        ensure!(
            matches!(given.scheme(), "http" | "https"),
            "--url must start with http:// or https://"
        );
        let (root, api_prefix) = split_api_path(given.path());
        let mut public = Url::parse(&given.origin().ascii_serialization())?;
        public.set_path(root);

        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let mut secrets: Vec<String> = given.query_pairs().map(|(_, value)| value.into()).collect();
        let authorization = if !given.username().is_empty() || given.password().is_some() {
            let (user, password) = (decode(given.username()), given.password().map(decode));
            let token =
                BASE64_STANDARD.encode(format!("{user}:{}", password.as_deref().unwrap_or("")));
            secrets.extend([token.clone(), password.unwrap_or(user)]);
            Some(format!("Basic {token}"))
        } else if let Some(key) = access.api_key.as_deref().map(str::trim) {
            if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                bail!(
                    "the API key holds a space, a line break or a non-ASCII character. Copy it again"
                );
            }
            secrets.push(key.to_owned());
            Some(format!("Bearer {key}"))
        } else {
            None
        };
        let values = access
            .headers
            .iter()
            .flat_map(|header| header.value.trim_start_matches("Bearer ").split([' ', ';', ',']));
        secrets.extend(values.map(str::to_owned).chain(access.secrets.iter().cloned()));
        // Hiding every "x" or "1" would garble messages and protect nothing.
        secrets.retain(|secret| secret.len() > 3);
        // A server may echo a secret with its punctuation escaped, so its pieces are hidden too.
        let pieces =
            secrets.iter().flat_map(|secret| secret.split(|c: char| !c.is_ascii_alphanumeric()));
        let pieces: Vec<String> =
            pieces.filter(|piece| piece.len() > 5).map(str::to_owned).collect();
        secrets.extend(pieces);
        let query = given.query().map(|query| format!("?{query}")).unwrap_or_default();
        let has_credentials = authorization.is_some() || !access.headers.is_empty();
        let header_lines = header_lines(&public, authorization.as_deref(), &access.headers);
        let has_own_type = access.headers.iter().any(|header| header.is("Content-Type"));
        let content_type_line =
            if has_own_type { "" } else { "Content-Type: application/json\r\n" };
        Ok(Self {
            public,
            api_prefix,
            query,
            header_lines,
            content_type_line,
            has_credentials,
            secrets,
        })
    }
}

/// The user's headers replace ours of the same name.
fn header_lines(url: &Url, authorization: Option<&str>, added: &[Header]) -> String {
    let ours = [
        ("Host", &url[Position::BeforeHost..Position::AfterPort]),
        ("User-Agent", concat!("servescope/", env!("CARGO_PKG_VERSION"))),
        ("Accept", "*/*"),
    ];
    let ours = ours.into_iter().chain(authorization.map(|value| ("Authorization", value)));
    let kept = ours.filter(|(name, _)| !added.iter().any(|header| header.is(name)));
    let all = kept.chain(added.iter().map(|header| (&*header.name, &*header.value)));
    all.map(|(name, value)| format!("{name}: {value}\r\n")).collect()
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.public.as_str().trim_end_matches('/'))
    }
}

/// The server's root and the prefix of its API. A path that ends in an endpoint is taken at its
/// word, for gateways whose API is not under `/v1`.
fn split_api_path(path: &str) -> (&str, &'static str) {
    let path = path.trim_end_matches('/');
    let api = ["/chat/completions", "/completions"].iter().find_map(|end| path.strip_suffix(end));
    match (api.unwrap_or(path).strip_suffix("/v1"), api) {
        (Some(root), _) => (root, "/v1"),
        (None, Some(api)) => (api, ""),
        (None, None) => (path, "/v1"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_key(key: Option<&str>) -> Access {
        Access { api_key: key.map(str::to_owned), ..Access::default() }
    }

    fn target(url: &str, key: Option<&str>) -> Target {
        let url = ServerUrl::parse(url, &with_key(key)).unwrap();
        Target { url, reads: Reads::Exact, address: ([127, 0, 0, 1], 0).into(), tls: None }
    }

    #[test]
    fn an_address_works_with_or_without_its_api_path() {
        for (url, path) in [
            ("localhost:8000", "/v1/models"),
            ("http://localhost:8000/v1/", "/v1/models"),
            ("http://localhost/team/v1/chat/completions", "/team/v1/models"),
            ("http://localhost/openai/chat/completions?version=2", "/openai/models?version=2"),
        ] {
            let target = target(url, None);
            let request = target.request(&target.api_route("/models"), None);
            assert!(request.starts_with(format!("GET {path} HTTP").as_bytes()), "{url}");
        }
    }

    #[test]
    fn credentials_are_sent_and_never_shown() {
        let target = target("http://me:pass%40word@localhost:8000/v1?key=hidden", None);
        let request = String::from_utf8(target.request("/version", None)).unwrap();
        assert!(request.contains("Authorization: Basic bWU6cGFzc0B3b3Jk\r\n"));
        assert_eq!(target.to_string(), "http://localhost:8000");
        assert_eq!(target.presentable("bad pass@word\nor hidden"), "bad *** or ***");
    }

    #[test]
    fn a_key_echoed_in_another_encoding_is_hidden_too() {
        let target = target("localhost", Some("abCD12/efGH34+ijKL56=="));
        assert_eq!(target.presentable(r"abCD12\/efGH34%2BijKL56"), r"***\/***%2B***");
    }

    #[test]
    fn neither_a_headers_parts_nor_a_quoted_request_are_shown() {
        let headers = vec![Header::parse("Cookie: session=hush1234; theme=dark").unwrap()];
        let url = ServerUrl::parse("localhost", &Access { headers, ..Access::default() }).unwrap();
        let target = Target { url, ..target("localhost", None) };
        assert_eq!(target.presentable("bad hush1234 {'input': 'private'}"), "bad *** {");
    }

    #[test]
    fn a_key_cannot_add_a_header() {
        assert!(ServerUrl::parse("localhost", &with_key(Some("key\r\nX-Other: 1"))).is_err());
        assert!(Header::parse("X-Key: key\r\nX-Other: 1").is_err());
    }
}
