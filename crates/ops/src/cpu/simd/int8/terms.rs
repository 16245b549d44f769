//! The terms of a tile's sums: every input of its rows, or only those that are not zero.

use super::activations::NonZeroWord;
#[cfg(target_family = "wasm")]
use super::relaxed::TileWords;

/// The terms of a tile's sums.
pub trait Terms<const ROWS: usize>: Copy {
    /// For each group of inputs: every row's word, and the `length` bytes of weights that they meet.
    fn with(self, panel: &[i8], length: usize) -> impl Iterator<Item = ([i32; ROWS], &[i8])>;

    #[cfg(target_family = "wasm")]
    fn words(&self) -> TileWords<'_, ROWS>;
}

impl<const ROWS: usize> Terms<ROWS> for [&[i32]; ROWS] {
    #[inline(always)]
    fn with(self, panel: &[i8], length: usize) -> impl Iterator<Item = ([i32; ROWS], &[i8])> {
        let groups = self[0].len();
        // This spares the loop its checks of bounds.
        assert!(self.iter().all(|words| words.len() == groups));
        (0..groups).zip(panel.chunks_exact(length)).map(
            #[inline(always)]
            move |(group, weights)| {
                let mut words = [0; ROWS];
                for (word, row) in words.iter_mut().zip(self) {
                    *word = row[group];
                }
                (words, weights)
            },
        )
    }

    #[cfg(target_family = "wasm")]
    fn words(&self) -> TileWords<'_, ROWS> {
        TileWords::Dense(*self)
    }
}

impl Terms<1> for &[NonZeroWord] {
    #[inline(always)]
    fn with(self, panel: &[i8], length: usize) -> impl Iterator<Item = ([i32; 1], &[i8])> {
        self.iter().map(move |&NonZeroWord { group, word }| {
            let start = group as usize * length;
            ([word], &panel[start..start + length])
        })
    }

    #[cfg(target_family = "wasm")]
    fn words(&self) -> TileWords<'_, 1> {
        TileWords::Sparse(self)
    }
}
