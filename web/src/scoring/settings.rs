//! The scorer's settings, by the names of the flags of `bleuprint score`. One table gives the form,
//! the link and the command.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use shared::metrics::{
    Bleu, BleuOptions, Chrf, ChrfOptions, NltkOptions, NltkSmoothing, Resampling, Smoothing, Ter,
    TerOptions,
};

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
pub enum Kind {
    /// Its value is "1" or empty.
    Switch,
    Choice(&'static [&'static str]),
    Text,
}

pub struct Field {
    pub flag: &'static str,
    pub label: &'static str,
    pub group: Group,
    pub kind: Kind,
    /// Its default among these settings, or `None` if it has no meaning among them.
    pub default: fn(&Settings) -> Option<&'static str>,
}

const fn field(
    group: Group,
    flag: &'static str,
    label: &'static str,
    kind: Kind,
    default: fn(&Settings) -> Option<&'static str>,
) -> Field {
    Field {
        flag,
        label,
        group,
        kind,
        default,
    }
}

#[rustfmt::skip]
pub const FIELDS: &[Field] = {
    use {Group::*, Kind::*};
    &[
        field(Main, "like", "Convention", Choice(&["sacrebleu", "multi-bleu", "nltk"]), |_| Some("sacrebleu")),
        field(Main, "tokenize", "Tokeniser", Choice(&["13a", "intl", "zh", "char", "none"]), |it| it.sacre("13a").or(it.nltk("none"))),
        field(Main, "lowercase", "Ignore case", Switch, |_| Some("")),
        field(Main, "bleu-effective-order", "Effective order", Switch, |it| it.sacre("")),
        field(Bleu, "bleu-max-order", "Longest n-gram", Text, |it| it.sacre("4")),
        field(Bleu, "smooth-method", "Smoothing", Choice(&["exp", "none", "floor", "add-k"]), |it| it.sacre("exp")),
        field(Bleu, "smooth-value", "Smoothing value", Text, |it| match it.get("smooth-method") { "floor" => Some("0.1"), "add-k" => Some("1"), _ => None }),
        field(Bleu, "nltk-weights", "Weights", Text, |it| it.nltk("0.25,0.25,0.25,0.25")),
        field(Bleu, "nltk-method", "Smoothing method", Choice(&["0", "1", "2", "3", "4", "5", "6", "7"]), |it| it.nltk("0")),
        field(Bleu, "nltk-epsilon", "Epsilon", Text, |it| (it.get("nltk-method") == "1").then_some("0.1")),
        field(Bleu, "nltk-alpha", "Alpha", Text, |it| (it.get("nltk-method") == "6").then_some("5")),
        field(Bleu, "nltk-k", "k", Text, |it| matches!(it.get("nltk-method"), "4" | "7").then_some("5")),
        field(Bleu, "nltk-auto-reweigh", "Reweigh for short text", Switch, |it| it.nltk("")),
        field(Chrf, "chrf-char-order", "Character order", Text, |it| it.sacre("6")),
        field(Chrf, "chrf-word-order", "Word order", Text, |it| it.sacre("0")),
        field(Chrf, "chrf-beta", "Beta", Text, |it| it.sacre("2")),
        field(Chrf, "chrf-lowercase", "Ignore case in chrF", Switch, |it| it.sacre("")),
        field(Chrf, "chrf-whitespace", "Count white space", Switch, |it| it.sacre("")),
        field(Chrf, "chrf-eps-smoothing", "Epsilon smoothing", Switch, |it| it.sacre("")),
        field(Ter, "ter-case-sensitive", "Mind case in TER", Switch, |it| it.sacre("")),
        field(Ter, "ter-normalized", "Split off punctuation", Switch, |it| it.sacre("")),
        field(Ter, "ter-no-punct", "Remove punctuation", Switch, |it| it.sacre("")),
        field(Ter, "ter-asian-support", "Asian support", Switch, |it| it.sacre("")),
        field(Significance, "test", "Paired test", Choice(&["bootstrap", "randomisation"]), |_| Some("bootstrap")),
        field(Significance, "samples", "Samples", Text, |it| Some(if it.randomises() { "10000" } else { "1000" })),
        field(Significance, "seed", "Seed", Text, |_| Some("12345")),
    ]
};

/// The values that the user gave, by flag.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings(Vec<(String, String)>);

impl Settings {
    /// The value in force: empty if the setting has no meaning among the others.
    pub fn get(&self, flag: &str) -> &str {
        let default = (field_of(flag).default)(self);
        let given = self.0.iter().find(|(name, _)| name == flag);
        default.map_or("", |default| given.map_or(default, |(_, value)| value))
    }

    /// A value that a switch or a choice cannot have is not taken.
    pub fn set(&mut self, flag: &str, value: &str) {
        let is_allowed = match field_of(flag).kind {
            Kind::Switch => matches!(value, "" | "1"),
            Kind::Choice(choices) => choices.contains(&value),
            Kind::Text => true,
        };
        if is_allowed {
            self.0.retain(|(name, _)| name != flag);
            self.0.push((flag.into(), value.into()));
        }
    }

