//! The mean of several models' weights, which often translates better than any one of them.

use burn::tensor::Device;

use super::{Error, require};
use shared::model_file::ModelFile;

/// The models must come from one run or one start, or their mean is noise. The result has the
/// first's header, without its scores.
pub fn average(first: &ModelFile, others: &[ModelFile]) -> Result<ModelFile, Error> {
    let mut header = first.header.clone();
    header.checkpoint = None;
    header.card.scores.clear();
    let mut sums = first.trainable_parameters(&Device::flex())?;
    for other in others {
        require!(
            other.header.architecture == header.architecture
                && other.header.vocabulary == header.vocabulary,
            "only models of one architecture and one vocabulary can be averaged"
        );
        let terms = other.trainable_parameters(&Device::flex())?;
        for (sum, term) in sums.0.iter_mut().zip(terms.0) {
            sum.values.inplace(|values| values + term.values);
        }
    }
    for sum in &mut sums.0 {
        sum.values
            .inplace(|values| values / (1 + others.len()) as f32);
    }
    Ok(pollster::block_on(ModelFile::new(header, &sums))?)
}
