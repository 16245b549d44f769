//! The test sets of WMT, IWSLT and others, by the names and with the fields that sacreBLEU gives them.

mod cache;
mod catalogue;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use shared::metrics::is_space;
use shared::metrics::test_set::{Format, Order, TestSet, TextRole};

use crate::text_file::{Encoding, TextFile};
pub use cache::TestSetCache;
pub use catalogue::Listing;
use catalogue::{PairFiles, TestSetLayout};

/// What SGML says of a document, each under the name of its attribute.
const SGML_FIELDS: [&str; 3] = ["docid", "genre", "origlang"];

/// Something that each segment has: its source, a reference, a system's output, or a fact of its document.
struct SegmentField {
    name: String,
    /// Or why a system's output cannot be had.
    lines: Result<Vec<String>, String>,
}

/// One language pair of a test set.
pub struct NamedSet {
    listing: Listing,
    pair: String,
    fields: Vec<SegmentField>,
}

/// Which documents of a set are wanted.
#[derive(Default)]
pub struct DocumentFilter {
    /// The language that they were written in or, after `non-`, were not.
    pub origlang: Option<String>,
    /// What their domain or their tag holds.
    pub subset: Option<Regex>,
}

impl NamedSet {
    pub fn open(name: &str, pair: &str, cache: &TestSetCache) -> Result<Self> {
        let listing = Listing::find(name)?;
        let files = listing.pair(pair)?;
        let fields = match listing.kind {
            TestSetLayout::Xml => xml_fields(&cache.original(&listing, files.files[0])?),
            TestSetLayout::Text | TestSetLayout::Sgml => {
                separate_fields(&listing, pair, files, cache)
            }
        };
        let set = Self {
            fields: fields.with_context(|| format!("cannot read {name}"))?,
            pair: pair.into(),
            listing,
        };
        let segments = set.field("src")?.len();
        for SegmentField { name: field, lines } in &set.fields {
            let found = lines.as_ref().map_or(segments, Vec::len);
            ensure!(
                found == segments,
                "{name} has {segments} lines of src and {found} of {field}, so its copy in the cache is damaged: remove it"
            );
        }
        Ok(set)
    }

    pub fn field_names(&self) -> Vec<&str> {
        self.fields.iter().map(|field| &*field.name).collect()
    }

    /// Where there are several references, `ref` is the first in order of name.
    pub fn field(&self, name: &str) -> Result<&[String]> {
        let is_wanted =
            |it: &&SegmentField| it.name == name || (name == "ref" && it.name.starts_with("ref:"));
        let set = self.listing.name;
        let Some(field) = self
            .fields
            .iter()
            .filter(is_wanted)
            .min_by_key(|it| &it.name)
        else {
            bail!(
                "{set} has no field {name:?}. It has: {}",
                self.field_names().join(", ")
            );
        };
        match &field.lines {
            Ok(lines) => Ok(lines),
            Err(why) => bail!("{name} of {set} cannot be read: {why}"),
        }
    }

    /// The references that translations are scored against. There is at least one.
    pub fn references(&self) -> Result<Vec<&[String]>> {
        let translators = &self.listing.pair(&self.pair)?.translators;
        let is_scored = |name: &&str| match self.listing.kind {
            TestSetLayout::Xml => translators.iter().any(|it| reference_name(it) == *name),
            TestSetLayout::Text | TestSetLayout::Sgml => name.starts_with("ref"),
        };
        let names = self.field_names().into_iter().filter(is_scored);
        let references = names
            .map(|name| self.field(name))
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            !references.is_empty(),
            "{} has no reference",
            self.listing.name
        );
        Ok(references)
    }

    /// For each segment, whether it is selected.
    pub fn select(&self, selection: &DocumentFilter) -> Result<Vec<bool>> {
        let mut kept = vec![true; self.field("src")?.len()];
        if let Some(wanted) = &selection.origlang {
            let unwanted = wanted.strip_prefix("non-");
            for (is_kept, language) in kept.iter_mut().zip(self.field("origlang")?) {
                *is_kept &= unwanted.map_or(language == wanted, |it| language != it);
            }
        }
        if let Some(pattern) = &selection.subset {
            let tags = &self.listing.tags;
            let labels = match self.listing.kind {
                TestSetLayout::Xml => Vec::from_iter(self.field("domain")?.iter().map(|it| &**it)),
                _ if tags.is_empty() => {
                    bail!("the documents of {} have no subsets", self.listing.name)
                }
                _ => {
                    let ids = self.field("docid")?.iter();
                    ids.map(|id| tags.get(&**id).copied().unwrap_or_default())
                        .collect()
                }
            };
            for (is_kept, label) in kept.iter_mut().zip(labels) {
                *is_kept &= pattern.is_match(label);
            }
        }
        Ok(kept)
    }
}

