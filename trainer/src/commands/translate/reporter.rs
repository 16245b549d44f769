//! What goes to standard error while text is translated: progress, and each kind of warning once.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use shared::translator::{Options, Translator, Warning};

use crate::say;
use crate::terminal::{ProgressBar, grouped, rounded};

pub struct Reporter {
    /// What is counted: "line", "sentence" or "paragraph".
    unit: &'static str,
    total: Option<usize>,
    done: usize,
    began: Instant,
    pub bar: ProgressBar,
    said: HashSet<std::mem::Discriminant<Warning>>,
}

impl Reporter {
    pub fn new(unit: &'static str, total: Option<usize>) -> Self {
        Self {
            unit,
            total,
            done: 0,
            began: Instant::now(),
            bar: ProgressBar::default(),
            said: HashSet::new(),
        }
    }

    pub fn check_language(
        &mut self,
        text: &str,
        translator: &Translator,
        options: &Options,
    ) -> Result<()> {
        let Some(warning) = translator.language_warning(text, options)? else {
            return Ok(());
        };
        let remedy = match &warning {
            Warning::WrongLanguage { found, .. } => {
                let mut other = Options::default();
                other.from = Some(found.clone());
                translator
                    .check(&other)
                    .ok()
                    .map(|_| format!(": try --from {found}"))
            }
            _ => None,
        };
        self.warn_once(&warning, format!("{warning}{}", remedy.unwrap_or_default()));
        Ok(())
    }

    /// Counts one more line or paragraph, whose translation has these warnings.
    pub fn count(&mut self, warnings: &[Warning]) {
        self.done += 1;
        for warning in warnings {
            let message = format!("{warning} (first in {} {})", self.unit, self.done);
            self.warn_once(warning, message);
        }
    }

    fn warn_once(&mut self, warning: &Warning, message: String) {
        if self.said.insert(std::mem::discriminant(warning)) {
            self.bar.above(|| say!("warning: {message}"));
        }
    }

    pub fn show_progress(&mut self) {
        let done = self.done;
        let Some(total) = self
            .total
            .filter(|&total| self.bar.is_due() && done < total)
        else {
            return;
        };
        let left = self
            .began
            .elapsed()
            .mul_f64((total - done) as f64 / done as f64);
        let figures = format!(
            "{} of {} {}s  {} left",
            grouped(done),
            grouped(total),
            self.unit,
            rounded(left)
        );
        self.bar.show(done as f64 / total as f64, &figures);
    }
}
