//! Firefox's models, on the micro ones of `scripts/peers/firefox.py`. `deen` has one vocabulary, and
//! `ende` two.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use shared::import::{FirefoxFile, FirefoxFiles, GivenLanguages};
use shared::model_file::{ModelFile, Precision};
use shared::translator::{Error, Translator};

use super::Scratch;
use super::import::published;
use super::server::{Reply, Server};

const MODEL: &str = "model.deen.intgemm.alphas.bin.gz";
const SHORTLIST: &str = "lex.50.50.deen.s2t.bin.gz";
const VOCABULARY: &str = "vocab.deen.spm.gz";

fn expected(languages: &str) -> Value {
    let path = published(&format!("firefox-{languages}")).join("expected.json");
    std::fs::read_to_string(path).unwrap().parse().unwrap()
}

fn deen_file(name: &str) -> Vec<u8> {
    std::fs::read(published("firefox-deen").join(name)).unwrap()
}

fn unpacked(name: &str) -> Vec<u8> {
    FirefoxFile::unpack(name, &deen_file(name)[..]).unwrap()
}

fn with_copy(languages: &str) -> Scratch {
    Scratch::with_copy(&published(&format!("firefox-{languages}")), "files")
}

#[test]
fn translations_are_those_of_bergamot() {
    for languages in ["deen", "ende"] {
        let cases = expected(languages)["translations"].take();
        let cases: BTreeMap<String, String> = serde_json::from_value(cases).unwrap();
        assert_eq!(cases.len(), 8);
        let scratch = with_copy(languages);
        scratch.write("text", Vec::from_iter(cases.keys().cloned()).join("\n"));
        for flags in ["", "--shortlist", "--dtype f32"] {
            scratch.succeeds(&format!("import files --out model {flags}"));
            let found = scratch.succeeds("translate --model model -i text").stdout;
            assert!(found.lines().eq(cases.values()), "{flags}: {found}");
        }
    }
}

#[test]
fn unpacked_files_give_the_same_model_and_wrong_ones_are_named() {
    let scratch = with_copy("deen");
    scratch.succeeds("import files --out packed");
    for name in [MODEL, SHORTLIST, VOCABULARY] {
        scratch.write(
            &format!("files/{}", name.trim_end_matches(".gz")),
            unpacked(name),
        );
        std::fs::remove_file(scratch.path("files").join(name)).unwrap();
    }
    scratch.succeeds("import files --out unpacked");
    assert!(scratch.read("packed") == scratch.read("unpacked"));

    let refuses = |message| scratch.refuses("import files --out model --shortlist", 1, message);
    scratch.refuses("import files --out files/vocab.deen.spm", 1, "overwrite");
    scratch.write("files/lex.50.50.deen.s2t.bin", "Hund dog 0.9\n");
    refuses("is not a whole binary shortlist");
    let other = published("firefox-ende").join("srcvocab.ende.spm.gz");
    scratch.write("files/vocab.ende.spm.gz", std::fs::read(other).unwrap());
    refuses("the files of one model only");
    std::fs::remove_file(scratch.path("files/vocab.deen.spm")).unwrap();
    scratch.refuses("import files --out model", 1, "do not belong together");
    scratch.write(
        "files/model.deen.intgemm.alphas.bin",
        &unpacked(MODEL)[..9_000],
    );
    refuses("cut short");
}

#[test]
fn damaged_files_give_an_error_or_a_model_and_no_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let whole = [MODEL, SHORTLIST, VOCABULARY].map(|name| (name, unpacked(name)));
    let mut refused = 0;
    for round in 0..150 {
        let mut files = whole.clone();
        let (_, spoilt) = &mut files[round % 3];
        // The sizes and offsets are at the start.
        let at = rng.usize(..spoilt.len().min(4_000));
        match rng.u8(..4) {
            0 => spoilt.truncate(at),
            _ => spoilt[at] = rng.u8(..),
        }
        let attempt = || -> Result<_, Error> {
            let mut read = FirefoxFiles::default();
            for (name, bytes) in &files {
                read.add(name, &bytes[..])?;
            }
            let model = read.import("damaged", GivenLanguages::default(), Precision::Int8)?;
            let translator = Translator::load(&model.to_bytes()?)?;
            pollster::block_on(translator.translate(&["Der Hund"], &translator.default_options()))
        };
        refused += usize::from(attempt().is_err());
    }
    assert!((50..150).contains(&refused), "{refused}");
}

