//! The translation on the page, put together from the lines that a worker has done so far.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Choices, LineJob, Sentence, SentenceKey, Translated, Warnings, unwrapped_lines};

/// What a worker has answered to each job. An error is a clause.
pub type JobResults = HashMap<LineJob, Result<Translated, String>>;

/// Where a word stands in an [`TranslatedText`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WordPosition {
    pub line: usize,
    pub sentence: usize,
    pub word: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct OutputLine {
    /// `None` for an empty line.
    pub job: Option<LineJob>,
    pub sentences: Vec<Sentence>,
    /// The key of each sentence.
    pub keys: Vec<SentenceKey>,
}

/// How long all the lines took.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// The name of the engine.
    pub engine: &'static str,
    pub milliseconds: f64,
}

/// A word of the source text that a word of the translation attended to.
#[derive(Debug, PartialEq)]
pub struct Highlight {
    pub bytes: Range<usize>,
    pub share: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranslatedText {
    /// The translation of each of [`unwrapped_lines`]. A line that is not done yet keeps what stood
    /// there.
    pub lines: Vec<Arc<OutputLine>>,
    pub is_pending: bool,
    /// The timing of the last whole translation.
    pub timing: Option<Timing>,
    /// The warnings of the last whole translation.
    pub warnings: Warnings,
    /// Why the text has no translation.
    pub problem: Option<String>,
}

impl TranslatedText {
    pub fn failed(problem: String) -> Self {
        Self {
            problem: Some(problem),
            ..Self::default()
        }
    }

    /// The output that follows this one, given a job for each line that is not empty.
    pub fn updated(
        &self,
        jobs: &[Option<LineJob>],
        engine: &'static str,
        results: &JobResults,
        choices: &Choices,
    ) -> Self {
        let mut output = Self::default();
        let mut milliseconds = 0.0;
        for (index, job) in jobs.iter().enumerate() {
            let number = index + 1;
            let line = match job.as_ref().map(|job| (job, results.get(job))) {
                None => Arc::default(),
                Some((_, None)) => {
                    output.is_pending = true;
                    self.lines.get(index).cloned().unwrap_or_default()
                }
                Some((job, Some(Ok(translated)))) => {
                    milliseconds += translated.milliseconds;
                    output.warnings.add(number, &translated.warnings);
                    let mut line = OutputLine {
                        job: Some(job.clone()),
                        ..OutputLine::default()
                    };
                    for best in &translated.sentences {
                        let key = SentenceKey::new(best, output.keys().chain(&line.keys));
                        line.sentences.push(choices.apply(&key, best));
                        line.keys.push(key);
                    }
                    Arc::new(line)
                }
                Some((_, Some(Err(reason)))) => {
                    return Self::failed(format!(
                        "Line {number} could not be translated: {reason}."
                    ));
                }
            };
            output.lines.push(line);
        }
        if output.is_pending {
            output.timing = self.timing;
            output.warnings = self.warnings.clone();
        } else {
            output.timing = Some(Timing {
                engine,
                milliseconds,
            });
        }
        output
    }

    /// Whether there is a translation, and all its lines are done.
    pub fn is_whole(&self) -> bool {
        !self.is_pending && !self.lines.is_empty()
    }

    pub fn text(&self) -> String {
        let line =
            |line: &Arc<OutputLine>| String::from_iter(line.sentences.iter().map(Sentence::text));
        Vec::from_iter(self.lines.iter().map(line)).join("\n")
    }

    pub fn sentence(&self, position: WordPosition) -> Option<&Sentence> {
        self.lines
            .get(position.line)?
            .sentences
            .get(position.sentence)
    }

    /// The key of every sentence, in order.
    pub fn keys(&self) -> impl Iterator<Item = &SentenceKey> {
        self.lines.iter().flat_map(|line| &line.keys)
    }

    /// The position of every word, in order.
    pub fn positions(&self) -> impl Iterator<Item = WordPosition> {
        self.lines.iter().enumerate().flat_map(|(line, text)| {
            let sentences = text.sentences.iter().enumerate();
            sentences.flat_map(move |(sentence, text)| {
                (0..text.words.len()).map(move |word| WordPosition {
                    line,
                    sentence,
                    word,
                })
            })
        })
    }

