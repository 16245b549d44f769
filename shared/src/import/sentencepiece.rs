//! A SentencePiece model: the fields of its `sentencepiece_model.proto` that decide how text is
//! segmented.

use super::protobuf::Message;
use super::{Files, read, unsupported};
use crate::error::Error;
use text::Scored;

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

/// The default type of a model.
const UNIGRAM: u64 = 1;
// The types of a piece.
const NORMAL: u64 = 1;
const UNKNOWN: u64 = 2;
const USER_DEFINED: u64 = 4;
const BYTE: u64 = 6;

pub struct SentencePiece {
    pieces: Vec<Piece>,
    is_unigram: bool,
    /// Whether text that is in no piece is spelt in bytes.
    pub has_byte_fallback: bool,
    /// Whether U+200C is text, as in Persian. Older editions of `nmt_nfkc` make it a space.
    pub keeps_non_joiner: bool,
    normalisation: String,
}

struct Piece {
    text: String,
    score: f32,
    kind: u64,
}

impl SentencePiece {
    /// One of `transformers`, whose tokenisers for T5 and Marian know no byte fallback.
    pub fn read(files: &Files, name: &str) -> Result<Self, Error> {
        let model = Self::parse(name, &read(files, name)?)?;
        if model.has_byte_fallback {
            return Err(unsupported(&format!("byte fallback in {name}")));
        }
        Ok(model)
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let model = Self::decode(bytes).filter(Self::is_complete);
        let model =
            model.ok_or_else(|| Error::Import(format!("{name} is not a SentencePiece model")))?;
        if !model.is_unigram {
            return Err(unsupported(&format!(
                "{name}, which is not a unigram model,"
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
        let rules = normalizer.bytes(NORMALIZER_RULES).unwrap_or_default();
        Some(Self {
            keeps_non_joiner: has_rule(rules, "\u{200c}") != Some(true),
            pieces: pieces.collect::<Option<_>>()?,
            is_unigram,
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

/// Whether the compiled rules of a normalisation replace `text`. After their length comes a
/// double-array trie, in the layout of the library Darts-clone.
fn has_rule(rules: &[u8], text: &str) -> Option<bool> {
    let (units, _) = rules.get(4..)?.as_chunks();
    let unit = |at: u32| units.get(at as usize).copied().map(u32::from_le_bytes);
    let offset = |unit: u32| (unit >> 10) << ((unit & 0x200) >> 6);
    let mut node = 0;
    for byte in text.bytes().map(u32::from) {
        node ^= offset(unit(node)?) ^ byte;
        if unit(node)? & 0x8000_00ff != byte {
            return Some(false);
        }
    }
    Some(unit(node)? & 0x100 != 0)
}

/// A piece's text, with a space for each `▁`.
pub fn spaced(piece: &str) -> String {
    piece.replace('▁', " ")
}

#[test]
#[ignore = "needs public data"]
fn the_rules_of_a_vocabulary_in_the_public_data_are_read() {
    let folder = std::env::var("BLEUPRINT_DATA").unwrap();
    let file = std::fs::File::open(folder + "/firefox/vocab.deen.spm.gz").unwrap();
    let bytes = super::FirefoxFile::unpack("vocab", file).unwrap();
    let model = Message::decode(&bytes).unwrap();
    let normalizer = Message::decode(model.bytes(MODEL_NORMALIZER).unwrap()).unwrap();
    let rules = normalizer.bytes(NORMALIZER_RULES).unwrap();
    let found = ["\u{200b}", "\u{200c}", "ﬁ", "a"].map(|text| has_rule(rules, text).unwrap());
    assert_eq!(found, [true, false, true, false]);
}
