//! Published tensors, and their way into a model file.

use std::borrow::Cow;
use std::ops::Range;

use half::{bf16, f16};
use safetensors::tensor::Metadata;

use crate::error::Error;
use crate::model_file::{ModelFile, Precision};

/// The bias of a token that is never to be written.
pub const NEVER: f32 = -1e4;

pub struct Floats {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Floats {
    /// From little-endian bytes of the type that safetensors calls `dtype`.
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
        })
    }
}

/// A checkpoint's tensors, read one at a time.
pub trait Weights {
    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error>;
}

pub struct SafetensorsWeights<'a> {
    header: Metadata,
    /// Where the tensors begin.
    start: usize,
    read: Box<dyn Fn(Range<usize>) -> Cow<'a, [u8]> + 'a>,
}

impl<'a> SafetensorsWeights<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::in_parts(bytes.len(), |range| bytes[range].into())
    }

    /// For a file outside the program's memory, such as a browser's buffer, of which a whole copy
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
    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error> {
        let Some(tensor) = self.header.info(name) else {
            return Ok(None);
        };
        let (from, to) = tensor.data_offsets;
        let bytes = (self.read)(self.start + from..self.start + to);
        Floats::decode(&tensor.dtype.to_string(), &tensor.shape, &bytes).map(Some)
    }
}

pub struct Converter<'a> {
    pub file: ModelFile,
    /// See `Importer::rows`.
    pub rows: Vec<Option<usize>>,
    pub weights: &'a dyn Weights,
    pub precision: Precision,
}

impl Converter<'_> {
    /// The first of the `names` that the checkpoint has. A tied weight is saved under any of its.
    pub fn read(&self, names: &[&str]) -> Result<Floats, Error> {
        let mut found = names
            .iter()
            .filter_map(|name| self.weights.tensor(name).transpose());
        let missing = || Error::Import(format!("the weights lack {}", names[0]));
        let tensor = found.next().ok_or_else(missing)??;
        let is_filled = tensor.shape.iter().product::<usize>() == tensor.values.len();
        if !(1..=2).contains(&tensor.shape.len()) || tensor.values.is_empty() || !is_filled {
            return Err(misshapen(names[0], &tensor));
        }
        Ok(tensor)
    }

    pub fn write(&mut self, name: &str, Floats { shape, values }: Floats) {
        self.file.insert(name, shape, values, self.precision);
    }

    /// Writes the tensors `theirs`, one below the other and times `factor`, as `ours`. Returns the
    /// number of rows.
    pub fn copy(&mut self, ours: &str, theirs: &[String], factor: f32) -> Result<usize, Error> {
        let mut stack = self.read(&[&theirs[0]])?;
        for name in &theirs[1..] {
            let next = self.read(&[name])?;
            if next.shape[1..] != stack.shape[1..] {
                return Err(misshapen(name, &next));
            }
            stack.shape[0] += next.shape[0];
            stack.values.extend(next.values);
        }
        stack.values.iter_mut().for_each(|value| *value *= factor);
        let rows = stack.shape[0];
        self.write(ours, stack);
        Ok(rows)
    }

    /// Writes the embedding times `factor` and the output's bias, both in the order of our ids.
    pub fn embedding(
        &mut self,
        names: &[&str],
        factor: f32,
        bias: impl Fn(usize) -> f32,
    ) -> Result<(), Error> {
        let table = self.read(names)?;
        let width = table.values.len() / table.shape[0];
        if self.rows.iter().flatten().any(|&row| row >= table.shape[0]) {
            return Err(misshapen(names[0], &table));
        }
        let mut values = vec![0.0; self.rows.len() * width];
        for (ours, row) in values.chunks_exact_mut(width).zip(&self.rows) {
            let theirs = row
                .iter()
                .flat_map(|row| &table.values[row * width..][..width]);
            ours.iter_mut()
                .zip(theirs)
                .for_each(|(ours, theirs)| *ours = theirs * factor);
        }
        drop(table);
        let shape = vec![self.rows.len(), width];
        self.write("embedding.weight", Floats { shape, values });
        let biases = self.rows.iter().map(|row| row.map_or(NEVER, &bias));
        self.write("output.bias", Floats::from_iter(biases));
        Ok(())
    }
}

impl FromIterator<f32> for Floats {
    /// A vector.
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        let values = Vec::from_iter(values);
        Self {
            shape: vec![values.len()],
            values,
        }
    }
}

pub fn misshapen(name: &str, tensor: &Floats) -> Error {
    Error::Import(format!(
        "{name} has the shape {:?}, which does not fit the other files",
        tensor.shape
    ))
}
