//! Fitting an imported model's vocabulary to a corpus: adding tokens, dropping tokens, and spelling
//! the tokens of one vocabulary in those of another.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::vocabulary::commonest;
use crate::InvalidVocabulary;
use crate::UNKNOWN;
use crate::normalize::normalize;
use crate::settings::Version;
use crate::tokenizer::Tokenizer;
use crate::vocabulary::{MAX_TOKEN_LEN, PairSide, Vocabulary};

/// A character or a run of letters that is rarer than this could not be learnt.
const MIN_OCCURRENCES: u64 = 3;
/// New tokens are added in this many rounds, so that later ones can be joined from earlier ones.
const ROUNDS: usize = 4;
/// A joined piece scores this much more than its two parts, so it is chosen just where they were.
const JOINING_BONUS: f32 = 0.01;

/// How often a model reads each word of a corpus, and how often it writes it.
#[derive(Default)]
pub struct WordCounts {
    /// The count of each word, by [`PairSide`]. Words are cut at spaces.
    words: [HashMap<String, u64>; 2],
    /// The count of each character, by [`PairSide`]. Symbols that are only copied need no token, and
    /// are left out.
    characters: [BTreeMap<char, u64>; 2],
}

impl WordCounts {
    pub fn add(&mut self, source: &str, target: &str) {
        let texts = [source, target].map(|text| normalize(text, Version::NEWEST));
        let texts = texts.map(|text| String::from_iter(text.nfkc()));
        for (side, text) in texts.iter().enumerate() {
            for word in text.split_whitespace() {
                match self.words[side].get_mut(word) {
                    Some(count) => *count += 1,
                    None => drop(self.words[side].insert(word.into(), 1)),
                }
            }
            let needs_token = |&it: &char| it.is_alphabetic() || !texts[0].contains(it);
            for character in text.chars().filter(needs_token) {
                *self.characters[side].entry(character).or_default() += 1;
            }
        }
    }

    /// Calls `visit` with the texts of each word's tokens, and the word's count.
    fn for_each_word<'a>(
        &self,
        vocabulary: &'a Vocabulary,
        mut visit: impl FnMut(&[&'a str], u64),
    ) -> Result<(), InvalidVocabulary> {
        let tokenizer = Tokenizer::new(vocabulary)?;
        for side in [PairSide::Source, PairSide::Target] {
            let (first, texts) = vocabulary.texts(side);
            let text = |id: u32| id.checked_sub(first).map_or("", |at| &texts[at as usize]);
            for (word, &count) in &self.words[side as usize] {
                let tokens = tokenizer.tokenize(word, side);
                visit(&Vec::from_iter(tokens.iter().map(|it| text(it.id))), count);
            }
        }
        Ok(())
    }
}

/// Adding and dropping tokens changes only a [`Vocabulary::Unigram`].
impl Vocabulary {
    /// Adds a token for each character that the corpus needs and the vocabulary cannot spell,
    /// commonest first, up to `limit` of them.
    pub fn add_characters(
        &mut self,
        corpus: &WordCounts,
        limit: usize,
    ) -> Result<(), InvalidVocabulary> {
        let tokenizer = Tokenizer::new(self)?;
        let mut lacking = HashMap::<String, u64>::new();
        for side in [PairSide::Source, PairSide::Target] {
            for (character, count) in &corpus.characters[side as usize] {
                if !tokenizer.has_tokens_for(&character.to_string(), side) {
                    *lacking.entry(character.to_string()).or_default() += count;
                }
            }
        }
        let characters = commonest(lacking, MIN_OCCURRENCES, limit).into_iter();
        self.add_pieces(&Vec::from_iter(characters.map(|it| vec![it])));
        Ok(())
    }

    /// Adds up to `count` tokens, each joined from the two that are most often neighbours in a word.
    pub fn add_joined_tokens(
        &mut self,
        corpus: &WordCounts,
        count: usize,
    ) -> Result<(), InvalidVocabulary> {
        let is_letters = |token: &&str| {
            let letters = token.trim_start();
            !token.is_empty() && letters.chars().all(char::is_alphabetic)
        };
        for round in 0..ROUNDS.min(count) {
            let mut neighbours = HashMap::<[&str; 2], u64>::new();
            corpus.for_each_word(self, |tokens, occurrences| {
                for pair in tokens.windows(2).filter(|it| it.iter().all(is_letters)) {
                    *neighbours.entry([pair[0], pair[1]]).or_default() += occurrences;
                }
            })?;
            neighbours.retain(|[left, right], _| left.len() + right.len() <= MAX_TOKEN_LEN);
            let share = (count + ROUNDS - 1 - round) / ROUNDS;
            let best = commonest(neighbours, MIN_OCCURRENCES, share).into_iter();
            let pieces = Vec::from_iter(best.map(|parts| parts.map(str::to_owned).to_vec()));
            self.add_pieces(&pieces);
        }
        Ok(())
    }

