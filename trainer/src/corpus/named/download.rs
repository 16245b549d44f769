//! Fetching a file, and taking up a download that was cut off.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::Digest;
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::TlsConfig;

/// The most that a download, or a member of an archive, may hold.
pub const MAX_BYTES: u64 = 4 << 30;
/// A response is dropped after this long, and the rest asked for anew, so that a stall ends.
const LONGEST_RESPONSE: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// In hexadecimal: the SHA-256, or the MD5 where only that is published.
    pub checksum: Option<&'static str>,
}

/// Saves `remote` as `path`, only if it arrives whole. What has arrived waits in `PATH.part`.
pub fn download(remote: &Remote, path: &Path) -> Result<()> {
    let (part, version) = (
        path.with_added_extension("part"),
        path.with_added_extension("etag"),
    );
    let options = File::options().read(true).append(true).create(true).clone();
    let mut file = options
        .open(&part)
        .with_context(|| format!("cannot write {}", part.display()))?;
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        bail!("another process is downloading {}", remote.url);
    }
    let agent = agent();
    loop {
        let before = file.metadata()?.len();
        match fetch_rest(&agent, &remote.url, &mut file, &version) {
            Ok(()) => break,
            Err(_) if file.metadata()?.len() > before && file.metadata()?.len() <= MAX_BYTES => {}
            Err(error) => return Err(error.context(format!("cannot download {}", remote.url))),
        }
    }
    let _ = fs::remove_file(&version);
    if let Some(due) = remote.checksum {
        let found = if due.len() == 32 {
            digest::<md5::Md5>(&mut file)
        } else {
            digest::<sha2::Sha256>(&mut file)
        }?;
        if found != due {
            fs::remove_file(&part)?;
            bail!("{} has the checksum {found} where {due} is due", remote.url);
        }
    }
    file.sync_all()?;
    fs::rename(&part, path).with_context(|| format!("cannot write {}", path.display()))
}

fn agent() -> Agent {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which a public file does not need"
    )]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    Agent::config_builder()
        .tls_config(
            TlsConfig::builder()
                .unversioned_rustls_crypto_provider(cryptography)
                .build(),
        )
        .timeout_resolve(Some(Duration::from_secs(10)))
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(LONGEST_RESPONSE))
        .build()
        .new_agent()
}

/// Appends what `file` lacks. The file `version` holds the validator of what it has; if upstream
/// has changed since, the server sends everything (RFC 9110, 13.1.5).
fn fetch_rest(agent: &Agent, url: &str, file: &mut File, version: &Path) -> Result<()> {
    let have = file.metadata()?.len();
    let mut request = agent.get(url);
    if let Some(validator) = fs::read_to_string(version).ok().filter(|_| have > 0) {
        // The last byte again, so that the range exists even if all had arrived.
        request = request
            .header("Range", format!("bytes={}-", have - 1))
            .header("If-Range", validator);
    }
    let response = request.call()?;
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let start = if response.status() == StatusCode::PARTIAL_CONTENT {
        have.saturating_sub(1)
    } else {
        0
    };
    let is_as_asked =
        header("Content-Range").is_none_or(|range| range.starts_with(&format!("bytes {start}-")));
    ensure!(
        is_as_asked,
        "the server sent another part than was asked for"
    );
    let size = start + response.body().content_length().unwrap_or(0);
    let too_large = || format!("it is larger than the limit of {} GiB", MAX_BYTES >> 30);
    ensure!(size <= MAX_BYTES, too_large());

    file.set_len(start)?;
    match header("ETag")
        .filter(|tag| !tag.starts_with("W/"))
        .or(header("Last-Modified"))
    {
        Some(validator) => fs::write(version, validator)?,
        None => drop(fs::remove_file(version)),
    }
    let style = ProgressStyle::with_template("{bar:16.blue} {bytes} of {total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(size)
        .with_style(style)
        .with_position(start);
    let mut body = bar
        .wrap_read(response.into_body().into_reader())
        .take(MAX_BYTES + 1 - start);
    io::copy(&mut body, file)?;
    ensure!(body.limit() > 0, too_large());
    Ok(())
}

fn digest<Hash: Digest + io::Write>(file: &mut File) -> Result<String> {
    let mut hash = Hash::new();
    file.rewind()?;
    io::copy(file, &mut hash)?;
    Ok(hash
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}
