//! Downloads a file from a host other than the server under test.

use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::redirect::Policy;
use url::Url;

use super::fetch::root_cause;
use super::tls;

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 10;

/// Why a file was not downloaded.
#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("http status: {0}")]
    Status(u16),
    #[error("too many redirects")]
    TooManyRedirects,
    #[error("it redirects to an address that cannot be read")]
    BadRedirect,
    #[error("it is over {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("{0}")]
    Transport(String),
}

impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        // A file store's address holds a signature, which must not be shown.
        Self::Transport(root_cause(&error.without_url()).to_string())
    }
}

/// Blocks until the file has come. It trusts the system's certificates, and uses the proxy that the
/// environment names. The bearer `token` goes only to the origin of `url`.
pub fn download(
    url: &Url,
    token: Option<&str>,
    max_bytes: usize,
) -> Result<Vec<u8>, DownloadError> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| DownloadError::Transport(error.to_string()))?;
        runtime.block_on(follow_and_read(url, token, max_bytes))
    };
    // The caller's thread may belong to another runtime, where a second one cannot be started.
    std::thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Redirects are followed here, so that each address is compared with the first one's origin.
async fn follow_and_read(
    first: &Url,
    token: Option<&str>,
    max_bytes: usize,
) -> Result<Vec<u8>, DownloadError> {
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(
            tls::config(None).unwrap_or_else(|_| tls::config_without_trust()),
        )
        .user_agent(super::address::USER_AGENT)
        .redirect(Policy::none())
        .timeout(TIMEOUT)
        .build()?;
    let mut url = first.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = client.get(url.clone());
        if let Some(token) = token.filter(|_| url.origin() == first.origin()) {
            request = request.bearer_auth(token);
        }
        let response = request.send().await?;
        if !response.status().is_redirection() {
            return read(response, max_bytes).await;
        }
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        url = location
            .and_then(|location| url.join(location).ok())
            .ok_or(DownloadError::BadRedirect)?;
    }
    Err(DownloadError::TooManyRedirects)
}

async fn read(mut response: reqwest::Response, max_bytes: usize) -> Result<Vec<u8>, DownloadError> {
    if !response.status().is_success() {
        return Err(DownloadError::Status(response.status().as_u16()));
    }
    let mut file = Vec::new();
    while let Some(bytes) = response.chunk().await? {
        file.extend_from_slice(&bytes);
        if file.len() > max_bytes {
            return Err(DownloadError::TooLarge(max_bytes));
        }
    }
    Ok(file)
}
