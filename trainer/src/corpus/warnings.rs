//! Signs in the text of some pairs that they are not what was meant: markup, another language.

use shared::metrics::{Bleu, Checker, Problem, Side};

use super::TextPair;
use super::language::{Identified, Languages, identify};
use crate::terminal::excerpt;

const SIDES: [&str; 2] = ["source", "target"];
/// No more pairs than this are looked at.
const LOOKED_AT: usize = 2_000;

/// Something in a sentence that is not language.
struct Residue {
    /// The residue's name, as it follows "the text has".
    name: &'static str,
    is_in: fn(&str) -> bool,
    /// The share of one side's sentences from which it is reported. Manuals mention tags, and a few
    /// such sentences do no harm.
    share: f32,
    remedy: &'static str,
}

impl Residue {
    /// A warning about the first of the `sides` of the file called `name` that has enough of it.
    fn warning(&self, name: &str, sides: &[Vec<&str>; 2]) -> Option<String> {
        sides.iter().zip(SIDES).find_map(|(sentences, side)| {
            let found = Vec::from_iter(sentences.iter().filter(|text| (self.is_in)(text)));
            let share = found.len() as f32 / sentences.len() as f32;
            let example = excerpt(found.first().filter(|_| share >= self.share)?);
            Some(format!(
                "the {side} text of {name} has {} in {:.0}% of its sentences, such as {example:?}. {}",
                self.name,
                100.0 * share,
                self.remedy
            ))
        })
    }
}

const REMOVE: &str = "Remove them, or a model will learn to write them.";

/// The signs of text that is not raw. Of those with one name, only the first found is reported.
#[rustfmt::skip]
const RESIDUES: [Residue; 9] = [
    Residue { name: "markup tags", is_in: has_tag, share: 0.1, remedy: REMOVE },
    Residue { name: "markup tags", is_in: is_element, share: 0.02, remedy: "Remove those lines, or their tags." },
    Residue { name: "markup entities", is_in: has_entity, share: 0.1, remedy: "Decode them, or a model will learn to write them." },
    Residue { name: "markup codes", is_in: has_code, share: 0.1, remedy: REMOVE },
    Residue { name: "garbled characters, as of UTF-8 that was read in another encoding,", is_in: is_garbled, share: 0.05, remedy: "Check --encoding, or export the text again." },
    Residue { name: "separators or row numbers", is_in: has_cells, share: 0.9, remedy: "If the file is a table, keep only its column of text." },
    Residue { name: "quotation marks around the whole sentence", is_in: is_quoted, share: 0.9, remedy: REMOVE },
    Residue { name: "keys in place of sentences", is_in: is_key, share: 0.9, remedy: "Pair the text with that of the other language, and not with its key." },
    Residue { name: "nested data", is_in: is_nested, share: 0.5, remedy: "Export the text itself, as TSV or JSON Lines." },
];

/// Warnings about the pairs of a user's file called `name`.
pub fn about_text(name: &str, pairs: &[&TextPair], languages: &Languages) -> Vec<String> {
    let step = pairs.len().div_ceil(LOOKED_AT).max(1);
    let sides = [0, 1].map(|side| {
        let sentences = pairs.iter().step_by(step).map(|pair| pair[side].as_str());
        Vec::from_iter(sentences.filter(|sentence| !sentence.is_empty()))
    });
    let mut warnings = Vec::from_iter(about_languages(name, &sides, languages));
    for alike in RESIDUES.chunk_by(|a, b| a.name == b.name) {
        warnings.extend(
            alike
                .iter()
                .find_map(|residue| residue.warning(name, &sides)),
        );
    }
    warnings.extend((0..2).find_map(|side| {
        let prefix = excerpt(common_prefix(&sides[side])?);
        Some(format!(
            "nearly every {} of {name} starts with {prefix:?}, as for another toolkit's model. Remove it, or a model will expect it.",
            SIDES[side]
        ))
    }));
    warnings
}

fn about_languages(name: &str, sides: &[Vec<&str>; 2], languages: &Languages) -> Option<String> {
    // The first lines of a file are often a title page or a licence.
    let [source, target] = sides.each_ref().map(|side| {
        let step = (side.len() / 100).max(1);
        identify(side.iter().step_by(step).copied())
    });
    let wanted = languages.tags();
    if Identified::are([&target, &source], &wanted) && !Identified::are([&source, &target], &wanted)
    {
        let due = (0..2).filter_map(|side| {
            Some(format!(
                "the {} should be {}",
                SIDES[side],
                languages.0[side].as_ref()?
            ))
        });
        return Some(format!(
            "the two sides of {name} look swapped: {}. Swap the files or the columns, or set --from and --to.",
            Vec::from_iter(due).join(", and ")
        ));
    }
    [source, target].iter().enumerate().find_map(|(side, text)| {
        let code = languages.0[side].as_ref()?;
        let due = wanted[side].as_ref()?;
        let is_the_other = (wanted[1 - side].as_ref()).is_some_and(|other| text.is(other) && !text.is(due));
        let is_wrong = is_the_other || text.is_not(due);
        let found = text.name().filter(|_| is_wrong)?;
        Some(format!(
            "the {} text of {name} looks like {found}, not {code}. Check --from and --to, and the files or columns.",
            SIDES[side]
        ))
    })
}

