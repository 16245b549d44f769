//! Cutting a line into sentences, since that is what a model was trained on, and joining their
//! translations.

const FULL_WIDTH_STOPS: [char; 3] = ['。', '！', '？'];
const CLOSERS: [char; 11] = ['"', '\'', ')', '“', '”', '’', '«', '»', '」', '』', '）'];

/// German and English abbreviations of more than one letter that a capital often follows.
const ABBREVIATIONS: [&str; 24] = [
    "Dr", "Prof", "Mr", "Mrs", "Ms", "Jr", "Sr", "St", "Mt", "vs", "No", "Hr", "Fr", "Nr", "Str",
    "bzw", "ca", "evtl", "ggf", "inkl", "sog", "vgl", "Mio", "Mrd",
];

/// The sentences of `line`, trimmed. In doubt it does not cut: a model copes with two sentences
/// better than with half of one.
pub fn split_sentences(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, stop) in line.match_indices(|character| {
        matches!(character, '.' | '!' | '?') || FULL_WIDTH_STOPS.contains(&character)
    }) {
        let rest = line[at + stop.len()..].trim_start_matches(CLOSERS);
        let ends_here = if stop.starts_with(FULL_WIDTH_STOPS) {
            !rest.starts_with(FULL_WIDTH_STOPS)
        } else {
            starts_sentence(rest) && (stop != "." || !is_abbreviation(&line[start..at]))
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

fn starts_sentence(rest: &str) -> bool {
    let next = rest
        .trim_start()
        .trim_start_matches(['"', '„', '“', '»', '«', '(', '¿', '¡']);
    rest.starts_with(char::is_whitespace) && next.starts_with(char::is_uppercase)
}

/// Whether a full stop after `text` may mark an initial, an abbreviation or a German ordinal.
fn is_abbreviation(text: &str) -> bool {
    let word = text
        .rsplit(|character: char| !character.is_alphanumeric())
        .next()
        .unwrap_or_default();
    let is_ordinal =
        (1..=3).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    is_ordinal || word.chars().count() == 1 || ABBREVIATIONS.contains(&word)
}

/// One line again, with a space between sentences unless the script uses none.
pub fn join_sentences<'a>(sentences: impl Iterator<Item = &'a str>) -> String {
    let mut line = String::new();
    for sentence in sentences
        .map(str::trim)
        .filter(|sentence| !sentence.is_empty())
    {
        if !line.is_empty() && !line.trim_end_matches(CLOSERS).ends_with(FULL_WIDTH_STOPS) {
            line.push(' ');
        }
        line.push_str(sentence);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_cut_at_the_marked_places_and_join_back() {
        for marked in [
            "Es regnet.| Kommst du?| „Nein!“| Gut.",
            "Am 3. Mai kam Dr. Weber, z. B. Montag, mit J. Bach.",
            "It was 1999.| See example.org or 3.5 m. away...| Really?!| Yes",
            "下雨了。|你来吗？！|「好。」|走",
        ] {
            let line = marked.replace('|', "");
            let sentences = split_sentences(&line);
            assert_eq!(sentences, Vec::from_iter(marked.split('|').map(str::trim)));
            assert_eq!(join_sentences(sentences.into_iter()), line);
        }
        assert!(split_sentences(" \t").is_empty());
    }
}
