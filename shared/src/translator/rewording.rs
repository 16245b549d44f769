//! Other ways to go on from a word of a translation.

use super::assembly::with_asides;
use super::job::Job;
use super::{Error, Options, Sentence, Translator};
use text::PairSide;
use text::markup::MarkedLine;

const MAX_REWORDINGS: usize = 6;
/// What the probability of a rewording's first token must be, for each that is offered before it.
const REWORDING_STEP: f32 = 5e-4;

/// A request for translations that keep the tokens `written[..at]`, and go on with another than
/// `written[at]`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Rewording<'a> {
    pub line: &'a str,
    /// An index of the [`Translation::sentences`](super::Translation::sentences) of `line`.
    pub sentence: usize,
    /// An index of that sentence's [`WordAlignment::segments`](super::WordAlignment::segments).
    pub segment: usize,
    /// The ids of that segment's tokens.
    pub written: &'a [u32],
    pub at: usize,
}

impl Translator {
    /// Other translations of a sentence, as `rewording` asks: the best first, and each with a text
    /// of its own.
    #[doc(hidden)]
    pub async fn rewordings(
        &self,
        rewording: Rewording<'_>,
        options: &Options,
    ) -> Result<Vec<Sentence>, Error> {
        match &self.pivot {
            Some(pivot) => pivot.rewordings(self, rewording, options).await,
            None => self.direct_rewordings(rewording, options).await,
        }
    }

    pub(super) async fn direct_rewordings(
        &self,
        rewording: Rewording<'_>,
        options: &Options,
    ) -> Result<Vec<Sentence>, Error> {
        let Rewording { written, at, .. } = rewording;
        let vocabulary = &self.header.vocabulary;
        let line = MarkedLine::lift(rewording.line);
        let mut job = Job::new(self, options)?;
        let plan = job.run(&[&line.paragraph]).await?.remove(0);
        let parts = job.parts(&line.paragraph, &plan);
        let is_token = |&id: &u32| (id as usize) < vocabulary.sizes().target;
        if rewording.sentence >= parts.len().max(1)
            || at >= written.len()
            || !written.iter().all(is_token)
        {
            return Err(Error::InvalidOptions(
                "the translation has no such word".into(),
            ));
        }
        let part = parts.get(rewording.sentence);
        let segment = part.and_then(|it| with_asides(it.segment).get(rewording.segment).copied());
        let Some(segment) = segment.filter(|it| it.approved.is_none()) else {
            return Ok(Vec::new());
        };

        // A word is replaced by a word, and not by the rest of the one before it.
        let is_suffix = |id| {
            let text = vocabulary.decode(&[id], PairSide::Target).remove(0);
            text.starts_with(|c: char| c.is_alphanumeric() || "'’-".contains(c))
        };
        let mut found = 0;
        let is_wanted = |id, probability| {
            let fits = id != written[at] && (is_suffix(written[at]) || !is_suffix(id));
            found += usize::from(fits);
            fits && found <= MAX_REWORDINGS && probability >= REWORDING_STEP * (found - 1) as f32
        };
        // Without the shortlist, so that the user is offered every word that the model knows.
        let mut decoder = self.model.encode(&[&segment.ids]);
        let kept = (job.direction.start, &written[..at]);
        let search = job.search(true);
        let branches = search.branch(decoder.as_mut(), &segment.ids, kept, is_wanted);
        let mut hypotheses = branches.await?;
        hypotheses.sort_by(|a, b| b.score.total_cmp(&a.score));

        let mut sentences = Vec::<Sentence>::new();
        for hypothesis in hypotheses {
            job.rewording = Some((segment.range.clone(), hypothesis));
            let mut translation = job.assemble_line(&line, &plan);
            let sentence = translation.sentences.swap_remove(rewording.sentence);
            if sentences.iter().all(|it| it.text != sentence.text) {
                sentences.push(sentence);
            }
        }
        Ok(sentences)
    }
}
