//! Undoing the tokenisers of Moses and the Penn Treebank.

/// Moses's escapes, and the Treebank's names for brackets. `&amp;` is last, so that nothing is
/// decoded twice.
const ESCAPES: [(&str, &str); 14] = [
    ("&apos;", "'"),
    ("&quot;", "\""),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&#124;", "|"),
    ("&#91;", "["),
    ("&#93;", "]"),
    ("-LRB-", "("),
    ("-RRB-", ")"),
    ("-LSB-", "["),
    ("-RSB-", "]"),
    ("-LCB-", "{"),
    ("-RCB-", "}"),
    ("&amp;", "&"),
];
/// What follows the apostrophe in an English contraction.
const CLITICS: [&str; 7] = ["s", "t", "d", "m", "re", "ve", "ll"];
/// How the French and Italian words end that lose a vowel to the next, as `l'` and `dell'` do.
const ELIDED: [&str; 9] = ["c", "d", "j", "l", "m", "n", "qu", "s", "t"];
/// The most letters in such a word, unless it ends in `qu` or `ll`. A longer one ends a quotation.
const LONGEST_ELIDED: usize = 2;

/// Which of its neighbours a token touches.
#[derive(Clone, Copy, PartialEq)]
enum Touches {
    Neither,
    Previous,
    Next,
    Both,
}

/// The quotations that are open.
#[derive(Default)]
struct Quotations {
    double: bool,
    single: bool,
    /// German closes with the marks that English opens with.
    low: bool,
}

impl Quotations {
    fn touches(&mut self, token: &str, previous: &str, next: &str) -> Touches {
        let toggle = |is_open: &mut bool| {
            *is_open = !*is_open;
            if *is_open {
                Touches::Next
            } else {
                Touches::Previous
            }
        };
        let is_number = |token: &str| token.starts_with(|c: char| c.is_ascii_digit());
        match token {
            "\"" => toggle(&mut self.double),
            // The plural's possessive.
            "'" if !self.single && previous.ends_with('s') && previous.len() > 3 => {
                Touches::Previous
            }
            "'" => toggle(&mut self.single),
            "’" if is_clitic(&format!("'{next}")) => Touches::Both,
            "„" | "‚" => {
                self.low = true;
                Touches::Next
            }
            "“" | "‘" if std::mem::take(&mut self.low) => Touches::Previous,
            "(" | "[" | "{" | "¿" | "¡" | "“" | "‘" | "``" => Touches::Next,
            "$" | "£" | "€" | "#" if is_number(next) && !is_number(previous) => Touches::Next,
            "”" | "’" | "''" => Touches::Previous,
            "@-@" | "@/@" | "@,@" | "@.@" => Touches::Both,
            _ if token.chars().all(|mark| ".,;:!?%)]}…".contains(mark)) => Touches::Previous,
            _ if is_clitic(token) => Touches::Previous,
            _ if is_elided(token) && next.starts_with(char::is_alphabetic) => Touches::Next,
            _ => Touches::Neither,
        }
    }
}

fn is_clitic(token: &str) -> bool {
    let token = token.to_lowercase().replace('’', "'");
    let ending = token.strip_prefix('\'');
    token == "n't" || ending.is_some_and(|ending| CLITICS.contains(&ending))
}

fn is_elided(token: &str) -> bool {
    let Some(word) = token.strip_suffix(['\'', '’']).map(str::to_lowercase) else {
        return false;
    };
    let is_short = word.len() <= LONGEST_ELIDED || word.ends_with("qu") || word.ends_with("ll");
    word == "aujourd" || (is_short && ELIDED.iter().any(|end| word.ends_with(end)))
}

/// The line as it was before it was tokenised, as far as its tokens tell.
pub fn detokenized(line: &str) -> String {
    let decode = |line: String, (escape, text): &(&str, &str)| line.replace(escape, text);
    let line = ESCAPES.iter().fold(line.to_owned(), decode);
    let tokens = Vec::from_iter(line.split_whitespace());
    let mut quotations = Quotations::default();
    let mut joined = String::new();
    let mut is_touched = true;
    for (at, &token) in tokens.iter().enumerate() {
        let [previous, next] =
            [at.wrapping_sub(1), at + 1].map(|at| *tokens.get(at).unwrap_or(&""));
        let touches = quotations.touches(token, previous, next);
        if !is_touched && matches!(touches, Touches::Neither | Touches::Next) {
            joined.push(' ');
        }
        joined.push_str(match token {
            "``" | "''" => "\"",
            _ if touches == Touches::Both => token.trim_matches('@'),
            _ => token,
        });
        is_touched = matches!(touches, Touches::Next | Touches::Both);
    }
    joined
}

#[test]
fn tokenised_lines_come_back_as_they_were_written() {
    for (tokenized, written) in [
        (
            "I do n't think it 's John 's book .",
            "I don't think it's John's book.",
        ),
        (
            "I don &apos;t know a well @-@ known one .",
            "I don't know a well-known one.",
        ),
        (
            "He said , &quot; Yes ( no ) ! &quot; and left .",
            "He said, \"Yes (no)!\" and left.",
        ),
        (
            "`` We 're here , '' -LRB- at 5 % -RRB- .",
            "\"We're here,\" (at 5%).",
        ),
        (
            "The players &apos; fee is $ 5 , or 4 € .",
            "The players' fee is $5, or 4 €.",
        ),
        (
            "She said &apos; no &apos; to it ’ s end .",
            "She said 'no' to it’s end.",
        ),
        (
            "Er rief : „ Halt ! “ und “ Stop ” .",
            "Er rief: „Halt!“ und “Stop”.",
        ),
        ("L&apos; homme qu&apos; il voit .", "L'homme qu'il voit."),
        ("Tom &amp; Ann wrote &amp;lt; .", "Tom & Ann wrote &lt;."),
    ] {
        assert_eq!(detokenized(tokenized), written);
    }
}
