//! `bleuprint import`, on the micro models of `scripts/peers/micro_models.py`.

use std::path::PathBuf;

use serde_json::{Value, json};
use shared::import::{Floats, Importer, SafetensorsWeights, Weights};
use shared::model_file::Precision;
use shared::translator::{Error, Options, Translator};

use super::{Scratch, fixture};

const KINDS: [&str; 2] = ["t5", "marian"];

pub fn published(kind: &str) -> PathBuf {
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
            options.beam = 1;
            options.to = case["to"].as_str().map(str::to_owned);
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
            json!({ "num_layers": 1 }),
            "such as \"encoder.block.1.",
        ),
        (
            "marian",
            json!({ "decoder_layers": 1 }),
            "such as \"model.decoder.layers.1.",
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
fn tensors_that_real_checkpoints_have_to_spare_are_accepted() {
    struct WithSpares<'a>(SafetensorsWeights<'a>, &'a [&'a str]);

    impl Weights for WithSpares<'_> {
        fn names(&self) -> Vec<String> {
            let spares = self.1.iter().map(|&name| name.into());
            self.0.names().into_iter().chain(spares).collect()
        }

        fn tensor(&self, name: &str) -> Result<Option<Floats>, Error> {
            self.0.tensor(name)
        }
    }

    let t5 = [
        "lm_head.weight",
        "decoder.embed_tokens.weight",
        "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
    ];
    let marian = [
        "lm_head.weight",
        "model.encoder.embed_positions.weight",
        "model.decoder.embed_positions.weight",
    ];
    for (kind, spares) in KINDS.into_iter().zip([t5, marian]) {
        let read = |name: &str| std::fs::read(published(kind).join(name)).ok();
        let bytes = read("model.safetensors").unwrap();
        let weights = WithSpares(SafetensorsWeights::new(&bytes).unwrap(), &spares);
        let importer = Importer::new(kind, &|name| Ok(read(name))).unwrap();
        assert_eq!(
            importer
                .import(&weights, Precision::Int8)
                .err()
                .map(|it| it.to_string()),
            None
        );
    }
}

#[test]
fn languages_that_the_files_do_not_name_come_from_flags() {
    let scratch = with_copy("marian", json!({}));
    let unnamed = json!({ "source_lang": null, "target_lang": null });
    scratch.write("marian/tokenizer_config.json", unnamed.to_string());
    scratch.refuses(
        "import marian --out model",
        1,
        "the source language: give its code",
    );
    scratch.refuses(
        "import marian --from en --to de --out model",
        1,
        "none can be given",
    );

    let untagged = scratch.text("marian/vocab.json").replace(">>", "");
    scratch.write("marian/vocab.json", untagged);
    scratch.refuses(
        "import marian --from en --out model",
        1,
        "the target language: give its code",
    );
    scratch.succeeds("import marian --from en --to nl --out model");
    let card = scratch.succeeds("inspect model").stdout;
    assert!(card.contains("en→nl"), "{card}");

    with_copy("t5", json!({})).refuses("import t5 --to de --out model", 1, "tasks in config.json");
}

#[test]
fn damaged_files_give_an_error_or_a_model_and_no_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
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
