//! From layers of TOML to one recipe.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use serde_json::json;
use toml::{Table, Value};

use super::{Recipe, Reshape, Training};
use crate::corpus::Data;
use crate::terminal::excerpt;
use crate::text_file::{Encoding, TextFile};

/// The preset of a run that starts from a trained model, unless it names another.
pub const FINE_TUNE: &str = "fine-tune";

pub const PRESETS: [(&str, &str); 5] = [
    ("tiny", include_str!("../../presets/tiny.toml")),
    ("base", include_str!("../../presets/base.toml")),
    ("gru", include_str!("../../presets/gru.toml")),
    ("seq2seq", include_str!("../../presets/seq2seq.toml")),
    (FINE_TUNE, include_str!("../../presets/fine-tune.toml")),
];

/// Groups of keys in a section that answer one question. A layer that sets any of a group replaces
/// the whole group, so that `--epochs 20` is not cut short by the preset's five minutes.
const ALTERNATIVES: [(&str, &[&str]); 3] = [
    ("training", &["max_time", "epochs", "steps"]),
    ("training", &["batch_size", "batch_tokens"]),
    ("data", &["corpus", "train"]),
];

/// A recipe file, not yet checked.
pub fn read_layer(path: &Path) -> Result<Table> {
    let lines: Vec<String> = TextFile::open(path, Encoding::default())?.collect::<Result<_>>()?;
    let text = lines.join("\n");
    // The parser's own message would repeat the line, however long it is.
    text.parse().map_err(|error: toml::de::Error| {
        let before = text.bytes().take(error.span().unwrap_or_default().start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        anyhow!(
            "{} is not a TOML recipe: line {line}: {}",
            path.display(),
            excerpt(error.message())
        )
    })
}

/// A layer of one setting, given as `section.key=value`. A value that is not TOML is a string.
pub fn parse_setting(text: &str) -> Result<Table, String> {
    let (key, value) = text
        .split_once('=')
        .ok_or("it is written as training.warmup=200")?;
    let value = value.trim().parse().unwrap_or_else(|_| Value::from(value));
    let mut keys = key.rsplit('.').map(|key| key.trim().to_owned());
    let innermost = Table::from_iter([(keys.next().unwrap_or_default(), value)]);
    Ok(keys.fold(innermost, |inner, key| {
        Table::from_iter([(key, inner.into())])
    }))
}

/// Whether a layer says when the run ends.
pub fn sets_limit(layer: &Table) -> bool {
    let (section, keys) = ALTERNATIVES[0];
    layer
        .get(section)
        .is_some_and(|section| keys.iter().any(|key| section.get(key).is_some()))
}

impl Recipe {
    /// Lays each of `layers` in turn over the preset that the last of them names. The values'
    /// ranges are left to [`Recipe::check`].
    pub fn resolve(layers: &[Table]) -> Result<Self> {
        let last = |key| layers.iter().rev().find_map(|layer| layer.get(key));
        let grows = last("grow").and_then(Value::as_bool) == Some(true);
        let default = if last("init").is_some() && !grows {
            FINE_TUNE
        } else {
            "tiny"
        };
        let name = last("preset").and_then(Value::as_str).unwrap_or(default);
        let mut merged = preset(name)?;
        merged.insert("preset".into(), name.into());
        for layer in layers {
            check_keys(layer)?;
            overlay(&mut merged, layer);
        }
        // One corpus in one file needs no list.
        if let Some(train @ Value::String(_)) = merged
            .get_mut("data")
            .and_then(|data| data.get_mut("train"))
        {
            *train = vec![train.clone()].into();
        }
        merged.try_into().map_err(|error| {
            let words = error.to_string();
            anyhow!(Vec::from_iter(words.split_whitespace()).join(" "))
        })
    }
}

fn preset(name: &str) -> Result<Table> {
    let Some((_, text)) = PRESETS.iter().find(|(preset, _)| *preset == name) else {
        bail!(
            "there is no preset {name:?}; there are {}",
            PRESETS.map(|(name, _)| name).join(", ")
        );
    };
    let settings: Table = text.parse().expect("the presets are TOML");
    // A recipe always has a vocabulary and a model, though those of `init` then take their place.
    let mut whole = if name == FINE_TUNE {
        preset("tiny")?
    } else {
        Table::new()
    };
    whole.extend(settings);
    Ok(whole)
}

/// Every key of a recipe, after its section. The top level is `""`.
fn known_keys() -> Vec<(&'static str, String)> {
    let mut keys = Vec::from(
        [
            "preset",
            "init",
            "grow",
            "reshape",
            "limits",
            "data",
            "vocabulary",
            "model",
            "training",
        ]
        .map(|key| ("", key.to_owned())),
    );
    let mut add = |section, table: serde_json::Value| {
        keys.extend(
            table
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, _)| (section, key.clone())),
        )
    };
    add("vocabulary", json!({ "plain": false }));
    add("reshape", json!(Reshape::default()));
    add("data", json!(Data::default()));
    add("training", json!(Training::default()));
    add("model", json!({ "variant": {} }));
    for (name, _) in PRESETS {
        let preset = preset(name).expect("it is a preset");
        add("vocabulary", json!(preset["vocabulary"]));
        add("model", json!(preset["model"]));
    }
    keys
}

