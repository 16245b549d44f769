//! gettext's PO and POT files: each `msgstr` that is empty or stale is filled in, and its entry
//! marked as fuzzy.

mod access_key;
mod catalog;
mod drafts;
mod header;
mod plural;

use access_key::AccessKey;
use catalog::{Catalog, PoEntry, quote};
use drafts::Stamp;
use plural::PluralForms;

use super::bilingual::{Bilingual, BilingualText, Markup};
use super::edits::{Edits, Span, line_ending};
use super::message::{Syntax, read_message};
use super::paragraph::{Paragraph, WrittenParagraph, changed};
use super::printf::{self, Printf};
use super::{Declared, Error, ParsedFile, Untouched};
use crate::{CONTEXT_END, Memory};

pub struct Po<'a> {
    text: &'a str,
    catalog: Catalog<'a>,
    /// The decoded sources that need translating, end to end. The paragraphs lie in this text.
    sources: String,
    /// What to do with each of the catalogue's entries.
    work: Vec<Work>,
    /// See [`Untouched::undecided`].
    undecided: usize,
    paragraphs: Vec<Paragraph>,
}

/// What is done to an entry.
enum Work {
    Nothing,
    /// The entry gets the memory's translation.
    Approved(String),
    /// The entry is translated, with a message for each of its sources.
    Translate(Vec<Message>),
}

/// A `msgid` or `msgid_plural` to translate.
struct Message {
    /// The message's span in [`Po::sources`], which has it without the mark of its access key.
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
            let pair = BilingualText::new(entry.line, source, target.text.clone(), &declared);
            found.pairs.push(pair);
        }
        found.skipped += usize::from(found.pairs.len() == before);
    }
    Ok(found)
}

/// The index of the source that the entry's target of this `form` translates. The singular serves
/// the form of 1, unless that is also the form of other numbers and the singular would not show them.
fn source_of(entry: &PoEntry, form: usize, forms: &PluralForms) -> usize {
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
        let mut catalog = Catalog::parse(text)?;
        let undecided = drafts::clear_stale(&mut catalog);
        let all_sources = catalog.entries.iter().flat_map(|entry| &entry.sources);
        // One key that is certain shows that the catalogue's labels have them.
        let keys = all_sources.filter_map(|source| AccessKey::find(&source.text));
        let certain_key = { keys }.find(|key| key.is_certain);
        let is_key = |key: &AccessKey| {
            key.is_certain || certain_key.is_some_and(|it| it.has_same_mark(*key))
        };

        let mut sources = String::new();
        let mut paragraphs = Vec::new();
        let mut work_for = |entry: &PoEntry| {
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
            let syntax = match printf {
                Printf::No => Syntax::Plain,
                _ => Syntax::Printf,
            };
            let message = |source: &catalog::Quoted| {
                let (start, first) = (sources.len(), paragraphs.len());
                let access_key = AccessKey::find(&source.text).filter(is_key);
                sources += &source.text;
                access_key.inspect(|key| _ = sources.remove(start + key.offset));
                paragraphs.extend(read_message(&sources, start, syntax).into_paragraphs());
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
            undecided,
            paragraphs,
        })
    }

    /// Gives an entry's empty targets their `translations`, of which there is one for each source.
    /// Returns the texts that it has put in.
    fn fill<'t>(
        &self,
        entry: &PoEntry,
        translations: &'t [String],
        forms: &PluralForms,
        edits: &mut Edits,
    ) -> Vec<&'t str> {
        let ending = line_ending(self.text);
        let mut added = Vec::new();
        let mut quoted = |form| {
            let translation = &*translations[source_of(entry, form, forms)];
            added.push(translation);
            quote(translation, ending)
        };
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
        added
    }

    fn translate(&self, message: &Message, translations: &[WrittenParagraph]) -> String {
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

impl ParsedFile for Po<'_> {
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
            undecided: self.undecided,
        }
    }

    fn translated_into(&self) -> Vec<String> {
        let target = self.catalog.languages().target;
        Vec::from_iter(target.filter(|_| self.catalog.has_translation()))
    }

    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error> {
        let ending = line_ending(self.text);
        let forms = self.catalog.forms(language);
        let mut edits = Edits::new(self.text);
        for (entry, work) in self.catalog.entries.iter().zip(&self.work) {
            match work {
                Work::Nothing => {}
                Work::Approved(text) => {
                    self.fill(entry, std::slice::from_ref(text), &forms, &mut edits);
                    drafts::mark(entry, None, &mut edits);
                }
                Work::Translate(messages) => {
                    let texts = messages.iter().map(|it| self.translate(it, translations));
                    let texts = Vec::from_iter(texts);
                    let added = self.fill(entry, &texts, &forms, &mut edits);
                    drafts::mark(entry, Some(Stamp::new(entry, added)), &mut edits);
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
