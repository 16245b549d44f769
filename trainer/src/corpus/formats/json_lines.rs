//! An object on each line: `{"translation": {"de": "…", "en": "…"}}`, or the inner one alone.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value};

use super::{Row, Sink};
use crate::corpus::Languages;
use crate::text_file::TextFile;

pub fn read(mut file: TextFile, languages: &Languages, sink: Sink) -> Result<()> {
    let name = file.name().to_owned();
    let mut keys: Option<[String; 2]> = None;
    for number in 1.. {
        let Some(line) = file.next_line()? else { break };
        if line.trim().is_empty() {
            continue;
        }
        let place = || format!("{name}, line {number}");
        let record: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
            anyhow!(
                "{}: each line must be one whole JSON object, and this fails at column {}",
                place(),
                error.column()
            )
        })?;
        let texts = record
            .get("translation")
            .and_then(Value::as_object)
            .unwrap_or(&record);
        let keys = match &keys {
            Some(keys) => keys,
            None => keys.insert(choose(texts, languages).with_context(place)?),
        };
        let text = |key: &String| match texts.get(key) {
            Some(Value::String(text)) => Ok(text.as_str()),
            Some(Value::Null) | None => Ok(""),
            Some(_) => bail!("{}: {key:?} is not a string", place()),
        };
        sink(Row::new(number, [text(&keys[0])?, text(&keys[1])?]))?;
    }
    Ok(())
}

fn choose(texts: &Map<String, Value>, languages: &Languages) -> Result<[String; 2]> {
    let keys = Vec::from_iter(texts.keys().map(String::as_str));
    let places = languages.choose(&keys)?.with_context(|| {
        format!(
            "the keys {keys:?} do not name the two languages: set --from and --to to their keys"
        )
    })?;
    Ok(places.map(|at| keys[at].to_owned()))
}
