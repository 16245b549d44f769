//! Redirects, stalls and cut downloads, from servers on loopback.

use std::fs;

use tempfile::TempDir;

use super::test_server::{Reply, Server};
use super::*;

/// Hashes of "abc": from FIPS 180-2 and RFC 1321, and by `git hash-object`.
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const SHA1: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
const MD5: &str = "900150983cd24fb0d6963f7d28e17f72";
const GIT: &str = "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f";

/// A client, and a folder to download into.
struct Downloader {
    client: Client,
    expected: Expected,
    folder: TempDir,
}

impl Downloader {
    fn new(read_timeout: Duration) -> Self {
        let mut client = Client::new(read_timeout, None);
        client.retry_delay = Duration::ZERO;
        Self {
            client,
            expected: Expected::default(),
            folder: TempDir::new().unwrap(),
        }
    }

    fn patient() -> Self {
        Self::new(READ_TIMEOUT)
    }

    fn expecting(checksum: &str) -> Self {
        let mut downloader = Self::patient();
        downloader.expected.checksum = Some(Checksum::parse(checksum).unwrap());
        downloader
    }

    /// Gives the file's text or the error's. After a success, nothing but the file may be left.
    fn get(&self, server: &Server) -> Result<String, String> {
        let path = self.folder.path().join("file");
        let outcome = self.client.download(&server.url, &self.expected, &path);
        assert_eq!(outcome.is_ok(), path.exists());
        outcome.map_err(|error| format!("{error:#}"))?;
        assert_eq!(self.folder.path().read_dir().unwrap().count(), 1);
        Ok(fs::read_to_string(path).unwrap())
    }

    fn get_from(&self, replies: &[Reply]) -> Result<String, String> {
        self.get(&Server::scripted(replies))
    }
}

fn whole() -> Reply {
    Reply::new(200, "abc")
}

fn cut() -> Reply {
    Reply::new(200, "ab").stating_length(Some(3))
}

fn rest() -> Reply {
    Reply::new(206, "bc").header("Content-Range", "bytes 1-2/3")
}

#[test]
fn a_download_must_have_its_checksum() {
    for checksum in [SHA256, SHA1, MD5, GIT] {
        let downloader = Downloader::expecting(checksum);
        let error = downloader.get_from(&[Reply::new(200, "abd")]).unwrap_err();
        assert!(error.contains("does not have the checksum"), "{error}");
        assert_eq!(downloader.folder.path().read_dir().unwrap().count(), 0);
        assert_eq!(downloader.get_from(&[whole()]).unwrap(), "abc");
    }
}

