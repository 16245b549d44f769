//! `bleuprint import`, on the micro models of `scripts/peers/micro_models.py`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::{Value, json};
use shared::import::{Importer, SafetensorsWeights};
use shared::model_file::Precision;
use shared::translator::{Error, Options, Translator};

use super::{Scratch, fixture};

const KINDS: [&str; 2] = ["t5", "marian"];

fn published(kind: &str) -> PathBuf {
    fixture("published").join(kind)
}

/// With a copy of the model in the folder `kind`, and `changes` made to its configuration.
fn with_copy(kind: &str, changes: Value) -> Scratch {
    let scratch = Scratch::with_copy(&published(kind), kind);
    let name = format!("{kind}/config.json");
    let mut config: Value = scratch.text(&name).parse().unwrap();
    config
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    scratch.write(&name, format!("\u{feff}{config}\r\n"));
    scratch
}

fn translator(kind: &str) -> Translator {
    let scratch = with_copy(kind, json!({}));
    scratch.succeeds(&format!("import {kind} --out model --dtype f32"));
    Translator::load(&scratch.read("model")).unwrap()
}

#[test]
fn greedy_tokens_and_their_probabilities_are_those_of_transformers() {
    for kind in KINDS {
        let translator = translator(kind);
        let cases = std::fs::read_to_string(published(kind).join("expected.jsonl")).unwrap();
        assert_eq!(cases.lines().count(), 14);
        for case in cases.lines().map(|line| line.parse::<Value>().unwrap()) {
            let mut options = Options::default();
            (options.beam, options.to) = (1, case["to"].as_str().map(str::to_owned));
            let line = [case["line"].as_str().unwrap()];
            let translations = pollster::block_on(translator.translate(&line, &options)).unwrap();
            let found = &translations[0].sentences[0].target;
            let due: Vec<(String, f32)> = serde_json::from_value(case["tokens"].clone()).unwrap();
            assert_eq!(found.len(), due.len(), "{kind}: {case}");
            for (token, (piece, probability)) in found.iter().zip(due) {
                let text = piece.replace('▁', " ");
                assert!(
                    token.text == text || text == "<unk>",
                    "{kind}: {token:?} in {case}"
                );
                assert!(
                    (token.probability - probability).abs() < 1e-3,
                    "{kind}: {token:?} in {case}"
                );
            }
        }
    }
}

#[test]
fn an_import_is_an_ordinary_model_file() {
    for kind in KINDS {
        let scratch = with_copy(kind, json!({}));
        scratch.succeeds(&format!("import {kind} --out model.safetensors"));
        let card = scratch.json("inspect model.safetensors --json");
        assert_eq!(
            [
                &card["dtype"],
                &card["card"]["origin"],
                &card["card"]["terms"]
            ],
            ["int8", kind, "mit"]
        );

        scratch
            .write("en", "The dog sleeps. The dog sees 🐈.\n\n🐈 42\n")
            .write(
                "pairs",
                "The cat sleeps.\tLe chat dort.\nThe dog sees the cat.\tLe chien voit le chat.\n",
            );
        let translate = "translate --model model.safetensors -i en";
        assert_eq!(
            scratch.succeeds(translate).stdout,
            "Der Hund schläft. Der Hund sieht 🐈.\n\n🐈 42\n"
        );
        let scores = scratch
            .json("evaluate --model model.safetensors --from en --to fr --test pairs --json");
        assert!(
            scores["bleu"].as_f64() > Some(99.9) && scores["loss"].as_f64() < Some(0.2),
            "{scores}"
        );

        scratch.succeeds("export model.safetensors --out half --dtype f16");
        scratch.refuses(
            "train --init half --train pairs --from en --to fr --out run",
            1,
            "cannot be trained",
        );
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (kind, changes, message) in [
        (
            "t5",
            json!({ "model_type": "m2m_100" }),
            "the architecture \"m2m_100\" is not supported",
        ),
        (
            "t5",
            json!({ "feed_forward_proj": "gated-gelu" }),
            "\"gated-gelu\"",
        ),
        (
            "t5",
            json!({ "tie_word_embeddings": false }),
            "an output layer of its own",
        ),
        (
            "t5",
            json!({ "task_specific_params": null }),
            "its languages are unknown",
        ),
        (
            "t5",
            json!({ "num_layers": 3 }),
            "the weights lack encoder.block.2",
        ),
        (
            "t5",
            json!({ "num_heads": 0, "d_model": 0 }),
            "must be from 1",
        ),
        (
            "t5",
            json!({ "eos_token_id": 4_000 }),
            "does not fit the other files",
        ),
        (
            "marian",
            json!({ "activation_function": "gelu" }),
            "\"gelu\"",
        ),
        (
            "marian",
            json!({ "share_encoder_decoder_embeddings": false }),
            "more than one embedding",
        ),
        ("marian", json!({ "d_model": 32 }), "where ["),
        (
            "marian",
            json!({ "d_model": "wide" }),
            "config.json: invalid type",
        ),
    ] {
        let scratch = with_copy(kind, changes);
        scratch.refuses(&format!("import {kind} --out model"), 1, message);
        assert!(!scratch.path("model").exists());
    }

    let scratch = with_copy("t5", json!({}));
    scratch.refuses(
        "import t5 --out t5/model.safetensors",
        1,
        "would overwrite the input",
    );
    scratch.refuses("import t5 --out missing/model", 1, "cannot write");
    scratch.refuses(
        "import ./missing --out model",
        1,
        "neither a folder nor a repository",
    );
    scratch.refuses("import some/name --out model", 1, "forbids downloading");
    std::fs::rename(
        scratch.path("t5/model.safetensors"),
        scratch.path("t5/pytorch_model.bin"),
    )
    .unwrap();
    scratch.refuses("import t5 --out model", 1, "pytorch_model.bin");
}

#[test]
fn damaged_files_give_an_error_or_a_model_and_no_panic() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..300 {
        let kind = KINDS[round % 2];
        let spoilt = [
            "config.json",
            "model.safetensors",
            ["spiece.model", "source.spm"][round % 2],
        ][round % 3];
        let mut damage = std::fs::read(published(kind).join(spoilt)).unwrap();
        let at = rng.usize(..damage.len());
        match rng.bool() {
            true => damage[at] = rng.u8(..),
            false => damage.truncate(at),
        }
        let read = |name: &str| match name == spoilt {
            true => Some(damage.clone()),
            false => std::fs::read(published(kind).join(name)).ok(),
        };
        let attempt = || -> Result<_, Error> {
            let importer = Importer::new(kind, &|name| Ok(read(name)))?;
            let weights = read("model.safetensors").unwrap();
            let model = importer.import(&SafetensorsWeights::new(&weights)?, Precision::Int8)?;
            let translator = Translator::load(&model.to_bytes()?)?;
            pollster::block_on(translator.translate(&["The dog"], &Options::default()))
        };
        refused += usize::from(attempt().is_err());
    }
    assert!((150..300).contains(&refused), "{refused}");
}

