//! XLIFF 1.2 and 2: each segment without a translation gets a `<target>`.

mod inline;

use std::collections::HashMap;

use super::bilingual::{Bilingual, BilingualText, Markup};
use super::edits::{Edits, Span, span_at};
use super::paragraph::{Paragraph, WrittenParagraph, changed};
use super::xml::{self, Element};
use super::{Declared, DeclaredLanguages, Error, ParsedFile, Section, Untouched};
use crate::language::is_same_language;
use inline::{plain_text, read_source, text_of};

/// The attributes that declare the languages: of a `<file>` in 1.2, and of the root in 2.
const SOURCE_LANGUAGE: [&str; 2] = ["source-language", "srcLang"];
const TARGET_LANGUAGE: [&str; 2] = ["target-language", "trgLang"];
/// The states of a target that is not yet a translation.
const UNTRANSLATED: [&str; 3] = ["new", "needs-translation", "initial"];
/// How a machine's translation is marked in 1.2, and in 2, where it keeps the state `initial`.
const NEEDS_REVIEW: &str = "needs-review-translation";
const MACHINE_TRANSLATED: &str = "bleuprint:machine-translated";
/// How Trados says that a person has confirmed a segment. It leaves the target's state as it was.
const CONFIRMED: [&str; 3] = ["Translated", "ApprovedTranslation", "ApprovedSignOff"];

pub struct Xliff<'a> {
    text: &'a str,
    root: Element<'a>,
    paragraphs: Vec<Paragraph>,
    /// The content of the sources' CDATA sections.
    sections: Vec<Span>,
    /// The languages of the `<file>`s that are translated. `None` is all.
    selected: Option<DeclaredLanguages>,
    untouched: Untouched,
}

/// A `<trans-unit>` of 1.2, or a `<segment>` of 2.
struct XliffSegment<'t, 'a> {
    element: &'t Element<'a>,
    /// The element that declares its languages.
    scope: &'t Element<'a>,
    source: &'t Element<'a>,
    target: Option<&'t Element<'a>>,
    is_translatable: bool,
}

/// The approved translations of an XLIFF file.
pub fn xliff_pairs(text: &str, markup: Markup) -> Result<Bilingual, Error> {
    let root = parse(text)?;
    let mut found = Bilingual::default();
    let mut line = 1;
    let mut counted = 0;
    for segment in segments(text, &root)? {
        let start = segment.element.span.start;
        line += text[counted..start].matches('\n').count();
        counted = start;
        match segment
            .target
            .filter(|_| segment.translation(text).is_some())
        {
            Some(target)
                if segment.is_translatable
                    && segment.is_approved()
                    && segment.gaps(text).is_empty() =>
            {
                let [source, target] = [segment.source, target].map(|it| text_of(text, it, markup));
                let declared = languages(segment.scope);
                found
                    .pairs
                    .push(BilingualText::new(line, source, target, &declared));
            }
            _ => found.skipped += 1,
        }
    }
    Ok(found)
}

fn parse(text: &str) -> Result<Element<'_>, Error> {
    let root = xml::parse(text)?;
    if root.local_name() != "xliff" {
        let reason = "the root element is not <xliff>";
        return Err(Error::at(text, root.span.start, reason));
    }
    Ok(root)
}

fn segments<'t, 'a>(text: &str, root: &'t Element<'a>) -> Result<Vec<XliffSegment<'t, 'a>>, Error> {
    let is_version_2 = root.attribute("version").is_some_and(|it| it >= "2");
    let mut found = Vec::new();
    for file in root.elements().filter(|it| it.local_name() == "file") {
        let scope = if is_version_2 { root } else { file };
        let mut waiting = vec![(file, true)];
        while let Some((element, inherited)) = waiting.pop() {
            let is_translatable = element
                .attribute("translate")
                .map_or(inherited, |it| it != "no");
            match element.local_name() {
                "file" | "body" | "group" | "unit" => {
                    let children = Vec::from_iter(element.elements()).into_iter().rev();
                    waiting.extend(children.map(|child| (child, is_translatable)));
                }
                "trans-unit" | "segment" => found.push(XliffSegment {
                    element,
                    scope,
                    // A target is divided as the segmented source is.
                    source: (element.child("seg-source").or(element.child("source"))).ok_or_else(
                        || Error::at(text, element.span.start, "this unit has no <source>"),
                    )?,
                    target: element.child("target"),
                    is_translatable,
                }),
                _ => {}
            }
        }
    }
    Ok(found)
}

