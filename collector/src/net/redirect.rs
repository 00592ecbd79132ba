//! Follows redirects within one origin. Another origin would get the user's key, prompts and load
//! without having been named, so a redirect that leads there is reported instead.

use std::collections::HashMap;
use std::sync::RwLock;

use servescope_results::measure::Failure;
use tokio::time::Instant;
use url::{Position, Url};

use super::{Head, Progress, Receiver};

const MAX_REDIRECTS: usize = 5;
/// This status says that the answer is to be fetched with a GET, which no completion stream is.
const SEE_OTHER: u16 = 303;

/// Whether a reply names another place to ask.
pub fn is_redirect(head: &Head) -> bool {
    matches!(head.status, 301..=303 | 307 | 308) && head.location.is_some()
}

/// Passes a reply on, unless it is a redirect.
pub struct RedirectCatcher<'a, R> {
    receiver: &'a mut R,
    redirect: Option<Head>,
}

impl<'a, R> RedirectCatcher<'a, R> {
    pub fn new(receiver: &'a mut R) -> Self {
        Self { receiver, redirect: None }
    }

    pub fn into_redirect(self) -> Option<Head> {
        self.redirect
    }
}

impl<R: Receiver> Receiver for RedirectCatcher<'_, R> {
    fn head(&mut self, head: Head) {
        if is_redirect(&head) {
            self.redirect = Some(head);
        } else {
            self.receiver.head(head);
        }
    }

    fn body(&mut self, bytes: &[u8], arrived: Instant) -> Result<Progress, Failure> {
        match self.redirect {
            Some(_) => Ok(Progress::Finished),
            None => self.receiver.body(bytes, arrived),
        }
    }

    fn deadline(&self) -> Instant {
        self.receiver.deadline()
    }

    fn resending(&mut self) {
        self.receiver.resending();
    }
}

/// One of our own requests, split around the place that it asks for.
struct RequestParts<'a> {
    method: &'a [u8],
    /// A path with its query, or a whole URL in a request to a proxy.
    place: &'a str,
    rest: &'a [u8],
}

impl<'a> RequestParts<'a> {
    fn of(request: &'a [u8]) -> Self {
        let mut parts = request.splitn(3, |&byte| byte == b' ');
        let [method, place, rest] = [(); 3].map(|()| parts.next().unwrap_or_default());
        Self { method, place: str::from_utf8(place).unwrap_or_default(), rest }
    }

    fn is_post(&self) -> bool {
        self.method == b"POST"
    }
}

/// Returns the request for the place that `head` names, or the reason for not going there.
/// `redirects` counts this one too.
pub fn follow(
    request: &[u8],
    head: &Head,
    server: &Url,
    redirects: usize,
) -> Result<Vec<u8>, String> {
    let parts = RequestParts::of(request);
    let next = destination(&address_of(parts.place, server), parts.is_post(), head, redirects)?;
    let place =
        if parts.place.starts_with('/') { &next[Position::BeforePath..] } else { next.as_str() };
    Ok([parts.method, place.as_bytes(), parts.rest].join(&b' '))
}

/// The whole address of a request's place, which is a path unless the request is for a proxy.
pub fn address_of(place: &str, server: &Url) -> String {
    let origin = if place.starts_with('/') { &server[..Position::BeforePath] } else { "" };
    format!("{origin}{place}")
}

/// Returns where the reply to a request for `asked` leads, or the reason for not going there.
/// `redirects` counts this one too.
pub fn destination(
    asked: &str,
    is_post: bool,
    head: &Head,
    redirects: usize,
) -> Result<Url, String> {
    const UNREADABLE: &str = "it redirects to an address that cannot be read";
    let asked = Url::parse(asked).map_err(|_| UNREADABLE)?;
    let next = asked.join(head.location.as_deref().unwrap_or_default()).map_err(|_| UNREADABLE)?;
    if next.origin() != asked.origin() {
        return Err(format!(
            "it redirects to {}, and neither keys nor prompts are sent to another origin",
            next.origin().ascii_serialization()
        ));
    }
    if redirects > MAX_REDIRECTS {
        return Err(format!("it redirects more than {MAX_REDIRECTS} times"));
    }
    if head.status == SEE_OTHER && is_post {
        return Err(
            "it redirects to a result to be fetched later, which is not a stream".to_owned()
        );
    }
    // A user, a password or a fragment in the location is left out.
    let place = &next[Position::BeforePath..Position::AfterQuery];
    Url::parse(&address_of(place, &asked)).map_err(|_| UNREADABLE.to_owned())
}

/// Where redirects have led the POST requests to one server.
#[derive(Default)]
pub struct MovedRoutes(RwLock<HashMap<String, String>>);

impl MovedRoutes {
    pub fn remember(&self, original: &[u8], answered: &[u8]) {
        let [from, to] = [original, answered].map(RequestParts::of);
        if from.is_post() && from.place != to.place {
            let mut routes = self.0.write().expect("no holder of the lock panics");
            routes.insert(from.place.to_owned(), to.place.to_owned());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().expect("no holder of the lock panics").is_empty()
    }

    pub fn final_place(&self, place: String) -> String {
        self.0.read().expect("no holder of the lock panics").get(&place).cloned().unwrap_or(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn followed(place: &str, status: u16, location: &str) -> Result<String, String> {
        let request = format!("POST {place} HTTP/1.1\r\nA: b c\r\n\r\n{{}}");
        let head = Head { status, location: Some(location.to_owned()), ..Head::default() };
        let next = follow(request.as_bytes(), &head, &"http://llm.test/".parse().unwrap(), 1)?;
        let next = String::from_utf8(next).unwrap();
        Ok(next.strip_suffix(" HTTP/1.1\r\nA: b c\r\n\r\n{}").unwrap().to_owned())
    }

    #[test]
    fn a_location_may_be_relative_and_keeps_the_form_that_a_proxy_needs() {
        for (place, location, expected) in [
            ("/v1/x", "/Team/v1/x?a=1#top", "POST /Team/v1/x?a=1"),
            ("/v1/x", "y z", "POST /v1/y%20z"),
            ("/v1/x", "http://me:pw@LLM.test:80/v1/x/", "POST /v1/x/"),
            ("http://llm.test/v1/x", "/v2/x", "POST http://llm.test/v2/x"),
        ] {
            assert_eq!(followed(place, 307, location).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn another_host_port_or_scheme_is_named_without_its_path() {
        for origin in ["http://other.test", "http://llm.test:81", "https://llm.test"] {
            let reason = followed("/v1/x", 308, &format!("{origin}/hush")).unwrap_err();
            assert!(reason.contains(&format!("to {origin},")), "{reason}");
        }
        assert!(followed("/v1/x", 307, "//other.test/v1/x").is_err());
        assert!(followed("/v1/x", SEE_OTHER, "/result/1").is_err());
    }
}
