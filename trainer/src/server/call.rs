//! A request's parameters, however they were sent, and the forms of an answer.

use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::{Map, Value, json};
use tokio::time::timeout;

const MAX_BODY_BYTES: usize = 1 << 20;
/// How long a caller may take over a request's head, over its body, and over reading the answer.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub type Answer = Result<Response<Full<Bytes>>, Refusal>;

pub struct Call {
    pub method: Method,
    pub path: String,
    /// The parameters of the address, and over them those of a form or a JSON object.
    pub parameters: Map<String, Value>,
    /// The body, if it is JSON and no object.
    pub other_json: Value,
}

impl Call {
    pub async fn read(request: Request<Incoming>) -> Result<Self, Refusal> {
        let (head, body) = request.into_parts();
        let mut call = Self {
            method: head.method,
            path: head.uri.path().trim_end_matches('/').to_owned(),
            parameters: Map::new(),
            other_json: Value::Null,
        };
        call.add_form(head.uri.query().unwrap_or_default().as_bytes());
        let body = read_body(body).await?;
        let kind = head
            .headers
            .get(CONTENT_TYPE)
            .and_then(|it| it.to_str().ok());
        let kind = kind.unwrap_or_default();
        if let Ok(boundary) = multer::parse_boundary(kind) {
            let added = call.add_multipart(body, boundary).await;
            added.map_err(|error| Refusal::invalid(format!("Invalid request: {error}")))?;
        } else if kind.to_ascii_lowercase().contains("json") && !body.is_empty() {
            let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
            match serde_json::from_slice(body) {
                Ok(Value::Object(members)) => call.parameters.extend(members),
                Ok(other) => call.other_json = other,
                Err(error) => {
                    return Err(Refusal::invalid(format!("Invalid JSON format: {error}")));
                }
            }
        } else {
            call.add_form(&body);
        }
        Ok(call)
    }

    fn add_form(&mut self, form: &[u8]) {
        for (name, value) in url::form_urlencoded::parse(form) {
            self.add_field(&name, &value);
        }
    }

    async fn add_multipart(&mut self, body: Bytes, boundary: String) -> multer::Result<()> {
        let mut form = multer::Multipart::new(Full::new(body).into_data_stream(), boundary);
        while let Some(field) = form.next_field().await? {
            let name = field.name().unwrap_or_default().to_owned();
            self.add_field(&name, &field.text().await?);
        }
        Ok(())
    }

    /// A form sends each line break as CRLF, whatever was typed.
    fn add_field(&mut self, name: &str, value: &str) {
        (self.parameters).insert(name.into(), value.replace("\r\n", "\n").into());
    }

    /// A parameter, unless it is absent, null or empty. Its name may have any case.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut parameters = self.parameters.iter();
        let (_, value) = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        (!value.is_null() && value != "").then_some(value)
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let wrong = || Refusal::invalid(format!("Invalid request: {name} must be a string"));
        (self.get(name).map(|it| it.as_str().ok_or_else(wrong))).transpose()
    }

    pub fn required_text(&self, name: &str) -> Result<&str, Refusal> {
        self.text(name)?.ok_or_else(|| Refusal::missing(name))
    }

    pub fn expect_method(&self, allowed: &[Method]) -> Result<(), Refusal> {
        let refusal = || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Method Not Allowed");
        allowed
            .contains(&self.method)
            .then_some(())
            .ok_or_else(refusal)
    }
}

async fn read_body(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large = || {
        let message = format!(
            "The request is larger than the limit of {} MiB",
            MAX_BODY_BYTES >> 20
        );
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match timeout(PATIENCE, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Refusal::invalid("Invalid request: the body is cut short")),
        Err(_) => Err(Refusal::slow()),
    }
}

/// The strings of a JSON array, or `None` if `value` is anything else.
pub fn strings(value: &Value) -> Option<Vec<&str>> {
    value.as_array()?.iter().map(Value::as_str).collect()
}

pub fn respond(content_type: &'static str, body: String) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(body));
    (response.headers_mut()).insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn respond_json(value: &Value) -> Response<Full<Bytes>> {
    respond("application/json; charset=utf-8", value.to_string())
}

/// An error for the caller. It is sent as LibreTranslate sends its own.
pub struct Refusal {
    pub status: StatusCode,
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn missing(parameter: &str) -> Self {
        Self::invalid(format!("Invalid request: missing {parameter} parameter"))
    }

    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "Not Found")
    }

    pub fn busy() -> Self {
        let message = "Slowdown: too many requests are waiting";
        Self::new(StatusCode::TOO_MANY_REQUESTS, message)
    }

    pub fn slow() -> Self {
        let message = format!(
            "The request did not arrive within {} seconds",
            PATIENCE.as_secs()
        );
        Self::new(StatusCode::REQUEST_TIMEOUT, message)
    }

    pub fn failed(reason: impl std::fmt::Display) -> Self {
        let message = format!("Cannot translate text: {reason}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    pub fn body(&self) -> Value {
        json!({ "error": self.message })
    }

    pub fn into_response(self) -> Response<Full<Bytes>> {
        let mut response = respond_json(&self.body());
        *response.status_mut() = self.status;
        if self.status == StatusCode::TOO_MANY_REQUESTS {
            (response.headers_mut()).insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
