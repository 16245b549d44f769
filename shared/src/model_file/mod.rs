//! The model file: one safetensors file that holds the weights and, in its metadata, all that is
//! needed to use them. `docs/model-file.md` specifies it.
//!
//! A file is untrusted. Memory is allocated only for data that the file really holds, and the
//! architecture is checked against that data, never the other way round.

mod coded;
mod header;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::model::{Model, ParameterRole, ParameterSpec, Parameters, WeightLoader};
use crate::shortlist::Shortlist;
pub use header::{Card, CardScore, Compute, Direction, Header};
use ops::{Weight, pool};
pub use stored::Precision;
use stored::{CODING_SUFFIX, RawTensor, SCALE_SUFFIX, Stored, Values};

/// The version that is written. Every earlier one is read too.
pub const FORMAT_VERSION: u64 = 4;
const METADATA_KEY: &str = "bleuprint";
const CHECKSUM: &str = "checksum";
const SHORTLIST: &str = "shortlist";

/// A clone shares the weights.
#[derive(Clone)]
pub struct ModelFile {
    pub header: Header,
    tensors: BTreeMap<String, Arc<Stored>>,
}

impl ModelFile {
    /// Copies the parameters from their device, as `f32`.
    pub async fn new(header: Header, parameters: &Parameters) -> Result<Self, Error> {
        let mut tensors = BTreeMap::new();
        for parameter in &parameters.0 {
            let stored = Stored {
                shape: stored_shape(parameter.role, parameter.values.dims()),
                values: Values::F32(ops::read(parameter.values.clone()).await?),
            };
            tensors.insert(parameter.name.clone(), stored.into());
        }
        Ok(Self { header, tensors })
    }

    pub(crate) fn empty(header: Header) -> Self {
        Self {
            header,
            tensors: BTreeMap::new(),
        }
    }

    /// `values` fills `shape`, which is a vector's or a matrix's. A matrix that was int8 before
    /// has the `scales` of its rows, with which it becomes int8 again without loss.
    pub(crate) fn insert(
        &mut self,
        name: &str,
        shape: Vec<usize>,
        values: Vec<f32>,
        scales: Option<Vec<f32>>,
        precision: Precision,
    ) {
        let values = Values::F32(values);
        let mut stored = Stored { shape, values };
        // Rounding would hide what `to_bytes` must refuse.
        if stored.is_finite() {
            match scales.filter(|_| precision == Precision::Int8 && stored.shape.len() == 2) {
                Some(scales) => stored.quantise(scales, None),
                None => stored.convert(precision),
            }
        }
        self.tensors.insert(name.into(), stored.into());
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }

