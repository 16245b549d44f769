//! Sentences, counts and durations, shortened for a person to read.

use std::time::Duration;

use indicatif::HumanCount;

const EXCERPT_CHARACTERS: usize = 110;

/// The start of a sentence, on one line.
pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars();
    let start = String::from_iter(characters.by_ref().take(EXCERPT_CHARACTERS));
    let ellipsis = if characters.next().is_some() {
        "…"
    } else {
        ""
    };
    start.replace(char::is_control, " ") + ellipsis
}

/// A count with commas between the thousands.
pub fn grouped(count: usize) -> HumanCount {
    HumanCount(count as u64)
}

/// A duration to the second if it is under an hour, and else to the minute.
pub fn rounded(duration: Duration) -> humantime::FormattedDuration {
    let seconds = duration.as_secs();
    let unit = if seconds < 3600 { 1 } else { 60 };
    humantime::format_duration(Duration::from_secs(seconds - seconds % unit))
}
