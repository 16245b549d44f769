//! The Transformer of Vaswani et al. (2017), "Attention is all you need".
//!
//! Departures: each block normalises its input and not its sum (Xiong et al. 2020), which trains
//! at higher rates; a position's sines come before its cosines; the output has a bias. A
//! [`Variant`] chooses other norms, positions and activations, as T5 and Marian have them.
//!
//! Activations are `[tokens, width]`, with sentences end to end and no padding.

mod blocks;
mod config;
mod embedding;

use burn::tensor::{Device, Tensor};

use super::{
    Decoder, ForwardOptions, Init, Model, Pair, Step, VocabularySizes, WeightLoader, joint_size,
};
use crate::error::Error;
use crate::ops::{AttentionMask, Dropout, KeyRows, KvCache, Linear, PositionBias, Ragged};
use blocks::{Attention, FeedForward, FinalNorm};
pub use config::{Activation, Normalisation, Positions, TransformerConfig, Variant};
use embedding::Embedding;

struct EncoderLayer {
    attention: Attention,
    feed_forward: FeedForward,
}

struct DecoderLayer {
    attention: Attention,
    cross_attention: Attention,
    feed_forward: FeedForward,
}

/// The encoded sources: computed once, read at every decoding step.
struct Memory {
    sentences: Ragged,
    /// For each decoder layer, `[source tokens, 2 · width]`.
    keys_values: Vec<Tensor<2>>,
}

pub struct Transformer {
    /// It serves both languages, and shares its weight with `output`.
    embedding: Embedding,
    encoder: Vec<EncoderLayer>,
    encoder_bias: Option<PositionBias>,
    encoder_norm: FinalNorm,
    decoder: Vec<DecoderLayer>,
    decoder_bias: Option<PositionBias>,
    decoder_norm: FinalNorm,
    output: Linear,
    device: Device,
}

impl Transformer {
    pub fn new(
        config: &TransformerConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        config.check()?;
        let vocabulary = joint_size(vocabulary)?;
        let init = Init::Normal((config.width as f32).powf(-0.5));
        let output = Linear {
            weight: loader.embedding("embedding.weight", [vocabulary, config.width], init)?,
            bias: loader.vector("output.bias", vocabulary, Init::Constant(0.0))?,
        };
        let device = output.bias.device();
        let mut encoder = Vec::new();
        for layer in 0..config.encoder_layers {
            let name = |block| format!("encoder.{layer}.{block}");
            encoder.push(EncoderLayer {
                attention: Attention::new(&name("attention"), config, loader)?,
                feed_forward: FeedForward::new(&name("feed_forward"), config, loader)?,
            });
        }
        let mut decoder = Vec::new();
        for layer in 0..config.decoder_layers {
            let name = |block| format!("decoder.{layer}.{block}");
            decoder.push(DecoderLayer {
                attention: Attention::new(&name("attention"), config, loader)?,
                cross_attention: Attention::new(&name("cross_attention"), config, loader)?,
                feed_forward: FeedForward::new(&name("feed_forward"), config, loader)?,
            });
        }
        Ok(Self {
            embedding: Embedding::new(output.weight.clone(), config, &device),
            encoder,
            decoder,
            encoder_bias: position_bias("encoder.position_bias", config, loader)?,
            decoder_bias: position_bias("decoder.position_bias", config, loader)?,
            encoder_norm: FinalNorm::new("encoder", config, loader)?,
            decoder_norm: FinalNorm::new("decoder", config, loader)?,
            output,
            device,
        })
    }

    fn run_encoder(&self, sources: &[&[u32]], dropout: &mut Dropout) -> Memory {
        let sentences = Ragged::new(sources.iter().map(|source| source.len()), &self.device);
        let mask =
            AttentionMask::full(&sentences, &sentences).with_bias(self.encoder_bias.as_ref());
        let tokens = sources.iter().copied().flatten().copied();

        let mut x = dropout.apply(self.embedding.forward(tokens, &sentences));
        for layer in &self.encoder {
            x = layer.attention.forward(x, &mask, dropout);
            x = layer.feed_forward.forward(x, dropout);
        }
        let encoded = self.encoder_norm.forward(x);

        let project =
            |layer: &DecoderLayer| layer.cross_attention.key_value.forward(encoded.clone());
        Memory {
            sentences,
            keys_values: self.decoder.iter().map(project).collect(),
        }
    }
}

