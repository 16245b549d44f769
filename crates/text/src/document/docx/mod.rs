//! Word's docx: a zip archive whose text lies in several parts of XML. The other parts are copied
//! without being unpacked.

mod direction;
mod part;
mod reader;

use std::io::{Cursor, Read, Write};
use std::ops::Range;

use part::DocxPart;
use zip::result::ZipError;
use zip::{ZipArchive, ZipWriter};

use super::paragraph::{Paragraph, WrittenParagraph};
use super::{Error, MAX_FILE_BYTES, MAX_TEXT_BYTES, ParsedFile, as_text};

/// The parts under `word/` that hold text or name its language, without their numbers.
const PARTS: [&str; 7] = [
    "document",
    "header",
    "footer",
    "footnotes",
    "endnotes",
    "comments",
    "styles",
];
/// What a compound file starts with: the format of Word 97, and of an encrypted docx.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub struct Docx<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// For each member of the archive, its part if it is one of the `PARTS`.
    members: Vec<Option<ZipMember>>,
    paragraphs: Vec<Paragraph>,
}

struct ZipMember {
    part: DocxPart,
    /// The member's share of [`Docx::paragraphs`].
    paragraphs: Range<usize>,
}

impl<'a> Docx<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.starts_with(COMPOUND_FILE) {
            let reason = "this is an old .doc or has a password: save it as a docx without one";
            return Err(Error::Archive(reason.to_owned()));
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| {
            Error::Archive(
                "this is not a complete docx file: it is cut short, or of another kind".into(),
            )
        })?;
        let names = names_within_limits(&archive)?;
        if !names.iter().any(|name| part_kind(name) == Some("document")) {
            let reason = "this archive has no word/document.xml, so it is not a docx file";
            return Err(Error::Archive(reason.to_owned()));
        }
        let mut members = Vec::new();
        let mut paragraphs = Vec::new();
        for (index, name) in names.iter().enumerate() {
            if part_kind(name).is_none() {
                members.push(None);
                continue;
            }
            let first = paragraphs.len();
            let bytes = unpack(&mut archive, index).map_err(damaged)?;
            let part = as_text(&bytes)
                .and_then(|text| reader::read(text, &mut paragraphs))
                .map_err(|error| Error::Archive(format!("{name}, {error}")))?;
            members.push(Some(ZipMember {
                part,
                paragraphs: first..paragraphs.len(),
            }));
        }
        Ok(Self {
            archive,
            members,
            paragraphs,
        })
    }

    /// The archive with each member that has new bytes replaced.
    fn pack(&self, replacements: Vec<Option<Vec<u8>>>) -> Result<Vec<u8>, ZipError> {
        let mut archive = self.archive.clone();
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (index, replacement) in replacements.into_iter().enumerate() {
            let file = archive.by_index_raw(index)?;
            match replacement {
                Some(bytes) => {
                    writer.start_file(file.name()?, file.options())?;
                    writer.write_all(&bytes)?;
                }
                None => writer.raw_copy_file(file)?,
            }
        }
        Ok(writer.finish()?.into_inner())
    }
}

impl ParsedFile for Docx<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error> {
        let mut room = MAX_FILE_BYTES;
        let mut write = |ZipMember { part, paragraphs }: &ZipMember| {
            let translations = &translations[paragraphs.clone()];
            let paragraphs = &self.paragraphs[paragraphs.clone()];
            part.write(paragraphs, translations, language, &mut room)
        };
        let members = self.members.iter();
        let replacements = members.map(|member| member.as_ref().map(&mut write).transpose());
        self.pack(replacements.collect::<Result<_, _>>()?)
            .map_err(damaged)
    }
}

fn damaged(error: ZipError) -> Error {
    Error::Archive(format!("this is not a complete docx file: {error}"))
}

/// Which of the `PARTS` a member's name is.
fn part_kind(name: &str) -> Option<&'static str> {
    let stem = name.strip_prefix("word/")?.strip_suffix(".xml")?;
    let kind = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    PARTS.into_iter().find(|&known| known == kind)
}

/// The names of the members, if the sizes that they declare are within the limits.
fn names_within_limits(archive: &ZipArchive<Cursor<&[u8]>>) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    let mut total = 0_u64;
    let mut text = 0_u64;
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(damaged)?;
        let name = entry.name().map_err(damaged)?.into_owned();
        // Members can overlap, so what is copied can be larger than the file.
        total = total.saturating_add(entry.size().max(entry.compressed_size()));
        if part_kind(&name).is_some() {
            text = text.saturating_add(entry.size());
        }
        names.push(name);
    }
    for (size, what, limit) in [
        (total, "the unpacked archive", MAX_FILE_BYTES),
        (text, "the unpacked text", MAX_TEXT_BYTES),
    ] {
        if size > limit as u64 {
            return Err(Error::TooLarge { what, limit });
        }
    }
    Ok(names)
}

fn unpack(archive: &mut ZipArchive<Cursor<&[u8]>>, index: usize) -> Result<Vec<u8>, ZipError> {
    let file = archive.by_index(index)?;
    let declared = file.size();
    let mut bytes = Vec::new();
    file.take(declared + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > declared {
        return Err(ZipError::InvalidArchive(
            "a part is larger than it declares".into(),
        ));
    }
    Ok(bytes)
}