        // safetensors gives the metadata or the tensors, and parses its header for each.
        let (metadata, file) = pool::join(
            || SafeTensors::read_metadata(bytes),
            || SafeTensors::deserialize(bytes),
        );
        let (_, metadata) = metadata.map_err(explain)?;
        let json = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(METADATA_KEY));
        let json = json.ok_or_else(|| {
            Error::NotAModel("it holds tensors, but no description of a translator".into())
        })?;
        // The version comes first, as a later format may check and describe itself differently.
        let Versioned { format_version } =
            serde_json::from_str(json).map_err(|_| Error::Damaged)?;
        if format_version > FORMAT_VERSION {
            return Err(Error::NewerVersion {
                found: format_version,
                supported: FORMAT_VERSION,
            });
        }

        let file = file.map_err(explain)?;
        let mut views: BTreeMap<&str, TensorView> = file.iter().collect();
        if views
            .remove(CHECKSUM)
            .is_none_or(|stored| stored.data() != checksum(json, &views))
        {
            return Err(Error::Damaged);
        }
        let shortlist = views.remove(SHORTLIST);
        let names = views
            .into_keys()
            .filter(|name| !name.ends_with(SCALE_SUFFIX) && !name.ends_with(CODING_SUFFIX));
        let read = |name: &str| Ok((name.to_owned(), Stored::read(name, &file)?.into()));
        let (header, tensors) = pool::join(
            || read_header(json, shortlist),
            || pool::map(names.collect(), read),
        );
        Ok(Self {
            header: header?,
            tensors: tensors.into_iter().collect::<Result<_, Error>>()?,
        })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        #[derive(Serialize)]
        struct Versioned<'a> {
            format_version: u64,
            #[serde(flatten)]
            header: &'a Header,
        }

        if let Some((name, stored)) = self.tensors.iter().find(|(_, stored)| !stored.is_finite()) {
            return Err(Error::InvalidModel(format!(
                "{name} is not finite as {}",
                stored.precision()
            )));
        }
        let json = serde_json::to_string(&Versioned {
            format_version: FORMAT_VERSION,
            header: &self.header,
        });
        let shortlist = self.header.shortlist.iter().map(|shortlist| {
            let words = shortlist.to_words();
            RawTensor {
                name: SHORTLIST.into(),
                dtype: Dtype::U16,
                shape: vec![words.len()],
                bytes: words.into_iter().flat_map(u16::to_le_bytes).collect(),
            }
        });
        let raws: Vec<RawTensor> = self
            .tensors
            .iter()
            .flat_map(|(name, stored)| stored.to_raw(name))
            .chain(shortlist)
            .collect();
        seal(json.expect("a header serialises"), &raws)
    }

    pub fn is_finite(&self) -> bool {
        self.tensors.values().all(|stored| stored.is_finite())
    }

    pub fn convert(&mut self, precision: Precision) {
        self.tensors
            .values_mut()
            .for_each(|stored| Arc::make_mut(stored).convert(precision));
    }

    pub fn precision(&self) -> Precision {
        let matrix = self.tensors.values().find(|stored| stored.shape.len() == 2);
        matrix.map_or(Precision::F32, |stored| stored.precision())
    }

    pub fn parameter_count(&self) -> usize {
        self.tensors
            .values()
            .map(|stored| stored.shape.iter().product::<usize>())
            .sum()
    }

    /// The parameters that the architecture asks for, as floats to train on. Any other tensor, such
    /// as a checkpoint's optimiser state, is left out.
    pub fn trainable_parameters(&self, device: &Device) -> Result<Parameters, Error> {
        let mut loader = FileLoader {
            tensors: self.tensors.clone(),
            device,
        };
        let sizes = self.header.vocabulary.sizes();
        self.header.architecture.load_parameters(sizes, &mut loader)
    }

    /// Any stored tensor by its name, such as a checkpoint's moments. A vector is `[1, length]`.
    pub fn optimizer_state(&self, name: &str, device: &Device) -> Option<Tensor<2>> {
        Some(self.tensors.get(name)?.to_tensor(device))
    }

    /// The model, ready for inference. The CPU computes in int8 if the file is; a GPU in `f32`.
    pub fn model(&self, device: &Device) -> Result<Box<dyn Model>, Error> {
        let tensors = self.tensors.clone();
        FileLoader { tensors, device }.into_model(&self.header)
    }

    /// The header, and a loader that frees each stored tensor once the model has it.
    pub(crate) fn split(self, device: &Device) -> (Header, FileLoader<'_>) {
        let Self { header, tensors } = self;
        (header, FileLoader { tensors, device })
    }
}

fn read_header(json: &str, shortlist: Option<TensorView>) -> Result<Header, Error> {
    let mut header: Header =
        serde_json::from_str(json).map_err(|error| Error::InvalidModel(error.to_string()))?;
    if let Some(view) = shortlist {
        let (words, _) = view.data().as_chunks();
        let words = Vec::from_iter(words.iter().copied().map(u16::from_le_bytes));
        let shortlist = Shortlist::from_words(&words, header.vocabulary.sizes().source);
        let malformed = || Error::InvalidModel("its shortlist is malformed".into());
        header.shortlist = Some(shortlist.ok_or_else(malformed)?.into());
    }
    header.check()?;
    Ok(header)
}

