//! What single lines give away about how a text was prepared.

use crate::Tokenizer;
use crate::tokenizer::has_any;

/// Something that a line can show.
#[derive(Clone, Copy)]
pub(super) enum Clue {
    /// The line ends with a full stop that stands apart.
    LooseStop,
    /// The line has `@@`, `##`, `Ġ`, `▁` or `￭` as a subword tool leaves them.
    SubwordMark,
    /// The line has an accent, voicing mark or Hangul vowel as a character of its own.
    CombiningMark,
    /// The line has a letter that might hold such a mark, and no loose mark.
    Composed,
    /// Most of it is in a script that has no spaces between words.
    Unspaced,
    /// The line is unspaced, and not only because of Chinese characters.
    NotChinese,
    /// The line has a NUL.
    Nul,
    /// The line has a carriage return before its end.
    CarriageReturn,
}

/// How many lines of a text have shown each [`Clue`].
#[derive(Clone, Debug, Default)]
pub(super) struct Clues {
    /// `[clue]`
    lines: [usize; 8],
    /// `[clue]`, and 0 until a line has shown it.
    first: [usize; 8],
}

impl Clues {
    pub fn lines(&self, clue: Clue) -> usize {
        self.lines[clue as usize]
    }

    /// The number of the first line that showed it.
    pub fn first(&self, clue: Clue) -> usize {
        self.first[clue as usize]
    }

    /// The tokeniser for a text of this many lines, if most have no spaces between words.
    pub fn unspaced_tokenizer(&self, lines: usize) -> Option<Tokenizer> {
        let is_usual = |clue| 2 * self.lines(clue) > lines;
        is_usual(Clue::Unspaced).then(|| match is_usual(Clue::NotChinese) {
            true => Tokenizer::Character,
            false => Tokenizer::Chinese,
        })
    }

    pub fn add(&mut self, number: usize, line: &str) {
        let line = line.trim_end();
        let mut note = |clue: Clue, is_shown: bool| {
            if is_shown {
                self.lines[clue as usize] += 1;
                if self.first[clue as usize] == 0 {
                    self.first[clue as usize] = number;
                }
            }
        };
        note(Clue::LooseStop, line.ends_with(" ."));

        // Two vectorised passes rule out the rest for most lines.
        let highest = line.as_bytes().iter().copied().fold(0, u8::max);
        let mut has_subwords = false;
        if has_any(line, *b"@\0\r") {
            has_subwords = line.contains("@@ ") || line.ends_with("@@");
            note(Clue::Nul, line.contains('\0'));
            note(Clue::CarriageReturn, line.contains('\r'));
        }
        if has_any(line, *b"###") {
            let continues_word = |rest: &str| rest.starts_with(char::is_alphabetic);
            has_subwords |= line.split(" ##").skip(1).any(continues_word);
        }
        // Byte-level BPE writes `Ġ` (0xC4 0xA0) for every space. Maltese has it as a capital.
        if highest >= 0xC4 && line.contains('Ġ') {
            let marks = line.matches('Ġ').count();
            has_subwords |= marks >= 3 && 3 * marks > line.matches(' ').count();
        }
        // U+0300, the first combining mark, starts with this byte, and U+00C0 `À` with 0xC3.
        if highest < 0xCC {
            note(Clue::Composed, highest >= 0xC3);
            note(Clue::SubwordMark, has_subwords);
            return;
        }
        let mut marks = 0;
        let mut composed = 0;
        let mut chinese = 0;
        let mut other_unspaced = 0;
        for c in line.chars().filter(|c| !c.is_ascii()) {
            match u32::from(c) {
                0x0300..=0x036F | 0x1161..=0x11C2 | 0x3099 | 0x309A => marks += 1,
                0x00C0..=0x04FF | 0x1E00..=0x1FFF | 0xAC00..=0xD7A3 => composed += 1,
                0x3400..=0x9FFF | 0x20000..=0x3FFFF => chinese += 1,
                // Kana, some of which hold a voicing mark.
                0x3041..=0x30FA => {
                    composed += 1;
                    other_unspaced += 1;
                }
                // Thai and Lao, Myanmar, Khmer.
                0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF => other_unspaced += 1,
                // SentencePiece's space, and OpenNMT's joiner.
                0x2581 | 0xFFED => has_subwords = true,
                _ => {}
            }
        }
        note(Clue::SubwordMark, has_subwords);
        note(Clue::CombiningMark, marks > 0);
        note(Clue::Composed, marks == 0 && composed > 0);
        // Such characters take three bytes each.
        let unspaced: usize = chinese + other_unspaced;
        if 6 * unspaced > line.len() && !is_cut_into_words(line, unspaced) {
            note(Clue::Unspaced, true);
            note(Clue::NotChinese, other_unspaced > 0);
        }
    }
}

/// Whether a line with this many characters of an unspaced script has many spaces between them.
/// Those around a number or a Latin word say nothing.
fn is_cut_into_words(line: &str, characters: usize) -> bool {
    let words = line.split(' ');
    let is_inner = |(left, right): &(&str, &str)| {
        left.ends_with(|c: char| !c.is_ascii()) && right.starts_with(|c: char| !c.is_ascii())
    };
    let spaces = words.clone().zip(words.skip(1)).filter(is_inner).count();
    spaces > 0 && characters <= 4 * (spaces + 1)
}