    /// The settings in force that are not at their defaults.
    pub fn changed(&self) -> impl Iterator<Item = (&'static Field, &str)> {
        let values = FIELDS.iter().map(|field| (field, self.get(field.flag)));
        values.filter(|(field, value)| (field.default)(self).is_some_and(|it| it != *value))
    }

    /// Whether the convention is sacreBLEU's, which alone has chrF and TER.
    pub fn is_sacrebleu(&self) -> bool {
        self.get("like") == "sacrebleu"
    }

    pub fn randomises(&self) -> bool {
        self.get("test") == "randomisation"
    }

    fn sacre(&self, default: &'static str) -> Option<&'static str> {
        self.is_sacrebleu().then_some(default)
    }

    fn nltk(&self, default: &'static str) -> Option<&'static str> {
        (self.get("like") == "nltk").then_some(default)
    }

    fn is_on(&self, flag: &str) -> bool {
        self.get(flag) == "1"
    }

    /// Overwrites `value`, unless the setting has no meaning among the others.
    fn read<T: FromStr>(&self, flag: &str, value: &mut T) -> Result<(), String> {
        if (field_of(flag).default)(self).is_some() {
            *value = parse(flag, self.get(flag))?;
        }
        Ok(())
    }

    pub fn bleu(&self) -> Result<Bleu, String> {
        let lowercase = self.is_on("lowercase");
        let bleu = match self.get("like") {
            "multi-bleu" => Ok(Bleu::multi_bleu(lowercase)),
            "nltk" => {
                let mut options = NltkOptions::default();
                let weights = self.get("nltk-weights").split(',');
                options.weights = weights
                    .map(|it| parse("nltk-weights", it))
                    .collect::<Result<_, _>>()?;
                options.smoothing =
                    NltkSmoothing::ALL[parse::<usize>("nltk-method", self.get("nltk-method"))?];
                (options.lowercase, options.auto_reweigh) =
                    (lowercase, self.is_on("nltk-auto-reweigh"));
                self.read("tokenize", &mut options.tokenizer)?;
                self.read("nltk-epsilon", &mut options.epsilon)?;
                self.read("nltk-alpha", &mut options.alpha)?;
                self.read("nltk-k", &mut options.k)?;
                Bleu::nltk(options)
            }
            _ => {
                let (mut options, mut value) = (BleuOptions::default(), 0.0);
                (options.lowercase, options.effective_order) =
                    (lowercase, self.is_on("bleu-effective-order"));
                self.read("tokenize", &mut options.tokenizer)?;
                self.read("bleu-max-order", &mut options.max_order)?;
                self.read("smooth-value", &mut value)?;
                options.smoothing = match self.get("smooth-method") {
                    "none" => Smoothing::None,
                    "floor" => Smoothing::Floor(value),
                    "add-k" => Smoothing::AddK(value),
                    _ => Smoothing::Exponential,
                };
                Bleu::new(options)
            }
        };
        bleu.map_err(sentence)
    }

    /// BLEU for one segment of a corpus, as `--sentence-level` gives it.
    pub fn sentence_bleu(&self) -> Result<Bleu, String> {
        let mut settings = self.clone();
        settings.set("bleu-effective-order", "1");
        settings.bleu()
    }

    pub fn chrf(&self) -> Result<Chrf, String> {
        let mut options = ChrfOptions::default();
        self.read("chrf-char-order", &mut options.char_order)?;
        self.read("chrf-word-order", &mut options.word_order)?;
        self.read("chrf-beta", &mut options.beta)?;
        options.lowercase = self.is_on("chrf-lowercase");
        options.whitespace = self.is_on("chrf-whitespace");
        options.eps_smoothing = self.is_on("chrf-eps-smoothing");
        Chrf::new(options).map_err(sentence)
    }

    pub fn ter(&self) -> Ter {
        let mut options = TerOptions::default();
        options.case_sensitive = self.is_on("ter-case-sensitive");
        options.normalized = self.is_on("ter-normalized");
        options.no_punct = self.is_on("ter-no-punct");
        options.asian_support = self.is_on("ter-asian-support");
        Ter::new(options)
    }

    pub fn resampling(&self) -> Result<Resampling, String> {
        let mut resampling = Resampling::BOOTSTRAP;
        self.read("samples", &mut resampling.samples)?;
        self.read("seed", &mut resampling.seed)?;
        Ok(resampling)
    }
}

fn field_of(flag: &str) -> &'static Field {
    let field = FIELDS.iter().find(|field| field.flag == flag);
    field.expect("a flag of the table")
}

fn parse<T: FromStr>(flag: &str, text: &str) -> Result<T, String> {
    let refusal = |_| format!("The setting “{}” cannot be “{text}”.", field_of(flag).label);
    text.trim().parse().map_err(refusal)
}

/// A clause as a sentence.
pub fn sentence(clause: impl ToString) -> String {
    let mut text = clause.to_string() + ".";
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}
