//! WMT's English–German news task: the training data of 2014, and OpenNMT's small sample.

use anyhow::Result;

use super::download::Remote;
use super::store::aligned;
use super::{Named, NamedSplit, Split, Store, in_order};

const TERMS: &str = "research, as WMT's data";

pub const TOY: Named = Named {
    name: "toy-ende",
    credit: "OpenNMT's toy sample of WMT English-German",
    terms: TERMS,
    open: open_toy,
};

pub const WMT14: Named = Named {
    name: "wmt14",
    credit: "WMT English-German: Common Crawl, Europarl v7 and News Commentary v11",
    terms: TERMS,
    open: open_wmt14,
};

/// An archive, its checksum, and what its members are called before `.de` and `.en`.
const TRAINING: [[&str; 3]; 3] = [
    [
        "https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz",
        "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
        "commoncrawl.de-en",
    ],
    [
        "https://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz",
        "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
        "training/europarl-v7.de-en",
    ],
    [
        "https://data.statmt.org/wmt16/translation-task/training-parallel-nc-v11.tgz",
        "cfe8ab047e05043476e498ee765c98e939c7b7d6d294e856344c84476b619d6a",
        "training-parallel-nc-v11/news-commentary-v11.de-en",
    ],
];
const TEST_2014: [&str; 2] = [
    "https://www.statmt.org/wmt14/test-filtered.tgz",
    "84c597844c1542e29c2aff23aaee4310",
];
const TEST_2017: [&str; 2] = [
    "https://data.statmt.org/wmt17/translation-task/test.tgz",
    "86a1724c276004aa25455ae2a04cef26",
];

fn open_wmt14(split: Split, languages: [&str; 2], store: &Store) -> Result<Option<NamedSplit>> {
    let [from, to] = in_order(WMT14.name, ["en", "de"], languages)?;
    let input = |[url, checksum]: [&'static str; 2], [source, target]: [String; 2]| {
        aligned(store.members(
            WMT14.name,
            Remote {
                url: url.into(),
                checksum: Some(checksum),
            },
            [&source, &target],
        )?)
    };
    let (name, archive, pair) = match split {
        Split::Train => {
            let inputs = TRAINING.iter().map(|[url, checksum, stem]| {
                input(
                    [url, checksum],
                    [from, to].map(|code| format!("{stem}.{code}")),
                )
            });
            return Ok(Some(NamedSplit::new(
                "WMT14 training",
                inputs.collect::<Result<_>>()?,
            )));
        }
        Split::Valid => ("newstest2017", TEST_2017, format!("{from}{to}")),
        Split::Test => ("newstest2014", TEST_2014, "deen".into()),
    };
    let members = [
        format!("test/{name}-{pair}-src.{from}.sgm"),
        format!("test/{name}-{pair}-ref.{to}.sgm"),
    ];
    Ok(Some(NamedSplit::new(name, vec![input(archive, members)?])))
}

fn open_toy(split: Split, languages: [&str; 2], store: &Store) -> Result<Option<NamedSplit>> {
    let stem = match split {
        Split::Train => "train",
        Split::Valid => "val",
        Split::Test => "test",
    };
    let [source, target] = in_order(TOY.name, ["src", "tgt"], languages)?
        .map(|side| format!("toy-ende/{side}-{stem}.txt"));
    // The copy in OpenNMT's repository has no test set.
    let has = |name: &str| store.local(&format!("toy-ende/{name}")).is_some();
    if split == Split::Test
        && has("src-train.txt")
        && !has("toy-ende.tar.gz")
        && !has("src-test.txt")
    {
        return Ok(None);
    }
    let archive = Remote {
        url: "https://s3.amazonaws.com/opennmt-trainingdata/toy-ende.tar.gz".into(),
        checksum: None,
    };
    let inputs = vec![aligned(store.members(
        TOY.name,
        archive,
        [&source, &target],
    )?)?];
    Ok(Some(NamedSplit::new(format!("toy-ende {stem}"), inputs)))
}
