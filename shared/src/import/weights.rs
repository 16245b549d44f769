//! The tensors of a published checkpoint.

use std::borrow::Cow;
use std::ops::Range;

use half::{bf16, f16};
use safetensors::tensor::Metadata;

use crate::error::Error;

/// A tensor of any floating-point type, widened to `f32`.
pub struct Floats {
    pub shape: Vec<usize>,
    /// The values, in row-major order.
    pub values: Vec<f32>,
    /// What each row's integers were multiplied by, if the matrix was published in int8.
    pub scales: Option<Vec<f32>>,
}

impl Floats {
    /// Reads little-endian bytes of the type that safetensors calls `dtype`.
    pub fn decode(dtype: &str, shape: &[usize], bytes: &[u8]) -> Result<Self, Error> {
        let halves = || bytes.as_chunks().0.iter().copied();
        let values = match dtype {
            "F32" => Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)),
            "F16" => halves().map(|two| f16::from_le_bytes(two).into()).collect(),
            "BF16" => halves()
                .map(|two| bf16::from_le_bytes(two).into())
                .collect(),
            _ => {
                return Err(Error::Import(format!(
                    "weights of type {dtype} cannot be read"
                )));
            }
        };
        Ok(Self {
            shape: shape.to_vec(),
            values,
            scales: None,
        })
    }

    pub(super) fn multiply(&mut self, factor: f32) {
        let scales = self.scales.iter_mut().flatten();
        self.values
            .iter_mut()
            .chain(scales)
            .for_each(|it| *it *= factor);
    }
}

impl FromIterator<f32> for Floats {
    /// Makes a tensor of one axis.
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        let values = Vec::from_iter(values);
        Self {
            shape: vec![values.len()],
            values,
            scales: None,
        }
    }
}

/// A checkpoint's tensors, read one at a time.
pub trait Weights {
    fn names(&self) -> Vec<String>;

    /// `None` if there is no tensor of that name.
    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error>;
}

/// A checkpoint in the safetensors format.
pub struct SafetensorsWeights<'a> {
    header: Metadata,
    /// The offset of the first tensor's bytes.
    start: usize,
    read: Box<dyn Fn(Range<usize>) -> Cow<'a, [u8]> + 'a>,
}

impl<'a> SafetensorsWeights<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::in_parts(bytes.len(), |range| bytes[range].into())
    }

    /// Opens a file outside the program's memory, such as a browser's buffer, of which a whole copy
    /// would be too much. `read` is asked only for ranges within `length`.
    pub fn in_parts(
        length: usize,
        read: impl Fn(Range<usize>) -> Cow<'a, [u8]> + 'a,
    ) -> Result<Self, Error> {
        let broken =
            |why: &str| Error::Import(format!("the weights are broken or cut short ({why})"));
        let misstated = || broken("the file is not the length that it states");
        // The file starts with its header's length.
        let start = (read(0..length.min(8)).first_chunk())
            .and_then(|&size| usize::try_from(u64::from_le_bytes(size)).ok())
            .and_then(|size| size.checked_add(8))
            .filter(|&start| start <= length)
            .ok_or_else(misstated)?;
        let header: Metadata =
            serde_json::from_slice(&read(8..start)).map_err(|why| broken(&why.to_string()))?;
        if header.data_len() != length - start {
            return Err(misstated());
        }
        Ok(Self {
            header,
            start,
            read: Box::new(read),
        })
    }
}

impl Weights for SafetensorsWeights<'_> {
    fn names(&self) -> Vec<String> {
        self.header.offset_keys()
    }

    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error> {
        let Some(tensor) = self.header.info(name) else {
            return Ok(None);
        };
        let (from, to) = tensor.data_offsets;
        let bytes = (self.read)(self.start + from..self.start + to);
        Floats::decode(&tensor.dtype.to_string(), &tensor.shape, &bytes).map(Some)
    }
}
