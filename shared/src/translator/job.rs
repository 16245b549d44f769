//! One call of the translator: plan, search, and plan again where the model lost something.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::{Error, Options, Translator};
use crate::search::{Hypothesis, Search, SearchedSource, max_length};
use ops::BatchSize;
use text::{
    Direction, Fallback, InflectedTerm, MarkedText, ModelOutput, Plan, PlanOptions, PlannedSegment,
    Vocabulary,
};

/// How often a sentence is translated at most. What the last attempt loses is put in by alignment.
const ATTEMPTS: usize = 3;

pub(super) struct Job<'a> {
    translator: &'a Translator,
    pub options: &'a Options,
    pub direction: &'a Direction,
    /// What the search found, best first. A sentence that occurs twice is searched once.
    found: HashMap<Query, Vec<Hypothesis>>,
    /// The words that only look like a glossary's term with an ending.
    other_words: HashSet<InflectedTerm>,
    /// The bytes of a segment in its paragraph, and a hypothesis that takes the place of its best.
    pub rewording: Option<(Range<usize>, Hypothesis)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Query {
    ids: Vec<u32>,
    /// Whether the attention and all the beam's hypotheses are wanted.
    is_detailed: bool,
    /// See [`SearchedSource::keeps_all`].
    keeps_all: bool,
}

/// A paragraph that is being planned.
struct PlannedParagraph<'a> {
    paragraph: &'a MarkedText,
    /// See [`Preprocessor::plan`](text::Preprocessor::plan).
    fallbacks: HashSet<Fallback>,
    plan: Plan,
}

impl<'a> From<&'a Hypothesis> for ModelOutput<'a> {
    fn from(hypothesis: &'a Hypothesis) -> Self {
        let choices = hypothesis.choices.iter();
        Self {
            ids: choices.clone().map(|choice| choice.token).collect(),
            attention: choices.map(|choice| &choice.attention[..]).collect(),
        }
    }
}

impl<'a> Job<'a> {
    pub fn new(translator: &'a Translator, options: &'a Options) -> Result<Self, Error> {
        Ok(Self {
            translator,
            options,
            direction: options.check(&translator.header.directions)?,
            found: HashMap::new(),
            other_words: HashSet::new(),
            rewording: None,
        })
    }

