//! The page's end of a web worker.

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use js_sys::Array;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, Event, MessageEvent, Worker, WorkerOptions, WorkerType};

/// A live worker. Dropping it ends the worker, and frees its memory.
pub struct Connection {
    worker: Worker,
    _listener: Closure<dyn Fn(Event)>,
}

impl Connection {
    /// Starts the module `script`. `receive` gets each of its messages or, as a clause, what went
    /// wrong. An error before the first message means that the worker could not be downloaded.
    pub fn open<Reply: DeserializeOwned>(
        script: &str,
        receive: impl Fn(Result<Reply, String>) + 'static,
    ) -> Result<Self, String> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(script, &options)
            .map_err(|_| "the browser would not start a worker")?;

        let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            receive(match event.dyn_ref::<MessageEvent>() {
                Some(message) => serde_wasm_bindgen::from_value(message.data())
                    .map_err(|_| "the worker is of another version, so reload the page".into()),
                None => {
                    let message = event.dyn_ref().map(ErrorEvent::message);
                    Err(message.unwrap_or_else(|| "the worker crashed".into()))
                }
            });
        });
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Ok(Self {
            worker,
            _listener: listener,
        })
    }

    pub fn send(&self, request: &impl Serialize) -> Result<(), String> {
        self.hand_over(request, &Array::new())
    }

    /// Sends a request whose `buffers` move to the worker uncopied, and are left empty here.
    fn hand_over(&self, request: &impl Serialize, buffers: &Array) -> Result<(), String> {
        let message = serde_wasm_bindgen::to_value(request).expect("requests are plain data");
        let sent = self.worker.post_message_with_transfer(&message, buffers);
        sent.map_err(|_| "there is not enough memory".into())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}

/// A worker for one piece of work, whose replies are awaited.
pub struct WorkerCall<Reply> {
    connection: Connection,
    replies: UnboundedReceiver<Result<Reply, String>>,
}

impl<Reply: DeserializeOwned + 'static> WorkerCall<Reply> {
    /// Waits for the worker's first message, since one sent to it before then is lost.
    pub async fn start(script: &str) -> Result<Self, String> {
        let (sender, replies) = unbounded();
        let connection = Connection::open(script, move |reply| _ = sender.unbounded_send(reply))?;
        let mut call = Self {
            connection,
            replies,
        };
        let started = call.reply().await;
        started.map_err(|_| "a part of the page could not be downloaded")?;
        Ok(call)
    }

    pub async fn ask(&mut self, request: &impl Serialize) -> Result<Reply, String> {
        self.connection.send(request)?;
        self.reply().await
    }

    /// Asks with a request that the worker takes the `buffers` of, and leaves them empty here.
    pub async fn ask_handing_over(
        &mut self,
        request: &impl Serialize,
        buffers: &Array,
    ) -> Result<Reply, String> {
        self.connection.hand_over(request, buffers)?;
        self.reply().await
    }

    pub async fn reply(&mut self) -> Result<Reply, String> {
        let reply = self.replies.next().await;
        reply.expect("the connection holds the sender")
    }
}
