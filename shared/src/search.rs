//! Batched beam search over [`Decoder::step`]. A beam of one is greedy decoding.

use burn::tensor::Tensor;

use crate::error::Error;
use crate::model::{Decoder, Step};
use crate::ops;
use crate::text::END;

#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub beam: usize,
    /// A finished hypothesis scores its log-probability over its length to this power.
    pub length_penalty: f32,
    pub keep_attention: bool,
    /// The most hypotheses to return for a sentence.
    pub n_best: usize,
}

#[derive(Clone, Debug)]
pub struct Hypothesis {
    /// Without the end token.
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
    /// Its last choice in the [`Tree`].
    node: Option<usize>,
}

/// A way to extend the beam in `row`.
struct Candidate {
    row: usize,
    token: u32,
    log_probability: f32,
    total: f32,
}

/// Every choice that was kept, with the choice before it.
#[derive(Default)]
struct Tree(Vec<(Option<usize>, Choice)>);

impl Tree {
    fn push(&mut self, parent: Option<usize>, choice: Choice) -> Option<usize> {
        self.0.push((parent, choice));
        Some(self.0.len() - 1)
    }

    fn path(&self, last: Option<usize>) -> Vec<Choice> {
        let nodes = std::iter::successors(last, |&node| self.0[node].0);
        let mut choices: Vec<Choice> = nodes.map(|node| self.0[node].1.clone()).collect();
        choices.reverse();
        choices
    }
}

/// The most tokens that a translation may have, which ends a model that repeats itself.
pub fn max_length(source_length: usize) -> usize {
    2 * source_length + 12
}

