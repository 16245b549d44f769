//! The GRU encoder-decoder with attention of Bahdanau et al. (2015), in its textbook form: the
//! encoder's two directions are summed, and the decoder starts from the final forward state of the
//! encoder's first layer.
//!
//! No step is spent on padding: sentences run longest first, and leave the batch as they end.

use std::cmp::Reverse;

use burn::tensor::{Device, Int, Tensor};
use serde::{Deserialize, Serialize};

use super::{
    Decoder, ForwardOptions, Init, MAX_LAYERS, MAX_WIDTH, Model, Pair, Step, VocabularySizes,
    WeightLoader, check_range, joint_size,
};
use crate::error::Error;
use crate::ops::{self, Attended, Dropout, KeyRows, Linear, Ragged, Weight};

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

struct Cell {
    input: Linear,
    state: Linear,
}

impl Cell {
    fn new(
        name: &str,
        inputs: usize,
        hidden: usize,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        Ok(Self {
            input: loader.linear(&format!("{name}.input"), inputs, 3 * hidden)?,
            state: loader.linear(&format!("{name}.state"), hidden, 3 * hidden)?,
        })
    }

    /// The state after each token, `[tokens, hidden]`, when they are read in the order of `walk`.
    fn read(&self, inputs: Tensor<2>, walk: &Walk) -> Tensor<2> {
        let from_inputs = self
            .input
            .forward(ops::gather_rows(inputs, walk.rows.clone()));
        let recurrent = self.state.reused();
        let mut state = Tensor::zeros(
            [walk.sizes[0], from_inputs.dims()[1] / 3],
            &from_inputs.device(),
        );
        let mut states = Vec::new();
        for (from_input, &size) in ops::split_rows(from_inputs, &walk.sizes)
            .into_iter()
            .zip(&walk.sizes)
        {
            state = first_rows(state, size);
            state = ops::gru_cell(from_input, recurrent.forward(state.clone()), state);
            states.push(state.clone());
        }
        walk.in_sentence_order(states)
    }
}

fn first_rows(matrix: Tensor<2>, count: usize) -> Tensor<2> {
    if matrix.dims()[0] == count {
        matrix
    } else {
        matrix.narrow(0, 0, count)
    }
}

#[derive(Clone, Copy)]
enum Way {
    Forward,
    Backward,
}

/// An order for visiting a batch's tokens, one time step after another.
struct Walk {
    /// The sentences, longest first.
    order: Vec<usize>,
    /// How many of them are still running at each step.
    sizes: Vec<usize>,
    /// The row of each visit, and the visit of each row.
    rows: Tensor<1, Int>,
    visits: Tensor<1, Int>,
}

impl Walk {
    fn new(sentences: &Ragged, way: Way, device: &Device) -> Self {
        let mut order = Vec::from_iter(0..sentences.sentences());
        order.sort_by_key(|&sentence| Reverse(sentences.span(sentence).len()));
        let running =
            |step| order.partition_point(|&sentence| sentences.span(sentence).len() > step);
        let sizes: Vec<usize> = (0..sentences.longest()).map(running).collect();

        let (mut rows, mut visits) = (Vec::new(), vec![0; sentences.rows()]);
        for (step, &size) in sizes.iter().enumerate() {
            for span in order[..size]
                .iter()
                .map(|&sentence| sentences.span(sentence))
            {
                let row = match way {
                    Way::Forward => span.start + step,
                    Way::Backward => span.end - 1 - step,
                };
                visits[row] = rows.len() as u32;
                rows.push(row as u32);
            }
        }
        Self {
            order,
            sizes,
            rows: ops::indices(rows, device),
            visits: ops::indices(visits, device),
        }
    }

    /// From one matrix for each step to one row for each token.
    fn in_sentence_order(&self, steps: Vec<Tensor<2>>) -> Tensor<2> {
        ops::gather_rows(Tensor::cat(steps, 0), self.visits.clone())
    }
}

/// The encoded sources: computed once, read at every decoding step.
struct Memory {
    sentences: Ragged,
    /// `[source tokens, hidden]`
    states: Tensor<2>,
    /// The states' share of the attention layer, `[source tokens, hidden]`.
    keys: Tensor<2>,
    /// The decoder's first state, `[sentences, hidden]`.
    initial: Tensor<2>,
}

/// The layers that run at each decoding step.
struct Stepper {
    embedding: Weight,
    query: Linear,
    /// Attention's `v`, `[1, hidden]`.
    score: Tensor<2>,
    cell: Cell,
}

impl Stepper {
    fn reused(&self) -> Self {
        Self {
            embedding: self.embedding.reused(),
            query: self.query.reused(),
            score: self.score.clone(),
            cell: Cell {
                input: self.cell.input.reused(),
                state: self.cell.state.reused(),
            },
        }
    }

