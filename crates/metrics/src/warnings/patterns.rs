//! What a single line can show of the structure that it came from.

use crate::tokenizer::has_any;

/// Tokens that toolkits write between `<>` or `[]`, in either case and with or without a `/`.
const SPECIAL_NAMES: [&str; 11] = [
    "pad",
    "unk",
    "bos",
    "eos",
    "sos",
    "eot",
    "eol",
    "cls",
    "sep",
    "inst",
    "endoftext",
];
/// Special tokens whose names are also words, which a writer may put in square brackets.
const SPECIAL_WORDS: [&str; 7] = ["s", "blank", "mask", "think", "start", "end", "go"];
/// How the names of whole families of special tokens start: `<|im_end|>`, `<0x41>`, `<2de>`.
const SPECIAL_STARTS: [&str; 8] = [
    "|",
    "｜",
    "extra_id_",
    "unused",
    "0x",
    "2",
    "start_of_",
    "end_of_",
];
/// The entities that the `13a` tokeniser decodes.
const DECODED_ENTITIES: [&str; 4] = ["&amp;", "&lt;", "&gt;", "&quot;"];

/// Whether the line is a JSON or Python record, or a line of one that is spread over several.
pub(super) fn is_json(line: &str) -> bool {
    let is_quote = |c| matches!(c, '"' | '\'');
    let value = line.trim_end_matches(',');
    let inside = value.trim_start_matches(['{', '[', ' ']);
    let is_bracket = line.chars().all(|c| "{}[], ".contains(c));
    let is_record = inside.len() < value.len()
        && inside.contains(is_quote)
        && (value.starts_with('{') || inside.starts_with(is_quote) || value.ends_with("\"]"))
        && value.ends_with(['}', ']']);
    let is_field = (value
        .strip_prefix('"')
        .and_then(|rest| rest.split_once('"')))
    .is_some_and(|(key, rest)| rest.starts_with(':') && !key.contains(' '));
    let is_item = value.len() < line.len() && is_quoted(value);
    is_bracket || is_record || is_field || is_item
}

/// Whether the line is one string in straight quotation marks.
pub(super) fn is_quoted(line: &str) -> bool {
    let line = line.strip_prefix('b').unwrap_or(line);
    let is_between = |quote| line.starts_with(quote) && line.ends_with(quote);
    line.len() >= 2 && (is_between('"') || is_between('\''))
}

/// Whether the line belongs to a subtitle's timing or to a gettext entry.
pub(super) fn starts_entry(line: &str) -> bool {
    let is_timing = line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(" --> ");
    is_timing || line.starts_with("msgid ") || line.starts_with("msgstr")
}

/// Whether the line has a tab or a `|`, as between the columns of a table or an n-best list.
pub(super) fn has_columns(line: &str) -> bool {
    line.contains(['\t', '|'])
}

