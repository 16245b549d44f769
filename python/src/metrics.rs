//! The metrics. Their settings are read from the attributes of the Python object at each call.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use shared::metrics::{
    Bleu, BleuOptions, BleuScore, Bootstrap, Chrf, ChrfOptions, Metric, MetricError, Resampling,
    Signature, Smoothing, Ter, TerOptions, Tokenizer,
};

use crate::{start_threads, value_error};

/// Fewer segments are counted before threads would have started.
const MIN_SEGMENTS_FOR_THREADS: usize = 200;

#[derive(FromPyObject)]
pub struct BleuSettings {
    tokenizer_signature: PyBackedStr,
    lowercase: bool,
    smooth_method: PyBackedStr,
    smooth_value: Option<f64>,
    max_ngram_order: usize,
    effective_order: bool,
}

impl BleuSettings {
    fn build(&self) -> PyResult<Bleu> {
        let mut options = BleuOptions::default();
        options.tokenizer = self.tokenizer_signature.parse().map_err(value_error)?;
        options.lowercase = self.lowercase;
        options.max_order = self.max_ngram_order;
        options.effective_order = self.effective_order;
        let mut methods = [
            Smoothing::None,
            Smoothing::FLOOR,
            Smoothing::ADD_K,
            Smoothing::Exponential,
        ]
        .into_iter();
        let method = methods.find(|method| method.name() == &*self.smooth_method);
        options.smoothing = method.ok_or_else(|| value_error("the smoothing method is unknown"))?;
        if let Some(value) = options.smoothing.value_mut() {
            *value = self.smooth_value.unwrap_or(*value);
        }
        Bleu::new(options).map_err(value_error)
    }
}

#[derive(FromPyObject)]
pub struct ChrfSettings {
    char_order: usize,
    word_order: usize,
    beta: u16,
    lowercase: bool,
    whitespace: bool,
    eps_smoothing: bool,
}

impl ChrfSettings {
    fn build(&self) -> PyResult<Chrf> {
        let mut options = ChrfOptions::default();
        options.char_order = self.char_order;
        options.word_order = self.word_order;
        options.beta = self.beta;
        options.lowercase = self.lowercase;
        options.whitespace = self.whitespace;
        options.eps_smoothing = self.eps_smoothing;
        Chrf::new(options).map_err(value_error)
    }
}

#[derive(FromPyObject)]
pub struct TerSettings {
    normalized: bool,
    no_punct: bool,
    asian_support: bool,
    case_sensitive: bool,
}

impl TerSettings {
    fn build(&self) -> Ter {
        let mut options = TerOptions::default();
        options.normalized = self.normalized;
        options.no_punct = self.no_punct;
        options.asian_support = self.asian_support;
        options.case_sensitive = self.case_sensitive;
        Ter::new(options)
    }
}

/// The hypotheses, streams of references that are at least as long, and perhaps the number of
/// samples and the seed of a bootstrap.
#[derive(FromPyObject)]
pub struct ScoringInput(
    Vec<PyBackedStr>,
    Vec<Vec<Option<PyBackedStr>>>,
    Option<(usize, u64)>,
);

/// The mean and the half width, if a bootstrap was drawn.
type Interval = Option<(f64, f64)>;