impl Search {
    /// For each of the decoder's sentences, at least one hypothesis, best first. None is empty.
    ///
    /// A hypothesis finishes when its end token ranks within the beam, and a sentence when a
    /// beam's worth have finished.
    pub async fn run(
        &self,
        decoder: &mut dyn Decoder,
        source_lengths: &[usize],
        start: u32,
    ) -> Result<Vec<Vec<Hypothesis>>, Error> {
        let sentences = 0..source_lengths.len();
        let mut beams = Vec::from_iter(sentences.map(|sentence| Beam {
            sentence,
            log_probability: 0.0,
            node: None,
        }));
        let mut tokens = vec![start; beams.len()];
        // For each sentence, the score and last node of its finished hypotheses.
        let mut finished: Vec<Vec<(f32, Option<usize>)>> = vec![Vec::new(); beams.len()];
        let mut tree = Tree::default();

        for length in 1.. {
            let outcome = self.read(decoder.step(&tokens)).await?;
            let penalty = (length as f32).powf(self.length_penalty);
            let (mut next, mut parents) = (Vec::new(), Vec::new());
            tokens.clear();

            let mut first_row = 0;
            for group in beams.chunk_by(|a, b| a.sentence == b.sentence) {
                let (sentence, kept_before) = (group[0].sentence, next.len());
                let candidates = outcome.candidates(first_row, group);
                first_row += group.len();

                let allowed = candidates
                    .iter()
                    .filter(|candidate| length > 1 || candidate.token != END);
                for (rank, candidate) in allowed.enumerate() {
                    let parent = beams[candidate.row].node;
                    if candidate.token == END {
                        if rank < self.beam {
                            finished[sentence].push((candidate.total / penalty, parent));
                        }
                    } else if next.len() - kept_before < self.beam {
                        let node =
                            tree.push(parent, outcome.choice(candidate, source_lengths[sentence]));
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
                    || length >= max_length(source_lengths[sentence])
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

    /// The step's one read from the device.
    async fn read(&self, step: Step) -> Result<Outcome, Error> {
        let [_, vocabulary] = step.logits.dims();
        // One more than the beam, since one may be the end token.
        let k = (self.beam + 1).min(vocabulary - 1);
        let mut table = ops::top_k(step.logits, k);
        if self.keep_attention {
            table = Tensor::cat(vec![table, step.attention], 1);
        }
        let [_, columns] = table.dims();
        let outcome = Outcome {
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
        Ok(outcome)
    }
}

/// For each row: `k` log-probabilities, their `k` ids, then the attention if it is kept.
struct Outcome {
    values: Vec<f32>,
    columns: usize,
    k: usize,
}

impl Outcome {
    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// The extensions of one sentence's beams, best first.
    fn candidates(&self, first_row: usize, beams: &[Beam]) -> Vec<Candidate> {
        let mut candidates = Vec::with_capacity(beams.len() * self.k);
        for (row, beam) in (first_row..).zip(beams) {
            let (log_probabilities, ids) = self.row(row).split_at(self.k);
            candidates.extend(
                log_probabilities
                    .iter()
                    .zip(ids)
                    .map(|(&log_probability, &id)| Candidate {
                        row,
                        token: id as u32,
                        log_probability,
                        total: beam.log_probability + log_probability,
                    }),
            );
        }
        candidates.sort_by(|a, b| b.total.total_cmp(&a.total));
        candidates
    }

    fn choice(&self, candidate: &Candidate, source_length: usize) -> Choice {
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
mod tests {
    use burn::tensor::{Device, TensorData};

    use super::*;

    const A: u32 = 4;
    const B: u32 = 5;

    /// A model given as a table: the probabilities of (end, A, B) after each prefix.
    struct Table {
        next: fn(&[u32]) -> [f32; 3],
        prefixes: Vec<Vec<u32>>,
    }

    impl Decoder for Table {
        fn step(&mut self, tokens: &[u32]) -> Step {
            let mut logits = Vec::new();
            for (prefix, &token) in self.prefixes.iter_mut().zip(tokens) {
                prefix.push(token);
                logits.extend(
                    [-50.0; 3]
                        .into_iter()
                        .chain((self.next)(&prefix[1..]).map(f32::ln)),
                );
            }
            let logits =
                Tensor::from_data(TensorData::new(logits, [tokens.len(), 6]), &Device::flex());
            Step {
                attention: logits.clone(),
                logits,
            }
        }

        fn reorder(&mut self, parents: &[usize]) {
            self.prefixes = parents
                .iter()
                .map(|&parent| self.prefixes[parent].clone())
                .collect();
        }
    }

    fn search(
        next: fn(&[u32]) -> [f32; 3],
        beam: usize,
        length_penalty: f32,
    ) -> Result<(Vec<u32>, f32), Error> {
        let search = Search {
            beam,
            length_penalty,
            keep_attention: false,
            n_best: 1,
        };
        let best = pollster::block_on(search.run(
            &mut Table {
                next,
                prefixes: vec![vec![]],
            },
            &[2],
            2,
        ))?
        .remove(0)
        .remove(0);
        Ok((
            best.choices.iter().map(|choice| choice.token).collect(),
            best.score,
        ))
    }

    /// "A" has 0.6 · 0.4, "B" has 0.39 · 0.9.
    fn garden_path(prefix: &[u32]) -> [f32; 3] {
        match prefix {
            [] => [0.01, 0.6, 0.39],
            [A] => [0.4, 0.3, 0.3],
            _ => [0.9, 0.05, 0.05],
        }
    }

    #[test]
    fn a_beam_finds_what_greedy_misses() {
        assert_eq!(search(garden_path, 1, 0.0).unwrap().0, [A]);
        let (tokens, score) = search(garden_path, 2, 0.0).unwrap();
        assert_eq!(tokens, [B]);
        assert!((score - (0.39f32 * 0.9).ln()).abs() < 1e-5);
    }

    #[test]
    fn the_length_penalty_favours_the_longer_hypothesis() {
        // "A" has 0.5 over two tokens, "A B" 0.45 over three.
        let next = |prefix: &[u32]| match prefix {
            [] => [1e-4, 1.0, 1e-4],
            [A] => [0.5, 0.05, 0.45],
            _ => [1.0, 1e-4, 1e-4],
        };
        assert_eq!(search(next, 2, 0.0).unwrap().0, [A]);
        assert_eq!(search(next, 2, 1.0).unwrap().0, [A, B]);
    }

    #[test]
    fn a_translation_is_neither_empty_nor_endless() {
        assert_eq!(search(|_| [0.9, 0.06, 0.04], 1, 1.0).unwrap().0, [A]);
        assert_eq!(
            search(|_| [1e-6, 0.9, 0.1], 2, 1.0).unwrap().0,
            vec![A; max_length(2)]
        );
    }

    #[test]
    fn a_beam_may_be_wider_than_the_vocabulary() {
        assert_eq!(search(garden_path, 10, 0.0).unwrap().0, [B]);
    }

    #[test]
    fn scores_that_are_not_numbers_are_an_error() {
        assert!(matches!(
            search(|_| [f32::NAN, 0.5, 0.5], 2, 1.0),
            Err(Error::Computation(_))
        ));
    }
}
