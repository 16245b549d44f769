//! Downloading a file: it gets its name only once it is whole and checked, and a download that was
//! cut off is resumed.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use same_file::Handle;
use ureq::http::{Method, StatusCode};

use super::{Checksum, Client, Response, StatusError, header};

/// The most that a download, or a member of an archive, may hold.
pub const MAX_BYTES: u64 = 4 << 30;

/// The error for what holds more than [`MAX_BYTES`].
pub fn too_large() -> io::Error {
    let limit = MAX_BYTES >> 30;
    io::Error::other(format!("it is larger than the limit of {limit} GiB"))
}

/// What is known of a file before it is downloaded.
#[derive(Default)]
pub struct Expected {
    pub size: Option<u64>,
    pub checksum: Option<Checksum>,
}

impl Client {
    /// Saves `url` as `path`, which does not exist yet. What has arrived waits in `PATH.part`.
    pub fn download(&self, url: &str, expected: &Expected, path: &Path) -> Result<()> {
        let cannot_write = || format!("cannot write {}", path.display());
        let Some(mut part) = PartialFile::lock(path).with_context(cannot_write)? else {
            return Ok(());
        };
        if let Err(error) = self.fetch_checked(url, expected, &mut part) {
            if part.len().is_ok_and(|length| length == 0) {
                part.remove();
            }
            return Err(error.context(format!("cannot download {url}")));
        }
        part.rename_to(path).with_context(cannot_write)
    }

    fn fetch_checked(&self, url: &str, expected: &Expected, part: &mut PartialFile) -> Result<()> {
        let has_earlier_bytes = part.len()? > 0;
        // An attempt that gets further than any before it does not use up a retry.
        let mut furthest = 0;
        self.with_retries(|| {
            loop {
                let outcome = self.fetch_rest(url, expected, part);
                let is_cut = outcome.as_ref().is_err_and(|error| error.is::<CutShort>());
                if !is_cut || part.len()? <= furthest {
                    return outcome;
                }
                furthest = part.len()?;
            }
        })?;
        let Some(checksum) = &expected.checksum else {
            return Ok(());
        };
        if checksum.matches(&mut part.file)? {
            return Ok(());
        }
        part.truncate(0)?;
        // What an earlier run left may be to blame, and not the server.
        if has_earlier_bytes {
            return self.fetch_checked(url, expected, part);
        }
        bail!(
            "what arrived does not have the checksum {}",
            checksum.as_str()
        )
    }

    /// Makes one request for what `part` lacks, and appends the answer.
    fn fetch_rest(&self, url: &str, expected: &Expected, part: &mut PartialFile) -> Result<()> {
        // Old and new bytes may be joined only if a changed file would be noticed: by the server,
        // which then sends everything (RFC 9110, 13.1.5), or else by the checksum.
        let validator = fs::read_to_string(&part.validator_path).ok();
        let mut headers = Vec::new();
        // The last byte is asked for again, so that the range exists even if all had arrived.
        let mut start = part.len()?.saturating_sub(1);
        if start > 0 && (validator.is_some() || expected.checksum.is_some()) {
            headers.push(("Range", format!("bytes={start}-")));
            headers.extend(validator.map(|validator| ("If-Range", validator)));
        } else {
            start = 0;
        }
        let response = self.send(Method::GET, url, &headers, |_| false)?;

        let stated_size = match response.status() {
            StatusCode::OK => {
                start = 0;
                response.body().content_length()
            }
            StatusCode::PARTIAL_CONTENT => size_in_content_range(&response, start)?,
            StatusCode::RANGE_NOT_SATISFIABLE if start > 0 => {
                part.truncate(0)?;
                return self.fetch_rest(url, expected, part);
            }
            status => bail!(StatusError(status)),
        };
        // A network's login page, or a block page, must not be kept as the file.
        ensure!(
            response.body().mime_type() != Some("text/html") || expected.checksum.is_some(),
            "the server sent a web page in its place"
        );
        if let (Some(stated), Some(due)) = (stated_size, expected.size) {
            ensure!(stated == due, "it has {stated} bytes where {due} are due");
        }
        let size = stated_size.or(expected.size);
        ensure!(size.unwrap_or(0) <= MAX_BYTES, too_large());

        part.truncate(start)?;
        if start == 0 {
            part.keep_validator(&response)?;
        }
        part.append(response, size)
    }
}

