//! The GRU encoder-decoder with attention of Bahdanau et al. (2015).
//!
//! Departures: the encoder's two directions are summed, and the decoder starts from the final
//! forward state of the encoder's first layer.

mod layers;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::packed_sequence::{PackedSequence, ReadingOrder, running_rows, select_rows};
use super::{
    Decoder, ForwardOptions, Init, MAX_LAYERS, MAX_WIDTH, Model, Pair, Step, VocabularySizes,
    WeightLoader, check_range, joint_size,
};
use crate::error::Error;
use layers::{Cell, DecoderCell, EncodedSources, OutputHead};
use ops::{Dropout, KeyRows, Linear, Ragged, Weight};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GruConfig {
    pub encoder_layers: usize,
    pub embedding: usize,
    pub hidden: usize,
    /// One matrix embeds both languages and is the output layer, reached through a tanh layer of
    /// the embedding's width. Dropout then also falls on that layer and on the source embedding.
    pub tied: bool,
}

/// The layers that have a row for each token.
struct Embeddings {
    source: Weight,
    target: Weight,
    head: OutputHead,
}

impl Embeddings {
    fn tied(
        config: &GruConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let size = joint_size(vocabulary)?;
        let init = Init::Normal((config.embedding as f32).powf(-0.5));
        let weight = loader.embedding("embedding.weight", [size, config.embedding], init)?;
        let bias = loader.vector("output.bias", size, Init::Constant(0.0))?;
        let readout = loader.linear("readout", 2 * config.hidden, config.embedding)?;
        Ok(Self {
            source: weight.clone(),
            target: weight.clone(),
            head: OutputHead {
                readout: Some(readout),
                output: Linear { weight, bias },
            },
        })
    }

    fn untied(
        config: &GruConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let mut table =
            |name, size| loader.embedding(name, [size, config.embedding], Init::Normal(1.0));
        let source = table("encoder.embedding.weight", vocabulary.source)?;
        let target = table("decoder.embedding.weight", vocabulary.target)?;
        let inputs = 2 * config.hidden;
        let weight = loader.embedding(
            "output.weight",
            [vocabulary.target, inputs],
            Init::FanIn(inputs),
        )?;
        let bias = loader.vector("output.bias", vocabulary.target, Init::Constant(0.0))?;
        Ok(Self {
            source,
            target,
            head: OutputHead {
                readout: None,
                output: Linear { weight, bias },
            },
        })
    }
}

/// One layer of the bidirectional encoder.
struct EncoderLayer {
    forward: Cell,
    backward: Cell,
}

pub struct Gru {
    is_tied: bool,
    source_embedding: Weight,
    encoder: Vec<EncoderLayer>,
    /// Attention's `W [state; encoded] + b` is split into this and `DecoderCell::query`, so that
    /// the source's half is computed once.
    key: Linear,
    decoder: DecoderCell,
    head: OutputHead,
}

impl Gru {
    pub fn new(
        config: &GruConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let embedding = config.embedding;
        let hidden = config.hidden;
        check_range(&[("encoder_layers", config.encoder_layers)], MAX_LAYERS)?;
        check_range(&[("embedding", embedding), ("hidden", hidden)], MAX_WIDTH)?;

        let embeddings = if config.tied {
            Embeddings::tied(config, vocabulary, loader)?
        } else {
            Embeddings::untied(config, vocabulary, loader)?
        };
        let device = embeddings.head.output.bias.device();
        let mut encoder = Vec::new();
        for layer in 0..config.encoder_layers {
            let inputs = if layer == 0 { embedding } else { 2 * hidden };
            encoder.push(EncoderLayer {
                forward: Cell::new(&format!("encoder.{layer}.forward"), inputs, hidden, loader)?,
                backward: Cell::new(&format!("encoder.{layer}.backward"), inputs, hidden, loader)?,
            });
        }
        let decoder = DecoderCell {
            embedding: embeddings.target,
            query: Linear {
                weight: loader.hidden("attention.query.weight", hidden, hidden)?,
                bias: Tensor::zeros([1, hidden], &device),
            },
            score: loader.vector("attention.score", hidden, Init::FanIn(hidden))?,
            cell: Cell::new("decoder", embedding + hidden, hidden, loader)?,
        };
        Ok(Self {
            is_tied: config.tied,
            source_embedding: embeddings.source,
            encoder,
            key: loader.linear("attention.key", hidden, hidden)?,
            decoder,
            head: embeddings.head,
        })
    }