fn languages(scope: &Element) -> DeclaredLanguages {
    let declared = |names: [&str; 2]| {
        let tag = names.iter().find_map(|name| scope.attribute(name));
        tag.filter(|tag| !tag.is_empty()).map(str::to_owned)
    };
    DeclaredLanguages {
        source: declared(SOURCE_LANGUAGE),
        target: declared(TARGET_LANGUAGE),
    }
}

impl<'t, 'a> XliffSegment<'t, 'a> {
    fn is_version_2(&self) -> bool {
        self.element.local_name() == "segment"
    }

    fn state(&self) -> Option<&str> {
        if self.is_version_2() {
            self.element.attribute("state")
        } else {
            self.target?.attribute("state")
        }
    }

    /// The target's text, unless it is blank or a copy of the source that awaits translation.
    fn translation(&self, text: &str) -> Option<String> {
        let target = plain_text(text, self.target?);
        let is_copy = self.state().is_some_and(|it| UNTRANSLATED.contains(&it))
            && self.element.attribute("subState") != Some(MACHINE_TRANSLATED)
            && target == plain_text(text, self.source);
        (!is_copy && !target.trim().is_empty()).then_some(target)
    }

    fn is_approved(&self) -> bool {
        let is_draft = |state| UNTRANSLATED.contains(&state) || state.starts_with("needs-");
        let definitions = self
            .element
            .child("seg-defs")
            .into_iter()
            .flat_map(Element::elements);
        let is_confirmed = |it: &Element| {
            it.attribute("conf")
                .is_some_and(|it| CONFIRMED.contains(&it))
        };
        match definitions
            .map(is_confirmed)
            .reduce(|all, next| all && next)
        {
            Some(are_confirmed) if are_confirmed => true,
            _ => {
                self.element.attribute("approved") == Some("yes")
                    || !self.state().is_some_and(is_draft)
            }
        }
    }

    /// The sentences of a segmented unit whose places in the target are empty, each with that place.
    fn gaps(&self, text: &str) -> Vec<[&'t Element<'a>; 2]> {
        fn sentences<'t, 'a>(element: &'t Element<'a>) -> Vec<&'t Element<'a>> {
            match element.attribute("mtype") {
                Some("seg") => vec![element],
                _ => element.elements().flat_map(sentences).collect(),
            }
        }
        let is_blank = |it: &Element| plain_text(text, it).trim().is_empty();
        let places = self
            .target
            .into_iter()
            .flat_map(sentences)
            .filter(|it| is_blank(it));
        let places = HashMap::<_, _>::from_iter(places.map(|it| (it.attribute("mid"), it)));
        let sources = sentences(self.source)
            .into_iter()
            .filter(|it| !is_blank(it));
        sources
            .filter_map(|it| Some([it, *places.get(&it.attribute("mid"))?]))
            .collect()
    }

    /// The elements whose content is to be translated: the source, or its sentences that lack a translation.
    fn untranslated(&self, text: &str) -> Vec<&'t Element<'a>> {
        match self.translation(text) {
            _ if !self.is_translatable || self.source.content.is_empty() => Vec::new(),
            None => vec![self.source],
            Some(_) => self
                .gaps(text)
                .into_iter()
                .map(|[source, _]| source)
                .collect(),
        }
    }

    /// The target's content, where `translated` has the translation of each source.
    fn new_content(&self, translated: &Edits) -> String {
        let text = translated.source;
        let Some(target) = self.target.filter(|_| self.translation(text).is_some()) else {
            return translated.copy(&self.source.content);
        };
        let mut filled = Edits::new(text);
        for [source, place] in self.gaps(text) {
            let content = translated.copy(&source.content);
            let whole = format!("{}{content}</{}>", place.start_tag(&filled), place.name);
            filled.replace(&place.span, whole);
        }
        filled.copy(&target.content)
    }

