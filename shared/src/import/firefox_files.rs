//! The files that one of Firefox's models is published as, told apart by their names.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use serde::Deserialize;

use super::{GivenLanguages, parse_json};
use crate::error::Error;
use text::Direction;

/// The most that one file may hold. Mozilla's largest have about a tenth of it.
const MAX_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum FirefoxFile {
    Model,
    Shortlist,
    /// A vocabulary that both languages share.
    Vocabulary,
    SourceVocabulary,
    TargetVocabulary,
    Metadata,
}

impl FirefoxFile {
    const ALL: [Self; 6] = [
        Self::Model,
        Self::Shortlist,
        Self::Vocabulary,
        Self::SourceVocabulary,
        Self::TargetVocabulary,
        Self::Metadata,
    ];

    /// The start and the end of its name.
    fn pattern(self) -> [&'static str; 2] {
        match self {
            Self::Model => ["model.", ".bin"],
            Self::Shortlist => ["lex.", ".bin"],
            Self::Vocabulary => ["vocab.", ".spm"],
            Self::SourceVocabulary => ["srcvocab.", ".spm"],
            Self::TargetVocabulary => ["trgvocab.", ".spm"],
            Self::Metadata => ["metadata.", ".json"],
        }
    }

    /// What a file of this name is, gzipped or not.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(".gz");
        Self::ALL.into_iter().find(|file| {
            let [start, end] = file.pattern();
            name.starts_with(start) && name.ends_with(end)
        })
    }

    /// The content of a file, which is unpacked if it is gzipped.
    pub fn unpack(name: &str, file: impl Read) -> Result<Vec<u8>, Error> {
        let failed = |why: String| Error::Import(format!("{name} cannot be read: {why}"));
        let read = |file: &mut dyn Read| {
            let mut bytes = Vec::new();
            match file.take(MAX_BYTES + 1).read_to_end(&mut bytes) {
                Ok(length) if length as u64 <= MAX_BYTES => Ok(bytes),
                Ok(_) => Err(failed(format!("it has more than {} MiB", MAX_BYTES >> 20))),
                Err(error) => Err(failed(error.to_string())),
            }
        };
        match read(&mut { file })? {
            bytes if bytes.starts_with(&[0x1f, 0x8b]) => read(&mut MultiGzDecoder::new(&bytes[..])),
            bytes => Ok(bytes),
        }
    }
}

pub struct NamedFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct FirefoxFiles(Vec<(FirefoxFile, NamedFile)>);

impl FirefoxFiles {
    /// Reads a file, unless its name is none of a model's.
    pub fn add(&mut self, name: &str, content: impl Read) -> Result<(), Error> {
        let Some(kind) = FirefoxFile::named(name) else {
            return Ok(());
        };
        // `gunzip -k` leaves a file beside its archive.
        match self.get(kind).map(|other| &other.name) {
            Some(other) if other.trim_end_matches(".gz") == name.trim_end_matches(".gz") => {}
            Some(other) => {
                return Err(Error::Import(format!(
                    "there are both {other} and {name}: give the files of one model only"
                )));
            }
            None => {
                let bytes = FirefoxFile::unpack(name, content)?;
                let name = name.into();
                self.0.push((kind, NamedFile { name, bytes }));
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, wanted: FirefoxFile) -> Option<&NamedFile> {
        let (_, file) = self.0.iter().find(|(kind, _)| *kind == wanted)?;
        Some(file)
    }

    pub(super) fn require(&self, wanted: FirefoxFile) -> Result<&NamedFile, Error> {
        let [start, end] = wanted.pattern();
        let missing = || Error::Import(format!("there is no file {start}*{end}"));
        self.get(wanted).ok_or_else(missing)
    }

    /// The source's and the target's.
    pub(super) fn vocabularies(&self) -> Result<[&NamedFile; 2], Error> {
        let sides = [FirefoxFile::SourceVocabulary, FirefoxFile::TargetVocabulary];
        let [source, target] = match sides.iter().any(|&side| self.get(side).is_some()) {
            true => sides,
            false => [FirefoxFile::Vocabulary; 2],
        };
        Ok([self.require(source)?, self.require(target)?])
    }

    /// The source and the target language: as `given`, as the metadata states them, or as the
    /// model's name has them. In `model.enfr.bin` and every other such name, one is English.
    pub(super) fn languages(&self, given: GivenLanguages) -> Result<[String; 2], Error> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            source_language: Option<String>,
            target_language: Option<String>,
        }

        let stated: Metadata = match self.get(FirefoxFile::Metadata) {
            Some(file) => parse_json(&file.name, &file.bytes)?,
            None => Metadata::default(),
        };
        let name = &self.require(FirefoxFile::Model)?.name;
        let pair = name.split('.').nth(1).unwrap_or_default();
        let named = match (pair.strip_prefix("en"), pair.strip_suffix("en")) {
            (Some(to), _) => ["en", to],
            (_, Some(from)) => [from, "en"],
            _ => [""; 2],
        };
        let [from, to] = named.map(|code| Direction::is_language_code(code).then(|| code.into()));
        let from = given.from.or(stated.source_language).or(from);
        let to = given.to.or(stated.target_language).or(to);
        let unnamed = || {
            Error::Import(format!(
                "neither a metadata.json nor the name {name} tells the languages: give the source's and the target's code"
            ))
        };
        // The registry writes `zh_hant` for what browsers call `zh-hant`.
        let codes = [from.ok_or_else(unnamed)?, to.ok_or_else(unnamed)?];
        Ok(codes.map(|code| code.replace('_', "-")))
    }
}