#[test]
fn weights_of_any_other_length_than_they_state_are_refused() {
    let mut file = std::fs::read(published("t5").join("model.safetensors")).unwrap();
    let whole = file.len();
    file.push(0);
    for length in [0, 7, 8, 100, whole - 1, whole + 1] {
        let error = SafetensorsWeights::new(&file[..length]).err().unwrap();
        assert!(error.to_string().contains("cut short"), "{length}: {error}");
    }
    assert!(SafetensorsWeights::new(&file[..whole]).is_ok());
    assert!(SafetensorsWeights::new(&[0xff; 16]).is_err());
}

/// Serves the micro T5 as the Hub does or, if `is_mirror`, with the commit only in answer to HEAD.
fn hub(is_mirror: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let (is_head, path) = (
                request[0].starts_with("HEAD"),
                request[0].split(' ').nth(1).unwrap(),
            );
            let name = path.strip_prefix("/tiny/t5/resolve/main/");
            let file = name.and_then(|name| std::fs::read(published("t5").join(name)).ok());
            let status = match (name, &file) {
                (None, _) => 401,
                (_, None) => 404,
                _ => 200,
            };
            let mut body = file.unwrap_or_default();
            let mut headers = format!("content-range: bytes 0-0/{}\r\n", body.len());
            if is_head || !is_mirror {
                headers += &format!(
                    "etag: \"{}\"\r\nx-repo-commit: {}\r\n",
                    body.len(),
                    "a".repeat(40)
                );
            }
            if request.iter().any(|line| line.ends_with("bytes=0-0")) {
                body.truncate(1);
            }
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
            );
            _ = stream.write_all(&[head.as_bytes(), if is_head { &[] } else { &body }].concat());
        }
    });
    address
}

#[test]
fn a_repository_is_downloaded_into_the_hubs_cache() {
    for is_mirror in [false, true] {
        let scratch = Scratch::with_recipes();
        let online = format!(
            "BLEUPRINT_OFFLINE=0 HF_ENDPOINT={} HF_HUB_CACHE=hub",
            hub(is_mirror)
        );
        scratch.succeeds(&format!("{online} import tiny/t5 --out first"));
        assert!(
            scratch
                .succeeds("inspect first")
                .stdout
                .contains("Origin      tiny/t5")
        );
        scratch.refuses(
            &format!("{online} import tiny/t6 --out other"),
            1,
            "answered 401",
        );

        scratch.succeeds("HF_HUB_CACHE=hub import tiny/t5 --out second");
        assert_eq!(scratch.read("first"), scratch.read("second"));
    }
}
