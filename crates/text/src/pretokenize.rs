//! Telling the words of a sentence from what is not language: numbers, addresses, emoji.

use std::borrow::Cow;
use std::ops::Range;

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::normalize::is_unspaced;
use super::punctuation::{STOPS, is_abbreviation, plain_quote};

/// The longest word, in bytes. A longer run of letters is no word.
const LONGEST_WORD: usize = 64;
const EMOTICONS: [&str; 10] = [
    ":)", ":-)", ":(", ":-(", ";)", ";-)", ":D", ":-D", ":P", "<3",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// A word in a script with capitals.
    Word,
    /// A word that may be a name. Only a lexicon can tell.
    Unfamiliar,
    /// One letter of a script without capitals.
    Letter,
    Punctuation,
    Number,
    /// Emoji and other pictures.
    Symbol,
    /// Anything else that cannot be translated: an address, a code, a script that is not known.
    Opaque,
    /// A glossary's term, whose text is its approved translation. Training has none.
    Term,
    /// Text in brackets, which is translated apart from its sentence. Training has none.
    Aside,
}

impl PieceKind {
    pub fn is_language(self) -> bool {
        matches!(
            self,
            Self::Word | Self::Unfamiliar | Self::Letter | Self::Term
        )
    }

    /// Whether a translation must hold it unchanged.
    pub fn is_protected(self) -> bool {
        matches!(self, Self::Number | Self::Symbol | Self::Opaque)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piece<'a> {
    /// Whether a space comes before it.
    pub is_spaced: bool,
    /// The text as the model is to read it.
    pub text: Cow<'a, str>,
    pub kind: PieceKind,
    /// The piece's bytes in the text that it was found in.
    pub range: Range<usize>,
}

impl Piece<'_> {
    pub fn space(&self) -> &'static str {
        if self.is_spaced { " " } else { "" }
    }
}

impl std::fmt::Display for Piece<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.space(), self.text)
    }
}

/// Cuts normalized text so that joining gives it back. `is_known` says whether a letter's script is.
pub fn pretokenize(text: &str, is_known: impl Fn(char) -> bool) -> Vec<Piece<'_>> {
    let mut pieces: Vec<Piece> = Vec::new();
    // No address starts before `searched`. Looking again at each piece would take quadratic time.
    let mut searched = 0;
    let mut at = 0;
    while at < text.len() {
        let is_spaced = text[at..].starts_with(' ');
        let start = at + usize::from(is_spaced);
        let rest = &text[start..];
        let mut address = None;
        if start >= searched
            && rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "@#/~".contains(c))
        {
            let run = unbroken(rest);
            searched = start + run.len();
            address = is_address(run).then(|| run.len() + span(&rest[run.len()..], is_attached));
        }
        let (length, kind) = match address {
            Some(length) => (length, PieceKind::Opaque),
            None => next_piece(rest, is_spaced, &is_known),
        };
        at = start + length;

        // A Russian phrase, a row of emoji or a telephone number is one piece.
        match pieces
            .last_mut()
            .filter(|last| kind.is_protected() && last.kind == kind)
        {
            Some(last) => {
                last.range.end = at;
                last.text = text[last.range.clone()].into();
            }
            None => pieces.push(Piece {
                is_spaced,
                text: text[start..at].into(),
                kind,
                range: start..at,
            }),
        }
    }
    pieces
}

/// The length and kind of the piece that `text` starts with, if that is no address.
pub fn next_piece(
    text: &str,
    is_spaced: bool,
    is_known: impl Fn(char) -> bool,
) -> (usize, PieceKind) {
    let (length, kind) = scan(text, is_spaced, is_known);
    let length = length + span(&text[length..], is_attached);
    if length > LONGEST_WORD && kind != PieceKind::Symbol {
        (length, PieceKind::Opaque)
    } else {
        (length, kind)
    }
}

