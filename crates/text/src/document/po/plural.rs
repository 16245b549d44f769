//! Plural forms: the rule in a catalogue's header, and the rules of the languages.

use std::iter::Peekable;
use std::vec::IntoIter;

use crate::language::LanguageTag;

/// No language has more forms than Arabic's six.
const MAX_FORMS: usize = 6;
/// The longest plural rule, in tokens. It bounds how deep a rule can nest.
const LONGEST_RULE: usize = 256;
/// Every rule repeats with each hundred, so the numbers up to this show all its forms.
const HIGHEST_NUMBER: u64 = 200;
/// C's binary operators, from those that bind most loosely.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];

const LIKE_ENGLISH: &str = "nplurals=2; plural=(n != 1);";
/// The rule of each language that does not have English's, after the languages' codes.
const RULES: [(&str, &str); 14] = [
    ("id ja km ko lo ms my th vi zh", "nplurals=1; plural=0;"),
    (
        "am bn fa fr gu hi hy kn oc pt-BR",
        "nplurals=2; plural=(n > 1);",
    ),
    ("is mk", "nplurals=2; plural=(n%10 != 1 || n%100 == 11);"),
    (
        "cs sk",
        "nplurals=3; plural=(n == 1 ? 0 : n >= 2 && n <= 4 ? 1 : 2);",
    ),
    (
        "be bs hr ru sr uk",
        "nplurals=3; plural=(n%10 == 1 && n%100 != 11 ? 0 : n%10 >= 2 && n%10 <= 4 && (n%100 < 12 || n%100 > 14) ? 1 : 2);",
    ),
    (
        "pl",
        "nplurals=3; plural=(n == 1 ? 0 : n%10 >= 2 && n%10 <= 4 && (n%100 < 12 || n%100 > 14) ? 1 : 2);",
    ),
    (
        "lt",
        "nplurals=3; plural=(n%10 == 1 && n%100 != 11 ? 0 : n%10 >= 2 && (n%100 < 10 || n%100 >= 20) ? 1 : 2);",
    ),
    (
        "lv",
        "nplurals=3; plural=(n%10 == 1 && n%100 != 11 ? 0 : n != 0 ? 1 : 2);",
    ),
    (
        "ro",
        "nplurals=3; plural=(n == 1 ? 0 : n == 0 || (n%100 > 0 && n%100 < 20) ? 1 : 2);",
    ),
    (
        "sl",
        "nplurals=4; plural=(n%100 == 1 ? 0 : n%100 == 2 ? 1 : n%100 == 3 || n%100 == 4 ? 2 : 3);",
    ),
    (
        "mt",
        "nplurals=4; plural=(n == 1 ? 0 : n == 0 || (n%100 > 1 && n%100 < 11) ? 1 : n%100 > 10 && n%100 < 20 ? 2 : 3);",
    ),
    (
        "ga",
        "nplurals=5; plural=(n == 1 ? 0 : n == 2 ? 1 : n >= 3 && n <= 6 ? 2 : n >= 7 && n <= 10 ? 3 : 4);",
    ),
    (
        "cy",
        "nplurals=6; plural=(n == 0 ? 0 : n == 1 ? 1 : n == 2 ? 2 : n == 3 ? 3 : n == 6 ? 4 : 5);",
    ),
    (
        "ar",
        "nplurals=6; plural=(n == 0 ? 0 : n == 1 ? 1 : n == 2 ? 2 : n%100 >= 3 && n%100 <= 10 ? 3 : n%100 >= 11 ? 4 : 5);",
    ),
];

/// The value of `Plural-Forms` for a language.
pub fn rule_of(language: &str) -> &'static str {
    let tag = LanguageTag::new(language);
    let is_it = |code: &str| {
        LanguageTag::new(code)
            .fit(&tag)
            .is_some_and(|fit| fit > crate::language::Fit::Broader)
    };
    let found = RULES.iter().find(|(codes, _)| codes.split(' ').any(is_it));
    found.map_or(LIKE_ENGLISH, |(_, rule)| rule)
}

/// What a rule says of a language's forms.
pub struct PluralForms {
    pub count: usize,
    /// The form of the number 1.
    pub of_one: usize,
    /// Whether no other number has that form.
    pub is_only_one: bool,
    /// The form that most numbers have, which an English plural translates best.
    pub commonest: usize,
}

