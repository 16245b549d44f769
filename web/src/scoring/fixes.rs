//! What is wrong with an input, in words, and the change that a click makes to mend it.

use shared::metrics::{Problem, Warning};

use super::detokenize::detokenized;
use super::{BoxId, BoxText, Origin, ParallelText, ScoreInput, Scored, Setting, Settings};

/// The longest box, in bytes, that may be one segment broken into lines and not a corpus.
const LONGEST_JOINED: usize = 5_000;

const RETURNS_AS_BREAKS: &str = "Take the carriage returns for line breaks";

/// A sentence about the input, with the button that follows it.
pub struct Remark {
    pub text: String,
    /// The button's label, and what it does.
    pub fix: Option<(String, Fix)>,
}

#[derive(Clone, Copy)]
pub enum Fix {
    Set(Setting, &'static str),
    Rewrite(BoxId, fn(&str) -> String),
    /// Normalises a box to NFC.
    Compose(BoxId),
    /// Rewrites every box.
    RewriteAll(fn(&str) -> String),
    /// Makes each box one line.
    JoinLines,
    /// Shows the segment with this index, where only the user can tell what is right.
    Show(usize),
}

impl Fix {
    /// Mends `input`. A fix to text starts from `read`, which is the input with its test sets read.
    /// `nfc` is the browser's normalisation, which spares the page its tables.
    pub fn apply(self, input: &mut ScoreInput, read: &ScoreInput, nfc: fn(&str) -> String) {
        match self {
            Self::Set(setting, value) => input.settings.set(setting, value),
            Self::Rewrite(slot, rewrite) => {
                *input = read.clone();
                let texts = input.candidates.iter_mut().chain(&mut input.references);
                for text in texts.filter(|text| text.origin != Origin::File) {
                    text.origin = Origin::Page;
                }
                let old = read.get(slot).cloned().unwrap_or_default();
                let text = rewrite(&old.text).into();
                input.set(
                    slot,
                    BoxText {
                        text,
                        origin: Origin::Page,
                        ..old
                    },
                );
            }
            Self::Compose(slot) => Self::Rewrite(slot, nfc).apply(input, read, nfc),
            Self::RewriteAll(rewrite) => {
                for (slot, _) in read.filled() {
                    let so_far = if slot == BoxId::Candidate(0) {
                        read.clone()
                    } else {
                        input.clone()
                    };
                    Self::Rewrite(slot, rewrite).apply(input, &so_far, nfc);
                }
            }
            Self::JoinLines => {
                *input = read.clone();
                for (slot, text) in read.filled() {
                    input.set(slot, BoxText::joined(text.content()));
                }
            }
            Self::Show(_) => {}
        }
    }
}

impl ScoreInput {
    /// A way to give the boxes equally many lines, if they have not.
    pub fn fix_for_line_counts(&self) -> Option<(String, Fix)> {
        if !self.is_complete() || ParallelText::of(self).is_ok() {
            return None;
        }
        let mends = |(_, fix): &(&str, Fix)| {
            let mut mended = self.clone();
            fix.apply(&mut mended, self, str::to_owned);
            ParallelText::of(&mended).is_ok()
        };
        // Joining lines would hide that one is missing, unless a box has only the one.
        let is_one_segment = self
            .filled()
            .any(|(_, it)| it.content().trim().lines().count() == 1)
            && self.filled().all(|(_, it)| it.text.len() <= LONGEST_JOINED);
        let fixes = [
            Some((RETURNS_AS_BREAKS, Fix::RewriteAll(with_line_feeds))),
            Some((
                "Remove the blank lines",
                Fix::RewriteAll(without_blank_lines),
            )),
            is_one_segment.then_some(("Score each box as one segment", Fix::JoinLines)),
        ];
        let (label, fix) = fixes.into_iter().flatten().find(mends)?;
        Some((label.into(), fix))
    }
}

impl Scored {
    /// The report's warnings.
    pub fn warnings(&self) -> impl Iterator<Item = Remark> {
        let text = self.text();
        let warnings = self.results.report.warnings.iter();
        warnings.map(move |warning| self.remark(warning, text.slot(warning.side, warning.system)))
    }

    /// Advice for a text that is too short for BLEU's longest n-grams.
    pub fn effective_order_advice(&self) -> Option<Remark> {
        let is_short = self.terms().counts.orders().iter().any(|it| it.total == 0);
        let is_off = self.input.settings.get(Setting::EffectiveOrder)?.is_empty();
        let text =
            "For single sentences, sacreBLEU leaves out the orders that they are too short for.";
        let fix = Fix::Set(Setting::EffectiveOrder, Settings::ON);
        (is_short && is_off).then(|| Remark {
            text: text.into(),
            fix: Some(("Use the effective order".into(), fix)),
        })
    }

    /// Whether the boxes still have equally many lines if each carriage return ends one.
    fn has_lines_between_returns(&self) -> bool {
        let lines = |(_, text): (BoxId, &BoxText)| {
            with_line_feeds(text.content()).trim_end().lines().count()
        };
        let counts = Vec::from_iter(self.input.filled().map(lines));
        counts.iter().all(|&count| count == counts[0])
    }

