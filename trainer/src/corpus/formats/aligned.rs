//! A file for each language: plain lines, or the segments of WMT's SGML.

use anyhow::{Context, Result};

use super::{Row, Sink, Text};
use crate::sgml::{self, Key};

type Lines = Box<dyn Iterator<Item = Result<String>>>;

/// The two files have different numbers of lines.
#[derive(Debug)]
pub struct NotParallel([(String, usize); 2]);

impl std::fmt::Display for NotParallel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [(source, sources), (target, targets)] = &self.0;
        write!(
            f,
            "the corpus is not parallel: {source} has {sources} lines, {target} has {targets}"
        )
    }
}

impl std::error::Error for NotParallel {}

pub(super) fn read(texts: &[Text; 2], sink: Sink) -> Result<()> {
    let mut order = Vec::new();
    let mut files = [lines(&texts[0], &mut order)?, lines(&texts[1], &mut order)?];
    // Blank lines after the end of the shorter file shift nothing.
    let (mut counts, mut has_surplus) = ([0; 2], false);
    loop {
        match [files[0].next().transpose()?, files[1].next().transpose()?] {
            [None, None] => break,
            [Some(source), Some(target)] => {
                counts = counts.map(|count| count + 1);
                sink(Row::new(counts[0], [&source, &target]))?;
            }
            [Some(line), None] => {
                (counts[0], has_surplus) = (counts[0] + 1, has_surplus || !line.trim().is_empty())
            }
            [None, Some(line)] => {
                (counts[1], has_surplus) = (counts[1] + 1, has_surplus || !line.trim().is_empty())
            }
        }
    }
    if has_surplus {
        return Err(NotParallel(
            [0, 1].map(|side| (texts[side].path.display().to_string(), counts[side])),
        )
        .into());
    }
    Ok(())
}

/// The first SGML file sets `order`, which the second is arranged in.
fn lines(text: &Text, order: &mut Vec<Key>) -> Result<Lines> {
    let file = text.open()?;
    let name = file.name().to_owned();
    if !sgml::is_sgml(&name, &text.start()?) {
        return Ok(Box::new(file));
    }
    let whole = file.collect::<Result<Vec<_>>>()?.join("\n");
    let mut segments = || {
        let translation = sgml::parse(&whole)?.swap_remove(0);
        if order.is_empty() {
            order.extend(translation.segments.iter().map(|(key, _)| key.clone()));
        }
        translation.arrange(order)
    };
    let segments = segments().with_context(|| format!("cannot read {name} as SGML"))?;
    // A bare `&` is usual in these files, so what is no entity stays as it is.
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&amp;", "&"),
    ];
    Ok(Box::new(segments.into_iter().map(move |segment| {
        Ok(entities.iter().fold(segment, |text, (entity, character)| {
            text.replace(entity, character)
        }))
    })))
}
