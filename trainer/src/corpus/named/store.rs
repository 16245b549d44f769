//! Where a named corpus's files are found: in `BLEUPRINT_DATA`, in the cache, or upstream.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;

use super::download::Remote;
use crate::corpus::{CorpusFiles, ReadOptions};
use crate::files::replace_with;
use crate::net::{self, MAX_BYTES, too_large};

/// The two folders that corpora are kept in, each with a subfolder for each corpus.
pub struct Store {
    /// `BLEUPRINT_DATA`, which is searched first and never written.
    pub supplied: Option<PathBuf>,
    /// Where downloads are saved and archives unpacked.
    pub cache: Option<PathBuf>,
    pub is_offline: bool,
    /// Maps an upstream file to the one that is fetched. Tests point it at their own server.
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
            is_offline: net::is_offline(),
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
            let cached = self.cache_path(&path)?;
            crate::say!("Downloading {} to {}", remote.url, cached.display());
            (self.route)(remote.clone()).download(&cached)?;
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
            let save = |name: &str, bytes: &mut dyn Read| {
                if !members.contains(&name.trim_start_matches("./")) {
                    return Ok(());
                }
                let cached = self.cache_path(&path(name))?;
                replace_with(&cached, |file| copy_within_limit(bytes, file))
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

    /// Where the cache keeps `path`. Its folder is created.
    fn cache_path(&self, path: &str) -> Result<PathBuf> {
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

/// Opens a corpus that has one UTF-8 file for each language.
pub fn aligned(paths: [PathBuf; 2]) -> Result<CorpusFiles> {
    CorpusFiles::of_files(&paths, &ReadOptions::default())
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Calls `save` with the name and the bytes of each member.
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
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if entry.size() > MAX_BYTES {
            return Err(too_large()).context(name);
        }
        save(&name, &mut entry)?;
    }
    Ok(())
}

/// Copies a member of an archive, and counts its bytes, since a zip may understate them.
fn copy_within_limit(bytes: &mut dyn Read, file: &mut File) -> io::Result<()> {
    if io::copy(&mut bytes.take(MAX_BYTES + 1), file)? > MAX_BYTES {
        return Err(too_large());
    }
    Ok(())
}
