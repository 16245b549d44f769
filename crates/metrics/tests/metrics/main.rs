//! The metrics, through their public interface.

mod cases;
mod differences;
mod properties;
mod public_data;
mod scorer;
mod significance;
mod structure;
mod test_sets;
mod warnings;

/// Up to `longest` words from a vocabulary of `words`. A small one makes many repeats.
fn sentence(random: &mut fastrand::Rng, longest: usize, words: usize) -> String {
    let words = (0..random.usize(..=longest)).map(|_| format!("w{}", random.usize(..words)));
    words.collect::<Vec<_>>().join(" ")
}
