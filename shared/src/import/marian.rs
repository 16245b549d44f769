//! Marian (Junczys-Dowmunt et al. 2018) as OPUS-MT publishes it: the paper's Transformer, with a
//! SentencePiece model for each side and one vocabulary for both.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::converter::{Converter, MASKED_BIAS};
use super::sentencepiece::{SentencePiece, spaced};
use super::{GivenLanguages, Importer, PublishedFiles, header, read_json, unsupported};
use crate::error::Error;
use crate::model::{Activation, Normalisation, Positions, TransformerConfig, Variant};
use crate::model_file::Direction;
use text::{SPECIALS, START, Vocabulary};

#[derive(Deserialize)]
struct MarianConfig {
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
struct TokenizerConfig {
    /// Several are joined by `+`. Both fields are null unless whoever saved the model set them.
    source_lang: Option<String>,
    target_lang: Option<String>,
}

impl MarianConfig {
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
        if self.encoder_attention_heads != self.decoder_attention_heads
            || self.encoder_ffn_dim != self.decoder_ffn_dim
        {
            return refuse("an encoder and a decoder of different sizes");
        }
        Ok(TransformerConfig {
            encoder_layers: self.encoder_layers,
            decoder_layers: self.decoder_layers,
            width: self.d_model,
            feed_forward: self.encoder_ffn_dim,
            heads: self.encoder_attention_heads,
            variant: Variant {
                norm: Normalisation::After,
                positions: Positions::Sinusoidal,
                activation,
                ..Variant::default()
            },
        })
    }
}

pub fn importer(files: &PublishedFiles, given: GivenLanguages) -> Result<Importer, Error> {
    let config: MarianConfig = read_json(files, "config.json")?;
    let transformer = config.transformer()?;
    let rows: BTreeMap<String, usize> = read_json(files, "vocab.json")?;
    // The published rows of our padding, unknown, start and end tokens.
    let specials = [
        None,
        rows.get("<unk>").copied(),
        Some(config.decoder_start_token_id),
        Some(config.eos_token_id),
    ];
    // Keyed by row, so that no row is taken twice.
    let texts: BTreeMap<usize, String> = rows
        .iter()
        .filter(|(text, row)| !text.is_empty() && !specials.contains(&Some(**row)))
        .map(|(text, row)| (*row, spaced(text)))
        .collect();
    let tokens = Vec::from_iter(texts.values().cloned());

    let stated = read_json(files, "tokenizer_config.json")?;
    let directions = directions(given, stated, &tokens)?;
    let vocabulary = Vocabulary::Unigram {
        reserved: SPECIALS,
        byte_fallback: false,
        keeps_non_joiner: false,
        rules: None,
        byte_pairs: false,
        tokens,
        target_tokens: Vec::new(),
        source: SentencePiece::read(files, "source.spm")?.scored(),
        target: SentencePiece::read(files, "target.spm")?.scored(),
    };
    Ok(Importer {
        header: header(transformer, vocabulary, directions)?,
        embedding_rows: specials
            .into_iter()
            .chain(texts.into_keys().map(Some))
            .collect(),
        convert,
    })
}

/// Every pair of a source and a target language. A model of several targets is told which to write
/// by a token such as `>>fra<<`.
fn directions(
    given: GivenLanguages,
    stated: TokenizerConfig,
    tokens: &[String],
) -> Result<Vec<Direction>, Error> {
    const MAX_SOURCES: usize = 100;
    let unnamed = |side: &str| {
        Error::Import(format!(
            "tokenizer_config.json does not name the {side} language: give its code"
        ))
    };
    let sources = given.from.or(stated.source_lang);
    let sources = sources.ok_or_else(|| unnamed("source"))?;

    let tagged = (u32::from(SPECIALS)..)
        .zip(tokens)
        .filter_map(|(id, token)| {
            let code = token.strip_prefix(">>")?.strip_suffix("<<")?;
            Direction::is_language_code(code).then(|| (code.to_owned(), vec![id]))
        });
    let mut targets = Vec::from_iter(tagged);
    if targets.is_empty() {
        let target = given.to.or(stated.target_lang);
        targets.push((target.ok_or_else(|| unnamed("target"))?, Vec::new()));
    } else if given.to.is_some() {
        return Err(Error::Import(
            "its vocabulary names its target languages, so none can be given".into(),
        ));
    }

    let mut directions = Vec::new();
    for from in sources.split('+').take(MAX_SOURCES) {
        for (to, prefix) in &targets {
            let mut direction = Direction::new(from, to, START);
            direction.prefix.clone_from(prefix);
            directions.push(direction);
        }
    }
    Ok(directions)
}

fn convert(converter: &mut Converter, config: &TransformerConfig) -> Result<(), Error> {
    let biases = converter.read("final_logits_bias")?.values;
    // The decoder starts from the padding token, which Marian is never allowed to write.
    let start_row = converter.embedding_rows()[START as usize];
    let bias = |row| match biases.get(row) {
        Some(bias) if Some(row) != start_row => *bias,
        _ => MASKED_BIAS,
    };
    let names = [
        "model.shared.weight",
        "model.encoder.embed_tokens.weight",
        "model.decoder.embed_tokens.weight",
        "lm_head.weight",
    ];
    converter.embedding(&names, 1.0, bias)?;

    for (stack, layers) in [
        ("encoder", config.encoder_layers),
        ("decoder", config.decoder_layers),
    ] {
        // Some checkpoints hold the sinusoids, which we compute.
        converter.skip(&format!("model.{stack}.embed_positions.weight"));
        let modules = modules(stack == "decoder");
        for layer in 0..layers {
            for LayerPart { ours, theirs } in &modules {
                for tensor in ["weight", "bias"] {
                    let name = |part| format!("model.{stack}.layers.{layer}.{part}.{tensor}");
                    let theirs = Vec::from_iter(theirs.iter().map(name));
                    converter.copy(&format!("{stack}.{layer}.{ours}.{tensor}"), &theirs, 1.0)?;
                }
            }
        }
    }
    Ok(())
}

/// A part of a layer that has a weight and a bias.
struct LayerPart {
    ours: String,
    /// The published modules that it is the concatenation of.
    theirs: Vec<String>,
}

fn modules(is_decoder: bool) -> Vec<LayerPart> {
    let module = |ours: &str, theirs: &[&str]| LayerPart {
        ours: ours.into(),
        theirs: theirs.iter().map(|&name| name.into()).collect(),
    };
    let attention = |ours: &str, theirs: &str| {
        let [query, key, value, output] =
            ["q", "k", "v", "out"].map(|name| format!("{theirs}.{name}_proj"));
        [
            module(&format!("{ours}.norm"), &[&format!("{theirs}_layer_norm")]),
            module(&format!("{ours}.query"), &[&query]),
            module(&format!("{ours}.key_value"), &[&key, &value]),
            module(&format!("{ours}.output"), &[&output]),
        ]
    };
    let mut modules = vec![
        module("feed_forward.norm", &["final_layer_norm"]),
        module("feed_forward.expand", &["fc1"]),
        module("feed_forward.contract", &["fc2"]),
    ];
    modules.extend(attention("attention", "self_attn"));
    if is_decoder {
        modules.extend(attention("cross_attention", "encoder_attn"));
    }
    modules
}
