//! Which format a file is in, from its first bytes and its name. A format that is known and not read
//! is refused by its name, so that it is never taken for plain text.

use std::fmt;

use anyhow::{Result, bail};
use quick_xml::events::Event;
use shared::metrics::test_set;

use super::CorpusFile;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// Plain lines, or a table of them.
    Text,
    Json,
    Workbook,
    Tmx,
    Xliff,
    Po,
    TestSet(test_set::Format),
}

const UNPACK: &str = "unpack it, and name the files inside";
const DECOMPRESS: &str = "unpack it first, as only gzip is read directly";
const EXPORT: &str = "export its pairs as TSV, CSV or JSON Lines";
const FROM_TOOL: &str = "export its pairs as TMX, XLIFF or CSV with the tool that wrote it";
const ALIGN: &str = "a corpus needs its sentences paired, so align it with its translation first";
const SUBTITLES: &str = "the cues of two languages seldom match, so align their sentences first";

/// A format that is not read.
struct Foreign {
    /// As in "the file is …".
    name: &'static str,
    /// The bytes that it may start with.
    signatures: &'static [&'static [u8]],
    /// Its extensions, with spaces between them.
    extensions: &'static str,
    /// The names of its XML root, likewise.
    roots: &'static str,
    remedy: &'static str,
}

const fn binary(
    name: &'static str,
    signatures: &'static [&'static [u8]],
    extensions: &'static str,
    remedy: &'static str,
) -> Foreign {
    Foreign {
        name,
        signatures,
        extensions,
        roots: "",
        remedy,
    }
}

const fn text(
    name: &'static str,
    roots: &'static str,
    extensions: &'static str,
    remedy: &'static str,
) -> Foreign {
    Foreign {
        name,
        signatures: &[],
        extensions,
        roots,
        remedy,
    }
}

/// The first that fits is the one that is named, so those that are zip archives precede zip.
#[rustfmt::skip]
const FOREIGN: [Foreign; 34] = [
    binary("a Word or OpenDocument text", &[b"{\\rtf"], "docx odt rtf", "copy its table into a spreadsheet, or align it with its translation"),
    binary("a Numbers workbook", &[], "numbers", "export it as xlsx or CSV"),
    binary("an Anki package", &[], "apkg colpkg", "export its notes as plain text"),
    binary("a package of a translation tool", &[], "sdlppx sdlrpx mqxlz xlz", FROM_TOOL),
    binary("an EPUB book", &[], "epub", ALIGN),
    binary("a zip archive", &[b"PK\x03\x04"], "zip", UNPACK),
    binary("a tar archive", &[], "tar tgz", UNPACK),
    binary("a 7-Zip archive", &[b"7z\xbc\xaf\x27\x1c"], "7z", UNPACK),
    binary("a RAR archive", &[b"Rar!\x1a\x07"], "rar", UNPACK),
    binary("compressed with gzip", &[b"\x1f\x8b"], "", "unpack it, or let its name end in .gz"),
    binary("compressed with bzip2", &[b"BZh91AY&SY"], "bz2", DECOMPRESS),
    binary("compressed with xz", &[b"\xfd7zXZ\0"], "xz lzma", DECOMPRESS),
    binary("compressed with Zstandard", &[b"\x28\xb5\x2f\xfd"], "zst zstd", DECOMPRESS),
    binary("compressed with LZ4", &[b"\x04\x22\x4d\x18"], "lz4", DECOMPRESS),
    binary("a Parquet file", &[b"PAR1\x15"], "parquet", EXPORT),
    binary("an Arrow file", &[b"ARROW1\0", b"\xff\xff\xff\xff"], "arrow feather", EXPORT),
    binary("an Avro file", &[b"Obj\x01"], "avro", EXPORT),
    binary("a Python pickle", &[b"\x80\x02", b"\x80\x03", b"\x80\x04\x95", b"\x80\x05\x95"], "pkl pickle", EXPORT),
    binary("a NumPy or HDF5 file", &[b"\x93NUMPY", b"\x89HDF"], "npy h5 hdf5", EXPORT),
    binary("a TFRecord file", &[], "tfrecord tfrecords", EXPORT),
    binary("an SQLite database, such as a Trados memory", &[b"SQLite format 3\0"], "sdltm sqlite", FROM_TOOL),
    binary("a compiled gettext catalogue (MO)", &[b"\xde\x12\x04\x95", b"\x95\x04\x12\xde"], "gmo", "give the PO file, which msgunfmt makes of it"),
    binary("a PDF document", &[b"%PDF-"], "pdf", ALIGN),
    binary("an old Microsoft Office document", &[b"\xd0\xcf\x11\xe0"], "", EXPORT),
    binary("a pointer of Git LFS", &[b"version https://git-lfs"], "", "fetch the file itself with git lfs pull"),
    text("a subtitle file", "tt", "vtt ass ssa sbv ttml", SUBTITLES),
    text("an HTML page", "html", "html htm xhtml", ALIGN),
    text("a TBX termbase", "martif tbx", "tbx", FROM_TOOL),
    text("a text export of Trados Workbench", "tru rtf", "", FROM_TOOL),
    text("a treebank in CoNLL", "", "conll conllu", "put each sentence on a line"),
    text("a Qt Linguist file", "ts", "", "convert it to PO or XLIFF with lconvert"),
    text("an XCES alignment, which holds no text", "cesalign", "", "download the corpus as Moses text or TMX"),
    text("an XML spreadsheet", "workbook", "fods", "save it as xlsx or CSV"),
    text("a file of an application's strings", "resources plist", "resx strings properties arb yaml yml", FROM_TOOL),
];

