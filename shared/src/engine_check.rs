//! Whether a device computes a model correctly. A shader that a driver rejects gives wrong numbers
//! and no error (<https://github.com/tracel-ai/cubecl/issues/1641>), so it has to be tried.

use burn::tensor::{Device, Tensor};

use crate::error::Error;
use crate::model_file::{ModelFile, Precision};
use text::END;

/// The most that a logit may differ by. Rounding causes far less, and a broken shader far more.
const TOLERANCE: f32 = 0.02;

/// Compares two decoding steps of the model on `device` with the CPU's, and a large product.
pub async fn check(mut file: ModelFile, device: &Device) -> Result<(), Error> {
    let found = probe(&file, device).await?;
    // Otherwise the CPU would round its activations to int8, and the device not.
    file.convert(Precision::F32);
    let expected = probe(&file, &Device::flex()).await?;
    let agrees = |(expected, found): &(&f32, &f32)| (*expected - *found).abs() <= TOLERANCE;
    match expected.iter().zip(&found).find(|pair| !agrees(pair)) {
        Some((expected, found)) => Err(Error::Computation(format!(
            "the device gives a logit of {found} where {expected} is due"
        ))),
        None if ops::large_product_agrees(device).await? => Ok(()),
        None => Err(Error::Computation(
            "the device gets a large product wrong".into(),
        )),
    }
}

/// The logits and best log-probabilities of a step on a forked beam, which uses every operation.
async fn probe(file: &ModelFile, device: &Device) -> Result<Vec<f32>, Error> {
    let model = file.model(device)?;
    let sizes = file.header.vocabulary.sizes();
    let source = [sizes.source as u32 - 1, sizes.source as u32 / 2, END];
    let mut decoder = model.encode(&[&source]);
    decoder.step(&[file.header.directions[0].start]);
    decoder.reorder(&[0, 0]);
    let logits = decoder
        .step(&[sizes.target as u32 - 1, sizes.target as u32 / 2])
        .logits;
    let best = ops::top_k(logits.clone(), 2).narrow(1, 0, 2);
    Ok(ops::read(Tensor::cat(vec![logits, best], 1)).await?)
}
