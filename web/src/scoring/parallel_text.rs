//! How the boxes' texts line up as segments.

use shared::metrics::Side;

use super::{Input, Slot};

/// The lines of the boxes that are not blank. All have equally many, and at least one.
pub struct ParallelText<'a> {
    /// `[candidate, segment]`
    pub candidates: Vec<Vec<&'a str>>,
    /// `[reference, segment]`
    pub references: Vec<Vec<&'a str>>,
    /// The box of each of the `references`.
    pub reference_slots: Vec<Slot>,
}

impl<'a> ParallelText<'a> {
    /// The segments end with the last line that is not blank in some box. An error is a sentence.
    pub fn of(input: &'a Input) -> Result<Self, String> {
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
                return Err(format!(
                    "{} has {segments} lines, and {} has {}. Each line is a segment, so all need equally many.",
                    longest.label(),
                    slot.label(),
                    lines.len(),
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
    pub fn slot(&self, side: Side, system: usize) -> Slot {
        match side {
            Side::Hypothesis => Slot::Candidate(system),
            Side::Reference(index) => self.reference_slots[index],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segments(candidate: &str, reference: &str) -> Result<usize, String> {
        ParallelText::of(&Input::of(&[candidate], &[reference])).map(|text| text.segments())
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
        let input = Input::of(&["\u{feff}a"], &["\u{feff}", "a"]);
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
    fn a_blank_reference_is_left_out_and_the_others_keep_their_boxes() {
        let input = Input::of(&["a"], &["", "b"]);
        let text = ParallelText::of(&input).unwrap();
        assert_eq!(text.references, [["b"]]);
        assert_eq!(text.slot(Side::Reference(0), 0), Slot::Reference(1));
    }
}
