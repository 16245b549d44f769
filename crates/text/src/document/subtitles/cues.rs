//! The syntax of SubRip (SRT) and WebVTT files.

use crate::document::Error;
use crate::document::edits::{lines, span_of};

const NO_TIMING: &str = "a cue's timing was expected, such as";

pub struct Cue<'a> {
    /// The times at which the cue is shown and hidden, in seconds.
    pub start: f64,
    pub end: f64,
    /// The lines of its text, as slices of the file.
    pub lines: Vec<&'a str>,
}

/// SubRip has no specification, so this takes what players take: numbers and blank lines may be
/// missing, and a blank line may stand in a cue's text.
pub fn read_srt(text: &str) -> Result<Vec<Cue<'_>>, Error> {
    let fault = |line| {
        let reason = format!("{NO_TIMING} 00:00:01,000 --> 00:00:03,500");
        Error::at(text, span_of(text, line).start, reason)
    };
    let mut cues = Vec::<Cue>::new();
    let mut lines = lines(text).map(str::trim).peekable();
    let mut follows_blank = true;
    while let Some(line) = lines.next() {
        let mut precedes_blank = false;
        while lines.next_if(|next| next.is_empty()).is_some() {
            precedes_blank = true;
        }
        if line.is_empty() {
            continue;
        }
        let is_number = line.trim_start_matches('\u{feff}').parse::<u64>().is_ok();
        let next = lines.peek().copied();
        let precedes_timing = next.is_some_and(|next| timing(next).is_some());
        if let Some(cue) = timing(line) {
            cues.push(cue);
        } else if line.contains("-->") && line.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(fault(line));
        } else if is_number && precedes_timing && (follows_blank || !precedes_blank) {
            // The number of the next cue.
        } else if is_number && follows_blank && cues.last().is_none_or(|it| !it.lines.is_empty()) {
            return Err(fault(next.unwrap_or(line)));
        } else {
            cues.last_mut().ok_or_else(|| fault(line))?.lines.push(line);
        }
        follows_blank = precedes_blank;
    }
    Ok(cues)
}

pub fn read_vtt(text: &str) -> Result<Vec<Cue<'_>>, Error> {
    let fault = |line| {
        let reason = format!("{NO_TIMING} 00:01.000 --> 00:03.500");
        Error::at(text, span_of(text, line).start, reason)
    };
    let lines = Vec::from_iter(lines(text).map(str::trim));
    let blocks = lines.split(|line| line.is_empty());
    let mut blocks = blocks.filter(|block| !block.is_empty()).peekable();
    if !blocks.peek().is_some_and(|it| it[0].starts_with("WEBVTT")) {
        return Err(Error::at(text, 0, "a WebVTT file starts with WEBVTT"));
    }
    let mut cues = Vec::<Cue>::new();
    for block in blocks {
        let is_timing = |line: &&str| line.contains("-->");
        let keyword = block[0].split_whitespace().next().unwrap_or_default();
        let first = match block.iter().position(is_timing) {
            Some(first) => first,
            None if matches!(keyword, "WEBVTT" | "NOTE" | "STYLE" | "REGION") => continue,
            // Some captions have a line of one space between the timing and the text.
            None => match cues.last_mut().filter(|cue| cue.lines.is_empty()) {
                Some(cue) => {
                    cue.lines.extend(block);
                    continue;
                }
                None => return Err(fault(block[block.len().min(2) - 1])),
            },
        };
        for cue_lines in block[first..].chunk_by(|_, next| !is_timing(next)) {
            let mut cue = timing(cue_lines[0]).ok_or_else(|| fault(cue_lines[0]))?;
            cue.lines.extend(&cue_lines[1..]);
            cues.push(cue);
        }
    }
    Ok(cues)
}

/// The cue that a line of timing starts. Settings may follow the times.
fn timing(line: &str) -> Option<Cue<'static>> {
    let (start, rest) = line.split_once("-->")?;
    Some(Cue {
        start: seconds(start.trim())?,
        end: seconds(rest.split_whitespace().next()?)?,
        lines: Vec::new(),
    })
}

/// The value of `01:02:03,456` or `02:03.456`.
fn seconds(time: &str) -> Option<f64> {
    let is_time = |c: char| c.is_ascii_digit() || ":,.".contains(c);
    if !time.chars().all(is_time) || !(1..=2).contains(&time.matches(':').count()) {
        return None;
    }
    let time = time.replace(',', ".");
    let add = |sum: f64, field: &str| Some(60.0 * sum + field.parse::<f64>().ok()?);
    time.split(':').try_fold(0.0, add)
}
