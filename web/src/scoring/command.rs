//! The `bleuprint score` that gives the page's numbers, for a POSIX shell.

use shared::metrics::Resampling;

use super::{BoxId, BoxText, Control, Group, Origin, Scored};

/// A file that the command reads and the user does not have, since no file holds just its segments.
pub struct SavedFile {
    pub name: String,
    pub content: String,
}

/// The flag of a significance test or an interval, with the resampling that it does by default.
struct TestFlag {
    flag: &'static str,
    default: Resampling,
    chosen: Resampling,
}

impl Scored {
    /// Each box that is counted, with the name of the user's own file if the command can read that.
    fn own_files(&self) -> Vec<(BoxId, &BoxText, Option<&str>)> {
        let boxes = Vec::from_iter(self.input.filled());
        let own_name = |slot: BoxId, text: &'_ BoxText| {
            let name = text.name.as_ref().filter(|_| text.origin != Origin::Page)?;
            let takes_name = |(other, its): &&(BoxId, &BoxText)| {
                let is_same_file = is_further_reference(its) || is_further_reference(text);
                let is_twin = its.name.as_ref() == Some(name) && !is_same_file;
                *other != slot && (is_twin || saved_name(*other) == *name)
            };
            let is_unique = boxes.iter().find(takes_name).is_none();
            (is_unique && text.content().lines().count() == self.segments()).then_some(())
        };
        let mut files = Vec::from_iter(
            boxes
                .iter()
                .map(|&(slot, text)| (slot, text, own_name(slot, text).and(text.name.as_deref()))),
        );
        // The first test set orders the others, so one cannot be replaced alone.
        let is_test_set = |text: &BoxText| matches!(text.origin, Origin::TestSet { .. });
        if files.iter().any(|(_, text, _)| is_test_set(text))
            && files.iter().any(|(.., name)| name.is_none())
        {
            files.iter_mut().for_each(|(.., name)| *name = None);
        }
        files
    }

    /// The files that have to be saved for [`Self::command`].
    pub fn files_to_save(&self) -> Vec<SavedFile> {
        let missing = self
            .own_files()
            .into_iter()
            .filter(|(.., name)| name.is_none());
        let file = |(slot, text, _): (BoxId, &BoxText, _)| {
            let lines = text.content().lines().take(self.segments());
            SavedFile {
                name: saved_name(slot),
                content: lines.flat_map(|line| [line, "\n"]).collect(),
            }
        };
        missing.map(file).collect()
    }

    pub fn command(&self) -> String {
        let own_files = self.own_files();
        let files = |of_candidates: bool| {
            let boxes = own_files.iter();
            let boxes = boxes.filter(move |(slot, ..)| slot.is_candidate() == of_candidates);
            boxes.filter_map(|&(slot, text, name)| match name {
                Some(_) if is_further_reference(text) => None,
                Some(name) if name.starts_with('-') => Some(format!("./{name}")),
                Some(name) => Some(name.to_owned()),
                None => Some(saved_name(slot)),
            })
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

fn saved_name(slot: BoxId) -> String {
    slot.id() + ".txt"
}

/// Whether the text is from a test set that another box stands for already.
fn is_further_reference(text: &BoxText) -> bool {
    matches!(text.origin, Origin::TestSet { index: 1.. })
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
    use crate::scoring::test_sets::tests::sgml;
    use crate::scoring::{BoxId, BoxText, Fix, Origin, ScoreInput, Scored, Setting};

    fn file(name: &str, text: &str) -> BoxText {
        BoxText {
            text: text.into(),
            name: Some(name.into()),
            origin: Origin::File,
        }
    }

    /// The files that the command names, and each one that has to be saved, with its content.
    fn files(candidate: BoxText, reference: BoxText, fix: Option<Fix>) -> String {
        let mut input = ScoreInput::of(&[""], &[""]);
        input.set(BoxId::Candidate(0), candidate);
        input.set(BoxId::Reference(0), reference);
        let read = |input: &ScoreInput| {
            input
                .with_test_sets_read()
                .unwrap()
                .unwrap_or(input.clone())
        };
        if let Some(fix) = fix {
            let read = read(&input);
            fix.apply(&mut input, &read, str::to_owned);
        }
        let scored = Scored::of(read(&input));
        let command = scored.command();
        let named = &command["bleuprint score ".len()..command.find(" -m ").unwrap()];
        let saved = scored.files_to_save().into_iter();
        let saved = saved.map(|file| format!(", {}={}", file.name, file.content));
        format!("{named}{}", String::from_iter(saved))
    }

    #[test]
    fn a_command_names_a_file_only_if_it_holds_just_what_was_scored() {
        let fix = Some(Fix::Rewrite(BoxId::Candidate(0), str::to_uppercase));
        let reference = || file("r", "b\n");
        assert_eq!(files(file("c", "a"), reference(), None), "r -i c");
        assert_eq!(
            files(file("c", "a"), reference(), fix),
            "r -i candidate.txt, candidate.txt=A\n"
        );
        assert_eq!(
            files(file("c", "a\n\n"), reference(), None),
            "r -i candidate.txt, candidate.txt=a\n"
        );
        let both = "reference-1.txt -i candidate.txt, candidate.txt=a\n, reference-1.txt=b\n";
        assert_eq!(files(file("r", "a"), reference(), None), both);
        assert_eq!(files("a".into(), file("candidate.txt", "b"), None), both);

        let set = || {
            file(
                "r.sgm",
                &sgml("refset", &[["x", "d", "b"], ["y", "d", "c"]]),
            )
        };
        assert_eq!(files(file("c", "a"), set(), None), "r.sgm -i c");
        assert!(files(file("c", "a"), set(), fix).ends_with("reference-2.txt=c\n"));
    }

    #[test]
    fn a_command_has_the_changed_settings_and_safe_file_names() {
        let mut input = ScoreInput::of(&["a b"], &["", "a b"])
            .with(Setting::Convention, "nltk")
            .with(Setting::Lowercase, "1")
            .with(Setting::NltkWeights, "0.5, 0.5")
            .with(Setting::Seed, "7");
        input.candidates[0] = file("-it's $1.txt", "a b");
        assert_eq!(
            Scored::of(input).command(),
            "bleuprint score reference-2.txt -i './-it'\\''s $1.txt' --like nltk --lowercase \
             --nltk-weights 0.5,0.5 -w 2 -f text"
        );
    }

    #[test]
    fn a_command_resamples_as_the_page_did() {
        let command = |candidates: &[&str], test| {
            let input = ScoreInput::of(candidates, &["a\nb"]).with(Setting::PairedTest, test);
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
