//! Copying published tensors into a model file, under our names and in our layout.

use std::collections::BTreeSet;

use super::weights::{Floats, Weights};
use crate::error::Error;
use crate::model_file::{ModelFile, Precision};

/// The output bias of a token that is never to be written.
pub const MASKED_BIAS: f32 = -1e4;

pub struct Converter<'a> {
    file: ModelFile,
    /// For each of our token ids, its row in the published embedding.
    embedding_rows: Vec<Option<usize>>,
    weights: &'a dyn Weights,
    precision: Precision,
    /// The names of the tensors that have been neither read nor skipped.
    unused: BTreeSet<String>,
}

impl<'a> Converter<'a> {
    pub fn new(
        file: ModelFile,
        embedding_rows: Vec<Option<usize>>,
        weights: &'a dyn Weights,
        precision: Precision,
    ) -> Self {
        Self {
            file,
            embedding_rows,
            weights,
            precision,
            unused: weights.names().into_iter().collect(),
        }
    }

    /// Refuses to leave a tensor out, since a model that lacks a part runs and writes nonsense.
    pub fn finish(self) -> Result<ModelFile, Error> {
        let Some(first) = self.unused.first() else {
            return Ok(self.file);
        };
        Err(Error::Import(format!(
            "the model's configuration does not describe these weights: it has no place for {} of their tensors, such as {first:?}",
            self.unused.len()
        )))
    }

    pub fn embedding_rows(&self) -> &[Option<usize>] {
        &self.embedding_rows
    }

    /// Declares that the model rightly does without this tensor, if the checkpoint has it.
    pub fn skip(&mut self, name: &str) {
        self.unused.remove(name);
    }

    pub fn read(&mut self, name: &str) -> Result<Floats, Error> {
        self.read_tied(&[name])
    }

    /// Reads a tied weight, which a checkpoint may have under any or all of its `names`.
    fn read_tied(&mut self, names: &[&str]) -> Result<Floats, Error> {
        names.iter().for_each(|name| self.skip(name));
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

    pub fn write(
        &mut self,
        name: &str,
        Floats {
            shape,
            values,
            scales,
        }: Floats,
    ) {
        self.file
            .insert(name, shape, values, scales, self.precision);
    }

    /// Concatenates the tensors `theirs` along their first axis, multiplies them by `factor`, and
    /// writes the result as `ours`. Returns its number of rows.
    pub fn copy(&mut self, ours: &str, theirs: &[String], factor: f32) -> Result<usize, Error> {
        let mut joined = self.read(&theirs[0])?;
        for name in &theirs[1..] {
            let next = self.read(name)?;
            if next.shape[1..] != joined.shape[1..] {
                return Err(misshapen(name, &next));
            }
            joined.shape[0] += next.shape[0];
            joined.values.extend(next.values);
            joined.scales = joined.scales.zip(next.scales).map(|(a, b)| [a, b].concat());
        }
        joined.multiply(factor);
        let rows = joined.shape[0];
        self.write(ours, joined);
        Ok(rows)
    }

    /// Writes the tied embedding times `factor`, and the output bias that `bias` gives for each
    /// published row. Both are put in the order of our ids, and an id with no row is masked.
    pub fn embedding(
        &mut self,
        names: &[&str],
        factor: f32,
        bias: impl Fn(usize) -> f32,
    ) -> Result<(), Error> {
        let rows = self.embedding_rows.clone();
        self.table("embedding.weight", names, &rows, factor)?;
        let biases = Floats::from_iter(rows.iter().map(|row| row.map_or(MASKED_BIAS, &bias)));
        self.write("output.bias", biases);
        Ok(())
    }

    /// Writes these `rows` of a published embedding times `factor`, with zeros where there is no row.
    pub fn table(
        &mut self,
        ours: &str,
        theirs: &[&str],
        rows: &[Option<usize>],
        factor: f32,
    ) -> Result<(), Error> {
        let table = self.read_tied(theirs)?;
        let width = table.values.len() / table.shape[0];
        if rows.iter().flatten().any(|&row| row >= table.shape[0]) {
            return Err(misshapen(theirs[0], &table));
        }
        let mut values = Vec::with_capacity(rows.len() * width);
        for row in rows {
            match row {
                Some(row) => values.extend_from_slice(&table.values[row * width..][..width]),
                None => values.resize(values.len() + width, 0.0),
            }
        }
        drop(table.values);
        let scales_of_rows =
            |scales: Vec<f32>| rows.iter().map(|row| scales[row.unwrap_or(0)]).collect();
        let mut chosen = Floats {
            shape: vec![rows.len(), width],
            values,
            scales: table.scales.map(scales_of_rows),
        };
        chosen.multiply(factor);
        self.write(ours, chosen);
        Ok(())
    }
}

pub fn misshapen(name: &str, tensor: &Floats) -> Error {
    Error::Import(format!(
        "{name} has the shape {:?}, which does not fit the other files",
        tensor.shape
    ))
}