/// For each piece, whether a word there would have a capital whatever the word.
pub fn initials(pieces: &[Piece]) -> Vec<bool> {
    let mut is_initial = true;
    let mut before = "";
    let mut initials = Vec::with_capacity(pieces.len());
    for piece in pieces {
        initials.push(is_initial);
        is_initial = match (piece.kind, &*piece.text) {
            (PieceKind::Punctuation, ".") => !is_abbreviation(before),
            (PieceKind::Punctuation, text) if text == ":" || text.starts_with(STOPS) => true,
            (PieceKind::Punctuation, text) => {
                is_initial || (piece.is_spaced && plain_quote(text) == Some("\""))
            }
            (PieceKind::Symbol | PieceKind::Aside, _) => is_initial,
            _ => false,
        };
        before = &piece.text;
    }
    initials
}

/// The bytes at the start of `text` whose characters all satisfy `belongs`.
pub fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

/// Accents, joiners and variation selectors.
fn is_attached(c: char) -> bool {
    !c.is_ascii()
        && (c.general_category_group() == GeneralCategoryGroup::Mark
            || c.general_category() == GeneralCategory::Format)
}

/// A currency's sign, per cent or degrees.
pub fn is_unit_sign(c: char) -> bool {
    "%‰°".contains(c) || c.general_category() == GeneralCategory::CurrencySymbol
}

/// The length and kind of the first piece, without the accents and joiners that follow it.
fn scan(text: &str, is_spaced: bool, is_known: impl Fn(char) -> bool) -> (usize, PieceKind) {
    let first = text
        .chars()
        .next()
        .expect("normalized text does not end with a space");
    let one = first.len_utf8();
    let after = &text[one..];
    let in_word = |c: char| is_cased(c) || c.is_numeric() || is_attached(c);
    if is_cased(first) && first.is_alphabetic() {
        let word = &text[..span(text, in_word)];
        let is_word = word.chars().all(|c| !c.is_numeric() && is_known(c));
        return (
            word.len(),
            if is_word {
                PieceKind::Word
            } else {
                PieceKind::Opaque
            },
        );
    }

    let is_sign = is_unit_sign(first) || (is_spaced && "+-−".contains(first));
    if first.is_numeric() || (is_sign && after.starts_with(char::is_numeric)) {
        let length = one + number(after);
        let suffix = &text[length..][..span(&text[length..], in_word)];
        // "3rd" and "80er" end in language, and "4K" does not.
        return if suffix.contains(|c: char| c.is_uppercase() || c.is_numeric()) {
            (length + suffix.len(), PieceKind::Opaque)
        } else {
            (length, PieceKind::Number)
        };
    }
    if first.is_alphabetic() {
        return (
            one,
            if is_known(first) {
                PieceKind::Letter
            } else {
                PieceKind::Opaque
            },
        );
    }

    let stands_alone = |face: &&&str| {
        text.strip_prefix(**face)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    if let Some(face) = EMOTICONS.iter().find(stands_alone).filter(|_| is_spaced) {
        return (face.len(), PieceKind::Symbol);
    }
    // Tags such as <b>, and a program's placeholders such as {name}.
    if let Some(closer) = [('<', b'>'), ('{', b'}')]
        .iter()
        .find(|pair| pair.0 == first)
        && let Some(at) = text
            .bytes()
            .take(LONGEST_WORD)
            .take_while(|&byte| byte != b' ')
            .position(|byte| byte == closer.1)
    {
        return (at + 1, PieceKind::Opaque);
    }
    let kind = match first.general_category_group() {
        _ if plain_quote(&text[..one]).is_some() => PieceKind::Punctuation,
        // Too rare in sentences for a model to have learnt them.
        GeneralCategoryGroup::Punctuation if "*#&§[]{}•_\\@%†¶".contains(first) => {
            PieceKind::Opaque
        }
        GeneralCategoryGroup::Punctuation => PieceKind::Punctuation,
        _ if first.is_ascii() || is_unit_sign(first) => PieceKind::Opaque,
        _ => PieceKind::Symbol,
    };
    (one, kind)
}

/// The length of digits with the marks between them, as in 1,000.5 or 12:30, and then a unit's sign.
fn number(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += span(&text[length..], char::is_numeric);
        let mut next = text[length..].chars();
        match next.next() {
            Some(mark) if ".,:/-–'".contains(mark) && next.next().is_some_and(char::is_numeric) => {
                length += mark.len_utf8()
            }
            Some(sign) if is_unit_sign(sign) => return length + sign.len_utf8(),
            _ => return length,
        }
    }
}

