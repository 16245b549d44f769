//! A model's repository on the Hugging Face Hub, or on a mirror of it. The environment variables
//! and the headers are those of the Hub's Python client, `huggingface_hub`.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ureq::http::StatusCode;
use url::Url;

use super::cache::{Commit, ModelCache, is_damaged};
use crate::net::{self, Checksum, Client, Credentials, Expected, Response, StatusError, header};

const HUB: &str = "https://huggingface.co";
/// The Hub sends this with its redirect to a large file, and the storage behind it does not.
const COMMIT_HEADER: &str = "X-Repo-Commit";

pub struct Repository {
    /// The repository's name, such as `google-t5/t5-small`.
    name: String,
    /// The server's address, with no slash at the end.
    endpoint: String,
    /// `None` if downloading is forbidden.
    client: Option<Client>,
    cache: ModelCache,
    /// The commit that every file is taken from: the cache's, or else the first file's. The cache's
    /// is never moved on, which would hide the files that it has from whoever works offline.
    commit: OnceCell<Commit>,
}

/// Whether `name` has the form of a repository's, and so is safe in a path and a URL.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(is_allowed)
    };
    name.split('/').count() <= 2 && name.split('/').all(is_part)
}

/// The repositories in the cache that have weights of a kind that can be imported, by name.
pub fn downloaded() -> Vec<String> {
    let is_importable = |name: &String| {
        let cache = ModelCache::new(&cache_root()?, name);
        let file = |name| cache.file(&cache.main_commit()?, name);
        file("model.safetensors").or_else(|| file("pytorch_model.bin"))?;
        let config = std::fs::read(file("config.json")?).ok()?;
        let config: serde_json::Value = serde_json::from_slice(&config).ok()?;
        Some(matches!(config["model_type"].as_str()?, "t5" | "marian"))
    };
    let mut names = cache_root().map_or_else(Vec::new, |root| ModelCache::repositories(&root));
    names.retain(|name| is_importable(name) == Some(true));
    names
}

