//! Text, numbers and progress as they are shown to a person.

use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

const BAR_INTERVAL: Duration = Duration::from_secs(1);
const LINE_INTERVAL: Duration = Duration::from_secs(10);
const BAR_LENGTH: u64 = 1_000;

/// Progress on standard error: a bar on a terminal, otherwise a line now and then.
pub struct Gauge {
    bar: ProgressBar,
    last_shown: Instant,
}

impl Default for Gauge {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{bar:16.blue} {wide_msg}")
            .expect("the template is valid");
        Self {
            bar: ProgressBar::new(BAR_LENGTH).with_style(style),
            last_shown: Instant::now(),
        }
    }
}

impl Gauge {
    pub fn is_due(&self) -> bool {
        self.last_shown.elapsed()
            >= if self.bar.is_hidden() {
                LINE_INTERVAL
            } else {
                BAR_INTERVAL
            }
    }

    /// `done` is from 0 to 1.
    pub fn show(&mut self, done: f64, figures: &str) {
        self.last_shown = Instant::now();
        let line = format!("{:3.0}%  {figures}", 100.0 * done);
        if self.bar.is_hidden() {
            crate::say!("{line}");
        }
        self.bar.set_position((done * BAR_LENGTH as f64) as u64);
        self.bar.set_message(line);
    }

    /// Lets `write` use the terminal, above the bar.
    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        if self.bar.position() == 0 {
            write()
        } else {
            self.bar.suspend(write)
        }
    }
}

impl Drop for Gauge {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The start of a sentence, with nothing that could steer a terminal.
pub fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|character| {
        if character.is_control() {
            ' '
        } else {
            character
        }
    });
    let start: String = characters.by_ref().take(110).collect();
    if characters.next().is_some() {
        start + "…"
    } else {
        start
    }
}

/// With commas between the thousands.
pub fn grouped(count: usize) -> HumanCount {
    HumanCount(count as u64)
}

/// To the second under an hour, to the minute above.
pub fn rounded(duration: Duration) -> humantime::FormattedDuration {
    let seconds = duration.as_secs();
    humantime::format_duration(Duration::from_secs(if seconds < 3600 {
        seconds
    } else {
        seconds - seconds % 60
    }))
}
