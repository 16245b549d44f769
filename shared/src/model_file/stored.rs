//! One parameter as a file holds it.

use std::borrow::Cow;

use burn::tensor::{Device, Tensor, TensorData};
use half::f16;
use safetensors::{Dtype, SafeTensors};

use crate::error::Error;

/// The type of a file's matrices. Vectors are always `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Int8,
    F16,
    F32,
}

impl std::fmt::Display for Precision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Int8 => "int8",
            Self::F16 => "f16",
            Self::F32 => "f32",
        })
    }
}

/// An int8 matrix's scales are the tensor of its name with this added.
pub const SCALE_SUFFIX: &str = ".scale";

#[derive(Clone)]
pub struct Stored {
    /// `[length]` or `[rows, columns]`, none of them 0.
    pub shape: Vec<usize>,
    pub values: Values,
}

#[derive(Clone)]
pub enum Values {
    F32(Vec<f32>),
    F16(Vec<f16>),
    /// A weight is its value times its row's scale.
    Int8 {
        values: Vec<i8>,
        scales: Vec<f32>,
    },
}

/// A tensor as safetensors sees it.
pub struct RawTensor<'a> {
    pub name: String,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Cow<'a, [u8]>,
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}

/// Borrowed where it can be, as a large model's checkpoint is most of a run's memory.
fn float_bytes(values: &[f32]) -> Cow<'_, [u8]> {
    if cfg!(target_endian = "little") {
        bytemuck::cast_slice(values).into()
    } else {
        values.iter().flat_map(|it| it.to_le_bytes()).collect()
    }
}

impl Stored {
    pub fn read(name: &str, file: &SafeTensors) -> Result<Self, Error> {
        let invalid = |reason: &str| Error::InvalidModel(format!("the tensor {name:?} {reason}"));
        let view = file.tensor(name).map_err(|_| invalid("is missing"))?;
        let values = match (view.dtype(), view.shape()) {
            (_, shape) if shape.contains(&0) => return Err(invalid("is empty")),
            (Dtype::F32, [_] | [_, _]) => Values::F32(floats(view.data())),
            (Dtype::F16, [_, _]) => Values::F16(
                view.data()
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(f16::from_le_bytes)
                    .collect(),
            ),
            (Dtype::I8, &[rows, _]) => {
                let scales = file.tensor(&format!("{name}{SCALE_SUFFIX}")).ok();
                let scales = scales
                    .filter(|scales| scales.dtype() == Dtype::F32 && scales.shape() == [rows]);
                let scales = floats(
                    scales
                        .ok_or_else(|| invalid("lacks a scale for each row"))?
                        .data(),
                );
                Values::Int8 {
                    values: bytemuck::cast_slice(view.data()).to_vec(),
                    scales,
                }
            }
            (dtype, shape) => {
                return Err(invalid(&format!(
                    "is {dtype} of shape {shape:?}, which no model uses"
                )));
            }
        };
        let stored = Self {
            shape: view.shape().to_vec(),
            values,
        };
        if stored.is_finite() {
            Ok(stored)
        } else {
            Err(invalid("holds numbers that are not finite"))
        }
    }

    pub fn is_finite(&self) -> bool {
        match &self.values {
            Values::F32(values) | Values::Int8 { scales: values, .. } => {
                values.iter().all(|value| value.is_finite())
            }
            Values::F16(values) => values.iter().all(|value| value.is_finite()),
        }
    }

    pub fn to_raw(&self, name: &str) -> Vec<RawTensor<'_>> {
        let raw = |dtype, bytes| RawTensor {
            name: name.into(),
            dtype,
            shape: self.shape.clone(),
            bytes,
        };
        match &self.values {
            Values::F32(values) => vec![raw(Dtype::F32, float_bytes(values))],
            Values::F16(values) => vec![raw(
                Dtype::F16,
                values
                    .iter()
                    .flat_map(|value| value.to_le_bytes())
                    .collect(),
            )],
            Values::Int8 { values, scales } => vec![
                raw(Dtype::I8, bytemuck::cast_slice(values).into()),
                RawTensor {
                    name: format!("{name}{SCALE_SUFFIX}"),
                    dtype: Dtype::F32,
                    shape: vec![scales.len()],
                    bytes: float_bytes(scales),
                },
            ],
        }
    }

    pub fn precision(&self) -> Precision {
        match self.values {
            Values::F32(_) => Precision::F32,
            Values::F16(_) => Precision::F16,
            Values::Int8 { .. } => Precision::Int8,
        }
    }

    fn dims(&self) -> [usize; 2] {
        match self.shape[..] {
            [rows, columns] => [rows, columns],
            _ => [1, self.shape[0]],
        }
    }

    fn to_floats(&self) -> Vec<f32> {
        match &self.values {
            Values::F32(values) => values.clone(),
            Values::F16(values) => values.iter().map(|value| value.to_f32()).collect(),
            Values::Int8 { values, scales } => {
                let rows = values.chunks_exact(self.dims()[1]).zip(scales);
                rows.flat_map(|(row, scale)| row.iter().map(move |&value| f32::from(value) * scale))
                    .collect()
            }
        }
    }

    pub fn to_tensor(&self, device: &Device) -> Tensor<2> {
        Tensor::from_data(TensorData::new(self.to_floats(), self.dims()), device)
    }

    pub fn convert(&mut self, precision: Precision) {
        if self.shape.len() == 1 || self.precision() == precision {
            return;
        }
        let floats = self.to_floats();
        match precision {
            Precision::F32 => self.values = Values::F32(floats),
            Precision::F16 => {
                self.values = Values::F16(floats.into_iter().map(f16::from_f32).collect())
            }
            Precision::Int8 => {
                let largest = |row: &[f32]| {
                    row.iter()
                        .fold(1e-30, |largest, value| value.abs().max(largest))
                };
                let rows = floats.chunks_exact(self.dims()[1]);
                self.quantise(rows.map(|row| largest(row) / 127.0).collect());
            }
        }
    }

    /// Rounds a matrix to int8, with one of `scales` for each row.
    pub fn quantise(&mut self, scales: Vec<f32>) {
        let floats = self.to_floats();
        let rows = floats.chunks_exact(self.dims()[1]).zip(&scales);
        let values = rows
            .flat_map(|(row, scale)| row.iter().map(move |value| (value / scale).round() as i8));
        self.values = Values::Int8 {
            values: values.collect(),
            scales,
        };
    }
}
