//! Finds a model's words in the text that a person sees.
//!
//! The two differ: the text has layout and markup that the model never saw, and its case, quotation
//! marks and numbers may have been changed on the way in or out.

use std::ops::Range;

/// A word at one place in the text, as the end of a chain of words in order.
struct Match {
    word: usize,
    /// The characters that it covers.
    span: Range<usize>,
    /// The index of the match before it.
    previous: Option<usize>,
}

/// The best chain that ends at or before some place.
#[derive(Clone, Copy, Default)]
struct Chain {
    score: usize,
    last: Option<usize>,
}

/// The bytes of `text` that each of `words` stands at, in order, or `None` where it is not there.
/// Of all such placings this is the one that covers the most, as in a longest common subsequence.
pub fn locate(text: &str, words: &[impl AsRef<str>]) -> Vec<Option<Range<usize>>> {
    let characters = folded(text);
    let is_in_tag = tag_mask(&characters);
    let is_edge = |at: usize| {
        let is_letter = |at: usize| characters.get(at).is_some_and(|c| c.is_alphanumeric());
        !(is_letter(at.wrapping_sub(1)) && is_letter(at))
    };
    let mut matches = Vec::new();
    // `[the characters that the chain may use]`
    let mut chains = vec![Chain::default(); characters.len() + 1];
    for (index, word) in words.iter().enumerate() {
        let word = folded(word.as_ref());
        let before = chains.clone();
        for end in (word.len().max(1)..=characters.len()).filter(|_| !word.is_empty()) {
            if chains[end - 1].score > chains[end].score {
                chains[end] = chains[end - 1];
            }
            let start = end - word.len();
            if characters[start..end] != word {
                continue;
            }
            // A whole word of the running text beats a part of one, or a word in a tag.
            let is_whole = is_edge(start) && is_edge(end);
            let bonus = usize::from(is_whole) + usize::from(!is_in_tag[start]);
            let score = before[start].score + word.len() + bonus;
            if score > chains[end].score {
                let last = Some(matches.len());
                chains[end] = Chain { score, last };
                matches.push(Match {
                    word: index,
                    span: start..end,
                    previous: before[start].last,
                });
            }
        }
    }

    let offsets = Vec::from_iter(text.char_indices().map(|(at, _)| at).chain([text.len()]));
    let mut spans = vec![None; words.len()];
    let mut next = chains[characters.len()].last;
    while let Some(found) = next.map(|index| &matches[index]) {
        spans[found.word] = Some(offsets[found.span.start]..offsets[found.span.end]);
        next = found.previous;
    }
    spans
}

/// [`locate`] in a text whose accents may be composed or not. `decompose` gives a character's NFD.
pub fn locate_decomposed(
    text: &str,
    words: &[impl AsRef<str>],
    decompose: fn(char) -> String,
) -> Vec<Option<Range<usize>>> {
    let mut decomposed = String::new();
    // For each byte of `decomposed`, the bytes of the character that it came from.
    let mut origins = Vec::new();
    for (at, character) in text.char_indices() {
        decomposed += &decompose(character);
        origins.resize(decomposed.len(), at..at + character.len_utf8());
    }
    let word = |word: &_| String::from_iter(AsRef::<str>::as_ref(word).chars().map(decompose));
    let mut done = 0;
    let in_text = |span: Option<Range<usize>>| {
        let span = span?;
        // Two words may have found parts of one character.
        let bytes = origins[span.start].start.max(done)..origins[span.end - 1].end;
        done = bytes.end;
        Some(bytes)
    };
    let spans = locate(&decomposed, &Vec::from_iter(words.iter().map(word)));
    spans.into_iter().map(in_text).collect()
}

/// A character for each of the text's, without the differences that translation may make.
fn folded(text: &str) -> Vec<char> {
    let mut previous = ' ';
    let mut characters = text.chars().peekable();
    let mut folded = Vec::new();
    while let Some(character) = characters.next() {
        let is_in_number =
            previous.is_ascii_digit() && characters.peek().is_some_and(char::is_ascii_digit);
        previous = character;
        folded.push(match character {
            ',' if is_in_number => '.',
            '„' | '“' | '”' | '«' | '»' => '"',
            '‚' | '‘' | '’' | '‹' | '›' => '\'',
            _ if character.is_whitespace() => ' ',
            _ => character.to_lowercase().next().unwrap_or(character),
        });
    }
    folded
}

/// True for the characters between a `<` and the `>` that follows it.
fn tag_mask(characters: &[char]) -> Vec<bool> {
    let mut mask = vec![false; characters.len()];
    let mut open = None;
    for (at, character) in characters.iter().enumerate() {
        match character {
            '<' => open = Some(at),
            '>' => mask[open.take().map_or(at, |open| open + 1)..at].fill(true),
            _ => {}
        }
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `text` with each word that is found in square brackets.
    fn marked(text: &str, words: &str) -> String {
        let mut marked = text.to_owned();
        let spans = locate(text, &Vec::from_iter(words.split(' ')));
        for span in spans.into_iter().flatten().rev() {
            marked.insert(span.end, ']');
            marked.insert(span.start, '[');
        }
        marked
    }

    #[test]
    fn words_are_found_past_layout_markup_and_normalisation() {
        for (text, words, expected) in [
            ("\t- Der Bär", "der Bär", "\t- [Der] [Bär]"),
            (
                "„ES REGNET.“",
                "\" es regnet . \"",
                "[„][ES] [REGNET][.][“]",
            ),
            ("1.250,75 €", "1,250.75 €", "[1.250,75] [€]"),
            (
                "<a href=\"/a/very/long/address/that/ends/in/dog\">a dog</a>",
                "a dog",
                "<a href=\"/a/very/long/address/that/ends/in/dog\">[a] [dog]</a>",
            ),
            ("then the end", "the end", "then [the] [end]"),
            ("猫が好き", "猫 が 好き", "[猫][が][好き]"),
            ("Ja ja", "ja ja ja", "[Ja] [ja]"),
        ] {
            assert_eq!(marked(text, words), expected);
        }
    }

    #[test]
    fn accents_are_found_composed_or_not() {
        let text = "Ba\u{308}r, Bär da";
        let decompose = |character: char| character.to_string().replace('ä', "a\u{308}");
        let spans = locate_decomposed(text, &["Bär", "Bär", "da"], decompose);
        let found = spans.into_iter().map(|span| &text[span.unwrap()]);
        assert!(found.eq(["Ba\u{308}r", "Bär", "da"]));
    }

    #[test]
    fn a_word_that_is_not_there_takes_no_later_word_s_place() {
        assert_eq!(
            marked("Hi Tom, go.", ". hi tom , go ."),
            "[Hi] [Tom][,] [go][.]"
        );
        assert_eq!(locate("", &["a", ""]), [None, None]);
    }
}
