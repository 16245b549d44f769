//! What changes over a run: the learning rate and the teacher-forcing ratio. Both follow `done`,
//! the share of the run that is over, so that a run limited by time finishes its schedule too.

use super::config::{Decay, TrainingConfig};

/// A warm-up takes at most this share of a run, however short the run.
const MAX_WARMUP: f64 = 0.25;
/// Linear decay ends at this share of the peak.
const FLOOR: f64 = 0.02;

/// The learning rate of an update, counted from 1.
pub fn learning_rate(config: &TrainingConfig, update: u64, done: f64) -> f64 {
    // How many lengths of the warm-up have passed.
    let warmups = (update as f64 / config.warmup.max(1) as f64).max(done / MAX_WARMUP);
    let share_of_peak = match config.decay {
        _ if warmups <= 1.0 => warmups,
        Decay::Linear => {
            // The share of the run that the warm-up took, if the pace has been even.
            let warmup_share = done / warmups;
            FLOOR + (1.0 - FLOOR) * (1.0 - done) / (1.0 - warmup_share)
        }
        Decay::InverseSqrt => warmups.sqrt().recip(),
        Decay::None => 1.0,
    };
    config.learning_rate * share_of_peak
}

pub fn teacher_forcing(config: &TrainingConfig, done: f64) -> f64 {
    let [start, end] = config.teacher_forcing;
    start + (end - start) * done
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_rates(decay: Decay, warmup: u64, steps: u64, expected: &[(u64, f64)]) {
        let config = TrainingConfig {
            learning_rate: 2.0,
            warmup,
            decay,
            ..TrainingConfig::default()
        };
        for &(update, share) in expected {
            let rate = learning_rate(&config, update, update as f64 / steps as f64);
            assert!(
                (rate - 2.0 * share).abs() < 1e-9,
                "{decay:?} at {update}: {rate}"
            );
        }
    }

    #[test]
    fn the_rate_rises_then_falls() {
        assert_rates(
            Decay::Linear,
            100,
            1100,
            &[(1, 0.01), (100, 1.0), (600, 0.51), (1100, 0.02)],
        );
        assert_rates(
            Decay::InverseSqrt,
            100,
            10_000,
            &[(50, 0.5), (100, 1.0), (400, 0.5)],
        );
        assert_rates(Decay::None, 0, 10, &[(1, 1.0), (10, 1.0)]);
    }

    #[test]
    fn a_short_run_shortens_the_warm_up() {
        assert_rates(
            Decay::Linear,
            4000,
            100,
            &[(5, 0.2), (25, 1.0), (100, 0.02)],
        );
    }

    #[test]
    fn teacher_forcing_moves_between_its_ends() {
        let config = TrainingConfig {
            teacher_forcing: [1.0, 0.5],
            ..TrainingConfig::default()
        };
        assert_eq!(
            [0.0, 0.5, 1.0].map(|done| teacher_forcing(&config, done)),
            [1.0, 0.75, 0.5]
        );
    }
}