impl PluralForms {
    /// `None` if the value of `Plural-Forms` is no rule, as a template's is not.
    pub fn read(value: &str) -> Option<Self> {
        let field = |name: &str| {
            let mut fields = value.split(';').filter_map(|field| field.split_once('='));
            Some(fields.find(|(key, _)| key.trim() == name)?.1)
        };
        let count = field("nplurals")?.trim().parse().ok();
        let count = count.filter(|count| (1..=MAX_FORMS).contains(count))?;
        let tokens = tokens(field("plural")?)?;
        let form = |number| {
            let mut tokens = tokens.clone().into_iter().peekable();
            let form = conditional(&mut tokens, number)? as usize;
            (tokens.next().is_none() && form < count).then_some(form)
        };
        let forms = (0..=HIGHEST_NUMBER).map(form).collect::<Option<Vec<_>>>()?;
        let numbers_with = |form: &usize| forms.iter().filter(|it| *it == form).count();
        Some(Self {
            count,
            of_one: forms[1],
            is_only_one: numbers_with(&forms[1]) == 1,
            commonest: (0..count).max_by_key(numbers_with)?,
        })
    }

    pub fn of(language: &str) -> Self {
        Self::read(rule_of(language)).expect("the listed rules are sound")
    }
}

type Tokens<'a> = Peekable<IntoIter<&'a str>>;

fn tokens(expression: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    let mut rest = expression.trim();
    while !rest.is_empty() && tokens.len() < LONGEST_RULE {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let operator = OPERATORS
            .iter()
            .copied()
            .flatten()
            .find(|it| rest.starts_with(**it));
        let (token, after) =
            rest.split_at_checked(operator.map_or(digits.max(1), |it| it.len()))?;
        tokens.push(token);
        rest = after.trim_start();
    }
    rest.is_empty().then_some(tokens)
}

/// The value of the C expression that `tokens` start with, where `n` is `number`.
fn conditional(tokens: &mut Tokens, number: u64) -> Option<u64> {
    let condition = binary(tokens, number, 0)?;
    if tokens.next_if_eq(&"?").is_none() {
        return Some(condition);
    }
    let if_true = conditional(tokens, number)?;
    tokens.next_if_eq(&":")?;
    let if_false = conditional(tokens, number)?;
    Some(if condition != 0 { if_true } else { if_false })
}

fn binary(tokens: &mut Tokens, number: u64, level: usize) -> Option<u64> {
    let Some(operators) = OPERATORS.get(level) else {
        return match tokens.next()? {
            "n" => Some(number),
            "!" => Some((binary(tokens, number, level)? == 0).into()),
            "(" => conditional(tokens, number).filter(|_| tokens.next() == Some(")")),
            digits => digits.parse().ok(),
        };
    };
    let mut left = binary(tokens, number, level + 1)?;
    while let Some(operator) = tokens.next_if(|token| operators.contains(token)) {
        let right = binary(tokens, number, level + 1)?;
        left = match operator {
            "||" => (left != 0 || right != 0).into(),
            "&&" => (left != 0 && right != 0).into(),
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<=" => (left <= right).into(),
            ">=" => (left >= right).into(),
            "<" => (left < right).into(),
            ">" => (left > right).into(),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.checked_div(right)?,
            _ => left.checked_rem(right)?,
        };
    }
    Some(left)
}

#[test]
fn each_language_has_a_sound_rule() {
    for (_, rule) in RULES {
        assert!(PluralForms::read(rule).is_some(), "{rule}");
    }
    for (language, expected) in [
        ("de", (2, 0, true, 1)),
        ("pt", (2, 0, true, 1)),
        ("pt_BR", (2, 0, false, 1)),
        ("rus", (3, 0, false, 2)),
        ("ar", (6, 1, true, 4)),
        ("zh-Hans", (1, 0, false, 0)),
    ] {
        let forms = PluralForms::of(language);
        let found = (
            forms.count,
            forms.of_one,
            forms.is_only_one,
            forms.commonest,
        );
        assert_eq!(found, expected, "{language}");
    }
    for unsound in [
        "nplurals=INTEGER; plural=EXPRESSION;",
        "nplurals=2; plural=n;",
        "nplurals=2; plural=1%0;",
    ] {
        assert!(PluralForms::read(unsound).is_none(), "{unsound}");
    }
}
