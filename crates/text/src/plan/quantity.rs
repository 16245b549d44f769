//! Quantities: a number with its sign, currency and unit, and its spelling in another language.

use std::ops::Range;

use crate::locale::{Locale, Separators};
use crate::pretokenize::{Piece, is_unit_sign, span};

/// Symbols that are units when they follow a number. None is a common word in German or English.
const UNITS: &str = "nm µm μm mm cm dm m km qm ha ft yd mi µg μg mg g kg t oz lb lbs ml mL cl dl l L hl \
    ns µs μs ms s min h Hz kHz MHz GHz mA V mV kV W kW MW GW Wh kWh MWh GWh TWh mAh PS kJ kcal \
    Pa hPa kPa mbar psi dB K kB KB MB GB TB KiB MiB GiB TiB kbit Mbit Gbit kbps Mbps Gbps px pt dpi \
    fps rpm mph ppm mol mmol °C °F";
const CURRENCIES: [&str; 10] = [
    "EUR", "USD", "GBP", "CHF", "JPY", "CNY", "CAD", "AUD", "INR", "RUB",
];
const SIGNS: [char; 4] = ['+', '-', '−', '±'];
const SPACES: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\u{2009}'];
/// What may stand between the digits of one number, date, time, range or size.
const JOINERS: [char; 11] = ['.', ',', ':', '/', '-', '–', '\'', '’', 'x', '×', '^'];
/// What makes one formula of two numbers, with a space on each side.
const OPERATORS: [char; 11] = ['<', '>', '≤', '≥', '=', '+', '−', '*', '×', 'x', '±'];

/// A quantity at the start of a text.
pub struct Quantity {
    /// The quantity's length, in bytes.
    pub length: usize,
    /// Where its digits are, from the first to the last.
    pub number: Range<usize>,
}

impl Quantity {
    /// The quantity that `text` starts with. `before` is the character before it.
    pub fn find(text: &str, before: Option<char>, locale: &Locale) -> Option<Self> {
        let starts_word = before.is_none_or(|c| c.is_whitespace() || "([=~".contains(c));
        let mut rest = text;
        if starts_word {
            rest = rest.strip_prefix(SIGNS).unwrap_or(rest);
        }
        rest = after_currency(rest);
        let start = text.len() - rest.len();
        if starts_word {
            rest = rest.strip_prefix('.').unwrap_or(rest);
        }
        if !rest.starts_with(char::is_numeric) {
            return None;
        }
        rest = after_number(rest, text.starts_with(['+', '0']));
        let number = start..text.len() - rest.len();
        rest = after_suffix(rest, &text[number.clone()], locale);
        Some(Self {
            length: text.len() - rest.len(),
            number,
        })
    }

    /// Every quantity in `text`, with its offset.
    pub fn find_all(text: &str, locale: &Locale) -> Vec<(usize, Self)> {
        let mut found = Vec::new();
        let mut before = None;
        let mut at = 0;
        while let Some(next) = text[at..].chars().next() {
            let is_in_word = before.is_some_and(|c: char| c.is_ascii_alphanumeric());
            match Self::find(&text[at..], before, locale).filter(|_| !is_in_word) {
                Some(quantity) => {
                    let start = at;
                    at += quantity.length;
                    found.push((start, quantity));
                }
                None => at += next.len_utf8(),
            }
            before = text[..at].chars().next_back();
        }
        found
    }

    /// The quantity's digits and unit, however they are spaced and separated. `text` starts with
    /// it.
    pub fn value(&self, text: &str) -> Value {
        let digits = text[self.number.clone()].matches(char::is_numeric);
        let around = [
            &text[..self.number.start],
            &text[self.number.end..self.length],
        ];
        Value {
            digits: digits.collect(),
            unit: around.concat().replace(SPACES, ""),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub digits: String,
    /// The sign, the currency and the unit. Empty for a bare number.
    pub unit: String,
}

/// What follows a prefix such as `$`, `US$`, `EUR ` or `§ `.
fn after_currency(text: &str) -> &str {
    let country = text.bytes().take(2).take_while(u8::is_ascii_uppercase);
    let is_symbol = |c: char| (is_unit_sign(c) && !"%‰°".contains(c)) || "§№".contains(c);
    let code = || CURRENCIES.iter().find_map(|code| text.strip_prefix(code));
    match text[country.count()..]
        .strip_prefix(is_symbol)
        .or_else(code)
    {
        Some(rest) => rest.strip_prefix(SPACES).unwrap_or(rest),
        None => text,
    }
}

fn after_digits(text: &str) -> &str {
    text.trim_start_matches(char::is_numeric)
}

/// What follows `mark`, if that is a digit.
fn digit_after<'a>(text: &'a str, marks: &[char]) -> Option<&'a str> {
    text.strip_prefix(marks)
        .filter(|rest| rest.starts_with(char::is_numeric))
}