fn reference_name(translator: &str) -> String {
    match translator {
        "" => "ref".into(),
        _ => format!("ref:{translator}"),
    }
}

fn field(name: impl Into<String>, lines: Vec<String>) -> SegmentField {
    SegmentField {
        name: name.into(),
        lines: Ok(lines),
    }
}

fn read_lines(path: &Path) -> Result<Vec<String>> {
    let lines = TextFile::open(path, Encoding::default())?;
    lines
        .map(|line| Ok(line?.trim_end_matches(is_space).to_owned()))
        .collect()
}

fn parse(path: &Path, format: Format) -> Result<TestSet> {
    let text = read_lines(path)?.join("\n");
    TestSet::parse(&text, format)
        .with_context(|| format!("cannot read {} as {format}", path.display()))
}

/// The fields of a set that has a file for the source and for each reference.
fn separate_fields(
    set: &Listing,
    pair: &str,
    files: &PairFiles,
    cache: &TestSetCache,
) -> Result<Vec<SegmentField>> {
    let mut names = vec!["src".to_owned()];
    match files.files.len() - 1 {
        1 => names.push("ref".into()),
        count => names.extend((0..count).map(|index| format!("ref:{index}"))),
    }
    let facts = if set.kind == TestSetLayout::Sgml {
        &SGML_FIELDS[..]
    } else {
        &[]
    };
    let all_names = names.iter().map(|it| &**it).chain(facts.iter().copied());
    let plain = all_names.filter_map(|name| Some((name, cache.plain(set, pair, name)?)));
    if names
        .iter()
        .all(|name| cache.plain(set, pair, name).is_some())
    {
        return plain
            .map(|(name, path)| Ok(field(name, read_lines(&path)?)))
            .collect();
    }

    let mut fields = Vec::new();
    let mut about_documents = Vec::new();
    for (name, &file) in names.iter().zip(&files.files) {
        let path = cache.original(set, file)?;
        if ![".sgm", ".xml"].iter().any(|end| file.1.ends_with(end)) {
            fields.push(field(name, read_lines(&path)?));
            continue;
        }
        let parsed = parse(&path, Format::Sgml)?;
        let (order, lines) = parsed.in_file_order();
        fields.push(field(name, lines));
        if name == "src" {
            about_documents.extend(facts.iter().map(|&it| field(it, parsed.facts(it, &order))));
        }
    }
    fields.extend(about_documents);
    Ok(fields)
}

fn xml_fields(path: &Path) -> Result<Vec<SegmentField>> {
    let set = parse(path, Format::Wmt)?;
    // The references decide which segments count.
    let mut order = Order::default();
    let references = set.texts(TextRole::Reference, &mut order)?.into_iter();
    let source = set.texts(TextRole::Source, &mut order)?.swap_remove(0);
    let mut fields = vec![field("src", source.lines)];
    fields.extend(references.map(|text| field(reference_name(&text.name), text.lines)));
    fields.push(field("docid", set.facts("id", &order)));
    fields.push(field("origlang", set.facts("origlang", &order)));
    fields.extend(set.systems(&order).map(|(name, lines)| SegmentField {
        name: name.into(),
        lines: lines.map_err(|error| error.to_string()),
    }));
    let domains = set.facts("domain", &order);
    if domains.iter().any(|domain| !domain.is_empty()) {
        fields.push(field("domain", domains));
    }
    Ok(fields)
}
