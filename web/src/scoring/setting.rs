//! The scorer's settings as the form shows them. One table serves the form, the link and the
//! command.

use serde::{Deserialize, Serialize};

/// One control of the form. It comes after those that decide whether it applies, as smoothing's
/// value does after its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Setting {
    Convention,
    Tokenizer,
    Lowercase,
    EffectiveOrder,
    MaxOrder,
    Smoothing,
    SmoothingValue,
    NltkWeights,
    NltkMethod,
    NltkEpsilon,
    NltkAlpha,
    NltkK,
    NltkAutoReweigh,
    ChrfCharOrder,
    ChrfWordOrder,
    ChrfBeta,
    ChrfLowercase,
    ChrfWhitespace,
    ChrfEpsSmoothing,
    TerCaseSensitive,
    TerNormalized,
    TerNoPunct,
    TerAsianSupport,
    PairedTest,
    Samples,
    Seed,
}

/// Where the form puts a setting.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// What is always in sight.
    Main,
    Bleu,
    Chrf,
    Ter,
    Significance,
}

#[derive(Clone, Copy)]
pub enum Control {
    /// A checkbox, whose value is [`Settings::ON`](super::Settings::ON) or empty.
    Switch,
    Choice(&'static [&'static str]),
    Text,
}

struct SettingFacts {
    setting: Setting,
    group: Group,
    flag: &'static str,
    label: &'static str,
    control: Control,
}

/// A row for each [`Setting`], in its order.
#[rustfmt::skip]
const TABLE: &[SettingFacts] = {
    use {Control::*, Group::*, Setting::*};
    const fn row(setting: Setting, group: Group, flag: &'static str, label: &'static str, control: Control) -> SettingFacts {
        SettingFacts { setting, group, flag, label, control }
    }
    &[
        row(Convention, Main, "like", "Convention", Choice(&["sacrebleu", "multi-bleu", "nltk"])),
        row(Tokenizer, Main, "tokenize", "Tokeniser", Choice(&["13a", "intl", "zh", "char", "none"])),
        row(Lowercase, Main, "lowercase", "Ignore case", Switch),
        row(EffectiveOrder, Main, "bleu-effective-order", "Effective order", Switch),
        row(MaxOrder, Bleu, "bleu-max-order", "Longest n-gram", Text),
        row(Smoothing, Bleu, "smooth-method", "Smoothing", Choice(&["exp", "none", "floor", "add-k"])),
        row(SmoothingValue, Bleu, "smooth-value", "Smoothing value", Text),
        row(NltkWeights, Bleu, "nltk-weights", "Weights", Text),
        row(NltkMethod, Bleu, "nltk-method", "Smoothing method", Choice(&["0", "1", "2", "3", "4", "5", "6", "7"])),
        row(NltkEpsilon, Bleu, "nltk-epsilon", "Epsilon", Text),
        row(NltkAlpha, Bleu, "nltk-alpha", "Alpha", Text),
        row(NltkK, Bleu, "nltk-k", "k", Text),
        row(NltkAutoReweigh, Bleu, "nltk-auto-reweigh", "Reweigh for short text", Switch),
        row(ChrfCharOrder, Chrf, "chrf-char-order", "Character order", Text),
        row(ChrfWordOrder, Chrf, "chrf-word-order", "Word order", Text),
        row(ChrfBeta, Chrf, "chrf-beta", "Beta", Text),
        row(ChrfLowercase, Chrf, "chrf-lowercase", "Ignore case in chrF", Switch),
        row(ChrfWhitespace, Chrf, "chrf-whitespace", "Count white space", Switch),
        row(ChrfEpsSmoothing, Chrf, "chrf-eps-smoothing", "Epsilon smoothing", Switch),
        row(TerCaseSensitive, Ter, "ter-case-sensitive", "Mind case in TER", Switch),
        row(TerNormalized, Ter, "ter-normalized", "Split off punctuation", Switch),
        row(TerNoPunct, Ter, "ter-no-punct", "Remove punctuation", Switch),
        row(TerAsianSupport, Ter, "ter-asian-support", "Asian support", Switch),
        row(PairedTest, Significance, "test", "Paired test", Choice(&["bootstrap", "randomisation"])),
        row(Samples, Significance, "samples", "Samples", Text),
        row(Seed, Significance, "seed", "Seed", Text),
    ]
};

// A setting finds its row by its number, so a table in another order must not compile.
const _: () = {
    assert!(TABLE.len() == Setting::Seed as usize + 1);
    let mut index = 0;
    while index < TABLE.len() {
        assert!(TABLE[index].setting as usize == index);
        index += 1;
    }
};

impl Setting {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.setting)
    }

    /// The setting's name in a link. For most, it is also the flag of `bleuprint score`.
    pub fn flag(self) -> &'static str {
        TABLE[self as usize].flag
    }

    pub fn label(self) -> &'static str {
        TABLE[self as usize].label
    }

    /// What a setting that is always in sight means.
    pub fn explanation(self) -> Option<&'static str> {
        Some(match self {
            Self::Convention => "Whose BLEU to compute. Papers report sacreBLEU's.",
            Self::Tokenizer => {
                "How text is cut into words. 13a is the usual one, and zh is for Chinese."
            }
            Self::EffectiveOrder => "Leaves out n-grams that are longer than the text.",
            _ => return None,
        })
    }

    pub fn group(self) -> Group {
        TABLE[self as usize].group
    }

    pub fn control(self) -> Control {
        TABLE[self as usize].control
    }
}