    fn write_target(&self, edits: &mut Edits, content: &str, language: &str) {
        let name = format!("{}target", self.source.prefix());
        let is_version_2 = self.is_version_2();
        if is_version_2 {
            let marks = [("state", "initial"), ("subState", MACHINE_TRANSLATED)];
            self.element.set_attributes(edits, &marks);
        }
        if let Some(target) = self.target {
            let is_other = |old| !is_same_language(old, language);
            let mut attributes = Vec::from_iter((!is_version_2).then_some(("state", NEEDS_REVIEW)));
            attributes.extend(
                target
                    .attribute("xml:lang")
                    .is_some_and(is_other)
                    .then_some(("xml:lang", language)),
            );
            target.set_attributes(edits, &attributes);
            let start_tag = target.start_tag(edits);
            edits.replace(
                &target.span,
                format!("{start_tag}{content}</{}>", target.name),
            );
            return;
        }
        let before = &edits.source[..self.source.span.start];
        let indent = &before[before.trim_ascii_end().len()..];
        let mut attributes = String::new();
        if let Some(space) = self.source.attribute("xml:space") {
            attributes += &format!(" xml:space=\"{}\"", space.replace('"', "&quot;"));
        }
        if !is_version_2 {
            attributes += &format!(" state=\"{NEEDS_REVIEW}\"");
        }
        let end = self.source.span.end;
        let target = format!("{indent}<{name}{attributes}>{content}</{name}>");
        edits.replace(&(end..end), target);
    }
}

impl<'a> Xliff<'a> {
    pub fn read(text: &'a str, section: Option<&Section>) -> Result<Self, Error> {
        let mut xliff = Self {
            text,
            root: parse(text)?,
            paragraphs: Vec::new(),
            sections: Vec::new(),
            selected: section.map(|it| it.declared.clone()),
            untouched: Untouched::default(),
        };
        let (mut paragraphs, mut sections, mut left) = (Vec::new(), Vec::new(), 0);
        for segment in xliff.selected_segments()? {
            let sources = segment.untranslated(text);
            left += usize::from(sources.is_empty());
            for source in sources {
                let (own_paragraphs, own_sections) = read_source(text, source);
                paragraphs.extend(own_paragraphs);
                sections.extend(own_sections);
            }
        }
        (xliff.paragraphs, xliff.sections, xliff.untouched.left) = (paragraphs, sections, left);
        Ok(xliff)
    }

    fn selected_segments(&self) -> Result<Vec<XliffSegment<'_, 'a>>, Error> {
        let mut segments = segments(self.text, &self.root)?;
        segments.retain(|it| {
            self.selected
                .iter()
                .all(|selected| *selected == languages(it.scope))
        });
        Ok(segments)
    }
}

impl ParsedFile for Xliff<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn languages(&self) -> Declared {
        let mut declared = Declared::default();
        for segment in segments(self.text, &self.root).unwrap_or_default() {
            let languages = languages(segment.scope);
            if !declared.sections.contains(&languages) {
                declared.sections.push(languages);
            }
        }
        declared
            .sections
            .resize_with(declared.sections.len().max(1), Default::default);
        declared
    }

    fn untouched(&self) -> Untouched {
        self.untouched
    }

    fn translated_into(&self) -> Vec<String> {
        let mut segments = self.selected_segments().unwrap_or_default();
        segments.retain(|it| it.is_translatable && it.translation(self.text).is_some());
        segments.dedup_by(|a, b| std::ptr::eq(a.scope, b.scope));
        segments
            .iter()
            .filter_map(|it| languages(it.scope).target)
            .collect()
    }

    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error> {
        // The sources stay, so their translations are kept apart from the file's edits.
        let mut targets = Edits::new(self.text);
        for (paragraph, inlines) in changed(&self.paragraphs, translations) {
            let rendered = match span_at(&self.sections, paragraph.span.start) {
                Some(_) => paragraph.render(inlines, &targets, xml::encode_in_section),
                None => paragraph.render(inlines, &targets, xml::encode),
            };
            targets.replace(&paragraph.span, rendered);
        }
        let mut edits = Edits::new(self.text);
        xml::declare_utf8(&mut edits);
        let segments = self.selected_segments()?;
        for of_scope in segments.chunk_by(|a, b| std::ptr::eq(a.scope, b.scope)) {
            let first = &of_scope[0];
            let declared = languages(first.scope).target;
            if declared.is_none_or(|old| !is_same_language(&old, language)) {
                let name = TARGET_LANGUAGE[usize::from(first.is_version_2())];
                first.scope.set_attributes(&mut edits, &[(name, language)]);
            }
            for segment in of_scope
                .iter()
                .filter(|it| !it.untranslated(self.text).is_empty())
            {
                let content = segment.new_content(&targets);
                segment.write_target(&mut edits, &content, language);
            }
        }
        Ok(edits.finish())
    }
}