/// Whether a comma or semicolon stands as it does between the cells of CSV: straight before a
/// word, or after the end of a sentence.
pub(super) fn has_cell_boundary(line: &str) -> bool {
    let last_cell = line.trim_end_matches([',', ';']);
    if last_cell.len() < line.len() && last_cell.ends_with(['.', '!', '?', '。']) {
        return true;
    }
    line.match_indices([',', ';']).any(|(at, _)| {
        let before = line[..at].chars().next_back();
        let after = line[at + 1..].trim_start_matches('"');
        // Chinese puts no space after a comma, and an entity ends in a semicolon.
        let word = line[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
        before.is_some_and(|c| c.is_ascii() || "。！？".contains(c))
            && !word.ends_with('&')
            && after.starts_with(char::is_alphabetic)
    })
}

/// Each stretch from an `open` to the next `close`, both included, that could be one token or tag.
fn bracketed(line: &str, open: char, close: char) -> impl Iterator<Item = &str> {
    line.match_indices(open).filter_map(move |(start, _)| {
        let rest = &line[start + open.len_utf8()..];
        let end = rest.find([open, close])?;
        let length = open.len_utf8() + end + close.len_utf8();
        (end > 0 && rest[end..].starts_with(close)).then(|| &line[start..start + length])
    })
}

/// The first XML or HTML tag.
pub(super) fn tag(line: &str) -> Option<&str> {
    bracketed(line, '<', '>').find(|tag| {
        let name = tag[1..].trim_start_matches(['/', '?', '!']);
        let rest =
            name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_:".contains(c));
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && rest.starts_with([' ', '/', '>'])
    })
}

/// The first token that a model's vocabulary reserves, such as `<pad>`, `[SEP]` or `<|im_end|>`.
pub(super) fn special_token(line: &str) -> Option<&str> {
    // The last is a byte of `⁇`, which SentencePiece writes for an unknown piece.
    if !has_any(line, [b'<', b'[', 0x87]) {
        return bare_unknown(line);
    }
    let is_among =
        |names: &[&str], name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    let in_angles = bracketed(line, '<', '>').find(|token| {
        let name = token[1..token.len() - 1].trim_start_matches('/');
        let is_reserved = SPECIAL_STARTS.iter().any(|it| name.starts_with(it));
        is_among(&SPECIAL_NAMES, name)
            || is_among(&SPECIAL_WORDS, name)
            || (is_reserved && !name.contains(' '))
    });
    let in_squares = || {
        bracketed(line, '[', ']').find(|token| {
            let name = token[1..token.len() - 1].trim_start_matches('/');
            // `[s]` and `[S]` are how a quotation is fitted to its sentence.
            let is_in_capitals = name.len() > 1 && !name.contains(char::is_lowercase);
            is_among(&SPECIAL_NAMES, name) || (is_in_capitals && is_among(&SPECIAL_WORDS, name))
        })
    };
    (in_angles.or_else(in_squares))
        .or_else(|| line.contains('⁇').then_some("⁇"))
        .or_else(|| bare_unknown(line))
}

/// The unknown word as Nematus and TensorFlow write it, without brackets.
fn bare_unknown(line: &str) -> Option<&str> {
    let is_unknown = |word: &&str| word.trim_matches(|c: char| !c.is_alphanumeric()) == "UNK";
    line.contains("UNK")
        .then(|| line.split(' ').find(is_unknown))?
}

/// The first escape that stands for a character: `&uuml;`, `&#252;`, `\u00fc`, or a last `\n`.
pub(super) fn escape(line: &str) -> Option<&str> {
    let is_entity = |entity: &&str| {
        let name = entity[1..entity.len() - 1].trim_start_matches('#');
        (2..=8).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric())
            && !DECODED_ENTITIES.contains(entity)
    };
    let numbered = |(start, _)| {
        let digits = match line.as_bytes().get(start + 1)? {
            b'u' => 4,
            b'x' => 2,
            _ => return None,
        };
        let escape = line.get(start..start + 2 + digits)?;
        (escape[2..].chars().all(|c| c.is_ascii_hexdigit())).then_some(escape)
    };
    // Moses's tokeniser writes entities, and tokenised text has a warning of its own.
    let entity = bracketed(line, '&', ';').find(is_entity);
    (entity.filter(|_| !line.ends_with(" .")))
        .or_else(|| line.match_indices('\\').find_map(numbered))
        .or_else(|| line.ends_with("\\n").then_some("\\n"))
}

/// Whether a word has what words of running text lack.
fn is_code(word: &str) -> bool {
    word.contains(['_', '=', '<', '>', '[', ']', '{', '}', '|', '#'])
}

/// The id, number, tag or label that the line starts with: `H-0`, `17.`, `>>de<<`, `PRED 1:`.
pub(super) fn prefix(line: &str) -> Option<&str> {
    const LONGEST_LABEL_WORDS: usize = 6;
    let end = line.find(|c: char| !c.is_ascii_graphic());
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    // In a script without spaces, a number at the start is part of the sentence.
    let stands_alone = rest.is_empty() || rest.starts_with(char::is_whitespace);
    let is_number =
        word.contains(|c: char| c.is_ascii_digit()) && (stands_alone || word.ends_with(','));
    if is_code(word) || is_number {
        return Some(word);
    }
    let (at, colon) = line.match_indices([':', '：']).next()?;
    let label = &line[..at + colon.len()];
    let is_short = at <= 48 && label.split(' ').count() <= LONGEST_LABEL_WORDS;
    // A time of day is no label.
    let is_time = line[label.len()..].starts_with(|c: char| c.is_ascii_digit());
    (is_short && !is_time).then_some(label)
}
