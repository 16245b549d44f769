//! The Transformer of Vaswani et al. (2017), "Attention is all you need".
//!
//! Departures: each block normalises its input and not its sum (Xiong et al. 2020), which trains
//! at higher rates; a position's sines come before its cosines; the output has a bias. A
//! [`Variant`] chooses other norms, positions and activations, and a recurrent decoder, as
//! published models have them.
//!
//! Activations are `[tokens, width]`, with sentences end to end and no padding.

mod blocks;
mod config;
mod embedding;
mod history;

use burn::tensor::Tensor;

use super::{
    Decoder, ForwardOptions, Init, Model, Pair, Step, VocabularySizes, WeightLoader, joint_size,
};
use crate::error::Error;
use blocks::{Attention, FeedForward, FinalNorm};
pub use config::{Activation, HistoryKind, Normalisation, Positions, TransformerConfig, Variant};
use embedding::Embedding;
use history::{DecoderCache, SelfAttentionOrSsru};
use ops::{AttentionMask, Dropout, KeyRows, Linear, PositionBias, Ragged, ShortlistedLinear};

struct EncoderLayer {
    attention: Attention,
    feed_forward: FeedForward,
}

/// A decoder layer, less its first block, which is in [`SelfAttentionOrSsru`].
struct DecoderLayer {
    cross_attention: Attention,
    feed_forward: FeedForward,
}

/// The encoded sources: computed once, read at every decoding step.
struct EncodedSources {
    sentences: Ragged,
    /// For each decoder layer, a row for each source token.
    keys_values: Vec<Tensor<2>>,
}

pub struct Transformer {
    source_embedding: Embedding,
    /// The target's embedding. It shares its weight with `output`, and in most models with
    /// `source_embedding`.
    target_embedding: Embedding,
    encoder: Vec<EncoderLayer>,
    encoder_bias: Option<PositionBias>,
    encoder_norm: FinalNorm,
    history: SelfAttentionOrSsru,
    decoder: Vec<DecoderLayer>,
    /// The layer whose cross-attention aligns the words best.
    aligning_layer: usize,
    decoder_bias: Option<PositionBias>,
    decoder_norm: FinalNorm,
    output: Linear,
}

impl Transformer {
    pub fn new(
        config: &TransformerConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        config.check()?;
        let init = Init::Normal((config.width as f32).powf(-0.5));
        let output = Linear {
            weight: loader.embedding(
                "embedding.weight",
                [vocabulary.target, config.width],
                init,
            )?,
            bias: loader.vector("output.bias", vocabulary.target, Init::Constant(0.0))?,
        };
        let source_weight = if config.variant.source_embedding {
            loader.embedding(
                "source_embedding.weight",
                [vocabulary.source, config.width],
                init,
            )?
        } else {
            joint_size(vocabulary)?;
            output.weight.clone()
        };
        let device = output.bias.device();
        let mut encoder = Vec::new();
        for layer in 0..config.encoder_layers {
            let name = |block| format!("encoder.{layer}.{block}");
            encoder.push(EncoderLayer {
                attention: Attention::new(&name("attention"), false, config, loader)?,
                feed_forward: FeedForward::new(&name("feed_forward"), config, loader)?,
            });
        }
        let mut history = SelfAttentionOrSsru::empty(config.variant.history);
        let mut decoder = Vec::new();
        for layer in 0..config.decoder_layers {
            let name = |block| format!("decoder.{layer}.{block}");
            history.add_layer(&format!("decoder.{layer}"), config, loader)?;
            let aligns = layer == aligning_layer(config);
            decoder.push(DecoderLayer {
                cross_attention: Attention::new(&name("cross_attention"), aligns, config, loader)?,
                feed_forward: FeedForward::new(&name("feed_forward"), config, loader)?,
            });
        }
        Ok(Self {
            source_embedding: Embedding::new(source_weight, config, &device),
            target_embedding: Embedding::new(output.weight.clone(), config, &device),
            encoder,
            history,
            decoder,
            aligning_layer: aligning_layer(config),
            encoder_bias: position_bias("encoder.position_bias", config, loader)?,
            decoder_bias: position_bias("decoder.position_bias", config, loader)?,
            encoder_norm: FinalNorm::new("encoder", config, loader)?,
            decoder_norm: FinalNorm::new("decoder", config, loader)?,
            output,
        })
    }

