use super::*;
use crate::dataset::Example;
use ops::ProductPrecision;
use shared::model::{ForwardOptions, TransformerConfig, Variant};
use shared::model_file::Direction;
use text::{SPECIALS, Tokenizer};

const WIDTH: usize = 8;
const SAME_VOCABULARY: VocabularyChange = VocabularyChange::Adapt {
    add_tokens: 0,
    keep_tokens: None,
};

fn architecture(layers: usize, feed_forward: usize) -> Architecture {
    Architecture::Transformer(TransformerConfig {
        encoder_layers: layers,
        decoder_layers: layers,
        width: WIDTH,
        feed_forward,
        heads: 2,
        variant: Variant::default(),
    })
}

fn random_model(header: Header) -> ModelFile {
    let sizes = header.vocabulary.sizes();
    let parameters = (header.architecture).initialise(sizes, Key::new(7), &Device::flex());
    pollster::block_on(ModelFile::new(header, &parameters.unwrap())).unwrap()
}

/// A model from German to English, as one that was trained here.
fn own_model() -> ModelFile {
    let vocabulary = Vocabulary::learn_subwords(["Haus Tür"; 2].iter(), 400..=400, SPECIALS);
    let directions = vec![Direction::new("de", "en", START)];
    let lexicons = Default::default();
    random_model(Header::new(
        architecture(1, 8),
        vocabulary,
        lexicons,
        directions,
    ))
}

/// A model from English to German and to French, with prefixes as T5 has them.
fn imported_model() -> ModelFile {
    let words = [" German", " French", " maison", " Haus", " house", "tür"].map(String::from);
    let letters = " Haeghnorstuü".chars().map(String::from);
    let tokens = Vec::from_iter(words.into_iter().chain(letters));
    let vocabulary = Vocabulary::Unigram {
        reserved: SPECIALS,
        byte_fallback: false,
        keeps_non_joiner: false,
        rules: None,
        byte_pairs: false,
        source: tokens.iter().map(|text| (text.clone(), -5.0)).collect(),
        tokens,
        target_tokens: Vec::new(),
        target: Vec::new(),
    };
    let directions = [("de", 4), ("fr", 5)].map(|(to, word)| {
        let mut direction = Direction::new("en", to, START);
        direction.prefix = vec![word];
        direction
    });
    random_model(Header::imported(
        architecture(1, 8),
        vocabulary,
        directions.into(),
    ))
}

fn start(model: &ModelFile, shape: Shape, [from, to]: [&str; 2], pair: [&str; 2]) -> StartingPoint {
    let task = TrainedLanguages {
        from,
        to,
        both_ways: false,
    };
    let sample = vec![pair.map(String::from); 3];
    StartingPoint::new(model, shape, task, &sample, &TrainingConfig::default()).unwrap()
}

fn unchanged(model: &ModelFile) -> StartingPoint {
    StartingPoint {
        header: model.header.clone(),
        parameters: model.trainable_parameters(&Device::flex()).unwrap(),
        dropped_layers: Vec::new(),
    }
}

impl StartingPoint {
    fn file(&self) -> ModelFile {
        pollster::block_on(ModelFile::new(self.header.clone(), &self.parameters)).unwrap()
    }

    /// What the output layer is given for a pair, in the direction into `to`.
    fn features(&self, to: &str, pair: [&str; 2]) -> Vec<f32> {
        let header = &self.header;
        let direction = Direction::find(&header.directions, None, Some(to)).unwrap();
        let example = Example::new(&header.preprocessor().unwrap(), pair, direction).unwrap();
        let sizes = header.vocabulary.sizes();
        let model = (header.architecture).build(sizes, &self.parameters, ProductPrecision::F32);
        let options = ForwardOptions::inference();
        read(model.unwrap().teacher_forced(&[example.as_pair()], options)).unwrap()
    }

    /// The embedding of each of a word's tokens, at one column.
    fn embeddings(&self, word: &str) -> Vec<f32> {
        let table = read(self.parameters.0[0].values.clone()).unwrap();
        let tokenizer = Tokenizer::new(&self.header.vocabulary).unwrap();
        let mut ids = tokenizer.encode(word, PairSide::Source);
        ids.pop();
        ids.iter()
            .map(|&id| table[WIDTH * id as usize + 3])
            .collect()
    }
}