/// What follows the digits that `text` starts with, and whatever is joined to them.
fn after_number(mut text: &str, is_telephone: bool) -> &str {
    if let Some(rest) = after_spaced_date(text) {
        return rest;
    }
    loop {
        let rest = after_digits(text);
        let is_thousands = text.len() - rest.len() <= 3
            && digit_after(rest, &SPACES).is_some_and(|it| span(it, char::is_numeric) == 3);
        let rest = after_groups(rest, if is_telephone || is_thousands { 1 } else { 2 });
        let operand = || {
            let operator = rest.strip_prefix(' ')?.strip_prefix(OPERATORS)?;
            digit_after(operator, &[' '])
        };
        match digit_after(rest, &JOINERS).or_else(operand) {
            Some(next) => text = next,
            None => return rest,
        }
    }
}

/// What follows groups of digits with a space before each, if there are at least `fewest`. Two
/// numbers in a row, as in "2019 3 Autos", are otherwise two.
pub fn after_groups(text: &str, fewest: usize) -> &str {
    let mut rest = text;
    let mut count = 0;
    while let Some(group) = digit_after(rest, &SPACES) {
        rest = after_digits(group);
        count += 1;
    }
    if count >= fewest { rest } else { text }
}

/// What follows a date such as "12. 3. 2024".
fn after_spaced_date(mut text: &str) -> Option<&str> {
    for _ in 0..2 {
        let digits = span(text, char::is_numeric);
        text = text[digits..].strip_prefix(". ").filter(|_| digits <= 2)?;
    }
    (span(text, char::is_numeric) == 4).then(|| after_digits(text))
}

/// What follows the unit that `text` starts with, if it starts with one.
fn after_suffix<'a>(text: &'a str, number: &str, locale: &Locale) -> &'a str {
    let letters = &text[..span(text, |c| c.is_lowercase() || c.is_uppercase())];
    let is_decade = letters == "s" && number.ends_with('0');
    if is_decade || locale.is_number_ending(letters) {
        return text;
    }
    let spaced = text.strip_prefix(SPACES).unwrap_or(text);
    let clock = locale.clock_marks.iter();
    let clock = clock.filter_map(|mark| spaced.strip_prefix(mark));
    // A unit is a whole word: "5 t-shirts" and "3 ${name}" have none.
    let ends_word = |rest: &&str| {
        let joined = rest.strip_prefix(['-', '\'', '’', '.']).unwrap_or(rest);
        !rest.starts_with(['{', '('])
            && !joined.starts_with(|c: char| c.is_lowercase() || c.is_uppercase() || c.is_numeric())
    };
    if let Some(rest) = clock.chain(after_unit(spaced)).find(ends_word) {
        return rest;
    }
    // "£10m" and "4K" end in a code, and "11million" in a word.
    if (1..=2).contains(&letters.len()) || letters.contains(char::is_uppercase) {
        return text.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    }
    text.strip_prefix(is_unit_sign).unwrap_or(text)
}

/// What follows a unit such as `kg`, `m²`, `€` or `km/h`.
fn after_unit(text: &str) -> Option<&str> {
    let after_one = |text| {
        let text: &str = text;
        let degree = text.strip_prefix('°').unwrap_or(text);
        let rest = degree.trim_start_matches(|c: char| c.is_lowercase() || c.is_uppercase());
        let symbol = &text[..text.len() - rest.len()];
        let mut units = UNITS.split_ascii_whitespace().chain(CURRENCIES);
        if units.any(|unit| unit == symbol) {
            Some(rest.strip_prefix(['²', '³']).unwrap_or(rest))
        } else {
            text.strip_prefix(is_unit_sign)
        }
    };
    let rest = after_one(text)?;
    Some(rest.strip_prefix('/').and_then(after_one).unwrap_or(rest))
}

/// What the pieces around a number say of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    /// The number counts the word after it.
    Amount,
    /// The number is a version, another label or a list in brackets, so its points and commas stay.
    Label,
    Unknown,
}

