//! The files of Firefox Translations' models: in a folder, or in Mozilla's registry.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use shared::import::{FirefoxFile, FirefoxFiles};
use shared::model_file::Direction;
use url::Url;

use crate::files::write_atomically;
use crate::net::{self, Client, Expected};

/// What the name of a model in the registry starts with.
pub const PREFIX: &str = "firefox:";
const REGISTRY: &str = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json";
/// Names a mirror of the registry.
const REGISTRY_VARIABLE: &str = "BLEUPRINT_FIREFOX_REGISTRY";
/// The architectures in order of preference. The first is what Firefox ships, where a pair has it.
const ARCHITECTURES: [&str; 3] = ["base-memory", "base", "tiny"];
/// The file that is written last, and so marks a folder of the cache as whole.
const METADATA: &str = "metadata.json";

/// Whether `folder` holds a model in Marian's binary format.
pub fn is_in(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .any(|it| FirefoxFile::named(&it.file_name().to_string_lossy()) == Some(FirefoxFile::Model))
}

/// Reads those of a model's files that are `wanted`.
pub fn read_folder(folder: &Path, with_shortlist: bool) -> Result<FirefoxFiles> {
    let is_wanted = |file| with_shortlist || file != FirefoxFile::Shortlist;
    let mut files = FirefoxFiles::default();
    for path in paths_in(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if FirefoxFile::named(&name).is_some_and(is_wanted) {
            let file = File::open(&path).with_context(|| format!("cannot open {name}"))?;
            files.add(&name, file)?;
        }
    }
    Ok(files)
}

/// The files in `folder` that may be a model's, in order of name.
pub fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if FirefoxFile::named(&entry.file_name().to_string_lossy()).is_some() {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

fn cache_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("bleuprint/firefox"))
}

/// The names of the models in the cache, sorted.
pub fn downloaded() -> Vec<String> {
    let folders = cache_folder().into_iter().flat_map(|it| it.read_dir());
    let whole = (folders.flatten().flatten()).filter(|it| it.path().join(METADATA).exists());
    let name = |folder: fs::DirEntry| folder.file_name().to_string_lossy().replace('.', ":");
    let mut names = Vec::from_iter(whole.map(|it| format!("{PREFIX}{}", name(it))));
    names.sort();
    names
}

/// The name and the direction of each pair in the registry.
pub fn offered() -> Result<Vec<(String, Direction)>> {
    ensure!(!net::is_offline(), "BLEUPRINT_OFFLINE forbids downloading");
    let registry = Registry::fetch(&Client::new(net::READ_TIMEOUT, None))?;
    let describe = |(pair, models): (&String, &Vec<RegistryModel>)| {
        let model = models.first()?;
        let direction = Direction::new(&model.source_language, &model.target_language, 0);
        Some((format!("{PREFIX}{pair}"), direction))
    };
    Ok(registry.models.iter().filter_map(describe).collect())
}

/// What follows the [`PREFIX`]: a pair such as `de-en`, and perhaps an architecture after a colon.
pub struct ModelName<'a> {
    pair: &'a str,
    architecture: Option<&'a str>,
}

