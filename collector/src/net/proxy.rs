//! Which proxy, if any, the environment names for a server.

use std::fmt;
use std::net::{IpAddr, UdpSocket};

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::{Position, Url};

use super::address::{decode, host_and_port};

const USUAL_SOCKS_PORT: u16 = 1080;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Http,
    /// HTTP, on a connection to the proxy that is itself encrypted.
    Https,
    Socks5,
}

pub struct Proxy {
    /// The environment variable that names it.
    pub variable: String,
    pub(super) protocol: Protocol,
    pub(super) host: String,
    pub(super) port: u16,
    /// A user and a password.
    pub(super) credentials: Option<(String, String)>,
}

impl Proxy {
    /// A server on this machine is always reached directly: to a proxy, `localhost` is its own
    /// machine. As in curl and Python, a variable in lower case wins over one in upper case.
    pub(super) fn for_server(
        server: &Url,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>> {
        let spellings = |prefix: &str| {
            let name = format!("{prefix}_proxy");
            [name.clone(), name.to_uppercase()]
        };
        let read = |name: String| {
            let value = environment(&name)?.trim().to_owned();
            (!value.is_empty()).then_some((name, value))
        };
        let named = [server.scheme(), "all"].into_iter().flat_map(spellings).find_map(read);
        let Some((variable, address)) = named else { return Ok(None) };
        let mut exceptions = spellings("no").into_iter().filter_map(read);
        if is_this_machine(host_and_port(server).0)
            || exceptions.any(|(_, list)| is_listed(server, &list))
        {
            return Ok(None);
        }
        Self::parse(variable, &address).map(Some)
    }

    /// Errors never repeat the address, which may hold a password.
    fn parse(variable: String, address: &str) -> Result<Self> {
        let scheme = if address.contains("://") { "" } else { "http://" };
        // A later @ means that a slash in the password was taken for the end of the host.
        let url = Url::parse(&format!("{scheme}{address}"))
            .ok()
            .filter(|url| url.has_host() && !url[Position::AfterPort..].contains('@'))
            .with_context(|| {
                format!(
                    "{variable} is not an address such as http://proxy:3128. Correct it, and \
                     percent-encode any /, ? or # in its password"
                )
            })?;
        let protocol = match url.scheme() {
            "http" => Protocol::Http,
            "https" => Protocol::Https,
            "socks" | "socks5" | "socks5h" => Protocol::Socks5,
            _ => bail!("{variable} must start with http://, https://, socks5:// or socks5h://"),
        };
        let credentials = (!url.username().is_empty() || url.password().is_some())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())));
        let host = host_and_port(&url).0.to_owned();
        let port = url.port_or_known_default().unwrap_or(USUAL_SOCKS_PORT);
        Ok(Self { variable, protocol, host, port, credentials })
    }

    /// The same proxy for `reqwest`. It resolves the server's name, whatever its variable says.
    pub(super) fn for_reqwest(&self) -> reqwest::Result<reqwest::Proxy> {
        let scheme = match self.protocol {
            Protocol::Http => "http",
            Protocol::Https => "https",
            Protocol::Socks5 => "socks5h",
        };
        let login = self.credentials.as_ref().map(|(user, password)| {
            let [user, password] =
                [user, password].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
            format!("{user}:{password}@")
        });
        reqwest::Proxy::all(format!("{scheme}://{}{}", login.unwrap_or_default(), self.authority()))
    }

    /// The host and the port, as an address spells them.
    fn authority(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    fn basic_token(&self) -> Option<String> {
        let (user, password) = self.credentials.as_ref()?;
        Some(BASE64_STANDARD.encode(format!("{user}:{password}")))
    }

    pub(super) fn authorization_line(&self) -> Option<String> {
        Some(format!("Proxy-Authorization: Basic {}\r\n", self.basic_token()?))
    }

    /// What a proxy's error page may echo, and must not be shown.
    pub(super) fn secrets(&self) -> Vec<String> {
        let credentials = self.credentials.clone().into_iter().flat_map(<[String; 2]>::from);
        credentials.chain(self.basic_token()).collect()
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = format!("{:?}", self.protocol).to_lowercase();
        write!(f, "the proxy {scheme}://{} ({})", self.authority(), self.variable)
    }
}

/// Whether a `NO_PROXY` list covers the server. The matcher knows domains, addresses and networks.
/// People also write `*.domain` and `host:port`, so those are reduced to what it knows.
fn is_listed(server: &Url, list: &str) -> bool {
    let port = format!(":{}", host_and_port(server).1);
    let entries: Vec<&str> = list.split([',', ' ']).collect();
    let reduced = entries.iter().map(|entry| entry.trim_start_matches('*').trim_end_matches(&port));
    let all: Vec<&str> = reduced.chain(entries.iter().copied()).collect();
    let matcher = Matcher::builder().all("any-proxy").no(all.join(",")).build();
    let origin = server[..Position::BeforePath].parse();
    entries.contains(&"*") || origin.is_ok_and(|origin| matcher.intercept(&origin).is_none())
}