pub fn may_be_in_address(c: char) -> bool {
    if c.is_ascii() {
        !matches!(c, ' ' | '"' | '<' | '>')
    } else {
        c.is_alphanumeric() && !is_unspaced(c)
    }
}

/// The start of `text` that could be one address, without the sentence's punctuation after it.
pub fn unbroken(text: &str) -> &str {
    let run = &text[..span(text, may_be_in_address)];
    if run.ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return run;
    }
    let has_brackets = run.contains(['(', '[']);
    run.trim_end_matches(|c| ".,;:!?'".contains(c) || (!has_brackets && ")]".contains(c)))
}

/// A URL, an e-mail address, a handle, a tag, a path, a file's or a variable's name.
pub fn is_address(run: &str) -> bool {
    let is_domain = |(name, ending): (&str, &str)| {
        let is_ending = |case: fn(&u8) -> bool| {
            (2..=4).contains(&ending.len()) && ending.bytes().all(|byte| case(&byte))
        };
        name.rsplit('.').next().is_some_and(|label| label.len() > 2)
            && (is_ending(u8::is_ascii_lowercase)
                || (is_ending(u8::is_ascii_uppercase) && !name.contains(char::is_lowercase)))
    };
    if run.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return false;
    }
    let host = run.split('/').next().unwrap_or(run);
    run.len() > 1
        && (run.contains("://")
            || run.contains(['@', '_', '\\'])
            || run.starts_with(['#', '/', '~'])
            || [host, run]
                .iter()
                .any(|part| part.rsplit_once('.').is_some_and(is_domain)))
}

#[cfg(test)]
mod tests {
    use super::super::Version;
    use super::super::normalize::normalize;
    use super::*;

    fn cut(text: &str) -> Vec<Piece<'_>> {
        pretokenize(text, |c| c < 'Ͱ' || is_unspaced(c))
    }

    #[test]
    fn what_is_not_language_is_found_whole() {
        for marked in [
            "Siehe ⟦https://example.org/a_(b)?x=1&y=2⟧, (⟦www.example.de/x⟧) oder ⟦a.b@example.com⟧.",
            "⟦@anna⟧ schickt ⟦bericht.pdf⟧ z.B. an ⟦EXAMPLE.COM⟧, und/oder ⟦{name}⟧.",
            "Um ⟦12:30⟧ am ⟦3⟧. Mai: ⟦$1,000.50⟧, ⟦-5%⟧, ⟦+49 30 1234⟧ und ⟦80⟧er.",
            "Ein ⟦A380⟧ in ⟦4K⟧ ⟦👩‍👩‍👧🇩🇪 ❤️ :)⟧",
            "Er sagt „⟦Доброе утро⟧“, don’t.",
            "请看⟦example.org⟧上的⟦3⟧本书。",
        ] {
            let text = normalize(&marked.replace(['⟦', '⟧'], ""), Version::NEWEST);
            let shown = cut(&text).into_iter().map(|piece| match piece.kind {
                PieceKind::Number | PieceKind::Symbol | PieceKind::Opaque => {
                    format!("{}⟦{}⟧", piece.space(), piece.text)
                }
                _ => piece.to_string(),
            });
            assert_eq!(String::from_iter(shown).trim(), marked);
        }
    }

    #[test]
    fn pieces_join_back_to_any_text() {
        let alphabet = Vec::from_iter("aZß1½ .,:@#/~<>{}()-$%'„😀\u{200d}\u{301}ª中яⒶ".chars());
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let text = normalize(
                &String::from_iter((0..rng.usize(..12)).map(|_| rng.choice(&alphabet).unwrap())),
                Version::NEWEST,
            );
            assert_eq!(
                String::from_iter(cut(&text).iter().map(Piece::to_string)),
                text
            );
        }
    }
}
