//! Translation memories in TMX 1.4, and the earlier versions that differ only in `lang`.

use std::io::{Read, Take};

use anyhow::{Context, Result, bail, ensure};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Row, Sink};
use crate::corpus::{Languages, language};
use crate::text_file::{MAX_LINE_BYTES, TextFile};

/// Elements that hold the markup of the original document, not its text.
const CODES: [&str; 5] = ["bpt", "ept", "it", "ph", "ut"];

/// The language code and the text of each variant of a unit.
type Unit = Vec<(String, String)>;

pub fn read(file: TextFile, languages: &Languages, sink: Sink) -> Result<()> {
    let name = file.name().to_owned();
    let mut units = Units {
        reader: Reader::from_reader(Read::take(file, 0)),
        buffer: Vec::new(),
        depth: 0,
    };
    let (mut codes, mut offered, mut has_pair) = (languages.0.clone(), Vec::new(), false);
    for number in 1.. {
        let Some(unit) = units
            .next()
            .with_context(|| format!("cannot read {name} as TMX, at unit {number}"))?
        else {
            break;
        };
        let labels = Vec::from_iter(unit.iter().map(|(code, _)| code.as_str()));
        let mut places = [None; 2];
        for side in 0..2 {
            places[side] = codes[side]
                .as_ref()
                .and_then(|code| language::find(code, &labels, places[1 - side]));
        }
        for side in 0..2 {
            if codes[side].is_none() {
                places[side] = (0..labels.len()).find(|&at| Some(at) != places[1 - side]);
                codes[side] = places[side].map(|at| labels[at].to_owned());
            }
        }
        if offered.len() < 2 {
            offered = labels.iter().map(|label| format!("{label:?}")).collect();
        }
        has_pair |= places.iter().all(Option::is_some);
        sink(Row::new(
            number,
            places.map(|at| at.map_or("", |at| &unit[at].1)),
        ))?;
    }
    ensure!(
        !offered.is_empty(),
        "{name} has no <tu>, so it is not a translation memory in TMX"
    );
    let wanted = codes.map(Option::unwrap_or_default).join(" and ");
    ensure!(
        has_pair,
        "{name} has {}, and no unit in {wanted}: set --from and --to",
        offered.join(" and ")
    );
    Ok(())
}

struct Units {
    reader: Reader<Take<TextFile>>,
    buffer: Vec<u8>,
    /// How many elements are open.
    depth: usize,
}

impl Units {
    fn next(&mut self) -> Result<Option<Unit>> {
        self.reader.get_mut().set_limit(MAX_LINE_BYTES as u64);
        let mut unit = Unit::new();
        // The depths of the open <seg>, and of the outermost code in it.
        let (mut segment, mut code) = (None, None);
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            ensure!(
                self.reader.get_ref().limit() > 0,
                "it is longer than the limit of {} MiB",
                MAX_LINE_BYTES >> 20
            );
            let text = match event? {
                Event::Start(tag) => {
                    self.depth += 1;
                    match tag.local_name().into_inner() {
                        "tuv" => unit.push((language_of(&tag)?, String::new())),
                        "seg" => segment = Some(self.depth),
                        name if CODES.contains(&name) => code = code.or(Some(self.depth)),
                        _ => {}
                    }
                    continue;
                }
                Event::End(tag) => {
                    self.depth -= 1;
                    (segment, code) = (
                        segment.filter(|&at| at <= self.depth),
                        code.filter(|&at| at <= self.depth),
                    );
                    match tag.local_name().into_inner() {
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
            if let Some((_, variant)) = unit.last_mut() {
                variant.push_str(&text);
            }
        }
    }
}

fn language_of(variant: &BytesStart) -> Result<String> {
    let code = variant
        .try_get_attribute("xml:lang")?
        .or(variant.try_get_attribute("lang")?);
    Ok(code.context("a <tuv> has no xml:lang")?.value.into_owned())
}
