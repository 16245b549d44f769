//! Formats that are known by name and are no plain text, so that none is ever taken for it.

/// A format, and what it is recognised by.
pub struct FileKind {
    /// The format's name, as it follows "the file is".
    pub name: &'static str,
    pub family: Family,
    pub is_binary: bool,
    /// The bytes that it may start with.
    signatures: &'static [&'static [u8]],
    /// The format's extensions, with spaces between them.
    extensions: &'static str,
    /// The names of its XML root, likewise.
    roots: &'static str,
}

/// What a format holds, which decides what a user can do about it.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// Something else, which this advice gets at.
    Wrapper(&'static str),
    Prose,
    Subtitles,
    /// A program's strings, or a translation tool's own file.
    Strings,
    /// Records in a form that no corpus is read from.
    Data,
    /// Records in a form that a corpus is read from.
    Corpus,
    /// No language at all.
    Other,
}

use Family::{Corpus, Data, Other, Prose, Strings, Subtitles, Wrapper};

const UNPACK: Family = Wrapper("unpack it, and name the files inside");
const DECOMPRESS: Family = Wrapper("unpack it first, as only gzip is read directly");

const fn binary(
    name: &'static str,
    signatures: &'static [&'static [u8]],
    extensions: &'static str,
    family: Family,
) -> FileKind {
    FileKind {
        name,
        family,
        is_binary: true,
        signatures,
        extensions,
        roots: "",
    }
}

const fn text(
    name: &'static str,
    roots: &'static str,
    extensions: &'static str,
    family: Family,
) -> FileKind {
    FileKind {
        is_binary: false,
        roots,
        ..binary(name, &[], extensions, family)
    }
}

