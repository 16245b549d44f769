//! SRT and WebVTT subtitles. A sentence over several lines or cues is one paragraph, whose wraps
//! hold the timings and whatever else stands between its lines.

mod cues;
mod line;

use cues::Cue;
use line::CueLine;

use super::edits::{Edits, lines, span_of};
use super::paragraph::{Paragraph, WrittenParagraph, changed};
use super::pieces::{PieceRole, Pieces};
use super::wrap::Pause;
use super::{Declared, DocumentFormat, Error, ParsedFile};
use crate::language::is_same_language;

/// The longest silence within a sentence, in seconds.
const MAX_SILENCE: f64 = 2.0;
/// The most cues that are translated together, which bounds how far words stray from their time.
const MAX_CUES: usize = 6;
/// The most lines, which bounds how often a tag is closed and opened again.
const MAX_LINES: usize = 24;

pub struct Subtitles<'a> {
    text: &'a str,
    format: DocumentFormat,
    paragraphs: Vec<Paragraph>,
}

impl<'a> Subtitles<'a> {
    pub fn read(text: &'a str, format: DocumentFormat) -> Result<Self, Error> {
        let cues = match format {
            DocumentFormat::Vtt => cues::read_vtt(text)?,
            _ => cues::read_srt(text)?,
        };
        let is_punctuated = is_punctuated(&cues);
        let is_rolling = is_rolling(text, &cues, format);
        let mut pieces = Pieces::default();
        let mut previous: Option<CueLine> = None;
        let mut previous_end = 0.0;
        let mut joined_cues = 0;
        let mut joined_lines = 0;
        for cue in &cues {
            let is_near = cue.start - previous_end <= MAX_SILENCE && joined_cues < MAX_CUES;
            previous_end = cue.end;
            joined_cues += 1;
            previous.take_if(|_| cue.lines.is_empty());
            for (index, mut line) in line::read(text, cue, format).into_iter().enumerate() {
                let is_continued = |previous: &CueLine| {
                    let may_join = match index {
                        0 => is_near && !previous.is_pinned && !line.is_pinned,
                        _ => true,
                    };
                    may_join
                        && !is_rolling
                        && joined_lines < MAX_LINES
                        && line.continues(previous, is_punctuated || index > 0)
                };
                if let Some(previous) = previous.filter(is_continued) {
                    let gap = previous.words.end..line.words.start;
                    let is_firm = !text[gap.clone()].trim().is_empty();
                    pieces.push(gap, PieceRole::Wrap { is_firm });
                } else {
                    pieces.end_paragraph();
                    joined_cues = 1;
                    joined_lines = 0;
                }
                joined_lines += 1;
                pieces.0.append(&mut line.pieces);
                previous = Some(line);
            }
        }
        Ok(Self {
            text,
            format,
            paragraphs: pieces.into_paragraphs(),
        })
    }

    /// The value of `Language:` in a WebVTT header.
    fn declared_language(&self) -> Option<&str> {
        let mut header =
            lines(self.text).take_while(|line| !line.is_empty() && !line.contains("-->"));
        header.find_map(|line| Some(line.strip_prefix("Language:")?.trim()))
    }
}

impl ParsedFile for Subtitles<'_> {
    fn paragraphs(&self) -> &[Paragraph] {
        &self.paragraphs
    }

    fn languages(&self) -> Declared {
        Declared::of(self.declared_language())
    }

    fn write(&self, translations: &[WrittenParagraph], language: &str) -> Result<Vec<u8>, Error> {
        let mut edits = Edits::new(self.text);
        if let Some(old) = self.declared_language()
            && !is_same_language(old, language)
        {
            edits.replace(&span_of(self.text, old), language);
        }
        let escape = match self.format {
            DocumentFormat::Vtt => escape_vtt,
            _ => escape_srt,
        };
        for (paragraph, inlines) in changed(&self.paragraphs, translations) {
            edits.replace(&paragraph.span, paragraph.render(inlines, &edits, escape));
        }
        Ok(edits.finish())
    }
}

/// Whether many cues start with the last line of the cue before, as captions that scroll do. Each
/// line is then translated alone, so that it reads the same wherever it stands.
fn is_rolling(text: &str, cues: &[Cue], format: DocumentFormat) -> bool {
    let carries_line = |pair: &&[Cue]| {
        let [before, after] = [&pair[0], &pair[1]].map(|cue| line::read(text, cue, format));
        let lines = before.last().zip(after.first());
        after.len() + before.len() > 2 && lines.is_some_and(|(last, first)| last.text == first.text)
    };
    cues.len() > 1 && 2 * cues.windows(2).filter(carries_line).count() >= cues.len()
}

/// Whether enough cues end a sentence for the lack of a stop to mean that one goes on.
fn is_punctuated(cues: &[Cue]) -> bool {
    let has_stop = |cue: &&Cue| {
        cue.lines.last().is_some_and(|line| {
            let before_tags = line.split("</").next().unwrap_or(line);
            Pause::after(before_tags) == Pause::Sentence
        })
    };
    4 * cues.iter().filter(has_stop).count() >= cues.len()
}

fn escape_vtt(text: &str) -> String {
    let text = text.replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

/// SRT has no escapes, so what a player would take for a tag or a timing gets a look-alike.
fn escape_srt(text: &str) -> String {
    let text = text.replace("-->", "→").replace("{\\", "{ \\");
    let mut stretches = text.split('<');
    let mut escaped = stretches.next().unwrap_or_default().to_owned();
    for after in stretches {
        let is_tag = after.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/');
        escaped.push(if is_tag { '‹' } else { '<' });
        escaped += after;
    }
    escaped
}
