//! The kernels of the matrix products against their definitions, and the operations in bf16 and int8.

use burn::tensor::{Device, Tensor, bf16};
use fastrand::Rng;
#[cfg(feature = "browser-tests")]
use wasm_bindgen::prelude::wasm_bindgen as test;

use super::{TierUnderTest, assert_close, for_each_seed, levels, random, size, values};
use crate::cpu::Matrix;
use crate::cpu::simd::gemm::{Kernel, Packed, View};
use crate::cpu::simd::int8::{Int8Kernel, PackedInt8};
use crate::{Linear, Muon, ProductPrecision, Weight};

/// A random matrix inside a larger one, stored by rows or by columns.
struct Operand {
    values: Vec<f32>,
    dims: [usize; 2],
    is_transposed: bool,
}

impl Operand {
    fn random(rng: &mut Rng, dims: [usize; 2], is_transposed: bool) -> Self {
        let count = (dims[0] + 1) * (dims[1] + 1);
        Self {
            values: (0..count).map(|_| 2.0 * rng.f32() - 1.0).collect(),
            dims,
            is_transposed,
        }
    }

    fn view(&self) -> View<'_> {
        let [rows, columns] = self.dims;
        let whole = match self.is_transposed {
            true => View::new(&self.values, [columns + 1, rows + 1]).t(),
            false => View::new(&self.values, [rows + 1, columns + 1]),
        };
        whole.block(0..rows, 0..columns)
    }

    fn at(&self, row: usize, column: usize) -> f32 {
        match self.is_transposed {
            true => self.values[column * (self.dims[0] + 1) + row],
            false => self.values[row * (self.dims[1] + 1) + column],
        }
    }
}

/// Asserts that each kernel multiplies the factors as `round` leaves them, however they are stored.
/// `tolerance` is for one term. The errors of a sum's terms add up as the root of their number.
fn assert_products(kernels: &[Kernel], round: fn(f32) -> f32, tolerance: f32) {
    for_each_seed(|rng| {
        let mut dims = [(); 3].map(|()| size(rng).min(70));
        // One side is longer than a band of rows or a packed block.
        dims[rng.usize(..3)] = [size(rng), 531][rng.usize(..2)];
        let [rows, depth, columns] = dims;
        let bias = values(random(rng, [1, columns]));
        for [is_left_transposed, is_right_transposed] in
            [[false; 2], [true; 2], [false, true], [true, false]]
        {
            let left = Operand::random(rng, [rows, depth], is_left_transposed);
            let right = Operand::random(rng, [depth, columns], is_right_transposed);
            let element = |index: usize| {
                let column = index % columns;
                let term =
                    |step| round(left.at(index / columns, step)) * round(right.at(step, column));
                bias[column] + (0..depth).map(term).sum::<f32>()
            };
            let expected = Vec::from_iter((0..rows * columns).map(element));
            for &kernel in kernels {
                let context = format!("{kernel:?}, {dims:?}");
                let found = Matrix::affine(kernel, left.view(), right.view(), &bias);
                for (found, expected) in found.values().iter().zip(&expected) {
                    let error = (found - expected).abs() / (depth as f32).sqrt();
                    assert!(error <= tolerance, "{context}: {found}, not {expected}");
                }

                let mut packed = Matrix::new(bias.repeat(rows), [rows, columns]);
                packed
                    .view_mut()
                    .add_packed_product(left.view(), &Packed::new(kernel, right.view()));
                assert_eq!(packed.values(), found.values(), "{context}");
            }
        }
    });
}

#[test]
pub fn the_f32_kernels_give_the_product() {
    let kernels = levels()
        .into_iter()
        .map(|level| TierUnderTest::Cpu(level).run(Kernel::f32));
    assert_products(&Vec::from_iter(kernels), |factor| factor, 5e-6);
}

#[test]
pub fn the_bf16_kernels_give_the_product_of_the_rounded_factors() {
    let kernels = [Kernel::Bf16Model].into_iter().chain(Kernel::bf16());
    let round = |factor| bf16::from_f32(factor).to_f32();
    assert_products(&Vec::from_iter(kernels), round, 5e-6);
}

/// The kernel for training in int8 of each instruction set that has one.
fn int8_training_kernels() -> Vec<Kernel> {
    let kernel_of = |level| TierUnderTest::Cpu(level).run(Kernel::int8);
    levels().into_iter().filter_map(kernel_of).collect()
}

