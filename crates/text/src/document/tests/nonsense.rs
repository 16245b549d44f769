//! A translator that does the worst that its contract allows.

use fastrand::Rng;

use crate::Inline;
use crate::inline::push_text;

/// Words that some format would take for markup.
const WORDS: &str = r#"Hund Tür schläft 猫が寝る a b und * ** _ __x__ ` ``` ~~ [ ] [x] [x]: (y) ![ ! # - + 1. 2) > < <b>
    </p> <!-- --> ]]> & &amp; &#65; " ' \ \n | --- === : $ $$ {#id} % %s {\an8} 7 . , ?"#;

/// Random words, with the marks of `source` among them in any order that is properly nested.
pub fn translate(source: &[Inline], rng: &mut Rng) -> Vec<Inline> {
    let words = Vec::from_iter(WORDS.split_whitespace());
    let is_mark = |inline: &&Inline| !matches!(inline, Inline::Text(_) | Inline::Close(_));
    let mut marks = Vec::from_iter(source.iter().filter(is_mark).cloned());
    rng.shuffle(&mut marks);
    let mut translation = Vec::new();
    let mut open = Vec::new();
    let mut words_left = rng.usize(1..8);
    while words_left > 0 || !marks.is_empty() || !open.is_empty() {
        match rng.usize(..4) {
            0 => {
                translation.extend(marks.pop().inspect(|mark| {
                    if let Inline::Open(number) = mark {
                        open.push(*number);
                    }
                }));
            }
            1 => translation.extend(open.pop().map(Inline::Close)),
            _ if words_left == 0 && open.is_empty() => {}
            _ => {
                words_left = words_left.saturating_sub(1);
                push_text(&mut translation, ["", " ", " "][rng.usize(..3)]);
                push_text(&mut translation, words[rng.usize(..words.len())]);
            }
        }
    }
    translation
}
