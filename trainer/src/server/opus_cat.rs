//! The translation calls of OPUS-CAT's `MTRestService`, which its plugins for CAT tools make.

use std::collections::BTreeMap;
use std::ops::Range;

use hyper::Method;
use serde_json::{Value, json};
use shared::translator::Translation;

use super::Server;
use super::call::{Answer, Call, Refusal, respond, respond_json, strings};
use super::queue::{BatchSettings, translate_texts};

/// The value of `Segmentation` that says that `▁` stands for a space before a word.
const SENTENCEPIECE: u8 = 1;

/// `action` is in lower case.
pub async fn answer(server: &Server, action: &str, call: &Call) -> Answer {
    call.expect_method(&[Method::GET, Method::POST])?;
    server.check_key(call, "tokenCode")?;
    let input = || Ok(call.text("input")?.unwrap_or_default());
    let translate_input = async || Ok(translate(server, call, &[input()?]).await?.remove(0));
    Ok(respond_json(&match action {
        "translatejson" => translate_aligned(server, call, input()?).await?,
        "translate" => json!(translate_input().await?),
        "translatepost" => json!({ "translation": translate_input().await? }),
        "translatestream" => {
            return Ok(respond(
                "text/plain; charset=utf-8",
                translate_input().await?,
            ));
        }
        "batchtranslate" => {
            let texts = strings(call.get("input").unwrap_or(&call.other_json));
            json!(
                translate(
                    server,
                    call,
                    &texts.ok_or_else(|| Refusal::missing("input"))?
                )
                .await?
            )
        }
        // A hint of what will be asked for. Each segment is translated when it is.
        "preorderbatch" => order(server, call).map(|_| Value::Null)?,
        "listsupportedlanguagepairs" => {
            let directions = server.routes.iter().map(|route| &route.direction);
            directions
                .map(|it| format!("{}-{}", it.from, it.to))
                .collect()
        }
        "getlanguagepairmodeltags" => json!([]),
        "checkmodelstatus" => {
            let (from, to) = (
                call.required_text("sourceCode")?,
                call.required_text("targetCode")?,
            );
            let has_model = server.routes.find(from, to).is_ok_and(|it| it.is_some());
            json!(format!(
                "Bleuprint has {} model for {from}-{to}.",
                if has_model { "a" } else { "no" }
            ))
        }
        _ => return Err(Refusal::not_found()),
    }))
}

fn order(server: &Server, call: &Call) -> Result<BatchSettings, Refusal> {
    let (from, to) = (
        call.required_text("srcLangCode")?,
        call.required_text("trgLangCode")?,
    );
    let route = server.routes.find(from, to)?;
    route
        .map(BatchSettings::new)
        .ok_or_else(|| Refusal::invalid("The two languages are the same"))
}

async fn translate(server: &Server, call: &Call, texts: &[&str]) -> Result<Vec<String>, Refusal> {
    let ranked = translate_texts(&server.queue, texts, &order(server, call)?).await?;
    Ok(ranked.into_iter().flatten().collect())
}

/// A translation with its words and their alignment, by which the plugin for Trados places tags.
async fn translate_aligned(server: &Server, call: &Call, input: &str) -> Result<Value, Refusal> {
    if input.contains('\n') {
        let text = translate(server, call, &[input]).await?.remove(0);
        return Ok(json!({ "translation": text, "Translation": text }));
    }
    let order = BatchSettings {
        with_attention: true,
        ..order(server, call)?
    };
    let translation = server
        .queue
        .lines
        .translate(vec![input.into()], &order)
        .await?
        .remove(0);
    let WordLinks {
        source,
        target,
        links,
    } = WordLinks::of(&translation);
    let (mut forwards, mut backwards) =
        (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for &(from, to) in &links {
        forwards.entry(from).or_default().push(to);
        backwards.entry(to).or_default().push(from);
    }
    let links = Vec::from_iter(links.iter().map(|(from, to)| format!("{from}-{to}")));
    let target = segmented(&translation.text, &target);
    Ok(json!({
        "translation": translation.text,
        "Translation": translation.text,
        "RawTranslation": target.join(" "),
        "Segmentation": SENTENCEPIECE,
        "SegmentedSourceSentence": segmented(input, &source),
        "SegmentedTranslation": target,
        "SegmentedAlignmentSourceToTarget": forwards,
        "SegmentedAlignmentTargetToSource": backwards,
        "AlignmentString": (!links.is_empty()).then(|| links.join(" ")),
    }))
}

#[derive(Default)]
struct WordLinks {
    /// The bytes of each word.
    source: Vec<Range<usize>>,
    target: Vec<Range<usize>>,
    /// For each word of the target, the index of the source's word that it looked at most, and its own.
    links: Vec<(usize, usize)>,
}

impl WordLinks {
    fn of(translation: &Translation) -> Self {
        let mut all = Self::default();
        let mut offset = 0;
        for sentence in &translation.sentences {
            // Two sentences that came through English may have one source.
            let words = &sentence.words;
            let first = words.source.first().map_or(usize::MAX, |it| it.start);
            let first = all.source.partition_point(|it| it.start < first);
            all.source.truncate(first);
            all.source.extend_from_slice(&words.source);
            for word in &words.target {
                let strongest = word
                    .attention
                    .iter()
                    .enumerate()
                    .max_by(|a, b| a.1.total_cmp(b.1));
                (all.links).extend(strongest.map(|(index, _)| (first + index, all.target.len())));
                all.target
                    .push(offset + word.range.start..offset + word.range.end);
            }
            offset += sentence.text.len();
        }
        all
    }
}

/// `text` cut after each word but the last, with `▁` for each space and before the first word.
fn segmented(text: &str, words: &[Range<usize>]) -> Vec<String> {
    let inner = words.iter().take(words.len().saturating_sub(1));
    let mut pieces = Vec::new();
    let mut start = 0;
    for end in inner.map(|word| word.end).chain([text.len()]) {
        pieces.push(text[start..end.max(start)].replace(' ', "▁"));
        start = end.max(start);
    }
    pieces[0].insert(0, '▁');
    pieces
}
