//! Choosing the sentences that teach a student the most words for the teacher's time.
//!
//! This is a feature decay algorithm (Biçici and Yuret 2011). A word is worth its frequency in the
//! text, and less each time that the student has met it. The sentence that is worth the most for its
//! length is taken, again and again.

use std::collections::{BinaryHeap, HashMap};

use text::letter_runs;

/// A student that has met a word this often is taken to have half learnt it.
const HALF_LEARNT: f32 = 8.0;
/// The worth of a word with a capital, beside another. Most are names, which need only be copied.
const NAME_WORTH: f32 = 0.25;
/// What any sentence costs the teacher on top of its length, in bytes of text.
const OVERHEAD: usize = 40;

#[derive(Clone, Copy, Default)]
struct WordNeed {
    /// The word's relative frequencies in each text, summed.
    frequency: f32,
    /// How often the student has met it.
    met: u32,
}

impl WordNeed {
    /// What meeting it once more adds to `frequency × met / (met + HALF_LEARNT)`, but for a constant.
    fn gain(self) -> f32 {
        let met = self.met as f32 + HALF_LEARNT;
        self.frequency / (met * (met + 1.0))
    }
}

struct CandidateSentence {
    /// Indices of its words, each once.
    words: Box<[u32]>,
    cost: f32,
}

/// The sentences to choose from, numbered from 0 in the order that they were added.
#[derive(Default)]
pub struct FeatureDecay {
    ids: HashMap<Box<str>, u32>,
    words: Vec<WordNeed>,
    candidates: Vec<CandidateSentence>,
}

/// The words of a sentence, without the first, whose capital says nothing.
fn words(sentence: &str) -> impl Iterator<Item = &str> {
    letter_runs(sentence).skip(1)
}

impl FeatureDecay {
    /// Adds the sentences of one text. Each text has the same say in what a word is worth, so a
    /// small one of another kind is not drowned by a large one.
    pub fn add_text<'a>(&mut self, sentences: impl IntoIterator<Item = &'a str>) {
        let mut counts = vec![0u32; self.words.len()];
        for sentence in sentences {
            let mut ids = Vec::from_iter(words(sentence).map(|word| self.id(word)));
            ids.sort_unstable();
            ids.dedup();
            counts.resize(self.words.len(), 0);
            ids.iter().for_each(|&id| counts[id as usize] += 1);
            self.candidates.push(CandidateSentence {
                words: ids.into(),
                cost: (sentence.len() + OVERHEAD) as f32,
            });
        }
        let total = counts.iter().map(|&count| u64::from(count)).sum::<u64>();
        for (word, &id) in &self.ids {
            let is_name = word.starts_with(char::is_uppercase);
            let worth = if is_name { NAME_WORTH } else { 1.0 };
            // A word that occurs once is as likely to be a slip as a word.
            let count = counts[id as usize].saturating_sub(1);
            self.words[id as usize].frequency += worth * count as f32 / total.max(1) as f32;
        }
    }

    fn id(&mut self, word: &str) -> u32 {
        if let Some(&id) = self.ids.get(word) {
            return id;
        }
        let id = self.words.len() as u32;
        self.ids.insert(word.into(), id);
        self.words.push(WordNeed::default());
        id
    }

    /// Notes a sentence that the student learns from anyway. Call it after the last text is added.
    pub fn add_known(&mut self, sentence: &str) {
        for &id in words(sentence).filter_map(|word| self.ids.get(word)) {
            self.words[id as usize].met += 1;
        }
    }

    /// The bits of a number that is not negative, which sort as the number does.
    fn score(&self, index: usize) -> u32 {
        let CandidateSentence { words, cost } = &self.candidates[index];
        let gains = words.iter().map(|&id| self.words[id as usize].gain());
        (gains.fold(0.0, |sum, gain| sum + gain) / cost).to_bits()
    }

    /// The numbers of all the sentences, the most useful first.
    pub fn best_first(mut self) -> impl Iterator<Item = usize> {
        let scored = (0..self.candidates.len()).map(|index| (self.score(index), index));
        let mut queue = BinaryHeap::from_iter(scored);
        std::iter::from_fn(move || {
            // Scores only fall, so one that is still the highest when brought up to date is the best.
            loop {
                let (_, index) = queue.pop()?;
                let fresh = (self.score(index), index);
                if queue.peek().is_some_and(|&next| next > fresh) {
                    queue.push(fresh);
                    continue;
                }
                for &id in &self.candidates[index].words {
                    self.words[id as usize].met += 1;
                }
                return Some(index);
            }
        })
    }
}

#[test]
fn sentences_with_new_words_come_before_repeats_and_known_ones() {
    let sentences = [
        "A red fox",
        "A red fox too",
        "A blue owl",
        "A blue owl too",
        "A grey cat",
    ];
    let order = |known: &str| {
        let mut selection = FeatureDecay::default();
        selection.add_text(sentences);
        (0..20).for_each(|_| selection.add_known(known));
        Vec::from_iter(selection.best_first())
    };
    // Words that occur once are worth nothing.
    assert_eq!(order(""), [1, 3, 0, 2, 4]);
    assert_eq!(order("The blue owl"), [1, 0, 3, 2, 4]);
}