/// The first that fits is the one that is named, so those that are zip archives precede zip. No
/// extension here is also the two-letter code of a language, as `.pl` and `.ts` are.
#[rustfmt::skip]
static KINDS: &[FileKind] = &[
    binary("a Word or OpenDocument text", &[b"{\\rtf"], "doc docx odt rtf pages", Prose),
    binary("a presentation", &[], "ppt pptx odp", Prose),
    binary("a workbook", &[], "xlsx xlsm xlsb xls ods", Corpus),
    binary("a Numbers workbook", &[], "numbers", Wrapper("export it as xlsx or CSV")),
    binary("an Anki package", &[], "apkg colpkg", Wrapper("export its notes as plain text")),
    binary("a zip archive", &[b"PK\x03\x04"], "zip", UNPACK),
    binary("a tar archive", &[], "tar tgz", UNPACK),
    binary("compressed with gzip", &[b"\x1f\x8b"], "", Wrapper("unpack it, or let its name end in .gz")),
    binary("compressed with bzip2", &[b"BZh91AY&SY"], "bz2", DECOMPRESS),
    binary("compressed with xz", &[b"\xfd7zXZ\0"], "xz lzma", DECOMPRESS),
    binary("compressed with Zstandard", &[b"\x28\xb5\x2f\xfd"], "zst zstd", DECOMPRESS),
    binary("a Parquet file", &[b"PAR1\x15"], "parquet", Data),
    binary("an Arrow file", &[b"ARROW1\0", b"\xff\xff\xff\xff"], "arrow feather", Data),
    binary("a Python pickle", &[b"\x80\x02", b"\x80\x03", b"\x80\x04\x95", b"\x80\x05\x95"], "pkl pickle", Data),
    binary("an SQLite database, such as a Trados memory", &[b"SQLite format 3\0"], "sdltm sqlite", Strings),
    binary("a compiled gettext catalogue (MO)", &[b"\xde\x12\x04\x95", b"\x95\x04\x12\xde"], "gmo", Wrapper("give the PO file, which msgunfmt makes of it")),
    binary("a model file", &[], "safetensors", Wrapper("let its name end in .safetensors, and use it as a model")),
    binary("a PDF document", &[b"%PDF-"], "pdf", Prose),
    binary("an old Microsoft Office document", &[b"\xd0\xcf\x11\xe0"], "", Data),
    binary("an image", &[b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"], "png jpg jpeg gif webp tiff", Other),
    binary("a pointer of Git LFS", &[b"version https://git-lfs"], "", Wrapper("fetch the file itself with git lfs pull")),
    FileKind { signatures: &[b"[Script Info]"], ..text("a subtitle file in ASS", "", "ass ssa", Subtitles) },
    text("a subtitle file", "tt", "vtt sbv ttml", Subtitles),
    text("an HTML page", "html", "html htm xhtml", Prose),
    text("a document in LaTeX, reStructuredText or AsciiDoc", "", "tex rst adoc", Prose),
    text("a TBX termbase", "martif tbx", "tbx", Strings),
    text("a text export of Trados Workbench", "tru rtf", "", Strings),
    text("a treebank in CoNLL", "", "conll conllu", Wrapper("put each sentence on a line")),
    text("a Qt Linguist file", "ts", "", Wrapper("convert it to PO or XLIFF with lconvert")),
    text("YAML", "", "yaml yml", Strings),
    text("a file of an application's strings", "resources plist", "resx strings xcstrings properties arb ftl ini toml", Strings),
    text("a notebook or a program's source", "", "ipynb py js jsx tsx vue php css", Other),
    text("JSON", "", "json", Corpus),
    text("JSON Lines", "", "jsonl ndjson", Corpus),
    text("a table in CSV", "", "csv", Corpus),
    text("a translation memory in TMX", "", "tmx", Corpus),
    FileKind { signatures: &[b"<?xml "], ..text("XML", "", "xml svg sgm", Corpus) },
];

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

impl FileKind {
    /// The kind of a file that starts with `bytes`. Its `extension` is in lower case, or empty.
    pub fn of(extension: &str, bytes: &[u8]) -> Option<&'static Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let extension = match extension {
            _ if bytes.get(257..262) == Some(b"ustar") && bytes.contains(&0) => "tar",
            // The length of its header, which is under 4 GB, and that header.
            _ if bytes.get(4..10) == Some(b"\0\0\0\0{\"") => "safetensors",
            // `corpus.arb` is Arabic unless it starts as JSON.
            "arb" if !bytes.starts_with(b"{") => "",
            extension => extension,
        };
        KINDS.iter().find(|kind| {
            is_among(extension, kind.extensions)
                || kind.signatures.iter().any(|start| bytes.starts_with(start))
        })
    }

    /// The kind of an XML file whose root has this name, in lower case.
    pub fn of_root(root: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| is_among(root, kind.roots))
    }

    /// Why a file of this kind is not translated, as what follows "the file is".
    pub fn refusal(&self) -> String {
        match self.family {
            Wrapper(advice) => format!("{}: {advice}", self.name),
            _ => format!(
                "{}, and the formats that are translated are plain text, SRT, WebVTT, Markdown, HTML, PO, XLIFF, JSON messages and docx",
                self.name
            ),
        }
    }
}

/// What follows the last dot of a file's name, in lower case and without `.gz`.
pub fn extension_of(name: &str) -> String {
    let name = name.to_lowercase();
    let parts = name.trim_end_matches(".gz").rsplit_once('.');
    parts.unwrap_or_default().1.to_owned()
}

#[test]
fn a_file_is_known_by_its_name_or_its_first_bytes() {
    let name = |file: &str, bytes: &[u8]| Some(FileKind::of(&extension_of(file), bytes)?.name);
    assert_eq!(name("en.JSON.gz", b"{}"), Some("JSON"));
    assert_eq!(name("talk.pptx", b"PK\x03\x04"), Some("a presentation"));
    assert_eq!(name("letter.txt", b"%PDF-1.7"), Some("a PDF document"));
    assert_eq!(name("", "\u{feff}<?xml version".as_bytes()), Some("XML"));
    for plain in ["news.pl", "news.ts", "news.arb", "news.en.gz", "README"] {
        assert_eq!(name(plain, b"Text."), None, "{plain}");
    }
}
