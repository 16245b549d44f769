//! Placeholders carry text through a model unchanged. One stands in for the text, the model writes it
//! where it belongs in the translation, and the text is put back.
//!
//! A placeholder is a control character, which normalized text never holds. Subwords spell it with one byte
//! token. In a vocabulary of words it is the unknown word.

use std::ops::Range;

use super::pretokenize::{Piece, PieceKind};

/// For numbers, for other things that must be copied, and for words that may be. A sentence with
/// more of a kind uses its placeholders again.
const FAMILIES: [Range<u8>; 3] = [1..5, 5..9, 14..20];

/// Stands for the unknown token in text. No vocabulary has it, so it is also read as that token.
pub const UNKNOWN_MARK: char = '\u{1a}';

pub fn is_placeholder(byte: u8) -> bool {
    FAMILIES.iter().any(|family| family.contains(&byte))
}

/// A placeholder for each piece that `wants` one. Each family is used from its member `first` on.
pub fn assign(
    pieces: &[Piece],
    first: usize,
    mut wants: impl FnMut(usize, &Piece) -> bool,
) -> Vec<Option<u8>> {
    let mut next = [first; 3];
    let placeholder = |(index, piece): (usize, &Piece)| {
        let family = match piece.kind {
            _ if !wants(index, piece) => return None,
            PieceKind::Number => 0,
            PieceKind::Symbol | PieceKind::Opaque | PieceKind::Term => 1,
            _ => 2,
        };
        next[family] += 1;
        FAMILIES[family]
            .clone()
            .nth((next[family] - 1) % FAMILIES[family].len())
    };
    pieces.iter().enumerate().map(placeholder).collect()
}

/// The text with placeholders in place of their pieces. If `shows_words`, an unfamiliar word stays before
/// its placeholder, so that the model can choose: it copies a name, and translates a compound by its parts.
pub fn mask(pieces: &[Piece], placeholders: &[Option<u8>], shows_words: bool) -> String {
    let mut text = String::new();
    for (piece, placeholder) in pieces.iter().zip(placeholders) {
        text += piece.space();
        if placeholder.is_none() || (shows_words && piece.kind == PieceKind::Unfamiliar) {
            text += &piece.text;
        }
        text.extend(placeholder.map(char::from));
    }
    text
}

/// For each piece of a source that can be copied, where the target has it. A name's genitive such
/// as "Annas" is cut in two for this.
pub fn find_copies(source: &[Piece], target: &mut Vec<Piece>) -> Vec<Option<usize>> {
    let mut at = 0;
    while at < target.len() {
        let is_stem = |stem: &&str| {
            source
                .iter()
                .any(|piece| piece.kind == PieceKind::Unfamiliar && piece.text == *stem)
        };
        let is_whole = || source.iter().any(|piece| piece.text == target[at].text);
        if let Some(stem) = target[at]
            .text
            .strip_suffix('s')
            .filter(is_stem)
            .filter(|_| !is_whole())
        {
            target[at].text = stem.to_owned().into();
            let end = target[at].range.end;
            target.insert(
                at + 1,
                Piece {
                    is_spaced: false,
                    text: "s".into(),
                    kind: PieceKind::Word,
                    range: end..end,
                },
            );
        }
        at += 1;
    }

    // A model that cannot see the 3 would have to guess the ending of "3rd".
    let has_ending = |at: usize| {
        target[at].kind == PieceKind::Number
            && target
                .get(at + 1)
                .is_some_and(|next| next.kind == PieceKind::Word && !next.is_spaced)
    };
    let mut is_free = Vec::from_iter((0..target.len()).map(|at| !has_ending(at)));
    let find = |piece: &Piece| {
        if matches!(
            piece.kind,
            PieceKind::Word | PieceKind::Letter | PieceKind::Punctuation
        ) {
            return None;
        }
        let at = (0..target.len()).find(|&at| is_free[at] && target[at].text == piece.text)?;
        is_free[at] = false;
        Some(at)
    };
    source.iter().map(find).collect()
}
