//! An HTTP server on loopback, whose answers a test dictates.

#![allow(dead_code, reason = "each test binary uses its own share of these")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Server {
    /// As in `http://127.0.0.1:4000`.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Each line has the form `Name: value`.
    headers: Vec<String>,
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// What `Content-Length` says. With `None`, the body ends where the connection does.
    length: Option<u64>,
    /// Whether the connection stays open, and silent, after the body.
    stalls: bool,
}

impl Server {
    pub fn start(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&server.requests);
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let Some(request) = Request::read(BufReader::new(&stream)) else {
                    continue;
                };
                requests.lock().unwrap().push(request.clone());
                let reply = answer(&request);
                // The client may have hung up.
                let _ = stream.write_all(&reply.to_bytes(&request));
                if reply.stalls {
                    stalled.push(stream);
                }
            }
        });
        server
    }

    /// A server that gives these replies in turn, and then repeats the last.
    pub fn scripted(replies: &[Reply]) -> Self {
        let last = std::iter::repeat(replies.last().unwrap().clone());
        let mut replies = Vec::from(replies).into_iter().chain(last);
        Self::start(move |_| replies.next().unwrap())
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    fn read(stream: impl BufRead) -> Option<Self> {
        let mut lines = stream.lines().map_while(Result::ok);
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        Some(Self {
            method: words.next()?,
            path: words.next()?,
            headers: lines.take_while(|line| !line.is_empty()).collect(),
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter().filter_map(|line| line.split_once(": "));
        let (_, value) = headers.find(|(found, _)| found.eq_ignore_ascii_case(name))?;
        Some(value)
    }
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        Self {
            status,
            headers: String::new(),
            length: Some(body.len() as u64),
            body,
            stalls: false,
        }
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::new(status, "").header("Location", location)
    }

    /// No answer at all.
    pub fn silence() -> Self {
        Self::new(0, "").stalling()
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn stating_length(self, length: Option<u64>) -> Self {
        Self { length, ..self }
    }

    pub fn stalling(self) -> Self {
        Self {
            stalls: true,
            ..self
        }
    }

    fn to_bytes(&self, request: &Request) -> Vec<u8> {
        let Self {
            status, headers, ..
        } = self;
        if *status == 0 {
            return Vec::new();
        }
        let mut head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}");
        if let Some(length) = self.length {
            head += &format!("Content-Length: {length}\r\n");
        }
        let body: &[u8] = if request.method == "HEAD" {
            &[]
        } else {
            &self.body
        };
        [head.as_bytes(), b"\r\n", body].concat()
    }
}
