//! Translation memories in TMX 1.4, and the earlier versions that differ only in `lang`.

use std::collections::BTreeSet;
use std::io::{Read, Take};

use anyhow::{Context, Result, bail, ensure};
use quick_xml::events::{BytesStart, Event};
use text::document::Markup;

use super::{CorpusFile, PairReader, RawPair, ReadOptions, Sink};
use crate::corpus::language::{LanguageTag, Languages};
use crate::terminal::excerpt;
use crate::text_file::{MAX_LINE_BYTES, TextFile};

/// Elements that hold the markup of the original document, not its text.
const CODES: [&str; 5] = ["bpt", "ept", "it", "ph", "ut"];
/// A message lists no more language codes than this.
const LISTED_CODES: usize = 12;

pub struct Tmx {
    file: CorpusFile,
    languages: Languages,
    markup: Markup,
}

impl Tmx {
    pub fn new(file: CorpusFile, options: &ReadOptions) -> Self {
        Self {
            file,
            languages: options.languages.clone(),
            markup: options.markup,
        }
    }
}

impl PairReader for Tmx {
    fn reading(&self) -> String {
        "TMX".into()
    }

    fn languages(&self) -> Result<Languages> {
        let mut units = Units::new(self.file.open()?, self.markup);
        // A fault is reported when the pairs are read.
        let first = units.next().ok().flatten().unwrap_or_default();
        let places = places(
            &first,
            &self.languages.tags(),
            units.source_language.as_ref(),
        );
        Ok(Languages(places.map(|at| Some(first[at?].code.clone()))))
    }

    fn read(&self, sink: Sink) -> Result<Vec<String>> {
        let name = self.file.name();
        let mut units = Units::new(self.file.open()?, self.markup);
        let mut languages = self.languages.clone();
        let mut wanted = languages.tags();
        let mut offered = BTreeSet::new();
        let mut scripts = [BTreeSet::new(), BTreeSet::new()];
        let mut has_pair = false;
        for number in 1.. {
            let unit = units
                .next()
                .with_context(|| format!("cannot read {name} as TMX, at unit {number}"))?;
            let Some(unit) = unit else { break };
            let places = places(&unit, &wanted, units.source_language.as_ref());
            for (side, variant) in places.into_iter().enumerate() {
                let Some(variant) = variant.map(|at| &unit[at]) else {
                    continue;
                };
                // The first unit settles a language that was not given.
                if wanted[side].is_none() {
                    wanted[side] = Some(variant.tag.clone());
                    languages.0[side] = Some(variant.code.clone());
                }
                scripts[side].extend(variant.tag.script().map(str::to_owned));
            }
            if !has_pair {
                let room = LISTED_CODES.saturating_sub(offered.len());
                offered.extend(
                    unit.iter()
                        .take(room)
                        .map(|variant| format!("{:?}", excerpt(&variant.code))),
                );
            }
            has_pair |= places.iter().all(Option::is_some);
            sink(RawPair::new(
                number,
                places.map(|at| at.map_or("", |at| &unit[at].text)),
            ))?;
        }
        ensure!(
            !offered.is_empty(),
            "{name} has no <tu>, so it is not a translation memory in TMX"
        );
        ensure!(
            has_pair,
            "{name} has {}, and no unit in {}: set --from and --to",
            Vec::from_iter(offered).join(" and "),
            languages.list()
        );
        let mixed = scripts
            .into_iter()
            .zip(["--from", "--to"])
            .filter(|(scripts, _)| scripts.len() > 1);
        let warning = |(scripts, flag): (BTreeSet<String>, &str)| {
            let scripts = Vec::from_iter(scripts).join(" and ");
            format!(
                "{name} has one language in the scripts {scripts}, and all are read. To read one, give {flag} its full code."
            )
        };
        Ok(mixed.map(warning).collect())
    }
}

/// Which variants of a unit are the source and the target. A language that is not `wanted` is the
/// header's `source_language` for the source, and otherwise the first that is left.
fn places(
    unit: &[UnitText],
    wanted: &[Option<LanguageTag>; 2],
    source_language: Option<&LanguageTag>,
) -> [Option<usize>; 2] {
    let fit = |tag: Option<&LanguageTag>, at: usize| tag?.fit(&unit[at].tag);
    let best = |tag: Option<&LanguageTag>, taken: Option<usize>| {
        let free = (0..unit.len()).rev().filter(|&at| Some(at) != taken);
        free.filter(|&at| fit(tag, at).is_some())
            .max_by_key(|&at| fit(tag, at))
    };
    let [source, target] = wanted.each_ref().map(Option::as_ref);
    let mut places = [best(source, None), best(target, None)];
    if let [Some(at), Some(other)] = places
        && at == other
    {
        // With `en` and `en-GB`, one variant may fit both, and goes to the side that it fits better.
        let worse = usize::from(fit(source, at) >= fit(target, at));
        places[worse] = best(wanted[worse].as_ref(), Some(at));
    }
    if source.is_none() {
        places[0] = best(source_language, places[1]);
    }
    for side in (0..2).filter(|&side| wanted[side].is_none()) {
        places[side] = places[side].or((0..unit.len()).find(|&at| Some(at) != places[1 - side]));
    }
    places
}

