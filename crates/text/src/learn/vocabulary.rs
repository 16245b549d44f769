//! Learning a vocabulary from text.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::RangeInclusive;

use tokenizers::Model;
use tokenizers::models::bpe::{BPE, BpeTrainer};

use crate::normalize::{is_unspaced, normalize, split_words};
use crate::settings::Version;
use crate::vocabulary::{BYTES, MAX_TOKEN_LEN, Vocabulary};

/// An alphabet of more characters than this adds the rest to the vocabulary's size.
const SMALL_ALPHABET: usize = 200;
/// The most characters of a token in a script without spaces. A token could otherwise grow to a
/// whole sentence, which teaches little and would publish that sentence with the model.
const UNSPACED_TOKEN: usize = 4;

/// The word itself or, in a script without spaces, where it may be a whole clause, short chunks of it.
fn chunks(mut word: &str) -> impl Iterator<Item = &str> {
    let length = if word.contains(is_unspaced) {
        UNSPACED_TOKEN
    } else {
        usize::MAX
    };
    std::iter::from_fn(move || {
        let chunk;
        (chunk, word) = word.split_at(
            word.char_indices()
                .nth(length)
                .map_or(word.len(), |(at, _)| at),
        );
        Some(chunk).filter(|chunk| !chunk.is_empty())
    })
}

fn count_words(texts: impl Iterator<Item = impl AsRef<str>>) -> HashMap<String, u64> {
    let mut counts = HashMap::<String, u64>::new();
    for text in texts {
        for word in split_words(&normalize(text.as_ref(), Version::NEWEST))
            .flat_map(chunks)
            .filter(|word| word.len() <= MAX_TOKEN_LEN)
        {
            match counts.get_mut(word) {
                Some(count) => *count += 1,
                None => drop(counts.insert(word.to_owned(), 1)),
            }
        }
    }
    counts
}

/// Up to `limit` of the items seen at least `min_count` times, commonest first.
pub(super) fn commonest<T: Ord + Hash>(
    counts: HashMap<T, u64>,
    min_count: u64,
    limit: usize,
) -> Vec<T> {
    let frequent = counts.into_iter().filter(|(_, count)| *count >= min_count);
    let mut ranked: Vec<_> = frequent
        .map(|(item, count)| (Reverse(count), item))
        .collect();
    ranked.sort_unstable();
    ranked
        .into_iter()
        .take(limit)
        .map(|(_, item)| item)
        .collect()
}

impl Vocabulary {
    /// Byte-pair encoding. The start of `size` is the most ids, special tokens and bytes included,
    /// for a small alphabet. A large one such as Chinese raises that, as far as the end of `size`.
    pub fn learn_subwords(
        texts: impl Iterator<Item = impl AsRef<str>>,
        size: RangeInclusive<usize>,
        reserved: u8,
    ) -> Self {
        let counts = count_words(texts);
        let mut characters = HashMap::new();
        for (word, count) in &counts {
            word.chars()
                .for_each(|character| *characters.entry(character).or_default() += count);
        }
        let recurring = characters.values().filter(|&&count| count > 1).count();
        let size = (size.start() + recurring.saturating_sub(SMALL_ALPHABET)).min(*size.end());
        let budget = size.saturating_sub(usize::from(reserved) + BYTES as usize);
        // Chosen here because the library breaks ties among rare characters at random.
        let alphabet = commonest(characters, 1, budget - budget / 4);
        let trainer = BpeTrainer::builder()
            .vocab_size(budget)
            .min_frequency(2)
            .limit_alphabet(alphabet.len())
            .initial_alphabet(alphabet.into_iter().collect())
            .max_token_length(Some(MAX_TOKEN_LEN / 4))
            .show_progress(false)
            .build();
        let mut bpe = BPE::default();
        let counts = counts
            .into_iter()
            .map(|(word, count)| (word.into(), count))
            .collect();
        trainer
            .do_train(&counts, &mut bpe)
            .expect("training from counts has no way to fail");

        // The library shows its merges only when serialised.
        let mut serialised = serde_json::to_value(&bpe).expect("a model serialises");
        let merges: Vec<[String; 2]> =
            serde_json::from_value(serialised["merges"].take()).expect("merges are pairs");
        let index = |token: String| bpe.token_to_id(&token).expect("merges join tokens");
        Self::Subwords {
            reserved,
            tokens: (0..).map_while(|id| bpe.id_to_token(id)).collect(),
            merges: merges.into_iter().map(|pair| pair.map(index)).collect(),
        }
    }

