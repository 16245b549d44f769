//! The HTTP client, for corpora and models alike. It trusts the system's certificates, takes its
//! proxy from the usual variables, and gives up on a server that falls silent.

mod checksum;
mod download;
#[cfg(test)]
#[path = "../../tests/scratch/server.rs"]
pub mod test_server;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ureq::http::{Method, Request, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Origin, Url};

pub use checksum::Checksum;
pub use download::{Expected, MAX_BYTES, too_large};

pub type Response = ureq::http::Response<Body>;

const USER_AGENT: &str = concat!("bleuprint/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a server may stay silent, before its answer or within it.
pub const READ_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 10;
/// How often in a row a failure that may pass is tried again.
const MAX_RETRIES: u32 = 2;

/// Whether `BLEUPRINT_OFFLINE` forbids every download.
pub fn is_offline() -> bool {
    is_switched_on("BLEUPRINT_OFFLINE")
}

/// Whether an environment variable is set, and not to a word for "no".
pub fn is_switched_on(variable: &str) -> bool {
    let value = std::env::var_os(variable).unwrap_or_default();
    let value = value.to_string_lossy().trim().to_lowercase();
    !["", "0", "false", "no", "off"].contains(&value.as_str())
}

pub struct Client {
    agent: Agent,
    credentials: Option<Credentials>,
    /// The wait before the first retry. Each further one waits that much longer.
    retry_delay: Duration,
}

/// A bearer token, and the only servers that may see it.
pub struct Credentials {
    pub token: String,
    pub origins: Vec<Origin>,
}

impl Client {
    pub fn new(read_timeout: Duration, credentials: Option<Credentials>) -> Self {
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, which a download does not need"
        )]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(cryptography)
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .user_agent(USER_AGENT)
            // Sizes, ranges and checksums are those of the file itself.
            .accept_encoding("identity")
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(read_timeout))
            .timeout_per_write(Some(read_timeout))
            .build();
        Self {
            agent: config.new_agent(),
            credentials,
            retry_delay: Duration::from_secs(1),
        }
    }

    /// Sends a `HEAD` request, and follows redirects up to the first response that `is_enough`.
    /// The status may be any but one that [`StatusError::may_pass`].
    pub fn head(&self, url: &str, is_enough: impl Fn(&Response) -> bool) -> Result<Response> {
        self.with_retries(|| {
            let response = self.send(Method::HEAD, url, &[], &is_enough)?;
            let refusal = StatusError(response.status());
            if refusal.may_pass() {
                bail!(refusal);
            }
            Ok(response)
        })
    }

    /// Redirects are followed here and not by ureq, which shows only the last response's headers.
    fn send(
        &self,
        method: Method,
        url: &str,
        headers: &[(&str, String)],
        is_enough: impl Fn(&Response) -> bool,
    ) -> Result<Response> {
        let mut url = Url::parse(url)?;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::builder().method(&method).uri(url.as_str());
            for (name, value) in headers {
                request = request.header(*name, value);
            }
            if let Some(Credentials { token, origins }) = &self.credentials
                && origins.contains(&url.origin())
            {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            let response = self.agent.run(request.body(())?)?;
            if !response.status().is_redirection() || is_enough(&response) {
                return Ok(response);
            }
            let location = header(&response, "Location");
            let location = location.and_then(|location| url.join(location).ok());
            url = location.context("the server redirects to no valid address")?;
        }
        bail!("the server redirects more than {MAX_REDIRECTS} times")
    }

    fn with_retries<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        for retry in 1..=MAX_RETRIES {
            match attempt() {
                Err(error) if may_pass(&error) => std::thread::sleep(self.retry_delay * retry),
                outcome => return outcome,
            }
        }
        attempt()
    }
}

/// The value of a header, if it is there and is ASCII.
pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Whether trying again may help. With no network it does not, and the user should hear at once.
fn may_pass(error: &anyhow::Error) -> bool {
    use std::io::ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
    let is_dropped = matches!(
        error.downcast_ref(),
        Some(ureq::Error::Io(cause))
            if matches!(cause.kind(), ConnectionAborted | ConnectionReset | UnexpectedEof)
    );
    is_dropped
        || error.is::<download::CutShort>()
        || error.downcast_ref().is_some_and(StatusError::may_pass)
}

/// An answer whose status is not a success.
#[derive(Debug)]
pub struct StatusError(pub StatusCode);

impl StatusError {
    /// Whether the server is only busy or failing.
    fn may_pass(&self) -> bool {
        self.0.is_server_error() || self.0 == StatusCode::TOO_MANY_REQUESTS
    }
}

impl fmt::Display for StatusError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server answered {}", self.0)?;
        if [StatusCode::FORBIDDEN, StatusCode::NOT_ACCEPTABLE].contains(&self.0) {
            write!(f, ", and may give the file only to a browser")?;
        }
        Ok(())
    }
}
