//! A SentencePiece model: the fields of its `sentencepiece_model.proto` that decide how text is
//! segmented.

use super::protobuf::Message;
use super::{Files, read, unsupported};
use crate::error::Error;
use text::{CharacterRules, Scored};

// The fields of `ModelProto`, its `SentencePiece`, `TrainerSpec` and `NormalizerSpec`.
const MODEL_PIECES: u64 = 1;
const MODEL_TRAINER: u64 = 2;
const MODEL_NORMALIZER: u64 = 3;
const PIECE_TEXT: u64 = 1;
const PIECE_SCORE: u64 = 2;
const PIECE_TYPE: u64 = 3;
const TRAINER_MODEL_TYPE: u64 = 3;
const TRAINER_BYTE_FALLBACK: u64 = 35;
const NORMALIZER_NAME: u64 = 1;
const NORMALIZER_RULES: u64 = 2;

// The types of a model. The first is the default.
const UNIGRAM: u64 = 1;
const BYTE_PAIRS: u64 = 2;
// The types of a piece.
const NORMAL: u64 = 1;
const UNKNOWN: u64 = 2;
const USER_DEFINED: u64 = 4;
const BYTE: u64 = 6;

pub struct SentencePiece {
    pieces: Vec<Piece>,
    model_type: u64,
    /// Whether text that is in no piece is spelt in bytes.
    pub has_byte_fallback: bool,
    pub rules: CharacterRules,
    normalisation: String,
}

struct Piece {
    text: String,
    score: f32,
    kind: u64,
}

impl SentencePiece {
    /// One of `transformers`: a unigram model with the usual normalisation, and without byte
    /// fallback, which the tokenisers for T5 and Marian do not know.
    pub fn read(files: &Files, name: &str) -> Result<Self, Error> {
        let model = Self::parse(name, &read(files, name)?)?;
        let difference = match model.normalisation.as_str() {
            _ if model.has_byte_fallback => format!("byte fallback in {name}"),
            _ if model.has_byte_pairs() => format!("{name}, which is not a unigram model,"),
            "nmt_nfkc" => return Ok(model),
            other => format!("{name}'s normalisation {other:?}"),
        };
        Err(unsupported(&difference))
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let model = Self::decode(bytes).filter(Self::is_complete);
        let model =
            model.ok_or_else(|| Error::Import(format!("{name} is not a SentencePiece model")))?;
        match model.model_type {
            UNIGRAM | BYTE_PAIRS => Ok(model),
            _ => Err(unsupported(&format!(
                "{name}, which has whole words or single characters,"
            ))),
        }
    }

    pub fn has_byte_pairs(&self) -> bool {
        self.model_type == BYTE_PAIRS
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let model = Message::decode(bytes)?;
        let trainer = Message::decode(model.bytes(MODEL_TRAINER)?)?;
        let normalizer = Message::decode(model.bytes(MODEL_NORMALIZER)?)?;
        let has_byte_fallback = trainer.integer(TRAINER_BYTE_FALLBACK) == Some(1);
        let pieces = model.repeated(MODEL_PIECES).map(Piece::decode);
        let rules = normalizer.bytes(NORMALIZER_RULES).unwrap_or_default();
        Some(Self {
            rules: CharacterRules(rules.into()),
            pieces: pieces.collect::<Option<_>>()?,
            model_type: trainer.integer(TRAINER_MODEL_TYPE).unwrap_or(UNIGRAM),
            has_byte_fallback,
            normalisation: normalizer.string(NORMALIZER_NAME)?.into(),
        })
    }

    /// Whether it has text, and with byte fallback every byte in order.
    fn is_complete(&self) -> bool {
        let bytes = self.pieces.iter().filter(|piece| piece.kind == BYTE);
        let due = (0..=u8::MAX).filter(|_| self.has_byte_fallback);
        self.pieces.iter().any(Piece::is_text)
            && bytes
                .map(|piece| piece.text.clone())
                .eq(due.map(|byte| format!("<{byte:#04X}>")))
    }

    /// The id of the piece with this text.
    pub fn position(&self, text: &str) -> Option<usize> {
        self.pieces.iter().position(|piece| piece.text == text)
    }

    /// The text of our tokens, which come after the special ones and any bytes.
    pub fn tokens(&self) -> Vec<String> {
        self.scored().into_iter().map(|(text, _)| text).collect()
    }

    /// For each of our ids, the piece's own. Ours start with the padding, unknown, start and end tokens.
    pub fn rows(&self, start: Option<usize>, end: Option<usize>) -> Vec<Option<usize>> {
        let of_kind = |is_wanted: fn(&Piece) -> bool| {
            let ids = (0..self.pieces.len()).filter(move |&id| is_wanted(&self.pieces[id]));
            ids.map(Some)
        };
        let unknown = of_kind(|piece| piece.kind == UNKNOWN).next().flatten();
        let specials = [None, unknown, start, end].into_iter();
        let bytes = of_kind(|piece| piece.kind == BYTE);
        specials
            .chain(bytes)
            .chain(of_kind(Piece::is_text))
            .collect()
    }

    /// The pieces that text is segmented into, each with its log-probability.
    pub fn scored(&self) -> Vec<Scored> {
        let texts = self.pieces.iter().filter(|piece| piece.is_text());
        texts
            .map(|piece| (spaced(&piece.text), piece.score))
            .collect()
    }
}

impl Piece {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let piece = Message::decode(bytes)?;
        let score = piece.bytes(PIECE_SCORE).unwrap_or(&[0; 4]);
        let score = f32::from_le_bytes(score.try_into().ok()?);
        score.is_finite().then_some(Self {
            text: piece.string(PIECE_TEXT)?.into(),
            score,
            kind: piece.integer(PIECE_TYPE).unwrap_or(NORMAL),
        })
    }

    /// Whether it stands for text, and is no special token.
    fn is_text(&self) -> bool {
        matches!(self.kind, NORMAL | USER_DEFINED)
    }
}

/// A piece's text, with a space for each `▁`.
pub fn spaced(piece: &str) -> String {
    piece.replace('▁', " ")
}