fn explain(error: SafeTensorError) -> Error {
    Error::NotAModel(match error {
        SafeTensorError::HeaderTooSmall
        | SafeTensorError::InvalidHeaderLength
        | SafeTensorError::MetadataIncompleteBuffer => {
            "it is not the length that it states, so it may have been cut short".into()
        }
        SafeTensorError::HeaderTooLarge => "it is not in the safetensors format".into(),
        other => format!("its safetensors header is broken ({other})"),
    })
}

/// The CRC-32 of the description and of each tensor's name, type, shape and data, in name order.
fn checksum(json: &str, tensors: &BTreeMap<&str, TensorView>) -> [u8; 4] {
    let mut crc = crc32fast::Hasher::new();
    crc.update(json.as_bytes());
    for (name, view) in tensors {
        crc.update(name.as_bytes());
        crc.update(view.dtype().to_string().as_bytes());
        view.shape()
            .iter()
            .for_each(|&size| crc.update(&(size as u64).to_le_bytes()));
        crc.update(view.data());
    }
    crc.finalize().to_le_bytes()
}

/// Adds the checksum and lays out the file.
fn seal(json: String, raws: &[RawTensor]) -> Result<Vec<u8>, Error> {
    let view = |dtype, shape, bytes| {
        TensorView::new(dtype, shape, bytes).expect("the bytes fill the shape")
    };
    let mut views: BTreeMap<&str, TensorView> = raws
        .iter()
        .map(|raw| {
            (
                raw.name.as_str(),
                view(raw.dtype, raw.shape.clone(), &raw.bytes),
            )
        })
        .collect();
    let checksum = checksum(&json, &views);
    views.insert(CHECKSUM, view(Dtype::U32, vec![1], &checksum));
    safetensors::serialize(views, Some([(METADATA_KEY.to_owned(), json)].into()))
        .map_err(|error| Error::InvalidModel(error.to_string()))
}

/// A file holds a vector as `[length]`, where a model has `[1, length]`.
fn stored_shape(role: ParameterRole, [rows, columns]: [usize; 2]) -> Vec<usize> {
    match role {
        ParameterRole::Vector => vec![columns],
        ParameterRole::Embedding | ParameterRole::Hidden => vec![rows, columns],
    }
}

pub(crate) struct FileLoader<'a> {
    /// Those that have not been asked for yet.
    tensors: BTreeMap<String, Arc<Stored>>,
    device: &'a Device,
}

impl FileLoader<'_> {
    pub fn into_model(mut self, header: &Header) -> Result<Box<dyn Model>, Error> {
        (header.architecture).assemble(header.vocabulary.sizes(), &mut self)
    }

    fn take(&mut self, spec: ParameterSpec) -> Result<Arc<Stored>, Error> {
        let name = spec.name;
        let shape = stored_shape(spec.role, spec.dims);
        match self.tensors.remove(name) {
            Some(stored) if stored.shape == shape => Ok(stored),
            Some(stored) => Err(Error::InvalidModel(format!(
                "{name} has shape {:?} where {shape:?} is due",
                stored.shape
            ))),
            None => Err(Error::InvalidModel(format!("{name} is missing"))),
        }
    }
}

impl WeightLoader for FileLoader<'_> {
    fn tensor(&mut self, spec: ParameterSpec) -> Result<Tensor<2>, Error> {
        Ok(self.take(spec)?.to_tensor(self.device))
    }

    fn weight(&mut self, spec: ParameterSpec) -> Result<Weight, Error> {
        let stored = self.take(spec)?;
        Ok(match &stored.values {
            Values::Int8 { values, scales, .. } => Weight::int8(values, scales, self.device),
            _ => Weight::float(stored.to_tensor(self.device)).packed(),
        })
    }
}
