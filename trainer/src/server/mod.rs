//! The translation server: LibreTranslate's API and OPUS-CAT's, over the same models.
//!
//! One thread speaks HTTP to all callers, and hands their text to the threads of `queue`. Nothing
//! that a caller sends is ever logged.

mod call;
mod connection;
mod libretranslate;
mod opus_cat;
mod queue;
mod routes;

use std::net::{IpAddr, TcpListener};
use std::rc::Rc;

use anyhow::Result;
use hyper::body::Incoming;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Request, StatusCode};
use sha2::{Digest, Sha256};

use crate::{memory, say, signals};
use call::{Answer, Call, Refusal};
use queue::RequestQueue;
pub use routes::{Route, Routes};

struct Server {
    routes: Routes,
    queue: RequestQueue,
    /// The key's SHA-256. Comparing hashes shows nothing of a key by the time that it takes.
    key: Option<Vec<u8>>,
}

/// Serves until a signal comes, and then finishes the requests that are running.
pub fn run(listener: TcpListener, routes: Routes, key: Option<&str>, threads: usize) -> Result<()> {
    memory::keep_freed();
    let server = Server {
        routes,
        queue: RequestQueue::start(threads)?,
        key: key.map(|key| Sha256::digest(key).to_vec()),
    };
    let is_stopping = signals::defer_stop(Some(
        "Finishing the requests that are running. To stop at once, press Ctrl-C again.",
    ));
    let directions = server
        .routes
        .iter()
        .map(|route| route.direction.to_string());
    say!(
        "Translating {} at http://{}",
        Vec::from_iter(directions).join(", "),
        listener.local_addr()?
    );
    connection::accept_all(listener, Rc::new(server), is_stopping)
}

impl Server {
    async fn answer(&self, request: Request<Incoming>) -> Answer {
        self.check_caller(request.headers())?;
        let call = Call::read(request).await?;
        match call
            .path
            .to_ascii_lowercase()
            .strip_prefix("/mtrestservice/")
        {
            Some(action) => opus_cat::answer(self, action, &call).await,
            None => libretranslate::answer(self, &call).await,
        }
    }

    /// Refuses a web page. A browser names the page's origin, or says that it is another site's. A
    /// page whose own name has been made to lead to this machine shows by its `Host`.
    fn check_caller(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let header = |name: &str| Some(headers.get(name)?.to_str().unwrap_or("?"));
        let host = header(HOST.as_str());
        let is_own = |origin: &str| origin.split_once("://").map(|(_, rest)| rest) == host;
        let is_other_site = header("sec-fetch-site").is_some_and(|it| it.ends_with("-site"));
        if is_other_site || !header(ORIGIN.as_str()).is_none_or(is_own) {
            let message = "Web pages may not call this server";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        if self.key.is_none() && !host.is_none_or(is_loopback) {
            let message = "Without an API key, this server answers only as localhost";
            return Err(Refusal::new(StatusCode::FORBIDDEN, message));
        }
        Ok(())
    }

    /// Checks the key in the parameter `name`, if the server has one.
    fn check_key(&self, call: &Call, name: &str) -> Result<(), Refusal> {
        match (&self.key, call.text(name)?) {
            (None, _) => Ok(()),
            (Some(key), Some(given)) if Sha256::digest(given)[..] == key[..] => Ok(()),
            (_, Some(_)) => Err(Refusal::new(StatusCode::FORBIDDEN, "Invalid API key")),
            (_, None) => Err(Refusal::invalid(
                "Please contact the server operator to get an API key",
            )),
        }
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|it| it.is_loopback())
    })
}
