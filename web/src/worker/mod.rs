//! A translation worker: [`Translator`] behind the messages of [`crate::protocol`].

mod file;
mod import;
#[cfg(feature = "webgpu")]
pub mod webgpu;

use std::{cell::OnceCell, error::Error, rc::Rc};

use shared::model_index::Score;
use shared::translator::{self, Options, Translation, Translator, Warning};
use text::{Glossary, is_unspaced};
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
        Request::Import(origin, files) => Reply::Imported(import::model_file(&origin, &files)?),
        Request::Load(files) => {
            let (Bytes(first), others) = files.split_first().ok_or("no model was given")?;
            let mut chain = load(&first.to_vec()).await?;
            for Bytes(next) in others {
                chain = chain.then(load(&next.to_vec()).await?)?;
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

fn describe(translator: &Translator) -> Description {
    let directions = translator.directions().iter().map(|it| Direction {
        from: it.from.clone(),
        to: it.to.clone(),
    });
    let card = &translator.header().card;
    Description {
        directions: directions.collect(),
        about: card.summary(),
        scores: Score::of_card(card),
    }
}

fn options(translator: &Translator, direction: &Direction, terms: &[Term]) -> Options {
    let mut options = translator.default_options();
    options.from = Some(direction.from.clone());
    options.to = Some(direction.to.clone());
    let glossary = Glossary::new(terms.iter().map(|[source, target]| (source, target)));
    options.glossary = (!glossary.is_empty()).then(|| glossary.into());
    options
}

fn options_with_attention(translator: &Translator, job: &Job) -> Options {
    let mut options = options(translator, &job.direction, &job.terms);
    options.attention = true;
    options
}

async fn translate(translator: &Translator, job: &Job) -> Result<Translated> {
    let clock = scope().performance().expect("workers have a clock");
    let start = clock.now();
    let options = options_with_attention(translator, job);
    let translation = translator
        .translate(&[&job.line], &options)
        .await?
        .remove(0);
    let sentences = translation.sentences.iter().enumerate();
    let mut sentences = Vec::from_iter(sentences.map(|(at, it)| as_shown(it, at, &translation)));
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
    let options = options_with_attention(translator, &asked.job);
    let others = translator.rewordings(rewording, &options).await?;
    if !translator.has_pivot() {
        return Ok(others.iter().map(in_words).collect());
    }
    let line = translator
        .translate(&[&asked.job.line], &options)
        .await?
        .remove(0);
    Ok(others
        .iter()
        .map(|it| as_shown(it, asked.sentence, &line))
        .collect())
}

/// A sentence that stands at `index` in `line`.
fn as_shown(sentence: &translator::Sentence, index: usize, line: &Translation) -> Sentence {
    let Some(pivot) = &line.pivot else {
        return in_words(sentence);
    };
    // The second model may have found other sentences than the first wrote.
    let is_in_step = pivot.sentences.len() == line.sentences.len();
    let halfway = pivot.sentences.get(index).filter(|_| is_in_step);
    in_words(sentence).through(halfway.map(in_words).as_ref())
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
    let options = options(translator, &job.direction, &[]);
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
