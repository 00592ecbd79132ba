//! The server under test: how it is reached, and the credentials that must never be shown.

use std::fmt;

use anyhow::Result;
use url::Url;

use super::address::{self, BadAddress, ServerUrl, host_and_port};
use super::connector::Connector;
use super::proxy::{self, Proxy};
use super::redirect::{self, MovedRoutes};
use super::{Access, Reads, Refusal};
use crate::redact;

pub struct Target {
    pub(super) url: ServerUrl,
    pub reads: Reads,
    pub(super) connector: Connector,
    pub(super) moved_routes: MovedRoutes,
}

impl Target {
    /// Fails with [`Unreachable`](super::Unreachable) unless the server, or the proxy that leads
    /// to it, accepts a connection.
    pub async fn new(url: &str, access: &Access, reads: Reads) -> Result<Self> {
        let mut url = ServerUrl::parse(url, access)?;
        let proxy = Proxy::for_server(&url.root, |name| std::env::var(name).ok())?;
        url.secrets.extend(proxy.iter().flat_map(Proxy::secrets));
        let connector = Connector::new(&url, proxy, access.ca_cert.as_deref()).await?;
        Ok(Self { url, reads, connector, moved_routes: MovedRoutes::default() })
    }

    /// Checks an address without connecting to it.
    pub fn host_and_port(url: &str) -> Result<(String, u16), BadAddress> {
        let url = address::checked(url)?;
        let (host, port) = host_and_port(&url);
        Ok((host.to_owned(), port))
    }

    /// An address without its user, password and query. A campaign's resume key is a hash of it,
    /// so it must not change. It is not fit to show, because its path may hold a key.
    pub fn public_address(url: &str) -> Result<String> {
        let url = ServerUrl::parse(url, &Access::default())?;
        Ok(url.root.as_str().trim_end_matches('/').to_owned())
    }

    /// Opens one more connection, to learn whether a certificate or the proxy prevents it.
    pub async fn refusal(&self) -> Option<Refusal> {
        Refusal::of(&self.connector.connect(Reads::Portable).await.err()?)
    }

    pub(super) fn root(&self) -> &Url {
        &self.url.root
    }

    pub fn host(&self) -> &str {
        host_and_port(self.root()).0
    }

    pub fn port(&self) -> u16 {
        host_and_port(self.root()).1
    }

    pub fn has_path(&self) -> bool {
        self.root().path() != "/"
    }

    pub fn proxy(&self) -> Option<&Proxy> {
        self.connector.proxy()
    }

    /// Whether each request carries a password for the proxy, which may then refuse it.
    pub fn sends_proxy_password(&self) -> bool {
        self.connector.forwarding_proxy().is_some_and(|proxy| proxy.credentials.is_some())
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.proxy().is_none() && proxy::is_address_of_this_machine(self.connector.first_hop().ip())
    }

    pub fn has_credentials(&self) -> bool {
        self.url.has_credentials
    }

    /// The route of an OpenAI endpoint, such as `/models`.
    pub fn api_route(&self, endpoint: &str) -> String {
        format!("{}{endpoint}", self.url.api_prefix)
    }

    /// Whether a trial request was redirected, so that later requests go where it ended.
    pub fn has_moved_routes(&self) -> bool {
        !self.moved_routes.is_empty()
    }

    /// What a request for `route` asks for: a path, or a whole URL if a proxy forwards the request.
    fn place(&self, route: &str) -> String {
        let (url, is_forwarded) = (&self.url, self.connector.forwarding_proxy().is_some());
        let root = if is_forwarded { url.root.as_str() } else { url.root.path() };
        format!("{}{route}{}", root.trim_end_matches('/'), url.query)
    }

    /// The whole address of a route. A POST goes to where redirects have led the earlier ones.
    pub(super) fn address(&self, route: &str, is_post: bool) -> String {
        let place = self.place(route);
        let place = if is_post { self.moved_routes.final_place(place) } else { place };
        redirect::address_of(&place, self.root())
    }

    /// A whole request. `route` counts from the server's root; a body makes it a POST.
    pub fn request(&self, route: &str, json_body: Option<&[u8]>) -> Vec<u8> {
        let (url, place) = (&self.url, self.place(route));
        let mut head = match json_body {
            None => format!("GET {place} HTTP/1.1\r\n{}", url.header_lines),
            Some(body) => format!(
                "POST {} HTTP/1.1\r\n{}{}Content-Length: {}\r\n",
                self.moved_routes.final_place(place),
                url.header_lines,
                url.content_type_line,
                body.len()
            ),
        };
        head.extend(self.connector.forwarding_proxy().and_then(Proxy::authorization_line));
        [head.as_bytes(), b"\r\n", json_body.unwrap_or_default()].concat()
    }

    /// A server's words, fit to print and store: one short line, and no credential echoed back.
    pub fn presentable(&self, message: &str) -> String {
        redact::presentable(message, &self.url.secrets)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::Header;

    fn with_key(key: Option<&str>) -> Access {
        Access { api_key: key.map(str::to_owned), ..Access::default() }
    }

    fn target(url: &str, key: Option<&str>) -> Target {
        let url = ServerUrl::parse(url, &with_key(key)).unwrap();
        Target {
            url,
            reads: Reads::Exact,
            connector: Connector::unconnected(),
            moved_routes: MovedRoutes::default(),
        }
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
    fn a_key_in_the_path_is_sent_and_never_shown() {
        let url = "https://gateway.test/k/Zq81hush77/v1";
        let target = target(url, None);
        assert!(target.request("/version", None).starts_with(b"GET /k/Zq81hush77/version "));
        assert_eq!(target.to_string(), "https://gateway.test/…");
        assert_eq!(target.presentable("Cannot GET /k/Zq81hush77/x"), "Cannot GET /k/***/x");
        assert_eq!(Target::public_address(url).unwrap(), "https://gateway.test/k/Zq81hush77");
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
