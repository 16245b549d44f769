//! gettext's PO and POT files: each empty `msgstr` is filled in.

mod catalog;
mod printf;

use catalog::{Catalog, quote};
use printf::Printf;

use super::bilingual::{Bilingual, Pair};
use super::edits::{Edits, Span, line_ending, span_of};
use super::languages::is_same_language;
use super::paragraph::{Kind, Paragraph, Translated, changed};
use super::pieces::{Pieces, Role};
use super::wrap::Pause;
use super::{Error, Languages, Layout, tags};
use crate::language_of;

/// A line this long that stops in mid-sentence was wrapped to fit a terminal.
const FULL_LINE: usize = 50;
/// The languages that have a singular for 1 and a plural for all else, as a template assumes.
const LIKE_ENGLISH: [&str; 16] = [
    "bg", "da", "de", "el", "en", "eo", "es", "et", "fi", "hu", "it", "nb", "nl", "nn", "pt", "sv",
];

pub struct Po<'a> {
    text: &'a str,
    catalog: Catalog<'a>,
    /// The decoded sources that need translating, end to end. The paragraphs lie in this text.
    sources: String,
    messages: Vec<Message>,
    paragraphs: Vec<Paragraph>,
}

/// A `msgid` or `msgid_plural` to translate.
struct Message {
    /// Where it lies in [`Po::sources`].
    span: Span,
    /// The empty strings of the file that get its translation.
    targets: Vec<Span>,
    paragraphs: std::ops::Range<usize>,
    printf: Printf,
}

/// The approved translations of a PO file. An entry with plural forms gives two pairs.
pub fn po_pairs(text: &str) -> Result<Bilingual, Error> {
    let catalog = Catalog::parse(text)?;
    let declared = catalog.languages();
    let mut found = Bilingual {
        pairs: Vec::new(),
        skipped: catalog.obsolete,
    };
    for entry in &catalog.entries {
        let before = found.pairs.len();
        for (index, target) in entry.targets.iter().enumerate().take(2) {
            if !target.text.is_empty() && !entry.flags.contains(&"fuzzy") {
                let source = entry.sources[entry.source_of(index)].text.clone();
                let pair = Pair::new(entry.line, source, target.text.clone(), &declared);
                found.pairs.push(pair);
            }
        }
        found.skipped += usize::from(found.pairs.len() == before);
    }
    Ok(found)
}

impl<'a> Po<'a> {
    pub fn read(text: &'a str) -> Result<Self, Error> {
        let catalog = Catalog::parse(text)?;
        let mut sources = String::new();
        let mut messages = Vec::new();
        let mut paragraphs = Vec::new();
        for entry in &catalog.entries {
            for (number, source) in entry.sources.iter().enumerate() {
                let targets = entry.targets.iter().enumerate();
                let targets = Vec::from_iter(targets.filter_map(|(index, target)| {
                    let is_wanted = target.text.is_empty() && entry.source_of(index) == number;
                    is_wanted.then(|| target.span.clone())
                }));
                if targets.is_empty() {
                    continue;
                }
                let start = sources.len();
                let first = paragraphs.len();
                let printf = Printf::of(&entry.flags);
                sources += &source.text;
                paragraphs.extend(read_message(&sources, start, printf).into_paragraphs());
                messages.push(Message {
                    span: start..sources.len(),
                    targets,
                    paragraphs: first..paragraphs.len(),
                    printf,
                });
            }
        }
        Ok(Self {
            text,
            catalog,
            sources,
            messages,
            paragraphs,
        })
    }

    fn translate(&self, message: &Message, translations: &[Translated]) -> String {
        let paragraphs = &self.paragraphs[message.paragraphs.clone()];
        let translations = &translations[message.paragraphs.clone()];
        let render = |edits: &mut Edits| {
            for (paragraph, inlines) in changed(paragraphs, translations) {
                let rendered = paragraph.render(inlines, edits, |text| match message.printf {
                    Printf::No => text.to_owned(),
                    _ => text.replace('%', "%%"),
                });
                edits.replace(&paragraph.span, rendered);
            }
            edits.copy(&message.span)
        };
        let mut edits = Edits::new(&self.sources);
        if message.printf == Printf::No {
            return render(&mut edits);
        }
        let unnumbered = |span: &Span| printf::unnumbered(&self.sources, span);
        // The directives of each paragraph, in the order of its translation.
        let orders = Vec::from_iter(changed(paragraphs, translations).map(
            |(paragraph, inlines)| {
                Vec::from_iter(
                    inlines
                        .iter()
                        .flat_map(|it| unnumbered(&paragraph.markup(it))),
                )
            },
        ));
        if orders
            .iter()
            .all(|order| order.is_sorted_by_key(|span| span.start))
        {
            return render(&mut edits);
        }
        let all = unnumbered(&message.span);
        // A width of `*` takes an argument of its own.
        let has_star = all
            .iter()
            .any(|span| self.sources[span.clone()].contains('*'));
        if message.printf == Printf::Numbering && !has_star {
            for (number, span) in (1..).zip(&all) {
                let rest = &self.sources[span.start + 1..span.end];
                edits.replace(span, format!("%{number}${rest}"));
            }
        } else {
            for order in orders {
                let mut sorted = order.clone();
                sorted.sort_by_key(|span| span.start);
                for (place, directive) in order.iter().zip(sorted) {
                    edits.replace(place, &self.sources[directive]);
                }
            }
        }
        render(&mut edits)
    }

