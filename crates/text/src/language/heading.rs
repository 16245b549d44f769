//! What a column's heading, or a JSON key, says of the column.

use super::LanguageTag;

/// Words for the source, and for the target.
const ROLES: [&str; 2] = [
    "source src original orig input msgid quelle quelltext ausgangstext 原文",
    "target tgt trg tar translation translated output msgstr ziel zieltext übersetzung traduction traducción 译文 訳文",
];
/// Words that give a role only where no heading has one of those above.
const LOOSE_ROLES: [&str; 2] = [
    "prompt question front",
    "reference ref completion response answer back",
];
/// Words for what accompanies a pair.
const ASIDES: &str = "comment comments note notes remark remarks context description instruction id key identifier tag tags title author speaker license attribution kommentar notiz anmerkung";
/// Words that any column of text may have in its heading.
const FILLER: &str = "text texts sentence sentences sent segment segments seg phrase phrases word words term terms string strings content value line column columns col field unnamed lang language locale code meaning";
/// Language codes that are more often English words or abbreviations, and count only if asked for.
const LOOKALIKES: &str = "id no nr is to my or as be so an mt per may cat run sun";
const MAX_BYTES: usize = 80;
const MAX_WORDS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub language: Option<LanguageTag>,
    /// 0 for the source, 1 for the target.
    pub role: Option<usize>,
    pub loose_role: Option<usize>,
    /// Whether the heading names something that accompanies a pair, such as a comment.
    pub is_aside: bool,
    /// How many of its words are usual in headings, and how many are not.
    pub known_words: usize,
    pub other_words: usize,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether a word is a language's code that is more often an English word.
pub fn is_lookalike(word: &str) -> bool {
    is_among(word, LOOKALIKES)
}

impl Heading {
    /// Reads a heading. The `wanted` languages are recognised even if they are rare or made up.
    pub fn new(label: &str, wanted: &[Option<LanguageTag>; 2]) -> Self {
        let label = label.trim().trim_matches('"');
        let mut heading = Self::default();
        let is_prose =
            label.ends_with(['.', '!', '?']) || label.contains('\t') || label.contains("://");
        let words = match label.len() > MAX_BYTES || is_prose {
            true => Vec::new(),
            false => words(label),
        };
        if words.is_empty() || words.len() > MAX_WORDS {
            heading.other_words = usize::from(!label.is_empty());
            return heading;
        }
        // Among other words, `en` is a code in `name_en` and `Name (en)`, but not in `en route`.
        let mut is_bare_code = false;
        let mut follows_language = false;
        let mut follows_name = false;
        for written in &words {
            let word = written.to_lowercase();
            let role_in = |roles: [&str; 2]| roles.iter().position(|list| is_among(&word, list));
            // `English (en)` names one language twice.
            if follows_name
                && heading
                    .language
                    .as_ref()
                    .is_some_and(|tag| tag.is_named_by(&word))
            {
                continue;
            }
            if follows_language
                && heading
                    .language
                    .as_mut()
                    .is_some_and(|tag| tag.add_subtag(&word))
            {
                continue;
            }
            follows_language = false;
            if let Some(tag) = language_of(&word, wanted).filter(|_| heading.language.is_none()) {
                let is_code = word.is_ascii() && word.len() <= 3;
                let is_set_off = *written == word.to_uppercase() || label.contains(['(', '[']);
                is_bare_code = is_code && label.contains(' ') && !is_set_off;
                heading.language = Some(tag);
                follows_language = true;
                follows_name = !is_code;
            } else if let Some(role) = role_in(ROLES) {
                heading.role = Some(role);
            } else if let Some(role) = role_in(LOOSE_ROLES) {
                heading.loose_role = Some(role);
            } else if is_among(&word, ASIDES) {
                heading.is_aside = true;
            } else if !is_among(&word, FILLER) {
                heading.other_words += 1;
                continue;
            }
            heading.known_words += 1;
        }
        if is_bare_code && heading.other_words > 0 {
            heading.language = None;
        }
        // A code of the user's own making may have any shape.
        let whole = Some(LanguageTag::new(label));
        if wanted.contains(&whole) && !label.contains(' ') {
            heading.language = whole;
            heading.other_words = 0;
        }
        heading
    }

    /// Whether the heading has only words that are usual in headings.
    pub fn is_plain(&self) -> bool {
        self.known_words > 0 && self.other_words == 0
    }

    /// Orders the headings for one side, likeliest first: the likelier is no aside, and says little
    /// else.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.is_aside, self.other_words, self.known_words)
    }
}

fn language_of(word: &str, wanted: &[Option<LanguageTag>; 2]) -> Option<LanguageTag> {
    if let Some(tag) = wanted.iter().flatten().find(|tag| tag.is_named_by(word)) {
        return Some(LanguageTag::of_word(tag.language()));
    }
    Some(LanguageTag::of_word(word)).filter(|tag| tag.is_common() && !is_lookalike(word))
}

/// The words of a label, parted at punctuation, at digits and where `camelCase` has a capital.
fn words(label: &str) -> Vec<&str> {
    let is_between = |character: char| {
        character.is_whitespace() || (character.is_ascii() && !character.is_ascii_alphabetic())
    };
    let mut words = Vec::new();
    for run in label.split(is_between).filter(|run| !run.is_empty()) {
        let mut start = 0;
        for (at, pair) in (1..).zip(run.as_bytes().windows(2)) {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                words.push(&run[start..at]);
                start = at;
            }
        }
        words.push(&run[start..]);
    }
    words
}