/// A unit's text in one language.
struct UnitText {
    code: String,
    tag: LanguageTag,
    text: String,
    /// How many codes `text` has.
    codes: usize,
}

impl UnitText {
    fn new(element: &BytesStart) -> Result<Self> {
        let code = element
            .try_get_attribute("xml:lang")?
            .or(element.try_get_attribute("lang")?);
        let code = code.context("a <tuv> has no xml:lang")?.value.into_owned();
        Ok(Self {
            tag: LanguageTag::new(&code),
            code,
            text: String::new(),
            codes: 0,
        })
    }

    /// Adds a code, spelt as [`Markup::Kept`] says. Its attribute `x` is the same in every variant.
    fn push_code(&mut self, element: &BytesStart) -> Result<()> {
        let given = element
            .try_get_attribute("x")?
            .or(element.try_get_attribute("i")?);
        let id = given
            .and_then(|it| it.value.parse().ok())
            .unwrap_or(self.codes + 1);
        self.text += &match element.local_name().into_inner() {
            "bpt" => format!("<g id=\"{id}\">"),
            "ept" => "</g>".into(),
            _ => format!("<x id=\"{id}\"/>"),
        };
        self.codes += 1;
        Ok(())
    }

    /// Adds text. A placeholder that stood between two words, such as a line break, leaves a space.
    fn push(&mut self, text: &str, follows_placeholder: bool) {
        let is_in_word = |it: char| it.is_alphanumeric() && !text::is_unspaced(it);
        let ends_word = self
            .text
            .ends_with(|it| is_in_word(it) || ".,;:!?".contains(it));
        if follows_placeholder && ends_word && text.starts_with(is_in_word) {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }
}

/// Whether an element stands for something of its own, unlike formatting or an optional hyphen.
fn is_placeholder(element: &BytesStart) -> Result<bool> {
    let kind = element
        .try_get_attribute("type")?
        .map(|kind| kind.value.to_lowercase());
    let is_within_word = kind.is_some_and(|kind| {
        ["hyphen", "shy", "index"]
            .iter()
            .any(|it| kind.contains(it))
    });
    Ok(element.local_name().into_inner() == "ph" && !is_within_word)
}

struct Units {
    reader: quick_xml::Reader<Take<TextFile>>,
    buffer: Vec<u8>,
    markup: Markup,
    /// How many elements are open.
    depth: usize,
    /// The header's `srclang`.
    source_language: Option<LanguageTag>,
}

impl Units {
    fn new(file: TextFile, markup: Markup) -> Self {
        let mut reader = quick_xml::Reader::from_reader(Read::take(file, 0));
        reader.config_mut().expand_empty_elements = true;
        Self {
            reader,
            buffer: Vec::new(),
            markup,
            depth: 0,
            source_language: None,
        }
    }

    /// The variants of the next `<tu>`.
    fn next(&mut self) -> Result<Option<Vec<UnitText>>> {
        self.reader.get_mut().set_limit(MAX_LINE_BYTES as u64);
        let mut unit = Vec::new();
        // The depths of the open <seg>, and of the outermost code in it.
        let mut segment = None;
        let mut code = None;
        let mut follows_placeholder = false;
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            ensure!(
                self.reader.get_ref().limit() > 0,
                "it is longer than the limit of {} MiB",
                MAX_LINE_BYTES >> 20
            );
            let text = match event? {
                Event::Start(element) => {
                    self.depth += 1;
                    match element.local_name().into_inner() {
                        "header" => {
                            let code = element.try_get_attribute("srclang")?;
                            self.source_language = code.map(|code| LanguageTag::new(&code.value));
                        }
                        "tuv" => unit.push(UnitText::new(&element)?),
                        "seg" => segment = Some(self.depth),
                        name if CODES.contains(&name) && code.is_none() => {
                            code = Some(self.depth);
                            match unit.last_mut().filter(|_| self.markup == Markup::Kept) {
                                Some(variant) => variant.push_code(&element)?,
                                None => follows_placeholder |= is_placeholder(&element)?,
                            }
                        }
                        _ => {}
                    }
                    continue;
                }
                Event::End(element) => {
                    self.depth -= 1;
                    segment = segment.filter(|&at| at <= self.depth);
                    code = code.filter(|&at| at <= self.depth);
                    match element.local_name().into_inner() {
                        "tu" => return Ok(Some(unit)),
                        _ => continue,
                    }
                }
                Event::Eof if self.depth > 0 => {
                    bail!("the file ends before its closing tags, so it may have been cut short")
                }
                Event::Eof => return Ok(None),
                _ if segment.is_none() || code.is_some() => continue,
                Event::Text(text) => text.xml10_content().into_owned(),
                Event::CData(text) => text.xml10_content().into_owned(),
                Event::GeneralRef(entity) => {
                    quick_xml::escape::unescape(&format!("&{};", &*entity))?.into_owned()
                }
                _ => continue,
            };
            if let Some(variant) = unit.last_mut() {
                variant.push(&text, std::mem::take(&mut follows_placeholder));
            }
        }
    }
}
