//! The Transformer of Vaswani et al. (2017), "Attention is all you need".
//!
//! Departures: each block normalises its input and not its sum (Xiong et al. 2020), which trains
//! at higher rates; a position's sines come before its cosines; the output has a bias.
//! Activations are `[tokens, width]`, with sentences end to end and no padding.

use std::ops::Range;

use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};

use super::{
    Decoder, Init, MAX_LAYERS, MAX_WIDTH, Model, Noise, Pair, Source, Step, VocabularySizes,
    check_range, joint_size,
};
use crate::error::Error;
use crate::ops::{self, Cache, Dropout, KeyRows, LayerNorm, Linear, Pairing, Ragged};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TransformerConfig {
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    pub width: usize,
    pub feed_forward: usize,
    pub heads: usize,
}

impl TransformerConfig {
    fn check(&self) -> Result<(), Error> {
        check_range(
            &[
                ("encoder_layers", self.encoder_layers),
                ("decoder_layers", self.decoder_layers),
            ],
            MAX_LAYERS,
        )?;
        check_range(
            &[
                ("width", self.width),
                ("feed_forward", self.feed_forward),
                ("heads", self.heads),
            ],
            MAX_WIDTH,
        )?;
        if !self.width.is_multiple_of(self.heads) || !self.width.is_multiple_of(2) {
            let Self { width, heads, .. } = self;
            return Err(Error::InvalidModel(format!(
                "width is {width}, and must be even and a multiple of the {heads} heads"
            )));
        }
        Ok(())
    }
}

struct Attention {
    norm: LayerNorm,
    query: Linear,
    key_value: Linear,
    output: Linear,
}

impl Attention {
    fn new(name: &str, width: usize, source: &mut dyn Source) -> Result<Self, Error> {
        Ok(Self {
            norm: source.layer_norm(&format!("{name}.norm"), width)?,
            query: source.linear(&format!("{name}.query"), width, width)?,
            key_value: source.linear(&format!("{name}.key_value"), width, 2 * width)?,
            output: source.linear(&format!("{name}.output"), width, width)?,
        })
    }

    /// The residual block. `attend` maps the normalised input and its queries to the context:
    /// where the keys come from is all that differs between uses.
    fn forward(
        &self,
        x: Tensor<2>,
        dropout: &mut Dropout,
        attend: impl FnOnce(Tensor<2>, Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        let normed = self.norm.forward(x.clone());
        let context = attend(normed.clone(), self.query.forward(normed));
        dropout.add(x, self.output.forward(context))
    }
}

struct FeedForward {
    norm: LayerNorm,
    expand: Linear,
    contract: Linear,
}

impl FeedForward {
    fn new(name: &str, config: &TransformerConfig, source: &mut dyn Source) -> Result<Self, Error> {
        Ok(Self {
            norm: source.layer_norm(&format!("{name}.norm"), config.width)?,
            expand: source.linear(&format!("{name}.expand"), config.width, config.feed_forward)?,
            contract: source.linear(
                &format!("{name}.contract"),
                config.feed_forward,
                config.width,
            )?,
        })
    }

    fn forward(&self, x: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        let hidden = ops::relu(self.expand.forward(self.norm.forward(x.clone())));
        dropout.add(x, self.contract.forward(hidden))
    }
}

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
    encoder_norm: LayerNorm,
    decoder: Vec<DecoderLayer>,
    decoder_norm: LayerNorm,
    /// In radians a position, one for each sine.
    frequencies: Vec<f32>,
    device: Device,
}