    pub fn vocabulary(&self) -> &'a Vocabulary {
        &self.translator.header.vocabulary
    }

    /// A plan for each paragraph, for whose segments [`Job::ranked`] then has hypotheses.
    pub async fn run(&mut self, paragraphs: &[&MarkedText]) -> Result<Vec<Plan>, Error> {
        if self.options.glossary.is_some() {
            self.find_other_words(paragraphs).await?;
        }
        let mut tasks = Vec::from_iter(paragraphs.iter().map(|&paragraph| PlannedParagraph {
            paragraph,
            fallbacks: HashSet::new(),
            plan: self.plan(paragraph, &HashSet::new()),
        }));
        let mut unsettled = Vec::from_iter(&mut tasks);
        for attempt in 1..=ATTEMPTS {
            let segments = unsettled.iter().flat_map(|task| task.plan.segments());
            self.search_all(self.new_queries(segments)).await?;
            unsettled.retain_mut(|task| attempt < ATTEMPTS && self.plan_again(task));
        }
        Ok(tasks.into_iter().map(|task| task.plan).collect())
    }

    /// Asks the model which words that are spelt as a term with an ending are other words.
    async fn find_other_words(&mut self, paragraphs: &[&MarkedText]) -> Result<(), Error> {
        let mut candidates = BTreeSet::new();
        for paragraph in paragraphs {
            for segment in self.plan(paragraph, &HashSet::new()).segments() {
                candidates.extend(segment.inflected_terms.iter().cloned());
            }
        }
        let unaided = PlanOptions {
            glossary: None,
            memory: None,
            ..self.request()
        };
        let plan = |word: &String| {
            let word = MarkedText::plain(word);
            let plan = (self.translator.preprocessor).plan(&word, unaided, &HashSet::new());
            (word, plan)
        };
        let plans = Vec::from_iter(candidates.iter().map(|it| [&it.form, &it.stem].map(plan)));
        let segments = plans.iter().flatten().flat_map(|(_, plan)| plan.segments());
        self.search_all(self.new_queries(segments)).await?;
        for (candidate, plans) in candidates.into_iter().zip(plans) {
            let [form, stem] =
                plans.map(|(word, plan)| self.assemble(&word, &plan, &mut Vec::new()));
            if !InflectedTerm::is_confirmed_by([&form.text, &stem.text]) {
                self.other_words.insert(candidate);
            }
        }
        Ok(())
    }

    fn request(&self) -> PlanOptions<'_> {
        PlanOptions {
            direction: self.direction,
            glossary: self.options.glossary.as_deref(),
            other_words: &self.other_words,
            memory: self.options.memory.as_deref(),
        }
    }

    fn plan(&self, paragraph: &MarkedText, fallbacks: &HashSet<Fallback>) -> Plan {
        (self.translator.preprocessor).plan(paragraph, self.request(), fallbacks)
    }

    /// Gives a task a new plan if the model lost something more, and says whether it did.
    fn plan_again(&self, task: &mut PlannedParagraph) -> bool {
        let known = task.fallbacks.len();
        for segment in task.plan.segments() {
            if segment.approved.is_none() {
                let best = ModelOutput::from(self.ranked(segment)[0]);
                task.fallbacks
                    .extend(segment.fallbacks(&best, self.vocabulary()));
            }
        }
        let has_changed = task.fallbacks.len() > known;
        if has_changed {
            task.plan = self.plan(task.paragraph, &task.fallbacks);
        }
        has_changed
    }

    /// A segment's hypotheses: first those that hold most of what they must, and then by score.
    pub fn ranked(&self, segment: &PlannedSegment) -> Vec<&Hypothesis> {
        if let Some((range, hypothesis)) = &self.rewording
            && *range == segment.range
        {
            return vec![hypothesis];
        }
        let mut ranked = Vec::from_iter(&self.found[&self.query(segment)]);
        if segment.needs_detail() {
            ranked.sort_by_cached_key(|&it| segment.faults(&it.into(), self.vocabulary()));
        }
        ranked
    }

    fn query(&self, segment: &PlannedSegment) -> Query {
        let keeps_all = segment.needs_detail() || self.options.n_best > 1;
        Query {
            ids: segment.ids.clone(),
            is_detailed: keeps_all || self.options.attention,
            keeps_all,
        }
    }

    /// What is yet to be searched, shortest first, as sentences of a length finish together.
    fn new_queries<'s>(&self, segments: impl Iterator<Item = &'s PlannedSegment>) -> Vec<Query> {
        let unapproved = segments.filter(|segment| segment.approved.is_none());
        let mut queries = Vec::from_iter(unapproved.map(|segment| self.query(segment)));
        queries.retain(|query| !self.found.contains_key(query));
        queries.sort_by(|a, b| (a.ids.len(), a).cmp(&(b.ids.len(), b)));
        queries.dedup();
        queries
    }

    async fn search_all(&mut self, queries: Vec<Query>) -> Result<(), Error> {
        if let Some(longest) = queries.last() {
            self.check_beam(longest.ids.len())?;
        }
        let mut waiting = queries.as_slice();
        while !waiting.is_empty() {
            let Translator { header, limits, .. } = self.translator;
            let fits = |&(count, query): &(usize, &Query)| {
                limits.admit(BatchSize {
                    hypotheses: count * self.options.beam,
                    source_length: query.ids.len(),
                    steps: max_length(query.ids.len()),
                    vocabulary: header.vocabulary.sizes().target,
                    widest_activation: header.architecture.widest_activation(),
                })
            };
            let batch;
            (batch, waiting) = waiting.split_at((1..).zip(waiting).take_while(fits).count().max(1));
            let search = self.search(batch.iter().any(|query| query.is_detailed));
            let sources = Vec::from_iter(batch.iter().map(|query| &query.ids[..]));
            let mut decoder = self.translator.model.encode(&sources);
            if let Some(shortlist) = &self.translator.header.shortlist {
                let size = self.vocabulary().sizes().target;
                decoder.restrict(
                    sources
                        .iter()
                        .map(|it| shortlist.candidates(it, size))
                        .collect(),
                );
            }
            let sources = Vec::from_iter(batch.iter().map(|query| SearchedSource {
                ids: &query.ids,
                keeps_all: query.keeps_all,
            }));
            let found = search
                .run(decoder.as_mut(), &sources, self.direction.start)
                .await?;
            for (query, mut hypotheses) in batch.iter().zip(found) {
                if !query.is_detailed {
                    hypotheses.truncate(1);
                    hypotheses[0]
                        .choices
                        .iter_mut()
                        .for_each(|it| it.attention = Vec::new());
                }
                self.found.insert(query.clone(), hypotheses);
            }
        }
        Ok(())
    }

    fn check_beam(&self, source_length: usize) -> Result<(), Error> {
        let widest = self
            .translator
            .limits
            .widest_beam(max_length(source_length));
        if self.options.beam <= widest {
            return Ok(());
        }
        Err(Error::InvalidOptions(format!(
            "on a GPU this model has room for a beam of {widest} with a sentence of {source_length} tokens: use that beam, or the CPU"
        )))
    }

    pub fn search(&self, is_detailed: bool) -> Search {
        Search {
            beam: self.options.beam,
            length_penalty: self.options.length_penalty,
            keep_attention: is_detailed,
            avoid_loops: self.translator.header.decoding.avoid_loops,
            n_best: if is_detailed { usize::MAX } else { 1 },
        }
    }
}
