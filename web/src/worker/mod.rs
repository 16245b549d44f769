//! A translation worker: [`Translator`] behind the messages of [`crate::protocol`].

#[cfg(feature = "webgpu")]
pub mod webgpu;

use std::{cell::OnceCell, error::Error, rc::Rc};

use shared::translator::{Options, Translator};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent, console};

use crate::protocol::{Job, Reply, Request, Translated};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Answers the page for as long as the worker lives. The engines differ only in `load`.
pub fn serve(load: impl AsyncFn(&[u8]) -> Result<Translator> + Copy + 'static) {
    std::panic::set_hook(Box::new(|panic| {
        fail(panic.payload_as_str().unwrap_or("the engine crashed"));
    }));

    let translator = Rc::new(OnceCell::new());
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let translator = Rc::clone(&translator);
        spawn_local(async move {
            match answer(event.data(), &translator, load).await {
                Ok(reply) => send(&reply),
                Err(error) => fail(&error.to_string()),
            }
        });
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    send(&Reply::Started);
}

async fn answer(
    message: JsValue,
    translator: &OnceCell<Translator>,
    load: impl AsyncFn(&[u8]) -> Result<Translator>,
) -> Result<Reply> {
    let loaded = || translator.get().ok_or("no model is loaded");
    Ok(match serde_wasm_bindgen::from_value(message)? {
        Request::Load(model) => {
            translator
                .set(load(&model.to_vec()).await?)
                .map_err(|_| "a model is already loaded")?;
            Reply::Loaded
        }
        Request::Translate(job) => {
            let outcome = translate(loaded()?, &job).await;
            Reply::Translated(job, outcome.map_err(|error| error.to_string()))
        }
        Request::Time(job) => {
            // The first run pays for compiling shaders or wasm.
            translate(loaded()?, &job).await?;
            let Translated { milliseconds, .. } = translate(loaded()?, &job).await?;
            Reply::Timed { milliseconds }
        }
    })
}

async fn translate(translator: &Translator, job: &Job) -> Result<Translated> {
    let mut options = Options::default();
    options.from = Some(job.from.clone());
    options.to = Some(job.to.clone());

    let clock = scope().performance().expect("workers have a clock");
    let start = clock.now();
    let mut lines = translator.translate(&[&job.line], &options).await?;
    Ok(Translated {
        text: lines.pop().expect("one translation for each line").text,
        milliseconds: clock.now() - start,
    })
}

/// Gives up. The page gets the first line of `reason`; the console gets all, which may be a shader.
fn fail(reason: &str) {
    console::error_1(&reason.into());
    let summary = reason.lines().next().unwrap_or_default();
    send(&Reply::Failed(summary.trim_end_matches(':').to_owned()));
}

fn send(reply: &Reply) {
    let message = serde_wasm_bindgen::to_value(reply).expect("replies are plain data");
    scope()
        .post_message(&message)
        .expect("replies can be cloned");
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
