//! Batched beam search over [`Decoder::step`]. A beam of one is greedy decoding.

use burn::tensor::Tensor;

use crate::error::Error;
use crate::model::Decoder;
use text::END;

/// The most tokens in a phrase that is kept from repeating.
const LONGEST_LOOP: usize = 12;
/// What a token that repeats too much costs, in nats. It is taken only if every other candidate
/// repeats too.
const LOOP_PENALTY: f32 = 1_000.0;
/// How many of the likeliest tokens a hypothesis may branch to.
const BRANCHES_SEEN: usize = 24;

/// A hypothesis is dropped when it falls this many nats behind its sentence's best, since it seldom
/// catches up (Freitag and Al-Onaizan 2017).
const MARGIN: f32 = 2.5;

/// A sentence to search for translations of.
#[derive(Clone, Copy)]
pub struct SearchedSource<'a> {
    pub ids: &'a [u32],
    /// Whether to keep the beam full, because hypotheses other than the best are wanted too.
    pub keeps_all: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub beam: usize,
    /// A finished hypothesis scores its log-probability over its length to this power.
    pub length_penalty: f32,
    pub keep_attention: bool,
    /// Whether to keep a hypothesis from repeating itself more than its source does.
    pub avoid_loops: bool,
    /// The most hypotheses to return for a sentence.
    pub n_best: usize,
}

#[derive(Clone, Debug)]
pub struct Hypothesis {
    /// The tokens that were chosen, without the end token.
    pub choices: Vec<Choice>,
    pub score: f32,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub token: u32,
    pub log_probability: f32,
    /// One weight for each source token, or none if attention was not kept.
    pub attention: Vec<f32>,
}

/// A hypothesis that is still growing: one row of the decoder.
#[derive(Clone, Copy)]
struct Beam {
    sentence: usize,
    log_probability: f32,
    /// The beam's last choice in the [`ChoiceTree`].
    node: Option<usize>,
}

/// A way to extend the beam in `row`.
struct Extension {
    row: usize,
    token: u32,
    log_probability: f32,
    total: f32,
}

/// Every choice that was kept, with the choice before it.
#[derive(Default)]
struct ChoiceTree(Vec<(Option<usize>, Choice)>);

impl ChoiceTree {
    fn push(&mut self, parent: Option<usize>, choice: Choice) -> Option<usize> {
        self.0.push((parent, choice));
        Some(self.0.len() - 1)
    }

    /// The tokens that would make the path to `last` say something more than `allowed` times in a row.
    fn loops(&self, last: Option<usize>, allowed: usize) -> Vec<u32> {
        let nodes = std::iter::successors(last, |&node| self.0[node].0);
        let backwards = Vec::from_iter(
            nodes
                .take((allowed + 1) * LONGEST_LOOP)
                .map(|node| self.0[node].1.token),
        );
        let periods = 1..=LONGEST_LOOP.min(backwards.len());
        let looping = periods.filter(|&period| echo(&backwards, period) + 1 >= allowed * period);
        looping.map(|period| backwards[period - 1]).collect()
    }

    fn path(&self, last: Option<usize>) -> Vec<Choice> {
        let nodes = std::iter::successors(last, |&node| self.0[node].0);
        let mut choices: Vec<Choice> = nodes.map(|node| self.0[node].1.clone()).collect();
        choices.reverse();
        choices
    }
}

/// How many tokens at the start are each the same as the one `period` further on.
fn echo(tokens: &[u32], period: usize) -> usize {
    let pairs = tokens.iter().zip(tokens.iter().skip(period));
    pairs.take_while(|(token, later)| token == later).count()
}

/// How often a translation may say something in a row: once more than its source does.
fn allowed_repeats(source: &[u32]) -> usize {
    let repeats = |start: usize| {
        (1..=LONGEST_LOOP).map(move |period| echo(&source[start..], period) / period)
    };
    (0..source.len()).flat_map(repeats).max().unwrap_or(0) + 2
}

/// The most tokens that a translation may have.
pub fn max_length(source_length: usize) -> usize {
    2 * source_length + 12
}

