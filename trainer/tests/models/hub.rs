//! `bleuprint import` from a stand-in for the Hugging Face Hub, on loopback.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::Scratch;
use super::import::published;
use super::server::{Reply, Request, Server};

const COMMIT: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const NEWER_COMMIT: &str = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb";
const WEIGHTS: &str = "model.safetensors";
/// The repository's folder in the default cache.
const CACHE: &str = ".cache/huggingface/hub/models--tiny--t5";

fn contents(name: &str) -> Option<Vec<u8>> {
    fs::read(published("t5").join(name)).ok()
}

/// The Hub's tag for a file: the SHA-256 of a large one, and Git's name for a small one.
fn etag(name: &str) -> String {
    let bytes = contents(name).unwrap();
    if name == WEIGHTS {
        return format!("{:x}", Sha256::digest(bytes));
    }
    let hash = Sha1::new_with_prefix(format!("blob {}\0", bytes.len()));
    format!("{:x}", hash.chain_update(bytes).finalize())
}

/// The server that the Hub redirects to for the weights. It names no commit.
fn storage(mut change: impl FnMut(&mut Vec<u8>) + Send + 'static) -> Server {
    Server::start(move |_| {
        let mut bytes = contents(WEIGHTS).unwrap();
        change(&mut bytes);
        Reply::new(200, bytes).header("ETag", &format!("\"{}\"", "f".repeat(64)))
    })
}

/// Serves the micro T5 as `tiny/t5`, with the branch `main` at the commit `main`.
fn hub(main: &'static str, storage: &Server) -> Server {
    let storage = storage.url.clone();
    Server::start(move |request| {
        let Some(path) = request.path.strip_prefix("/tiny/t5/resolve/") else {
            return Reply::new(401, "");
        };
        let (revision, name) = path.split_once('/').unwrap();
        let tag = || format!("\"{}\"", etag(name));
        let reply = match contents(name) {
            None => Reply::new(404, "").header("X-Error-Code", "EntryNotFound"),
            Some(bytes) if name == WEIGHTS => Reply::redirect(302, &storage)
                .header("X-Linked-ETag", &tag())
                .header("X-Linked-Size", &bytes.len().to_string()),
            Some(bytes) => Reply::new(200, bytes).header("ETag", &tag()),
        };
        reply.header("X-Repo-Commit", &revision.replace("main", main))
    })
}

fn online(server: &Server) -> String {
    format!("BLEUPRINT_OFFLINE=false HF_ENDPOINT={}", server.url)
}

#[test]
fn a_repository_is_downloaded_once_into_a_cache_that_python_can_read() {
    let scratch = Scratch::with_recipes();
    let storage = storage(|_| ());
    let hub = hub(COMMIT, &storage);
    let online = online(&hub);
    scratch.write(".cache/huggingface/token", "secret\n");
    scratch.succeeds(&format!("{online} import tiny/t5 --out first"));
    assert_eq!(
        scratch.json("inspect first --json")["card"]["origin"],
        "tiny/t5"
    );

    let has_token = |request: &Request| request.header("Authorization") == Some("Bearer secret");
    assert!(hub.requests().iter().all(has_token));
    assert!(!storage.requests().iter().any(has_token));
    assert_eq!(scratch.text(&format!("{CACHE}/refs/main")), COMMIT);
    for name in ["config.json", WEIGHTS] {
        for path in [
            format!("snapshots/{COMMIT}/{name}"),
            format!("blobs/{}", etag(name)),
        ] {
            assert_eq!(
                Some(scratch.read(&format!("{CACHE}/{path}"))),
                contents(name)
            );
        }
    }

    let requests = hub.requests().len();
    for setting in ["BLEUPRINT_OFFLINE=0", "BLEUPRINT_OFFLINE=1"] {
        scratch.succeeds(&format!("{online} {setting} import tiny/t5 --out again"));
        assert_eq!(scratch.read("again"), scratch.read("first"));
    }
    for setting in ["BLEUPRINT_OFFLINE=true", "HF_HUB_OFFLINE=1"] {
        let line = format!("{online} {setting} import tiny/t6 --out other");
        scratch.refuses(&line, 1, "forbids downloading");
    }
    assert_eq!(hub.requests().len(), requests);
    scratch.refuses(
        &format!("{online} import tiny/t6 --out other"),
        1,
        "answered 401",
    );
}

