//! The writing conventions of a language: how it spells numbers, quotations and abbreviations.
//!
//! They serve every model, also one without a lexicon. A language that is not listed keeps its
//! numbers and quotation marks as they are.

use crate::language::LanguageTag;

/// The lists are words with spaces between them, and are matched in any case.
#[derive(Clone, Copy, Debug)]
pub struct Locale {
    pub code: &'static str,
    pub separators: Option<Separators>,
    /// The opening and the closing quotation mark.
    pub quotes: Option<[&'static str; 2]>,
    /// Whether a number with a dot after it may be an ordinal, as in "am 3. Mai".
    pub has_ordinal_dot: bool,
    /// Abbreviations whose dot ends no sentence. Single letters need not be listed.
    abbreviations: &'static str,
    /// Common words that are never names. With a capital, one starts a sentence.
    function_words: &'static str,
    /// What is language when it follows digits, as in "3rd" and "80er".
    number_endings: &'static str,
    /// Words that show the number after them to be a label, such as a version, and not an amount.
    labels: &'static str,
    /// The words in which a model may spell out a currency or a unit.
    unit_names: &'static str,
    /// The words in which a model may spell out the `m` or `bn` of an amount.
    magnitudes: &'static str,
    /// What `&` says.
    pub and: Option<&'static str>,
    /// The marks of a twelve-hour clock, which stay with their time.
    pub clock_marks: &'static [&'static str],
    /// The word that follows a time in digits.
    pub clock_word: Option<&'static str>,
    /// What stands between the two ends of a range.
    range_words: &'static str,
    /// The endings that a noun may take.
    pub inflections: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Separators {
    pub decimal: char,
    pub thousands: char,
}

const POINT: Option<Separators> = Some(Separators {
    decimal: '.',
    thousands: ',',
});
const COMMA: Option<Separators> = Some(Separators {
    decimal: ',',
    thousands: '.',
});
const COMMA_AND_SPACE: Option<Separators> = Some(Separators {
    decimal: ',',
    thousands: '\u{a0}',
});

const UNLISTED: Locale = Locale {
    code: "",
    separators: None,
    quotes: None,
    has_ordinal_dot: true,
    abbreviations: "ca cf dr etc prof st vs",
    function_words: "",
    number_endings: "",
    labels: "version",
    unit_names: "dollar dollars euro euros",
    magnitudes: "",
    and: None,
    clock_marks: &[],
    clock_word: None,
    range_words: "",
    inflections: &[],
};

pub const ENGLISH: Locale = Locale {
    code: "en",
    separators: POINT,
    quotes: Some(["\"", "\""]),
    has_ordinal_dot: false,
    abbreviations: "approx apr aug capt cf co col corp dec dept dr etc feb fig gen gov inc jan jr lt ltd \
        max min mr mrs ms mt nov oct pp prof rep rev sen sep sept sgt sr st tel vol vs",
    function_words: "a and are but for have he how i if in is it my not of she that the there they \
        this to was we what when where which with you your",
    number_endings: "nd rd st th",
    labels: "article chapter clause figure paragraph release rule section step table version",
    unit_names: "centimeters centimetres degrees dollar dollars euro euros grams kilograms kilometers \
        kilometres liters litres meters metres miles minutes percent pounds yen",
    magnitudes: "billion million thousand trillion",
    and: Some("and"),
    clock_marks: &["a.m.", "p.m.", "am", "pm", "AM", "PM"],
    clock_word: None,
    range_words: "and or to until",
    inflections: &["s", "es"],
};

pub const GERMAN: Locale = Locale {
    code: "de",
    separators: COMMA,
    quotes: Some(["„", "“"]),
    abbreviations: "abb abs apr aug bd bspw bzgl bzw ca co dez dipl dr etc evtl feb fr gebr gem ggf hr \
        hrsg ing inkl insb jan kap max min mind mio mr mrd mrs nov nr okt prof sep sept sog st str \
        tel usw vgl vs zzgl",
    function_words: "aber auf das dem den der die du ein eine er es ich in ist mein mit nicht sie \
        sind und von was wenn wie wir wo zu",
    number_endings: "er te",
    labels: "abbildung abschnitt kapitel release tabelle version",
    unit_names: "dollar euro grad gramm kilo kilogramm kilometer kilometern liter meilen meter metern \
        minuten pfund prozent uhr us-dollar yen zentimeter",
    magnitudes: "billion billionen milliarde milliarden million millionen mio mrd tausend",
    and: Some("und"),
    clock_word: Some("Uhr"),
    range_words: "bis oder und",
    inflections: &["e", "n", "s", "en", "er", "es", "ern"],
    ..UNLISTED
};

pub const LOCALES: [Locale; 10] = [
    ENGLISH,
    GERMAN,
    Locale {
        code: "es",
        and: Some("y"),
        separators: COMMA,
        has_ordinal_dot: false,
        abbreviations: "aprox av avda dr dra etc lic núm pág prof sr sra sres srta sta ud uds",
        function_words: "a con de del el ella en es la las los me no para pero por que se un una y yo",
        inflections: &["s", "es"],
        ..UNLISTED
    },
    Locale {
        code: "fr",
        and: Some("et"),
        separators: COMMA_AND_SPACE,
        quotes: Some(["«\u{a0}", "\u{a0}»"]),
        has_ordinal_dot: false,
        abbreviations: "av bd cf dr env etc mlle mm mme pr st ste",
        function_words: "a avec dans de des du elle en est et il je la le les mais ne nous pas pour que un \
            une vous",
        number_endings: "e er re",
        inflections: &["s", "x"],
        ..UNLISTED
    },
    Locale {
        code: "it",
        and: Some("e"),
        separators: COMMA,
        has_ordinal_dot: false,
        abbreviations: "avv dott dr ecc ing pag prof sig",
        function_words: "a che con del della di e gli il in io la le ma non per sono un una è",
        ..UNLISTED
    },
    Locale {
        code: "nl",
        and: Some("en"),
        separators: COMMA,
        has_ordinal_dot: false,
        abbreviations: "bijv blz ca dhr dr drs enz ir mevr mr nr prof",
        function_words: "dat de die een en het hij ik in is je maar met niet op van voor was we zijn",
        number_endings: "de e",
        inflections: &["s", "en"],
        ..UNLISTED
    },
    Locale {
        code: "pt",
        and: Some("e"),
        separators: COMMA,
        has_ordinal_dot: false,
        abbreviations: "av dr dra eng etc pág prof sr sra",
        function_words: "a com da de do ela ele em eu mas não os para por que se um uma é",
        inflections: &["s", "es"],
        ..UNLISTED
    },
    Locale {
        code: "ro",
        and: Some("și"),
        separators: COMMA,
        quotes: Some(["„", "”"]),
        has_ordinal_dot: false,
        abbreviations: "dl dna dr etc nr prof str",
        function_words: "a care cu dar de din este la nu pe pentru se un în și",
        ..UNLISTED
    },
    Locale {
        code: "ja",
        separators: POINT,
        quotes: Some(["「", "」"]),
        ..UNLISTED
    },
    Locale {
        code: "zh",
        separators: POINT,
        quotes: Some(["“", "”"]),
        ..UNLISTED
    },
];

impl Locale {
    /// The conventions of a language tag such as `de` or `pt-BR`.
    pub fn of(tag: &str) -> Self {
        let language = LanguageTag::new(tag);
        let is_it = |locale: &Self| locale.code == language.code();
        let mut locale = LOCALES.into_iter().find(is_it).unwrap_or(UNLISTED);
        // A region may differ from its language: Switzerland and Mexico write a decimal point.
        if tag.contains(['-', '_']) && locale.separators != POINT {
            locale.separators = None;
        }
        locale
    }

    pub fn is_abbreviation(&self, word: &str) -> bool {
        is_among(word, self.abbreviations)
    }

    pub fn has_function_words(&self) -> bool {
        !self.function_words.is_empty()
    }

    pub fn is_function_word(&self, word: &str) -> bool {
        is_among(word, self.function_words)
    }

    pub fn is_number_ending(&self, letters: &str) -> bool {
        is_among(letters, self.number_endings)
    }

    pub fn is_unit_name(&self, word: &str) -> bool {
        is_among(word, self.unit_names)
    }

    pub fn is_magnitude(&self, word: &str) -> bool {
        is_among(word, self.magnitudes)
    }

    pub fn is_label(&self, word: &str) -> bool {
        is_among(word, self.labels)
    }

    pub fn joins_range(&self, word: &str) -> bool {
        matches!(word, "-" | "–") || is_among(word, self.range_words)
    }
}

fn is_among(word: &str, list: &str) -> bool {
    let lower_case = || word.chars().flat_map(char::to_lowercase);
    list.split_ascii_whitespace()
        .any(|known| known.chars().eq(lower_case()))
}
