//! One sentence on its way through a model, and how its translation is given back what was taken
//! from it: the text behind its placeholders, its capitals, and its own ending.

use super::placeholders::is_placeholder;
use super::punctuation::STOPS;
use super::punctuation::narrowed;
use super::truecase::capitalised;
use crate::text::{END, Side, UNKNOWN, Vocabulary};

/// Text that a placeholder stands for.
pub(super) struct Placeholder {
    /// The placeholder's token.
    pub id: u32,
    pub text: String,
    /// A word may be translated instead. Anything else must be in the translation.
    pub is_word: bool,
}

#[derive(Default)]
pub struct Segment {
    /// What the model reads. Empty if there is nothing to translate.
    pub ids: Vec<u32>,
    /// How many of the `ids` name the task, and are not the writer's.
    prefix: usize,
    carried: Vec<Placeholder>,
    /// If the model was given a stop that the writer did not write: what the writer did, if anything.
    ending: Option<String>,
    /// What stands before and after the translation, as it stood.
    pub(super) head: String,
    pub(super) tail: String,
    pub(super) is_all_caps: bool,
    /// Whether the translation's first word is to be given a capital.
    pub(super) is_capitalised: bool,
}

impl Segment {
    pub(super) fn new(ids: Vec<u32>, carried: Vec<Placeholder>, ending: Option<String>) -> Self {
        Self {
            ids,
            carried,
            ending,
            ..Self::default()
        }
    }

    /// Of `tokens`, each with its text. What is unknown is carried.
    pub(super) fn imported(prefix: &[u32], tokens: &[(u32, String)]) -> Self {
        let is_letter = |at: Option<usize>, edge: fn(&str) -> bool| {
            at.and_then(|at| tokens.get(at))
                .is_some_and(|(_, text)| edge(text))
        };
        let unknown = tokens
            .iter()
            .enumerate()
            .filter(|(_, (id, _))| *id == UNKNOWN);
        let carried = unknown.map(|(at, (id, text))| Placeholder {
            id: *id,
            text: text.clone(),
            // A letter of a word that was translated would mean nothing by itself.
            is_word: text.contains(char::is_alphabetic)
                && (is_letter(at.checked_sub(1), |text| {
                    text.ends_with(char::is_alphabetic)
                }) || is_letter(Some(at + 1), |text| text.starts_with(char::is_alphabetic))),
        });
        let ids = prefix.iter().chain(tokens.iter().map(|(id, _)| id));
        Self {
            prefix: prefix.len(),
            ..Self::new(
                ids.chain([&END]).copied().collect(),
                carried.collect(),
                None,
            )
        }
    }

    pub(super) fn verbatim(text: String) -> Self {
        Self {
            head: text,
            ..Self::default()
        }
    }

    /// All of it, if there is nothing to translate.
    pub fn untranslated(&self) -> Option<String> {
        self.ids
            .is_empty()
            .then(|| [&*self.head, &self.tail].concat())
    }

    /// The text of each token that the model read, the empty end token last.
    pub fn decode_source(&self, vocabulary: &Vocabulary) -> Vec<String> {
        let own = &self.ids[self.prefix..self.ids.len() - 1];
        let mut texts = vec![String::new(); self.prefix];
        texts.extend(self.decode(own, Side::Source, vocabulary));
        texts.push(String::new());
        texts
    }

    /// The text of each token that the model wrote. `ids` is not empty.
    pub fn decode_target(&self, ids: &[u32], vocabulary: &Vocabulary) -> Vec<String> {
        self.decode(ids, Side::Target, vocabulary)
    }

    fn decode(&self, ids: &[u32], side: Side, vocabulary: &Vocabulary) -> Vec<String> {
        let spelt = vocabulary.decode(ids, side);
        let mut texts = Vec::from_iter(spelt.iter().map(|text| self.case(text, side)));
        let left_out = self.put_back(ids, &mut texts, side, vocabulary);
        if self.is_capitalised && side == Side::Target {
            self.capitalise(ids, &mut texts);
        }
        self.finish(&mut texts, &left_out);
        texts
    }

    fn case(&self, text: &str, side: Side) -> String {
        if self.is_all_caps && side == Side::Target {
            text.to_uppercase()
        } else {
            text.to_owned()
        }
    }

    /// Gives each placeholder its text, and returns what no placeholder asked for.
    fn put_back(
        &self,
        ids: &[u32],
        texts: &mut [String],
        side: Side,
        vocabulary: &Vocabulary,
    ) -> Vec<&Placeholder> {
        let mut waiting = Vec::from_iter(&self.carried);
        for (at, &id) in ids.iter().enumerate() {
            let found = waiting.iter().position(|carried| carried.id == id);
            match found.map(|found| waiting.remove(found)) {
                // The model read the word too.
                Some(carried) if carried.is_word && id != UNKNOWN && side == Side::Source => {
                    texts[at].clear()
                }
                Some(Placeholder { text, is_word, .. }) => {
                    let space = if id == UNKNOWN && vocabulary.unknown_is_a_word() {
                        " "
                    } else {
                        ""
                    };
                    texts[at] = format!(
                        "{space}{}",
                        if *is_word {
                            self.case(text, side)
                        } else {
                            text.clone()
                        }
                    );
                }
                // The model made a placeholder up, or wrote one twice.
                None if vocabulary.byte(id).is_some_and(is_placeholder) => {
                    texts[at].clear();
                    if at > 0 && texts[at - 1] == " " {
                        texts[at - 1].clear();
                    }
                }
                None => {}
            }
        }
        waiting
    }

    fn capitalise(&self, ids: &[u32], texts: &mut [String]) {
        // An address or a code keeps its case.
        let is_fixed = |id| {
            self.carried
                .iter()
                .any(|carried| carried.id == id && !carried.is_word)
        };
        let first = texts
            .iter()
            .position(|text| text.contains(char::is_alphanumeric));
        if let Some(first) = first.filter(|&first| !is_fixed(ids[first])) {
            let word = texts[first].trim_start();
            texts[first] = texts[first].replacen(word, &capitalised(word), 1);
        }
    }

    /// Adds what the model left out and must not be lost, and the writer's own start and end.
    fn finish(&self, texts: &mut [String], left_out: &[&Placeholder]) {
        let is_stop =
            |text: &str| !text.trim().is_empty() && text.trim().chars().all(|c| STOPS.contains(&c));
        let last = texts.len() - 1;
        let lost = left_out.iter().filter(|carried| !carried.is_word);
        let lost = String::from_iter(lost.flat_map(|carried| [" ", &carried.text]));
        let stop = if is_stop(&texts[last]) {
            std::mem::take(&mut texts[last])
        } else {
            String::new()
        };
        texts[last] += &lost;
        match &self.ending {
            // A full-width comma would be out of place in English.
            Some(ending) if stop.is_ascii() => texts[last] += &narrowed(ending),
            Some(ending) => texts[last] += ending,
            None => texts[last] += &stop,
        }
        texts[last] += &self.tail;
        texts[0].insert_str(0, &self.head);
    }
}