    /// Advances `state`. Returns `[state; context]`, and the attention weights.
    fn step(
        &self,
        tokens: Tensor<1, Int>,
        state: &mut Tensor<2>,
        memory: &Memory,
        rows: &KeyRows,
        dropout: &mut Dropout,
    ) -> (Tensor<2>, Tensor<2>) {
        let embedded = dropout.apply(self.embedding.embed(tokens));
        let queries = self.query.forward(state.clone());
        let Attended { context, weights } = ops::additive_attention(
            queries,
            memory.keys.clone(),
            memory.states.clone(),
            self.score.clone(),
            rows,
        );
        let from_input = self
            .cell
            .input
            .forward(Tensor::cat(vec![embedded, context.clone()], 1));
        *state = ops::gru_cell(
            from_input,
            self.cell.state.forward(state.clone()),
            state.clone(),
        );
        (Tensor::cat(vec![state.clone(), context], 1), weights)
    }
}

/// From `[state; context]` to the vocabulary.
struct Head {
    readout: Option<Linear>,
    output: Linear,
}

impl Head {
    fn features(&self, combined: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        match &self.readout {
            Some(readout) => dropout.apply(readout.forward(combined).tanh()),
            None => combined,
        }
    }

    fn logits(&self, combined: Tensor<2>) -> Tensor<2> {
        self.output
            .forward(self.features(combined, &mut Dropout::off()))
    }
}

pub struct Gru {
    is_tied: bool,
    source_embedding: Weight,
    /// The forward and the backward cell of each layer.
    encoder: Vec<[Cell; 2]>,
    /// Attention's `W [state; encoded] + b` is split into this and `Stepper::query`, so that the
    /// source's half is computed once.
    key: Linear,
    stepper: Stepper,
    head: Head,
    device: Device,
}

impl Gru {
    pub fn new(
        config: &GruConfig,
        vocabulary: VocabularySizes,
        loader: &mut dyn WeightLoader,
    ) -> Result<Self, Error> {
        let GruConfig {
            encoder_layers,
            embedding,
            hidden,
            tied,
        } = *config;
        check_range(&[("encoder_layers", encoder_layers)], MAX_LAYERS)?;
        check_range(&[("embedding", embedding), ("hidden", hidden)], MAX_WIDTH)?;

        let (source_embedding, target_embedding, head) = if tied {
            let (size, init) = (
                joint_size(vocabulary)?,
                Init::Normal((embedding as f32).powf(-0.5)),
            );
            let weight = loader.embedding("embedding.weight", [size, embedding], init)?;
            let output = Linear {
                weight: weight.clone(),
                bias: loader.vector("output.bias", size, Init::Constant(0.0))?,
            };
            (
                weight.clone(),
                weight,
                Head {
                    readout: Some(loader.linear("readout", 2 * hidden, embedding)?),
                    output,
                },
            )
        } else {
            (
                loader.embedding(
                    "encoder.embedding.weight",
                    [vocabulary.source, embedding],
                    Init::Normal(1.0),
                )?,
                loader.embedding(
                    "decoder.embedding.weight",
                    [vocabulary.target, embedding],
                    Init::Normal(1.0),
                )?,
                Head {
                    readout: None,
                    output: Linear {
                        weight: loader.embedding(
                            "output.weight",
                            [vocabulary.target, 2 * hidden],
                            Init::FanIn(2 * hidden),
                        )?,
                        bias: loader.vector(
                            "output.bias",
                            vocabulary.target,
                            Init::Constant(0.0),
                        )?,
                    },
                },
            )
        };
        let mut encoder = Vec::new();
        for layer in 0..encoder_layers {
            let inputs = if layer == 0 { embedding } else { 2 * hidden };
            encoder.push([
                Cell::new(&format!("encoder.{layer}.forward"), inputs, hidden, loader)?,
                Cell::new(&format!("encoder.{layer}.backward"), inputs, hidden, loader)?,
            ]);
        }
        let device = head.output.bias.device();
        let stepper = Stepper {
            embedding: target_embedding,
            query: Linear {
                weight: loader.hidden("attention.query.weight", hidden, hidden)?,
                bias: Tensor::zeros([1, hidden], &device),
            },
            score: loader.vector("attention.score", hidden, Init::FanIn(hidden))?,
            cell: Cell::new("decoder", embedding + hidden, hidden, loader)?,
        };
        let key = loader.linear("attention.key", hidden, hidden)?;
        Ok(Self {
            is_tied: tied,
            source_embedding,
            encoder,
            key,
            stepper,
            head,
            device,
        })
    }

