//! The words that name a language: its codes, its English name and its own.

use std::collections::HashMap;
use std::sync::LazyLock;

use isolang::Language;

/// Names that `isolang` lacks, or takes for another language, after the ISO 639-1 code that they
/// stand for: ISO 639-2's bibliographic codes, the standard member of a macrolanguage, and common
/// names in other languages.
const ALIASES: [(&str, &str); 37] = [
    ("ar", "arb"),
    ("az", "azj"),
    ("cs", "cze"),
    ("cy", "wel"),
    (
        "de",
        "ger allemand alemán tedesco alemão duits немецкий 德语 ドイツ語",
    ),
    ("el", "gre greek"),
    (
        "en",
        "englisch anglais inglés ingles inglese inglês engels angielski английский 英语 英文 英語 영어",
    ),
    ("es", "spanisch espagnol spagnolo espanhol espanol"),
    ("et", "ekk"),
    ("eu", "baq"),
    ("fa", "per pes farsi"),
    (
        "fr",
        "fre französisch francés francese francês frans francais",
    ),
    ("he", "iw"),
    ("hy", "arm"),
    ("is", "ice"),
    ("it", "italienisch italien"),
    ("ja", "jp japanisch 日语 日文"),
    ("ka", "geo"),
    ("ko", "한국어"),
    ("lv", "lvs"),
    ("mk", "mac"),
    ("mn", "khk"),
    ("ms", "may zsm"),
    ("my", "bur"),
    ("ne", "npi"),
    ("nl", "dut niederländisch"),
    ("no", "nb nob"),
    ("or", "ory odia"),
    ("pa", "punjabi"),
    ("ps", "pbt pashto"),
    ("pt", "pob portugiesisch portugues"),
    ("ro", "rum"),
    ("ru", "russisch"),
    ("sk", "slo"),
    ("sq", "alb als"),
    ("sw", "swh"),
    ("zh", "chi cmn cn mandarin chinesisch 中文 汉语 中国語"),
];

/// Nearly any three letters are some language's code, so only the languages that also have a
/// two-letter code are here.
static COMMON: LazyLock<HashMap<String, Language>> = LazyLock::new(|| {
    let mut names = HashMap::new();
    for language in Language::match_names(|_| true) {
        let Some(code) = language.to_639_1() else {
            continue;
        };
        let own = [code, language.to_639_3(), language.to_name()];
        for name in own.into_iter().chain(language.to_autonym()) {
            names.insert(name.to_lowercase(), language);
        }
    }
    for (code, aliases) in ALIASES {
        let language = Language::from_639_1(code).expect("the aliases are of ISO 639-1 codes");
        names.extend(aliases.split(' ').map(|alias| (alias.into(), language)));
    }
    names
});

/// The common language that a word in lower case names.
pub(super) fn common(word: &str) -> Option<Language> {
    COMMON.get(word).copied()
}
