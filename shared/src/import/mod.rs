//! Turns a published model into a model file: one in the layout of Hugging Face's `transformers`
//! through [`Importer`], or one of Firefox's through [`FirefoxFiles`].
//!
//! What our Transformer lacks is folded into the weights where it can be, and the rows of the
//! embedding are put in the order of our ids. The files are untrusted, as a model file is.

mod converter;
mod firefox;
mod firefox_files;
mod marian;
mod marian_binary;
mod sentencepiece;
mod t5;
mod weights;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::model::{Architecture, TransformerConfig};
use crate::model_file::{Card, Direction, Header, ModelFile, Precision};
use converter::Converter;
pub use firefox_files::{FirefoxFile, FirefoxFiles};
use text::Vocabulary;
pub use weights::{Floats, SafetensorsWeights, Weights};

/// Gives one of the published files by name, or `None` if there is no such file.
pub type PublishedFiles<'a> = dyn Fn(&str) -> Result<Option<Vec<u8>>, Error> + 'a;

/// The codes of a model's languages, for one whose files do not name them.
#[derive(Clone, Default)]
pub struct GivenLanguages {
    pub from: Option<String>,
    pub to: Option<String>,
}

/// A published model that we can run, before its weights are read.
pub struct Importer {
    header: Header,
    /// For each of our token ids, its row in the published embedding. A token with no row is never
    /// written.
    embedding_rows: Vec<Option<usize>>,
    convert: fn(&mut Converter, &TransformerConfig) -> Result<(), Error>,
}

impl Importer {
    /// Reads the small files, so that a model is refused before its weights are downloaded.
    pub fn new(origin: &str, files: &PublishedFiles) -> Result<Self, Error> {
        Self::with_languages(origin, files, GivenLanguages::default())
    }

    /// Like [`new`](Self::new), with `languages` in place of those that the files name.
    pub fn with_languages(
        origin: &str,
        files: &PublishedFiles,
        languages: GivenLanguages,
    ) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Config {
            model_type: String,
        }

        let Config { model_type } = read_json(files, "config.json")?;
        let mut importer = match model_type.as_str() {
            "t5" if languages.from.is_some() || languages.to.is_some() => {
                return Err(Error::Import(
                    "a T5 takes its languages from the tasks in config.json, so none can be given"
                        .into(),
                ));
            }
            "t5" => t5::importer(files)?,
            "marian" => marian::importer(files, languages)?,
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
        let file = ModelFile::empty(self.header);
        let mut converter = Converter::new(file, self.embedding_rows, weights, precision);
        (self.convert)(&mut converter, &config)?;
        converter.finish()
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
        "{what} is not supported: Bleuprint imports the original T5, Marian as `transformers` has it, and Firefox's models"
    ))
}

fn read(files: &PublishedFiles, name: &str) -> Result<Vec<u8>, Error> {
    files(name)?.ok_or_else(|| Error::Import(format!("there is no {name}")))
}

fn read_json<T: DeserializeOwned>(files: &PublishedFiles, name: &str) -> Result<T, Error> {
    parse_json(name, &read(files, name)?)
}

fn parse_json<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, Error> {
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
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