    /// The words of `source` that the word at `position` attended to, in order. `None` if its line
    /// has been edited since.
    pub fn highlights(&self, source: &str, position: WordPosition) -> Option<Vec<Highlight>> {
        let sentence = self.sentence(position)?;
        let lines = unwrapped_lines(source);
        if *lines.get(position.line)? != self.lines[position.line].job.as_ref()?.line {
            return None;
        }
        let start: usize = lines[..position.line].iter().map(|it| it.len() + 1).sum();
        let shares = &sentence.words.get(position.word)?.attention;
        let highlights = sentence
            .source_ranges
            .iter()
            .zip(shares)
            .map(|(range, &share)| Highlight {
                bytes: start + range.start..start + range.end,
                share,
            });
        Some(highlights.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::translation::LanguagePair;

    const SOURCE: &str = "Hund\n\n* Ja. <i>Ja!</i>";

    fn jobs(source: &str) -> Vec<Option<LineJob>> {
        let direction = LanguagePair {
            from: "de".into(),
            to: "en".into(),
        };
        let job = |line: &str| (!line.is_empty()).then(|| direction.job(line));
        source.lines().map(job).collect()
    }

    fn results() -> JobResults {
        let dog = vec![Sentence::of("", "Dog", "", 0..4)];
        let yes = vec![
            Sentence::of("* ", "Yes", ".", 2..4),
            Sentence::of(" <i>", "Yes", "!</i>", 9..11),
        ];
        let translated = [dog, yes].map(|sentences| Translated {
            sentences,
            warnings: vec!["it is cut".into()],
            milliseconds: 2.0,
        });
        let jobs = jobs(SOURCE).into_iter().flatten();
        jobs.zip(translated.map(Ok)).collect()
    }

    fn whole() -> TranslatedText {
        TranslatedText::default().updated(&jobs(SOURCE), "CPU", &results(), &Choices::default())
    }

    #[test]
    fn a_whole_output_keeps_the_layout_and_gives_each_warning_once() {
        let output = whole();
        assert_eq!(output.text(), "Dog\n\n* Yes. <i>Yes!</i>");
        assert!(output.is_whole());
        assert_eq!(output.timing.unwrap().milliseconds, 4.0);
        assert_eq!(output.warnings.clauses("line"), ["line 1: it is cut"]);
        assert_eq!(output.positions().count(), 3);
    }

    #[test]
    fn an_edited_line_keeps_its_old_translation_until_it_is_done_or_fails() {
        let jobs = jobs(&SOURCE.replace("Hund", "Hunde"));
        let mut results = results();
        let pending = whole().updated(&jobs, "CPU", &results, &Choices::default());
        assert!(pending.is_pending);
        assert_eq!(pending.text(), whole().text());

        results.insert(jobs[0].clone().unwrap(), Err("no memory".into()));
        let failed = pending.updated(&jobs, "CPU", &results, &Choices::default());
        let problem = failed.problem.unwrap();
        assert_eq!(problem, "Line 1 could not be translated: no memory.");
    }

    #[test]
    fn a_choice_replaces_one_sentence_and_outlasts_edits_around_it() {
        // Each line is given as its sentences, which all translate "ja.".
        let output = |lines: &[&[&str]], choices: &Choices| {
            let source = Vec::from_iter(lines.iter().map(|line| line.concat())).join("\n");
            let translated = lines.iter().map(|line| {
                let halves = line.iter().map(|text| text.split_once("Yes").unwrap());
                let sentences =
                    halves.map(|(before, after)| Sentence::of(before, "Yes", after, 0..1));
                Ok(Translated {
                    sentences: sentences.collect(),
                    warnings: Vec::new(),
                    milliseconds: 0.0,
                })
            });
            let jobs = jobs(&source);
            let results = jobs.iter().flatten().cloned().zip(translated).collect();
            TranslatedText::default().updated(&jobs, "CPU", &results, choices)
        };
        let mut choices = Choices::default();
        let first = output(&[&["Yes."], &["Yes."]], &choices);
        let sure = Sentence::of("", "Sure", ".", 0..1);
        choices.choose(&first.lines[1].keys[0], sure, first.keys());

        assert_eq!(
            output(&[&["Yes."], &["Yes."]], &choices).text(),
            "Yes.\nSure."
        );
        let edited = output(&[&["Yes."], &["\tYes. ", "Yes. "]], &choices);
        assert_eq!(edited.text(), "Yes.\n\tSure. Yes. ");
    }

    #[test]
    fn a_word_highlights_the_source_of_its_own_sentence() {
        let position = whole().positions().nth(2).unwrap();
        let strongest = &whole().highlights(SOURCE, position).unwrap()[0];
        assert_eq!(strongest.bytes.start, SOURCE.rfind("Ja").unwrap());
        assert_eq!(strongest.share, 1.0);
        assert_eq!(
            whole().highlights(&SOURCE.replace('!', "?"), position),
            None
        );
    }
}
