//! The named corpora, downloaded from a server on loopback.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use tempfile::TempDir;

use super::*;
use crate::corpus::TextPair;
use crate::net::test_server::{Reply, Server};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// An archive in which each member holds one sentence: its own name.
fn tgz(members: &[impl AsRef<str>]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for name in members.iter().map(AsRef::as_ref) {
        let text = if name.ends_with(".sgm") {
            format!("<srcset><seg id=1>{name}</seg></srcset>")
        } else {
            name.into()
        };
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    gzip(&archive.into_inner().unwrap())
}

/// The file that the real address ends in, small but laid out as the real one.
fn upstream(name: &str) -> Vec<u8> {
    let both =
        |stem: &str| tgz(&["cs-en.cs", "de-en.de", "de-en.en"].map(|end| format!("{stem}.{end}")));
    match name {
        "training-parallel-commoncrawl.tgz" => both("commoncrawl"),
        "training-parallel-europarl-v7.tgz" => both("training/europarl-v7"),
        "training-parallel-nc-v11.tgz" => both("training-parallel-nc-v11/news-commentary-v11"),
        "test-filtered.tgz" => tgz(&["src.de", "src.en", "ref.de", "ref.en"]
            .map(|end| format!("test/newstest2014-deen-{end}.sgm"))),
        "test.tgz" => tgz(
            &["deen-src.de", "deen-ref.en", "ende-src.en", "ende-ref.de"]
                .map(|end| format!("test/newstest2017-{end}.sgm")),
        ),
        "toy-ende.tar.gz" => tgz(&[
            "src-train",
            "src-val",
            "src-test",
            "tgt-train",
            "tgt-val",
            "tgt-test",
        ]
        .map(|name| format!("toy-ende/{name}.txt"))),
        "deu-eng.zip" => {
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file("deu.txt", zip::write::SimpleFileOptions::default())
                .unwrap();
            for number in 0..2000 {
                writeln!(
                    zip,
                    "\"English {}\tDeutsch {number}\tCC-BY 2.0 (France)",
                    number / 2
                )
                .unwrap();
            }
            zip.finish().unwrap().into_inner()
        }
        "fra-eng.zip" => b"<html>Moved</html>".to_vec(),
        _ => gzip(name.as_bytes()),
    }
}

fn store(cache: &TempDir) -> Store {
    let server = Server::start(|request| {
        let name = request.path.rsplit('/').next().unwrap();
        Reply::new(200, upstream(name))
    });
    Store {
        supplied: None,
        cache: Some(cache.path().into()),
        is_offline: false,
        route: Box::new(move |remote| Remote {
            url: remote.url.replacen("https:/", &server.url, 1),
            checksum: None,
        }),
    }
}

fn pairs(store: &Store, corpus: &str, split: Split, languages: [&str; 2]) -> Result<Vec<TextPair>> {
    let part = (find(corpus)?.open)(split, languages, store)?.unwrap();
    Ok(part
        .inputs
        .iter()
        .flat_map(|input| input.pairs().unwrap())
        .collect())
}

#[test]
fn each_corpus_is_fetched_once_and_read_in_the_right_direction() {
    let cache = TempDir::new().unwrap();
    let mut store = store(&cache);
    let news = "training-parallel-nc-v11/news-commentary-v11.de-en";
    let news = ["en", "de"].map(|code| format!("{news}.{code}"));
    for is_offline in [false, true] {
        store.is_offline = is_offline;
        for (corpus, split, languages, due) in [
            (
                "multi30k",
                Split::Valid,
                ["cs", "fr"],
                &[["val.cs.gz", "val.fr.gz"]][..],
            ),
            (
                "toy-ende",
                Split::Train,
                ["de", "en"],
                &[["toy-ende/tgt-train.txt", "toy-ende/src-train.txt"]],
            ),
            (
                "toy-ende",
                Split::Test,
                ["en", "de"],
                &[["toy-ende/src-test.txt", "toy-ende/tgt-test.txt"]],
            ),
            (
                "wmt14",
                Split::Train,
                ["en", "de"],
                &[
                    ["commoncrawl.de-en.en", "commoncrawl.de-en.de"],
                    [
                        "training/europarl-v7.de-en.en",
                        "training/europarl-v7.de-en.de",
                    ],
                    [&news[0], &news[1]],
                ],
            ),
            (
                "wmt14",
                Split::Valid,
                ["en", "de"],
                &[[
                    "test/newstest2017-ende-src.en.sgm",
                    "test/newstest2017-ende-ref.de.sgm",
                ]],
            ),
            (
                "wmt14",
                Split::Test,
                ["de", "en"],
                &[[
                    "test/newstest2014-deen-src.de.sgm",
                    "test/newstest2014-deen-ref.en.sgm",
                ]],
            ),
        ] {
            assert_eq!(pairs(&store, corpus, split, languages).unwrap(), due);
        }
    }
    assert!(!cache.path().join("wmt14/commoncrawl.cs-en.cs").exists());
    assert!(
        pairs(&store, "tatoeba", Split::Train, ["de", "en"])
            .unwrap_err()
            .is::<Unavailable>()
    );
}

#[test]
fn tatoeba_is_split_by_its_english_sentences() {
    let cache = TempDir::new().unwrap();
    let store = store(&cache);
    let splits = [Split::Train, Split::Valid, Split::Test]
        .map(|split| pairs(&store, "tatoeba", split, ["de", "en"]).unwrap());
    assert!(
        splits
            .iter()
            .flatten()
            .all(|[german, english]| german.starts_with("Deutsch")
                && english.starts_with("\"English"))
    );
    let sentences = splits.map(|pairs| {
        HashSet::<String>::from_iter(pairs.into_iter().map(|[_, english]| english)).len()
    });
    assert!(
        sentences.iter().sum::<usize>() == 1000 && sentences[0] > 950,
        "{sentences:?}"
    );

    let error = pairs(&store, "tatoeba", Split::Train, ["en", "fr"]).unwrap_err();
    assert!(
        error.to_string().contains("delete it and try again"),
        "{error}"
    );
}
