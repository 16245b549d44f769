//! Inducing a bilingual dictionary from co-occurrence counts.

use std::collections::HashMap;

/// The most words in a sentence. Longer ones say little about any one word, and cost the most.
const MAX_WORDS: usize = 16;
/// The most co-occurrences that are counted, which bounds time and memory.
const MAX_COOCCURRENCES: usize = 8_000_000;
const MIN_COOCCURRENCES: u32 = 3;
/// The lowest Dice coefficient of an entry. It is twice the pairs with both words, over those with
/// one plus those with the other.
const MIN_DICE: f32 = 0.25;

/// The words that are each other's best match, commonest first. `pairs` are the words of each side.
pub fn induce<'a>(pairs: impl Iterator<Item = [Vec<&'a str>; 2]>) -> Vec<[&'a str; 2]> {
    let mut ids = [HashMap::<&str, u32>::new(), HashMap::new()];
    let mut words: [Vec<(&str, u32)>; 2] = Default::default();
    let mut cooccurrences: Vec<[u32; 2]> = Vec::new();
    for pair in pairs.filter(|pair| pair.iter().all(|side| side.len() <= MAX_WORDS)) {
        let [left, right] = [0, 1].map(|side| {
            let mut found = Vec::from_iter(pair[side].iter().map(|&word| {
                *ids[side].entry(word).or_insert_with(|| {
                    words[side].push((word, 0));
                    words[side].len() as u32 - 1
                })
            }));
            found.sort_unstable();
            found.dedup();
            found.iter().for_each(|&id| words[side][id as usize].1 += 1);
            found
        });
        cooccurrences.extend(
            left.iter()
                .flat_map(|&one| right.iter().map(move |&other| [one, other])),
        );
        if cooccurrences.len() >= MAX_COOCCURRENCES {
            break;
        }
    }

    cooccurrences.sort_unstable();
    let mut best = words
        .each_ref()
        .map(|words| vec![(MIN_DICE, None); words.len()]);
    for same in cooccurrences
        .chunk_by(PartialEq::eq)
        .filter(|same| same.len() as u32 >= MIN_COOCCURRENCES)
    {
        let pair = same[0].map(|id| id as usize);
        let dice = 2.0 * same.len() as f32 / (words[0][pair[0]].1 + words[1][pair[1]].1) as f32;
        for side in [0, 1] {
            if dice > best[side][pair[side]].0 {
                best[side][pair[side]] = (dice, Some(pair[1 - side]));
            }
        }
    }
    let mutual = |(left, &(_, right)): (usize, &(f32, Option<usize>))| {
        right
            .filter(|&right| best[1][right].1 == Some(left))
            .map(|right| [words[0][left], words[1][right]])
    };
    let mut dictionary = Vec::from_iter(best[0].iter().enumerate().filter_map(mutual));
    dictionary.sort_by_key(|[(_, count), _]| std::cmp::Reverse(*count));
    dictionary
        .into_iter()
        .map(|pair| pair.map(|(word, _)| word))
        .collect()
}

#[test]
fn words_that_keep_occurring_together_are_paired() {
    let nouns = [["Hund", "dog"], ["Katze", "cat"]];
    let verbs = [["isst", "eats"], ["rennt", "runs"], ["liegt", "lies"]];
    let pairs = nouns.iter().flat_map(|noun| {
        verbs
            .iter()
            .map(move |verb| [0, 1].map(|side| vec![noun[side], verb[side]]))
    });
    // Each verb is seen only twice.
    assert_eq!(induce(pairs), nouns);
}
