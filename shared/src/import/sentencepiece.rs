//! A SentencePiece model: the fields of its `sentencepiece_model.proto` that decide the cut.

use super::{Files, read, unsupported};
use crate::error::Error;
use crate::text::Scored;

const UNIGRAM: u64 = 1;
const NORMAL: u64 = 1;
pub const UNKNOWN: u64 = 2;
const USER_DEFINED: u64 = 4;

pub struct SentencePiece {
    pub pieces: Vec<Piece>,
    is_plain_unigram: bool,
    normalisation: String,
}

pub struct Piece {
    pub text: String,
    score: f32,
    pub kind: u64,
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
        let piece = |bytes| {
            let piece = Message::decode(bytes)?;
            let score = piece.bytes(2).next().unwrap_or(&[0; 4]);
            Some(Piece {
                text: piece.text(1)?,
                score: Some(f32::from_le_bytes(score.try_into().ok()?))
                    .filter(|it| it.is_finite())?,
                kind: piece.number(3).unwrap_or(NORMAL),
            })
        };
        let trainer = Message::decode(model.bytes(2).next()?)?;
        let (kind, byte_fallback) = (trainer.number(3), trainer.number(35));
        Some(Self {
            pieces: model.bytes(1).map(piece).collect::<Option<_>>()?,
            is_plain_unigram: kind.unwrap_or(UNIGRAM) == UNIGRAM && byte_fallback != Some(1),
            normalisation: Message::decode(model.bytes(3).next()?)?.text(1)?,
        })
    }

    /// The pieces that text can be cut into.
    pub fn scored(&self) -> Vec<Scored> {
        let texts = self.pieces.iter().filter(|piece| piece.is_text());
        texts
            .map(|piece| (spaced(&piece.text), piece.score))
            .collect()
    }
}

impl Piece {
    pub fn is_text(&self) -> bool {
        matches!(self.kind, NORMAL | USER_DEFINED)
    }
}

/// SentencePiece writes a space as `▁`.
pub fn spaced(piece: &str) -> String {
    piece.replace('▁', " ")
}

/// The fields of a protocol buffer, by their numbers.
#[derive(Default)]
struct Message<'a> {
    numbers: Vec<(u64, u64)>,
    strings: Vec<(u64, &'a [u8])>,
}

impl<'a> Message<'a> {
    fn decode(mut bytes: &'a [u8]) -> Option<Self> {
        let varint = |bytes: &mut &[u8]| {
            let last = bytes.iter().take(10).position(|byte| *byte < 0x80)?;
            let groups = bytes.split_off(..=last)?.iter().rev();
            Some(groups.fold(0, |high: u64, low| high << 7 | u64::from(low & 0x7f)))
        };
        let mut message = Self::default();
        while !bytes.is_empty() {
            let key = varint(&mut bytes)?;
            let length = match key & 7 {
                0 => {
                    message.numbers.push((key >> 3, varint(&mut bytes)?));
                    continue;
                }
                1 => 8,
                2 => varint(&mut bytes)?.try_into().ok()?,
                5 => 4,
                _ => return None,
            };
            message.strings.push((key >> 3, bytes.split_off(..length)?));
        }
        Some(message)
    }

    fn number(&self, field: u64) -> Option<u64> {
        self.numbers.iter().find(|it| it.0 == field).map(|it| it.1)
    }

    fn bytes(&self, field: u64) -> impl Iterator<Item = &'a [u8]> {
        self.strings
            .iter()
            .filter(move |it| it.0 == field)
            .map(|it| it.1)
    }

    fn text(&self, field: u64) -> Option<String> {
        str::from_utf8(self.bytes(field).next()?)
            .ok()
            .map(str::to_owned)
    }
}
