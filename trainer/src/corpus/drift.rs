//! Finds the line from which the two sides of a corpus are out of step.
//!
//! A long sentence has a long translation in any language (Gale and Church 1993). For each offset,
//! a running sum (Page's CUSUM) gathers how much better the lengths agree at that offset than as
//! they stand. The scorer's search compares words, and so needs one language on both sides.

/// The largest slip that is looked for, in pairs.
pub const REACH: usize = 50;
/// A difference of log lengths counts up to this, so that one bad pair is little evidence.
const CAP: f32 = 0.7;
/// An offset must be better by this much a pair. Where lengths say nothing, as in a corpus sorted
/// by them, the sum then keeps falling back to 0.
const MARGIN: f32 = 0.08;
/// By chance alone the sum passes `h` about once in `exp(RARITY · h)` pairs.
const RARITY: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drift {
    /// The first pair that is out of step.
    pub index: usize,
    /// From there, source `i` is translated by target `i + offset`.
    pub offset: isize,
}

/// `lengths` are the logarithms of the source's and the target's lengths, each relative to its
/// side's usual one.
pub fn find(lengths: &[[f32; 2]]) -> Option<Drift> {
    let enough = ((lengths.len() * 2 * REACH) as f32).ln() / RARITY + 2.0;
    let offsets = (1..=REACH as isize).flat_map(|distance| [distance, -distance]);
    let (noticed, offset) = offsets
        .filter_map(|offset| {
            let mut sum = 0.0;
            let noticed = gains(lengths, offset).position(|gain| {
                sum = (sum + gain - MARGIN).max(0.0);
                sum >= enough
            });
            Some((noticed?, offset))
        })
        .min_by_key(|(noticed, _)| *noticed)?;
    // Before the slip the offset loses and after it gains, so the total is lowest at the slip.
    let mut total = 0.0;
    let mut lowest = 0.0;
    let mut slip = 0;
    for (index, gain) in gains(lengths, offset).take(noticed).enumerate() {
        total += f64::from(gain);
        if total <= lowest {
            lowest = total;
            slip = index + 1;
        }
    }
    Some(Drift {
        index: slip,
        offset,
    })
}

/// For each pair, how much nearer in length its sides are to the partners that `offset` gives them.
fn gains(lengths: &[[f32; 2]], offset: isize) -> impl Iterator<Item = f32> {
    let distance = |source: &[f32; 2], target: &[f32; 2]| (source[0] - target[1]).abs().min(CAP);
    lengths
        .iter()
        .zip(lengths.get(offset.unsigned_abs()..).unwrap_or_default())
        .map(move |(here, later)| {
            let shifted = if offset > 0 {
                distance(here, later)
            } else {
                distance(later, here)
            };
            distance(here, here) - shifted
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lengths that vary and agree about as much as those of captions do.
    fn parallel(seed: u64) -> Vec<[f32; 2]> {
        let key = ops::random::Key::new(seed);
        let pair = |index: u64| {
            let length = 0.3 * key.child(2 * index).normal();
            [length, length + 0.14 * key.child(2 * index + 1).normal()]
        };
        (0..3000).map(pair).collect()
    }

    #[test]
    fn a_slip_is_found_near_where_it_is() {
        for (seed, (side, index, lost)) in
            (0..).zip([(0, 1500, 1), (1, 700, 1), (0, 0, 1), (1, 2500, 30)])
        {
            let mut lengths = parallel(seed);
            for at in index..lengths.len() - lost {
                lengths[at][side] = lengths[at + lost][side];
            }
            let drift = find(&lengths).unwrap();
            assert_eq!(
                drift.offset,
                if side == 0 {
                    lost as isize
                } else {
                    -(lost as isize)
                }
            );
            assert!(drift.index.abs_diff(index) <= 20, "{drift:?} for {index}");
        }
    }

    #[test]
    fn a_sound_corpus_has_none_in_any_order() {
        for seed in 0..20 {
            let mut lengths = parallel(seed);
            assert_eq!(find(&lengths), None);
            lengths.sort_by(|a, b| a[0].total_cmp(&b[0]));
            assert_eq!(find(&lengths), None);
            assert_eq!(find(&lengths[..seed as usize]), None);
        }
    }
}
