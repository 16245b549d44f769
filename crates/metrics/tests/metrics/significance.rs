//! Resampling.

use metrics::*;

/// 75 lines, in which about one word in `step` differs from the text for a step of 1.
fn text(step: usize) -> Vec<String> {
    let word = |line: usize, place: usize| {
        let stride = if (place + line).is_multiple_of(step) {
            step
        } else {
            1
        };
        format!("w{}", (line * line + place * stride) % 23)
    };
    let line = |line| {
        (0..5 + line % 9)
            .map(|place| word(line, place))
            .collect::<Vec<_>>()
    };
    (0..75).map(|number| line(number).join(" ")).collect()
}

fn segments<M: Metric>(metric: &M, step: usize) -> Vec<M::Counts> {
    let pairs = text(step).into_iter().zip(text(1));
    pairs
        .map(|(output, reference)| metric.count(&output, &[reference]))
        .collect()
}

fn bootstrap<M: Metric>(metric: &M, segments: &[M::Counts]) -> Bootstrap {
    Bootstrap::new(metric, segments, Resampling::BOOTSTRAP).unwrap()
}

/// The expected mean, half-width and two p-values come from sacreBLEU 2.6.0's `PairedTest`.
#[test]
fn the_figures_are_sacrebleus() {
    fn check(metric: impl Metric, expected: [f64; 4]) {
        let baseline = segments(&metric, 10);
        let system = segments(&metric, 11);
        let drawn = bootstrap(&metric, &system);
        let paired = drawn.compare(&bootstrap(&metric, &baseline)).unwrap();
        let swapped =
            approximate_randomization(&metric, &baseline, &system, Resampling::RANDOMIZATION);
        let Interval {
            mean, half_width, ..
        } = drawn.interval();
        let found = [mean, half_width, paired.p_value, swapped.unwrap()];
        let is_close = |(found, expected): (&f64, f64)| (found - expected).abs() < 1e-12;
        assert!(found.iter().zip(expected).all(is_close), "{found:?}");
    }
    check(
        Bleu::default(),
        [
            77.79720941142403,
            3.095743380103741,
            0.17682317682317683,
            0.48285171482851713,
        ],
    );
    check(
        Chrf::default(),
        [
            87.6300277709961,
            1.7590179443359375,
            0.18681318681318682,
            0.5077492250774922,
        ],
    );
    check(
        Ter::default(),
        [
            7.976808071136475,
            1.0331974029541016,
            0.13886113886113885,
            0.24847515248475152,
        ],
    );
}

#[test]
fn a_clear_difference_has_an_interval_that_excludes_zero() {
    let bleu = Bleu::default();
    let [worse, better] = [2, 9].map(|step| bootstrap(&bleu, &segments(&bleu, step)));
    let gain = better.compare(&worse).unwrap();
    assert!(gain.interval.mean > gain.interval.half_width && gain.p_value < 0.01);
    assert!((gain.difference - gain.interval.mean).abs() < gain.interval.half_width);
    assert_eq!(worse.compare(&better).unwrap().difference, -gain.difference);
}

#[test]
fn what_cannot_be_resampled_is_refused() {
    let bleu = Bleu::default();
    let counts = segments(&bleu, 5);
    let all = bootstrap(&bleu, &counts);
    assert!(Bootstrap::new(&bleu, &[], Resampling::BOOTSTRAP).is_err());
    assert!(Bootstrap::new(&bleu, &counts, Resampling::new(0, 1)).is_err());
    assert!(all.compare(&bootstrap(&bleu, &counts[1..])).is_err());
    assert!(
        all.compare(&Bootstrap::new(&bleu, &counts, Resampling::new(1000, 1)).unwrap())
            .is_err()
    );
    assert!(
        approximate_randomization(&bleu, &counts, &counts[1..], Resampling::RANDOMIZATION).is_err()
    );

    let mut options = NltkOptions::default();
    options.smoothing = NltkSmoothing::Method7;
    let nltk = Bleu::nltk(options).unwrap();
    assert!(Bootstrap::new(&nltk, &segments(&nltk, 5), Resampling::BOOTSTRAP).is_err());
}
