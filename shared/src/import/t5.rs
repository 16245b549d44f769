//! The original T5 (Raffel et al. 2020).
//!
//! It has no biases, so ours are zeros. It does not scale attention scores, so its queries are
//! scaled the other way. It scales the output by 1/√width and not the input by √width, so its
//! embedding is divided by √width.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::converter::{Converter, misshapen};
use super::sentencepiece::SentencePiece;
use super::weights::Floats;
use super::{Importer, PublishedFiles, header, read_json, unsupported};
use crate::error::Error;
use crate::model::{Activation, Normalisation, Positions, TransformerConfig, Variant};
use crate::model_file::Direction;
use ops::RmsNorm;
use text::{PairSide, SPECIALS, START, Tokenizer, Vocabulary};

/// The fields of `config.json`. One that is absent has the default of `transformers`.
#[derive(Deserialize)]
struct T5Config {
    d_model: usize,
    d_kv: usize,
    d_ff: usize,
    num_heads: usize,
    num_layers: usize,
    num_decoder_layers: Option<usize>,
    relative_attention_max_distance: Option<usize>,
    layer_norm_epsilon: Option<f32>,
    feed_forward_proj: Option<String>,
    tie_word_embeddings: Option<bool>,
    scale_decoder_outputs: Option<bool>,
    decoder_start_token_id: Option<usize>,
    eos_token_id: Option<usize>,
    task_specific_params: Option<BTreeMap<String, T5Task>>,
}

#[derive(Deserialize)]
struct T5Task {
    #[serde(default)]
    prefix: String,
}

impl T5Config {
    fn check(&self) -> Result<(), Error> {
        let activation = self.feed_forward_proj.as_deref().unwrap_or("relu");
        let difference = if activation != "relu" {
            format!("the activation {activation:?} (version 1.1, Flan or mT5)")
        } else if [self.tie_word_embeddings, self.scale_decoder_outputs].contains(&Some(false)) {
            "an output layer of its own".into()
        } else if self.d_kv.checked_mul(self.num_heads) != Some(self.d_model) {
            "heads that do not add up to its width".into()
        } else if self
            .layer_norm_epsilon
            .is_some_and(|it| it != RmsNorm::EPSILON)
        {
            "another layer_norm_epsilon than 1e-6".into()
        } else {
            return Ok(());
        };
        Err(unsupported(&format!("a T5 with {difference}")))
    }
}

pub fn importer(files: &PublishedFiles) -> Result<Importer, Error> {
    let config: T5Config = read_json(files, "config.json")?;
    config.check()?;
    let model = SentencePiece::read(files, "spiece.model")?;

    let vocabulary = Vocabulary::Unigram {
        reserved: SPECIALS,
        byte_fallback: false,
        keeps_non_joiner: false,
        rules: None,
        byte_pairs: false,
        tokens: model.tokens(),
        target_tokens: Vec::new(),
        source: model.scored(),
        target: Vec::new(),
    };

    let tokenizer = Tokenizer::new(&vocabulary)?;
    let direction = |(name, task): (&String, &T5Task)| {
        let (from, to) = name.strip_prefix("translation_")?.split_once("_to_")?;
        let mut direction = Direction::new(from, to, START);
        direction.prefix = tokenizer.encode(&task.prefix, PairSide::Source);
        // The end token belongs after the sentence.
        direction.prefix.pop();
        Some(direction)
    };
    let tasks = config.task_specific_params.iter().flatten();
    let directions = Vec::from_iter(tasks.filter_map(direction));
    if directions.is_empty() {
        return Err(Error::Import(
            "config.json names no task such as translation_en_to_de in task_specific_params, so its languages are unknown".into(),
        ));
    }

    let transformer = TransformerConfig {
        encoder_layers: config.num_layers,
        decoder_layers: config.num_decoder_layers.unwrap_or(config.num_layers),
        width: config.d_model,
        feed_forward: config.d_ff,
        heads: config.num_heads,
        variant: Variant {
            norm: Normalisation::Rms,
            positions: Positions::Relative {
                reach: config.relative_attention_max_distance.unwrap_or(128),
            },
            activation: Activation::Relu,
            ..Variant::default()
        },
    };
    Ok(Importer {
        header: header(transformer, vocabulary, directions)?,
        // The rows after the last piece are the sentinels of pre-training, and are left out.
        embedding_rows: model.rows(
            config.decoder_start_token_id.or(Some(0)),
            config.eos_token_id.or(Some(1)),
        ),
        convert,
    })
}

