//! From a model's tokens to the words that a reader points at.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::locate;

/// One token that the model wrote.
pub struct Token<'a> {
    pub id: u32,
    /// Starts with a space if the token starts a word.
    pub text: &'a str,
    pub probability: f32,
    /// A weight for each source token.
    pub attention: &'a [f32],
}

/// A translated sentence, cut into words with nothing lost between them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// The words that the model read.
    pub source: Vec<String>,
    pub words: Vec<Word>,
    /// The layout and markup after the last word.
    pub after: String,
    /// The ids that the model wrote.
    pub tokens: Vec<u32>,
    /// The geometric mean of their probabilities.
    pub probability: f32,
}

/// The bounds of [`Confidence::Medium`], as a sentence's probability for each token. Over half of
/// the default model's translations of FLORES lie between them.
const MEDIUM_CONFIDENCE: Range<f32> = 0.45..0.6;

/// How sure the model is of a whole sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

/// A word or a punctuation mark of a translation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// The white space, layout and markup before it.
    pub before: String,
    pub text: String,
    /// Where it starts in [`Sentence::tokens`].
    pub token: usize,
    pub probability: f32,
    /// A share for each of [`Sentence::source`].
    pub attention: Vec<f32>,
}

/// Consecutive tokens that spell one word.
struct Group {
    text: String,
    tokens: Range<usize>,
}

impl Sentence {
    /// Cuts `text` at the words that the `target` tokens spell. `source` has the text of each
    /// source token, and `is_unspaced` knows the scripts in which each token is a word.
    pub fn new(
        text: &str,
        source: &[String],
        target: &[Token],
        is_unspaced: fn(char) -> bool,
    ) -> Self {
        let source = group(source.iter().map(String::as_str), is_unspaced);
        let groups = group(target.iter().map(|token| token.text), is_unspaced);
        let spans = locate(text, &Vec::from_iter(groups.iter().map(|it| &it.text)));
        let mut words = Vec::new();
        let mut done = 0;
        for (group, span) in groups.iter().zip(spans) {
            let Some(span) = span else { continue };
            let tokens = &target[group.tokens.clone()];
            words.push(Word {
                before: text[done..span.start].to_owned(),
                text: text[span.clone()].to_owned(),
                token: group.tokens.start,
                probability: tokens.iter().map(|token| token.probability).product(),
                attention: attention(tokens, &source),
            });
            done = span.end;
        }
        let log_probability: f32 = target.iter().map(|token| token.probability.ln()).sum();
        Self {
            probability: (log_probability / target.len().max(1) as f32).exp(),
            source: source.into_iter().map(|word| word.text).collect(),
            words,
            after: text[done..].to_owned(),
            tokens: target.iter().map(|token| token.id).collect(),
        }
    }

    /// Text with no word to point at.
    pub fn verbatim(text: &str) -> Self {
        Self {
            after: text.to_owned(),
            ..Self::default()
        }
    }

    /// `None` for text that no model wrote.
    pub fn confidence(&self) -> Option<Confidence> {
        self.words.first()?;
        Some(match self.probability {
            it if it < MEDIUM_CONFIDENCE.start => Confidence::Low,
            it if it < MEDIUM_CONFIDENCE.end => Confidence::Medium,
            _ => Confidence::High,
        })
    }

    pub fn text(&self) -> String {
        let words = self.words.iter().flat_map(|it| [&*it.before, &it.text]);
        words.chain([&*self.after]).collect()
    }
}

/// The share of the attention of `tokens` that falls on each `source` word. What falls on the end
/// token, or on a task's prefix, is about no word and is left out.
fn attention(tokens: &[Token], source: &[Group]) -> Vec<f32> {
    let on_word = |word: &Group| -> f32 {
        let weights = tokens
            .iter()
            .map(|it| it.attention.get(word.tokens.clone()));
        weights.flatten().flatten().sum()
    };
    let total = source.iter().map(on_word).sum::<f32>();
    let share = |word| on_word(word) / total.max(f32::MIN_POSITIVE);
    source.iter().map(share).collect()
}

