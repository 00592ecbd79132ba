//! Finds URLs, IP addresses and the names of machines in free text.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use url::Url;

use super::text::Origin;
use super::{keys, names, pattern};

pub const ADDRESS: &str = "[address]";

/// Where models, code and papers are published. A link there says nothing about anyone's network.
const PUBLIC_SITES: [&str; 8] = [
    "github.com",
    "gitlab.com",
    "huggingface.co",
    "hf.co",
    "arxiv.org",
    "pypi.org",
    "docs.vllm.ai",
    "docs.sglang.ai",
];
const INTERNAL_DOMAINS: [&str; 9] =
    ["internal", "local", "localdomain", "localhost", "corp", "lan", "intranet", "svc", "arpa"];
/// Those that are also the endings of files, such as `py` and `sh`, are left out.
const COMMON_DOMAINS: &[&str] = &[
    "com", "net", "org", "edu", "gov", "io", "ai", "co", "cloud", "au", "br", "ca", "ch", "cn",
    "de", "es", "eu", "fr", "il", "jp", "kr", "nl", "ru", "se", "sg", "tw", "uk", "us",
];
/// A machine with one of these names is meant for the public.
const PUBLIC_MACHINES: [&str; 3] = ["www", "api", "docs"];
/// After these, a colon brings a line number and no port.
const SOURCE_FILES: [&str; 9] = ["py", "rs", "go", "c", "cc", "cpp", "cu", "h", "hpp"];
/// Their version numbers look like addresses of the private network 10.0.0.0.
const VERSIONED_AS_TEN: [&str; 3] = ["tensorrt", "trt", "cudnn"];

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"[A-Za-z][A-Za-z0-9+]*://[^\s"'<>]*[^\s"'<>.,:;!?)\]}]"#));
/// `user:password@host`, without a scheme. An image's `name:tag@sha256:…` has that shape too.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"[A-Za-z0-9_.-]+:[^\s@"']+@([A-Za-z][^\s"',;)]*|[0-9]+\.[0-9.:]+)"#)
});
/// An e-mail address, or an account on a machine that has a domain or an IP address.
static MAIL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[\w.+-]+@(?:(?:[\w-]+\.)+[A-Za-z]{2,}(?-u:\b)|[0-9]+(?:\.[0-9]+){3})(?::[0-9]+)?")
});
static DOTTED_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([0-9]+(?:\.[0-9]+){3,})(:[0-9]{2,5})?"));
static COLON_HEX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\[([0-9A-Fa-f:]+)\](?::[0-9]+)?|([0-9A-Za-z]*(?::[0-9A-Za-z]*){2,})")
});
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([A-Za-z0-9][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)*)(?::([0-9]+)(?-u:\b))?")
});
/// As AWS names a machine after its address.
static NAMED_BY_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|-)ip(?:-[0-9]{1,3}){4}"));

pub fn urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    URL.find_iter(text).map(|url| url.range())
}

pub fn is_public(url: &str, origin: Origin) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let Some(host) = url.domain().filter(|_| url.scheme().starts_with("http")) else {
        return false;
    };
    let has_key = !url.username().is_empty()
        || url.password().is_some()
        || url
            .query_pairs()
            .any(|(name, value)| names::is_secret(&name) || keys::looks_generated(&value));
    let looks_internal = !host.contains('.')
        || host.split('.').any(|label| INTERNAL_DOMAINS.contains(&label))
        || url.port().is_some()
        || keys::looks_generated(url.path());
    !has_key
        && (PUBLIC_SITES.contains(&host.trim_start_matches("www."))
            || (origin == Origin::Maintainer && !looks_internal))
}

pub fn hide_logins(text: &str) -> String {
    replace_if(text, &LOGIN, |login| !login[1].starts_with("sha256:"))
}

pub fn hide_mail(text: &str) -> String {
    MAIL.replace_all(text, ADDRESS).into_owned()
}

/// Hides the addresses that are no part of a URL.
pub fn hide_bare(text: &str, origin: Origin) -> String {
    let without_v4 = replace_if(text, &DOTTED_NUMBER, |found| {
        let before = &text[..found.get_match().start()];
        found[1].parse().is_ok_and(|address| {
            origin == Origin::Server || found.get(2).is_some() || !is_version(address, before)
        })
    });
    let without_v6 = replace_if(&without_v4, &COLON_HEX, |found| {
        let address = found.get(1).or(found.get(2)).map_or("", |address| address.as_str());
        address.contains(|c: char| c.is_ascii_digit()) && address.parse::<Ipv6Addr>().is_ok()
    });
    replace_if(&without_v6, &HOST, |found| {
        let port = found.get(2).and_then(|port| port.as_str().parse().ok());
        is_machine(&found[1].to_lowercase(), port, origin)
    })
}

fn replace_if(text: &str, shape: &Regex, is_address: impl Fn(&Captures) -> bool) -> String {
    let replace = |found: &Captures| if is_address(found) { ADDRESS } else { &found[0] }.to_owned();
    shape.replace_all(text, replace).into_owned()
}

/// Software has low version numbers, and the only private network among those is 10.0.0.0.
fn is_version(address: Ipv4Addr, before: &str) -> bool {
    const HIGHEST_MAJOR_VERSION: u8 = 31;
    let mut words = before.rsplit(|c: char| !c.is_ascii_alphabetic());
    let word = words.by_ref().take(2).find(|word| !word.is_empty()).unwrap_or_default();
    match address.octets()[0] {
        10 => word == "v" || VERSIONED_AS_TEN.iter().any(|name| name.eq_ignore_ascii_case(word)),
        major => major <= HIGHEST_MAJOR_VERSION,
    }
}

fn is_machine(name: &str, port: Option<u16>, origin: Origin) -> bool {
    let labels = Vec::from_iter(name.split('.'));
    let is_named = |label: &str| label.starts_with(|c: char| c.is_ascii_alphabetic());
    match labels[..] {
        _ if NAMED_BY_ADDRESS.is_match(name) => true,
        [alone] => {
            // A model's tag or a setting may look the same: `llama3:8192`, `isl:8000`.
            let is_likely = origin == Origin::Server
                || alone == "localhost"
                || alone.contains(|c: char| c == '-' || c.is_ascii_digit());
            is_named(alone)
                && is_likely
                && port.is_some_and(|port| port >= 3000 && !port.is_power_of_two())
        }
        [.., last] if port.is_some() && is_named(last) => !SOURCE_FILES.contains(&last),
        [.., inner, last] if INTERNAL_DOMAINS.contains(&last) => is_named(inner),
        [first, _, .., last] => {
            COMMON_DOMAINS.contains(&last)
                && (!PUBLIC_MACHINES.contains(&first) || labels.len() > 3)
        }
        _ => false,
    }
}
