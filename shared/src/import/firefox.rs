//! The models of Firefox Translations, which run in Bergamot: Marian's post-norm Transformer with
//! an SSRU in its decoder (Kim et al. 2019), and a lexical shortlist.

use std::sync::Arc;

use super::converter::{Converter, MASKED_BIAS};
use super::firefox_files::{FirefoxFile, FirefoxFiles, NamedFile};
use super::marian_binary::{MarianShortlist, MarianWeights};
use super::sentencepiece::SentencePiece;
use super::weights::Floats;
use super::{GivenLanguages, header, unsupported};
use crate::error::Error;
use crate::model::{Activation, HistoryKind, Normalisation, Positions, TransformerConfig, Variant};
use crate::model_file::{Card, Direction, ModelFile, Precision};
use crate::shortlist::Shortlist;
use text::{SPECIALS, START, Vocabulary};

/// The settings that the model's computation depends on, each with the one value that is
/// supported, and with the value that Marian takes if the file has none.
const REQUIRED_SETTINGS: [[&str; 3]; 12] = [
    ["type", "transformer", "amun"],
    ["transformer-decoder-autoreg", "rnn", "self-attention"],
    ["dec-cell", "ssru", "gru"],
    ["transformer-ffn-activation", "relu", "swish"],
    ["transformer-ffn-depth", "2", "2"],
    ["transformer-preprocess", "", ""],
    ["transformer-postprocess", "dan", "dan"],
    ["transformer-postprocess-emb", "d", "d"],
    ["transformer-postprocess-top", "", ""],
    ["transformer-guided-alignment-layer", "last", "last"],
    ["transformer-train-position-embeddings", "false", "false"],
    ["right-left", "false", "false"],
];

/// For each of our ids on one side, its id in Marian.
type MarianIds = Vec<Option<usize>>;

impl FirefoxFiles {
    pub fn import(
        &self,
        origin: &str,
        languages: GivenLanguages,
        precision: Precision,
    ) -> Result<ModelFile, Error> {
        let model = self.require(FirefoxFile::Model)?;
        let weights = MarianWeights::new(&model.bytes).ok_or_else(|| {
            Error::Import(format!(
                "{} is not a model in Marian's binary format, or has been cut short",
                model.name
            ))
        })?;
        let files = self.vocabularies()?;
        let is_joint = files[0].bytes == files[1].bytes;
        let config = transformer(&weights, is_joint)?;
        let (vocabulary, rows) = vocabulary(files, is_joint)?;

        let [from, to] = self.languages(languages)?;
        let directions = vec![Direction::new(&from, &to, START)];
        let mut header = header(config.clone(), vocabulary, directions)?;
        // They are distilled to be decoded greedily, as Firefox does.
        header.decoding.beam = Some(1);
        if let Some(file) = self.get(FirefoxFile::Shortlist) {
            header.shortlist = Some(Arc::new(shortlist(file, &rows, is_joint)?));
        }
        header.card = Card {
            origin: origin.into(),
            terms: "MPL-2.0, if it is one of Mozilla's".into(),
            ..Card::default()
        };
        header.check()?;

        let [source_rows, target_rows] = rows;
        let mut converter =
            Converter::new(ModelFile::empty(header), target_rows, &weights, precision);
        convert_embeddings(&mut converter, &config, &source_rows)?;
        convert_layers(&mut converter, &config)?;
        converter.finish()
    }
}

fn transformer(weights: &MarianWeights, is_joint: bool) -> Result<TransformerConfig, Error> {
    for [key, supported, default] in REQUIRED_SETTINGS {
        let value = weights.setting(key).unwrap_or(default);
        if value != supported {
            return Err(unsupported(&format!(
                "a binary Marian model whose {key} is {value:?}"
            )));
        }
    }
    let size = |key| {
        let size = weights.setting(key).and_then(|value| value.parse().ok());
        size.ok_or_else(|| Error::Import(format!("the model's settings do not state {key}")))
    };
    Ok(TransformerConfig {
        encoder_layers: size("enc-depth")?,
        decoder_layers: size("dec-depth")?,
        width: size("dim-emb")?,
        feed_forward: size("transformer-dim-ffn")?,
        heads: size("transformer-heads")?,
        variant: Variant {
            norm: Normalisation::After,
            positions: Positions::Marian,
            activation: Activation::Relu,
            history: HistoryKind::Ssru,
            source_embedding: !is_joint || weights.has("encoder_Wemb"),
            guided_alignment: true,
        },
    })
}

