//! One repository in the Hugging Face Hub's cache, laid out as the Python client has it, so that
//! each of the two uses what the other has downloaded.
//!
//! ```text
//! models--OWNER--NAME/
//!   refs/main               the name of a commit
//!   blobs/HASH              the contents of a file
//!   snapshots/COMMIT/FILE   a symbolic link to a blob, or the contents themselves
//!   .no_exist/COMMIT/FILE   an empty mark that the commit has no such file
//! ```

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files::write_atomically;
use crate::net::Checksum;

/// The name of a Git commit. It is 40 hexadecimal digits, and so is safe in a path and a URL.
#[derive(Clone)]
pub struct Commit(String);

impl Commit {
    pub fn parse(text: &str) -> Option<Self> {
        let is_name = text.len() == 40 && text.chars().all(|digit| digit.is_ascii_hexdigit());
        is_name.then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub struct ModelCache {
    pub folder: PathBuf,
}

impl ModelCache {
    pub fn new(root: &Path, repository: &str) -> Self {
        Self {
            folder: root.join(format!("models--{}", repository.replace('/', "--"))),
        }
    }

    /// The names of the repositories below `root`, sorted.
    pub fn repositories(root: &Path) -> Vec<String> {
        let folders = root.read_dir().into_iter().flatten().flatten();
        let name = |folder: fs::DirEntry| {
            let folder = folder.file_name().into_string().ok()?;
            Some(folder.strip_prefix("models--")?.replace("--", "/"))
        };
        let mut names = Vec::from_iter(folders.filter_map(name));
        names.sort();
        names
    }

    /// The commit that the branch `main` was at when it was first downloaded.
    pub fn main_commit(&self) -> Option<Commit> {
        Commit::parse(fs::read_to_string(self.main_ref()).ok()?.trim())
    }

    pub fn set_main_commit(&self, commit: &Commit) -> Result<()> {
        let path = self.main_ref();
        create_folder_of(&path)?;
        write_atomically(&path, commit.as_str().as_bytes())
    }

    fn main_ref(&self) -> PathBuf {
        self.folder.join("refs").join("main")
    }

    fn snapshot_path(&self, commit: &Commit, name: &str) -> PathBuf {
        self.folder.join("snapshots").join(&commit.0).join(name)
    }

    fn absence_mark(&self, commit: &Commit, name: &str) -> PathBuf {
        self.folder.join(".no_exist").join(&commit.0).join(name)
    }

    pub fn file(&self, commit: &Commit, name: &str) -> Option<PathBuf> {
        Some(self.snapshot_path(commit, name)).filter(|path| path.is_file())
    }

    pub fn is_known_absent(&self, commit: &Commit, name: &str) -> bool {
        self.absence_mark(commit, name).exists()
    }

    /// The mark only saves a request, so a cache that is read-only does without it.
    pub fn mark_absent(&self, commit: &Commit, name: &str) {
        let mark = self.absence_mark(commit, name);
        if create_folder_of(&mark).is_ok() {
            let _ = File::create(mark);
        }
    }

    /// Adds a file to a commit. If its contents are not here yet, `download` is given their path.
    pub fn add(
        &self,
        commit: &Commit,
        name: &str,
        hash: Option<&Checksum>,
        download: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let path = self.snapshot_path(commit, name);
        create_folder_of(&path)?;
        // A link that is left from a deleted blob would be in the way.
        if !path.exists() {
            let _ = fs::remove_file(&path);
        }
        let Some(hash) = hash else {
            download(&path)?;
            return Ok(path);
        };
        let blob = self.folder.join("blobs").join(hash.as_str());
        create_folder_of(&blob)?;
        if is_damaged(&blob) {
            crate::say!("warning: the cache's copy of {name} is damaged");
            fs::remove_file(&blob).with_context(|| format!("cannot remove {}", blob.display()))?;
        }
        if !blob.exists() {
            download(&blob)?;
        }
        // Another process may have made the link meanwhile.
        link(&blob, &path)
            .or_else(|error| if path.is_file() { Ok(()) } else { Err(error) })
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// Whether `path` is, or links to, a blob of weights that does not have the hash in its name. Only
/// large files are named by SHA-256. The small ones are not checked, as people edit them.
pub fn is_damaged(path: &Path) -> bool {
    let check = || {
        let blob = path.read_link().unwrap_or_else(|_| path.to_owned());
        let hash = Checksum::parse(blob.file_name()?.to_str()?).filter(Checksum::is_sha256)?;
        hash.matches(&mut File::open(path).ok()?).ok()
    };
    check() == Some(false)
}

/// Makes `path`, in a snapshot, stand for `blob`. Windows allows few users symbolic links.
fn link(blob: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if let Some(name) = blob.file_name()
        && std::os::unix::fs::symlink(Path::new("../../blobs").join(name), path).is_ok()
    {
        return Ok(());
    }
    match fs::hard_link(blob, path) {
        // A file system with no links at all.
        Err(_) if !path.exists() => fs::rename(blob, path),
        linked => linked,
    }
}

fn create_folder_of(path: &Path) -> Result<()> {
    let folder = path.parent().expect("it is in the cache");
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}
