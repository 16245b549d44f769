//! A translation worker: [`Translator`] behind the messages of [`crate::protocol`].

#[cfg(feature = "webgpu")]
pub mod webgpu;
mod words;

use std::{cell::OnceCell, error::Error, rc::Rc};

use js_sys::Uint8Array;
use shared::import::{Importer, SafetensorsWeights};
use shared::model_file::{Header, Precision};
use shared::model_index::Score;
use shared::translator::{Options, Translator};
use wasm_bindgen_futures::spawn_local;
use web_sys::console;

use crate::post::{listen, scope, send};
use crate::protocol::{Bytes, Description, Direction, Job, Reply, Request, Translated};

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
        Request::TranslateAll(lines, direction) => {
            let lines = Vec::from_iter(lines.iter().map(String::as_str));
            let translations = loaded()?
                .translate(&lines, &options(&direction, false))
                .await?;
            Reply::TranslatedAll(translations.into_iter().map(|it| it.text).collect())
        }
        Request::Reword(asked) => {
            let options = options(&asked.job.direction, true);
            let (sentence, word) = (
                (&*asked.job.line, asked.sentence),
                (&*asked.tokens, asked.at),
            );
            let others = loaded()?.reword(sentence, word, &options).await?;
            Reply::Reworded(asked, others.iter().map(words::sentence).collect())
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

fn options(Direction { from, to }: &Direction, attention: bool) -> Options {
    let mut options = Options::default();
    (options.from, options.to) = (Some(from.clone()), Some(to.clone()));
    options.attention = attention;
    options
}

async fn translate(translator: &Translator, job: &Job) -> Result<Translated> {
    let clock = scope().performance().expect("workers have a clock");
    let start = clock.now();
    let lines = translator
        .translate(&[&job.line], &options(&job.direction, true))
        .await?;
    Ok(Translated {
        sentences: words::sentences(&lines[0]),
        known: words::known(translator.parts().0, job),
        milliseconds: clock.now() - start,
    })
}

/// Gives up. The page gets the first line of `reason`; the console gets all, which may be a shader.
fn fail(reason: &str) {
    console::error_1(&reason.into());
    let summary = reason.lines().next().unwrap_or_default();
    send(&Reply::Failed(summary.trim_end_matches(':').to_owned()));
}
