//! Finding a segment's slots in what the model wrote.

use std::cmp::Reverse;
use std::ops::Range;

use super::draft::{Draft, Placed};
use crate::placeholders::is_placeholder;
use crate::plan::{ExpectedOutput, PlannedSegment, Quantity, Slot, Time};
use crate::pretokenize::PieceKind;

/// A term of at least this many bytes is also recognised as the end of a compound.
const COMPOUND_PART: usize = 5;

pub struct Matches {
    /// For each slot, where its expected output is.
    pub found: Vec<Option<Range<usize>>>,
    /// For each slot, whether what the model wrote for it stays, in place of the slot's content.
    pub is_kept: Vec<bool>,
    /// Placeholders that the model made up, and what it wrote twice.
    pub extra: Vec<Range<usize>>,
    /// The slots of quantities whose unit is not there as it was written. It may be there as a word.
    respelt: Vec<usize>,
    /// Numbers that the source does not have.
    unclaimed_numbers: Vec<Range<usize>>,
}

/// The parts of a text that belong to a slot already.
#[derive(Default)]
struct Claims(Vec<Range<usize>>);

impl Claims {
    fn is_free(&self, range: &Range<usize>) -> bool {
        let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
        !self.0.iter().any(overlaps)
    }

    fn claim_first(
        &mut self,
        mut ranges: impl Iterator<Item = Range<usize>>,
    ) -> Option<Range<usize>> {
        let range = ranges.find(|range| self.is_free(range))?;
        self.0.push(range.clone());
        Some(range)
    }
}

impl Matches {
    /// Slots with the same expected output are filled in order.
    pub fn find(segment: &PlannedSegment, text: &str) -> Self {
        let slots = &segment.slots;
        let has_numbers = slots
            .iter()
            .any(|it| segment.pieces[it.piece].kind == PieceKind::Number);
        let quantities = match has_numbers {
            true => Quantity::find_all(text, &segment.target_locale),
            false => Vec::new(),
        };
        // "%1$s" is claimed before "1", and "2 kg" before "2".
        let mut order = Vec::from_iter(0..slots.len());
        order.sort_by_key(|&index| match &slots[index].expected {
            ExpectedOutput::Text(expected) => Reverse((1, expected.len())),
            ExpectedOutput::Quantity(value) => Reverse((0, value.unit.len())),
            _ => Reverse((0, 0)),
        });

        let mut claims = Claims::default();
        let mut found = vec![None; slots.len()];
        let is_term = |slot: &Slot| matches!(slot.expected, ExpectedOutput::Term(_));
        let mut is_kept = Vec::from_iter(slots.iter().map(is_term));
        for index in order {
            found[index] = match &slots[index].expected {
                ExpectedOutput::Text(expected) => claims.claim_first(occurrences(text, expected)),
                ExpectedOutput::Quantity(value) => {
                    claims.claim_first(quantities.iter().filter_map(|(at, it)| {
                        let written = it.value(&text[*at..]);
                        // The model may write "percent" as "%", but a sign would change the number.
                        let is_bare =
                            value.unit.is_empty() && !written.unit.starts_with(['-', '−']);
                        let range = if is_bare {
                            it.number.clone()
                        } else {
                            0..it.length
                        };
                        let is_same = written.digits == value.digits
                            && (is_bare || written.unit == value.unit);
                        is_same.then_some(at + range.start..at + range.end)
                    }))
                }
                ExpectedOutput::Times(times) => {
                    let mut claim = |time: &Time| {
                        let ranges = quantities.iter().map(|(at, it)| *at..at + it.length);
                        let mut same = ranges.filter(|range| {
                            let written = Time::read(&text[range.clone()], &segment.target_locale);
                            written.iter().any(|it| it.agrees_with(*time))
                        });
                        // One quantity may hold both ends of a range.
                        claims.claim_first(same.clone()).or_else(|| same.next())
                    };
                    let ranges: Option<Vec<_>> = times.iter().map(&mut claim).collect();
                    is_kept[index] = ranges.is_some();
                    ranges.map(|mut ranges| ranges.swap_remove(0))
                }
                ExpectedOutput::Term(term) => has_term(text, term).then_some(0..0),
                ExpectedOutput::Absent => None,
            };
        }

        let mut respelt = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            if let ExpectedOutput::Quantity(value) = &slot.expected
                && !value.unit.is_empty()
                && found[index].is_none()
            {
                respelt.push(index);
                let has_digits =
                    |(at, it): &&(usize, Quantity)| it.value(&text[*at..]).digits == value.digits;
                let same = quantities.iter().filter(has_digits);
                found[index] = claims.claim_first(same.map(|(at, it)| *at..at + it.length));
            }
        }

