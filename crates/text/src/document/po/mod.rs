//! gettext's PO and POT files: each empty `msgstr` is filled in, and its entry marked as fuzzy.

mod access_key;
mod catalog;
mod header;
mod plural;
mod printf;

use access_key::AccessKey;
use catalog::{Catalog, Entry, quote};
use plural::PluralForms;
use printf::Printf;

use super::bilingual::{Bilingual, Markup, Pair};
use super::edits::{Edits, Span, line_ending, span_of};
use super::paragraph::{Kind, Paragraph, Translated, changed};
use super::pieces::{Pieces, Role};
use super::wrap::Pause;
use super::{Declared, Error, Layout, Untouched, icu, tags};
use crate::{CONTEXT_END, Memory};

/// A line this long that stops in mid-sentence was wrapped to fit a terminal.
const FULL_LINE: usize = 50;

pub struct Po<'a> {
    text: &'a str,
    catalog: Catalog<'a>,
    /// The decoded sources that need translating, end to end. The paragraphs lie in this text.
    sources: String,
    /// One for each of the catalogue's entries.
    work: Vec<Work>,
    paragraphs: Vec<Paragraph>,
}

/// What is done to an entry.
enum Work {
    Nothing,
    /// It gets the memory's translation.
    Approved(String),
    /// It has a message for each of its sources.
    Translate(Vec<Message>),
}

/// A `msgid` or `msgid_plural` to translate.
struct Message {
    /// Where it lies in [`Po::sources`], which has it without the mark of its access key.
    span: Span,
    access_key: Option<AccessKey>,
    paragraphs: std::ops::Range<usize>,
    printf: Printf,
}

/// The approved translations of a PO file. An entry with plural forms gives two pairs.
pub fn po_pairs(text: &str, markup: Markup) -> Result<Bilingual, Error> {
    let catalog = Catalog::parse(text)?;
    let declared = catalog.languages();
    let language = declared.target.as_deref().unwrap_or_default();
    let forms = catalog.forms(language);
    let mut found = Bilingual {
        pairs: Vec::new(),
        skipped: catalog.obsolete,
    };
    for entry in &catalog.entries {
        let before = found.pairs.len();
        let mut indices = vec![forms.of_one, forms.commonest];
        indices.dedup();
        if entry.sources.len() == 1 {
            indices = vec![0];
        }
        for index in indices.into_iter().filter(|_| !entry.is_fuzzy()) {
            let Some(target) = entry.targets.get(index).filter(|it| !it.text.is_empty()) else {
                continue;
            };
            let mut source = entry.sources[source_of(entry, index, &forms)].text.clone();
            if let Some(context) = entry.context.as_ref().filter(|_| markup == Markup::Kept) {
                source = format!("{}{CONTEXT_END}{source}", context.text);
            }
            let pair = Pair::new(entry.line, source, target.text.clone(), &declared);
            found.pairs.push(pair);
        }
        found.skipped += usize::from(found.pairs.len() == before);
    }
    Ok(found)
}

/// The index of the source that the entry's target of this `form` translates. The singular serves
/// the form of 1, unless that is also the form of other numbers and the singular would not show them.
fn source_of(entry: &Entry, form: usize, forms: &PluralForms) -> usize {
    let [singular, plural] = &entry.sources[..] else {
        return 0;
    };
    let placeholders = |text: &str| text.matches(['%', '{']).count();
    let fits = forms.is_only_one
        || (forms.count > 1 && placeholders(&singular.text) == placeholders(&plural.text));
    usize::from(form != forms.of_one || !fits)
}

impl<'a> Po<'a> {
    pub fn read(text: &'a str, memory: Option<&Memory>) -> Result<Self, Error> {
        let catalog = Catalog::parse(text)?;
        let all_sources = catalog.entries.iter().flat_map(|entry| &entry.sources);
        // One key that is certain shows that the catalogue's labels have them.
        let keys = all_sources.filter_map(|source| AccessKey::find(&source.text));
        let certain_key = { keys }.find(|key| key.is_certain);
        let is_key = |key: &AccessKey| {
            key.is_certain || certain_key.is_some_and(|it| it.has_same_mark(*key))
        };

        let mut sources = String::new();
        let mut paragraphs = Vec::new();
        let mut work_for = |entry: &Entry| {
            if entry.targets.iter().all(|target| !target.text.is_empty()) {
                return Work::Nothing;
            }
            let context = entry.context.as_ref().map(|context| &*context.text);
            if let ([source], Some(memory)) = (&entry.sources[..], memory)
                && let Some(approved) = memory.find_message(context, &source.text)
            {
                return Work::Approved(approved);
            }
            let printf = Printf::of(&entry.flags);
            let message = |source: &catalog::Quoted| {
                let (start, first) = (sources.len(), paragraphs.len());
                let access_key = AccessKey::find(&source.text).filter(is_key);
                sources += &source.text;
                access_key.inspect(|key| _ = sources.remove(start + key.offset));
                paragraphs.extend(read_message(&sources, start, printf).into_paragraphs());
                Message {
                    span: start..sources.len(),
                    access_key,
                    paragraphs: first..paragraphs.len(),
                    printf,
                }
            };
            Work::Translate(entry.sources.iter().map(message).collect())
        };
        let work = catalog.entries.iter().map(&mut work_for).collect();
        Ok(Self {
            text,
            catalog,
            sources,
            work,
            paragraphs,
        })
    }