impl ScoringInput {
    fn count<M: Metric>(&self, py: Python, metric: &M) -> PyResult<(M::Counts, Interval)> {
        let Self(hypotheses, references, bootstrap) = self;
        let count_all = |segments: &[usize]| {
            let count = |&at: &usize| {
                let references = references.iter().filter_map(|it| it.get(at)?.as_deref());
                metric.count(&hypotheses[at], &Vec::from_iter(references))
            };
            Ok::<_, MetricError>(Vec::from_iter(segments.iter().map(count)))
        };
        let segments = Vec::from_iter(0..hypotheses.len());
        let length = |segment: usize| hypotheses[segment].len();
        py.detach(|| {
            let counts = match segments.len() < MIN_SEGMENTS_FOR_THREADS {
                true => count_all(&segments),
                false => start_threads(None)?.map_chunks(&segments, length, count_all),
            };
            let counts = counts.map_err(value_error)?;
            let mut interval = None;
            if let &Some((samples, seed)) = bootstrap {
                let draw = || Bootstrap::new(metric, &counts, Resampling::new(samples, seed));
                let drawn = start_threads(None)?.install(draw);
                let found = drawn.map_err(value_error)?.unpaired_interval();
                interval = Some((found.mean, found.half_width));
            }
            Ok((counts.into_iter().sum(), interval))
        })
    }
}

/// The matches and the totals of each order, the hypotheses' length, and the references'.
type BleuCounts = (Vec<u64>, Vec<u64>, u64, u64);

#[pyfunction]
pub fn bleu(
    py: Python,
    settings: BleuSettings,
    corpus: ScoringInput,
) -> PyResult<(BleuCounts, Interval)> {
    let (counts, interval) = corpus.count(py, &settings.build()?)?;
    let (matches, totals) = counts
        .orders()
        .iter()
        .map(|it| (it.matches, it.total))
        .unzip();
    let counts = (
        matches,
        totals,
        counts.hypothesis_length(),
        counts.reference_length(),
    );
    Ok((counts, interval))
}

/// The score, the precisions and the brevity penalty.
#[pyfunction]
pub fn bleu_of_counts(
    settings: BleuSettings,
    matches: Vec<f64>,
    totals: Vec<f64>,
    lengths: [f64; 2],
) -> PyResult<(f64, Vec<f64>, f64)> {
    let bleu = settings.build()?;
    let BleuScore {
        score,
        precisions,
        brevity_penalty,
        ..
    } = bleu
        .score_numbers(&matches, &totals, lengths)
        .map_err(value_error)?;
    Ok((score, precisions, brevity_penalty))
}

#[pyfunction]
pub fn chrf(py: Python, settings: ChrfSettings, corpus: ScoringInput) -> PyResult<(f64, Interval)> {
    let chrf = settings.build()?;
    let (counts, interval) = corpus.count(py, &chrf)?;
    Ok((chrf.value(&counts), interval))
}

/// The score, the edits and the references' length.
#[pyfunction]
pub fn ter(
    py: Python,
    settings: TerSettings,
    corpus: ScoringInput,
) -> PyResult<((f64, u64, f64), Interval)> {
    let ter = settings.build();
    let (counts, interval) = corpus.count(py, &ter)?;
    let score = ter.score(&counts);
    Ok(((score.score, score.edits, score.reference_length), interval))
}

#[derive(FromPyObject)]
pub enum MetricSettings {
    Bleu(BleuSettings),
    Chrf(ChrfSettings),
    Ter(TerSettings),
}

/// Each field's key, short key and value. `nrefs` is left for the caller to fill in.
#[pyfunction]
pub fn signature(settings: MetricSettings) -> PyResult<Vec<(String, String, String)>> {
    fn of<M: Metric>(metric: M) -> Signature {
        metric.signature(&M::Counts::default())
    }
    let signature = match settings {
        MetricSettings::Bleu(settings) => of(settings.build()?),
        MetricSettings::Chrf(settings) => of(settings.build()?),
        MetricSettings::Ter(settings) => of(settings.build()),
    };
    let signature = signature.with_bootstrap(Resampling::BOOTSTRAP);
    let field =
        |(key, value): (&str, &str)| (key.into(), signature.short_key(key).into(), value.into());
    Ok(signature.fields().map(field).collect())
}

#[pyfunction]
pub fn tokenize(tokenizer: &str, text: &str) -> PyResult<Vec<String>> {
    let tokenizer: Tokenizer = tokenizer.parse().map_err(value_error)?;
    Ok(tokenizer.tokenize(text))
}
