//! A check of the shaders that a GPU keeps for large products, which a few sentences never reach.
//!
//! The factors are small whole numbers. Their products are exact in every precision and in every
//! order, so a sound device gives just what the CPU does.

use burn::tensor::{Device, Tensor, TensorData};

use crate::{Linear, ReadError, Weight, read};

pub const TOKENS: usize = 2056;
pub const INPUTS: usize = 72;
pub const OUTPUTS: usize = 1020;

/// Whether `device` projects rightly by a float weight and by an int8 one.
pub async fn large_product_agrees(device: &Device) -> Result<bool, ReadError> {
    let project = |weight, device| {
        let bias = matrix([1, OUTPUTS], device);
        read(Linear { weight, bias }.forward(matrix([TOKENS, INPUTS], device)))
    };
    let float = |device| Weight::float(matrix([OUTPUTS, INPUTS], device));
    let int8 = Weight::int8(&values(OUTPUTS * INPUTS), &[1.0; OUTPUTS], device);
    let cpu = &Device::flex();
    let expected = project(float(cpu), cpu).await?;
    Ok(project(float(device), device).await? == expected
        && project(int8, device).await? == expected)
}

/// Whether `device` gets a projection in this precision right, and its gradients.
#[cfg(feature = "train")]
pub async fn large_gradients_agree(
    device: &Device,
    precision: crate::ProductPrecision,
) -> Result<bool, ReadError> {
    let results = |device, precision| {
        let leaves = [[TOKENS, INPUTS], [OUTPUTS, INPUTS], [1, OUTPUTS]]
            .map(|dims| matrix(dims, device).autodiff().require_grad());
        let [input, weight, bias] = leaves.clone();
        let weight = Weight::with_precision(weight, precision);
        let output = Linear { weight, bias }.forward(input);
        let upstream = matrix([TOKENS, OUTPUTS], device).autodiff();
        let gradients = (output.clone() * upstream).backward();
        let gradients = leaves.map(|leaf| leaf.grad(&gradients).expect("it is tracked"));
        [output].into_iter().chain(gradients)
    };
    let cpu = &Device::flex();
    let expected = results(cpu, crate::ProductPrecision::F32);
    for (expected, found) in expected.zip(results(device, precision)) {
        if read(expected).await? != read(found).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Numbers from -4 to 3, in no pattern.
fn values(count: usize) -> Vec<i8> {
    let key = crate::random::Key::new(count as u64);
    Vec::from_iter((0..count).map(|index| (8.0 * key.child(index as u64).uniform()) as i8 - 4))
}

fn matrix(dims: [usize; 2], device: &Device) -> Tensor<2> {
    let values = Vec::from_iter(values(dims[0] * dims[1]).into_iter().map(f32::from));
    Tensor::from_data(TensorData::new(values, dims), device)
}