impl<'a> ModelName<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (pair, architecture) = match text.split_once(':') {
            Some((pair, architecture)) => (pair, Some(architecture)),
            None => (text, None),
        };
        ensure!(
            pair.contains('-')
                && [pair]
                    .into_iter()
                    .chain(architecture)
                    .all(Direction::is_language_code),
            "one of Firefox's models is named as firefox:de-en, or as firefox:de-en:tiny"
        );
        Ok(Self { pair, architecture })
    }

    /// The folder of the model's files in the cache, once they have been downloaded if need be.
    pub fn folder(&self) -> Result<PathBuf> {
        let cache = cache_folder().context("there is no folder for downloads")?;
        let name = Vec::from_iter([self.pair].into_iter().chain(self.architecture)).join(".");
        let folder = cache.join(name);
        if !folder.join(METADATA).exists() {
            ensure!(
                !net::is_offline(),
                "BLEUPRINT_OFFLINE forbids downloading it: import a folder of its files"
            );
            self.download(&folder)?;
        }
        Ok(folder)
    }

    fn download(&self, folder: &Path) -> Result<()> {
        let client = Client::new(net::READ_TIMEOUT, None);
        let registry = Registry::fetch(&client)?;
        let model = self.choose(&registry)?;
        let base = Url::parse(&format!("{}/", registry.base_url.trim_end_matches('/')))?;

        // An earlier try may have left files of a model that the registry has since replaced.
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        for (name, file) in model.files.by_name() {
            let url = base.join(&file.path)?;
            crate::say!("Downloading {url}");
            let path = folder.join(name);
            client.download(url.as_str(), &Expected::default(), &path)?;
            file.check(&path)?;
        }
        let metadata = json!({
            "sourceLanguage": model.source_language,
            "targetLanguage": model.target_language,
        });
        write_atomically(&folder.join(METADATA), metadata.to_string().as_bytes())
    }

    /// Chooses among the pair's models, and prefers one that has been released.
    fn choose<'r>(&self, registry: &'r Registry) -> Result<&'r RegistryModel> {
        let spelt = |pair: &str| pair.replace('_', "-").to_lowercase();
        let mut pairs = registry.models.iter();
        let Some((_, models)) = pairs.find(|(pair, _)| spelt(pair) == spelt(self.pair)) else {
            bail!("{}", self.explain_absence(registry));
        };
        let is_wanted =
            |model: &&RegistryModel| self.architecture.is_none_or(|it| it == model.architecture);
        let rank = |model: &&RegistryModel| {
            let status = model.release_status.as_deref().unwrap_or_default();
            let position = ARCHITECTURES
                .iter()
                .position(|it| *it == model.architecture);
            (
                !status.starts_with("Release"),
                position.unwrap_or(usize::MAX),
            )
        };
        models
            .iter()
            .filter(is_wanted)
            .min_by_key(rank)
            .with_context(|| {
                let offered = Vec::from_iter(models.iter().map(|it| it.architecture.as_str()));
                format!(
                    "the registry has {} only as: {}",
                    self.pair,
                    offered.join(", ")
                )
            })
    }

    fn explain_absence(&self, registry: &Registry) -> String {
        let (from, to) = self.pair.split_once('-').unwrap_or_default();
        let legs = [format!("{from}-en"), format!("en-{to}")];
        if legs.iter().all(|leg| registry.models.contains_key(leg)) {
            let [first, second] = legs;
            return format!(
                "no model translates that directly. Go through English, with translate --model {PREFIX}{first} --then {PREFIX}{second}"
            );
        }
        let pairs = Vec::from_iter(registry.models.keys().map(String::as_str));
        format!(
            "the registry has no such pair. It has: {}",
            pairs.join(", ")
        )
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Registry {
    base_url: String,
    models: BTreeMap<String, Vec<RegistryModel>>,
}

impl Registry {
    fn fetch(client: &Client) -> Result<Self> {
        let url = std::env::var(REGISTRY_VARIABLE).unwrap_or_else(|_| REGISTRY.into());
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("models.json");
        client.download(&url, &Expected::default(), &path)?;
        serde_json::from_slice(&fs::read(path)?)
            .with_context(|| format!("{url} is not a registry of models"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RegistryModel {
    architecture: String,
    release_status: Option<String>,
    source_language: String,
    target_language: String,
    files: RemoteFiles,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RemoteFiles {
    model: RemoteFile,
    lexical_shortlist: Option<RemoteFile>,
    vocab: Option<RemoteFile>,
    src_vocab: Option<RemoteFile>,
    trg_vocab: Option<RemoteFile>,
}

impl RemoteFiles {
    /// Each with the name that it is kept under, which is never the registry's to choose.
    fn by_name(&self) -> impl Iterator<Item = (&str, &RemoteFile)> {
        let files = [
            ("model.bin.gz", Some(&self.model)),
            ("lex.bin.gz", self.lexical_shortlist.as_ref()),
            ("vocab.spm.gz", self.vocab.as_ref()),
            ("srcvocab.spm.gz", self.src_vocab.as_ref()),
            ("trgvocab.spm.gz", self.trg_vocab.as_ref()),
        ];
        files
            .into_iter()
            .filter_map(|(name, file)| Some((name, file?)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RemoteFile {
    path: String,
    /// A SHA-256. The registry has one for the weights only.
    uncompressed_hash: Option<String>,
}

impl RemoteFile {
    /// Checks a download against its gzip checksum, and against the registry's hash.
    fn check(&self, download: &Path) -> Result<()> {
        let bytes = FirefoxFile::unpack(&self.path, File::open(download)?)?;
        if let Some(hash) = &self.uncompressed_hash {
            ensure!(
                format!("{:x}", Sha256::digest(bytes)).eq_ignore_ascii_case(hash),
                "{} does not have the hash that the registry states",
                self.path
            );
        }
        Ok(())
    }
}
