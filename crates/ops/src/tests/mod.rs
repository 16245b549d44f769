//! The CPU and GPU tiers against the reference, in values and gradients, on odd shapes and on each
//! instruction set that this machine has.

mod inference;
mod products;
mod training;

use burn::tensor::{Device, Tensor, TensorData};
use fastrand::Rng;
use fearless_simd::Level;

use crate::testing::{TierUnderTest, assert_close, values};

/// Sizes on both sides of every vector width, register tile and packed block.
const SIZES: [usize; 12] = [1, 2, 3, 7, 8, 13, 16, 31, 33, 64, 70, 261];

#[cfg(target_arch = "x86_64")]
fn levels() -> Vec<Level> {
    use fearless_simd::Simd;

    let best = Level::new();
    let mut levels = vec![best];
    levels.extend(best.as_avx512().and(best.as_avx2()).map(Simd::level));
    levels.extend(best.as_sse4_2().map(Simd::level));
    levels.extend(best.as_sse2().map(Simd::level));
    levels
}

#[cfg(not(target_arch = "x86_64"))]
fn levels() -> Vec<Level> {
    vec![Level::new()]
}

fn for_each_seed(test: impl Fn(&mut Rng)) {
    // A software adapter is slow.
    let seeds = if TierUnderTest::gpu().is_some() {
        8
    } else {
        24
    };
    (0..seeds).for_each(|seed| test(&mut Rng::with_seed(seed)));
}

fn size(rng: &mut Rng) -> usize {
    SIZES[rng.usize(..SIZES.len())]
}

fn random(rng: &mut Rng, dims: [usize; 2]) -> Tensor<2> {
    let values = Vec::from_iter((0..dims[0] * dims[1]).map(|_| 2.0 * rng.f32() - 1.0));
    Tensor::from_data(TensorData::new(values, dims), &Device::flex())
}

/// Asserts that every tier and instruction set gives the results of the reference.
#[track_caller]
fn assert_same_results(run: impl Fn() -> Vec<Tensor<2>>) {
    let expected = TierUnderTest::Reference.run(&run);
    for engine in levels()
        .into_iter()
        .map(TierUnderTest::Cpu)
        .chain(TierUnderTest::gpu())
    {
        let found = engine.run(&run);
        for (index, (found, expected)) in found.into_iter().zip(&expected).enumerate() {
            let context = format!("{engine:?}, result {index} of shape {:?}", expected.dims());
            assert_eq!(found.dims(), expected.dims(), "{context}");
            assert_close(&values(found), &values(expected.clone()), 1e-4, &context);
        }
    }
}

/// The same for an operation on random inputs, and for the gradient of each input.
#[track_caller]
fn assert_same_gradients<const N: usize>(
    rng: &mut Rng,
    dims: [[usize; 2]; N],
    operation: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    let inputs = dims.map(|dims| random(rng, dims));
    assert_same_results(|| {
        let leaves = inputs.clone().map(|input| input.autodiff().require_grad());
        let output = operation(leaves.clone());
        let upstream = random(&mut rng.clone(), output.dims()).autodiff();
        let gradients = (output.clone() * upstream).sum().backward();
        let mut results = vec![output, operation(inputs.clone())];
        results
            .extend(leaves.map(|leaf| leaf.grad(&gradients).expect("every input has a gradient")));
        results
    });
}
