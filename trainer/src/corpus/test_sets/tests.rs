//! Test sets that are downloaded, from a server on loopback. The command's tests use a cache.

use std::io::Write;

use flate2::write::GzEncoder;

use super::*;
use crate::corpus::named::{Remote, Store};
use crate::net::Checksum;
use crate::net::test_server::{Reply, Server};

#[test]
fn every_file_of_the_catalogue_has_a_download_with_a_checksum() {
    let mut pairs = 0;
    for set in Listing::all() {
        let is_sound = |&[url, md5]: &[&str; 2]| {
            url.starts_with("https://") && Checksum::parse(md5).is_some_and(|it| it.is_md5())
        };
        assert!(set.downloads.iter().all(is_sound), "{}", set.name);
        for pair in set.pairs.values() {
            assert!(pair.files.iter().all(|file| file.0 < set.downloads.len()));
            assert_eq!(pair.files.len() == 1, set.kind == TestSetLayout::Xml);
            assert_eq!(pair.translators.is_empty(), set.kind != TestSetLayout::Xml);
            pairs += 1;
        }
    }
    assert!(pairs > 300, "{pairs}");
}

fn archive(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(&archive.into_inner().unwrap()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn an_archive_is_checked_and_downloaded_once_for_all_its_sets() {
    let sgml =
        |text| format!("<srcset><doc docid=d origlang=en><seg id=1>{text}</seg></doc></srcset>");
    let body = archive(&[
        ("sgm/newstest2020-deen-src.de.sgm", &sgml("R&D")),
        ("sgm/newstest2020-deen-ref.en.sgm", &sgml("first")),
        ("sgm/newstestB2020-deen-ref.en.sgm", &sgml("second")),
    ]);
    let server = Server::scripted(&[Reply::new(200, body)]);
    let folder = tempfile::tempdir().unwrap();
    let cache = |is_checked: bool| {
        let url = server.url.clone();
        let route = move |remote: Remote| Remote {
            url: url.clone(),
            checksum: remote.checksum.filter(|_| is_checked),
        };
        TestSetCache {
            sacrebleu: None,
            store: Store {
                supplied: None,
                cache: Some(folder.path().into()),
                is_offline: false,
                route: Box::new(route),
            },
        }
    };
    let refusal = NamedSet::open("wmt20", "de-en", &cache(true))
        .err()
        .unwrap();
    assert!(format!("{refusal:#}").contains("does not have the checksum"));

    let one = NamedSet::open("wmt20", "de-en", &cache(false)).unwrap();
    assert_eq!(one.references().unwrap(), [["first"]]);
    let two = NamedSet::open("wmt20/tworefs", "de-en", &cache(false)).unwrap();
    assert_eq!(two.references().unwrap(), [["first"], ["second"]]);
    assert_eq!(
        [two.field("src").unwrap(), two.field("origlang").unwrap()],
        [["R&D"], ["en"]]
    );
    assert_eq!(server.requests().len(), 2);
}
