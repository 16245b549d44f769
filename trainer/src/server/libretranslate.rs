//! LibreTranslate's API, as its version 1.9 has it.

use std::sync::Arc;

use hyper::Method;
use serde_json::{Value, json};
use text::Inline;
use text::document::{DeclaredLanguages, Document, DocumentFormat, Selection};
use text::language::{LanguageTag, is_same_language};

use super::Server;
use super::call::{Answer, Call, Refusal, respond_json, strings};
use super::queue::{BatchSettings, translate_texts};
use super::routes::{Detected, Route};

const MAX_ALTERNATIVES: usize = 10;
/// A text is taken to be in the target language already only with this confidence.
const SURE: f64 = 0.99;

pub async fn answer(server: &Server, call: &Call) -> Answer {
    let (methods, needs_key): (&[_], _) = match call.path.as_str() {
        "/translate" | "/detect" => (&[Method::POST], true),
        "/languages" | "/health" => (&[Method::GET, Method::POST], false),
        _ => return Err(Refusal::not_found()),
    };
    call.expect_method(methods)?;
    if needs_key {
        server.check_key(call, "api_key")?;
    }
    Ok(respond_json(&match call.path.as_str() {
        "/translate" => translate(server, call).await?,
        "/detect" => json!([as_json(&server.routes.detect(call.required_text("q")?))]),
        "/languages" => languages(server),
        _ => json!({ "status": "ok" }),
    }))
}

fn languages(server: &Server) -> Value {
    let describe = |code: &str| {
        let directions = server.routes.iter().map(|route| &route.direction);
        let targets = directions.filter(|it| it.from == code).map(|it| &*it.to);
        let mut targets = Vec::from_iter(targets.chain([code]));
        targets.sort_unstable();
        let name = LanguageTag::new(code).english_name().unwrap_or(code);
        json!({ "code": code, "name": name, "targets": targets })
    };
    server
        .routes
        .languages()
        .into_iter()
        .map(describe)
        .collect()
}

fn as_json(detected: &Detected) -> Value {
    json!({ "language": detected.language, "confidence": (100.0 * detected.confidence).round() })
}

async fn translate(server: &Server, call: &Call) -> Result<Value, Refusal> {
    let q = call.get("q").filter(|q| **q != json!([]));
    let q = q.ok_or_else(|| Refusal::missing("q"))?;
    let texts = q.as_str().map(|text| vec![text]).or_else(|| strings(q));
    let texts = texts.ok_or_else(|| {
        Refusal::invalid("Invalid request: q must be a string or a list of strings")
    })?;
    let (source, target) = (call.required_text("source")?, call.required_text("target")?);
    let is_html = match call.text("format")? {
        None | Some("text") => false,
        Some("html") => true,
        Some(other) => return Err(Refusal::invalid(format!("{other} format is not supported"))),
    };
    let alternatives = alternatives(call)?;

    let detected = (source == "auto").then(|| detect(server, &texts, is_html, target));
    let source = detected.as_ref().map_or(source, |it| &it.language);
    let ranked = match server.routes.find(source, target)? {
        None => texts.iter().map(|&text| vec![text.to_owned()]).collect(),
        Some(route) if is_html => translate_html(server, &texts, route).await?,
        Some(route) => {
            let order = BatchSettings {
                n_best: 1 + alternatives,
                ..BatchSettings::new(route)
            };
            translate_texts(&server.queue, &texts, &order).await?
        }
    };

    // Each field has a value for each text if `q` is a list, and otherwise the one value.
    let field = |value: &dyn Fn(&Vec<String>) -> Value| match q.is_array() {
        true => ranked.iter().map(value).collect(),
        false => value(&ranked[0]),
    };
    let mut answer = json!({ "translatedText": field(&|ranked| json!(ranked[0])) });
    if let Some(detected) = &detected {
        answer["detectedLanguage"] = field(&|_| as_json(detected));
    }
    if alternatives > 0 {
        answer["alternatives"] = field(&|ranked| json!(ranked[1..]));
    }
    Ok(answer)
}

fn alternatives(call: &Call) -> Result<usize, Refusal> {
    let Some(value) = call.get("alternatives") else {
        return Ok(0);
    };
    let count = value.as_i64().or_else(|| value.as_str()?.parse().ok());
    match count.map(|count| usize::try_from(count).unwrap_or(0)) {
        Some(count @ ..=MAX_ALTERNATIVES) => Ok(count),
        Some(_) => Err(Refusal::invalid(format!(
            "Invalid request: alternatives parameter must be <= {MAX_ALTERNATIVES}"
        ))),
        None => Err(Refusal::invalid(
            "Invalid request: alternatives parameter is not a number",
        )),
    }
}

/// The language of all the texts together. In doubt it is not `target`, as they are to be translated.
fn detect(server: &Server, texts: &[&str], is_html: bool, target: &str) -> Detected {
    let words = |text: &&str| match is_html
        .then(|| Document::read(text.as_bytes(), DocumentFormat::Html))
    {
        Some(Ok(page)) => page.sample(),
        _ => format!("{text}\n"),
    };
    let detected = server
        .routes
        .detect(&String::from_iter(texts.iter().map(words)));
    let mut directions = server.routes.iter().map(|route| &route.direction);
    match directions.find(|it| is_same_language(&it.to, target)) {
        Some(other)
            if is_same_language(&detected.language, target) && detected.confidence < SURE =>
        {
            Detected {
                language: other.from.clone(),
                confidence: 1.0 - detected.confidence,
            }
        }
        _ => detected,
    }
}

/// For each page or fragment, a list of its one translation.
async fn translate_html(
    server: &Server,
    texts: &[&str],
    route: &Arc<Route>,
) -> Result<Vec<Vec<String>>, Refusal> {
    let invalid = |error| Refusal::invalid(format!("Invalid request: {error}"));
    let direction = &route.direction;
    let wanted = DeclaredLanguages {
        source: Some(direction.from.clone()),
        target: Some(direction.to.clone()),
    };
    let mut pages = Vec::new();
    for bytes in texts.iter().map(|text| text.as_bytes()) {
        let declared = Document::read(bytes, DocumentFormat::Html)
            .map_err(invalid)?
            .languages();
        let sections = declared
            .choose(std::slice::from_ref(direction), &wanted)
            .map_err(invalid)?;
        let selection = Selection {
            section: sections.first(),
            memory: None,
        };
        pages.push(
            Document::read_selected(bytes, DocumentFormat::Html, selection).map_err(invalid)?,
        );
    }
    let paragraphs = pages
        .iter()
        .flat_map(Document::paragraphs)
        .map(<[Inline]>::to_vec);
    let order = BatchSettings::new(route);
    let translated = server
        .queue
        .paragraphs
        .translate(paragraphs.collect(), &order);
    let mut translations = translated.await?.into_iter();
    let write = |page: &Document| {
        let own = Vec::from_iter(translations.by_ref().take(page.paragraphs().len()));
        let bytes = page.write(&own, &direction.to).map_err(Refusal::failed)?;
        Ok(vec![String::from_utf8(bytes).map_err(Refusal::failed)?])
    };
    pages.iter().map(write).collect()
}