impl Format {
    pub fn of(file: &CorpusFile) -> Result<Self> {
        let name = file.name();
        let extension = file.extension();
        let is_called = |extensions: &str| is_among(&extension, extensions);
        let bytes = file.first_bytes()?;
        // Some programs export HTML or plain text under a workbook's name.
        let is_container =
            bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0");
        if is_container && is_called("xlsx xlsm xlsb xls ods") {
            return Ok(Self::Workbook);
        }
        let refuse = |fits: &dyn Fn(&Foreign) -> bool| match FOREIGN.iter().find(|it| fits(it)) {
            Some(Foreign {
                name: format,
                remedy,
                ..
            }) => bail!("{name} is {format}: {remedy}"),
            None => Ok(()),
        };
        // `corpus.arb` is Arabic unless it starts as JSON.
        let is_language = extension == "arb" && !bytes.starts_with(b"{");
        let is_tar = bytes.get(257..262) == Some(b"ustar") && bytes.contains(&0);
        refuse(&|format| {
            (is_called(format.extensions) && !is_language)
                || (is_tar && is_among("tar", format.extensions))
                || format
                    .signatures
                    .iter()
                    .any(|start| bytes.starts_with(start))
        })?;

        let start = file.start()?;
        if has_cues(&start) {
            bail!("{name} is a subtitle file (SRT or WebVTT): {SUBTITLES}");
        }
        let root = xml_root(&start).unwrap_or_default().to_lowercase();
        let is_declared = start.starts_with("<?xml") || start.starts_with("<!DOCTYPE");
        refuse(&|format| (is_declared || root.len() > 2) && is_among(&root, format.roots))?;
        Ok(match test_set::Format::detect(&name, &start) {
            Some(format) => Self::TestSet(format),
            None if root == "xliff" => Self::Xliff,
            None if root == "tmx" || is_called("tmx") => Self::Tmx,
            None if is_declared || (is_called("xml") && !root.is_empty()) => bail!(
                "{name} is XML with the root <{root}>, which is not TMX, XLIFF or a test set of WMT or IWSLT: {EXPORT}"
            ),
            None if is_called("po pot") || is_po(&start) => Self::Po,
            None if is_called("json jsonl ndjson") || is_json(&start) => Self::Json,
            None => Self::Text,
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "a table",
            Self::Json => "JSON",
            Self::Workbook => "a workbook",
            Self::Tmx => "TMX",
            Self::Xliff => "XLIFF",
            Self::Po => "PO",
            Self::TestSet(format) => return format.fmt(f),
        })
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// The name of the first element, if nothing but a prologue precedes it.
fn xml_root(start: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(start);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                return Some(tag.local_name().into_inner().into());
            }
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof | Event::End(_) => return None,
            _ => {}
        }
    }
}

/// Whether it starts with WebVTT's signature, or has a cue's times among its first lines.
fn has_cues(start: &str) -> bool {
    let is_time = |text: &str| {
        text.contains(':')
            && text
                .trim()
                .chars()
                .all(|it| it.is_ascii_digit() || ":,.".contains(it))
    };
    let is_cue = |line: &str| {
        (line.split_once(" --> "))
            .is_some_and(|(from, rest)| is_time(from) && !rest.contains(['\t', ';', '"']))
    };
    start.starts_with("WEBVTT") || start.lines().take(3).any(is_cue)
}

fn is_po(start: &str) -> bool {
    let mut lines = start
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    lines
        .next()
        .is_some_and(|line| line.starts_with("msgid \"") || line.starts_with("msgctxt \""))
}

/// Whether it opens an object with a key, or an array of objects, arrays or several strings.
fn is_json(start: &str) -> bool {
    let opening = String::from_iter(start.chars().filter(|it| !it.is_whitespace()).take(3));
    let first_line = start.lines().next().unwrap_or_default();
    ["{\"", "[{\"", "[[\""]
        .iter()
        .any(|it| opening.starts_with(it))
        || serde_json::from_str::<Vec<String>>(first_line).is_ok_and(|row| row.len() > 1)
}
