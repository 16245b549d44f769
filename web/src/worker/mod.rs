//! A translation worker: [`Translator`] behind the messages of [`crate::protocol`].

mod file;
#[cfg(feature = "webgpu")]
pub mod webgpu;

use std::{cell::OnceCell, error::Error, rc::Rc};

use js_sys::Uint8Array;
use shared::import::{Importer, SafetensorsWeights};
use shared::model_file::{Header, Precision};
use shared::model_index::Score;
use shared::text::{Glossary, is_unspaced};
use shared::translator::{self, Options, Translator, Warning};
use wasm_bindgen_futures::spawn_local;
use web_sys::console;

use crate::post::{listen, scope, send};
use crate::protocol::{Bytes, Description, Reply, Request};
use crate::translation::{
    Direction, Job, LanguageWarning, Rewording, Sentence, Term, Token, Translated,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Answers the page for as long as the worker lives. The engines differ only in `load`.
pub fn serve(load: impl AsyncFn(&[u8]) -> Result<Translator> + Copy + 'static) {
    std::panic::set_hook(Box::new(|panic| {
        fail(panic.payload_as_str().unwrap_or("the engine crashed"));
    }));

    let translator = Rc::new(OnceCell::new());
    listen(move |request| {
        let translator = Rc::clone(&translator);
        spawn_local(async move {
            match answer(request, &translator, load).await {
                Ok(reply) => send(&reply),
                Err(error) => fail(&error.to_string()),
            }
        });
    });
    send(&Reply::Started);
}

async fn answer(
    request: Request,
    translator: &OnceCell<Translator>,
    load: impl AsyncFn(&[u8]) -> Result<Translator>,
) -> Result<Reply> {
    let loaded = || translator.get().ok_or("no model is loaded");
    Ok(match request {
        Request::Import(origin, files) => Reply::Imported(import(&origin, &files)?),
        Request::Load(Bytes(model)) => {
            translator
                .set(load(&model.to_vec()).await?)
                .map_err(|_| "a model is already loaded")?;
            Reply::Loaded(describe(loaded()?.header()))
        }
        Request::Translate(job) => {
            let outcome = translate(loaded()?, &job).await;
            Reply::Translated(job, outcome.map_err(|error| error.to_string()))
        }
        Request::TranslateFile(job) => {
            Reply::TranslatedFile(file::translate(loaded()?, &job).await?)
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

fn import(origin: &str, files: &[(String, Bytes)]) -> Result<Bytes> {
    let file = |name: &str| {
        let (_, Bytes(content)) = files.iter().find(|file| file.0 == name)?;
        Some(content)
    };
    let importer = Importer::new(origin, &|name| Ok(file(name).map(Uint8Array::to_vec)))?;
    let weights = file("model.safetensors").ok_or("there is no model.safetensors")?;
    let weights = SafetensorsWeights::in_parts(weights.length() as usize, |range| {
        let part = weights.subarray(range.start as u32, range.end as u32);
        part.to_vec().into()
    })?;
    let model = importer.import(&weights, Precision::Int8)?;
    Ok(Bytes(model.to_bytes()?[..].into()))
}

fn describe(header: &Header) -> Description {
    let directions = header.directions.iter().map(|it| Direction {
        from: it.from.clone(),
        to: it.to.clone(),
    });
    Description {
        directions: directions.collect(),
        about: header.card.summary(),
        scores: Score::of_card(&header.card),
    }
}

fn options(direction: &Direction, terms: &[Term]) -> Options {
    let mut options = Options::default();
    options.from = Some(direction.from.clone());
    options.to = Some(direction.to.clone());
    let glossary = Glossary::new(terms.iter().map(|[source, target]| (source, target)));
    options.glossary = (!glossary.is_empty()).then(|| glossary.into());
    options
}

fn options_with_attention(job: &Job) -> Options {
    let mut options = options(&job.direction, &job.terms);
    options.attention = true;
    options
}

async fn translate(translator: &Translator, job: &Job) -> Result<Translated> {
    let clock = scope().performance().expect("workers have a clock");
    let start = clock.now();
    let options = options_with_attention(job);
    let translation = translator
        .translate(&[&job.line], &options)
        .await?
        .remove(0);
    let mut sentences = Vec::from_iter(translation.sentences.iter().map(in_words));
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
        written: &asked.tokens,
        at: asked.at,
    };
    let options = options_with_attention(&asked.job);
    let others = translator.rewordings(rewording, &options).await?;
    Ok(others.iter().map(in_words).collect())
}

fn in_words(sentence: &translator::Sentence) -> Sentence {
    let tokens = sentence.target.iter().map(|token| Token {
        id: token.id,
        text: &token.text,
        probability: token.probability,
        attention: &token.attention,
    });
    let tokens = Vec::from_iter(tokens);
    Sentence::new(&sentence.text, &sentence.source, &tokens, is_unspaced)
}

/// A direction that the model lacks gets no warning here: translating reports it.
fn check_language(translator: &Translator, job: &Job) -> Option<LanguageWarning> {
    let options = options(&job.direction, &[]);
    Some(
        match translator.language_warning(&job.line, &options).ok()?? {
            Warning::WrongLanguage { found, .. } if found == job.direction.to => {
                LanguageWarning::Reversed
            }
            other => LanguageWarning::Other(other.to_string()),
        },
    )
}

/// Gives up. The page gets the first line of `reason`; the console gets all, which may be a shader.
fn fail(reason: &str) {
    console::error_1(&reason.into());
    let summary = reason.lines().next().unwrap_or_default();
    send(&Reply::Failed(summary.trim_end_matches(':').to_owned()));
}