impl Repository {
    pub fn open(name: &str) -> Result<Self> {
        let root = cache_root().context("there is no home folder for the Hub's cache: set HF_HOME");
        let cache = ModelCache::new(&root?, name);
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.into());
        let is_offline = net::is_offline() || net::is_switched_on("HF_HUB_OFFLINE");
        Ok(Self {
            name: name.into(),
            client: (!is_offline)
                .then(|| client(&endpoint, hub_home()))
                .transpose()?,
            endpoint: endpoint.trim_end_matches('/').into(),
            commit: cache.main_commit().map(OnceCell::from).unwrap_or_default(),
            cache,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's path in the cache. `None` if there is no such file.
    pub fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        let Some(client) = &self.client else {
            return self.file_offline(name);
        };
        if let Some(commit) = self.commit.get() {
            if let Some(path) = self.cache.file(commit, name).filter(|it| !is_damaged(it)) {
                return Ok(Some(path));
            }
            if self.cache.is_known_absent(commit, name) {
                return Ok(None);
            }
        }
        self.fetch(client, name)
    }

    fn file_offline(&self, name: &str) -> Result<Option<PathBuf>> {
        let cached = |name| self.cache.file(self.commit.get()?, name);
        ensure!(
            cached("config.json").is_some(),
            "it is no folder and not in the Hub's cache, and BLEUPRINT_OFFLINE or HF_HUB_OFFLINE forbids downloading"
        );
        let path = cached(name);
        ensure!(
            !path.as_deref().is_some_and(is_damaged),
            "the Hub's cache has a damaged {name}, and BLEUPRINT_OFFLINE or HF_HUB_OFFLINE forbids downloading"
        );
        Ok(path)
    }

    fn fetch(&self, client: &Client, name: &str) -> Result<Option<PathBuf>> {
        let advice = || {
            format!(
                "try again, or download its files into a folder and import that: {name} did not arrive"
            )
        };
        let url = self.url(name);
        let response = client
            .head(&url, |response| header(response, COMMIT_HEADER).is_some())
            .with_context(|| format!("cannot reach {url}"))
            .with_context(advice)?;
        let named_commit = header(&response, COMMIT_HEADER).and_then(Commit::parse);
        if !self.has_file(&response)? {
            if let Some(commit) = &named_commit {
                self.cache.mark_absent(commit, name);
            }
            return Ok(None);
        }
        let is_first_file = self.commit.get().is_none();
        let commit = self.commit.get().cloned().or(named_commit);
        let commit = commit.with_context(|| format!("{url} names no commit, as the Hub would"))?;
        let commit = self.commit.get_or_init(|| commit);

        let expected = expected(&response);
        let download = |path: &_| {
            crate::say!("Downloading {name}");
            client.download(&self.url(name), &expected, path)
        };
        let added = self
            .cache
            .add(commit, name, expected.checksum.as_ref(), download);
        let path = added.with_context(advice)?;
        if is_first_file {
            self.cache.set_main_commit(commit)?;
        }
        Ok(Some(path))
    }

    fn url(&self, file: &str) -> String {
        let revision = self.commit.get().map_or("main", Commit::as_str);
        format!("{}/{}/resolve/{revision}/{file}", self.endpoint, self.name)
    }

    /// Whether the answer to `HEAD` says that the file exists. Any other trouble is an error.
    fn has_file(&self, response: &Response) -> Result<bool> {
        let status = response.status();
        let code = header(response, "X-Error-Code");
        match status {
            _ if status.is_success() || status.is_redirection() => Ok(true),
            _ if code == Some("RevisionNotFound") && self.commit.get().is_some() => bail!(
                "the Hub no longer has the version that is in its cache: remove {}",
                self.cache.folder.display()
            ),
            // A repository that is missing shows at its first file.
            StatusCode::NOT_FOUND if self.commit.get().is_some() => Ok(false),
            StatusCode::NOT_FOUND if code == Some("EntryNotFound") => Ok(false),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => bail!(
                "it is no folder, and the Hub answered {}. Check the name; a private or gated model needs HF_TOKEN",
                status.as_u16()
            ),
            _ => bail!(StatusError(status)),
        }
    }
}

/// The size and hash in the answer to `HEAD`. A redirect has the file's in `X-Linked-` headers,
/// and its own in the usual ones.
fn expected(response: &Response) -> Expected {
    let own = |name| header(response, name).filter(|_| response.status().is_success());
    let size = header(response, "X-Linked-Size").or(own("Content-Length"));
    let etag = header(response, "X-Linked-ETag").or(own("ETag"));
    let hash = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"'));
    Expected {
        size: size.and_then(|size| size.parse().ok()),
        // The Hub gives no MD5. A tag of that length is some other server's, and may mean anything.
        checksum: hash.and_then(Checksum::parse).filter(|hash| !hash.is_md5()),
    }
}

fn client(endpoint: &str, home: Option<PathBuf>) -> Result<Client> {
    let endpoint = Url::parse(endpoint).context("HF_ENDPOINT is not an address")?;
    let saved_token = || {
        let path = path_variable("HF_TOKEN_PATH").or_else(|| Some(home?.join("token")))?;
        std::fs::read_to_string(path).ok()
    };
    let token = variable("HF_TOKEN")
        .or_else(saved_token)
        .unwrap_or_default();
    // A mirror may redirect to the Hub itself.
    let origins = vec![endpoint.origin(), Url::parse(HUB)?.origin()];
    let credentials = Credentials {
        token: token.trim().into(),
        origins,
    };
    let timeout = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    let timeout = timeout.map(|seconds: u32| Duration::from_secs(seconds.max(1).into()));
    Ok(Client::new(
        timeout.unwrap_or(net::READ_TIMEOUT),
        Some(credentials).filter(|it| !it.token.is_empty()),
    ))
}

fn cache_root() -> Option<PathBuf> {
    path_variable("HF_HUB_CACHE")
        .or_else(|| path_variable("HUGGINGFACE_HUB_CACHE"))
        .or_else(|| Some(hub_home()?.join("hub")))
}

/// The folder of the Hub's cache and token. It is below `~/.cache` on every system.
fn hub_home() -> Option<PathBuf> {
    path_variable("HF_HOME").or_else(|| {
        let caches = path_variable("XDG_CACHE_HOME");
        let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        Some(caches.join("huggingface"))
    })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A path in the environment, where a leading `~` is the home folder.
fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(std::env::var_os(name).filter(|value| !value.is_empty())?);
    match path.strip_prefix("~") {
        Ok(below_home) => Some(std::env::home_dir()?.join(below_home)),
        Err(_) => Some(path),
    }
}
