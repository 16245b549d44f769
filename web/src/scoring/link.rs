//! An input as the parameters of a link.

use super::{BoxText, ScoreInput, Setting, Settings};

const CANDIDATE: &str = "candidate";
const REFERENCE: &str = "reference";
const MAX_CANDIDATES: usize = 2;

impl ScoreInput {
    /// Each parameter's name and value, not yet encoded.
    pub fn to_parameters(&self) -> Vec<(&'static str, String)> {
        let candidates = self.candidates.iter().map(|text| (CANDIDATE, text));
        let references = self.references.iter().map(|text| (REFERENCE, text));
        let texts = candidates.chain(references);
        let texts = texts.map(|(name, text)| (name, text.text.to_string()));
        let settings = self.settings.changed();
        let settings = settings.map(|(setting, value)| (setting.flag(), value));
        texts.chain(settings).collect()
    }

    /// `values` gives all the values of the parameter with a name. Others are ignored.
    pub fn from_parameters(values: impl Fn(&str) -> Vec<String>) -> Self {
        let texts = |name, most| {
            let mut texts = Vec::from_iter(values(name).iter().map(|text| BoxText::from(&**text)));
            texts.resize(texts.len().clamp(1, most), BoxText::default());
            texts
        };
        let mut settings = Settings::default();
        for setting in Setting::all() {
            if let Some(value) = values(setting.flag()).first() {
                settings.set(setting, value);
            }
        }
        Self {
            candidates: texts(CANDIDATE, MAX_CANDIDATES),
            references: texts(REFERENCE, usize::MAX),
            settings,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(query: &str) -> ScoreInput {
        ScoreInput::from_parameters(|wanted| {
            let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
            let values = pairs.filter(|(name, _)| *name == wanted);
            values.map(|(_, value)| value.to_owned()).collect()
        })
    }

    fn write(input: &ScoreInput) -> String {
        let parameters = input.to_parameters().into_iter();
        Vec::from_iter(parameters.map(|(name, value)| format!("{name}={value}"))).join("&")
    }

    /// Between them, these have every parameter that a released page writes.
    #[test]
    fn released_links_keep_every_setting() {
        for settings in [
            "tokenize=zh&lowercase=1&bleu-effective-order=1&bleu-max-order=2&smooth-method=floor\
             &smooth-value=0.5&chrf-char-order=3&chrf-word-order=2&chrf-beta=1&chrf-lowercase=1\
             &chrf-whitespace=1&chrf-eps-smoothing=1&ter-case-sensitive=1&ter-normalized=1\
             &ter-no-punct=1&ter-asian-support=1&test=randomisation&samples=50&seed=7",
            "like=multi-bleu&lowercase=1",
            "like=nltk&nltk-weights=0.5, 0.5&nltk-method=1&nltk-epsilon=0.2&nltk-auto-reweigh=1",
            "like=nltk&nltk-method=6&nltk-alpha=2",
            "like=nltk&tokenize=13a&nltk-method=7&nltk-k=2",
        ] {
            let link = format!("candidate=a&candidate=b&reference=c&reference=&{settings}");
            assert_eq!(write(&read(&link)), link);
            assert!(read(&link).settings.config(2).is_ok(), "{link}");
        }
    }

    #[test]
    fn what_a_link_cannot_mean_is_ignored() {
        let input = read("candidate=a&candidate=b&candidate=c&tokenize=<b>&lowercase=no&x=1");
        assert_eq!(write(&input), "candidate=a&candidate=b&reference=");
    }
}
