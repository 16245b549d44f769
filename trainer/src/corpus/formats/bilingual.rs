//! Formats that other crates parse and that state their own languages: XLIFF, PO and WMT's XML.

use anyhow::{Context, Result, ensure};
use shared::metrics::test_set::{Format, Order, TestSet, TextRole};
use text::document::{Bilingual, Error, po_pairs, xliff_pairs};

use super::{CorpusFile, Loaded, ReadOptions};
use crate::corpus::language::{Languages, Orientation};
use crate::terminal::grouped;

pub fn xliff(file: &CorpusFile, options: &ReadOptions) -> Result<Loaded> {
    load(
        file,
        "XLIFF",
        xliff_pairs(&file.whole()?, options.markup),
        &options.languages,
    )
}

pub fn po(file: &CorpusFile, options: &ReadOptions) -> Result<Loaded> {
    load(
        file,
        "PO",
        po_pairs(&file.whole()?, options.markup),
        &options.languages,
    )
}

fn load(
    file: &CorpusFile,
    format: &str,
    parsed: Result<Bilingual, Error>,
    languages: &Languages,
) -> Result<Loaded> {
    let name = file.name();
    let parsed = parsed.with_context(|| format!("cannot read {name} as {format}"))?;
    let skipped = grouped(parsed.skipped);
    ensure!(
        !parsed.pairs.is_empty() || parsed.skipped == 0,
        "{name} holds no translations: its {skipped} entries are all untranslated or unfinished"
    );
    let mut loaded = Loaded::new(match parsed.skipped {
        0 => format.into(),
        _ => format!("{format}, without {skipped} untranslated or unfinished entries"),
    });
    let mut orientation = Orientation::new(languages);
    for pair in &parsed.pairs {
        let labels = [&pair.source_language, &pair.target_language];
        let labels = labels.map(|label| label.as_deref().unwrap_or_default());
        if let Some(sides) = orientation.apply(labels, [&pair.source, &pair.target]) {
            loaded.push(pair.line, sides);
        }
    }
    loaded.languages = orientation.languages();
    loaded.warnings.extend(orientation.finish(&name)?);
    Ok(loaded)
}

pub fn parse(file: &CorpusFile, format: Format) -> Result<TestSet> {
    let set = TestSet::parse(&file.whole()?, format);
    let mut set = set.with_context(|| format!("cannot read {} as {format}", file.name()))?;
    set.decode_entities();
    Ok(set)
}

pub fn holds_both(set: &TestSet) -> bool {
    set.has(TextRole::Source) && set.has(TextRole::Reference)
}

/// The source and the first reference of a test set in one file.
pub fn test_set(file: &CorpusFile, format: Format, languages: &Languages) -> Result<Loaded> {
    let name = file.name();
    let set = parse(file, format)?;
    ensure!(
        holds_both(&set),
        "{name} is {format} that holds one language: give the source's file, then the reference's"
    );
    // The reference fixes the order, so that segments without one are left out.
    let mut order = Order::default();
    let mut texts = |role| {
        set.texts(role, &mut order)
            .with_context(|| format!("cannot read {name} as {format}"))
    };
    let references = texts(TextRole::Reference)?;
    let source = texts(TextRole::Source)?.swap_remove(0);
    let reference = &references[0];

    let mut loaded = Loaded::new(match references.len() {
        1 => format.to_string(),
        count => format!("{format}, with the first of its {count} references"),
    });
    let labels = [&source, reference].map(|text| text.language.as_deref().unwrap_or_default());
    let mut orientation = Orientation::new(languages);
    for (number, (source, target)) in (1..).zip(source.lines.iter().zip(&reference.lines)) {
        if let Some(sides) = orientation.apply(labels, [source, target]) {
            loaded.push(number, sides);
        }
    }
    loaded.languages = orientation.languages();
    loaded.warnings.extend(orientation.finish(&name)?);
    Ok(loaded)
}