#[test]
fn a_download_must_have_its_size() {
    let mut downloader = Downloader::patient();
    downloader.expected.size = Some(3);
    for (reply, message) in [
        (Reply::new(200, "abcd"), "4 bytes where 3 are due"),
        (Reply::new(200, "abcd").stating_length(None), "more bytes"),
        (Reply::new(200, "ab").stating_length(None), "cut short"),
    ] {
        let error = downloader.get_from(&[reply]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_failure_is_named_and_retried_only_if_it_may_pass() {
    let page = Reply::new(200, "Log in").header("Content-Type", "text/html; charset=utf-8");
    for (reply, message, requests) in [
        (Reply::new(404, ""), "404 Not Found", 1),
        (Reply::new(406, ""), "only to a browser", 1),
        (whole().stating_length(Some(5 << 30)), "limit of 4 GiB", 1),
        (page, "a web page", 1),
        (rest(), "another part", 1),
        (Reply::new(302, ""), "no valid address", 1),
        (Reply::redirect(302, "/"), "more than 10 times", 11),
        (Reply::new(503, ""), "503", 3),
        (Reply::new(429, ""), "429", 3),
        (cut(), "cut short", 4),
    ] {
        let server = Server::scripted(&[reply]);
        let error = Downloader::patient().get(&server).unwrap_err();
        assert!(error.contains(message), "{error}");
        assert_eq!(server.requests().len(), requests, "{error}");
    }
}

#[test]
fn a_cut_download_is_resumed_in_the_same_run_or_the_next() {
    let cut = || cut().header("ETag", "\"v1\"");
    for first_run_fails in [false, true] {
        let downloader = Downloader::patient();
        let mut replies = vec![cut(), Reply::new(503, ""), rest()];
        if first_run_fails {
            assert!(downloader.get_from(&[cut(), Reply::new(404, "")]).is_err());
            replies.remove(0);
        }
        let server = Server::scripted(&replies);
        assert_eq!(downloader.get(&server).unwrap(), "abc");
        let last = server.requests().pop().unwrap();
        assert_eq!(last.header("Range"), Some("bytes=1-"));
        assert_eq!(last.header("If-Range"), Some("\"v1\""));
    }
}

#[test]
fn bytes_of_two_versions_are_never_joined() {
    let changed = || Reply::new(200, "xyz");
    let tagged = || cut().header("ETag", "\"v1\"");
    for replies in [
        &[tagged(), changed()][..],
        &[tagged(), Reply::new(416, ""), changed()],
    ] {
        assert_eq!(Downloader::patient().get_from(replies).unwrap(), "xyz");
    }

    // With neither a strong validator nor a checksum, a change would go unnoticed.
    let server = Server::scripted(&[cut().header("ETag", "W/\"v1\""), changed()]);
    assert_eq!(Downloader::patient().get(&server).unwrap(), "xyz");
    assert_eq!(server.requests()[1].header("Range"), None);

    let downloader = Downloader::expecting(SHA256);
    fs::write(downloader.folder.path().join("file.part"), "xy").unwrap();
    assert_eq!(downloader.get_from(&[rest(), whole()]).unwrap(), "abc");
}

#[test]
fn a_server_may_send_a_range_in_pieces() {
    let piece = |text, range| Reply::new(206, text).header("Content-Range", range);
    let replies = [
        cut().stating_length(Some(5)).header("ETag", "\"v1\""),
        piece("bc", "bytes 1-2/5"),
        piece("cd", "bytes 2-3/5"),
        piece("de", "bytes 3-4/5"),
    ];
    assert_eq!(Downloader::patient().get_from(&replies).unwrap(), "abcde");
}

#[test]
fn a_stall_ends() {
    let downloader = Downloader::new(Duration::from_millis(50));
    let error = downloader.get_from(&[Reply::silence()]).unwrap_err();
    assert!(error.contains("timeout"), "{error}");

    let stalling = Server::scripted(&[cut().header("ETag", "\"v1\"").stalling()]);
    let error = downloader.get(&stalling).unwrap_err();
    assert!(error.contains("timeout"), "{error}");
}

#[test]
fn redirects_are_followed_and_the_token_goes_only_to_its_own_server() {
    let storage = Server::scripted(&[whole()]);
    let server = Server::scripted(&[
        Reply::redirect(301, "/a/b"),
        Reply::redirect(307, "c?d=%2F"),
        Reply::redirect(302, &storage.url),
    ]);
    let mut downloader = Downloader::patient();
    downloader.client.credentials = Some(Credentials {
        token: "secret".into(),
        origins: vec![Url::parse(&server.url).unwrap().origin()],
    });
    assert_eq!(downloader.get(&server).unwrap(), "abc");

    let last = &server.requests()[2];
    assert_eq!(last.path, "/a/c?d=%2F");
    assert_eq!(last.header("Authorization"), Some("Bearer secret"));
    let stored = &storage.requests()[0];
    assert_eq!(stored.header("Authorization"), None);
    assert!(
        stored
            .header("User-Agent")
            .unwrap()
            .starts_with("bleuprint/")
    );
}

#[test]
fn two_downloads_of_one_file_fetch_it_once() {
    let server = Server::start(|_| {
        std::thread::sleep(Duration::from_millis(100));
        whole()
    });
    let downloader = Downloader::patient();
    let path = downloader.folder.path().join("file");
    let download = || {
        downloader
            .client
            .download(&server.url, &downloader.expected, &path)
    };
    std::thread::scope(|scope| {
        scope.spawn(|| download().unwrap());
        download().unwrap();
    });
    assert_eq!(fs::read_to_string(&path).unwrap(), "abc");
    assert_eq!(server.requests().len(), 1);
}
