//! Truecasing: giving each word the case that a model has seen it in, and finding those that it has not seen.

use super::lexicon::LexiconIndex;
use super::normalize::normalize;
use super::pretokenize::{Piece, PieceKind, initials, pretokenize};
use super::settings::Version;
use super::tokenizer::Tokenizer;

/// Fewer words in lower case may be a label, and are no sign that the writer uses no capitals.
const SHORTEST_SENTENCE: usize = 3;

/// Whether all the words are in capitals.
pub fn is_all_caps(pieces: &[Piece]) -> bool {
    let words = pieces.iter().filter(|piece| piece.kind == PieceKind::Word);
    // "ß" is often left as it is.
    let mut letters = words
        .flat_map(|word| word.text.chars())
        .filter(|&c| c != 'ß');
    letters.clone().nth(1).is_some()
        && !letters.any(char::is_lowercase)
        && pieces.iter().all(|piece| piece.kind != PieceKind::Letter)
}

pub fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

fn has_inner_capital(word: &str) -> bool {
    word.chars().skip(1).any(char::is_uppercase)
}

/// Mends the case of the words, and changes the kind of those that `language` lacks. Where the
/// writer has used both cases, any case that the language allows is taken to be meant.
pub fn recase(
    pieces: &mut [Piece],
    language: Option<&LexiconIndex>,
    tokenizer: &Tokenizer,
    version: Version,
) {
    let is_all_caps = is_all_caps(pieces);
    let has_capital =
        |piece: &Piece| piece.kind == PieceKind::Word && piece.text.contains(char::is_uppercase);
    let is_caseless = is_all_caps || !pieces.iter().any(has_capital);
    let initials = initials(pieces);
    let words = pieces
        .iter_mut()
        .zip(initials)
        .filter(|(piece, _)| piece.kind == PieceKind::Word);
    for (word, is_initial) in words {
        let Some(language) = language else {
            if is_caseless {
                word.text = likeliest_case(&word.text, is_initial, tokenizer).into();
            }
            continue;
        };
        let is_name_like =
            word.text.starts_with(char::is_uppercase) && !has_inner_capital(&word.text);
        if is_caseless || !language.has(&word.text) {
            let usual = if version == Version::V1 || !word.text.contains(char::is_lowercase) {
                language.usual(&word.text)
            } else {
                language.usual_case(&word.text)
            };
            match usual {
                Some(usual) if is_caseless || !is_name_like => word.text = usual.to_owned().into(),
                Some(_) if is_initial => {}
                _ if is_all_caps => {
                    word.text = capitalised(&word.text.to_lowercase()).into();
                    word.kind = PieceKind::Unfamiliar;
                }
                _ if has_inner_capital(&word.text) || tokenizer.needs_bytes(&word.text) => {
                    word.kind = PieceKind::Opaque
                }
                // "Baker" inside a sentence is not "baker".
                _ => word.kind = PieceKind::Unfamiliar,
            }
        }
        let is_lower_case = !word.text.contains(char::is_uppercase);
        if is_initial && language.capitalises && is_lower_case && word.kind != PieceKind::Opaque {
            word.text = capitalised(&word.text).into();
        }
    }
}

/// Mends the words of a sentence for a model that reads text as it stands. A word in capitals gets
/// its usual case, and so does one in lower case that `language` never writes so. A name with a foreign
/// letter is protected, as the model has hardly seen that letter.
pub fn mend_words(pieces: &mut [Piece], language: Option<&LexiconIndex>, tokenizer: &Tokenizer) {
    let is_all_caps = is_all_caps(pieces);
    let words = || pieces.iter().filter(|piece| piece.kind == PieceKind::Word);
    let is_caseless = words().count() >= SHORTEST_SENTENCE
        && !words().any(|it| it.text.contains(char::is_uppercase));
    let initials = initials(pieces);
    let pieces = pieces.iter_mut().zip(initials);
    for (word, is_initial) in pieces.filter(|(piece, _)| piece.kind == PieceKind::Word) {
        let in_place = |usual: &str| {
            if is_initial {
                capitalised(usual)
            } else {
                usual.to_owned()
            }
        };
        if is_all_caps {
            // No vocabulary has many tokens in capitals.
            let usual = language.and_then(|it| it.usual(&word.text)).map(in_place);
            word.text = usual
                .unwrap_or_else(|| likeliest_case(&word.text, is_initial, tokenizer))
                .into();
        }
        let Some(language) = language else { continue };
        if word.text.contains(char::is_uppercase) {
            if language.is_foreign(&word.text) && !is_all_caps {
                word.kind = PieceKind::Opaque;
            }
        } else if is_caseless || !language.has(&word.text) {
            let usual = language.usual_case(&word.text).map(in_place);
            word.text = usual.map_or(word.text.clone(), Into::into);
        }
    }
}

/// Takes from a word the capital that it has only for starting a sentence. A small model then has
/// one form to learn and not two, of which one is rare and split into many tokens.
pub fn truecase(word: &mut Piece, language: &LexiconIndex) {
    let usual = language
        .usual(&word.text)
        .filter(|usual| capitalised(usual) == word.text);
    if let Some(usual) = usual.filter(|_| word.kind == PieceKind::Word) {
        word.text = usual.to_owned().into();
    }
}

/// Truecases a text's first word, which is the one that a translation is given a capital for.
pub fn truecase_first(pieces: &mut [Piece], language: &LexiconIndex) {
    let first = pieces
        .iter_mut()
        .find(|piece| piece.kind != PieceKind::Punctuation);
    if let Some(first) = first.filter(|_| language.capitalises) {
        truecase(first, language);
    }
}

/// A text as a model with lexicons writes it, to learn a vocabulary from.
pub fn truecased(text: &str, language: &LexiconIndex) -> String {
    let text = normalize(text, Version::NEWEST);
    let mut pieces = pretokenize(&text, |_| true);
    truecase_first(&mut pieces, language);
    pieces
        .iter()
        .flat_map(|piece| [piece.space(), &piece.text])
        .collect()
}

/// A word's case for a model without a lexicon. It saw more of the one that takes fewer tokens.
fn likeliest_case(word: &str, is_initial: bool, tokenizer: &Tokenizer) -> String {
    let lower = word.to_lowercase();
    let mut cases = [capitalised(&lower), lower];
    if !is_initial {
        cases.reverse();
    }
    let best = cases
        .into_iter()
        .min_by_key(|word| tokenizer.token_count(word));
    best.expect("there are two cases")
}