    fn memory(&self, sources: &[&[u32]], dropout: &mut Dropout) -> Memory {
        let sentences = Ragged::new(sources.iter().map(|source| source.len()), &self.device);
        let walks =
            [Way::Forward, Way::Backward].map(|way| Walk::new(&sentences, way, &self.device));
        let read = |cells: &[Cell; 2], inputs: Tensor<2>| {
            [0, 1].map(|way| cells[way].read(inputs.clone(), &walks[way]))
        };

        let tokens = sentences.per_row(sources.iter().copied().flatten().copied(), &self.device);
        let embedded = self.source_embedding.embed(tokens);
        let mut outputs = read(
            &self.encoder[0],
            if self.is_tied {
                dropout.apply(embedded)
            } else {
                embedded
            },
        );
        let last_rows = ops::indices(
            sentences.spans().map(|span| span.end as u32 - 1),
            &self.device,
        );
        let initial = ops::gather_rows(outputs[0].clone(), last_rows);
        for cells in &self.encoder[1..] {
            outputs = read(cells, dropout.apply(Tensor::cat(outputs.into(), 1)));
        }
        let [forward, backward] = outputs;
        let states = forward + backward;
        Memory {
            sentences,
            keys: self.key.forward(states.clone()),
            states,
            initial,
        }
    }

    fn rows(&self, matrix: Tensor<2>, rows: &[usize]) -> Tensor<2> {
        ops::gather_rows(
            matrix,
            ops::indices(rows.iter().map(|&row| row as u32), &self.device),
        )
    }
}

impl Model for Gru {
    fn encode(&self, sources: &[&[u32]]) -> Box<dyn Decoder + '_> {
        let memory = self.memory(sources, &mut Dropout::off());
        let source_rows =
            KeyRows::of_sentences(&memory.sentences, &Vec::from_iter(0..sources.len()));
        Box::new(Decoding {
            model: self,
            state: memory.initial.clone(),
            memory,
            source_rows,
        })
    }

    fn teacher_forced(&self, pairs: &[Pair], options: ForwardOptions) -> Tensor<2> {
        let (mut dropout, coins) = (
            Dropout::new(options.dropout, options.key.child(0)),
            options.key.child(1),
        );
        let memory = self.memory(
            &Vec::from_iter(pairs.iter().map(|pair| pair.source)),
            &mut dropout,
        );
        let targets = Ragged::new(pairs.iter().map(|pair| pair.target.len()), &self.device);
        let walk = Walk::new(&targets, Way::Forward, &self.device);
        let stepper = self.stepper.reused();
        let guesser = Head {
            readout: self.head.readout.as_ref().map(Linear::frozen),
            output: self.head.output.frozen(),
        };

        let mut state = self.rows(memory.initial.clone(), &walk.order);
        let mut steps: Vec<Tensor<2>> = Vec::new();
        for (position, &size) in walk.sizes.iter().enumerate() {
            let running = &walk.order[..size];
            let tokens = match steps.last() {
                Some(previous)
                    if coins.child(position as u64).uniform() >= options.teacher_forcing =>
                {
                    guesser
                        .logits(first_rows(previous.clone().without_autodiff(), size))
                        .argmax(1)
                        .reshape([size])
                }
                _ => ops::indices(
                    running
                        .iter()
                        .map(|&sentence| pairs[sentence].input(position)),
                    &self.device,
                ),
            };
            state = first_rows(state, size);
            let rows = KeyRows::of_sentences(&memory.sentences, running);
            steps.push(
                stepper
                    .step(tokens, &mut state, &memory, &rows, &mut dropout)
                    .0,
            );
        }
        self.head
            .features(walk.in_sentence_order(steps), &mut dropout)
    }

    fn output(&self) -> &Linear {
        &self.head.output
    }
}

struct Decoding<'a> {
    model: &'a Gru,
    memory: Memory,
    /// Each row's sentence in `memory`.
    source_rows: KeyRows,
    /// `[rows, hidden]`
    state: Tensor<2>,
}

impl Decoder for Decoding<'_> {
    fn step(&mut self, tokens: &[u32]) -> Step {
        let Gru {
            stepper,
            head,
            device,
            ..
        } = self.model;
        let tokens = ops::indices(tokens.iter().copied(), device);
        let (combined, attention) = stepper.step(
            tokens,
            &mut self.state,
            &self.memory,
            &self.source_rows,
            &mut Dropout::off(),
        );
        Step {
            logits: head.logits(combined),
            attention,
        }
    }

    fn reorder(&mut self, parents: &[usize]) {
        self.source_rows = self.source_rows.select(parents);
        self.state = self.model.rows(self.state.clone(), parents);
    }
}
