//! Edit distance along a beam round the diagonal, with its rows kept for reuse.

use std::ops::Range;

const BEAM: usize = 25;
/// The cost of a cell outside the beam. Adding a path's length to two of these cannot overflow.
const UNREACHABLE: u32 = 1 << 30;

/// Cell `(i, j)` is the cost of turning `i` words of a hypothesis into `j` words of the reference.
pub(super) struct Lattice {
    reference: Vec<u32>,
    /// The columns of each row that are in the beam. Neither end ever moves left.
    beam: Vec<Range<usize>>,
    /// The beam's cells in the rows computed so far, which always include row 0.
    cells: Vec<u32>,
    /// Where each of those rows starts in `cells`.
    starts: Vec<usize>,
    /// The row being computed, at its full width.
    work: Vec<u32>,
}

impl Lattice {
    /// A lattice for hypotheses of `length` words, which must not be 0.
    pub fn new(length: usize, reference: &[u32]) -> Self {
        let columns = reference.len() + 1;
        let slope = reference.len() as f64 / length as f64;
        let width = match slope / 2.0 {
            half if half > BEAM as f64 => (half + BEAM as f64).ceil() as usize,
            _ => BEAM,
        };
        let diagonal = (0..=length).map(|row| (row as f64 * slope) as usize);
        let beam = diagonal.map(|at| at.saturating_sub(width)..columns.min(at + width));
        let mut beam: Vec<_> = beam.collect();
        beam[length].end = columns;
        // All of the first row is reachable, but the second reads no further than this.
        beam[0].end = beam[1].end;
        Self::with_beam(reference.to_vec(), beam)
    }

    /// The lattice walked from the far corner, for the hypothesis read backwards.
    pub fn mirrored(&self) -> Self {
        let columns = self.work.len();
        let beam = self
            .beam
            .iter()
            .rev()
            .map(|row| columns - row.end..columns - row.start);
        Self::with_beam(
            self.reference.iter().rev().copied().collect(),
            beam.collect(),
        )
    }

    fn with_beam(reference: Vec<u32>, beam: Vec<Range<usize>>) -> Self {
        let mut cells = Vec::with_capacity(beam.iter().map(Range::len).sum());
        cells.extend(0..beam[0].end as u32);
        let mut starts = Vec::with_capacity(beam.len());
        starts.push(0);
        let work = vec![UNREACHABLE; reference.len() + 1];
        Self {
            reference,
            beam,
            cells,
            starts,
            work,
        }
    }

    /// The beam's cells in a computed row.
    pub fn row(&self, row: usize) -> &[u32] {
        &self.cells[self.starts[row]..][..self.beam[row].len()]
    }

    /// A cell of a computed row.
    pub fn cost(&self, row: usize, column: usize) -> u32 {
        let index = column.wrapping_sub(self.beam[row].start);
        self.row(row).get(index).copied().unwrap_or(UNREACHABLE)
    }

    /// Forgets the rows that depend on more than the hypothesis's first `words` words.
    pub fn truncate(&mut self, words: usize) {
        if let Some(&end) = self.starts.get(words + 1) {
            self.cells.truncate(end);
            self.starts.truncate(words + 1);
        }
    }

    /// Computes whatever rows are missing for the hypothesis that starts with `words`.
    pub fn fill(&mut self, words: impl Iterator<Item = u32>) {
        let known = self.starts.len() - 1;
        self.load(known);
        for (row, word) in (1..).zip(words).skip(known) {
            self.step(row, word);
            self.starts.push(self.cells.len());
            self.cells
                .extend_from_slice(&self.work[self.beam[row].clone()]);
        }
    }

    /// The row reached if `words` followed the computed row `row`. Nothing is kept.
    pub fn try_out(&mut self, row: usize, words: &[u32]) -> &[u32] {
        self.load(row);
        for (row, &word) in (row + 1..).zip(words) {
            self.step(row, word);
        }
        &self.work[self.beam[row + words.len()].clone()]
    }

    fn load(&mut self, row: usize) {
        let beam = self.beam[row].clone();
        let cells = &self.cells[self.starts[row]..][..beam.len()];
        self.work[beam].copy_from_slice(cells);
    }

    /// Turns the working row from `row - 1` into `row`.
    fn step(&mut self, row: usize, word: u32) {
        let above = &self.beam[row - 1];
        let Range { mut start, end } = self.beam[row].clone();
        self.work[above.end..end].fill(UNREACHABLE);
        let mut diagonal = UNREACHABLE;
        let mut left = UNREACHABLE;
        if start == 0 {
            diagonal = self.work[0];
            left = self.work[0] + 1;
            self.work[0] = left;
            start = 1;
        } else if start > above.start {
            diagonal = self.work[start - 1];
        }
        for (cell, &wanted) in self.work[start..end]
            .iter_mut()
            .zip(&self.reference[start - 1..])
        {
            let from_above = (diagonal + u32::from(word != wanted)).min(*cell + 1);
            diagonal = *cell;
            left = from_above.min(left + 1);
            *cell = left;
        }
    }
}
