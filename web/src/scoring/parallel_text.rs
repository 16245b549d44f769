//! How the boxes' texts line up as segments.

use std::collections::HashSet;

use shared::metrics::Side;

use super::{BoxId, ScoreInput};

/// The lines of the boxes that are not blank. All have equally many, and at least one.
pub struct ParallelText<'a> {
    /// `[candidate, segment]`
    pub candidates: Vec<Vec<&'a str>>,
    /// `[reference, segment]`
    pub references: Vec<Vec<&'a str>>,
    /// The box of each of the `references`.
    pub reference_slots: Vec<BoxId>,
}

impl<'a> ParallelText<'a> {
    /// The segments end with the last line that is not blank in some box. An error is a sentence.
    pub fn of(input: &'a ScoreInput) -> Result<Self, String> {
        if !input.is_complete() {
            return Err("A candidate and a reference are needed.".into());
        }
        let written_lines = |text: &str| text.trim_end().lines().count();
        let (longest, segments) = (input.filled())
            .map(|(slot, text)| (slot, written_lines(text.content())))
            .reduce(|longest, next| if next.1 > longest.1 { next } else { longest })
            .expect("a complete input has a text");

        let mut parallel = Self {
            candidates: Vec::new(),
            references: Vec::new(),
            reference_slots: Vec::new(),
        };
        for (slot, text) in input.filled() {
            let lines = Vec::from_iter(text.content().lines().take(segments));
            if lines.len() < segments {
                let longer = input.get(longest).expect("it is filled").content();
                return Err(unequal(
                    (longest, longer.lines().take(segments).collect()),
                    (slot, lines),
                ));
            }
            if slot.is_candidate() {
                parallel.candidates.push(lines);
            } else {
                parallel.references.push(lines);
                parallel.reference_slots.push(slot);
            }
        }
        Ok(parallel)
    }

    pub fn segments(&self) -> usize {
        self.candidates[0].len()
    }

    pub fn references_of(&self, segment: usize) -> Vec<&'a str> {
        self.references.iter().map(|lines| lines[segment]).collect()
    }

    /// The box of the text that a warning is about.
    pub fn slot(&self, side: Side, system: usize) -> BoxId {
        match side {
            Side::Hypothesis => BoxId::Candidate(system),
            Side::Reference(index) => self.reference_slots[index],
        }
    }
}

/// Why two boxes cannot be scored together, and where they go out of step, as sentences.
fn unequal(
    (long_slot, long): (BoxId, Vec<&str>),
    (short_slot, short): (BoxId, Vec<&str>),
) -> String {
    let [long_name, short_name] = [long_slot, short_slot].map(BoxId::label);
    let missing = long.len() - short.len();
    let blank = |lines: &[&str]| lines.iter().filter(|line| line.trim().is_empty()).count();
    let cause = if blank(&long) == blank(&short) + missing {
        format!("{} of the lines of {long_name} are blank.", blank(&long))
    } else {
        // The gap is where the lines before it agree best as they stand, and those after it once moved.
        let mut gain = 0.0;
        let mut gap = (gain, 0);
        for (at, line) in short.iter().enumerate() {
            gain += agreement(line, long[at]) - agreement(line, long[at + missing]);
            if gain >= gap.0 {
                gap = (gain, at + 1);
            }
        }
        format!("They go out of step at about line {}.", gap.1 + 1)
    };
    format!(
        "{long_name} has {} lines, and {short_name} has {}. Each line is a segment, so all need equally many. {cause}",
        long.len(),
        short.len()
    )
}

/// The share of their pairs of neighbouring characters that two lines start with in common.
fn agreement(one: &str, other: &str) -> f32 {
    let pairs = |line: &str| {
        let pairs = line.chars().zip(line.chars().skip(1));
        HashSet::<_>::from_iter(pairs.take(100))
    };
    let (one, other) = (pairs(one), pairs(other));
    2.0 * one.intersection(&other).count() as f32 / (one.len() + other.len()).max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segments(candidate: &str, reference: &str) -> Result<usize, String> {
        ParallelText::of(&ScoreInput::of(&[candidate], &[reference])).map(|text| text.segments())
    }

    #[test]
    fn blank_lines_at_the_end_are_no_segments() {
        assert_eq!(segments("a\n\n", "b\n\n"), Ok(1));
        assert_eq!(segments("a\r\n \r\n\r\n", "b"), Ok(1));
        // A system may have nothing to say for its last segment.
        assert_eq!(segments("a\n\n\n", "b\nc\n\n"), Ok(2));
        assert_eq!(segments("\na", "\nb"), Ok(2));
    }

    #[test]
    fn a_byte_order_mark_is_no_part_of_the_first_word() {
        let input = ScoreInput::of(&["\u{feff}a"], &["\u{feff}", "a"]);
        let text = ParallelText::of(&input).unwrap();
        assert_eq!(
            (text.candidates, text.references),
            (vec![vec!["a"]], vec![vec!["a"]])
        );
    }

    #[test]
    fn unequal_lengths_name_both_boxes() {
        let error = segments("a", "b\nc\n\n").unwrap_err();
        assert!(error.starts_with("Reference 1 has 2 lines, and Candidate has 1."));
    }

    #[test]
    fn a_missing_line_is_found_and_blank_ones_are_counted() {
        let reference = "It rains today.\nThe dog barks.\nWe go home.\nShe reads a book.";
        let error = segments(
            "It is raining today.\nWe are going home.\nShe reads.",
            reference,
        );
        assert!(error.unwrap_err().ends_with("out of step at about line 2."));
        let error = segments(&reference.replace('\n', "\n\n"), reference);
        assert!(
            error
                .unwrap_err()
                .ends_with("3 of the lines of Candidate are blank.")
        );
    }

    #[test]
    fn a_blank_reference_is_left_out_and_the_others_keep_their_boxes() {
        let input = ScoreInput::of(&["a"], &["", "b"]);
        let text = ParallelText::of(&input).unwrap();
        assert_eq!(text.references, [["b"]]);
        assert_eq!(text.slot(Side::Reference(0), 0), BoxId::Reference(1));
    }
}