#[test]
fn a_repository_s_name_is_a_model_s_name_and_is_then_listed() {
    let scratch = Scratch::with_recipes();
    let storage = storage(|_| ());
    let hub = hub(COMMIT, &storage);
    let listed = || scratch.succeeds("models").stdout.contains("tiny/t5");
    assert!(!listed());
    scratch.write("in.txt", "The cat sleeps.\n");
    let line = format!("{} translate --model tiny/t5 -i in.txt", online(&hub));
    assert_eq!(scratch.succeeds(&line).stdout, "Die Katze schläft.\n");
    assert!(listed());
}

#[test]
fn a_mirror_may_redirect_to_the_hub_or_name_the_commit_only_for_head() {
    let hub = hub(COMMIT, &storage(|_| ()));
    let redirecting =
        Server::start(move |it| Reply::redirect(308, &format!("{}{}", hub.url, it.path)));
    let plain = Server::start(|request| {
        let name = request.path.rsplit('/').next().unwrap();
        match contents(name) {
            None => Reply::new(404, ""),
            Some(bytes) if request.method == "GET" => Reply::new(200, bytes),
            Some(bytes) => Reply::new(200, bytes).header("X-Repo-Commit", COMMIT),
        }
    });
    for mirror in [redirecting, plain] {
        let scratch = Scratch::with_recipes();
        scratch.succeeds(&format!(
            "{}/ HF_HUB_CACHE=hub import tiny/t5 --out first",
            online(&mirror)
        ));
        scratch.succeeds("HF_HUB_CACHE=hub import tiny/t5 --out second");
        assert_eq!(scratch.read("first"), scratch.read("second"));
    }
}

#[test]
fn a_cached_version_is_completed_and_not_moved_on() {
    let scratch = Scratch::with_recipes();
    scratch.write(&format!("{CACHE}/refs/main"), COMMIT);
    for name in ["config.json", "spiece.model", WEIGHTS] {
        scratch.write(
            &format!("{CACHE}/snapshots/{COMMIT}/{name}"),
            contents(name).unwrap(),
        );
    }
    let hub = hub(NEWER_COMMIT, &storage(|_| ()));
    scratch.succeeds(&format!("{} import tiny/t5 --out model", online(&hub)));

    let readme = format!("/tiny/t5/resolve/{COMMIT}/README.md");
    let paths = Vec::from_iter(hub.requests().into_iter().map(|request| request.path));
    assert_eq!(paths, [readme.as_str(); 2]);
    assert_eq!(scratch.text(&format!("{CACHE}/refs/main")), COMMIT);
}

#[test]
fn damaged_weights_neither_enter_the_cache_nor_stay_in_it() {
    let scratch = Scratch::with_recipes();
    let is_mended = Arc::new(AtomicBool::new(false));
    let storage = storage({
        let is_mended = Arc::clone(&is_mended);
        move |bytes| *bytes.last_mut().unwrap() ^= u8::from(!is_mended.load(Relaxed))
    });
    let import = format!(
        "{} import tiny/t5 --out model",
        online(&hub(COMMIT, &storage))
    );
    scratch.refuses(&import, 1, "does not have the checksum");
    let blobs = scratch.list(&format!("{CACHE}/blobs"));
    assert!(
        !blobs.iter().any(|name| name.starts_with(&etag(WEIGHTS))),
        "{blobs:?}"
    );

    is_mended.store(true, Relaxed);
    scratch.succeeds(&import);
    let blob = format!("{CACHE}/blobs/{}", etag(WEIGHTS));
    scratch.write(&blob, contents(WEIGHTS).unwrap().repeat(2));
    #[cfg(unix)]
    {
        scratch.refuses(
            "import tiny/t5 --out model",
            1,
            "has a damaged model.safetensors",
        );
        scratch.succeeds(&import);
        assert_eq!(Some(scratch.read(&blob)), contents(WEIGHTS));
    }
}
