//! What a model reads for each piece: the piece itself, a placeholder or a stand-in.

use super::clock::{Time, times};
use super::quantity::Quantity;
use super::sentences::is_bracket;
use super::{ExpectedOutput, PLACEHOLDER_LENGTH, Planner, range_of};
use crate::marked::OBJECT;
use crate::placeholders::{UNKNOWN_MARK, assign};
use crate::pretokenize::{Piece, PieceKind};
use crate::punctuation::{CLAUSE_MARKS, STOPS, narrowed, plain_quote};
use crate::settings::PlaceholderMode;

/// Where the numbers start that stand in for protected text. They are neither dates nor round.
pub const FIRST_STAND_IN: usize = 37;

/// How a model is given a piece.
pub struct ModelInput {
    pub text: String,
    /// `None` for plain language.
    pub expected: Option<ExpectedOutput>,
    /// See [`Slot::is_as_written`](super::Slot::is_as_written).
    pub is_as_written: bool,
}

impl ModelInput {
    fn plain(text: &str) -> Self {
        Self {
            text: text.into(),
            expected: None,
            is_as_written: true,
        }
    }

    fn stand_in(text: impl Into<String>, expected: ExpectedOutput) -> Self {
        Self {
            text: text.into(),
            expected: Some(expected),
            is_as_written: false,
        }
    }
}