fn convert(converter: &mut Converter, config: &TransformerConfig) -> Result<(), Error> {
    let names = [
        "shared.weight",
        "encoder.embed_tokens.weight",
        "decoder.embed_tokens.weight",
        "lm_head.weight",
    ];
    converter.embedding(&names, (config.width as f32).sqrt().recip(), |_| 0.0)?;
    // Google's checkpoints have this table, which `transformers` does not use either.
    converter.skip("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight");

    for (stack, layers) in [
        ("encoder", config.encoder_layers),
        ("decoder", config.decoder_layers),
    ] {
        for layer in 0..layers {
            convert_layer(converter, config, stack, layer)?;
        }
        let norm = format!("{stack}.final_layer_norm.weight");
        converter.copy(&format!("{stack}.norm.weight"), &[norm], 1.0)?;
        let bias = position_bias(converter, stack, config)?;
        converter.write(&format!("{stack}.position_bias"), bias);
    }
    Ok(())
}

fn convert_layer(
    converter: &mut Converter,
    config: &TransformerConfig,
    stack: &str,
    layer: usize,
) -> Result<(), Error> {
    let query_factor = ((config.width / config.heads) as f32).sqrt();
    // Our name and theirs, in their order.
    let mut sublayers = vec![("attention", "SelfAttention")];
    if stack == "decoder" {
        sublayers.push(("cross_attention", "EncDecAttention"));
    }
    sublayers.push(("feed_forward", "DenseReluDense"));

    for (index, (sublayer, module)) in sublayers.into_iter().enumerate() {
        let ours = format!("{stack}.{layer}.{sublayer}");
        let theirs = format!("{stack}.block.{layer}.layer.{index}");
        let norm = format!("{theirs}.layer_norm.weight");
        converter.copy(&format!("{ours}.norm.weight"), &[norm], 1.0)?;

        let mut linear = |name: &str, parts: &[&str], factor: f32| -> Result<(), Error> {
            let weight = |part| format!("{theirs}.{module}.{part}.weight");
            let weights = Vec::from_iter(parts.iter().map(weight));
            let rows = converter.copy(&format!("{ours}.{name}.weight"), &weights, factor)?;
            converter.write(
                &format!("{ours}.{name}.bias"),
                Floats::from_iter(vec![0.0; rows]),
            );
            Ok(())
        };
        if sublayer == "feed_forward" {
            linear("expand", &["wi"], 1.0)?;
            linear("contract", &["wo"], 1.0)?;
        } else {
            linear("query", &["q"], query_factor)?;
            linear("key_value", &["k", "v"], 1.0)?;
            linear("output", &["o"], 1.0)?;
        }
    }
    Ok(())
}

/// A stack's relative position bias, `[heads, 2 * reach + 1]` flattened. T5 has a bias for each
/// bucket of distances, and we have one for each distance.
fn position_bias(
    converter: &mut Converter,
    stack: &str,
    config: &TransformerConfig,
) -> Result<Floats, Error> {
    let Positions::Relative { reach } = config.variant.positions else {
        unreachable!("T5's positions are relative");
    };
    let name = format!("{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight");
    let table = converter.read(&name)?;
    let buckets = table.shape[0];
    if table.shape != [buckets, config.heads] || !(4..2 * reach).contains(&buckets) {
        return Err(misshapen(&name, &table));
    }
    // The encoder gives half of its buckets to later keys, which the decoder never sees.
    let bucket_at = |slot: usize| match (stack, slot.checked_sub(reach)) {
        ("encoder", Some(ahead @ 1..)) => buckets / 2 + bucket(ahead, buckets / 2, reach),
        ("encoder", _) => bucket(reach - slot, buckets / 2, reach),
        _ => bucket(reach.saturating_sub(slot), buckets, reach),
    };
    let values = &table.values;
    let of_head =
        |head| (0..=2 * reach).map(move |slot| values[bucket_at(slot) * config.heads + head]);
    Ok((0..config.heads).flat_map(of_head).collect())
}

/// The bucket of a distance. Half of the buckets hold one distance each, and the others widen
/// evenly on a log scale.
fn bucket(distance: usize, buckets: usize, reach: usize) -> usize {
    let exact = buckets / 2;
    if distance < exact {
        return distance;
    }
    let share = (distance as f64 / exact as f64).ln() / (reach as f64 / exact as f64).ln();
    // A distance on a border must not be rounded into the bucket below.
    (exact + (share * (buckets - exact) as f64 + 1e-9) as usize).min(buckets - 1)
}

#[test]
fn buckets_start_where_those_of_transformers_do() {
    let starts = |buckets| {
        let is_start = |&at: &usize| bucket(at, buckets, 128) != bucket(at - 1, buckets, 128);
        Vec::from_iter((buckets / 2..200).filter(is_start))
    };
    assert_eq!(starts(16), [8, 12, 16, 23, 32, 46, 64, 91]);
    assert_eq!(
        starts(32),
        [
            16, 19, 21, 24, 27, 31, 35, 40, 46, 52, 59, 67, 77, 87, 99, 113
        ]
    );
}
