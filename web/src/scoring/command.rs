//! The `bleuprint score` that gives the page's numbers, for a POSIX shell.

use shared::metrics::Resampling;

use super::{Control, Group, Scored, Slot, Text};

/// The flag of a significance test or an interval, with the resampling that it does by default.
struct TestFlag {
    flag: &'static str,
    default: Resampling,
    chosen: Resampling,
}

impl Scored {
    pub fn command(&self) -> String {
        let files = |of_candidates: bool| {
            let texts = self.input.filled();
            let texts = texts.filter(move |(slot, _)| slot.is_candidate() == of_candidates);
            texts.map(|(slot, text)| file_name(slot, text))
        };
        let mut words = Vec::from_iter(files(false).chain(["-i".into()]).chain(files(true)));
        if self.config().metrics.len() > 1 {
            words.extend(["-m", "bleu", "chrf", "ter"].map(String::from));
        }
        for (setting, value) in self.input.settings.changed() {
            if setting.group() != Group::Significance {
                words.push(format!("--{}", setting.flag()));
                if !matches!(setting.control(), Control::Switch) {
                    words.push(value.replace(' ', ""));
                }
            }
        }
        let mut environment = String::new();
        if let Some(test) = self.test_flag() {
            words.push(test.flag.into());
            if test.chosen.samples != test.default.samples {
                words.extend([format!("{}-n", test.flag), test.chosen.samples.to_string()]);
            }
            if test.chosen.seed != test.default.seed {
                environment = format!("SACREBLEU_SEED={} ", test.chosen.seed);
            }
        }
        words.extend(["-w", "2", "-f", "text"].map(String::from));
        let words = Vec::from_iter(words.iter().map(|word| quoted(word)));
        format!("{environment}bleuprint score {}", words.join(" "))
    }

    /// `None` if the page did not resample.
    fn test_flag(&self) -> Option<TestFlag> {
        self.bleu().systems[0].interval?;
        let config = self.config();
        Some(match config.randomization {
            Some(chosen) => TestFlag {
                flag: "--paired-ar",
                default: Resampling::RANDOMIZATION,
                chosen,
            },
            None => TestFlag {
                flag: match self.candidates() {
                    1 => "--confidence",
                    _ => "--paired-bs",
                },
                default: Resampling::BOOTSTRAP,
                chosen: config.bootstrap?,
            },
        })
    }
}

/// The name of a box's file, or one for it to be saved under.
fn file_name(slot: Slot, text: &Text) -> String {
    match &text.name {
        Some(name) if name.starts_with('-') => format!("./{name}"),
        Some(name) => name.clone(),
        None => slot.id() + ".txt",
    }
}

fn quoted(word: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_.,/".contains(c);
    match word.chars().all(is_safe) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use crate::scoring::{Input, Scored, Setting};

    #[test]
    fn a_command_has_the_changed_settings_and_safe_file_names() {
        let mut input = Input::of(&["a b"], &["", "a b"])
            .with(Setting::Convention, "nltk")
            .with(Setting::Lowercase, "1")
            .with(Setting::NltkWeights, "0.5, 0.5")
            .with(Setting::Seed, "7");
        input.candidates[0].name = Some("-it's $1.txt".into());
        assert_eq!(
            Scored::of(input).command(),
            "bleuprint score reference-2.txt -i './-it'\\''s $1.txt' --like nltk --lowercase \
             --nltk-weights 0.5,0.5 -w 2 -f text"
        );
    }

    #[test]
    fn a_command_resamples_as_the_page_did() {
        let command = |candidates: &[&str], test| {
            let input = Input::of(candidates, &["a\nb"]).with(Setting::PairedTest, test);
            let input = input.with(Setting::Samples, "50").with(Setting::Seed, "7");
            Scored::of(input).command()
        };
        for (candidates, test, flags) in [
            (1, "bootstrap", "--confidence --confidence-n 50"),
            (1, "randomisation", "--confidence"),
            (2, "bootstrap", "--paired-bs --paired-bs-n 50"),
            (2, "randomisation", "--paired-ar --paired-ar-n 50"),
        ] {
            let command = command(&["a\nb", "a\nc"][..candidates], test);
            assert!(command.starts_with("SACREBLEU_SEED=7 bleuprint score "));
            let end = format!(" -m bleu chrf ter {flags} -w 2 -f text");
            assert!(command.ends_with(&end), "{command}");
        }
    }
}
