//! Turns a model in the layout of Hugging Face's `transformers` into a model file.
//!
//! What our Transformer lacks is folded into the weights where it can be, and the rows of the
//! embedding are put in the order of our ids. The files are untrusted, as a model file is.

mod marian;
mod sentencepiece;
mod t5;
mod weights;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::model::{Architecture, TransformerConfig};
use crate::model_file::{Card, Direction, Header, ModelFile, Precision};
use crate::text::Vocabulary;
use weights::Converter;
pub use weights::{Floats, SafetensorsWeights, Weights};

/// Gives one of the published files by name, or `None` if there is no such file.
pub type Files<'a> = dyn Fn(&str) -> Result<Option<Vec<u8>>, Error> + 'a;

/// A published model that we can run, before its weights are read.
pub struct Importer {
    header: Header,
    /// For each of our ids, its row in the published embedding. One with none is never written.
    rows: Vec<Option<usize>>,
    convert: fn(&mut Converter, &TransformerConfig) -> Result<(), Error>,
}

impl Importer {
    /// Reads the small files, so that a model is refused before its weights are downloaded.
    pub fn new(origin: &str, files: &Files) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Kind {
            model_type: String,
        }

        let Kind { model_type } = read_json(files, "config.json")?;
        let mut importer = match model_type.as_str() {
            "t5" => t5::describe(files)?,
            "marian" => marian::describe(files)?,
            other => return Err(unsupported(&format!("the architecture {other:?}"))),
        };
        let readme = files("README.md")?.unwrap_or_default();
        let licence = licence(&String::from_utf8_lossy(&readme));
        importer.header.card = Card {
            origin: origin.into(),
            terms: licence.unwrap_or_else(|| "Not stated: see its origin".into()),
            ..Card::default()
        };
        importer.header.check()?;
        Ok(importer)
    }

    pub fn import(self, weights: &dyn Weights, precision: Precision) -> Result<ModelFile, Error> {
        let Architecture::Transformer(config) = self.header.architecture.clone() else {
            unreachable!("only Transformers are imported");
        };
        let mut converter = Converter {
            file: ModelFile::empty(self.header),
            rows: self.rows,
            weights,
            precision,
        };
        (self.convert)(&mut converter, &config)?;
        Ok(converter.file)
    }
}

fn header(
    config: TransformerConfig,
    vocabulary: Vocabulary,
    directions: Vec<Direction>,
) -> Result<Header, Error> {
    config.check()?;
    Ok(Header::imported(
        Architecture::Transformer(config),
        vocabulary,
        directions,
    ))
}

fn unsupported(what: &str) -> Error {
    Error::Import(format!(
        "{what} is not supported: Bleuprint imports the original T5, and Marian"
    ))
}

fn read(files: &Files, name: &str) -> Result<Vec<u8>, Error> {
    files(name)?.ok_or_else(|| Error::Import(format!("there is no {name}")))
}

fn read_json<T: DeserializeOwned>(files: &Files, name: &str) -> Result<T, Error> {
    let bytes = read(files, name)?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(json).map_err(|error| Error::Import(format!("{name}: {error}")))
}

/// The field `license` in the block between `---` lines that starts a model card.
fn licence(readme: &str) -> Option<String> {
    let (block, _) = readme
        .trim_start_matches('\u{feff}')
        .strip_prefix("---")?
        .split_once("\n---")?;
    let name = block
        .lines()
        .find_map(|line| line.strip_prefix("license:"))?;
    Some(name.trim().trim_matches(['"', '\'']).to_owned()).filter(|name| !name.is_empty())
}
