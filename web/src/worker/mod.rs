//! A translation worker: [`Translator`] behind the messages of [`crate::protocol`].

mod file;
mod import;
mod share;
#[cfg(feature = "webgpu")]
pub mod webgpu;

use std::{cell::OnceCell, error::Error, rc::Rc};

use shared::model_file::ModelFile;
use shared::model_index::ListedScore;
use shared::translator::{self, Options, Translator, Warning};
use text::Glossary;
use wasm_bindgen_futures::spawn_local;
use web_sys::console;

use crate::bytes;
use crate::language_names::language;
use crate::post::{listen, scope, send};
use crate::protocol::{Description, ModelBlob, Reply, Request};
use crate::translation::{
    LanguagePair, LanguageWarning, LineJob, Rewording, Sentence, Term, Translated,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Answers the page for as long as the worker lives. The engines differ only in `load`.
pub fn serve(load: impl AsyncFn(ModelFile) -> Result<Translator> + Copy + 'static) {
    let translator = Rc::new(OnceCell::new());
    let receive = move |request| {
        let translator = Rc::clone(&translator);
        spawn_local(async move {
            match answer(request, &translator, load).await {
                Ok(reply) => send(&reply),
                Err(error) => fail(&error.to_string()),
            }
        });
    };
    listen(receive, fail);
    send(&Reply::Started);
}

async fn answer(
    request: Request,
    translator: &OnceCell<Translator>,
    load: impl AsyncFn(ModelFile) -> Result<Translator>,
) -> Result<Reply> {
    let loaded = || translator.get().ok_or("no model is loaded");
    Ok(match request {
        Request::Import(origin, files) => Reply::Imported(import::model_file(&origin, &files)?),
        Request::Load(files) => {
            let (first, others) = files.split_first().ok_or("no model was given")?;
            let mut chain = load(open(first).await?).await?;
            for next in others {
                chain = chain.then(load(open(next).await?).await?)?;
            }
            translator
                .set(chain)
                .map_err(|_| "a model is already loaded")?;
            Reply::Loaded(describe(loaded()?))
        }
        Request::Translate(job) => {
            let outcome = translate(loaded()?, &job).await;
            Reply::Translated(job, outcome.map_err(|error| error.to_string()))
        }
        Request::CountWorkers(work) => Reply::Workers(share::workers_for(work)),
        Request::TranslateShare(job, share) => {
            Reply::TranslatedShare(file::translate_share(loaded()?, &job, share).await?)
        }
        Request::TranslateFile(job, shares) => {
            Reply::TranslatedFile(file::translate(loaded()?, &job, shares).await?)
        }
        Request::CheckLanguage(job) => {
            let warning = check_language(loaded()?, &job);
            Reply::LanguageChecked(job, warning)
        }
        Request::Reword(asked) => {
            let others = reword(loaded()?, &asked).await?;
            Reply::Reworded(asked, others)
        }
        Request::Time(job) => {
            // The first run pays for compiling shaders or wasm.
            translate(loaded()?, &job).await?;
            let Translated { milliseconds, .. } = translate(loaded()?, &job).await?;
            Reply::Timed { milliseconds }
        }
    })
}

/// The file's bytes are freed here, so that the translator is built in their memory.
async fn open(ModelBlob(file): &ModelBlob) -> Result<ModelFile> {
    let file = bytes::read(file)
        .await
        .ok_or("there is not enough memory")?;
    let content = file.to_vec();
    bytes::free(file);
    Ok(ModelFile::from_bytes(&content)?)
}

fn describe(translator: &Translator) -> Description {
    let directions = translator.directions().iter().map(|it| LanguagePair {
        from: it.from.clone(),
        to: it.to.clone(),
    });
    let card = &translator.header().card;
    Description {
        directions: directions.collect(),
        about: card.summary(),
        scores: ListedScore::of_card(card),
    }
}

fn with_terms(mut options: Options, terms: &[Term]) -> Options {
    let glossary = Glossary::new(terms.iter().map(|[source, target]| (source, target)));
    options.glossary = (!glossary.is_empty()).then(|| glossary.into());
    options
}

fn options(translator: &Translator, job: &LineJob) -> Options {
    let mut options = with_terms(translator.default_options(), &job.terms);
    options.from = Some(job.direction.from.clone());
    options.to = Some(job.direction.to.clone());
    options.attention = true;
    options
}

async fn translate(translator: &Translator, job: &LineJob) -> Result<Translated> {
    let clock = scope().performance().expect("workers have a clock");
    let start = clock.now();
    let options = options(translator, job);
    let translation = translator
        .translate(&[&job.line], &options)
        .await?
        .remove(0);
    let sentences = translation.sentences.iter();
    let mut sentences = Vec::from_iter(sentences.map(|it| Sentence::new(&job.line, it)));
    if sentences.is_empty() {
        sentences.push(Sentence::verbatim(&translation.text));
    }
    Ok(Translated {
        sentences,
        warnings: translation
            .warnings
            .iter()
            .map(Warning::to_string)
            .collect(),
        milliseconds: clock.now() - start,
    })
}

async fn reword(translator: &Translator, asked: &Rewording) -> Result<Vec<Sentence>> {
    let rewording = translator::Rewording {
        line: &asked.job.line,
        sentence: asked.sentence,
        segment: asked.segment,
        written: &asked.tokens,
        at: asked.at,
    };
    let options = options(translator, &asked.job);
    let others = translator.rewordings(rewording, &options).await?;
    Ok(others
        .iter()
        .map(|it| Sentence::new(&asked.job.line, it))
        .collect())
}

/// A direction that the model lacks gets no warning here: translating reports it.
fn check_language(translator: &Translator, job: &LineJob) -> Option<LanguageWarning> {
    let warning = translator.language_warning(&job.line, &options(translator, job));
    Some(match warning.ok()?? {
        Warning::WrongLanguage { found, .. } if found == job.direction.to => {
            LanguageWarning::Reversed
        }
        other => LanguageWarning::Other(in_words(&other)),
    })
}

/// A warning as a clause, with names in place of the codes of languages.
fn in_words(warning: &Warning) -> String {
    match warning {
        Warning::WrongLanguage { expected, found } => format!(
            "the text looks like {}, and is being translated from {}",
            language(found),
            language(expected)
        ),
        other => other.to_string(),
    }
}

/// Gives up. The page gets the first line of `reason`; the console gets all, which may be a shader.
fn fail(reason: &str) {
    console::error_1(&reason.into());
    let summary = reason.lines().next().unwrap_or_default();
    send(&Reply::Failed(summary.trim_end_matches(':').to_owned()));
}
