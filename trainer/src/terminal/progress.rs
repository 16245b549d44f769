//! The progress of a long job.

use std::time::{Duration, Instant};

use indicatif::ProgressStyle;

use super::escape;

const BAR_INTERVAL: Duration = Duration::from_secs(1);
const LINE_INTERVAL: Duration = Duration::from_secs(10);
const BAR_LENGTH: u64 = 1_000;

/// Progress on standard error: a bar on a terminal, otherwise a line now and then.
pub struct ProgressBar {
    bar: indicatif::ProgressBar,
    last_shown: Instant,
}

impl Default for ProgressBar {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{bar:16.blue} {wide_msg}")
            .expect("the template is valid");
        Self {
            bar: indicatif::ProgressBar::new(BAR_LENGTH).with_style(style),
            last_shown: Instant::now(),
        }
    }
}

impl ProgressBar {
    /// Whether it is time to call [`show`](Self::show) again.
    pub fn is_due(&self) -> bool {
        let interval = if self.bar.is_hidden() {
            LINE_INTERVAL
        } else {
            BAR_INTERVAL
        };
        self.last_shown.elapsed() >= interval
    }

    /// Shows the share that is `done`, from 0 to 1, followed by `figures`.
    pub fn show(&mut self, done: f64, figures: &str) {
        self.last_shown = Instant::now();
        let line = format!("{:3.0}%  {figures}", 100.0 * done);
        if self.bar.is_hidden() {
            crate::say!("{line}");
        }
        self.bar.set_position((done * BAR_LENGTH as f64) as u64);
        self.bar.set_message(escape(&line).into_owned());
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

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
