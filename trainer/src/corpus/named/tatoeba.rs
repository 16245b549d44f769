//! Everyday sentences from tatoeba.org, as manythings.org pairs them with English.

use anyhow::{Context, Result, bail};
use ops::random::Key;

use super::download::Remote;
use super::{Named, NamedSplit, Split, Store};
use crate::corpus::CorpusFiles;
use crate::corpus::language::LanguageTag;
use crate::corpus::stats::normalized_hash;

pub const CORPUS: Named = Named {
    name: "tatoeba",
    credit: "Sentences by the contributors of tatoeba.org",
    terms: "CC BY 2.0 FR",
    open,
};

/// The English sentences in a thousand that are held out for each of validation and test.
const HELD_OUT: u64 = 8;

fn open(split: Split, languages: [&str; 2], store: &Store) -> Result<Option<NamedSplit>> {
    // English is the first column.
    let (other, columns) = match languages {
        ["en", other] => (other, [0, 1]),
        [other, "en"] => (other, [1, 0]),
        [from, to] => {
            bail!("the corpus tatoeba pairs each language with en, so it has no {from} and {to}")
        }
    };
    let stem = match split {
        Split::Train => "train",
        Split::Valid => "val",
        Split::Test => "test",
    };
    let prepared = |stem: &str| store.local(&format!("tatoeba/{stem}.en-{other}.tsv.gz"));
    // All or nothing, as the archive holds sentences of the prepared test set.
    if ["train", "val", "test"]
        .into_iter()
        .all(|stem| prepared(stem).is_some())
    {
        let inputs = vec![CorpusFiles::of_columns(
            &prepared(stem).expect("it was just seen"),
            columns,
        )?];
        return Ok(Some(NamedSplit::new(format!("Tatoeba {stem}"), inputs)));
    }

    let code = tatoeba_code(other)?;
    // The file grows with Tatoeba, so it has no checksum but the zip's own.
    let archive = Remote {
        url: format!("https://www.manythings.org/anki/{code}-eng.zip"),
        checksum: None,
    };
    let [text] = store.members(CORPUS.name, archive, [&format!("{code}.txt")])?;
    let mut pairs = CorpusFiles::of_columns(&text, columns)?.pairs()?;
    pairs.retain(|pair| split == split_of(&pair[columns[0]]));
    let name = format!("Tatoeba download, own {stem} split");
    Ok(Some(NamedSplit {
        inputs: vec![CorpusFiles::in_memory(&name, pairs)],
        name,
        caveat: Some(
            "Tatoeba's validation and test pairs are held out from this download, so its scores cannot be compared with those that Bleuprint publishes.",
        ),
    }))
}

/// Tatoeba's code for a language. It is ISO 639-3's, and for some macrolanguages that of one member.
fn tatoeba_code(code: &str) -> Result<String> {
    let tag = LanguageTag::of_label(code)
        .with_context(|| format!("{code} is not the code of a language"))?;
    let member = match tag.language() {
        "fas" => "pes",
        "lav" => "lvs",
        "msa" => "zsm",
        "nep" => "npi",
        "nor" => "nob",
        "swa" => "swh",
        "zho" => "cmn",
        code => code,
    };
    Ok(member.into())
}

/// All translations of a sentence go to one split, and stay there as the corpus grows.
fn split_of(english: &str) -> Split {
    match Key::new(normalized_hash(english)).bits() % 1000 / HELD_OUT {
        0 => Split::Test,
        1 => Split::Valid,
        _ => Split::Train,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The codes are those of Tatoeba's own list, `LanguagesLib`.
    #[test]
    fn languages_have_tatoebas_codes() {
        let given = [
            "de", "fa", "pes", "ms", "lv", "no", "nb", "nn", "sw", "zh-CN", "yue", "kab", "ar",
        ];
        assert_eq!(
            given.map(|code| tatoeba_code(code).unwrap()).join(" "),
            "deu pes pes zsm lvs nob nob nno swh cmn yue kab ara"
        );
        assert!(tatoeba_code("../x").is_err());
    }
}