impl Planner<'_> {
    pub(super) fn model_inputs(self, pieces: &[Piece]) -> Vec<ModelInput> {
        let mut model_inputs = self.literal_inputs(pieces);
        // An ampersand is first read as the word that it stands for, unless that is there too.
        let (Some(and), Some(translation)) = (self.locale.and, self.target_locale.and) else {
            return model_inputs;
        };
        let is_and = |it: &Piece| it.text.eq_ignore_ascii_case(and);
        for (at, piece) in pieces.iter().enumerate().filter(|(_, it)| it.text == "&") {
            let is_word = piece.is_spaced && pieces.get(at + 1).is_some_and(|it| it.is_spaced);
            let is_lost = self.is_hidden(piece);
            if is_word && !is_lost && !pieces.iter().any(is_and) {
                model_inputs[at] = ModelInput {
                    expected: Some(ExpectedOutput::Text(translation.into())),
                    ..ModelInput::plain(and)
                };
            }
        }
        model_inputs
    }

    fn literal_inputs(self, pieces: &[Piece]) -> Vec<ModelInput> {
        let mode = self.preprocessor.settings().placeholders;
        if mode == PlaceholderMode::Trained {
            let is_masked = |_, it: &Piece| {
                it.kind.is_protected() || matches!(it.kind, PieceKind::Unfamiliar | PieceKind::Term)
            };
            let placeholders = assign(pieces, 0, is_masked).into_iter();
            return pieces.iter().zip(placeholders).map(masked).collect();
        }
        let written = &self.paragraph.text[range_of(pieces)];
        let mut numbers = (FIRST_STAND_IN..).filter(|it| !written.contains(&it.to_string()));
        let mut next_number = || numbers.next().expect("the range is endless");
        let read = |(piece, times): (&Piece, Vec<Time>)| {
            let mut input = self.unmasked(piece, mode, &mut next_number);
            if !times.is_empty() && input.is_as_written {
                input.expected = Some(ExpectedOutput::Times(times));
            }
            input
        };
        pieces
            .iter()
            .zip(times(pieces, self.locale))
            .map(read)
            .collect()
    }

    /// The input for a model that was not trained with placeholders. It gets protected text as
    /// written if it can spell that, and otherwise a stand-in that it is likely to copy.
    fn unmasked(
        self,
        piece: &Piece,
        mode: PlaceholderMode,
        next_number: &mut dyn FnMut() -> usize,
    ) -> ModelInput {
        let tokenizer = self.preprocessor.tokenizer();
        let can_spell = |text: &str| tokenizer.can_spell(&format!("{}{text}", piece.space()));
        let unknown =
            || ModelInput::stand_in(UNKNOWN_MARK, ExpectedOutput::Text(UNKNOWN_MARK.into()));
        let text = piece.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_lost = self.is_hidden(piece);
        let is_readable = || match mode {
            // It is better at "&" or "MP3" in their place than at nothing there.
            PlaceholderMode::None => {
                piece.kind == PieceKind::Number
                    || (text.is_ascii() && text.len() <= PLACEHOLDER_LENGTH)
            }
            // Its vocabulary would read ½ as 1⁄2 and m² as m2, and the model write them so.
            _ if self.preprocessor.is_pretrained() && !unicode_normalization::is_nfkc(&text) => {
                false
            }
            _ => !text.contains(OBJECT) && can_spell(&text),
        };
        // What it copies comes back with the unknown token for each run of letters that it lacks.
        let copied_with_unknowns = || {
            let spell = |letter: char| match can_spell(&letter.to_string()) {
                true => letter,
                false => UNKNOWN_MARK,
            };
            let mut letters = Vec::from_iter(text.chars().map(spell));
            letters.dedup_by(|a, b| a == b && *a == UNKNOWN_MARK);
            ModelInput {
                expected: Some(ExpectedOutput::Text(letters.into_iter().collect())),
                ..ModelInput::plain(&text)
            }
        };
        match piece.kind {
            PieceKind::Aside => ModelInput::stand_in("", ExpectedOutput::Absent),
            PieceKind::Term if tokenizer.has_whole_words() => unknown(),
            PieceKind::Term => {
                ModelInput::stand_in(&text, ExpectedOutput::Term(text.to_lowercase()))
            }
            kind if kind.is_protected() && !is_lost && is_readable() => {
                let quantity =
                    Quantity::find(&text, None, self.locale).filter(|_| kind == PieceKind::Number);
                let expected = quantity.map(|it| ExpectedOutput::Quantity(it.value(&text)));
                ModelInput {
                    expected: Some(expected.unwrap_or_else(|| ExpectedOutput::Text(text.clone()))),
                    ..ModelInput::plain(&text)
                }
            }
            kind if kind.is_protected() && tokenizer.has_whole_words() => unknown(),
            kind if kind.is_protected() && (mode == PlaceholderMode::None || is_bracket(piece)) => {
                ModelInput::stand_in("", ExpectedOutput::Absent)
            }
            PieceKind::Symbol if !is_lost => copied_with_unknowns(),
            kind if kind.is_protected() => {
                let letter = if kind == PieceKind::Number { "" } else { "X" };
                let stand_in = format!("{letter}{}", next_number());
                ModelInput::stand_in(&stand_in, ExpectedOutput::Text(stand_in.clone()))
            }
            _ if mode == PlaceholderMode::None || can_spell(&text) => ModelInput::plain(&text),
            _ if tokenizer.has_whole_words() => unknown(),
            PieceKind::Punctuation => ModelInput::plain(&plain_punctuation(&text)),
            _ => copied_with_unknowns(),
        }
    }
}

/// The input for a model that was trained to copy placeholders. An unfamiliar word stays before
/// its placeholder, as in training.
fn masked((piece, placeholder): (&Piece, Option<u8>)) -> ModelInput {
    let Some(placeholder) = placeholder.map(char::from) else {
        return match piece.kind {
            PieceKind::Aside => ModelInput::stand_in("", ExpectedOutput::Absent),
            _ => ModelInput::plain(&piece.text),
        };
    };
    let word = if piece.kind == PieceKind::Unfamiliar {
        &*piece.text
    } else {
        ""
    };
    ModelInput::stand_in(
        format!("{word}{placeholder}"),
        ExpectedOutput::Text(placeholder.into()),
    )
}

/// A typographic mark as a typewriter has it, which is how older published models saw it.
fn plain_punctuation(mark: &str) -> String {
    match plain_quote(mark) {
        Some(quote) => quote.into(),
        None if mark.starts_with(['‐', '‑', '‒', '–', '—', '―']) => "-".into(),
        None if mark.starts_with(STOPS) || mark.starts_with(CLAUSE_MARKS) => narrowed(mark),
        None => mark.into(),
    }
}
