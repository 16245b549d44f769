//! Downloads, from a server on loopback.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use flate2::write::GzEncoder;
use tempfile::TempDir;

use super::download::{Remote, download};
use super::*;
use crate::corpus::TextPair;

/// The SHA-256 and MD5 of "abc", from FIPS 180-2 and RFC 1321.
const ABC: [&str; 2] = [
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    "900150983cd24fb0d6963f7d28e17f72",
];

/// Answers each request, given in lower case, and returns the server's address.
fn serve(mut answer: impl FnMut(&str) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
            stream.write_all(&answer(&request.to_lowercase())).unwrap();
        }
    });
    address
}

fn response(status_and_headers: &str, length: usize, body: &[u8]) -> Vec<u8> {
    [
        format!(
            "HTTP/1.1 {status_and_headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
        )
        .as_bytes(),
        body,
    ]
    .concat()
}

/// Tries `attempts` times to download a file, from a server that gives `responses` in turn.
/// Returns the last outcome, and the requests.
fn fetch(
    checksum: Option<&'static str>,
    attempts: usize,
    responses: &[(&str, usize, &str)],
) -> (Result<String>, Vec<String>) {
    let mut responses = Vec::from_iter(
        responses
            .iter()
            .map(|(head, length, body)| response(head, *length, body.as_bytes())),
    )
    .into_iter();
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&requests);
    let url = serve(move |request| {
        seen.lock().unwrap().push(request.to_owned());
        responses.next().unwrap_or(response("503 Busy", 0, b""))
    });
    let folder = TempDir::new().unwrap();
    let (remote, path) = (Remote { url, checksum }, folder.path().join("file.gz"));
    let outcome = (0..attempts)
        .map(|_| download(&remote, &path))
        .reduce(|_, last| last)
        .unwrap();
    assert_eq!(outcome.is_ok(), path.exists());
    let requests = requests.lock().unwrap().clone();
    (
        outcome.map(|()| std::fs::read_to_string(path).unwrap()),
        requests,
    )
}

#[test]
fn a_download_must_be_whole_and_have_its_checksum() {
    for checksum in ABC {
        assert_eq!(
            fetch(Some(checksum), 1, &[("200 OK", 3, "abc")]).0.unwrap(),
            "abc"
        );
        let error = fetch(Some(checksum), 1, &[("200 OK", 3, "abd")])
            .0
            .unwrap_err();
        assert!(error.to_string().contains("has the checksum"));
    }
    for (answer, named) in [
        (("200 OK", 3, "ab"), "cannot download"),
        (("404 Not Found", 0, ""), "404"),
        (("200 OK", 5 << 30, ""), "limit of 4 GiB"),
    ] {
        let error = format!("{:#}", fetch(None, 1, &[answer]).0.unwrap_err());
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn a_download_that_was_cut_off_goes_on_unless_the_file_has_changed() {
    let (cut, refused) = (("200 OK\r\nETag: \"v1\"", 3, "ab"), ("503 Busy", 0, ""));
    let rest = ("206 Partial Content\r\nContent-Range: bytes 1-2/3", 2, "bc");
    for (attempts, responses) in [(1, &[cut, rest][..]), (2, &[cut, refused, rest])] {
        let (saved, requests) = fetch(Some(ABC[0]), attempts, responses);
        assert_eq!(saved.unwrap(), "abc");
        let last = requests.last().unwrap();
        assert!(
            last.contains("range: bytes=1-") && last.contains("if-range: \"v1\""),
            "{last}"
        );
    }
    assert_eq!(
        fetch(None, 1, &[cut, ("200 OK", 3, "xyz")]).0.unwrap(),
        "xyz"
    );
}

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
    let server = serve(|request| {
        let path = request.split(' ').nth(1).unwrap();
        let body = upstream(path.rsplit('/').next().unwrap());
        response("200 OK", body.len(), &body)
    });
    Store {
        supplied: None,
        cache: Some(cache.path().into()),
        is_offline: false,
        route: Box::new(move |remote| Remote {
            url: remote.url.replacen("https:/", &server, 1),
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