/// The vocabulary, and the source's and the target's rows.
fn vocabulary(
    files: [&NamedFile; 2],
    is_joint: bool,
) -> Result<(Vocabulary, [MarianIds; 2]), Error> {
    let [source, target] = files.map(|file| SentencePiece::parse(&file.name, &file.bytes));
    let [source, target] = [source?, target?];
    if source.has_byte_fallback != target.has_byte_fallback {
        return Err(unsupported("byte fallback in only one of two vocabularies"));
    }
    if source.has_byte_pairs() != target.has_byte_pairs() {
        return Err(unsupported("byte pairs in only one of two vocabularies"));
    }
    let own_target = (!is_joint).then_some(&target);
    let vocabulary = Vocabulary::Unigram {
        reserved: SPECIALS,
        byte_fallback: source.has_byte_fallback,
        keeps_non_joiner: target.rules.apply("\u{200c}") == "\u{200c}",
        rules: Some(source.rules.clone()),
        byte_pairs: source.has_byte_pairs(),
        tokens: source.tokens(),
        target_tokens: own_target.map(SentencePiece::tokens).unwrap_or_default(),
        source: source.scored(),
        target: own_target.map(SentencePiece::scored).unwrap_or_default(),
    };
    // The decoder starts from zeros, which is what a token without a row has.
    let rows = |model: &SentencePiece| model.rows(None, model.position("</s>"));
    Ok((vocabulary, [rows(&source), rows(&target)]))
}

fn shortlist(
    file: &NamedFile,
    [source, target]: &[MarianIds; 2],
    is_joint: bool,
) -> Result<Shortlist, Error> {
    if target.len() > Shortlist::MAX_VOCABULARY {
        return Err(unsupported(&format!(
            "a shortlist for {} tokens",
            target.len()
        )));
    }
    // Our id for each of Marian's. A control symbol has none.
    let mut ids = vec![None; target.iter().flatten().max().map_or(0, |last| last + 1)];
    for (id, row) in target.iter().enumerate() {
        row.inspect(|&row| ids[row] = Some(id as u16));
    }
    let read = || {
        let published = MarianShortlist::new(&file.bytes)?;
        let translations = |row: &Option<usize>| {
            let Some(row) = *row else {
                return Some(Vec::new());
            };
            let mut list = Vec::new();
            // With one vocabulary, a token may always be copied.
            for token in published.translations(row)?.chain(is_joint.then_some(row)) {
                list.extend(*ids.get(token)?);
            }
            list.sort_unstable();
            list.dedup();
            Some(list)
        };
        let commonest = ids.iter().take(usize::try_from(published.commonest).ok()?);
        Some(Shortlist {
            always: commonest.flatten().copied().collect(),
            translations: source.iter().map(translations).collect::<Option<_>>()?,
        })
    };
    read().ok_or_else(|| {
        Error::Import(format!(
            "{} is not a whole binary shortlist for this vocabulary",
            file.name
        ))
    })
}

fn convert_embeddings(
    converter: &mut Converter,
    config: &TransformerConfig,
    source_rows: &MarianIds,
) -> Result<(), Error> {
    let biases = converter.read("decoder_ff_logit_out_b")?.values;
    let tokens = converter
        .embedding_rows()
        .iter()
        .flatten()
        .max()
        .map_or(0, |last| last + 1);
    if tokens != biases.len() {
        return Err(Error::Import(format!(
            "the model writes {} tokens and its vocabulary has {tokens}, so they do not belong together",
            biases.len()
        )));
    }
    converter.embedding(&["Wemb", "decoder_Wemb"], 1.0, |row| {
        biases.get(row).copied().unwrap_or(MASKED_BIAS)
    })?;
    if config.variant.source_embedding {
        converter.table(
            "source_embedding.weight",
            &["encoder_Wemb", "Wemb"],
            source_rows,
            1.0,
        )?;
    }
    Ok(())
}

fn convert_layers(converter: &mut Converter, config: &TransformerConfig) -> Result<(), Error> {
    for layer in 0..config.encoder_layers {
        let ours = format!("encoder.{layer}");
        let theirs = format!("encoder_l{}", layer + 1);
        attention(
            converter,
            &format!("{ours}.attention"),
            &format!("{theirs}_self"),
        )?;
        feed_forward(converter, &ours, &theirs)?;
    }
    for layer in 0..config.decoder_layers {
        let ours = format!("decoder.{layer}");
        let theirs = format!("decoder_l{}", layer + 1);
        ssru(converter, &format!("{ours}.ssru"), &format!("{theirs}_rnn"))?;
        attention(
            converter,
            &format!("{ours}.cross_attention"),
            &format!("{theirs}_context"),
        )?;
        feed_forward(converter, &ours, &theirs)?;
    }
    Ok(())
}