fn check_keys(layer: &Table) -> Result<()> {
    let known = known_keys();
    let inner = layer.iter().filter_map(|(section, value)| {
        Some(
            value
                .as_table()?
                .keys()
                .map(move |key| (section.as_str(), key)),
        )
    });
    let mut given = layer.keys().map(|key| ("", key)).chain(inner.flatten());
    let Some((section, key)) = given.find(|&(section, key)| {
        !known
            .iter()
            .any(|known| known.0 == section && known.1 == *key)
    }) else {
        return Ok(());
    };
    // The flag is `--lr`.
    let meant = if key == "lr" { "learning_rate" } else { key };
    let nearness = |(home, name): &(&str, String)| {
        let is_its_ending = name.ends_with(&format!("_{meant}"));
        let similarity = if is_its_ending {
            0.97
        } else {
            strsim::jaro_winkler(meant, name)
        };
        similarity + if *home == section { 0.02 } else { 0.0 }
    };
    let (home, nearest) = known
        .iter()
        .max_by(|a, b| nearness(a).total_cmp(&nearness(b)))
        .expect("there are keys");
    let place = |section: &str| {
        if section.is_empty() {
            "at the top".into()
        } else {
            format!("under [{section}]")
        }
    };
    let elsewhere = if *home == section {
        String::new()
    } else {
        format!(" {}", place(home))
    };
    bail!(
        "there is no key {key:?} {}; did you mean {nearest:?}{elsewhere}?",
        place(section)
    )
}

