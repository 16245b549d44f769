//! Cutting a line into sentences, since that is what a model was trained on, and joining their
//! translations.

use super::lexicon::Language;
use super::punctuation::{CLOSERS, FULL_WIDTH_STOPS, STOPS, is_abbreviation};

/// The sentences of normalized text, trimmed. In doubt it does not cut: a model copes with two sentences
/// better than with half of one.
pub fn split_sentences<'a>(line: &'a str, language: Option<&Language>) -> Vec<&'a str> {
    let has_capitals = line.contains(char::is_uppercase);
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, stop) in line.match_indices(STOPS) {
        let rest = line[at + stop.len()..].trim_start_matches(CLOSERS);
        let ends_here = if stop.starts_with(FULL_WIDTH_STOPS) {
            !rest.starts_with(FULL_WIDTH_STOPS)
        } else {
            let next = next_word(rest);
            // A forgotten capital is likelier than an abbreviation that is a whole word too.
            let is_plainly_over = line[at + stop.len()..].starts_with(' ')
                && match (stop, last_word(&line[start..at])) {
                    (".", word) => {
                        word.len() > 3
                            && language.is_some_and(|language| language.usual(word).is_some())
                    }
                    _ => stop != "…",
                };
            let may_start =
                !has_capitals || !next.starts_with(char::is_lowercase) || is_plainly_over;
            rest.starts_with(' ')
                && !next.is_empty()
                && may_start
                && (stop != "." || is_full_stop(&line[start..at], next, language))
        };
        if ends_here {
            let end = line.len() - rest.len();
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    sentences.push(line[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// The first letters and digits of `text`, behind any quotation marks and emoji. It looks only a
/// short way, so that a line of dots takes no longer than any other.
fn next_word(text: &str) -> &str {
    let near = &text[..text.floor_char_boundary(100)];
    let words = near.trim_start_matches(|c: char| !c.is_alphanumeric() && !STOPS.contains(&c));
    words
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

/// Whether a dot between `text` and the word `next` ends a sentence.
fn is_full_stop(text: &str, next: &str, language: Option<&Language>) -> bool {
    let word = last_word(text);
    if next.starts_with(char::is_numeric) {
        // "No. 5" and "Art. 3" are words too.
        return word.chars().count() > 3 && !is_abbreviation(word);
    }
    // A German ordinal comes before a noun, and a number that starts the line is a list's.
    let is_only_initial = || {
        let usual = language.and_then(|language| language.usual(next));
        next.starts_with(char::is_uppercase)
            && usual.is_some_and(|usual| usual.starts_with(char::is_lowercase))
    };
    !is_abbreviation(word)
        || (word.starts_with(char::is_numeric) && text.trim() != word && is_only_initial())
}

/// One line again, with a space between sentences unless the script uses none.
pub fn join_sentences<'a>(sentences: impl Iterator<Item = &'a str>) -> String {
    let mut line = String::new();
    for sentence in sentences
        .map(str::trim)
        .filter(|sentence| !sentence.is_empty())
    {
        let is_unspaced = line.trim_end_matches(CLOSERS).ends_with(FULL_WIDTH_STOPS)
            && !sentence.starts_with(|c: char| c.is_ascii_alphabetic());
        if !line.is_empty() && !is_unspaced {
            line.push(' ');
        }
        line.push_str(sentence);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::super::Lexicon;
    use super::*;

    #[test]
    fn lines_are_cut_at_the_marked_places_and_join_back() {
        let language = Language::new(&Lexicon {
            words: vec!["das".into(), "Mai".into(), "regnet".into()],
            ..Lexicon::default()
        });
        for marked in [
            "Es regnet.| Kommst du?| „Nein!“| Gut.",
            "Am 3. Mai kam Dr. Weber, z. B. Montag, mit J. Bach.",
            "AM 3. MAI KAM DR. WEBER.| ER BLIEB.",
            "es regnet.| kommst du mit dr. weber?| gut",
            "1. Das kostet ca. 30.| Das ist viel!| 😀 Ja.| No. 5 bleibt.| 3 gehen.",
            "„Kommst du?“ fragte sie.",
            "Es regnet.| kommst du?| bring Brot, Salat o.dgl. mit",
            "It was 1999.| See example.org or 3.5 m. away...| Really?!| Yes",
            "下雨了。|你来吗？！|「好。」|走",
            "बारिश हो रही है।| आओ।",
        ] {
            let line = marked.replace('|', "");
            let sentences = split_sentences(&line, Some(&language));
            assert_eq!(sentences, Vec::from_iter(marked.split('|').map(str::trim)));
            assert_eq!(join_sentences(sentences.into_iter()), line);
        }
        assert!(split_sentences(" ", None).is_empty());
    }
}