/// `<b>`, `</g0>`, `<br/>` or `<a href="…">`.
fn has_tag(text: &str) -> bool {
    text.split('<').skip(1).any(|rest| {
        let tag = rest
            .split_once('>')
            .map_or("", |(tag, _)| tag.trim_start_matches('/'));
        let is_name = |name: &str| {
            name.chars()
                .all(|it| it.is_ascii_alphanumeric() || "/:_-".contains(it))
        };
        tag.starts_with(|it: char| it.is_ascii_alphabetic())
            && (is_name(tag.trim_end_matches([' ', '/'])) || tag.contains('='))
    })
}

/// `<talkid>1</talkid>` or `<doc id="1">`, between the sentences of a talk or a sitting.
fn is_element(text: &str) -> bool {
    text.starts_with('<') && text.ends_with('>') && has_tag(text)
}

/// `&nbsp;` or `&#39;`. Moses writes these too, but its text is reported as tokenised.
fn has_entity(text: &str) -> bool {
    let is_entity = |rest: &str| {
        let name = rest
            .split_once(';')
            .map_or("", |(name, _)| name.trim_start_matches('#'));
        (2..=8).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    !text.ends_with(" .") && text.split('&').skip(1).any(is_entity)
}

/// The codes of flash cards, subtitles, forums and translation tools.
fn has_code(text: &str) -> bool {
    let codes = ["[sound:", "{{c1::", "{\\", "\\N", "[/", "{1>", "[1}"];
    codes.iter().any(|code| text.contains(code))
}

/// `Ã¼` for `ü`, `â€™` for `’`, or the replacement character.
fn is_garbled(text: &str) -> bool {
    let mut pairs = text.chars().zip(text.chars().skip(1));
    text.contains('\u{fffd}')
        || pairs.any(|pair| matches!(pair, ('Ã' | 'Ð', '\u{80}'..='\u{bf}') | ('â', '€')))
}

/// A tab or `|||` within it, or a number and a separator before it.
fn has_cells(text: &str) -> bool {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
    text.contains('\t')
        || text.contains("|||")
        || (rest.len() < text.len() && rest.starts_with([',', ';', '|', ' ']))
}

fn is_quoted(text: &str) -> bool {
    ['"', '\'']
        .into_iter()
        .any(|mark| text.starts_with(mark) && text.ends_with(mark))
}

/// `menu.open` or `SAVE_AS`, as catalogues have that keep each language in a file of its own.
fn is_key(text: &str) -> bool {
    let is_joint = |character| character == '.' || character == '_';
    text.trim_matches(is_joint).contains(is_joint)
        && text
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || is_joint(it) || it == '-')
}

fn is_nested(text: &str) -> bool {
    ["{'", "{\"", "['", "[\"", "('", "b'"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// An instruction or a language token that nearly all `sentences` start with: `translate English to
/// German:`, `>>de<<`, `__de__`.
fn common_prefix<'a>(sentences: &[&'a str]) -> Option<&'a str> {
    let first = *sentences.first().filter(|_| sentences.len() >= 5)?;
    let token = first
        .split_whitespace()
        .next()
        .filter(|token| token.ends_with(['<', '>', '_', ']']));
    let prefix = token.or(first
        .split_inclusive([':', '\n'])
        .next()
        .filter(|it| it.len() < first.len()))?;
    let having = sentences
        .iter()
        .filter(|sentence| sentence.starts_with(prefix));
    (10 * having.count() >= 9 * sentences.len() && !has_tag(prefix)).then_some(prefix)
}

/// Warnings that another tool has already tokenised or segmented the text. The scorer knows the signs.
pub fn about_preparation<'a>(pairs: impl Iterator<Item = &'a TextPair>) -> Vec<String> {
    let mut checker = Checker::default();
    pairs.for_each(|pair| checker.add("", pair));
    let found = checker.warnings(Some(&Bleu::default()));
    let signs = [
        (
            Problem::Tokenized,
            "looks already tokenised (lines end in \" .\")",
        ),
        (Problem::SubwordMarks, "has subword marks (@@ or ▁)"),
    ];
    let warning = |(problem, sign): (Problem, &str)| {
        let has = |side: &usize| {
            (found.iter()).any(|it| it.problem == problem && it.side == Side::Reference(*side))
        };
        let sides = Vec::from_iter((0..2).filter(has).map(|side| SIDES[side])).join(" and ");
        (!sides.is_empty()).then(|| format!("the {sides} text {sign}. The model will expect and write such text, and its BLEU cannot be compared with published scores. Give raw text if you have it."))
    };
    signs.into_iter().filter_map(warning).collect()
}