    /// Gives an entry's empty targets their `translations`, of which there is one for each source.
    fn fill(&self, entry: &Entry, translations: &[String], forms: &PluralForms, edits: &mut Edits) {
        let ending = line_ending(self.text);
        let quoted = |form| quote(&translations[source_of(entry, form, forms)], ending);
        let is_new = entry.targets.iter().all(|target| target.text.is_empty());
        let count = match entry.sources.len() {
            1 => 1,
            _ if is_new => forms.count,
            _ => forms.count.max(entry.targets.len()),
        };
        let kept = count.min(entry.targets.len());
        for (form, target) in entry.targets[..kept].iter().enumerate() {
            let mut span = target.span.clone();
            let mut text = match target.text.is_empty() {
                true => quoted(form),
                false => self.text[span.clone()].to_owned(),
            };
            // A template has two forms, and the language may have fewer or more.
            if form + 1 == kept {
                span.end = entry.targets[entry.targets.len() - 1].span.end;
                text.extend((kept..count).map(|it| format!("{ending}msgstr[{it}] {}", quoted(it))));
            }
            edits.replace(&span, text);
        }
    }

    /// gettext's tools leave a fuzzy entry out until a person has checked it.
    fn mark_fuzzy(&self, entry: &Entry, edits: &mut Edits) {
        let Some(start) = entry.flags_start.filter(|_| !entry.is_fuzzy()) else {
            return;
        };
        match self.text[start..].starts_with("#,") {
            true => edits.replace(&(start..start + 2), "#, fuzzy,"),
            false => edits.replace(
                &(start..start),
                format!("#, fuzzy{}", line_ending(self.text)),
            ),
        }
    }

    fn translate(&self, message: &Message, translations: &[Translated]) -> String {
        let paragraphs = &self.paragraphs[message.paragraphs.clone()];
        let mut translations = translations[message.paragraphs.clone()].to_vec();
        if let (Some(key), Some(first)) = (message.access_key, translations.first_mut()) {
            key.put_in(first.get_or_insert_with(|| paragraphs[0].inlines.clone()));
        }
        let translations = &translations[..];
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
}

impl Layout for Po<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn languages(&self) -> Declared {
        let mut declared = self.catalog.languages();
        // gettext's convention, unless the catalogue is the English one.
        let is_english = |tag: &String| crate::language::is_same_language(tag, "en");
        if !declared.target.as_ref().is_some_and(is_english) {
            declared.source.get_or_insert_with(|| "en".to_owned());
        }
        Declared {
            sections: vec![declared],
            quoted: Vec::new(),
        }
    }

    fn untouched(&self) -> Untouched {
        let count = |is_it: fn(&&Work) -> bool| self.work.iter().filter(is_it).count();
        Untouched {
            approved: count(|it| matches!(it, Work::Approved(_))),
            left: count(|it| matches!(it, Work::Nothing)),
        }
    }

    fn translated_into(&self) -> Vec<String> {
        let target = self.catalog.languages().target;
        Vec::from_iter(target.filter(|_| self.catalog.has_translation()))
    }

    fn write(&self, translations: &[Translated], language: &str) -> Result<Vec<u8>, Error> {
        let ending = line_ending(self.text);
        let forms = self.catalog.forms(language);
        let mut edits = Edits::new(self.text);
        for (entry, work) in self.catalog.entries.iter().zip(&self.work) {
            match work {
                Work::Nothing => {}
                Work::Approved(text) => {
                    self.fill(entry, std::slice::from_ref(text), &forms, &mut edits)
                }
                Work::Translate(messages) => {
                    let texts = messages.iter().map(|it| self.translate(it, translations));
                    self.fill(entry, &Vec::from_iter(texts), &forms, &mut edits);
                    self.mark_fuzzy(entry, &mut edits);
                }
            }
        }
        let updated = self.catalog.header_for(language);
        let Some(header) = &self.catalog.header else {
            // Without a header, gettext would not know the encoding.
            let header = format!(
                "msgid \"\"{ending}msgstr {}{ending}{ending}",
                quote(&updated, ending)
            );
            let mut file = edits.finish();
            let start = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
            file.splice(start..start, header.bytes());
            return Ok(file);
        };
        if updated != header.text {
            edits.replace(&header.span, quote(&updated, ending));
        }
        Ok(edits.finish())
    }
}

/// The pieces of the message that runs from `start` to the end of `sources`.
fn read_message(sources: &str, start: usize, printf: Printf) -> Pieces {
    let mut pieces = Pieces::default();
    let span = start..sources.len();
    icu::Reader::default().push(&mut pieces, sources, &span, |pieces, span| {
        push_lines(pieces, sources, span, printf)
    });
    tags::settle(&mut pieces);
    pieces
}

fn push_lines(pieces: &mut Pieces, sources: &str, span: Span, printf: Printf) {
    let text = &sources[span];
    let mut previous: Option<&str> = None;
    for line in text.split('\n').map(str::trim) {
        // The space at either end of the text may part it from an atom.
        let line = if text.contains('\n') { line } else { text };
        match previous {
            None => {}
            Some(previous) if continues(previous, line) => {
                let gap = span_of(sources, previous).end..span_of(sources, line).start;
                pieces.push(gap, Role::Wrap { is_firm: false });
            }
            _ => pieces.end_paragraph(),
        }
        // Help texts set their columns apart with tabs or several spaces.
        let columns = line.split(char::is_control).flat_map(|it| it.split("  "));
        for (index, column) in columns.enumerate() {
            if index > 0 {
                pieces.end_paragraph();
            }
            let span = span_of(sources, column);
            tags::push_html(pieces, sources, &span, tags::PLAIN, |pieces, span| {
                push_text(pieces, sources, span, printf);
            });
        }
        previous = Some(line);
    }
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
