//! Which tokeniser suits a language.

use super::warnings::tokenizer_for_script;
use super::{MetricError, Tokenizer};

impl Tokenizer {
    /// The tokeniser for a language tag such as `de`, `zh-Hant` or `jpn_Jpan`: `zh` for Chinese,
    /// `char` for the other languages without spaces between words, and otherwise `13a`.
    pub fn for_language(tag: &str) -> Self {
        let language = tag.split(['-', '_']).next().unwrap_or_default();
        match &*language.to_ascii_lowercase() {
            "zh" | "zho" | "chi" | "cmn" | "yue" => Self::Chinese,
            "ja" | "jpn" | "th" | "tha" | "lo" | "lao" | "my" | "mya" | "km" | "khm" => {
                Self::Character
            }
            _ => Self::V13a,
        }
    }

    /// The tokeniser for the script of `references` if most have no spaces between words, and
    /// otherwise [`Self::for_language`]. A model's languages may have any names, or none.
    #[doc(hidden)]
    pub fn for_references(tag: &str, references: &[impl AsRef<str>]) -> Self {
        tokenizer_for_script(references).unwrap_or_else(|| Self::for_language(tag))
    }

    /// The tokeniser that `sacrebleu -l` takes for this target language. It differs from
    /// [`Self::for_language`] where that would change sacreBLEU's number.
    ///
    /// # Errors
    ///
    /// For Japanese and Korean, where sacreBLEU uses MeCab.
    #[doc(hidden)]
    pub fn for_sacrebleu_target(target: &str) -> Result<Self, MetricError> {
        match target {
            "zh" => Ok(Self::Chinese),
            "ja" => Err(MetricError::Undefined(
                "for Japanese sacreBLEU uses the ja-mecab tokeniser, which Bleuprint does not have",
            )),
            "ko" => Err(MetricError::Undefined(
                "for Korean sacreBLEU uses the ko-mecab tokeniser, which Bleuprint does not have",
            )),
            _ => Ok(Self::V13a),
        }
    }
}