fn overlay(base: &mut Table, layer: &Table) {
    for (name, value) in layer {
        match (base.get_mut(name), value) {
            // Another kind of model or vocabulary has other keys, so it inherits none.
            (Some(Value::Table(section)), Value::Table(new))
                if new
                    .get("kind")
                    .is_none_or(|kind| section.get("kind") == Some(kind)) =>
            {
                for (_, keys) in ALTERNATIVES.iter().filter(|(owner, _)| owner == name) {
                    if keys.iter().any(|key| new.contains_key(*key)) {
                        section.retain(|key, _| !keys.contains(&key));
                    }
                }
                section.extend(new.clone());
            }
            _ => drop(base.insert(name.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZero;

    use burn::tensor::Device;
    use ops::random::Key;
    use shared::model::VocabularySizes;

    use super::*;

    fn resolve(layers: &[&str]) -> Result<Recipe> {
        let layers = Vec::from_iter(layers.iter().map(|layer| layer.parse().unwrap()));
        let recipe = Recipe::resolve(&layers)?;
        recipe.check().map(|()| recipe)
    }

    #[test]
    fn presets_have_their_stated_sizes() {
        for (preset, source, target, count) in [
            ("seq2seq", 8_014, 10_004, 24_451_348),
            ("tiny", 6_000, 6_000, 2_099_568),
        ] {
            let model = resolve(&[&format!("preset = '{preset}'")]).unwrap().model;
            let parameters = model.initialise(
                VocabularySizes { source, target },
                Key::new(1),
                &Device::flex(),
            );
            assert_eq!(parameters.unwrap().count(), count, "{preset}");
        }
    }

    #[test]
    fn a_resolved_recipe_reads_back_the_same() {
        for (preset, _) in PRESETS {
            let recipe = resolve(&[&format!("preset = '{preset}'\ninit = 'a'")]).unwrap();
            assert_eq!(
                resolve(&[&toml::to_string(&recipe).unwrap()]).unwrap(),
                recipe
            );
        }
    }

    #[test]
    fn a_trained_model_is_fine_tuned_unless_it_grows_or_a_preset_is_named() {
        let layers = [
            "",
            "init = 'a'",
            "init = 'a'\ngrow = true",
            "init = 'a'\npreset = 'base'",
        ];
        let presets = layers.map(|layer| resolve(&[layer]).unwrap().preset);
        assert_eq!(presets, ["tiny", FINE_TUNE, "tiny", "base"]);
    }

    #[test]
    fn a_later_limit_replaces_the_earlier_ones() {
        let training = resolve(&["training = { steps = 9, seed = 7 }", "training.epochs = 3"])
            .unwrap()
            .training
            .config;
        assert_eq!(
            (
                training.max_time,
                training.steps,
                training.epochs,
                training.seed
            ),
            (None, None, NonZero::new(3), 7)
        );
    }

    #[test]
    fn corpora_may_be_given_singly_or_in_lists() {
        for (layer, lengths) in [
            ("'a.tsv'", &[1][..]),
            ("['a.de', 'a.en']", &[2]),
            ("[['a.de', 'a.en'], ['b.tsv']]", &[2, 1]),
            ("[]", &[]),
        ] {
            let train = resolve(&[&format!("data.train = {layer}")])
                .unwrap()
                .data
                .train;
            assert_eq!(Vec::from_iter(train.iter().map(Vec::len)), lengths);
        }
    }

    #[test]
    fn a_corpus_is_stored_as_it_was_given_and_a_card_has_no_path() {
        let layer =
            "data.corpus = ['demo', { files = 'secret.tsv', weight = 2, synthetic = 'source' }]";
        let recipe = resolve(&[layer]).unwrap();
        assert_eq!(
            resolve(&[&toml::to_string(&recipe).unwrap()]).unwrap(),
            recipe
        );
        let card = recipe.for_card().unwrap();
        assert_eq!(
            card["data"]["corpus"],
            json!(["demo", { "weight": 2.0, "synthetic": "source" }])
        );
        assert!(recipe.changes_since_card(&card).unwrap().is_empty());
    }

    #[test]
    fn mistakes_are_named() {
        for (layer, named) in [
            (
                "training.dropuot = 0.1",
                r#"no key "dropuot" under [training]; did you mean "dropout"?"#,
            ),
            ("epochs = 3", r#"did you mean "epochs" under [training]?"#),
            ("training.lr = 1.0", r#"did you mean "learning_rate"?"#),
            ("trainig.seed = 1", r#"did you mean "training"?"#),
            ("data.keep = ['empty']", "keep may name only"),
            ("data.encoding = 'klingon'", "unknown encoding"),
            ("training.dropout = 'half'", "dropout"),
            ("training.threads = 0", "threads"),
            ("training.dropout = 1.0", "dropout is 1"),
            ("training.learning_rate = nan", "learning_rate is NaN"),
            ("training.max_time = '5'", "such as 90s"),
            ("training.teacher_forcing = [0.5, 0.5]", "for the GRU"),
            ("model.hidden = 3", "hidden"),
            ("data.corpus = [{ name = 'demo', wieght = 2 }]", "wieght"),
            (
                "data.corpus = [{ name = 'demo', weight = 0 }]",
                "weight is 0",
            ),
            ("data.corpus = [{ weight = 2 }]", "either a name or files"),
            (
                "data.corpus = [{ files = 'a', teacher = 'T' }]",
                "which side",
            ),
            (
                "data.corpus = [{ files = 'a', synthetic = 'de' }]",
                "`source` or `target`",
            ),
            ("data.noise = -1", "noise is -1"),
            ("grow = true", "give --init"),
            ("preset = 'fine-tune'", "give --init"),
            ("data.valid_general = 'a.tsv'", "give --init"),
            ("data.to = 'de'", "both languages"),
            ("preset = 'huge'", "tiny, base"),
        ] {
            let error = resolve(&[layer]).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }
}
