//! Importing a published model: from a folder, the Hugging Face Hub or Mozilla's registry.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pytorch_reader::PytorchReader;
use shared::import::{Floats, GivenLanguages, Importer, SafetensorsWeights, Weights};
use shared::model_file::{ModelFile, Precision};
use shared::translator::Error;

use super::firefox::{self, ModelName};
use super::hub::{self, Repository};
use crate::files::ensure_distinct;

/// How to import a model.
pub struct Import<'a> {
    /// The languages, if they are not the ones that its files name.
    pub languages: GivenLanguages,
    pub precision: Precision,
    pub with_shortlist: bool,
    /// The file that the model will be written to, which must be none of those that are read.
    pub out: Option<&'a Path>,
}

impl Default for Import<'_> {
    fn default() -> Self {
        Self {
            languages: GivenLanguages::default(),
            precision: Precision::Int8,
            with_shortlist: false,
            out: None,
        }
    }
}

impl Import<'_> {
    /// `origin` is a folder, a repository's name, or a name such as `firefox:de-en`.
    pub fn run(self, origin: &str) -> Result<ModelFile> {
        let import = || {
            if let Some(selection) = origin.strip_prefix(firefox::PREFIX) {
                return self.firefox(origin, &ModelName::parse(selection)?.folder()?);
            }
            let published = FileLocation::open(origin)?;
            match &published {
                FileLocation::Folder(folder) if firefox::is_in(folder) => {
                    self.firefox(&published.name(), folder)
                }
                _ => self.transformers(&published),
            }
        };
        import().with_context(|| format!("cannot import {origin}"))
    }

    fn ensure_kept(&self, file: &Path) -> Result<()> {
        (self.out).map_or(Ok(()), |out| ensure_distinct(Some(file), out))
    }

    fn firefox(self, name: &str, folder: &Path) -> Result<ModelFile> {
        for path in firefox::paths_in(folder)? {
            self.ensure_kept(&path)?;
        }
        let files = firefox::read_folder(folder, self.with_shortlist)?;
        Ok(files.import(name, self.languages, self.precision)?)
    }

    fn transformers(self, published: &FileLocation) -> Result<ModelFile> {
        let find = |name: &str| -> Result<Option<PathBuf>> {
            let path = published.file(name)?;
            path.iter().try_for_each(|path| self.ensure_kept(path))?;
            Ok(path)
        };
        let read = |name: &str| -> Result<Option<Vec<u8>>> {
            let bytes = find(name)?.map(std::fs::read).transpose();
            bytes.with_context(|| format!("cannot open {name}"))
        };
        let files = |name: &str| read(name).map_err(failure);
        let importer = Importer::with_languages(&published.name(), &files, self.languages.clone())?;
        Ok(if let Some(bytes) = read("model.safetensors")? {
            importer.import(&SafetensorsWeights::new(&bytes)?, self.precision)?
        } else if let Some(path) = find("pytorch_model.bin")? {
            let reader = PytorchReader::new(path).context("pytorch_model.bin")?;
            importer.import(&PytorchWeights(reader), self.precision)?
        } else {
            bail!(
                "there is neither model.safetensors nor pytorch_model.bin. Weights in several files cannot be read"
            );
        })
    }
}

/// Where the files of a model for the `transformers` library are.
enum FileLocation {
    Folder(PathBuf),
    Hub(Box<Repository>),
}

impl FileLocation {
    fn open(origin: &str) -> Result<Self> {
        if Path::new(origin).is_dir() {
            return Ok(Self::Folder(Path::new(origin).canonicalize()?));
        }
        ensure!(
            hub::is_name(origin),
            "it is neither a folder nor a repository's name, such as google-t5/t5-small or firefox:de-en"
        );
        Ok(Self::Hub(Box::new(Repository::open(origin)?)))
    }

    /// What a model's card may call it: never a path.
    fn name(&self) -> String {
        match self {
            Self::Folder(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            Self::Hub(repository) => repository.name().into(),
        }
    }

    /// Where the file is, once it has been downloaded if need be. `None` if there is no such file.
    fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(folder) => Ok(Some(folder.join(name)).filter(|path| path.exists())),
            Self::Hub(repository) => repository.file(name),
        }
    }
}

/// A checkpoint in PyTorch's pickle format, the only one that most OPUS-MT models are published in.
/// The reader runs no code from it.
struct PytorchWeights(PytorchReader);

impl Weights for PytorchWeights {
    fn names(&self) -> Vec<String> {
        self.0.keys()
    }

    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error> {
        let Some(tensor) = self.0.get(name) else {
            return Ok(None);
        };
        let bytes = tensor
            .read()
            .context("pytorch_model.bin")
            .map_err(failure)?;
        // The reader's types have safetensors' names.
        Floats::decode(&format!("{:?}", tensor.dtype()), tensor.shape(), &bytes).map(Some)
    }
}

fn failure(error: anyhow::Error) -> Error {
    Error::Import(format!("{error:#}"))
}
