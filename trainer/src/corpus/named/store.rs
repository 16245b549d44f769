//! Where a named corpus's files are found: in `BLEUPRINT_DATA`, in the cache, or upstream.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;

use super::download::{MAX_BYTES, Remote, download};
use crate::corpus::{Input, Languages};
use crate::files::replace_with;
use crate::text_file::Encoding;

pub struct Store {
    pub supplied: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub is_offline: bool,
    /// What is really fetched in place of an upstream file, which tests change.
    pub route: Box<dyn Fn(Remote) -> Remote>,
}

/// A corpus is not on this machine and could not be fetched.
#[derive(Debug)]
pub struct Unavailable {
    url: String,
    path: String,
}

impl std::fmt::Display for Unavailable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { url, path } = self;
        write!(
            f,
            "the corpus cannot be had. To supply it, save {url} as DIR/{path}, likewise its other files, and set BLEUPRINT_DATA=DIR. The cause"
        )
    }
}

impl Store {
    pub fn from_environment() -> Self {
        Self {
            supplied: std::env::var_os("BLEUPRINT_DATA").map(PathBuf::from),
            cache: dirs::cache_dir().map(|cache| cache.join("bleuprint/data")),
            is_offline: std::env::var_os("BLEUPRINT_OFFLINE")
                .is_some_and(|value| !value.is_empty() && value != "0"),
            route: Box::new(|remote| remote),
        }
    }

    /// The file, if it is on this machine.
    pub fn local(&self, path: &str) -> Option<PathBuf> {
        let roots = self.supplied.iter().chain(&self.cache);
        roots
            .map(|root| root.join(path))
            .find(|path| path.is_file())
    }

    /// The file in `folder` that has the name of `remote`, which is downloaded if it must be.
    pub fn file(&self, folder: &str, remote: Remote) -> Result<PathBuf> {
        let path = format!("{folder}/{}", file_name(&remote.url));
        if let Some(found) = self.local(&path) {
            return Ok(found);
        }
        let fetch = || {
            ensure!(!self.is_offline, "BLEUPRINT_OFFLINE forbids downloading");
            let cached = self.place(&path)?;
            crate::say!("Downloading {} to {}", remote.url, cached.display());
            download(&(self.route)(remote.clone()), &cached)?;
            Ok(cached)
        };
        fetch().with_context(|| Unavailable {
            url: remote.url.clone(),
            path: path.clone(),
        })
    }

    /// The files in `folder` that have the names of these members of a `.zip` or a gzipped tar
    /// archive. Nothing else is unpacked, and never to a path that the archive chooses.
    pub fn members<const N: usize>(
        &self,
        folder: &str,
        archive: Remote,
        members: [&str; N],
    ) -> Result<[PathBuf; N]> {
        let path = |member: &str| format!("{folder}/{}", file_name(member));
        let missing = || {
            members
                .into_iter()
                .find(|member| self.local(&path(member)).is_none())
        };
        if missing().is_some() {
            let archive = self.file(folder, archive)?;
            let save = |name: &str, bytes: &mut dyn Read| match members
                .contains(&name.trim_start_matches("./"))
            {
                true => replace_with(&self.place(&path(name))?, |file| {
                    copy_within_limit(bytes, file)
                }),
                false => Ok(()),
            };
            unpack(&archive, save).with_context(|| {
                format!(
                    "cannot unpack {}; if it is damaged, delete it and try again",
                    archive.display()
                )
            })?;
            if let Some(member) = missing() {
                bail!("{} does not hold {member}", archive.display());
            }
        }
        Ok(members.map(|member| self.local(&path(member)).expect("it was just seen")))
    }

    /// Where the cache keeps `path`.
    fn place(&self, path: &str) -> Result<PathBuf> {
        let path = self
            .cache
            .as_ref()
            .context("there is no cache folder")?
            .join(path);
        let folder = path.parent().expect("it is in the cache");
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(path)
    }
}

/// A file for each language, in UTF-8.
pub fn aligned(paths: [PathBuf; 2]) -> Result<Input> {
    Input::open(&paths, Encoding::default(), &Languages::default())
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn unpack(archive: &Path, save: impl Fn(&str, &mut dyn Read) -> Result<()>) -> Result<()> {
    let file = File::open(archive)?;
    if archive
        .extension()
        .is_some_and(|extension| extension == "zip")
    {
        let mut zip = zip::ZipArchive::new(file)?;
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index)?;
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            save(&name, &mut entry)?;
        }
        return Ok(());
    }
    for entry in tar::Archive::new(MultiGzDecoder::new(file)).entries()? {
        let mut entry = entry?;
        let (name, size) = (
            String::from_utf8_lossy(&entry.path_bytes()).into_owned(),
            entry.size(),
        );
        ensure!(
            size <= MAX_BYTES,
            "{name} is larger than the limit of {} GiB",
            MAX_BYTES >> 30
        );
        save(&name, &mut entry)?;
    }
    Ok(())
}

/// A zip may understate the size of a member.
fn copy_within_limit(bytes: &mut dyn Read, file: &mut File) -> io::Result<()> {
    if io::copy(&mut bytes.take(MAX_BYTES + 1), file)? > MAX_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} GiB",
            MAX_BYTES >> 30
        )));
    }
    Ok(())
}
