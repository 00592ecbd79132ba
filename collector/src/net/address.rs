//! The address that the user gave, split into the server's root and its credentials.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::Header;

pub const USER_AGENT: &str = concat!("servescope/", env!("CARGO_PKG_VERSION"));
const SHORTEST_KEY_IN_PATH: usize = 8;

/// Why a text is no server's address. It never repeats the text, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.explain("the address"))]
pub enum BadAddress {
    Unreadable(url::ParseError),
    OtherScheme,
}

impl BadAddress {
    /// A sentence about `subject`, which is the flag or the key that gave the address.
    pub fn explain(&self, subject: &str) -> String {
        match self {
            Self::Unreadable(cause) => {
                format!("{subject} is not an address such as http://127.0.0.1:8000: {cause}")
            }
            Self::OtherScheme => format!("{subject} must start with http:// or https://"),
        }
    }
}

/// What it takes to be let in.
#[derive(Default)]
pub struct Access {
    pub api_key: Option<String>,
    pub ca_cert: Option<PathBuf>,
    pub headers: Vec<Header>,
    /// Other text that must never be shown.
    pub secrets: Vec<String>,
}

pub struct ServerUrl {
    /// The server's root, without user, password or query. Its path may still hold a key.
    pub root: Url,
    pub api_prefix: &'static str,
    pub query: String,
    /// The name and value of each header that every request has.
    pub headers: Vec<(String, String)>,
    /// The same headers, as they are sent.
    pub header_lines: String,
    pub content_type_line: &'static str,
    pub has_credentials: bool,
    pub secrets: Vec<String>,
}

impl ServerUrl {
    pub fn parse(text: &str, access: &Access) -> Result<Self> {
        let given = checked(text)?;
        let (root_path, api_prefix) = split_api_path(given.path());
        let mut root = Url::parse(&given.origin().ascii_serialization())?;
        root.set_path(root_path);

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
        let segments = root_path.split('/').filter(|segment| segment.len() >= SHORTEST_KEY_IN_PATH);
        secrets.extend(segments.flat_map(|segment| [segment.to_owned(), decode(segment)]));
        let query = given.query().map(|query| format!("?{query}")).unwrap_or_default();
        let has_credentials = authorization.is_some() || !access.headers.is_empty();
        let headers = headers(&root, authorization.as_deref(), &access.headers);
        let header_lines =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let has_own_type = access.headers.iter().any(|header| header.is("Content-Type"));
        let content_type_line =
            if has_own_type { "" } else { "Content-Type: application/json\r\n" };
        Ok(Self {
            root,
            api_prefix,
            query,
            headers,
            header_lines,
            content_type_line,
            has_credentials,
            secrets,
        })
    }
}

/// Reads an HTTP address, whose scheme may be left out.
pub fn checked(text: &str) -> Result<Url, BadAddress> {
    let text = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = Url::parse(&text).map_err(BadAddress::Unreadable)?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(BadAddress::OtherScheme),
    }
}

/// The host without the brackets of an IPv6 address, and the port.
pub fn host_and_port(url: &Url) -> (&str, u16) {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    (host, url.port_or_known_default().unwrap_or_default())
}

/// Undoes the percent-encoding of a part of a URL.
pub fn decode(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

/// The user's headers replace ours of the same name.
fn headers(url: &Url, authorization: Option<&str>, added: &[Header]) -> Vec<(String, String)> {
    let ours = [
        ("Host", &url[Position::BeforeHost..Position::AfterPort]),
        ("User-Agent", USER_AGENT),
        ("Accept", "*/*"),
        // Without this header any compression is allowed, and compressors hold tokens back.
        ("Accept-Encoding", "identity"),
    ];
    let ours = ours.into_iter().chain(authorization.map(|value| ("Authorization", value)));
    let kept = ours.filter(|(name, _)| !added.iter().any(|header| header.is(name)));
    let all = kept.chain(added.iter().map(|header| (&*header.name, &*header.value)));
    all.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// The path is left out, because some gateways take their key there.
impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.root.path() == "/" { "" } else { "/…" };
        write!(f, "{}{path}", self.root.origin().ascii_serialization())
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
