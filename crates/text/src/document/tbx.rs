//! Termbases in TBX, in the editions of 2008 and 2019.

use std::cmp::Reverse;

use super::Error;
use super::xml::{Element, Node, parse};
use crate::language::LanguageTag;

/// How a termbase rates a term. The better is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Deprecated,
    Admitted,
    Preferred,
}

pub fn is_tbx(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(2_048)];
    start.trim_start().starts_with('<') && ["<martif", "<tbx"].iter().any(|it| start.contains(it))
}

/// Each term of the first language, with the best of its entry's terms in the second.
pub fn terms(text: &str, languages: [&str; 2]) -> Result<Vec<[String; 2]>, Error> {
    let root = parse(text)?;
    let wanted = languages.map(LanguageTag::new);
    let mut pairs = Vec::new();
    for entry in named(&root, &["termEntry", "conceptEntry"]) {
        let [sources, targets] = wanted.each_ref().map(|tag| terms_in(entry, tag, text));
        let usable = targets
            .iter()
            .filter(|(_, status)| *status > Status::Deprecated);
        if let Some((target, _)) = usable.min_by_key(|(_, status)| Reverse(*status)) {
            pairs.extend(
                sources
                    .into_iter()
                    .map(|(source, _)| [source, target.clone()]),
            );
        }
    }
    if pairs.is_empty() {
        let reason = format!("no entry has terms in both {}", languages.join(" and "));
        return Err(Error::at(text, root.span.start, reason));
    }
    Ok(pairs)
}

fn terms_in(entry: &Element, language: &LanguageTag, text: &str) -> Vec<(String, Status)> {
    let fit = |section: &Element| language.fit(&LanguageTag::new(section.attribute("xml:lang")?));
    let sections = named(entry, &["langSet", "langSec"]).into_iter();
    let best = sections
        .filter(|it| fit(it).is_some())
        .min_by_key(|it| Reverse(fit(it)));
    let groups = best
        .into_iter()
        .flat_map(|it| named(it, &["tig", "ntig", "termSec"]));
    let term = |group| {
        let notes = named(group, &["termNote", "administrativeStatus", "usageStatus"]);
        let says = |word| {
            notes
                .iter()
                .any(|note| note.text(text).trim().starts_with(word))
        };
        let status = if ["deprecated", "superseded", "notRecommended"]
            .into_iter()
            .any(says)
        {
            Status::Deprecated
        } else if says("preferred") {
            Status::Preferred
        } else {
            Status::Admitted
        };
        let term = whole_text(named(group, &["term"]).first()?, text);
        (!term.trim().is_empty()).then(|| (term.trim().to_owned(), status))
    };
    groups.filter_map(term).collect()
}

/// The outermost elements below `element` that have one of these names.
fn named<'e, 'a>(element: &'e Element<'a>, names: &[&str]) -> Vec<&'e Element<'a>> {
    let within = |child: &'e Element<'a>| match names.contains(&child.local_name()) {
        true => vec![child],
        false => named(child, names),
    };
    element.elements().flat_map(within).collect()
}

fn whole_text(element: &Element, text: &str) -> String {
    let of_node = |node: &Node| match node {
        Node::Element(inner) => whole_text(inner, text),
        _ => node.text(text),
    };
    element.children.iter().map(of_node).collect()
}
