//! The translator.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use shared::translator::{self, Glossary};

use crate::{start_threads, value_error};

/// The lines that each thread translates between two chances for Ctrl-C.
const WINDOW_PER_THREAD: usize = 256;

/// A model, ready to translate on the CPU. Threads may share it.
///
/// `path` is a model file, a run's folder or a model's name. Without it, the built-in model
/// translates between German and English.
#[pyclass(frozen, module = "bleuprint")]
pub struct Translator(translator::Translator);

#[pymethods]
impl Translator {
    #[new]
    #[pyo3(signature = (path=None))]
    fn new(py: Python, path: Option<PathBuf>) -> PyResult<Self> {
        let threads = start_threads(None)?;
        let open = || trainer::open_translator(path.as_deref());
        py.detach(|| threads.install(open))
            .map(Self)
            .map_err(|error| match error.downcast_ref::<std::io::Error>() {
                Some(cause) => std::io::Error::new(cause.kind(), format!("{error:#}")).into(),
                None => value_error(error),
            })
    }

    /// The source and the target language of each direction. The first is the default.
    #[getter]
    fn directions(&self) -> Vec<(&str, &str)> {
        let directions = self.0.directions().iter();
        directions.map(|it| (&*it.from, &*it.to)).collect()
    }

    /// Gives a translation for each line, using all cores unless `threads` says otherwise.
    #[pyo3(signature = (lines, source=None, target=None, *, beam=None, n_best=1, glossary=None, threads=None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn translate(
        &self,
        py: Python,
        lines: Vec<PyBackedStr>,
        source: Option<String>,
        target: Option<String>,
        beam: Option<usize>,
        n_best: usize,
        glossary: Option<BTreeMap<String, String>>,
        threads: Option<NonZero<usize>>,
    ) -> PyResult<Vec<Translation>> {
        let mut options = self.0.default_options();
        options.from = source;
        options.to = target;
        options.beam = beam.unwrap_or(options.beam.max(n_best));
        options.n_best = n_best;
        options.glossary = glossary.map(|terms| Arc::new(Glossary::new(&terms)));
        self.0.check(&options).map_err(value_error)?;

        let replicas = start_threads(threads)?;
        let lines = Vec::from_iter(lines.iter().map(|line| &**line));
        let mut translations = Vec::new();
        for window in lines.chunks(WINDOW_PER_THREAD * replicas.count()) {
            let translate = || replicas.translate(&self.0, window, &options);
            let translated = py.detach(|| replicas.install(translate));
            translations.extend(
                translated
                    .map_err(value_error)?
                    .iter()
                    .map(Translation::new),
            );
            py.check_signals()?;
        }
        Ok(translations)
    }
}

/// The translation of one line.
#[pyclass(frozen, get_all, module = "bleuprint")]
#[derive(Clone)]
pub struct Translation {
    text: String,
    /// The log-probability over the length, by which translations are ranked.
    score: f32,
    /// The rest of the `n_best`.
    alternatives: Vec<Translation>,
    /// Reasons to distrust it.
    warnings: Vec<String>,
}

impl Translation {
    fn new(translation: &translator::Translation) -> Self {
        Self {
            text: translation.text.clone(),
            score: translation.score,
            alternatives: translation.alternatives.iter().map(Self::new).collect(),
            warnings: translation
                .warnings
                .iter()
                .map(|it| it.to_string())
                .collect(),
        }
    }
}

#[pymethods]
impl Translation {
    fn __str__(&self) -> &str {
        &self.text
    }

    fn __repr__(&self) -> String {
        format!("Translation(text={:?}, score={:.3})", self.text, self.score)
    }
}