impl Transformer {
    pub fn new(
        config: &TransformerConfig,
        vocabulary: VocabularySizes,
        source: &mut dyn Source,
    ) -> Result<Self, Error> {
        config.check()?;
        let (vocabulary, width) = (joint_size(vocabulary)?, config.width);
        let output = Linear {
            weight: source.matrix(
                "embedding.weight",
                [vocabulary, width],
                Init::Normal((width as f32).powf(-0.5)),
            )?,
            bias: source.vector("output.bias", vocabulary, Init::Constant(0.0))?,
        };
        let mut encoder = Vec::new();
        for layer in 0..config.encoder_layers {
            encoder.push(EncoderLayer {
                attention: Attention::new(&format!("encoder.{layer}.attention"), width, source)?,
                feed_forward: FeedForward::new(
                    &format!("encoder.{layer}.feed_forward"),
                    config,
                    source,
                )?,
            });
        }
        let mut decoder = Vec::new();
        for layer in 0..config.decoder_layers {
            decoder.push(DecoderLayer {
                attention: Attention::new(&format!("decoder.{layer}.attention"), width, source)?,
                cross_attention: Attention::new(
                    &format!("decoder.{layer}.cross_attention"),
                    width,
                    source,
                )?,
                feed_forward: FeedForward::new(
                    &format!("decoder.{layer}.feed_forward"),
                    config,
                    source,
                )?,
            });
        }
        Ok(Self {
            config: config.clone(),
            device: output.bias.device(),
            output,
            encoder,
            encoder_norm: source.layer_norm("encoder.norm", width)?,
            decoder,
            decoder_norm: source.layer_norm("decoder.norm", width)?,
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

    fn embedding_scale(&self) -> f32 {
        (self.config.width as f32).sqrt()
    }

    fn embed(&self, tokens: impl Iterator<Item = u32>, sentences: &Ragged) -> Tensor<2> {
        let embedded = self
            .output
            .weight
            .embed(sentences.per_row(tokens, &self.device));
        let positions = sentences.per_row(
            sentences.spans().flat_map(|span| 0..span.len() as u32),
            &self.device,
        );
        embedded * self.embedding_scale()
            + ops::gather_rows(self.sinusoids(0..sentences.longest()), positions)
    }

    /// Each decoder layer's keys and values of the encoded sources, `[source tokens, 2 · width]`.
    fn memory(&self, sources: &[&[u32]], dropout: &mut Dropout) -> (Ragged, Vec<Tensor<2>>) {
        let sentences = Ragged::new(sources.iter().map(|source| source.len()), &self.device);
        let pairing = Pairing::full(&sentences, &sentences);
        let mut x =
            dropout.apply(self.embed(sources.iter().copied().flatten().copied(), &sentences));
        for EncoderLayer {
            attention,
            feed_forward,
        } in &self.encoder
        {
            x = attention.forward(x, dropout, |normed, queries| {
                ops::attention(
                    queries,
                    attention.key_value.forward(normed),
                    self.config.heads,
                    &pairing,
                )
            });
            x = feed_forward.forward(x, dropout);
        }
        let encoded = self.encoder_norm.forward(x);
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
            x = layer.attention.forward(x, dropout, |normed, queries| {
                to_target(index, queries, layer.attention.key_value.forward(normed))
            });
            x = layer
                .cross_attention
                .forward(x, dropout, |_, queries| to_source(index, queries));
            x = layer.feed_forward.forward(x, dropout);
        }
        self.decoder_norm.forward(x)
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

    fn teacher_forced(&self, pairs: &[Pair], noise: Noise) -> Tensor<2> {
        let mut dropout = Dropout::new(noise.dropout, noise.key);
        let (sources, memory) = self.memory(
            &Vec::from_iter(pairs.iter().map(|pair| pair.source)),
            &mut dropout,
        );
        let targets = Ragged::new(pairs.iter().map(|pair| pair.target.len()), &self.device);
        let inputs = pairs
            .iter()
            .flat_map(|pair| (0..pair.target.len()).map(|position| pair.input(position)));
        let (causal, cross, heads) = (
            Pairing::causal(&targets),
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

        let embedded = model
            .output
            .weight
            .embed(ops::indices(tokens.iter().copied(), &model.device));
        // The last layer but one aligns best (Garg et al. 2019).
        let (aligning, mut attention) = (model.decoder.len().saturating_sub(2), None);
        let features = model.decode(
            embedded * model.embedding_scale() + model.sinusoids(position..position + 1),
            &mut Dropout::off(),
            |layer, queries, keys_values| {
                let past = self.caches[layer].append(keys_values);
                ops::step_attention(queries, past, model.config.heads, &self.target_rows).context
            },
            |layer, queries| {
                let attended = ops::step_attention(
                    queries,
                    self.memory[layer].clone(),
                    model.config.heads,
                    &self.source_rows,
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