/// The words that `tokens` spell, without the layout and tags that they carry.
fn group<'a>(tokens: impl Iterator<Item = &'a str>, is_unspaced: fn(char) -> bool) -> Vec<Group> {
    let is_letter = |c: char| (c.is_alphanumeric() && !is_unspaced(c)) || "'’-".contains(c);
    let mut words: Vec<Group> = Vec::new();
    for (at, token) in tokens.enumerate().filter(|(_, token)| !token.is_empty()) {
        let continues = |word: &&mut Group| {
            word.text.trim().is_empty()
                || (word.text.ends_with(is_letter) && token.starts_with(is_letter))
        };
        match words.last_mut().filter(continues) {
            Some(word) => {
                word.text.push_str(token);
                word.tokens.end = at + 1;
            }
            None => words.push(Group {
                text: token.to_owned(),
                tokens: at..at + 1,
            }),
        }
    }
    words.retain_mut(|word| {
        word.text = without_marks(&word.text).to_owned();
        !word.text.is_empty()
    });
    words
}

/// `word` without the white space, tags and list markers around it, unless they are all of it.
fn without_marks(word: &str) -> &str {
    let mut word = word.trim();
    loop {
        let after_tag = || Some(word.strip_prefix('<')?.split_once('>')?.1);
        let before_tag = || Some(word.strip_suffix('>')?.rsplit_once('<')?.0);
        let after_marker = || {
            let (marker, rest) = word.split_once(char::is_whitespace)?;
            (!marker.contains(char::is_alphanumeric)).then_some(rest)
        };
        match after_tag()
            .or_else(before_tag)
            .or_else(after_marker)
            .map(str::trim)
        {
            Some(shorter) if !shorter.is_empty() => word = shorter,
            _ => return word,
        }
    }
}

#[cfg(test)]
impl Sentence {
    /// A sentence whose tokens are given between `|`. Each attends to the source token in its place.
    pub(super) fn of(text: &str, source: &str, target: &str) -> Self {
        let source = Vec::from_iter(source.split('|').map(String::from));
        let row = |at| Vec::from_iter((0..source.len()).map(|on| f32::from(on == at)));
        let rows = Vec::from_iter((0..target.split('|').count()).map(row));
        let tokens = (0..).zip(target.split('|')).map(|(id, text)| Token {
            id,
            text,
            probability: 0.5,
            attention: &rows[id as usize],
        });
        Self::new(text, &source, &Vec::from_iter(tokens), |c| c > '\u{2fff}')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_grouped_into_words_with_their_probability_and_attention() {
        let text = "\t- I'd like <b>apples</b>. ";
        let sentence = Sentence::of(
            text,
            " ich| mö|chte| Äpf|el|.|",
            "\t- I|'d| like| <b>app|les</b>|. |",
        );
        assert_eq!(sentence.text(), text);
        assert_eq!(sentence.source, ["ich", "möchte", "Äpfel", "."]);
        let words = sentence
            .words
            .iter()
            .map(|it| (&*it.before, &*it.text, it.token));
        assert!(words.eq([
            ("\t- ", "I'd", 0),
            (" ", "like", 2),
            (" <b>", "apples", 3),
            ("</b>", ".", 5)
        ]));
        assert_eq!(sentence.words[0].probability, 0.25);
        assert!((sentence.probability - 0.5).abs() < 1e-6);
        assert_eq!(sentence.confidence(), Some(Confidence::Medium));
        assert_eq!(Sentence::verbatim("---").confidence(), None);
        assert_eq!(sentence.words[0].attention, [0.5, 0.5, 0.0, 0.0]);
    }

    #[test]
    fn a_script_without_spaces_has_a_word_for_each_token() {
        assert_eq!(Sentence::of("猫が好き", "a", "猫|が|好き").words.len(), 3);
    }

    #[test]
    fn the_text_is_the_translator_s_whatever_the_tokens_spell() {
        let pieces = [
            "", " ", "a", " a", "A", "<a>", "İ", "ß", "猫", "1,5", "\u{a0}", ".",
        ];
        let triples = |join: &'static str| {
            let pairs = pieces
                .iter()
                .flat_map(move |a| pieces.map(|b| [a, b].join(join)));
            pairs.map(move |pair| [&pair, "a"].join(join))
        };
        for text in triples("") {
            for tokens in triples("|") {
                assert_eq!(Sentence::of(&text, "a", &tokens).text(), text, "{tokens}");
            }
        }
    }
}
