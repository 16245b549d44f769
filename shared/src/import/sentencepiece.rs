//! A SentencePiece model: the fields of its `sentencepiece_model.proto` that decide how text is
//! segmented.

use prost::Message;

use super::{PublishedFiles, read, unsupported};
use crate::error::Error;
use text::{CharacterRules, ScoredPiece};

// The types of a model.
const UNIGRAM: i32 = 1;
const BYTE_PAIRS: i32 = 2;
// The types of a piece.
const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const USER_DEFINED: i32 = 4;
const BYTE: i32 = 6;

pub struct SentencePiece {
    pieces: Vec<VocabularyPiece>,
    model_type: i32,
    /// Whether text that is in no piece is spelt in bytes.
    pub has_byte_fallback: bool,
    pub rules: CharacterRules,
    normalisation: String,
}

#[derive(Message)]
struct ModelProto {
    #[prost(message, repeated, tag = "1")]
    pieces: Vec<VocabularyPiece>,
    #[prost(message, optional, tag = "2")]
    trainer: Option<TrainerSpec>,
    #[prost(message, optional, tag = "3")]
    normalizer: Option<NormalizerSpec>,
}

#[derive(Message)]
struct VocabularyPiece {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(float, tag = "2")]
    score: f32,
    #[prost(int32, required, tag = "3", default = "1")]
    kind: i32,
}

#[derive(Message)]
struct TrainerSpec {
    #[prost(int32, required, tag = "3", default = "1")]
    model_type: i32,
    #[prost(bool, tag = "35")]
    byte_fallback: bool,
}

#[derive(Message)]
struct NormalizerSpec {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes = "vec", tag = "2")]
    rules: Vec<u8>,
}

impl SentencePiece {
    /// One of `transformers`: a unigram model with the usual normalisation, and without byte
    /// fallback, which the tokenisers for T5 and Marian do not know.
    pub fn read(files: &PublishedFiles, name: &str) -> Result<Self, Error> {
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
        let model = ModelProto::decode(bytes).ok()?;
        let (trainer, normalizer) = (model.trainer?, model.normalizer?);
        Some(Self {
            rules: CharacterRules(normalizer.rules),
            pieces: model.pieces,
            model_type: trainer.model_type,
            has_byte_fallback: trainer.byte_fallback,
            normalisation: normalizer.name,
        })
    }

    /// Whether the model has text, finite scores, and with byte fallback every byte in order.
    fn is_complete(&self) -> bool {
        let bytes = self.pieces.iter().filter(|piece| piece.kind == BYTE);
        let due = (0..=u8::MAX).filter(|_| self.has_byte_fallback);
        self.pieces.iter().any(VocabularyPiece::is_text)
            && self.pieces.iter().all(|piece| piece.score.is_finite())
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
        let of_kind = |is_wanted: fn(&VocabularyPiece) -> bool| {
            let ids = (0..self.pieces.len()).filter(move |&id| is_wanted(&self.pieces[id]));
            ids.map(Some)
        };
        let unknown = of_kind(|piece| piece.kind == UNKNOWN).next().flatten();
        let specials = [None, unknown, start, end].into_iter();
        let bytes = of_kind(|piece| piece.kind == BYTE);
        specials
            .chain(bytes)
            .chain(of_kind(VocabularyPiece::is_text))
            .collect()
    }

    /// The pieces that text is segmented into, each with its log-probability.
    pub fn scored(&self) -> Vec<ScoredPiece> {
        let texts = self.pieces.iter().filter(|piece| piece.is_text());
        texts
            .map(|piece| (spaced(&piece.text), piece.score))
            .collect()
    }
}

impl VocabularyPiece {
    /// Whether the piece stands for text, and is no special token.
    fn is_text(&self) -> bool {
        matches!(self.kind, NORMAL | USER_DEFINED)
    }
}

/// A piece's text, with a space for each `▁`.
pub fn spaced(piece: &str) -> String {
    piece.replace('▁', " ")
}