#[test]
pub fn the_int8_training_kernels_give_nearly_the_product() {
    assert_products(&int8_training_kernels(), |factor| factor, 0.02);
}

/// Gradients differ by orders of magnitude between tokens, and weights between outputs.
#[test]
pub fn a_large_line_does_not_coarsen_the_others_in_int8_training() {
    let sizes = [1e4, 1.0, 1e-6, 0.0];
    let rng = &mut Rng::with_seed(1);
    let line = Vec::from_iter((0..40).map(|_| 0.5 + rng.f32()));
    let lines = Vec::from_iter(
        sizes
            .iter()
            .flat_map(|size| line.iter().map(move |it| it * size)),
    );
    let lines = View::new(&lines, [sizes.len(), line.len()]);
    let exact = Matrix::product(Kernel::f32(), lines, lines.t());
    for kernel in int8_training_kernels() {
        let found = Matrix::product(kernel, lines, lines.t());
        for (found, exact) in found.values().iter().zip(exact.values()) {
            assert!(
                (found - exact).abs() <= 0.01 * exact,
                "{kernel:?}: {found}, {exact}"
            );
        }
    }
}

/// `int8_projection_and_embedding` holds each instruction set's best kernel to the definition.
#[test]
pub fn the_int8_kernels_agree_to_the_bit() {
    for_each_seed(|rng| {
        let [rows, inputs, outputs] = [size(rng).min(13), size(rng), size(rng)];
        let weights = Vec::from_iter((0..outputs * inputs).map(|_| rng.i8(..)));
        let scales = values(random(rng, [1, outputs]));
        let bias = values(random(rng, [1, outputs]));
        let mut input = values(random(rng, [rows, inputs]));
        // Mostly zeros, as after a ReLU, or enough that only some kernels skip them.
        let share_kept = [1.0, 0.1, 0.02][rng.usize(..3)];
        input
            .iter_mut()
            .filter(|_| rng.f32() >= share_kept)
            .for_each(|value| *value = 0.0);
        let product =
            |kernel| PackedInt8::with_kernel(kernel, &weights, &scales).project(&input, &bias);
        let expected = product(Int8Kernel::best());
        for level in levels() {
            let best = TierUnderTest::Cpu(level).run(Int8Kernel::best);
            for kernel in [best, Int8Kernel::Portable(level)] {
                assert_eq!(product(kernel), expected, "{kernel:?}");
            }
        }
    });
}

#[test]
pub fn skipping_zeros_changes_no_int8_product() {
    for_each_seed(|rng| {
        let [inputs, outputs] = [rng.usize(200..300), size(rng)];
        let weights = Vec::from_iter((0..outputs * inputs).map(|_| rng.i8(..)));
        let weight = PackedInt8::new(&weights, &values(random(rng, [1, outputs])));
        let bias = values(random(rng, [1, outputs]));
        // The first row has only zeros.
        let mut input = vec![0.0; 3 * inputs];
        for place in [inputs, rng.usize(inputs..2 * inputs), 3 * inputs - 1] {
            input[place] = rng.f32() - 0.5;
        }
        let alone = weight.project(&input, &bias);
        input.extend(values(random(rng, [4, inputs])));
        assert_eq!(alone, weight.project(&input, &bias)[..alone.len()]);
    });
}

#[cfg(feature = "browser-tests")]
#[test]
pub fn chromium_gets_the_relaxed_simd_kernel() {
    assert!(matches!(Int8Kernel::best(), Int8Kernel::RelaxedDot(_)));
}

#[test]
pub fn an_int8_product_of_many_rows_is_that_of_each_row_alone() {
    for_each_seed(|rng| {
        let [rows, inputs, outputs] = [rng.usize(35..130), size(rng), size(rng)];
        let weights = Vec::from_iter((0..outputs * inputs).map(|_| rng.i8(..)));
        let weight = PackedInt8::new(&weights, &values(random(rng, [1, outputs])));
        let bias = values(random(rng, [1, outputs]));
        let input = values(random(rng, [rows, inputs]));
        let alone = input
            .chunks(inputs)
            .flat_map(|row| weight.project(row, &bias));
        assert_eq!(weight.project(&input, &bias), Vec::from_iter(alone));
    });
}

