//! Sharing a translation over the lines or cues of its source.
//!
//! A sentence is translated whole, so its line breaks have no words to align with. Each goes to the
//! space that gives its line the same share of the text, or to like punctuation nearby.

use unicode_normalization::char::is_combining_mark;

use crate::inline::push_text;
use crate::{Inline, is_unspaced};

/// How many characters a break moves to follow a sentence's end, if it did so in the source.
const SENTENCE_PULL: usize = 24;
/// The pull of a comma or the like on a line break.
const CLAUSE_PULL: usize = 12;
/// How many it moves to follow other punctuation, or so as not to cut a pair of marks in two.
const WEAK_PULL: usize = 4;

/// A line break in a paragraph.
pub struct Wrap {
    /// The mark that holds its bytes, with any indentation or timing.
    pub mark: usize,
    /// The characters of the source's line before it and of the line after it.
    pub length_before: usize,
    pub length_after: usize,
    pub pause: Pause,
    /// Whether the break holds markup, such as a cue's timing. It is then never left out, and a
    /// pair of marks is closed before it and opened again after it.
    pub is_firm: bool,
}

/// The punctuation that a text ends with.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    None,
    Clause,
    Sentence,
}

impl Pause {
    pub fn after(text: &str) -> Self {
        text.chars().fold(Self::None, Self::then)
    }

    /// The pause once `next` has been read too. Spaces and closing marks leave it as it was.
    fn then(self, next: char) -> Self {
        match next {
            '.' | '!' | '?' | '…' | '。' | '！' | '？' | '؟' | '।' => Self::Sentence,
            ',' | ';' | ':' | '–' | '—' | '，' | '、' | '；' | '：' | '،' => Self::Clause,
            ' ' | '"' | '\'' | '”' | '“' | '’' | '‘' | '»' | '«' | ')' | '」' => self,
            _ => Self::None,
        }
    }
}

/// A place where a translation can be broken.
struct Gap {
    /// The index of the text among the inlines, and the offset in that text.
    inline: usize,
    offset: usize,
    /// The characters before it in the whole translation.
    position: usize,
    pause: Pause,
    is_in_pair: bool,
}

/// Puts `wraps` into a translation as anchors. With too few words, those that are not firm are left
/// out, and an ellipsis stands for each word that is still missing.
pub fn insert(mut inlines: Vec<Inline>, wraps: &[Wrap]) -> Vec<Inline> {
    if wraps.is_empty() {
        return inlines;
    }
    let firm = wraps.iter().filter(|wrap| wrap.is_firm).count();
    let missing = firm.saturating_sub(find_gaps(&inlines).0.len());
    push_text(&mut inlines, &" …".repeat(missing));
    let (gaps, length) = find_gaps(&inlines);
    let mut chosen = choose(wraps, &gaps, length).into_iter().peekable();

    let mut result = Vec::new();
    let mut open = Vec::new();
    for (index, inline) in inlines.into_iter().enumerate() {
        let Inline::Text(text) = inline else {
            match inline {
                Inline::Open(mark) => open.push(mark),
                Inline::Close(_) => _ = open.pop(),
                _ => {}
            }
            result.push(inline);
            continue;
        };
        let mut start = 0;
        while let Some((wrap, gap)) = chosen.next_if(|(_, gap)| gap.inline == index) {
            push_text(&mut result, &text[start..gap.offset]);
            let reopened = if wrap.is_firm { &open[..] } else { &[] };
            result.extend(reopened.iter().rev().copied().map(Inline::Close));
            result.push(Inline::Anchor(wrap.mark));
            result.extend(reopened.iter().copied().map(Inline::Open));
            start = text.len() - text[gap.offset..].trim_start_matches(' ').len();
        }
        push_text(&mut result, &text[start..]);
    }
    result
}

/// The gaps that have something visible on both sides, and the translation's length in characters.
fn find_gaps(inlines: &[Inline]) -> (Vec<Gap>, usize) {
    let mut gaps = Vec::new();
    // The gap since the last visible thing, which counts once another follows.
    let mut pending = None;
    let mut position = 0;
    let mut has_begun = false;
    let mut pause = Pause::None;
    let mut depth = 0_usize;
    for (index, inline) in inlines.iter().enumerate() {
        match inline {
            Inline::Open(_) => depth += 1,
            Inline::Close(_) => depth -= 1,
            Inline::Anchor(_) => {}
            Inline::Atom(_) => {
                gaps.extend(pending.take());
                has_begun = true;
                pause = Pause::None;
            }
            Inline::Text(text) => {
                for (offset, character) in text.char_indices() {
                    let starts_letter = is_unspaced(character) && !is_combining_mark(character);
                    if has_begun && (character == ' ' || starts_letter) {
                        pending.get_or_insert(Gap {
                            inline: index,
                            offset,
                            position,
                            pause,
                            is_in_pair: depth > 0,
                        });
                    }
                    if !character.is_whitespace() {
                        gaps.extend(pending.take());
                        has_begun = true;
                    }
                    pause = pause.then(character);
                    position += 1;
                }
            }
        }
    }
    (gaps, position)
}

/// A gap for each wrap that is kept, in order. There must be as many gaps as firm wraps.
fn choose<'a>(wraps: &'a [Wrap], gaps: &'a [Gap], length: usize) -> Vec<(&'a Wrap, &'a Gap)> {
    let mut firm_left = wraps.iter().filter(|wrap| wrap.is_firm).count();
    let mut source_left = wraps[0].length_before;
    source_left += wraps.iter().map(|wrap| wrap.length_after).sum::<usize>();
    let mut source_line = 0;
    let mut line_start = 0;
    let mut next_gap = 0;
    let mut chosen = Vec::new();
    for wrap in wraps {
        firm_left -= usize::from(wrap.is_firm);
        source_line += wrap.length_before;
        // Shares are of what is left, so that one break's pull does not shift all the others.
        let share = source_line as f64 / source_left.max(1) as f64;
        let ideal = line_start + (share * (length - line_start) as f64) as usize;
        let cost = |gap: &Gap| {
            let pull = match gap.pause {
                Pause::None => 0,
                pause if pause != wrap.pause => WEAK_PULL,
                Pause::Clause => CLAUSE_PULL,
                Pause::Sentence => SENTENCE_PULL,
            };
            let push = if gap.is_in_pair && wrap.is_firm {
                WEAK_PULL
            } else {
                0
            };
            gap.position.abs_diff(ideal) + SENTENCE_PULL + push - pull
        };
        let best = (next_gap..gaps.len() - firm_left)
            .take_while(|&at| at == next_gap || gaps[at].position <= ideal + SENTENCE_PULL)
            .min_by_key(|&at| cost(&gaps[at]));
        if let Some(at) = best {
            chosen.push((wrap, &gaps[at]));
            next_gap = at + 1;
            line_start = gaps[at].position;
            source_left -= std::mem::take(&mut source_line);
        }
    }
    chosen
}
