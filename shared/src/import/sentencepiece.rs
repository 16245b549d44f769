//! A SentencePiece model: the fields of its `sentencepiece_model.proto` that decide how text is
//! segmented.

use super::protobuf::Message;
use super::{Files, read, unsupported};
use crate::error::Error;
use crate::text::Scored;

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

/// The default type of a model.
const UNIGRAM: u64 = 1;
// The types of a piece.
const NORMAL: u64 = 1;
const UNKNOWN: u64 = 2;
const USER_DEFINED: u64 = 4;

pub struct SentencePiece {
    pub pieces: Vec<Piece>,
    /// Whether it is a unigram model without byte fallback.
    is_plain_unigram: bool,
    normalisation: String,
}

pub struct Piece {
    pub text: String,
    score: f32,
    kind: u64,
}

impl SentencePiece {
    pub fn read(files: &Files, name: &str) -> Result<Self, Error> {
        let model = Self::decode(&read(files, name)?);
        let model = model.filter(|model| model.pieces.iter().any(Piece::is_text));
        let model =
            model.ok_or_else(|| Error::Import(format!("{name} is not a SentencePiece model")))?;
        if !model.is_plain_unigram {
            return Err(unsupported(&format!(
                "{name}, which is not a unigram model without byte fallback,"
            )));
        }
        match model.normalisation.as_str() {
            "nmt_nfkc" => Ok(model),
            other => Err(unsupported(&format!("{name}'s normalisation {other:?}"))),
        }
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let model = Message::decode(bytes)?;
        let trainer = Message::decode(model.bytes(MODEL_TRAINER)?)?;
        let normalizer = Message::decode(model.bytes(MODEL_NORMALIZER)?)?;
        let is_unigram = trainer.integer(TRAINER_MODEL_TYPE).unwrap_or(UNIGRAM) == UNIGRAM;
        let has_byte_fallback = trainer.integer(TRAINER_BYTE_FALLBACK) == Some(1);
        let pieces = model.repeated(MODEL_PIECES).map(Piece::decode);
        Some(Self {
            pieces: pieces.collect::<Option<_>>()?,
            is_plain_unigram: is_unigram && !has_byte_fallback,
            normalisation: normalizer.string(NORMALIZER_NAME)?.into(),
        })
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

    pub fn is_unknown(&self) -> bool {
        self.kind == UNKNOWN
    }

    /// Whether it stands for text, and is no special token.
    pub fn is_text(&self) -> bool {
        matches!(self.kind, NORMAL | USER_DEFINED)
    }
}

/// A piece's text, with a space for each `▁`.
pub fn spaced(piece: &str) -> String {
    piece.replace('▁', " ")
}
