//! Finding the translations of a teacher that a student should not learn from.

use std::collections::HashSet;

use text::letter_runs;

/// How far a translation's length may be from the usual one for its source, as a factor.
const MAX_LENGTH_FACTOR: f32 = 1.4;
/// Added to both lengths, in characters, since short sentences vary most.
const SLACK: f32 = 15.0;
/// A source with fewer words that are not names may well be its own translation.
const FEWEST_WORDS: usize = 3;
/// A teacher that ignores its source has nothing to go by, so its tokens are improbable. Their mean
/// log-probability is the best cheap sign of that (Guerreiro et al. 2023). Of 900 everyday
/// sentences, t5-small answered 14 with something else, and only those and one more scored below this.
const LOWEST_SCORE: f32 = -1.0;

/// Whether a translation with this mean log-probability probably says something else than its source.
pub fn is_invented(score: f32) -> bool {
    score < LOWEST_SCORE
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// See [`is_invented`].
    Invented,
    /// The translation is empty, or much shorter than is usual.
    CutOff,
    /// The translation is much longer than is usual, as one that repeats itself is.
    TooLong,
    UnknownToken,
    Copied,
    AlteredNumber,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Invented => "that probably say something else",
            Self::CutOff => "cut off",
            Self::TooLong => "too long",
            Self::UnknownToken => "with an unknown token",
            Self::Copied => "mostly copied",
            Self::AlteredNumber => "with an altered number",
        })
    }
}

/// The fault of each source and translation, if it has one. Lengths are judged against the median
/// of all the pairs, so that the languages do not matter.
pub fn review(pairs: &[[&str; 2]]) -> Vec<Option<Fault>> {
    let length = |text: &str| text.chars().count() as f32;
    let ratios = pairs
        .iter()
        .map(|[source, target]| length(target) / length(source).max(1.0));
    let mut ratios = Vec::from_iter(ratios.filter(|&ratio| ratio > 0.0));
    ratios.sort_by(f32::total_cmp);
    let usual_ratio = ratios.get(ratios.len() / 2).copied().unwrap_or(1.0);

    let fault = |&[source, target]: &[&str; 2]| {
        let factor = (length(target) / usual_ratio + SLACK) / (length(source) + SLACK);
        let has_new = |mark: &&str| target.contains(mark) && !source.contains(mark);
        if target.is_empty() || factor < MAX_LENGTH_FACTOR.recip() {
            Some(Fault::CutOff)
        } else if factor > MAX_LENGTH_FACTOR {
            Some(Fault::TooLong)
        } else if ["\u{fffd}", "<unk>"].iter().any(has_new) {
            Some(Fault::UnknownToken)
        } else if is_copied(source, target) {
            Some(Fault::Copied)
        } else {
            (numbers(source) != numbers(target)).then_some(Fault::AlteredNumber)
        }
    };
    pairs.iter().map(fault).collect()
}

/// Whether the target has most of the source's words, but for those with a capital.
fn is_copied(source: &str, target: &str) -> bool {
    let written = HashSet::<&str>::from_iter(letter_runs(target));
    let words = letter_runs(source).filter(|word| !word.starts_with(char::is_uppercase));
    let words = Vec::from_iter(words);
    let copied = words.iter().filter(|word| written.contains(*word)).count();
    words.len() >= FEWEST_WORDS && 2 * copied > words.len()
}

/// The runs of digits, sorted. A translation may reorder numbers and change their separators.
fn numbers(text: &str) -> Vec<&str> {
    let runs = text.split(|c: char| !c.is_ascii_digit());
    let mut runs = Vec::from_iter(runs.filter(|run| !run.is_empty()));
    runs.sort_unstable();
    runs
}

#[test]
fn each_fault_is_found_and_sound_pairs_pass() {
    let source = "On May 3 the old ferry carried 1,200 people to Dover.";
    let cases = [
        (
            "Am 3. Mai brachte die alte Fähre 1.200 Leute nach Dover.",
            None,
        ),
        (
            "1 200 Leute brachte die alte Fähre am 3. Mai nach Dover.",
            None,
        ),
        ("", Some(Fault::CutOff)),
        ("Am 3. Mai 1.200 Leute.", Some(Fault::CutOff)),
        (
            "Am 3. Mai brachte die alte alte alte alte alte alte alte alte alte Fähre 1.200 Leute nach Dover.",
            Some(Fault::TooLong),
        ),
        (
            "Am 3. Mai brachte die alte F\u{fffd}hre 1.200 Leute nach Dover.",
            Some(Fault::UnknownToken),
        ),
        (
            "Am 3. Mai the old ferry carried 1.200 Leute nach Dover.",
            Some(Fault::Copied),
        ),
        (
            "Am 3. Mai brachte die alte Fähre 1.300 Leute nach Dover.",
            Some(Fault::AlteredNumber),
        ),
    ];
    let pairs = cases.map(|(target, _)| [source, target]);
    assert_eq!(review(&pairs), cases.map(|(_, fault)| fault));

    assert_eq!(review(&[["New York", "New York"]]), [None]);
    let short = [[
        "The old ferry carried many people to Dover.",
        "旧渡轮把许多人送到多佛。",
    ]];
    assert_eq!(review(&short), [None]);
    assert_eq!(review(&[]), []);
}