    /// The header's text, with the language, the encoding and a template's plural forms filled in.
    fn updated_header(&self, header: &str, language: &str) -> String {
        let mut edits = Edits::new(header);
        if let Some(old) = self.catalog.field("Language")
            && !is_same_language(old.trim_end(), language)
        {
            let span = span_of(header, old);
            let colon = header[..span.start].trim_end().len() - 1;
            edits.replace(
                &(colon..span.end),
                format!(": {}", language.replace('-', "_")),
            );
        }
        let content_type = self.catalog.field("Content-Type");
        if let Some((_, old)) = content_type.and_then(|value| value.split_once("charset="))
            && !old.eq_ignore_ascii_case("utf-8")
        {
            edits.replace(&span_of(header, old), "UTF-8");
        }
        if let Some(old) = self.catalog.field("Plural-Forms")
            && old.contains("INTEGER")
            && LIKE_ENGLISH.contains(&language_of(language))
        {
            edits.replace(&span_of(header, old), "nplurals=2; plural=(n != 1);");
        }
        edits.copy(&(0..header.len()))
    }
}

impl Layout for Po<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn languages(&self) -> Languages {
        let mut declared = self.catalog.languages();
        // gettext's convention.
        declared.source.get_or_insert_with(|| "en".to_owned());
        declared
    }

    fn translated_into(&self) -> Vec<String> {
        let mut targets = self.catalog.entries.iter().flat_map(|entry| &entry.targets);
        let has_translation = targets.any(|target| !target.text.is_empty());
        Vec::from_iter(self.catalog.languages().target.filter(|_| has_translation))
    }

    fn write(&self, translations: &[Translated], language: &str) -> Result<Vec<u8>, Error> {
        let ending = line_ending(self.text);
        let mut edits = Edits::new(self.text);
        if let Some(header) = &self.catalog.header {
            let updated = self.updated_header(&header.text, language);
            if updated != header.text {
                edits.replace(&header.span, quote(&updated, ending));
            }
        }
        for message in &self.messages {
            let quoted = quote(&self.translate(message, translations), ending);
            for target in &message.targets {
                edits.replace(target, &quoted);
            }
        }
        Ok(edits.finish())
    }
}

/// The pieces of the message that runs from `start` to the end of `sources`.
fn read_message(sources: &str, start: usize, printf: Printf) -> Pieces {
    let mut pieces = Pieces::default();
    let mut previous: Option<&str> = None;
    for line in sources[start..].split('\n').map(str::trim) {
        match previous {
            Some(previous) if continues(previous, line) => {
                let gap = span_of(sources, previous).end..span_of(sources, line).start;
                pieces.push(gap, Role::Wrap { is_firm: false });
            }
            _ => pieces.end_paragraph(),
        }
        // Help texts set their columns apart with tabs or several spaces.
        let columns = line.split(char::is_control).flat_map(|it| it.split("  "));
        for (index, column) in columns.map(str::trim).enumerate() {
            if index > 0 {
                pieces.end_paragraph();
            }
            let span = span_of(sources, column);
            tags::push_html(&mut pieces, sources, &span, tags::PLAIN, |pieces, span| {
                push_text(pieces, sources, span, printf);
            });
        }
        previous = Some(line);
    }
    tags::settle(&mut pieces);
    pieces
}

/// Whether `line` goes on with the sentence of the line before it.
fn continues(previous: &str, line: &str) -> bool {
    let is_open = previous.ends_with(|c: char| c.is_alphanumeric() || c == ',')
        || Pause::after(previous) == Pause::None && previous.len() >= FULL_LINE;
    let is_running = line.starts_with(char::is_lowercase)
        || line.starts_with(char::is_alphanumeric) && previous.len() >= FULL_LINE;
    let starts_row = line
        .split_once("  ")
        .is_some_and(|(first, _)| Pause::after(first) == Pause::None);
    is_open && is_running && !starts_row
}

/// Adds text that holds no tags, with each directive of a format string as an atom.
fn push_text(pieces: &mut Pieces, sources: &str, span: Span, printf: Printf) {
    if printf == Printf::No {
        return pieces.push(span.clone(), Role::text(&sources[span]));
    }
    let text = |span: &Span| Role::text(sources[span.clone()].replace("%%", "%"));
    let mut end = span.start;
    for directive in printf::directives(sources, &span) {
        let before = end..directive.start;
        end = directive.end;
        pieces.push(before.clone(), text(&before));
        pieces.push(directive, Role::Atom(Kind::Plain));
    }
    pieces.push(end..span.end, text(&(end..span.end)));
}
