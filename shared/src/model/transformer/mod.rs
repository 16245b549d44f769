//! The Transformer of Vaswani et al. (2017), "Attention is all you need".
//!
//! Departures: each block normalises its input and not its sum (Xiong et al. 2020), which trains
//! at higher rates; a position's sines come before its cosines; the output has a bias. An
//! imported model may differ from this by its [`Variant`].
//!
//! Activations are `[tokens, width]`, with sentences end to end and no padding.

mod blocks;
mod config;

use std::ops::Range;

use burn::tensor::{Device, Int, Tensor, TensorData};

use super::{
    Decoder, ForwardOptions, Init, Model, Pair, Step, VocabularySizes, WeightLoader, joint_size,
};
use crate::error::Error;
use crate::ops::{self, Cache, Dropout, KeyRows, Linear, Pairing, PositionBias, Ragged};
use blocks::{Attention, FeedForward, Norm};
pub use config::{Activation, Normalisation, Positions, TransformerConfig, Variant};

struct EncoderLayer {
    attention: Attention,
    feed_forward: FeedForward,
}

struct DecoderLayer {
    attention: Attention,
    cross_attention: Attention,
    feed_forward: FeedForward,
}

pub struct Transformer {
    config: TransformerConfig,
    /// Its weight is also the embedding of both languages.
    output: Linear,
    encoder: Vec<EncoderLayer>,
    encoder_norm: Option<Norm>,
    encoder_bias: Option<PositionBias>,
    decoder: Vec<DecoderLayer>,
    decoder_norm: Option<Norm>,
    decoder_bias: Option<PositionBias>,
    /// In radians a position, one for each sine.
    frequencies: Vec<f32>,
    device: Device,
}

impl Transformer {
    pub fn new(
        config: &TransformerConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        config.check()?;
        let (vocabulary, width) = (joint_size(vocabulary)?, config.width);
        let output = Linear {
            weight: loader.embedding(
                "embedding.weight",
                [vocabulary, width],
                Init::Normal((width as f32).powf(-0.5)),
            )?,
            bias: loader.vector("output.bias", vocabulary, Init::Constant(0.0))?,
        };
        let mut encoder = Vec::new();
        for layer in 0..config.encoder_layers {
            encoder.push(EncoderLayer {
                attention: Attention::new(&format!("encoder.{layer}.attention"), config, loader)?,
                feed_forward: FeedForward::new(
                    &format!("encoder.{layer}.feed_forward"),
                    config,
                    loader,
                )?,
            });
        }
        let mut decoder = Vec::new();
        for layer in 0..config.decoder_layers {
            decoder.push(DecoderLayer {
                attention: Attention::new(&format!("decoder.{layer}.attention"), config, loader)?,
                cross_attention: Attention::new(
                    &format!("decoder.{layer}.cross_attention"),
                    config,
                    loader,
                )?,
                feed_forward: FeedForward::new(
                    &format!("decoder.{layer}.feed_forward"),
                    config,
                    loader,
                )?,
            });
        }
        let mut bias = |stack: &str| match config.variant.positions {
            Positions::Sinusoidal => Ok(None),
            Positions::Relative { reach } => {
                let (name, length) = (format!("{stack}.position_bias"), 2 * reach + 1);
                let table = loader.vector(&name, config.heads * length, Init::Constant(0.0));
                table.map(|table| Some(PositionBias { table, reach }))
            }
        };
        Ok(Self {
            encoder_bias: bias("encoder")?,
            decoder_bias: bias("decoder")?,
            config: config.clone(),
            device: output.bias.device(),
            output,
            encoder,
            encoder_norm: Norm::last("encoder", config, loader)?,
            decoder,
            decoder_norm: Norm::last("decoder", config, loader)?,
            frequencies: (0..width / 2)
                .map(|index| 10_000f32.powf(-2.0 * index as f32 / width as f32))
                .collect(),
        })
    }

    /// `[positions, width]`
    fn sinusoids(&self, positions: Range<usize>) -> Tensor<2> {
        let dims = [positions.len(), self.config.width];
        let mut values = Vec::with_capacity(dims[0] * dims[1]);
        for position in positions {
            let angles = self
                .frequencies
                .iter()
                .map(|frequency| frequency * position as f32);
            values.extend(angles.clone().map(f32::sin).chain(angles.map(f32::cos)));
        }
        Tensor::from_data(TensorData::new(values, dims), &self.device)
    }

    /// The tokens' scaled embeddings, and their `sinusoids` if the model has those.
    fn place(&self, tokens: Tensor<1, Int>, sinusoids: impl FnOnce() -> Tensor<2>) -> Tensor<2> {
        let embedded = self.output.weight.embed(tokens) * (self.config.width as f32).sqrt();
        match self.config.variant.positions {
            Positions::Sinusoidal => embedded + sinusoids(),
            Positions::Relative { .. } => embedded,
        }
    }

    fn embed(&self, tokens: impl Iterator<Item = u32>, sentences: &Ragged) -> Tensor<2> {
        self.place(sentences.per_row(tokens, &self.device), || {
            let positions = sentences.spans().flat_map(|span| 0..span.len() as u32);
            let positions = sentences.per_row(positions, &self.device);
            ops::gather_rows(self.sinusoids(0..sentences.longest()), positions)
        })
    }

