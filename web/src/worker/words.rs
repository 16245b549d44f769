//! From a model's tokens to the words that a reader points at.

use std::ops::Range;

use shared::text::{Editor, is_unspaced};
use shared::translator::{self, Translation};

use crate::protocol::{Job, Sentence, Word};

/// Joined, the gaps and the sentences are the translation's text.
pub fn sentences(translation: &Translation) -> Vec<(String, Sentence)> {
    let mut rest = translation.text.as_str();
    let with_gap = |sentence: Sentence| {
        let text = sentence.text();
        let gap = if rest.starts_with(' ') && !text.is_empty() {
            " "
        } else {
            ""
        };
        rest = rest.get(gap.len() + text.len()..).unwrap_or_default();
        (gap.to_owned(), sentence)
    };
    translation
        .sentences
        .iter()
        .map(sentence)
        .map(with_gap)
        .collect()
}

pub fn sentence(sentence: &translator::Sentence) -> Sentence {
    let source = words(sentence.source.iter().map(String::as_str));
    let word = |(text, span): (String, Range<usize>)| {
        let tokens = &sentence.target[span.clone()];
        let on = |(_, span): &(_, Range<usize>)| -> f32 {
            tokens
                .iter()
                .flat_map(|token| &token.attention[span.clone()])
                .sum()
        };
        // What falls on the end token, or on a task's prefix, is about no word.
        let total = source.iter().map(on).sum::<f32>().max(f32::MIN_POSITIVE);
        Word {
            text,
            token: span.start,
            probability: tokens.iter().map(|token| token.probability).product(),
            attention: source.iter().map(|word| on(word) / total).collect(),
        }
    };
    let target = words(sentence.target.iter().map(|token| token.text.as_str()));
    Sentence {
        words: target.into_iter().map(word).collect(),
        source: source
            .iter()
            .map(|(text, _)| text.trim().to_owned())
            .collect(),
        tokens: sentence.target.iter().map(|token| token.id).collect(),
    }
}

/// Each word's text and tokens. The first has no space before it, and the last none after it.
fn words<'a>(tokens: impl Iterator<Item = &'a str>) -> Vec<(String, Range<usize>)> {
    let is_letter = |character: char| {
        (character.is_alphanumeric() && !is_unspaced(character)) || "'’-".contains(character)
    };
    let mut words: Vec<(String, Range<usize>)> = Vec::new();
    for (at, token) in tokens.enumerate().filter(|(_, token)| !token.is_empty()) {
        match words.last_mut() {
            Some((text, span))
                if text.trim().is_empty()
                    || (text.ends_with(is_letter) && token.starts_with(is_letter)) =>
            {
                text.push_str(token);
                span.end = at + 1;
            }
            _ => words.push((token.to_owned(), at..at + 1)),
        }
    }
    words.pop_if(|(text, _)| text.trim().is_empty());
    if let Some((first, _)) = words.first_mut() {
        *first = first.trim_start().to_owned();
    }
    if let Some((last, _)) = words.last_mut() {
        last.truncate(last.trim_end().len());
    }
    words
}

/// See [`crate::protocol::Translated::known`]. A model without lexicons knows none.
pub fn known(editor: &Editor, job: &Job) -> [usize; 2] {
    let languages = [&job.direction.from, &job.direction.to].map(|code| editor.language(code));
    let mut known = [0, 0];
    for word in job.line.split(|character: char| !character.is_alphabetic()) {
        match languages.map(|language| language.and_then(|it| it.usual(word)).is_some()) {
            [true, false] => known[0] += 1,
            [false, true] => known[1] += 1,
            _ => {}
        }
    }
    known
}
