use burn::tensor::{Device, TensorData};

use super::*;
use crate::model::Step;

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
        let logits = Tensor::from_data(TensorData::new(logits, [tokens.len(), 6]), &Device::flex());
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

fn hypotheses(
    next: fn(&[u32]) -> [f32; 3],
    beam: usize,
    length_penalty: f32,
    keeps_all: bool,
) -> Result<Vec<Hypothesis>, Error> {
    let search = Search {
        beam,
        length_penalty,
        keep_attention: false,
        avoid_loops: true,
        n_best: beam,
    };
    let mut table = Table {
        next,
        prefixes: vec![vec![]],
    };
    let source = SearchedSource {
        ids: &[A, END],
        keeps_all,
    };
    Ok(pollster::block_on(search.run(&mut table, &[source], 2))?.remove(0))
}

fn search(
    next: fn(&[u32]) -> [f32; 3],
    beam: usize,
    length_penalty: f32,
) -> Result<(Vec<u32>, f32), Error> {
    let best = hypotheses(next, beam, length_penalty, false)?.remove(0);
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
fn a_hypothesis_far_behind_is_dropped_unless_all_are_wanted() {
    let next = |prefix: &[u32]| match prefix {
        [] => [0.001, 0.99, 0.009],
        _ => [0.99, 0.005, 0.005],
    };
    let first_tokens = |keeps_all| {
        let found = hypotheses(next, 2, 0.0, keeps_all).unwrap();
        Vec::from_iter(found.iter().map(|it| it.choices[0].token))
    };
    assert_eq!(first_tokens(false), [A]);
    assert_eq!(first_tokens(true), [A, B]);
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
    let endless = search(|_| [1e-6, 0.9, 0.1], 1, 1.0).unwrap().0;
    assert_eq!(endless[..8], [A, A, B, A, A, B, A, A]);
    assert!(endless.len() <= max_length(2) && endless.get(8) != Some(&B));
}

#[test]
fn a_source_that_repeats_itself_may_be_followed() {
    assert_eq!(allowed_repeats(&[A, B, END]), 2);
    assert_eq!(allowed_repeats(&[B, B, A, B, A, B, A, B, A, END]), 5);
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
