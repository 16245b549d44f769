//! The marks that end sentences and clauses, and their plain forms.

use unicode_normalization::UnicodeNormalization;

pub const STOPS: [char; 10] = ['.', '!', '?', '…', '。', '！', '？', '؟', '।', '۔'];
/// The stops that no space follows.
pub const FULL_WIDTH_STOPS: [char; 3] = ['。', '！', '？'];
pub const CLAUSE_MARKS: [char; 9] = [',', ';', ':', '，', '；', '：', '、', '،', '؛'];
pub const CLOSERS: [char; 11] = ['"', '\'', ')', '“', '”', '’', '«', '»', '」', '』', '）'];

/// The abbreviations that truecasing knows. Trained models depend on this list, so it never changes;
/// cutting sentences goes by [`Locale`](super::locale::Locale).
const ABBREVIATIONS: &str = "abb abs approx apr aug bd bspw bzgl bzw ca capt cf co col corp dec dept dez dipl dr etc evtl feb fig \
    fr gebr gem gen ggf gov hr hrsg inc ing inkl insb jan jr kap lt ltd max min mind mio mr mrd mrs ms mt nov nr oct okt pp \
    prof rev sen sep sept sgt sog sr st str tel usw vgl vol vs zzgl";

/// Whether a dot after `word` may mark an initial, an abbreviation or a German ordinal.
pub fn is_abbreviation(word: &str) -> bool {
    let is_ordinal =
        (1..=3).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    is_ordinal
        || word.chars().count() == 1
        || ABBREVIATIONS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(word))
}

/// The typewriter's form of a quotation mark or an apostrophe.
pub fn plain_quote(mark: &str) -> Option<&'static str> {
    match mark {
        "\"" | "„" | "“" | "”" | "«" | "»" => Some("\""),
        "'" | "’" | "‘" | "‚" | "‹" | "›" | "´" | "`" => Some("'"),
        _ => None,
    }
}

/// Full-width marks and the ellipsis, as a language with ASCII's punctuation writes them.
pub fn narrowed(marks: &str) -> String {
    marks.replace('。', ".").replace('、', ",").nfkc().collect()
}
