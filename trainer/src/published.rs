//! The files of a published model: in a folder, or on the Hugging Face Hub.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hf_hub::api::sync::{ApiBuilder, ApiError, ApiRepo};
use hf_hub::{Cache, Repo};

use crate::files::replace_with;

pub enum Published {
    Folder(PathBuf),
    Hub(Box<Hub>),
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
            "it is neither a folder nor a repository's name, such as google-t5/t5-small"
        );
        Ok(Self::Hub(Box::new(Hub::open(origin)?)))
    }

    /// What a model's card may call it: never a path.
    pub fn name(&self) -> String {
        match self {
            Self::Folder(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            Self::Hub(hub) => hub.repo.url(),
        }
    }

    /// Where the file is, once it has been downloaded if need be. `None` if there is no such file.
    pub fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(folder) => Ok(Some(folder.join(name)).filter(|path| path.exists())),
            Self::Hub(hub) => hub.file(name),
        }
    }
}

pub struct Hub {
    repo: Repo,
    api: ApiRepo,
    cache: Cache,
    token: Option<String>,
    is_offline: bool,
}

impl Hub {
    /// The client knows `HF_HOME` and `HF_ENDPOINT`. The other variables are its Python twin's.
    fn open(name: &str) -> Result<Self> {
        let set = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let is_on =
            |name| set(name).is_some_and(|value| !["0", "false"].contains(&&*value.to_lowercase()));
        let cache =
            set("HF_HUB_CACHE").map_or_else(Cache::from_env, |path| Cache::new(path.into()));
        let token = set("HF_TOKEN").or_else(|| Cache::from_env().token());
        let api = ApiBuilder::from_env()
            .with_cache_dir(cache.path().clone())
            .with_token(token.clone())
            .with_progress(io::stderr().is_terminal())
            .with_retries(3)
            .build()?;
        let repo = Repo::model(name.into());
        Ok(Self {
            api: api.repo(repo.clone()),
            repo,
            cache,
            token,
            is_offline: is_on("BLEUPRINT_OFFLINE") || is_on("HF_HUB_OFFLINE"),
        })
    }

    fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        if self.is_offline {
            let cached = self.cache.repo(self.repo.clone());
            ensure!(
                cached.get("config.json").is_some(),
                "it is no folder and not in the Hub's cache, and BLEUPRINT_OFFLINE or HF_HUB_OFFLINE forbids downloading"
            );
            return Ok(cached.get(name));
        }
        let fetched = match self.api.get(name) {
            Ok(path) => Ok(path),
            Err(ApiError::MissingHeader(_)) => self.fetch_from_mirror(name),
            Err(ApiError::RequestError(cause)) => match *cause {
                hub_ureq::Error::Status(404, _) => return Ok(None),
                hub_ureq::Error::Status(code @ (401 | 403), _) => bail!(
                    "it is no folder, and the Hub answered {code}. Check the name; a private or gated model needs HF_TOKEN"
                ),
                other => Err(anyhow!("{other}")),
            },
            Err(other) => Err(anyhow!("{other}")),
        };
        fetched.map(Some).with_context(|| {
            format!("try again, or download its files into a folder and import that: {name} did not arrive")
        })
    }

    /// The client learns a file's commit from a request for its first byte. A mirror that was made
    /// for the Python client tells it only in answer to `HEAD`.
    fn fetch_from_mirror(&self, name: &str) -> Result<PathBuf> {
        let call = |method| {
            let request = hub_ureq::request(method, &self.api.url(name));
            let authorise = |request: hub_ureq::Request, token| {
                request.set("Authorization", &format!("Bearer {token}"))
            };
            let request = self.token.iter().fold(request, authorise);
            request.call().map_err(|error| anyhow!("{error}"))
        };
        let head = call("HEAD")?;
        let commit = head.header("x-repo-commit");
        let commit = commit
            .filter(|commit| commit.len() == 40 && commit.chars().all(|c| c.is_ascii_hexdigit()));
        let commit = commit.context("the server names no commit")?;
        let folder = self
            .cache
            .path()
            .join(self.repo.folder_name())
            .join("snapshots")
            .join(commit);
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot write {}", folder.display()))?;

        crate::say!("Downloading {name}");
        let (path, mut body) = (folder.join(name), call("GET")?.into_reader());
        replace_with(&path, |file| io::copy(&mut body, file).map(drop))?;
        self.cache.repo(self.repo.clone()).create_ref(commit)?;
        Ok(path)
    }
}