    fn remark(&self, warning: &Warning, slot: BoxId) -> Remark {
        let Warning { problem, line, .. } = *warning;
        let mut text = format!("{}, line {line}: {problem}.", slot.label());
        let rewrite = |label: &str, rewrite| (label.to_owned(), Fix::Rewrite(slot, rewrite));
        // multi-bleu has no tokeniser to choose.
        let has_tokenizer = self.input.settings.get(Setting::Tokenizer).is_some();
        let fix = match problem {
            Problem::Unspaced(_) if !has_tokenizer => return Remark { text, fix: None },
            Problem::Unspaced(tokenizer) => (
                format!("Use the {tokenizer} tokeniser"),
                Fix::Set(Setting::Tokenizer, tokenizer.name()),
            ),
            Problem::Tokenized | Problem::TokenizedAlone => {
                rewrite("Rejoin its punctuation", |text| by_line(text, detokenized))
            }
            Problem::SubwordMarks => {
                rewrite("Join the subwords", |text| by_line(text, with_whole_words))
            }
            Problem::Decomposed => ("Compose the accents".into(), Fix::Compose(slot)),
            Problem::NulCharacters => rewrite("Remove them", |text| text.replace('\0', "")),
            Problem::CarriageReturns if self.has_lines_between_returns() => {
                (RETURNS_AS_BREAKS.into(), Fix::RewriteAll(with_line_feeds))
            }
            Problem::CarriageReturns => rewrite("Make it a space", |text| {
                by_line(text, |it| it.replace('\r', " "))
            }),
            _ => {
                text += &format!(" Fix: {}.", problem.fix());
                (format!("Show line {line}"), Fix::Show(line - 1))
            }
        };
        Remark {
            text,
            fix: Some(fix),
        }
    }
}

fn by_line(text: &str, rewrite: fn(&str) -> String) -> String {
    let lines = text.split('\n').map(|line| line.trim_end_matches('\r'));
    Vec::from_iter(lines.map(rewrite)).join("\n")
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn without_blank_lines(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The text that byte-level BPE has spelt with a printable character for each byte. The bytes that
/// are none in Latin-1 get the characters from U+0100 on, in their order.
fn from_byte_level(line: &str) -> Option<String> {
    let is_printable = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..);
    let byte = |character: char| match u32::from(character).checked_sub(0x100) {
        Some(index) => (0..=u8::MAX)
            .filter(|it| !is_printable(it))
            .nth(index as usize),
        None => u8::try_from(character).ok(),
    };
    String::from_utf8(line.chars().map(byte).collect::<Option<_>>()?).ok()
}

/// Undoes SentencePiece and byte-level BPE, which mark spaces, and the tools that mark joints.
fn with_whole_words(line: &str) -> String {
    const SPACES: [char; 2] = ['▁', 'Ġ'];
    if line.contains(SPACES) {
        let joined = line.replace(' ', "");
        let decoded = from_byte_level(&joined).filter(|_| line.contains('Ġ'));
        return decoded
            .unwrap_or_else(|| joined.replace(SPACES, " "))
            .trim()
            .into();
    }
    let joints = ["@@ ", " ##", " ￭", "￭ "].into_iter();
    let joined = joints.fold(line.to_owned(), |line, joint| line.replace(joint, ""));
    joined.trim_end_matches("@@").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(fix: Fix, input: &ScoreInput) -> ScoreInput {
        let mut mended = input.clone();
        fix.apply(&mut mended, input, |text| text.replace("a\u{308}", "ä"));
        mended
    }

    #[test]
    fn a_fix_gives_the_text_that_was_meant_and_ends_the_warning() {
        let reference = "Der Bär (ein Tier) schläft.\n";
        for candidate in [
            "Der Bär ( ein Tier ) schläft .\n",
            "Der Bär (ein Ti@@ er) schl@@ äft.\r\n",
            "Der Bär (ein Ti ##er) schläft.\n",
            "Der Bär (￭ ein Tier ￭) schläft.\n",
            "▁Der ▁Bär ▁( ein ▁Tier ) ▁schl äft.\n",
            "Der ĠB Ã¤ r Ġ( ein ĠTier ) Ġschl Ã¤ft .\n",
            "Der Bär (ein\rTier) schläft.\n",
            "Der Ba\u{308}r (ein Tier) schla\u{308}ft.\n",
            "Der\0 Bär (ein Tier) schläft.\n",
        ] {
            let scored = Scored::of(ScoreInput::of(&[candidate], &[reference]));
            let (_, fix) = scored.warnings().next().expect(candidate).fix.unwrap();
            let mended = mended(fix, &scored.input);
            assert_eq!(&*mended.candidates[0].text, reference);
            assert_eq!(Scored::of(mended).warnings().count(), 0);
        }
    }

    #[test]
    fn a_warning_names_its_box_and_says_what_no_click_can_do() {
        let scored = Scored::of(ScoreInput::of(
            &["Hi there."],
            &["", r#"{"text": "Hi there."}"#],
        ));
        let remark = scored.warnings().next().unwrap();
        assert!(
            remark
                .text
                .starts_with("Reference 2, line 1: the lines are JSON")
        );
        assert!(remark.text.contains(" Fix: take the translation out"));
        assert!(matches!(remark.fix, Some((_, Fix::Show(0)))));
    }

    #[test]
    fn unequal_line_counts_are_mended() {
        for (candidate, segments) in [("a\rb\r", 2), ("a\n\nb\n\n", 2), ("a b", 1)] {
            let input = ScoreInput::of(&[candidate], &["a\nb"]);
            let (_, fix) = input.fix_for_line_counts().unwrap();
            let mended = mended(fix, &input);
            assert!(mended.fix_for_line_counts().is_none());
            assert_eq!(Scored::of(mended).segments(), segments);
        }
        assert!(
            ScoreInput::of(&["a\nc"], &["a\nb\nc"])
                .fix_for_line_counts()
                .is_none()
        );
    }
}
