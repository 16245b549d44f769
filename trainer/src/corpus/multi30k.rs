//! Multi30k (Elliott et al. 2016): 29,000 image captions and their translations.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::download::download;
use super::{Set, Split, read_pairs};

pub const CREDIT: &str = "Multi30k, task 1 (Elliott et al. 2016)";
pub const TERMS: &str = "non-commercial research and education";

const UPSTREAM: &str = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw";
/// Below `BLEUPRINT_DATA`, and below the cache.
const FOLDER: &str = "multi30k/raw";

/// Each file and its SHA-256.
const FILES: [(&str, &str); 9] = [
    (
        "train.de.gz",
        "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    ),
    (
        "train.en.gz",
        "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    ),
    (
        "train.fr.gz",
        "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    ),
    (
        "val.de.gz",
        "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    ),
    (
        "val.en.gz",
        "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    ),
    (
        "val.fr.gz",
        "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
    ),
    (
        "test_2016_flickr.de.gz",
        "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    ),
    (
        "test_2016_flickr.en.gz",
        "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    ),
    (
        "test_2016_flickr.fr.gz",
        "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
    ),
];

/// The corpus is not on this machine and could not be fetched.
#[derive(Debug)]
pub struct Unavailable;

impl std::fmt::Display for Unavailable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Multi30k cannot be had. To supply it, put train, val and test_2016_flickr (.de.gz, .en.gz) from {UPSTREAM}/NAME \
             in DIR/{FOLDER}, and set BLEUPRINT_DATA=DIR. The cause"
        )
    }
}

pub fn load(split: Split, languages: [&str; 2]) -> Result<Set> {
    let stem = match split {
        Split::Train => "train",
        Split::Valid => "val",
        Split::Test => "test_2016_flickr",
    };
    let entry = |language: &str| {
        let found = FILES
            .iter()
            .find(|(name, _)| *name == format!("{stem}.{language}.gz"));
        found.with_context(|| format!("Multi30k is in de, en and fr, not in {language}"))
    };
    let entries = [entry(languages[0])?, entry(languages[1])?];
    let paths: Result<Vec<PathBuf>> = entries
        .iter()
        .map(|(name, sha256)| find(name, sha256))
        .collect();
    Ok(Set {
        name: format!("Multi30k {stem}"),
        pairs: read_pairs(&paths.context(Unavailable)?, languages)?,
    })
}

/// Looks in `BLEUPRINT_DATA`, then in the cache, and downloads to the cache if it must.
fn find(name: &str, sha256: &str) -> Result<PathBuf> {
    let supplied =
        std::env::var_os("BLEUPRINT_DATA").map(|root| PathBuf::from(root).join(FOLDER).join(name));
    if let Some(path) = supplied.filter(|path| path.is_file()) {
        return Ok(path);
    }
    let cached = dirs::cache_dir()
        .context("there is no cache folder to download to")?
        .join("bleuprint/data")
        .join(FOLDER)
        .join(name);
    if !cached.is_file() {
        if std::env::var_os("BLEUPRINT_OFFLINE")
            .is_some_and(|value| !value.is_empty() && value != "0")
        {
            bail!("BLEUPRINT_OFFLINE forbids downloading {name}");
        }
        crate::say!("Downloading {name} to {}", cached.display());
        download(&format!("{UPSTREAM}/{name}"), sha256, &cached)?;
    }
    Ok(cached)
}