    /// Each decoder layer's keys and values of the encoded sources, `[source tokens, 2 · width]`.
    fn memory(&self, sources: &[&[u32]], dropout: &mut Dropout) -> (Ragged, Vec<Tensor<2>>) {
        let sentences = Ragged::new(sources.iter().map(|source| source.len()), &self.device);
        let pairing = Pairing::full(&sentences, &sentences).with_bias(self.encoder_bias.as_ref());
        let mut x =
            dropout.apply(self.embed(sources.iter().copied().flatten().copied(), &sentences));
        for EncoderLayer {
            attention,
            feed_forward,
        } in &self.encoder
        {
            x = attention.forward(x, dropout, |input, queries| {
                ops::attention(
                    queries,
                    attention.key_value.forward(input),
                    self.config.heads,
                    &pairing,
                )
            });
            x = feed_forward.forward(x, dropout);
        }
        let encoded = self.encoder_norm.iter().fold(x, |x, norm| norm.forward(x));
        let project =
            |layer: &DecoderLayer| layer.cross_attention.key_value.forward(encoded.clone());
        (sentences, self.decoder.iter().map(project).collect())
    }

    /// The decoder's layers. `to_target` and `to_source` are given the layer's number and its
    /// queries (and `to_target` its new keys and values), and return the context.
    fn decode(
        &self,
        mut x: Tensor<2>,
        dropout: &mut Dropout,
        mut to_target: impl FnMut(usize, Tensor<2>, Tensor<2>) -> Tensor<2>,
        mut to_source: impl FnMut(usize, Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        for (index, layer) in self.decoder.iter().enumerate() {
            x = layer.attention.forward(x, dropout, |input, queries| {
                to_target(index, queries, layer.attention.key_value.forward(input))
            });
            x = layer
                .cross_attention
                .forward(x, dropout, |_, queries| to_source(index, queries));
            x = layer.feed_forward.forward(x, dropout);
        }
        self.decoder_norm.iter().fold(x, |x, norm| norm.forward(x))
    }
}

impl Model for Transformer {
    fn encode(&self, sources: &[&[u32]]) -> Box<dyn Decoder + '_> {
        let (sentences, memory) = self.memory(sources, &mut Dropout::off());
        Box::new(Decoding {
            model: self,
            source_rows: KeyRows::of_sentences(&sentences, &Vec::from_iter(0..sources.len())),
            target_rows: KeyRows::new(sources.iter().map(|_| [])),
            caches: memory.iter().map(|_| Cache::default()).collect(),
            memory,
            cached: 0,
        })
    }

    fn teacher_forced(&self, pairs: &[Pair], options: ForwardOptions) -> Tensor<2> {
        let mut dropout = Dropout::new(options.dropout, options.key);
        let (sources, memory) = self.memory(
            &Vec::from_iter(pairs.iter().map(|pair| pair.source)),
            &mut dropout,
        );
        let targets = Ragged::new(pairs.iter().map(|pair| pair.target.len()), &self.device);
        let inputs = pairs
            .iter()
            .flat_map(|pair| (0..pair.target.len()).map(|position| pair.input(position)));
        let (causal, cross, heads) = (
            Pairing::causal(&targets).with_bias(self.decoder_bias.as_ref()),
            Pairing::full(&targets, &sources),
            self.config.heads,
        );
        self.decode(
            dropout.apply(self.embed(inputs, &targets)),
            &mut dropout,
            |_, queries, keys_values| ops::attention(queries, keys_values, heads, &causal),
            |layer, queries| ops::attention(queries, memory[layer].clone(), heads, &cross),
        )
    }

    fn output(&self) -> &Linear {
        &self.output
    }
}

struct Decoding<'a> {
    model: &'a Transformer,
    memory: Vec<Tensor<2>>,
    /// Each row's sentence in `memory`.
    source_rows: KeyRows,
    /// Each layer's keys and values of every token fed so far: `cached` rows.
    caches: Vec<Cache>,
    cached: u32,
    /// Each row's own past in `caches`.
    target_rows: KeyRows,
}

impl Decoder for Decoding<'_> {
    fn step(&mut self, tokens: &[u32]) -> Step {
        let model = self.model;
        let position = self.target_rows.of(0).len();
        let pasts = self.target_rows.iter().zip(self.cached..);
        self.target_rows = KeyRows::new(pasts.map(|(past, new)| past.iter().copied().chain([new])));
        self.cached += tokens.len() as u32;

        let tokens = ops::indices(tokens.iter().copied(), &model.device);
        // The last layer but one aligns best (Garg et al. 2019).
        let (aligning, mut attention) = (model.decoder.len().saturating_sub(2), None);
        let features = model.decode(
            model.place(tokens, || model.sinusoids(position..position + 1)),
            &mut Dropout::off(),
            |layer, queries, keys_values| {
                let past = self.caches[layer].append(keys_values);
                let (heads, bias) = (model.config.heads, model.decoder_bias.as_ref());
                ops::step_attention(queries, past, heads, &self.target_rows, bias).context
            },
            |layer, queries| {
                let attended = ops::step_attention(
                    queries,
                    self.memory[layer].clone(),
                    model.config.heads,
                    &self.source_rows,
                    None,
                );
                if layer == aligning {
                    attention = Some(attended.weights);
                }
                attended.context
            },
        );
        Step {
            logits: model.output.forward(features),
            attention: attention.expect("there is a decoder layer"),
        }
    }

    fn reorder(&mut self, parents: &[usize]) {
        self.source_rows = self.source_rows.select(parents);
        self.target_rows = self.target_rows.select(parents);
    }
}
