//! Multi30k (Elliott et al. 2016): 29,000 image captions and their translations.

use anyhow::{Result, bail};

use super::download::Remote;
use super::store::aligned;
use super::{MULTI30K, Named, NamedSplit, Split, Store};

pub const CORPUS: Named = Named {
    name: MULTI30K,
    credit: "Multi30k, task 1 (Elliott et al. 2016)",
    terms: "non-commercial research and education",
    open,
};

const UPSTREAM: &str = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw";
const LANGUAGES: [&str; 4] = ["de", "en", "fr", "cs"];

/// Each file and its SHA-256. The Czech ones are fixed only by the commit in their address.
const CHECKSUMS: [(&str, &str); 9] = [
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

fn open(split: Split, languages: [&str; 2], store: &Store) -> Result<Option<NamedSplit>> {
    if let Some(other) = languages.iter().find(|code| !LANGUAGES.contains(code)) {
        bail!("Multi30k is in {}, not in {other}", LANGUAGES.join(", "));
    }
    let stem = match split {
        Split::Train => "train",
        Split::Valid => "val",
        Split::Test => "test_2016_flickr",
    };
    let file = |language: &str| {
        let name = format!("{stem}.{language}.gz");
        let checksum = CHECKSUMS
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, sum)| *sum);
        store.file(
            "multi30k/raw",
            Remote {
                url: format!("{UPSTREAM}/{name}"),
                checksum,
            },
        )
    };
    let inputs = vec![aligned([file(languages[0])?, file(languages[1])?])?];
    Ok(Some(NamedSplit::new(format!("Multi30k {stem}"), inputs)))
}