impl Search {
    /// For each of the decoder's sentences, at least one hypothesis, best first. None is empty.
    ///
    /// A hypothesis finishes when its end token ranks within the beam, and a sentence when a
    /// beam's worth have finished or the rest have fallen [too far behind](MARGIN).
    pub async fn run(
        &self,
        decoder: &mut dyn Decoder,
        sources: &[SearchedSource<'_>],
        start: u32,
    ) -> Result<Vec<Vec<Hypothesis>>, Error> {
        self.grow(decoder, sources, vec![start; sources.len()], 0)
            .await
    }

    /// The best hypotheses for one sentence that begin with `kept` and then part, the likeliest
    /// next token first. `is_wanted` chooses among those tokens, given their probability.
    pub async fn branch(
        &self,
        decoder: &mut dyn Decoder,
        source: &[u32],
        (start, kept): (u32, &[u32]),
        mut is_wanted: impl FnMut(u32, f32) -> bool,
    ) -> Result<Vec<Hypothesis>, Error> {
        let wide = Self {
            beam: BRANCHES_SEEN,
            ..*self
        };
        let (mut trunk, mut choices) = (Vec::new(), Vec::new());
        for (at, input) in [&start].into_iter().chain(kept).enumerate() {
            choices = wide.step(decoder, &[*input]).await?.choices(source.len());
            trunk.extend(kept.get(at).map(|&token| {
                let seen = choices.iter().find(|choice| choice.token == token);
                // One that is not among those seen is at most as likely as the last of them.
                let like = seen.unwrap_or(&choices[choices.len() - 1]);
                Choice {
                    token,
                    ..like.clone()
                }
            }));
        }
        choices.retain(|it| it.token != END && is_wanted(it.token, it.log_probability.exp()));
        if choices.is_empty() {
            return Ok(Vec::new());
        }

        decoder.reorder(&vec![0; choices.len()]);
        let tokens = Vec::from_iter(choices.iter().map(|choice| choice.token));
        let source = SearchedSource {
            ids: source,
            keeps_all: false,
        };
        let sources = vec![source; choices.len()];
        let rests = self.grow(decoder, &sources, tokens, kept.len() + 1).await?;
        let join = |(choice, mut rests): (Choice, Vec<Hypothesis>)| {
            let choices = [trunk.clone(), vec![choice], rests.remove(0).choices].concat();
            let total: f32 = choices.iter().map(|choice| choice.log_probability).sum();
            let score = total / (choices.len() as f32).powf(self.length_penalty);
            Hypothesis { choices, score }
        };
        Ok(choices.into_iter().zip(rests).map(join).collect())
    }

    /// Goes on from `tokens`, one for each sentence, with which each has `written` tokens so far.
    async fn grow(
        &self,
        decoder: &mut dyn Decoder,
        sources: &[SearchedSource<'_>],
        mut tokens: Vec<u32>,
        written: usize,
    ) -> Result<Vec<Vec<Hypothesis>>, Error> {
        let sentences = 0..sources.len();
        let repeats = Vec::from_iter(sources.iter().map(|source| allowed_repeats(source.ids)));
        let mut beams = Vec::from_iter(sentences.map(|sentence| Beam {
            sentence,
            log_probability: 0.0,
            node: None,
        }));
        // For each sentence, the score and last node of its finished hypotheses.
        let mut finished: Vec<Vec<(f32, Option<usize>)>> = vec![Vec::new(); beams.len()];
        // For each sentence, the highest log-probability of those.
        let mut best_finished = vec![f32::MIN; beams.len()];
        let mut tree = ChoiceTree::default();

        for length in 1.. {
            let outcome = self.step(decoder, &tokens).await?;
            let penalty = (length as f32).powf(self.length_penalty);
            let (mut next, mut parents) = (Vec::new(), Vec::new());
            tokens.clear();

            let mut first_row = 0;
            for group in beams.chunk_by(|a, b| a.sentence == b.sentence) {
                let (sentence, kept_before) = (group[0].sentence, next.len());
                let candidates = outcome.candidates(first_row, group, |beam| {
                    if self.avoid_loops {
                        tree.loops(beam.node, repeats[sentence])
                    } else {
                        Vec::new()
                    }
                });
                first_row += group.len();

                let allowed = candidates
                    .iter()
                    .filter(|candidate| written + length > 1 || candidate.token != END);
                let mut best = best_finished[sentence];
                for (rank, candidate) in allowed.enumerate() {
                    best = best.max(candidate.total);
                    if candidate.total < best - MARGIN && !sources[sentence].keeps_all {
                        break;
                    }
                    let parent = beams[candidate.row].node;
                    if candidate.token == END {
                        if rank < self.beam {
                            finished[sentence].push((candidate.total / penalty, parent));
                            best_finished[sentence] = best_finished[sentence].max(candidate.total);
                        }
                    } else if next.len() - kept_before < self.beam {
                        let node = tree.push(
                            parent,
                            outcome.choice(candidate, sources[sentence].ids.len()),
                        );
                        next.push(Beam {
                            sentence,
                            log_probability: candidate.total,
                            node,
                        });
                        parents.push(candidate.row);
                        tokens.push(candidate.token);
                    }
                }

                if finished[sentence].len() >= self.beam
                    || written + length >= max_length(sources[sentence].ids.len())
                {
                    if finished[sentence].is_empty() {
                        let best = next[kept_before];
                        finished[sentence].push((best.log_probability / penalty, best.node));
                    }
                    next.truncate(kept_before);
                    parents.truncate(kept_before);
                    tokens.truncate(kept_before);
                }
            }

            if next.is_empty() {
                break;
            }
            if !parents.iter().copied().eq(0..beams.len()) {
                decoder.reorder(&parents);
            }
            beams = next;
        }

        let best = |mut finished: Vec<(f32, Option<usize>)>| {
            finished.sort_by(|a, b| b.0.total_cmp(&a.0));
            let hypothesis = |(score, node)| Hypothesis {
                choices: tree.path(node),
                score,
            };
            finished
                .into_iter()
                .take(self.n_best)
                .map(hypothesis)
                .collect()
        };
        Ok(finished.into_iter().map(best).collect())
    }

    /// Feeds each row its token, with one read from the device.
    async fn step(&self, decoder: &mut dyn Decoder, tokens: &[u32]) -> Result<StepResults, Error> {
        let step = decoder.step(tokens);
        let [_, vocabulary] = step.logits.dims();
        // One more than the beam, since one may be the end token.
        let k = (self.beam + 1).min(vocabulary - 1);
        let mut table = ops::top_k(step.logits, k);
        if self.keep_attention {
            table = Tensor::cat(vec![table, step.attention], 1);
        }
        let [_, columns] = table.dims();
        let mut outcome = StepResults {
            values: ops::read(table).await?,
            columns,
            k,
        };
        let is_sound = |row: &[f32]| {
            let (log_probabilities, ids) = (&row[..k], &row[k..2 * k]);
            log_probabilities.iter().all(|value| value.is_finite())
                && ids.iter().all(|id| (0.0..vocabulary as f32).contains(id))
                && ids[0] != ids[1]
        };
        if !outcome.values.chunks_exact(columns).all(is_sound) {
            return Err(Error::Computation(
                "the model's scores are not finite numbers".into(),
            ));
        }
        for (row, values) in outcome.values.chunks_exact_mut(columns).enumerate() {
            for id in &mut values[k..2 * k] {
                *id = decoder.token(row, *id as usize) as f32;
            }
        }
        Ok(outcome)
    }
}

/// For each row: `k` log-probabilities, their `k` ids, then the attention if it is kept.
struct StepResults {
    values: Vec<f32>,
    columns: usize,
    k: usize,
}

impl StepResults {
    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// The extensions of one sentence's beams, best first.
    fn candidates(
        &self,
        first_row: usize,
        beams: &[Beam],
        loops: impl Fn(&Beam) -> Vec<u32>,
    ) -> Vec<Extension> {
        let mut candidates = Vec::with_capacity(beams.len() * self.k);
        for (row, beam) in (first_row..).zip(beams) {
            let (log_probabilities, ids) = self.row(row).split_at(self.k);
            let loops = loops(beam);
            let penalty = |token| {
                if loops.contains(&token) {
                    LOOP_PENALTY
                } else {
                    0.0
                }
            };
            candidates.extend(
                log_probabilities
                    .iter()
                    .zip(ids)
                    .map(|(&log_probability, &id)| Extension {
                        row,
                        token: id as u32,
                        log_probability,
                        total: beam.log_probability + log_probability - penalty(id as u32),
                    }),
            );
        }
        candidates.sort_by(|a, b| b.total.total_cmp(&a.total));
        candidates
    }

    /// The first row's extensions, best first.
    fn choices(&self, source_length: usize) -> Vec<Choice> {
        let root = Beam {
            sentence: 0,
            log_probability: 0.0,
            node: None,
        };
        let candidates = self.candidates(0, &[root], |_| Vec::new());
        candidates
            .iter()
            .map(|candidate| self.choice(candidate, source_length))
            .collect()
    }

    fn choice(&self, candidate: &Extension, source_length: usize) -> Choice {
        let attention = self.row(candidate.row)[2 * self.k..]
            .iter()
            .take(source_length)
            .copied()
            .collect();
        Choice {
            token: candidate.token,
            log_probability: candidate.log_probability,
            attention,
        }
    }
}

#[cfg(test)]
mod tests;
