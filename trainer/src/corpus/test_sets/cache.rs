//! A test set's files: from sacreBLEU's folder, which is only read, or else from our own store.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::catalogue::Listing;
use crate::corpus::named::{Remote, Store, file_name};

pub struct TestSetCache {
    pub sacrebleu: Option<PathBuf>,
    pub store: Store,
}

impl TestSetCache {
    pub fn from_environment() -> Self {
        let home = || Some(dirs::home_dir()?.join(".sacrebleu"));
        Self {
            sacrebleu: std::env::var_os("SACREBLEU")
                .map(PathBuf::from)
                .or_else(home),
            store: Store::from_environment(),
        }
    }

    /// Whether `path` leads to a file in one of the folders that test sets are read from.
    pub fn holds(&self, path: &Path) -> bool {
        let folders = [&self.sacrebleu, &self.store.supplied, &self.store.cache];
        let mut folders = folders
            .into_iter()
            .flatten()
            .flat_map(|it| it.canonicalize());
        path.canonicalize()
            .is_ok_and(|path| folders.any(|it| path.starts_with(it)))
    }

    /// A file of the set as it is published, which is downloaded if it must be.
    pub fn original(&self, set: &Listing, (download, member): (usize, &str)) -> Result<PathBuf> {
        let [url, md5] = set.downloads[download];
        let unpacked = match member {
            "" => format!("{}.{}", flat_name(set), file_name(url)),
            _ => member.into(),
        };
        if let Some(path) = self.in_sacrebleu(set, &format!("raw/{unpacked}")) {
            return Ok(path);
        }
        let remote = Remote {
            url: url.into(),
            checksum: Some(md5),
        };
        // Several sets share one archive, and many archives one name.
        let folder = format!("test-sets/{md5}");
        if member.is_empty() {
            return self.store.file(&folder, remote);
        }
        let [path] = self.store.members(&folder, remote, [member])?;
        Ok(path)
    }

    /// The lines of one field, if sacreBLEU has written them out.
    pub fn plain(&self, set: &Listing, pair: &str, field: &str) -> Option<PathBuf> {
        let name = format!("{}.{pair}.{}", flat_name(set), field.replace(':', "-"));
        self.in_sacrebleu(set, &name)
    }

    fn in_sacrebleu(&self, set: &Listing, path: &str) -> Option<PathBuf> {
        Some(self.sacrebleu.as_ref()?.join(set.name).join(path)).filter(|path| path.is_file())
    }
}

fn flat_name(set: &Listing) -> String {
    set.name.replace('/', "_")
}
