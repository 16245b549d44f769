mod catalogues;
mod formats;
mod languages;
mod messages;
mod nonsense;
mod outline;
mod properties;
mod refusals;
mod untouched;
mod updates;

use std::io::{Cursor, Write, read_to_string};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Document, DocumentFormat};
use crate::Inline;

const SRT: &str = include_str!("samples/film.srt");
const VTT: &str = include_str!("samples/film.vtt");
const MARKDOWN: &str = include_str!("samples/guide.md");
const HTML: &str = include_str!("samples/page.html");
const PO: &str = include_str!("samples/messages.po");
const XLIFF_1: &str = include_str!("samples/strings-1.2.xlf");
const XLIFF_2: &str = include_str!("samples/strings-2.0.xlf");
const DOCX: &str = include_str!("samples/document.xml");
const SAMPLES: [(DocumentFormat, &str); 8] = [
    (DocumentFormat::Srt, SRT),
    (DocumentFormat::Vtt, VTT),
    (DocumentFormat::Markdown, MARKDOWN),
    (DocumentFormat::Html, HTML),
    (DocumentFormat::Po, PO),
    (DocumentFormat::Xliff, XLIFF_1),
    (DocumentFormat::Xliff, XLIFF_2),
    (DocumentFormat::Docx, DOCX),
];
const MAIN_PART: &str = "word/document.xml";

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part}\nis not in\n{text}");
    }
}

fn archive(members: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        writer
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn member(archive: &[u8], name: &str) -> String {
    let mut archive = ZipArchive::new(Cursor::new(archive)).unwrap();
    read_to_string(archive.by_name(name).unwrap()).unwrap()
}

/// The file of a sample's text, which for a docx is its main part.
fn file_of(text: &str, format: DocumentFormat) -> Vec<u8> {
    match format {
        DocumentFormat::Docx => archive(&[(MAIN_PART, text)]),
        _ => text.into(),
    }
}

fn text_of(file: &[u8], format: DocumentFormat) -> String {
    match format {
        DocumentFormat::Docx => member(file, MAIN_PART),
        _ => String::from_utf8(file.to_vec()).unwrap(),
    }
}

/// The document translated into capitals, which are said to be German.
fn in_capitals(document: &Document) -> Vec<u8> {
    let translate = |inline: &Inline| match inline {
        Inline::Text(text) => Inline::Text(text.to_uppercase()),
        mark => mark.clone(),
    };
    let paragraphs = document.paragraphs().into_iter();
    let translations = Vec::from_iter(paragraphs.map(|it| it.iter().map(translate).collect()));
    document.write(&translations, "de").unwrap()
}

/// The paragraphs of a text, with `«»` for a pair, `■` for an atom and `†` for an anchor.
fn paragraphs(text: &str, format: DocumentFormat) -> Vec<String> {
    let file = file_of(text, format);
    let document = Document::read(&file, format).unwrap();
    let show = |inline: &Inline| match inline {
        Inline::Text(text) => text.clone(),
        Inline::Open(_) => "«".into(),
        Inline::Close(_) => "»".into(),
        Inline::Atom(_) => "■".into(),
        Inline::Anchor(_) => "†".into(),
    };
    let paragraphs = document.paragraphs().into_iter();
    paragraphs.map(|it| it.iter().map(show).collect()).collect()
}

/// A text whose paragraphs are translated as given. Between two `^`, `0` is the mark of that number
/// in the source, and `/0` its end.
fn translated(text: &str, format: DocumentFormat, translations: &[&str]) -> String {
    let file = file_of(text, format);
    let document = Document::read(&file, format).unwrap();
    let parse = |(source, translation): (&[Inline], &&str)| {
        let is_mark = |it: &&Inline| !matches!(it, Inline::Text(_) | Inline::Close(_));
        let marks = Vec::from_iter(source.iter().filter(is_mark));
        let inline = |(index, part): (usize, &str)| match part.strip_prefix('/') {
            _ if index % 2 == 0 => Inline::Text(part.to_owned()),
            Some(number) => match marks[number.parse::<usize>().unwrap()] {
                Inline::Open(mark) => Inline::Close(*mark),
                other => panic!("{other:?} has no end"),
            },
            None => marks[part.parse::<usize>().unwrap()].clone(),
        };
        Vec::from_iter(translation.split('^').enumerate().map(inline))
    };
    let sources = document.paragraphs().into_iter();
    let translations = Vec::from_iter(sources.zip(translations).map(parse));
    text_of(&document.write(&translations, "de").unwrap(), format)
}

fn capitals(text: &str, format: DocumentFormat) -> String {
    let file = file_of(text, format);
    text_of(
        &in_capitals(&Document::read(&file, format).unwrap()),
        format,
    )
}