fn position_bias(
    name: &str,
    config: &TransformerConfig,
    loader: &mut dyn WeightLoader,
) -> Result<Option<PositionBias>, Error> {
    let Positions::Relative { reach } = config.variant.positions else {
        return Ok(None);
    };
    let table = loader.vector(name, config.heads * (2 * reach + 1), Init::Constant(0.0))?;
    Ok(Some(PositionBias { table, reach }))
}

impl Model for Transformer {
    fn encode(&self, sources: &[&[u32]]) -> Box<dyn Decoder + '_> {
        let memory = self.run_encoder(sources, &mut Dropout::off());
        let sentences = Vec::from_iter(0..sources.len());
        Box::new(DecoderState {
            model: self,
            source_rows: KeyRows::of_sentences(&memory.sentences, &sentences),
            memory,
            caches: self.decoder.iter().map(|_| KvCache::default()).collect(),
            cached_rows: 0,
            target_rows: KeyRows::new(sources.iter().map(|_| [])),
        })
    }

    fn teacher_forced(&self, pairs: &[Pair], options: ForwardOptions) -> Tensor<2> {
        let dropout = &mut Dropout::new(options.dropout, options.key);
        let sources = Vec::from_iter(pairs.iter().map(|pair| pair.source));
        let memory = self.run_encoder(&sources, dropout);

        let targets = Ragged::new(pairs.iter().map(|pair| pair.target.len()), &self.device);
        let causal_mask = AttentionMask::causal(&targets).with_bias(self.decoder_bias.as_ref());
        let cross_mask = AttentionMask::full(&targets, &memory.sentences);
        let tokens = pairs
            .iter()
            .flat_map(|pair| (0..pair.target.len()).map(|position| pair.input(position)));

        let mut x = dropout.apply(self.embedding.forward(tokens, &targets));
        for (layer, memory) in self.decoder.iter().zip(memory.keys_values) {
            x = layer.attention.forward(x, &causal_mask, dropout);
            x = layer
                .cross_attention
                .forward_cross(x, memory, &cross_mask, dropout);
            x = layer.feed_forward.forward(x, dropout);
        }
        self.decoder_norm.forward(x)
    }

    fn output(&self) -> &Linear {
        &self.output
    }
}

struct DecoderState<'a> {
    model: &'a Transformer,
    memory: Memory,
    /// Each row's sentence in `memory`.
    source_rows: KeyRows,
    /// One for each layer.
    caches: Vec<KvCache>,
    /// How many rows each of the `caches` holds.
    cached_rows: u32,
    /// Each row's own past in `caches`.
    target_rows: KeyRows,
}

impl Decoder for DecoderState<'_> {
    fn step(&mut self, tokens: &[u32]) -> Step {
        let model = self.model;
        let position = self.target_rows.of(0).len();
        let pasts = self.target_rows.iter().zip(self.cached_rows..);
        self.target_rows = KeyRows::new(pasts.map(|(past, new)| past.iter().copied().chain([new])));
        self.cached_rows += tokens.len() as u32;
        let bias = model.decoder_bias.as_ref();

        let mut x = model.embedding.step(tokens, position);
        let mut attentions = Vec::new();
        for (index, layer) in model.decoder.iter().enumerate() {
            let memory = self.memory.keys_values[index].clone();
            let attention;
            x = layer
                .attention
                .step(x, &mut self.caches[index], &self.target_rows, bias);
            (x, attention) = layer
                .cross_attention
                .step_cross(x, memory, &self.source_rows);
            x = layer.feed_forward.forward(x, &mut Dropout::off());
            attentions.push(attention);
        }
        // The last layer but one aligns best (Garg et al. 2019), unless it is the first. That one
        // knows little but the token before, and often attends to that token's source.
        let aligning = match attentions.len() {
            2 => 1,
            layers => layers.saturating_sub(2),
        };
        Step {
            logits: model.output.forward(model.decoder_norm.forward(x)),
            attention: attentions.swap_remove(aligning),
        }
    }

    fn reorder(&mut self, parents: &[usize]) {
        self.source_rows = self.source_rows.select(parents);
        self.target_rows = self.target_rows.select(parents);
    }
}
