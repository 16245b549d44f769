//! The files of a published model: in a folder, or on the Hugging Face Hub.

mod cache;
pub mod firefox;
mod hub;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use hub::Repository;

pub enum Published {
    Folder(PathBuf),
    Hub(Box<Repository>),
}

impl Published {
    pub fn open(origin: &str) -> Result<Self> {
        if Path::new(origin).is_dir() {
            return Ok(Self::Folder(Path::new(origin).canonicalize()?));
        }
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        ensure!(
            origin.split('/').count() <= 2 && origin.split('/').all(is_name),
            "it is neither a folder nor a repository's name, such as google-t5/t5-small or firefox:de-en"
        );
        Ok(Self::Hub(Box::new(Repository::open(origin)?)))
    }

    /// What a model's card may call it: never a path.
    pub fn name(&self) -> String {
        match self {
            Self::Folder(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            Self::Hub(repository) => repository.name().into(),
        }
    }

    /// Where the file is, once it has been downloaded if need be. `None` if there is no such file.
    pub fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(folder) => Ok(Some(folder.join(name)).filter(|path| path.exists())),
            Self::Hub(repository) => repository.file(name),
        }
    }
}