fn assert_close(found: &[f32], expected: &[f32]) {
    ops::testing::assert_close(found, expected, 1e-4, "the reshaped model");
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn added_layers_change_nothing_and_a_harmful_layer_is_the_first_to_go() {
    let pair = ["Haus Tür", "Tür aus"];
    let reshaped = |model: &ModelFile, layers| {
        let shape = Shape {
            architecture: &architecture(layers, 20),
            vocabulary: SAME_VOCABULARY,
        };
        start(model, shape, ["de", "en"], pair)
    };
    let old = unchanged(&own_model());
    let mut grown = reshaped(&old.file(), 3);
    assert!(grown.parameters.count() > old.parameters.count() + 1000);
    assert_close(&grown.features("en", pair), &old.features("en", pair));

    // The second decoder layer now pushes hard for a wrong token.
    let table = read(grown.parameters.0[0].values.clone()).unwrap();
    let push = Vec::from_iter(table[..WIDTH].iter().map(|value| 1e3 * value));
    for parameter in &mut grown.parameters.0 {
        match parameter.name.as_str() {
            "decoder.1.feed_forward.contract.bias" => {
                parameter.values = tensor(push.clone(), [1, WIDTH])
            }
            // Token 0 is never a target, so a large embedding makes the push costly.
            "embedding.weight" => {
                let mut table = table.clone();
                table[..WIDTH].iter_mut().for_each(|value| *value *= 30.0);
                parameter.values = tensor(table, parameter.values.dims());
            }
            _ => {}
        }
    }
    let cut = reshaped(&grown.file(), 2);
    assert_eq!(cut.header.architecture, architecture(2, 20));
    let spoilt = DroppedLayer {
        stack: "decoder",
        index: 1,
    };
    assert_eq!(cut.dropped_layers[1..], [spoilt]);
}

#[test]
fn in_a_relearnt_vocabulary_a_token_keeps_its_embedding_or_gets_the_mean_of_its_parts() {
    let old = unchanged(&own_model());
    let shape = Shape {
        architecture: &old.header.architecture,
        vocabulary: VocabularyChange::Relearn(&VocabularyConfig::Subwords {
            size: 400,
            plain_text: true,
        }),
    };
    let new = start(&old.file(), shape, ["de", "en"], ["Abend Tür", "HausTür"]);
    for (word, is_new) in [("Tür", false), ("HausTür", true), ("Abend", true)] {
        assert_close(&new.embeddings(word), &[mean(&old.embeddings(word))]);
        assert_eq!(old.embeddings(word).len() > 1, is_new);
    }
}

#[test]
fn a_new_direction_starts_as_a_known_one_and_leaves_the_others_as_they_were() {
    for (model, known) in [
        (own_model(), &["en"][..]),
        (imported_model(), &["de", "fr"]),
    ] {
        let shape = Shape {
            architecture: &model.header.architecture,
            vocabulary: SAME_VOCABULARY,
        };
        let pair = ["Haus", "house"];
        let old = unchanged(&model);
        let new = start(&model, shape, ["nl", "es"], pair);
        let directions = &new.header.directions;
        assert_eq!(directions[0].to_string(), "nl→es");
        assert_eq!(directions.len(), 1 + known.len());
        let tokens = |it: &Direction| (it.start, it.prefix.clone());
        assert!(
            directions[1..]
                .iter()
                .all(|it| tokens(it) != tokens(&directions[0]))
        );

        assert_close(&new.features("es", pair), &old.features(known[0], pair));
        for to in known {
            assert_close(&new.features(to, pair), &old.features(to, pair));
        }
        ModelFile::from_bytes(&new.file().to_bytes().unwrap()).unwrap();
    }
}

#[test]
fn an_imported_vocabulary_gains_the_corpus_s_tokens_and_loses_the_others() {
    let old = unchanged(&imported_model());
    let shape = Shape {
        architecture: &old.header.architecture,
        vocabulary: VocabularyChange::Adapt {
            add_tokens: 1,
            keep_tokens: Some(17),
        },
    };
    let new = start(
        &old.file(),
        shape,
        ["en", "de"],
        ["house", "Haustür Haustür Haus Ö"],
    );
    let [before, after] = [&old, &new].map(|it| &it.header.vocabulary);
    assert_eq!(after.tokens_added_to(before), ["Ö", " Haustür"]);
    assert_eq!(
        before.tokens_added_to(after),
        [" German", " French", " maison", "tür"]
    );
    assert_eq!(Direction::list(&new.header.directions), "en→de");

    assert_eq!(old.embeddings("Haustür").len(), 2);
    assert_close(
        &new.embeddings("Haustür"),
        &[mean(&old.embeddings("Haustür"))],
    );
    let pair = ["house", "Haus"];
    assert_close(&new.features("de", pair), &old.features("de", pair));
}

#[test]
fn a_shape_that_a_model_cannot_take_is_named() {
    let subwords = VocabularyConfig::Subwords {
        size: 400,
        plain_text: false,
    };
    let fewer_tokens = VocabularyChange::Adapt {
        add_tokens: 0,
        keep_tokens: Some(9),
    };
    for (model, architecture, vocabulary, named) in [
        (
            own_model(),
            architecture(1, 4),
            SAME_VOCABULARY,
            "feed-forward 8",
        ),
        (
            own_model(),
            architecture(0, 8),
            SAME_VOCABULARY,
            "layers is 0",
        ),
        (own_model(), architecture(1, 8), fewer_tokens, "with grow"),
        (
            imported_model(),
            architecture(1, 8),
            VocabularyChange::Relearn(&subwords),
            "[reshape]",
        ),
    ] {
        let shape = Shape {
            architecture: &architecture,
            vocabulary,
        };
        let error = shape.check(&model.header).unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}
