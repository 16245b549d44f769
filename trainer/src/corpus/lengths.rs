//! Statistics of sentence lengths.

/// Lengths whose logarithms have less variance than this are too alike to be compared.
const MIN_VARIANCE: f64 = 0.003;

/// Pearson's correlation of the logarithms of two sides' lengths, unless one side's hardly vary.
pub fn correlation(log_lengths: &[[f32; 2]]) -> Option<f32> {
    let mean = |of: &dyn Fn([f64; 2]) -> f64| {
        let values = log_lengths.iter().map(|pair| of(pair.map(f64::from)));
        values.sum::<f64>() / log_lengths.len() as f64
    };
    let means = [0, 1].map(|side| mean(&|pair| pair[side]));
    let covariance = |a: usize, b: usize| mean(&|pair| (pair[a] - means[a]) * (pair[b] - means[b]));
    let variances = [covariance(0, 0), covariance(1, 1)];
    let varies = variances.iter().all(|&variance| variance >= MIN_VARIANCE);
    varies.then(|| (covariance(0, 1) / (variances[0] * variances[1]).sqrt()) as f32)
}

/// The length that this share of `lengths` do not pass, empty sentences aside.
pub fn quantile(lengths: impl Iterator<Item = u32>, share: f64) -> u32 {
    let mut lengths = Vec::from_iter(lengths.filter(|&length| length > 0));
    match lengths.len().checked_sub(1) {
        Some(last) => {
            *lengths
                .select_nth_unstable((last as f64 * share) as usize)
                .1
        }
        None => 0,
    }
}