    /// Adds pieces and their tokens. Each is given as the parts that it is joined from.
    fn add_pieces(&mut self, new: &[Vec<String>]) {
        let Self::Unigram {
            tokens,
            target_tokens,
            source,
            target,
            ..
        } = self
        else {
            return;
        };
        for pieces in [source, target].into_iter().filter(|it| !it.is_empty()) {
            let mut scores = HashMap::<String, f32>::from_iter(pieces.iter().cloned());
            let rarest = scores.values().copied().fold(0.0, f32::min);
            for parts in new {
                let of_part = |part| scores.get(part).copied().unwrap_or(rarest);
                let score = parts.iter().map(of_part).sum::<f32>() + JOINING_BONUS;
                if scores.insert(parts.concat(), score).is_none() {
                    pieces.push((parts.concat(), score));
                }
            }
        }
        let lists = [tokens, target_tokens].into_iter();
        for tokens in lists.filter(|it| !it.is_empty()) {
            let mut known = HashSet::<String>::from_iter(tokens.iter().cloned());
            let texts = new.iter().map(|parts| parts.concat());
            tokens.extend(texts.filter(|text| known.insert(text.clone())));
        }
    }

    /// Drops all but the `count` tokens that the corpus uses most. Single characters always stay,
    /// so the vocabulary can still spell what it could.
    pub fn keep_commonest_tokens(
        &mut self,
        corpus: &WordCounts,
        count: usize,
    ) -> Result<(), InvalidVocabulary> {
        let mut uses = HashMap::<&str, u64>::new();
        corpus.for_each_word(self, |tokens, occurrences| {
            for token in tokens {
                *uses.entry(token).or_default() += occurrences;
            }
        })?;
        let mut ranked = Vec::from_iter(self.texts(PairSide::Source).1);
        if self.has_target_tokens() {
            let in_source = HashSet::<&String>::from_iter(ranked.iter().copied());
            let in_target = self.texts(PairSide::Target).1.iter();
            ranked.extend(in_target.filter(|text| !in_source.contains(text)));
        }
        let is_character = |text: &str| text.chars().nth(1).is_none();
        // The sort is stable, and a published vocabulary has its commonest tokens first.
        ranked.sort_by_key(|text| Reverse((is_character(text), uses.get(text.as_str()))));
        let characters = ranked.partition_point(|text| is_character(text));
        let dropped = ranked.into_iter().skip(count.max(characters)).cloned();
        let dropped = HashSet::<String>::from_iter(dropped);

        if let Self::Unigram {
            tokens,
            target_tokens,
            source,
            target,
            ..
        } = self
        {
            for tokens in [tokens, target_tokens] {
                tokens.retain(|text| !dropped.contains(text));
            }
            for pieces in [source, target] {
                pieces.retain(|(text, _)| !dropped.contains(text));
            }
        }
        Ok(())
    }

    fn has_target_tokens(&self) -> bool {
        matches!(self, Self::Unigram { target_tokens, .. } if !target_tokens.is_empty())
    }

    /// Adds a special token after the others, and returns its id. `None` if there is no room.
    pub fn add_special_token(&mut self) -> Option<u32> {
        let (Self::Subwords { reserved, .. }
        | Self::Words { reserved, .. }
        | Self::Unigram { reserved, .. }) = self;
        *reserved = reserved.checked_add(1)?;
        Some(u32::from(*reserved) - 1)
    }

    /// The texts of the tokens that `old` lacks.
    pub fn tokens_added_to(&self, old: &Self) -> Vec<String> {
        let known = HashSet::<&String>::from_iter(old.texts(PairSide::Target).1);
        let texts = self.texts(PairSide::Target).1.iter();
        texts.filter(|it| !known.contains(it)).cloned().collect()
    }

    /// For each id after the special ones, the ids of `old` whose mean is a good start for its
    /// embedding. Both vocabularies must have bytes, or both lack them.
    pub fn spelt_in(&self, old: &Self, side: PairSide) -> Result<Vec<Vec<u32>>, InvalidVocabulary> {
        let tokenizer = Tokenizer::new(old)?;
        let (first, known) = old.texts(side);
        let known = HashMap::from_iter(known.iter().map(String::as_str).zip(first..));
        let spell = |text: &String| match (known.get(text.as_str()), old) {
            (Some(&id), _) => vec![id],
            // Its tokeniser would take a piece from inside a word for the start of one.
            (None, Self::Unigram { .. }) => longest_matches(text, &known),
            (None, _) => Vec::from_iter(tokenizer.tokenize(text, side).iter().map(|it| it.id)),
        };
        let bytes = old.bytes().map(|id| vec![id]);
        Ok(bytes.chain(self.texts(side).1.iter().map(spell)).collect())
    }
}

/// Spells `text` from the left, each time with the longest token that fits.
fn longest_matches(mut text: &str, known: &HashMap<&str, u32>) -> Vec<u32> {
    let mut ids = Vec::new();
    while let Some(first) = text.chars().next() {
        let ends = text.char_indices().map(|(at, it)| at + it.len_utf8());
        let longest = ends
            .rev()
            .find_map(|end| Some((end, *known.get(&text[..end])?)));
        match longest {
            Some((_, id)) => ids.push(id),
            None => ids.extend(lacking_character(first, known)),
        }
        text = &text[longest.map_or(first.len_utf8(), |(end, _)| end)..];
    }
    ids
}

/// The model has so far read and written the unknown token for a character that it lacks. The
/// character starts a quarter of the way from there to its lower case or its base letter. It then
/// cannot outscore both of those, and so spoils no translation.
fn lacking_character(character: char, known: &HashMap<&str, u32>) -> [u32; 4] {
    let mut similar = character.to_lowercase().chain(character.nfd().take(1));
    let similar = similar.find_map(|it| known.get(it.to_string().as_str()).copied());
    [UNKNOWN, UNKNOWN, UNKNOWN, similar.unwrap_or(UNKNOWN)]
}
