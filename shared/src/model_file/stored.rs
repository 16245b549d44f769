//! One parameter as a file holds it.

use std::borrow::Cow;

use burn::tensor::{Device, Tensor, TensorData};
use half::f16;
use safetensors::{Dtype, SafeTensors};

use super::coded;
use crate::error::Error;

/// The type of a file's matrices. Vectors are always `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Int8 values on a coarser scale, which take about this many bits each in the file.
    Coded {
        bits: u8,
    },
    Int8,
    F16,
    F32,
}

impl std::fmt::Display for Precision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Coded { bits } => write!(f, "int{bits}"),
            Self::Int8 => f.write_str("int8"),
            Self::F16 => f.write_str("f16"),
            Self::F32 => f.write_str("f32"),
        }
    }
}

/// An int8 matrix's scales are the tensor of its name with this added.
pub const SCALE_SUFFIX: &str = ".scale";
/// A coded matrix's columns and bits are the tensor of its name with this added.
pub const CODING_SUFFIX: &str = ".coding";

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
        /// The bits of [`Precision::Coded`], if the file holds the values in that way.
        coded_bits: Option<u8>,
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
        let beside = |suffix: &str, dtype| {
            let found = file.tensor(&format!("{name}{suffix}")).ok()?;
            (found.dtype() == dtype && found.shape().len() == 1).then(|| found.data())
        };
        let scales = beside(SCALE_SUFFIX, Dtype::F32).map(floats);
        let no_scales = || invalid("lacks a scale for each row");
        let mut shape = view.shape().to_vec();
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
            (Dtype::I8, &[rows, _]) => Values::Int8 {
                values: bytemuck::cast_slice(view.data()).to_vec(),
                scales: scales.filter(|it| it.len() == rows).ok_or_else(no_scales)?,
                coded_bits: None,
            },
            (Dtype::U8, [_]) => {
                let scales = scales.filter(|it| !it.is_empty()).ok_or_else(no_scales)?;
                let coding = beside(CODING_SUFFIX, Dtype::U16).map(|bytes| bytes.as_chunks().0);
                let Some(&[columns, [bits @ 1..8, 0]]) = coding else {
                    return Err(invalid("lacks its columns and bits"));
                };
                shape = vec![scales.len(), u16::from_le_bytes(columns).into()];
                let count = shape[0].checked_mul(shape[1]).filter(|&count| count > 0);
                let values = count.and_then(|count| coded::decode(view.data(), count));
                Values::Int8 {
                    values: values.ok_or_else(|| invalid("cannot be decoded"))?,
                    scales,
                    coded_bits: Some(bits),
                }
            }
            (dtype, shape) => {
                return Err(invalid(&format!(
                    "is {dtype} of shape {shape:?}, which no model uses"
                )));
            }
        };
        let stored = Self { shape, values };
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
            Values::Int8 {
                values,
                scales,
                coded_bits,
            } => {
                let vector = |suffix: &str, dtype, length, bytes| RawTensor {
                    name: format!("{name}{suffix}"),
                    dtype,
                    shape: vec![length],
                    bytes,
                };
                let scales = vector(SCALE_SUFFIX, Dtype::F32, scales.len(), float_bytes(scales));
                let Some(bits) = *coded_bits else {
                    return vec![raw(Dtype::I8, bytemuck::cast_slice(values).into()), scales];
                };
                let stream = coded::encode(values);
                let coding = [self.shape[1] as u16, bits.into()].map(u16::to_le_bytes);
                vec![
                    vector("", Dtype::U8, stream.len(), stream.into()),
                    vector(CODING_SUFFIX, Dtype::U16, 2, coding.concat().into()),
                    scales,
                ]
            }
        }
    }

    pub fn precision(&self) -> Precision {
        match self.values {
            Values::F32(_) => Precision::F32,
            Values::F16(_) => Precision::F16,
            Values::Int8 { coded_bits, .. } => {
                coded_bits.map_or(Precision::Int8, |bits| Precision::Coded { bits })
            }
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
            Values::Int8 { values, scales, .. } => {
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
        match (precision, &mut self.values) {
            (Precision::F32, _) => self.values = Values::F32(self.to_floats()),
            (Precision::F16, _) => {
                self.values = Values::F16(self.to_floats().into_iter().map(f16::from_f32).collect())
            }
            (Precision::Int8, Values::Int8 { coded_bits, .. }) => *coded_bits = None,
            (Precision::Int8, _) => self.quantise(self.scales(None), None),
            (Precision::Coded { bits }, _) => self.quantise(self.scales(Some(bits)), Some(bits)),
        }
    }

    /// The finest scale at which each row fits int8, and takes no more than about `coded_bits`.
    fn scales(&self, coded_bits: Option<u8>) -> Vec<f32> {
        let scale = |row: &[f32]| {
            let largest = row.iter().map(|it| it.abs()).fold(1e-30, f32::max);
            let coded = coded_bits.map_or(0.0, |bits| coded::step(row, bits));
            coded.max(largest / 127.0)
        };
        let floats = self.to_floats();
        floats.chunks_exact(self.dims()[1]).map(scale).collect()
    }

    /// Rounds a matrix to int8, with one of `scales` for each row.
    pub fn quantise(&mut self, scales: Vec<f32>, coded_bits: Option<u8>) {
        let floats = self.to_floats();
        let rows = floats.chunks_exact(self.dims()[1]).zip(&scales);
        let values = rows
            .flat_map(|(row, scale)| row.iter().map(move |value| (value / scale).round() as i8));
        self.values = Values::Int8 {
            values: values.collect(),
            scales,
            coded_bits,
        };
    }
}