impl Usage {
    /// The usage of the number that is `pieces[at]`.
    pub fn of(pieces: &[Piece], at: usize, locale: &Locale) -> Self {
        let before = at.checked_sub(1).map_or("", |before| &pieces[before].text);
        let after = pieces.get(at + 1);
        let text_after = after.map_or("", |it| &it.text);
        let is_enclosed = matches!([before, text_after], ["(", ")"] | ["[", "]"] | ["{", "}"]);
        // A point after a name is a version's, as in "Python 3.11". A comma is not.
        let follows_name = at > 1
            && before.contains(char::is_uppercase)
            && locale.separators.is_some_and(|it| it.decimal == '.')
            && !pieces[at].text.contains(',');
        let is_bare = pieces[at]
            .text
            .chars()
            .all(|c| c.is_numeric() || ".,".contains(c));
        let is_list = is_enclosed
            && pieces[at]
                .text
                .split(',')
                .all(|it| it.parse::<u64>().is_ok());
        if is_bare
            && (locale.is_label(before) || (is_list && !is_decimal_comma(&pieces[at].text, locale)))
        {
            Self::Label
        } else if after.is_some_and(|it| {
            it.kind.is_language()
                && !locale.is_function_word(&it.text)
                && Some(&*it.text) != locale.clock_word
        }) && !follows_name
        {
            Self::Amount
        } else {
            Self::Unknown
        }
    }
}

/// Whether digits with one comma, such as "(2,5)", are likelier a decimal than a pair.
fn is_decimal_comma(number: &str, locale: &Locale) -> bool {
    locale.separators.is_some_and(|it| it.decimal == ',')
        && number
            .split_once(',')
            .is_some_and(|(_, fraction)| fraction.len() < 3)
}

/// A quantity with the target's separators, wherever the source's can be read only one way.
pub fn localize(text: &str, usage: Usage, source: &Locale, target: &Locale) -> String {
    let quantity = Quantity::find(text, None, source);
    let quantity = quantity.filter(|_| !text.contains(':') && usage != Usage::Label);
    let (Some(quantity), Some(from), Some(to)) = (quantity, source.separators, target.separators)
    else {
        return text.to_owned();
    };
    let unit = quantity.value(text).unit;
    let is_clock = source.clock_marks.contains(&&*unit);
    let is_amount =
        (usage == Usage::Amount || !unit.is_empty()) && !is_clock && !unit.contains('§');

    let mut localized = text[..quantity.number.start].to_owned();
    let is_in_number = |c: char| c.is_numeric() || c == '.' || c == ',';
    for part in text[quantity.number.clone()].split_inclusive(|c| !is_in_number(c)) {
        let (number, after) = part.split_at(span(part, is_in_number));
        let is_plain = reads_one_way(number, from, is_amount);
        localized.extend(number.chars().map(|c| match c {
            _ if !is_plain || c.is_numeric() => c,
            _ if c == from.decimal => to.decimal,
            _ => to.thousands,
        }));
        localized += after;
    }
    localized + &text[quantity.number.end..]
}

/// Whether digits with points and commas can only be a number, and not a date, a version, a list
/// or an IP address.
fn reads_one_way(number: &str, separators: Separators, is_amount: bool) -> bool {
    let (whole, fraction) = number
        .split_once(separators.decimal)
        .unwrap_or((number, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let groups = Vec::from_iter(whole.split(separators.thousands));
    if !is_digits(fraction) || !groups.iter().all(|group| is_digits(group)) {
        return false;
    }
    if groups.len() == 1 {
        // Left as it is, a number with three decimals would be read as thousands.
        let is_decimal = is_amount || matches!(whole, "" | "0") || fraction.len() == 3;
        return separators.decimal == ',' || is_decimal;
    }
    let is_address = separators.thousands == '.'
        && !is_amount
        && groups.len() == 4
        && groups.iter().all(|group| group.parse::<u8>().is_ok());
    (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
        && !is_address
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locale::{ENGLISH, GERMAN};

    #[test]
    fn only_a_number_with_one_reading_takes_the_other_separators() {
        for (german, english) in [
            ("3.400.117", "3,400,117"),
            ("12,50 €", "12.50 €"),
            ("-$1.250,75", "-$1,250.75"),
            ("1,5–2,5 kg", "1.5–2.5 kg"),
            ("0,25", "0.25"),
        ] {
            assert_eq!(localize(german, Usage::Unknown, &GERMAN, &ENGLISH), english);
            assert_eq!(localize(english, Usage::Unknown, &ENGLISH, &GERMAN), german);
        }
        for same in [
            "24.12.2031",
            "14.30",
            "192.168.100.200",
            "1,2,3",
            "00:03,500",
        ] {
            assert_eq!(localize(same, Usage::Unknown, &GERMAN, &ENGLISH), same);
        }
        for same in ["3.11", "9.30 p.m.", "§ 2.1", "1,2", "1.2.3"] {
            assert_eq!(localize(same, Usage::Unknown, &ENGLISH, &GERMAN), same);
        }
        assert_eq!(localize("3.5", Usage::Amount, &ENGLISH, &GERMAN), "3,5");
        assert_eq!(
            localize("3,5", Usage::Amount, &GERMAN, &Locale::of("xx")),
            "3,5"
        );
    }
}