    fn run_encoder(&self, sources: &[&[u32]], dropout: &mut Dropout) -> EncodedSources {
        let sentences = Ragged::new(sources.iter().map(|source| source.len()));
        let forward_order = PackedSequence::new(&sentences, ReadingOrder::Forward);
        let backward_order = PackedSequence::new(&sentences, ReadingOrder::Backward);
        let last_rows = Vec::from_iter(sentences.spans().map(|span| span.end as u32 - 1));

        let mut embedded = self.source_embedding.embed(&sources.concat());
        if self.is_tied {
            embedded = dropout.apply(embedded);
        }
        let mut forward = self.encoder[0]
            .forward
            .run(embedded.clone(), &forward_order);
        let mut backward = self.encoder[0].backward.run(embedded, &backward_order);
        let initial_state = ops::gather_rows(forward.clone(), &last_rows);
        for layer in &self.encoder[1..] {
            let inputs = dropout.apply(Tensor::cat(vec![forward, backward], 1));
            forward = layer.forward.run(inputs.clone(), &forward_order);
            backward = layer.backward.run(inputs, &backward_order);
        }
        let states = forward + backward;
        EncodedSources {
            sentences,
            keys: self.key.forward(states.clone()),
            states,
            initial_state,
        }
    }
}

impl Model for Gru {
    fn encode(&self, sources: &[&[u32]]) -> Box<dyn Decoder + '_> {
        let memory = self.run_encoder(sources, &mut Dropout::off());
        let sentences = Vec::from_iter(0..sources.len());
        Box::new(DecoderState {
            model: self,
            source_rows: KeyRows::of_sentences(&memory.sentences, &sentences),
            state: memory.initial_state.clone(),
            memory,
        })
    }

    fn teacher_forced(&self, pairs: &[Pair], options: ForwardOptions) -> Tensor<2> {
        let dropout = &mut Dropout::new(options.dropout, options.key.child(0));
        let forcing_key = options.key.child(1);
        let sources = Vec::from_iter(pairs.iter().map(|pair| pair.source));
        let memory = self.run_encoder(&sources, dropout);

        let targets = Ragged::new(pairs.iter().map(|pair| pair.target.len()));
        let sequence = PackedSequence::new(&targets, ReadingOrder::Forward);
        let decoder = self.decoder.packed();
        let detached_head = self.head.detached();

        let mut state = select_rows(memory.initial_state.clone(), &sequence.sorted_sentences);
        let mut outputs: Vec<Tensor<2>> = Vec::new();
        for (position, &batch_size) in sequence.batch_sizes.iter().enumerate() {
            let running = &sequence.sorted_sentences[..batch_size];
            let is_forced = forcing_key.child(position as u64).uniform() < options.teacher_forcing;
            let tokens = match outputs.last() {
                Some(previous) if !is_forced => {
                    let previous = running_rows(previous.clone().without_autodiff(), batch_size);
                    ops::likeliest(detached_head.logits(previous))
                }
                _ => Vec::from_iter(running.iter().map(|&pair| pairs[pair].input(position))),
            };
            state = running_rows(state, batch_size);
            let source_rows = KeyRows::of_sentences(&memory.sentences, running);
            let output = decoder.step(&tokens, &mut state, &memory, &source_rows, dropout);
            outputs.push(output.state_and_context);
        }
        self.head.features(sequence.unpack(outputs), dropout)
    }

    fn output(&self) -> &Linear {
        &self.head.output
    }
}

struct DecoderState<'a> {
    model: &'a Gru,
    memory: EncodedSources,
    /// Each row's sentence in `memory`.
    source_rows: KeyRows,
    /// `[rows, hidden]`
    state: Tensor<2>,
}

impl Decoder for DecoderState<'_> {
    fn step(&mut self, tokens: &[u32]) -> Step {
        let model = self.model;
        let output = model.decoder.step(
            tokens,
            &mut self.state,
            &self.memory,
            &self.source_rows,
            &mut Dropout::off(),
        );
        Step {
            logits: model.head.logits(output.state_and_context),
            attention: output.attention,
        }
    }

    fn reorder(&mut self, parents: &[usize]) {
        self.source_rows = self.source_rows.select(parents);
        self.state = select_rows(self.state.clone(), parents);
    }
}