    /// `keep` gets each decoder layer's projection, and the keys and values that it has made.
    fn run_encoder(
        &self,
        sources: &[&[u32]],
        dropout: &mut Dropout,
        keep: fn(&Linear, Tensor<2>) -> Tensor<2>,
    ) -> EncodedSources {
        let sentences = Ragged::new(sources.iter().map(|source| source.len()));
        let mask =
            AttentionMask::full(&sentences, &sentences).with_bias(self.encoder_bias.as_ref());

        let mut x = dropout.apply(self.source_embedding.forward(&sources.concat(), &sentences));
        for layer in &self.encoder {
            x = layer.attention.forward(x, &mask, dropout);
            x = layer.feed_forward.forward(x, dropout);
        }
        let encoded = self.encoder_norm.forward(x);

        let project = |layer: &DecoderLayer| {
            let projection = &layer.cross_attention.key_value;
            keep(projection, projection.forward(encoded.clone()))
        };
        EncodedSources {
            sentences,
            keys_values: self.decoder.iter().map(project).collect(),
        }
    }
}

/// Unless the last layer was taught to, the last but one aligns best (Garg et al. 2019), if it is
/// not the first. That one knows little but the token before, and often attends to that token's source.
fn aligning_layer(config: &TransformerConfig) -> usize {
    match config.decoder_layers {
        layers if layers <= 2 || config.variant.guided_alignment => layers - 1,
        layers => layers - 2,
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
        let memory = self.run_encoder(sources, &mut Dropout::off(), ops::keys_values_for_steps);
        let sentences = Vec::from_iter(0..sources.len());
        Box::new(DecoderState {
            model: self,
            source_rows: KeyRows::of_sentences(&memory.sentences, &sentences),
            past: (self.history).start(&memory.sentences, self.decoder_bias.as_ref()),
            memory,
            position: 0,
            sentences,
            shortlisted: None,
        })
    }

    fn teacher_forced(&self, pairs: &[Pair], options: ForwardOptions) -> Tensor<2> {
        let dropout = &mut Dropout::new(options.dropout, options.key);
        let sources = Vec::from_iter(pairs.iter().map(|pair| pair.source));
        let memory = self.run_encoder(&sources, dropout, |_, keys_values| keys_values);

        let targets = Ragged::new(pairs.iter().map(|pair| pair.target.len()));
        let history = self
            .history
            .whole_pass(&targets, self.decoder_bias.as_ref());
        let cross_mask = AttentionMask::full(&targets, &memory.sentences);
        let tokens = pairs
            .iter()
            .flat_map(|pair| (0..pair.target.len()).map(|position| pair.input(position)));

        let mut x = dropout.apply(
            self.target_embedding
                .forward(&Vec::from_iter(tokens), &targets),
        );
        for (index, (layer, memory)) in self.decoder.iter().zip(memory.keys_values).enumerate() {
            x = history(index, x, dropout);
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
    memory: EncodedSources,
    /// Each row's sentence.
    sentences: Vec<usize>,
    /// The rows of `memory` that each row attends to.
    source_rows: KeyRows,
    past: DecoderCache<'a>,
    /// The steps so far.
    position: usize,
    /// The output layer's shortlisted rows, which are scored in place of the whole layer.
    shortlisted: Option<ShortlistedLinear>,
}

impl Decoder for DecoderState<'_> {
    fn step(&mut self, tokens: &[u32]) -> Step {
        let model = self.model;
        let mut x = model.target_embedding.step(tokens, self.position);
        self.position += 1;
        self.past.advance();

        let mut attentions = Vec::new();
        for (index, layer) in model.decoder.iter().enumerate() {
            let memory = self.memory.keys_values[index].clone();
            let attention;
            x = self.past.step(index, x);
            (x, attention) = layer
                .cross_attention
                .step_cross(x, memory, &self.source_rows);
            x = layer.feed_forward.forward(x, &mut Dropout::off());
            attentions.push(attention);
        }
        let features = model.decoder_norm.forward(x);
        Step {
            logits: match &self.shortlisted {
                Some(output) => output.forward(features, &self.sentences),
                None => model.output.forward(features),
            },
            attention: attentions.swap_remove(model.aligning_layer),
        }
    }

    fn reorder(&mut self, parents: &[usize]) {
        self.sentences = parents.iter().map(|&row| self.sentences[row]).collect();
        self.source_rows = self.source_rows.select(parents);
        self.past.reorder(parents);
    }

    fn restrict(&mut self, candidates: Vec<Vec<u32>>) {
        self.shortlisted = Some(ShortlistedLinear::new(&self.model.output, candidates));
    }

    fn token(&self, row: usize, column: usize) -> u32 {
        match &self.shortlisted {
            Some(output) => output.token(self.sentences[row], column),
            None => column as u32,
        }
    }
}
