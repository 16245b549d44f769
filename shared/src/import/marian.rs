//! Marian (Junczys-Dowmunt et al. 2018) as OPUS-MT publishes it: the paper's Transformer, with a
//! SentencePiece model for each side and one vocabulary for both.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::sentencepiece::{SentencePiece, spaced};
use super::weights::{Converter, NEVER};
use super::{Files, Importer, header, read_json, unsupported};
use crate::error::Error;
use crate::model::{Activation, Normalisation, Positions, TransformerConfig, Variant};
use crate::model_file::Direction;
use crate::text::{SPECIALS, START, Vocabulary};

#[derive(Deserialize)]
struct Config {
    d_model: usize,
    encoder_layers: usize,
    decoder_layers: usize,
    encoder_attention_heads: usize,
    decoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_ffn_dim: usize,
    activation_function: String,
    #[serde(default)]
    scale_embedding: bool,
    share_encoder_decoder_embeddings: Option<bool>,
    tie_word_embeddings: Option<bool>,
    decoder_start_token_id: usize,
    eos_token_id: usize,
}

#[derive(Deserialize)]
struct Languages {
    source_lang: String,
    target_lang: String,
}

impl Config {
    fn transformer(&self) -> Result<TransformerConfig, Error> {
        let refuse = |difference: &str| Err(unsupported(&format!("a Marian with {difference}")));
        let activation = match self.activation_function.as_str() {
            "relu" => Activation::Relu,
            "swish" | "silu" => Activation::Swish,
            other => return refuse(&format!("the activation {other:?}")),
        };
        if [
            self.share_encoder_decoder_embeddings,
            self.tie_word_embeddings,
        ]
        .contains(&Some(false))
        {
            return refuse("more than one embedding");
        }
        if !self.scale_embedding {
            return refuse("unscaled embeddings");
        }
        let (heads, feed_forward) = (self.encoder_attention_heads, self.encoder_ffn_dim);
        if (heads, feed_forward) != (self.decoder_attention_heads, self.decoder_ffn_dim) {
            return refuse("an encoder and a decoder of different sizes");
        }
        Ok(TransformerConfig {
            encoder_layers: self.encoder_layers,
            decoder_layers: self.decoder_layers,
            width: self.d_model,
            feed_forward,
            heads,
            variant: Variant {
                norm: Normalisation::After,
                positions: Positions::Sinusoidal,
                activation,
            },
        })
    }
}

pub fn describe(files: &Files) -> Result<Importer, Error> {
    let config: Config = read_json(files, "config.json")?;
    let transformer = config.transformer()?;
    let rows: BTreeMap<String, usize> = read_json(files, "vocab.json")?;
    let (start, end) = (config.decoder_start_token_id, config.eos_token_id);
    let specials = [None, rows.get("<unk>").copied(), Some(start), Some(end)];
    // By row, so that no row is taken twice.
    let texts: BTreeMap<usize, String> = rows
        .iter()
        .filter(|(text, row)| !text.is_empty() && !specials.contains(&Some(**row)))
        .map(|(text, row)| (*row, spaced(text)))
        .collect();
    let tokens = Vec::from_iter(texts.values().cloned());

    let directions = directions(&read_json(files, "tokenizer_config.json")?, &tokens);
    let vocabulary = Vocabulary::Unigram {
        reserved: SPECIALS,
        tokens,
        source: SentencePiece::read(files, "source.spm")?.scored(),
        target: SentencePiece::read(files, "target.spm")?.scored(),
    };
    Ok(Importer {
        header: header(transformer, vocabulary, directions)?,
        rows: specials
            .into_iter()
            .chain(texts.into_keys().map(Some))
            .collect(),
        convert,
    })
}

/// A model of several target languages is told which by a token such as `>>fra<<`.
fn directions(languages: &Languages, tokens: &[String]) -> Vec<Direction> {
    const MAX_SOURCES: usize = 100;
    let tagged = (u32::from(SPECIALS)..)
        .zip(tokens)
        .filter_map(|(id, token)| {
            let code = token.strip_prefix(">>")?.strip_suffix("<<")?;
            Direction::is_language_code(code).then(|| (code, vec![id]))
        });
    let mut targets = Vec::from_iter(tagged);
    if targets.is_empty() {
        targets.push((&languages.target_lang, Vec::new()));
    }
    let mut directions = Vec::new();
    for from in languages.source_lang.split('+').take(MAX_SOURCES) {
        for (to, prefix) in &targets {
            let mut direction = Direction::new(from, to, START);
            direction.prefix.clone_from(prefix);
            directions.push(direction);
        }
    }
    directions
}

fn convert(to: &mut Converter, config: &TransformerConfig) -> Result<(), Error> {
    // The decoder starts from the padding token, which Marian is never allowed to write.
    let (biases, start) = (
        to.read(&["final_logits_bias"])?.values,
        to.rows[START as usize],
    );
    let bias = |row| {
        biases
            .get(row)
            .filter(|_| Some(row) != start)
            .map_or(NEVER, |bias| *bias)
    };
    let names = [
        "model.shared.weight",
        "model.encoder.embed_tokens.weight",
        "model.decoder.embed_tokens.weight",
        "lm_head.weight",
    ];
    to.embedding(&names, 1.0, bias)?;

    for (stack, layers) in [
        ("encoder", config.encoder_layers),
        ("decoder", config.decoder_layers),
    ] {
        let mut parts = vec![
            (
                "feed_forward.norm".to_owned(),
                vec!["final_layer_norm".to_owned()],
            ),
            ("feed_forward.expand".to_owned(), vec!["fc1".to_owned()]),
            ("feed_forward.contract".to_owned(), vec!["fc2".to_owned()]),
        ];
        let attentions = [
            ("attention", "self_attn"),
            ("cross_attention", "encoder_attn"),
        ];
        for (ours, theirs) in &attentions[..if stack == "decoder" { 2 } else { 1 }] {
            let projection = |name| format!("{theirs}.{name}_proj");
            parts.extend([
                (format!("{ours}.norm"), vec![format!("{theirs}_layer_norm")]),
                (format!("{ours}.query"), vec![projection("q")]),
                (
                    format!("{ours}.key_value"),
                    vec![projection("k"), projection("v")],
                ),
                (format!("{ours}.output"), vec![projection("out")]),
            ]);
        }
        for layer in 0..layers {
            for (ours, theirs) in &parts {
                for end in ["weight", "bias"] {
                    let name = |part| format!("model.{stack}.layers.{layer}.{part}.{end}");
                    let theirs = Vec::from_iter(theirs.iter().map(name));
                    to.copy(&format!("{stack}.{layer}.{ours}.{end}"), &theirs, 1.0)?;
                }
            }
        }
    }
    Ok(())
}