/// A registry in which only the released `tiny` has files, and states this `hash` for its weights.
fn registry(hash: Value) -> Server {
    Server::start(move |request| {
        let entry = |architecture, status: Value, folder| {
            let file = |name| json!({ "path": format!("{folder}/{name}") });
            let mut model = file(MODEL);
            model["uncompressedHash"] = hash.clone();
            let files = json!({ "model": model, "lexicalShortlist": file(SHORTLIST), "vocab": file(VOCABULARY) });
            json!({ "architecture": architecture, "releaseStatus": status, "sourceLanguage": "de", "targetLanguage": "en", "files": files })
        };
        let entries = [
            entry("base", Value::Null, "gone"),
            entry("tiny", "Release".into(), "here"),
        ];
        let base = format!("http://{}/bucket", request.header("Host").unwrap());
        let list = json!({ "baseUrl": base, "models": { "de-en": entries, "en-fr": [] } });
        match request.path.strip_prefix("/bucket/here/") {
            Some(name) => Reply::new(200, deen_file(name)),
            None if request.path == "/models.json" => Reply::new(200, list.to_string()),
            None => Reply::new(404, ""),
        }
    })
}

fn online(server: &Server, line: &str) -> String {
    format!(
        "BLEUPRINT_OFFLINE=0 BLEUPRINT_FIREFOX_REGISTRY={}/models.json {line}",
        server.url
    )
}

#[test]
#[cfg_attr(windows, ignore = "the cache there is not below HOME")]
fn a_model_is_downloaded_once_and_can_be_named_wherever_a_file_can() {
    let scratch = Scratch::with_recipes();
    let server = registry(expected("deen")["hash"].take());
    scratch.refuses("import firefox:de-en --out model", 1, "forbids downloading");
    scratch.succeeds(&online(&server, "import firefox:de-en --out model"));
    assert_eq!(server.requests().len(), 4);

    scratch.write("text", "Die Katze schläft.\n");
    let translated = scratch.succeeds("translate --model firefox:de-en -i text");
    assert_eq!(translated.stdout, "The cat sleeps.\n");
    assert_eq!(
        scratch.json("inspect firefox:de-en --json")["card"]["origin"],
        "firefox:de-en"
    );
    scratch
        .write("page/index.html", "")
        .write("page/engine-cpu_bg.wasm", "");
    scratch.succeeds("site firefox:de-en --page page --out site");
    assert!(scratch.read("site/models/firefox-de-en.safetensors") == scratch.read("model"));

    for (name, message) in [
        ("de-fr", "--model firefox:de-en --then firefox:en-fr"),
        ("xx-en", "It has: de-en, en-fr"),
        ("de-en:huge", "only as: base, tiny"),
        ("de-en:base", "404"),
        ("../de-en", "is named as firefox:de-en"),
    ] {
        scratch.refuses(
            &online(&server, &format!("import firefox:{name} --out other")),
            1,
            message,
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "the cache there is not below HOME")]
fn weights_with_another_hash_are_refused_and_not_used_later() {
    let scratch = Scratch::with_recipes();
    let server = registry(expected("ende")["hash"].take());
    let import = "import firefox:de-en --out model";
    scratch.refuses(&online(&server, import), 1, "does not have the hash");
    scratch.refuses(import, 1, "forbids downloading");
}

#[test]
fn a_second_model_translates_what_the_first_writes() {
    let scratch = with_copy("deen");
    scratch.succeeds("import files --out first");
    scratch.succeeds(&format!(
        "import {} --out second",
        published("t5").display()
    ));
    scratch
        .write("text", "Die Katze schläft.\n\nDer Hund sieht die Katze.\n")
        .write("text.md", "# Die Katze schläft.\n");
    let both = "translate --model first --then second";
    let lines = scratch.succeeds(&format!("{both} -i text")).stdout;
    assert_eq!(lines, "Le chat dort.\n\nLe chien voit le chat.\n");
    let document = scratch
        .succeeds(&format!("{both} --to fr -i text.md"))
        .stdout;
    assert_eq!(document, "# Le chat dort.\n");

    scratch.refuses(&format!("{both} --to ro -i text"), 1, "de→fr");
    scratch.refuses(&format!("{both} -i text -o second"), 1, "overwrite");
    scratch.refuses(
        "translate --model first --then first -i text",
        1,
        "does not lead on",
    );
}

#[test]
fn the_shortlist_is_kept_only_when_asked_for() {
    let scratch = with_copy("deen");
    for (flags, is_kept) in [
        ("", false),
        ("--shortlist", true),
        ("--no-shortlist", false),
    ] {
        scratch.succeeds(&format!("import files --out model {flags}"));
        let model = ModelFile::from_bytes(&scratch.read("model")).unwrap();
        assert_eq!(model.header.shortlist.is_some(), is_kept, "{flags}");
    }
}
