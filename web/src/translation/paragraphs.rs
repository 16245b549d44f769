//! Joining the lines of a text that was wrapped to a width, as an e-mail's often is.

/// The widths in characters that text is wrapped to. Longer lines are whole paragraphs.
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=100;

/// The lines of `source`, where the break in the middle of a wrapped sentence is a space. So each
/// is as long as its part of the source, and one line feed lies between two.
pub fn unwrapped_lines(source: &str) -> Vec<String> {
    let lines = Vec::from_iter(source.lines());
    let mut joined = Vec::<String>::new();
    let is_blank = |line: &str| line.trim().is_empty();
    for block in lines.chunk_by(|a, b| !is_blank(a) && !is_blank(b)) {
        let width = block
            .iter()
            .map(|line| line.chars().count())
            .max()
            .unwrap_or(0);
        joined.push(block[0].to_owned());
        for at in 1..block.len() {
            match joined
                .last_mut()
                .filter(|_| is_wrapped(block[at - 1], &block[at..], width))
            {
                Some(line) => line.extend([" ", block[at]]),
                None => joined.push(block[at].to_owned()),
            }
        }
    }
    joined
}

/// Whether the sentence of `line` goes on in the lines `after` it, in a block of this width.
fn is_wrapped(line: &str, after: &[&str], width: usize) -> bool {
    let next = after[0].trim_start();
    let word = next.split(' ').next().unwrap_or_default();
    // People wrap by eye too, and so leave some room.
    let is_full = 5 * (line.chars().count() + 1 + word.chars().count()) > 4 * width;
    let is_item = word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with(')')
        || !word.contains(char::is_alphanumeric)
        || line.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with('.');
    // Headlines and the items of a list have no stop, so the sentence must come to one.
    let is_running = next.starts_with(char::is_lowercase) || after.iter().any(|it| has_stop(it));
    let is_open = !ends_sentence(line) && !line.contains('\t');
    WIDTHS.contains(&width) && is_full && is_open && is_running && !is_item
}

fn ends_sentence(line: &str) -> bool {
    let line = line.trim_end().trim_end_matches(text::CLOSERS);
    line.ends_with(text::STOPS) || line.ends_with(':')
}

fn has_stop(line: &str) -> bool {
    line.split(' ').any(ends_sentence)
}

#[test]
fn only_wrapped_sentences_are_joined() {
    let mail = "Sehr geehrte Frau Roth,\nvielen Dank für Ihre Nachricht. Leider kann ich den|Termin am Montag nicht wahrnehmen, weil ich noch|verreist bin. Bitte bringen Sie diese Dinge mit:\n- den Vertrag, den wir im letzten Jahr geschlossen\n- einen Ausweis.\n\nViele Grüße\nAnna";
    let headlines = "Die Regierung senkt im nächsten Jahr die Steuern\nEin Sturm legt den Verkehr im Norden lahm";
    for text in [mail, headlines] {
        let lines = unwrapped_lines(&text.replace('|', "\n"));
        assert_eq!(lines.join("\n"), text.replace('|', " "));
    }
}