/// The whole file's size, if `Content-Range: bytes START-END/SIZE` gives it.
fn size_in_content_range(response: &Response, start: u64) -> Result<Option<u64>> {
    let rest = header(response, "Content-Range")
        .and_then(|range| range.strip_prefix(&format!("bytes {start}-")))
        .context("the server sent another part than was asked for")?;
    Ok(rest.split_once('/').and_then(|(_, size)| size.parse().ok()))
}

/// The bytes that have arrived so far, locked against other processes.
struct PartialFile {
    file: File,
    path: PathBuf,
    /// Holds the `ETag` or `Last-Modified` of those bytes.
    validator_path: PathBuf,
}

impl PartialFile {
    /// Waits for any other process that downloads `target`. `None` if that one has finished it.
    fn lock(target: &Path) -> io::Result<Option<Self>> {
        let path = target.with_added_extension("part");
        while !target.exists() {
            // Not for appending, as Windows could then not shorten it.
            let mut options = File::options();
            options.read(true).write(true).create(true).truncate(false);
            let file = options.open(&path)?;
            // A file system that has no locks gives another error.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                crate::say!("Waiting for another process that downloads it");
                file.lock()?;
            }
            // The other process may have renamed or removed the file since it was opened.
            if Handle::from_path(&path).ok() == Some(Handle::from_file(file.try_clone()?)?) {
                return Ok(Some(Self {
                    file,
                    path,
                    validator_path: target.with_added_extension("etag"),
                }));
            }
        }
        Ok(None)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.file.set_len(length)?;
        self.file.seek(SeekFrom::Start(length)).map(drop)
    }

    fn keep_validator(&self, response: &Response) -> io::Result<()> {
        let strong_etag = header(response, "ETag").filter(|tag| !tag.starts_with("W/"));
        match strong_etag.or(header(response, "Last-Modified")) {
            Some(validator) => fs::write(&self.validator_path, validator),
            None if self.validator_path.exists() => fs::remove_file(&self.validator_path),
            None => Ok(()),
        }
    }

    /// Appends the response's body, which should bring the file to `size`.
    fn append(&mut self, response: Response, size: Option<u64>) -> Result<()> {
        let mut length = self.len()?;
        let bar = progress_bar(size).with_position(length);
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 16];
        // Not `io::copy`, since a failed read is tried again and a failed write is not.
        loop {
            let count = body.read(&mut buffer).context(CutShort)?;
            if count == 0 {
                ensure!(size.is_none_or(|size| length == size), CutShort);
                return Ok(());
            }
            length += count as u64;
            if length > size.unwrap_or(MAX_BYTES) {
                self.truncate(0)?;
                ensure!(size.is_some(), too_large());
                bail!("the server sent more bytes than are due");
            }
            let written = self.file.write_all(&buffer[..count]);
            written.with_context(|| format!("cannot write {}", self.path.display()))?;
            bar.set_position(length);
        }
    }

    fn rename_to(self, target: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        let _ = fs::remove_file(&self.validator_path);
        fs::rename(&self.path, target)
    }

    fn remove(self) {
        let _ = fs::remove_file(&self.validator_path);
        let _ = fs::remove_file(&self.path);
    }
}

fn progress_bar(size: Option<u64>) -> ProgressBar {
    let template = match size {
        Some(_) => "{bar:16.blue} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        None => "{decimal_bytes}",
    };
    ProgressBar::new(size.unwrap_or(MAX_BYTES))
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// The connection ended or stalled before the whole file had arrived.
#[derive(Debug)]
pub(super) struct CutShort;

impl fmt::Display for CutShort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it was cut short")
    }
}
