//! Makes a model file of the files that a model is published as.

use js_sys::Uint8Array;
use shared::import::{FirefoxFile, FirefoxFiles, GivenLanguages, Importer, SafetensorsWeights};
use shared::model_file::{ModelFile, Precision};

use super::Result;
use crate::protocol::Bytes;

pub fn model_file(origin: &str, files: &[(String, Bytes)]) -> Result<Bytes> {
    let mut names = files.iter().map(|(name, _)| name);
    let model = match names.any(|name| FirefoxFile::named(name) == Some(FirefoxFile::Model)) {
        true => firefox(origin, files)?,
        false => transformers(origin, files)?,
    };
    Ok(Bytes(model.to_bytes()?[..].into()))
}

fn firefox(origin: &str, files: &[(String, Bytes)]) -> Result<ModelFile> {
    let mut read = FirefoxFiles::default();
    for (name, Bytes(content)) in files {
        // Firefox itself runs without the shortlist, which bars ordinary words.
        if FirefoxFile::named(name) != Some(FirefoxFile::Shortlist) {
            read.add(name, &content.to_vec()[..])?;
        }
    }
    Ok(read.import(origin, GivenLanguages::default(), Precision::Int8)?)
}

fn transformers(origin: &str, files: &[(String, Bytes)]) -> Result<ModelFile> {
    let file = |name: &str| {
        let (_, Bytes(content)) = files.iter().find(|file| file.0 == name)?;
        Some(content)
    };
    let importer = Importer::new(origin, &|name| Ok(file(name).map(Uint8Array::to_vec)))?;
    let weights = file("model.safetensors").ok_or(
        "there is no model.safetensors. The command “bleuprint import” reads pytorch_model.bin too",
    )?;
    let weights = SafetensorsWeights::in_parts(weights.length() as usize, |range| {
        let part = weights.subarray(range.start as u32, range.end as u32);
        part.to_vec().into()
    })?;
    Ok(importer.import(&weights, Precision::Int8)?)
}