fn attention(converter: &mut Converter, ours: &str, theirs: &str) -> Result<(), Error> {
    linear(converter, &format!("{ours}.query"), theirs, &["q"])?;
    linear(converter, &format!("{ours}.key_value"), theirs, &["k", "v"])?;
    linear(converter, &format!("{ours}.output"), theirs, &["o"])?;
    norm(converter, ours, &format!("{theirs}_Wo"))
}

fn feed_forward(
    converter: &mut Converter,
    our_layer: &str,
    their_layer: &str,
) -> Result<(), Error> {
    let ours = format!("{our_layer}.feed_forward");
    let theirs = format!("{their_layer}_ffn");
    linear(converter, &format!("{ours}.expand"), &theirs, &["1"])?;
    linear(converter, &format!("{ours}.contract"), &theirs, &["2"])?;
    norm(converter, &ours, &format!("{theirs}_ffn"))
}

fn ssru(converter: &mut Converter, ours: &str, theirs: &str) -> Result<(), Error> {
    let weights = [format!("{theirs}_W"), format!("{theirs}_Wf")];
    converter.copy(&format!("{ours}.gates.weight"), &weights, 1.0)?;
    // Their candidate has no bias.
    let forget = converter.read(&format!("{theirs}_bf"))?.values;
    let bias = std::iter::repeat_n(0.0, forget.len()).chain(forget);
    converter.write(&format!("{ours}.gates.bias"), Floats::from_iter(bias));
    norm(converter, ours, &format!("{theirs}_ffn"))
}

/// Joins the block's linear layers that have these letters.
fn linear(
    converter: &mut Converter,
    ours: &str,
    block: &str,
    letters: &[&str],
) -> Result<(), Error> {
    for (tensor, kind) in [("weight", "W"), ("bias", "b")] {
        let theirs = Vec::from_iter(
            letters
                .iter()
                .map(|letter| format!("{block}_{kind}{letter}")),
        );
        converter.copy(&format!("{ours}.{tensor}"), &theirs, 1.0)?;
    }
    Ok(())
}

fn norm(converter: &mut Converter, block: &str, theirs: &str) -> Result<(), Error> {
    for (tensor, kind) in [("weight", "scale"), ("bias", "bias")] {
        converter.copy(
            &format!("{block}.norm.{tensor}"),
            &[format!("{theirs}_ln_{kind}")],
            1.0,
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use text::{PairSide, Tokenizer};

    use super::*;

    fn published(name: &str) -> NamedFile {
        let path = format!(
            "{}/firefox/{name}.gz",
            std::env::var("BLEUPRINT_DATA").unwrap()
        );
        NamedFile {
            name: name.into(),
            bytes: FirefoxFile::unpack(name, std::fs::File::open(path).unwrap()).unwrap(),
        }
    }

    /// The pieces are those that SentencePiece gives. The Czech vocabulary is of byte pairs.
    /// The German one lacks ř, and the unknown token has no text.
    #[test]
    #[ignore = "needs public data"]
    fn the_vocabularies_in_the_public_data_cut_text_as_sentencepiece_does() {
        for (name, due) in [
            (
                "vocab.csen.spm",
                " Pří|liš| find|et| die| Stra|ß|en|b|ah|n| 20|24|...",
            ),
            (
                "vocab.deen.spm",
                " P||í|li|š| findet| die| Straßenbahn| 20|24|...",
            ),
        ] {
            let (vocabulary, _) = vocabulary([&published(name); 2], true).unwrap();
            let tokenizer = Tokenizer::new(&vocabulary).unwrap();
            let mut ids = tokenizer.encode("Příliš ﬁndet die Straßenbahn 2024…", PairSide::Source);
            ids.pop();
            assert_eq!(vocabulary.decode(&ids, PairSide::Source).join("|"), due);
        }
    }

    #[test]
    #[ignore = "needs public data"]
    fn a_shortlist_in_the_public_data_whose_table_ends_early_is_read() {
        let (_, rows) = vocabulary([&published("vocab.esen.spm"); 2], true).unwrap();
        let read = shortlist(&published("lex.50.50.enes.s2t.bin"), &rows, true).unwrap();
        assert_eq!(read.translations.len(), rows[0].len());
    }
}