        let mut extra = Vec::new();
        let is_unique = |slot: &Slot, expected: &str| {
            let is_code = expected.len() > 1 && !expected.chars().all(char::is_alphabetic);
            slot.is_required && is_code
        };
        for slot in slots {
            if let ExpectedOutput::Text(expected) = &slot.expected
                && is_unique(slot, expected)
            {
                extra.extend(std::iter::from_fn(|| {
                    claims.claim_first(occurrences(text, expected))
                }));
            }
        }
        let placeholders = text
            .bytes()
            .enumerate()
            .filter(|&(_, byte)| is_placeholder(byte));
        extra.extend(
            placeholders
                .map(|(at, _)| at..at + 1)
                .filter(|it| claims.is_free(it)),
        );
        let numbers = quantities.iter().map(|(at, it)| *at..at + it.length);
        Self {
            found,
            is_kept,
            extra,
            respelt,
            unclaimed_numbers: numbers.filter(|range| claims.is_free(range)).collect(),
        }
    }

    /// Where the model wrote a stand-in for only some of the slots that share it, their order does not
    /// tell which. Each then goes to the slot that the model attended to most as it wrote it.
    pub fn follow_attention(
        &mut self,
        segment: &PlannedSegment,
        draft: &Draft,
        attention: &[&[f32]],
    ) {
        for slots in segment.slots_sharing_stand_ins() {
            if slots.iter().all(|&slot| self.found[slot].is_some()) {
                continue;
            }
            let written = Vec::from_iter(slots.iter().filter_map(|&slot| self.found[slot].take()));
            let mut pairs = Vec::new();
            for range in &written {
                let token = draft.token_ends.partition_point(|&end| end <= range.start);
                let weights = attention.get(token).copied().unwrap_or_default();
                for &slot in &slots {
                    let piece = Some(segment.slots[slot].piece);
                    let tokens = weights.iter().zip(&segment.token_pieces);
                    let weight: f32 = tokens
                        .filter(|(_, it)| **it == piece)
                        .map(|(it, _)| it)
                        .sum();
                    pairs.push((weight, range, slot));
                }
            }
            // The sort is stable, so without attention they stay in order.
            pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut claims = Claims::default();
            for (_, range, slot) in pairs {
                if self.found[slot].is_none() {
                    self.found[slot] = claims.claim_first(std::iter::once(range.clone()));
                }
            }
        }
    }

    /// The slots that a translation must have, and this one has not.
    pub fn missing<'a>(&self, segment: &'a PlannedSegment) -> impl Iterator<Item = &'a Slot> {
        let slots = segment.slots.iter().zip(&self.found);
        slots.filter_map(|(slot, found)| (slot.is_required && found.is_none()).then_some(slot))
    }

    /// Gives each missing number the place of one that the model wrote with other digits.
    pub fn claim_altered_numbers(&mut self, segment: &PlannedSegment) {
        let mut altered = self.unclaimed_numbers.drain(..);
        for (slot, found) in segment.slots.iter().zip(&mut self.found) {
            let is_term = matches!(slot.expected, ExpectedOutput::Term(_));
            if found.is_none() && !is_term && segment.pieces[slot.piece].kind == PieceKind::Number {
                *found = altered.next();
            }
        }
    }

    /// Counts as extra the words in which the model spelt out a quantity's unit, as in "2 Millionen
    /// Dollar" for "$2m", since the quantity brings its own.
    pub fn drop_unit_names(&mut self, segment: &PlannedSegment, text: &str) {
        let mut claims = Claims(
            self.found
                .iter()
                .flatten()
                .chain(&self.extra)
                .cloned()
                .collect(),
        );
        for &slot in &self.respelt {
            let Some(quantity) = &self.found[slot] else {
                continue;
            };
            let mut start = quantity.end;
            let following = text[start..].split(' ').take(3).map(|chunk| {
                let word = chunk.trim_end_matches(|c: char| !c.is_alphabetic());
                let range = start..start + word.len();
                start += chunk.len() + 1;
                range
            });
            let is_name =
                |word: &Range<usize>| segment.target_locale.is_unit_name(&text[word.clone()]);
            let following = Vec::from_iter(following);
            let names = following.iter().filter(|word| is_name(word)).cloned();
            self.extra.extend(claims.claim_first(names));

            let source = &segment.pieces[segment.slots[slot].piece].text;
            let has_magnitude =
                !source.starts_with(char::is_numeric) && source.ends_with(char::is_alphabetic);
            let is_magnitude =
                |word: &Range<usize>| segment.target_locale.is_magnitude(&text[word.clone()]);
            if has_magnitude {
                // The dot of "Mio." goes with it, unless it ends the sentence too.
                let with_dot = |word: Range<usize>| {
                    word.start
                        ..word.end
                            + usize::from(word.len() == 3 && text[word.end..].starts_with(". "))
                };
                let magnitudes = following.into_iter().filter(is_magnitude);
                self.extra
                    .extend(claims.claim_first(magnitudes.map(with_dot)));
            }
        }
    }

    pub fn placed(&self, segment: &PlannedSegment) -> Vec<Placed> {
        let placed = segment
            .slots
            .iter()
            .zip(&self.found)
            .filter_map(|(slot, range)| {
                Some(Placed {
                    range: range.clone().filter(|range| !range.is_empty())?,
                    piece: slot.piece,
                })
            });
        placed.collect()
    }
}

/// Where `expected` stands in `text`, but not as part of a longer word or number.
fn occurrences(text: &str, expected: &str) -> impl Iterator<Item = Range<usize>> {
    let is_edge = |inner: Option<char>, outer: Option<char>| match (inner, outer) {
        (Some(inner), Some(outer)) if inner.is_numeric() => !outer.is_numeric(),
        (Some(inner), Some(outer)) => !(inner.is_ascii_alphabetic() && outer.is_alphanumeric()),
        _ => true,
    };
    let ranges = text
        .match_indices(expected)
        .map(|(at, _)| at..at + expected.len());
    ranges.filter(move |range| {
        is_edge(
            expected.chars().next(),
            text[..range.start].chars().next_back(),
        ) && is_edge(
            expected.chars().next_back(),
            text[range.end..].chars().next(),
        )
    })
}

fn has_term(text: &str, term: &str) -> bool {
    let text = text.to_lowercase();
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_lowercase());
    let mut places = text.match_indices(term);
    places.any(|(at, _)| term.len() >= COMPOUND_PART || starts_word(at))
}