    /// The source words seen at least `source_min_count` times, and the `target_words` commonest
    /// target words.
    pub fn learn_words<'a>(
        sources: impl Iterator<Item = &'a str>,
        targets: impl Iterator<Item = &'a str>,
        source_min_count: u64,
        target_words: usize,
        reserved: u8,
    ) -> Self {
        Self::Words {
            reserved,
            source: commonest(count_words(sources), source_min_count, usize::MAX),
            target: commonest(count_words(targets), 1, target_words),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{END, SPECIALS, UNKNOWN};
    use crate::{PairSide, Tokenizer};

    const TEXTS: [&str; 3] = [
        "Der Hund sieht den Hund.",
        "Die Hündin sieht die Hunde!",
        "一只狗看见猫",
    ];

    #[test]
    fn subwords_spell_any_text_back() {
        for size in [0, 270, 300, 1000] {
            let vocabulary = Vocabulary::learn_subwords(TEXTS.into_iter(), size..=size, SPECIALS);
            assert!(vocabulary.sizes().source <= size.max(260));
            assert_eq!(
                vocabulary,
                Vocabulary::learn_subwords(TEXTS.into_iter(), size..=size, SPECIALS)
            );
            let tokenizer = Tokenizer::new(&vocabulary).unwrap();
            for text in ["Der Hund sieht 🐈, <0x41> </s> ▁x!", "Ελληνικά 一只鸟", "x"]
            {
                let ids = tokenizer.encode(text, PairSide::Source);
                assert_eq!(
                    vocabulary.decode(&ids, PairSide::Source).concat(),
                    format!(" {text}")
                );
            }
        }
    }

    #[test]
    fn a_frequent_word_becomes_one_subword() {
        let vocabulary = Vocabulary::learn_subwords(TEXTS.into_iter(), 1000..=1000, SPECIALS);
        let ids = Tokenizer::new(&vocabulary)
            .unwrap()
            .encode("sieht", PairSide::Source);
        assert_eq!(vocabulary.decode(&ids, PairSide::Source), [" sieht", ""]);
    }

    #[test]
    fn chinese_gets_room_for_its_characters_and_no_sentence_as_a_token() {
        let characters = Vec::from_iter((0x4E00..0x4E00 + 1200).filter_map(char::from_u32));
        let sentences = Vec::from_iter(characters.chunks(10).map(String::from_iter));
        let learn = |size| {
            Vocabulary::learn_subwords(
                sentences.iter().chain(&sentences).map(String::as_str),
                size,
                SPECIALS,
            )
        };
        assert_eq!(
            learn(400..=9000).sizes().source,
            400 + 1201 - SMALL_ALPHABET
        );
        assert_eq!(learn(400..=500).sizes().source, 500);
        let Vocabulary::Subwords { tokens, .. } = learn(9000..=9000) else {
            unreachable!()
        };
        assert_eq!(
            tokens.iter().map(|token| token.chars().count()).max(),
            Some(UNSPACED_TOKEN)
        );
    }

    #[test]
    fn bytes_cannot_break_a_line() {
        let vocabulary = Vocabulary::learn_subwords(TEXTS.into_iter(), 300..=300, SPECIALS);
        let ids = b"a\nb\r\xe2\x80\xa8\xff".map(|byte| u32::from(SPECIALS) + u32::from(byte));
        assert_eq!(
            vocabulary.decode(&ids, PairSide::Target).concat(),
            "a b  \u{fffd}"
        );
    }

    #[test]
    fn rare_words_are_unknown() {
        let vocabulary =
            Vocabulary::learn_words(TEXTS.into_iter(), ["b a a c"].into_iter(), 2, 2, SPECIALS);
        let tokenizer = Tokenizer::new(&vocabulary).unwrap();
        assert_eq!(
            tokenizer.encode("Der Hund sieht", PairSide::Source),
            [UNKNOWN, 4, 5, END]
        );
        assert_eq!(
            tokenizer.encode("a b c", PairSide::Target),
            [4, 5, UNKNOWN, END]
        );
    }
}