/// No name is looked up, because behind a proxy that may hang.
fn is_this_machine(host: &str) -> bool {
    match host.parse() {
        Ok(address) => is_address_of_this_machine(address),
        Err(_) => host == "localhost" || host.ends_with(".localhost") || is_host_name(host),
    }
}

/// Only an address of this machine can be bound.
pub fn is_address_of_this_machine(address: IpAddr) -> bool {
    address.is_loopback() || UdpSocket::bind((address, 0)).is_ok()
}

#[cfg(unix)]
fn is_host_name(host: &str) -> bool {
    nix::unistd::gethostname().is_ok_and(|name| name.eq_ignore_ascii_case(host))
}

#[cfg(not(unix))]
fn is_host_name(host: &str) -> bool {
    std::env::var("COMPUTERNAME").is_ok_and(|name| name.eq_ignore_ascii_case(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `environment` is written as `NAME=value;NAME=value`.
    fn chosen(server: &str, environment: &str) -> Result<Option<Proxy>> {
        Proxy::for_server(&server.parse().unwrap(), |wanted| {
            let mut variables = environment.split(';').filter_map(|pair| pair.split_once('='));
            variables.find(|(name, _)| *name == wanted).map(|(_, value)| value.to_owned())
        })
    }

    #[test]
    fn the_variable_of_the_servers_scheme_comes_before_all_proxy() {
        for (server, environment, expected) in [
            ("https://a.test", "HTTP_PROXY=p:1", None),
            ("https://a.test", "all_proxy=p:1;HTTPS_PROXY=q:2", Some("http://q:2 (HTTPS_PROXY)")),
            ("http://a.test", "HTTP_PROXY=p:1;http_proxy=q", Some("http://q:80 (http_proxy)")),
            (
                "http://a.test",
                "http_proxy=;HTTP_PROXY=https://p",
                Some("https://p:443 (HTTP_PROXY)"),
            ),
            ("http://a.test", "ALL_PROXY=socks5h://u:pw@p", Some("socks5://p:1080 (ALL_PROXY)")),
        ] {
            let shown = chosen(server, environment).unwrap().map(|proxy| proxy.to_string());
            assert_eq!(shown, expected.map(|text| format!("the proxy {text}")), "{environment}");
        }
    }

    #[test]
    fn no_proxy_takes_the_forms_that_people_write() {
        let is_direct = |server, list| {
            ["no_proxy", "NO_PROXY"].map(|name| {
                chosen(server, &format!("ALL_PROXY=p:1;{name}={list}")).unwrap().is_none()
            })
        };
        for list in ["*", "a.test", ".a.test", "*.a.test", "x, LLM.a.test", "llm.a.test:8000"] {
            assert_eq!(is_direct("http://llm.a.test:8000", list), [true; 2], "{list}");
        }
        for list in ["", "m.a.test", "b.test, ", "llm.a.test:9000"] {
            assert_eq!(is_direct("http://llm.a.test:8000", list), [false; 2], "{list}");
        }
        let server = "http://192.0.2.7".parse().unwrap();
        let lists = ["*", "192.0.2.7", "192.0.2.0/24", "192.0.3.0/24"];
        assert_eq!(lists.map(|list| is_listed(&server, list)), [true, true, true, false]);
    }

    #[test]
    fn a_server_on_this_machine_is_reached_directly_even_if_the_variable_is_unusable() {
        for host in ["localhost", "llm.localhost", "127.0.0.1", "127.1.2.3", "[::1]", "0.0.0.0"] {
            let proxy = chosen(&format!("http://{host}:8000"), "http_proxy=ftp://p").unwrap();
            assert!(proxy.is_none(), "{host}");
        }
    }

    #[test]
    fn a_password_is_decoded_and_no_error_repeats_it() {
        let proxy = chosen("http://a.test", "http_proxy=me:p@ss%2F@p:1").unwrap().unwrap();
        assert_eq!(proxy.credentials, Some(("me".to_owned(), "p@ss/".to_owned())));
        for address in ["http://me:hush/x@p", "http://hush:12/x@p", "socks4://me:hush@p"] {
            let error = chosen("http://a.test", &format!("http_proxy={address}")).err().unwrap();
            let error = format!("{error:#}");
            assert!(error.starts_with("http_proxy ") && !error.contains("hush"), "{error}");
        }
    }
}