/// Asserts that every result in `precision` is near the reference's. It is rounded if the processor
/// has that precision, and otherwise the result in `f32`.
#[track_caller]
fn assert_near_in(precision: ProductPrecision, run: impl Fn(ProductPrecision) -> Vec<Tensor<2>>) {
    let all_values = |precision| Vec::from_iter(run(precision).into_iter().map(values));
    let expected = TierUnderTest::Reference.run(|| all_values(precision));
    let exact = all_values(ProductPrecision::F32);
    let is_rounded = crate::has_precision(&Device::flex(), precision);
    let tolerance = if precision == ProductPrecision::Int8 {
        0.08
    } else {
        0.03
    };
    for (index, found) in all_values(precision).iter().enumerate() {
        let context = format!("result {index} in {precision}");
        assert_close(found, &expected[index], tolerance, &context);
        assert_eq!(*found != exact[index], is_rounded, "{context}");
    }
}

#[test]
pub fn projections_and_the_loss_have_nearly_the_same_gradients_in_bf16_and_int8() {
    for_each_seed(|rng| {
        let [tokens, width, vocabulary] = [(); 3].map(|()| size(rng) + 4);
        let targets = Vec::from_iter((0..tokens).map(|_| rng.u32(..vocabulary as u32)));
        let dims = [
            [tokens, width],
            [width, width],
            [width, width],
            [vocabulary, width],
        ];
        let inputs = dims.map(|dims| random(rng, dims) / (width as f32).sqrt());
        let run = |precision| {
            let leaves = inputs.clone().map(|input| input.autodiff().require_grad());
            let layer = |weight: Tensor<2>| Linear {
                bias: Tensor::zeros([1, weight.dims()[0]], &Device::flex()),
                weight: Weight::with_precision(weight, precision),
            };
            let [x, first, second, output] = leaves.clone();
            let features = layer(second)
                .packed()
                .forward(layer(first).forward(x * 10.0));
            let loss = crate::cross_entropy(features.clone(), &layer(output), &targets, 0.1);
            let gradients = loss.smoothed.backward();
            let mut results = vec![features];
            results.extend(leaves.map(|leaf| leaf.grad(&gradients).unwrap()));
            results
        };
        assert_near_in(ProductPrecision::Bf16, run);
        assert_near_in(ProductPrecision::Int8, run);
    });
}

#[test]
pub fn muon_takes_nearly_the_same_step_in_bf16() {
    for_each_seed(|rng| {
        let dims = [(); 2].map(|()| size(rng) + 30);
        let gradient = random(rng, dims);
        assert_near_in(ProductPrecision::Bf16, |precision| {
            let muon = Muon {
                learning_rate: 0.25,
                weight_decay: 0.0,
                precision,
            };
            let mut weight = gradient.zeros_like();
            let factor = Tensor::ones([1, 1], &Device::flex());
            let mut momentum = gradient.zeros_like();
            let step = muon.plan(&mut weight, &mut momentum, gradient.clone());
            crate::muon(vec![step], &factor);
            vec![weight]
        });
    });
}

#[cfg(feature = "gpu")]
#[test]
pub fn a_gpu_gets_large_products_exactly() {
    use crate::testing::{GPU, block_on};

    if TierUnderTest::gpu().is_none() {
        return;
    }
    assert!(block_on(crate::large_product_agrees(&GPU)).unwrap());
    for precision in [ProductPrecision::F32, ProductPrecision::Bf16] {
        assert!(block_on(crate::large_gradients_agree(&GPU, precision)).unwrap());
    }
}

/// The vocabulary is odd, and so large that the sums over it are sliced.
#[cfg(feature = "gpu")]
#[test]
pub fn a_gpu_s_large_projection_has_nearly_the_same_gradients_in_bf16() {
    let Some(gpu) = TierUnderTest::gpu() else {
        return;
    };
    let rng = &mut Rng::with_seed(1);
    let [tokens, width, outputs] = [255, 127, 4201];
    let inputs = [[tokens, width], [outputs, width], [1, outputs]].map(|dims| random(rng, dims));
    let upstream = random(rng, [tokens, outputs]).autodiff();
    let run = || {
        let leaves = inputs.clone().map(|input| input.autodiff().require_grad());
        let [input, weight, bias] = leaves.clone();
        let weight = Weight::with_precision(weight, ProductPrecision::Bf16);
        let output = Linear { weight, bias }.forward(input);
        let gradients = (output.clone() * upstream.clone()).sum().backward();
        let gradients = leaves.map(|leaf| leaf.grad(&gradients).unwrap());
        Vec::from_iter([output].into_iter().chain(gradients).map(values))
    };
    for (found, expected) in gpu.run(run).iter().zip(TierUnderTest::Reference.run(run)) {
        assert_close(found, &expected, 0.01, "bf16");
    }
}
