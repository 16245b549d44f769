use serde_json::{Value, json};

use super::*;
use crate::model::tests::{architectures, logits, random_parameters};
use crate::model::{Architecture, ForwardOptions, Pair, Parameter};
use crate::translator::{Options, Translator};
use ops::testing::{assert_close, values};
use text::{END, SPECIALS, START, Vocabulary};

const PAIR: Pair = Pair {
    source: &[261, 40, 265, END],
    target: &[262, 263, END],
    start: START,
};

fn random_file(architecture: Architecture) -> (ModelFile, Parameters) {
    let vocabulary =
        Vocabulary::learn_subwords(["ein Hund und ein Huhn"].into_iter(), 300..=300, SPECIALS);
    let parameters = random_parameters(&architecture, vocabulary.sizes());
    let directions = vec![Direction::new("de", "en", START)];
    let header = Header::new(architecture, vocabulary, Default::default(), directions);
    (
        pollster::block_on(ModelFile::new(header, &parameters)).unwrap(),
        parameters,
    )
}

fn int8_file() -> ModelFile {
    let [transformer, ..] = architectures();
    let (mut file, _) = random_file(transformer);
    file.convert(Precision::Int8);
    file
}

#[test]
fn export_and_load_keep_the_logits() {
    for architecture in architectures() {
        let (file, parameters) = random_file(architecture.clone());
        let original = architecture
            .build(
                file.header.vocabulary.sizes(),
                &parameters,
                ops::ProductPrecision::F32,
            )
            .unwrap();
        for (precision, tolerance) in [
            (Precision::F32, 0.0),
            (Precision::F16, 2e-3),
            (Precision::Int8, 4e-2),
            (Precision::Coded { bits: 6 }, 0.15),
        ] {
            let mut exported = file.clone();
            exported.convert(precision);
            let loaded = ModelFile::from_bytes(&exported.to_bytes().unwrap()).unwrap();
            assert_eq!(
                (&loaded.header, loaded.precision(), loaded.parameter_count()),
                (&file.header, precision, parameters.count())
            );
            let [found, expected] = [&loaded.model(&Device::flex()).unwrap(), &original]
                .map(|model| logits(model.as_ref(), &[PAIR], ForwardOptions::inference()));
            assert_close(
                &found,
                &expected,
                tolerance,
                &format!("{architecture} as {precision}"),
            );
        }
    }
}

/// A matrix of normally distributed weights, one of which is far larger than the others.
fn coded_matrix(bits: u8) -> (ModelFile, Vec<f32>) {
    let key = ops::random::Key::new(1);
    let mut weights = Vec::from_iter((0..200 * 500).map(|index| key.child(index).normal()));
    weights[7] = 40.0;
    let mut file = ModelFile::empty(int8_file().header);
    file.insert(
        "matrix",
        vec![200, 500],
        weights.clone(),
        None,
        Precision::Coded { bits },
    );
    (file, weights)
}

#[test]
fn coded_weights_take_their_bits_and_a_large_one_is_not_clipped() {
    for bits in [4, 5, 6] {
        let (file, weights) = coded_matrix(bits);
        let empty = ModelFile::empty(file.header.clone()).to_bytes().unwrap();
        let bytes = file.to_bytes().unwrap();
        let taken = 8.0 * (bytes.len() - empty.len()) as f32 / weights.len() as f32;
        assert!((0.0..0.2).contains(&(taken - f32::from(bits))), "{taken}");

        let mut loaded = ModelFile::from_bytes(&bytes).unwrap();
        assert!(loaded.to_bytes().unwrap() == bytes);
        loaded.convert(Precision::Int8);
        let found = values(loaded.optimizer_state("matrix", &Device::flex()).unwrap());
        let errors = found.iter().zip(&weights).map(|(a, b)| (a - b).abs());
        // The row of the large weight has twice the others' size, and so twice their step.
        assert!(errors.fold(0.0, f32::max) < 0.16_f32.max(4.5 / 2f32.powi(bits.into())));
    }
}

#[test]
fn a_coded_matrix_cannot_claim_more_weights_than_its_stream_holds() {
    let (file, _) = coded_matrix(4);
    let mut json = json!(file.header);
    json["format_version"] = json!(FORMAT_VERSION);
    for (coding, named) in [
        ([499, 4], "cannot be decoded"),
        ([501, 4], "cannot be decoded"),
        ([u16::MAX, 4], "cannot be decoded"),
        ([0, 4], "cannot be decoded"),
        ([500, 0], "lacks its columns"),
    ] {
        let mut raws = file.tensors["matrix"].to_raw("matrix");
        raws[1].bytes = coding.map(u16::to_le_bytes).concat().into();
        let error = ModelFile::from_bytes(&seal(json.to_string(), &raws).unwrap()).err();
        assert!(error.unwrap().to_string().contains(named), "{coding:?}");
    }
}

#[test]
fn optimiser_state_is_not_taken_for_parameters() {
    let device = Device::flex();
    let describe = |it: &Parameter| (it.name.clone(), it.role, values(it.values.clone()));
    for architecture in architectures() {
        let (file, parameters) = random_file(architecture);
        let moment = Tensor::<2>::from_data([[1.0, 2.0]], &device);
        let mut state = parameters.clone();
        state.0.push(Parameter::new(
            "output.bias.mean",
            ParameterRole::Vector,
            moment,
        ));
        let checkpoint = pollster::block_on(ModelFile::new(file.header, &state)).unwrap();

        let loaded = checkpoint.trainable_parameters(&device).unwrap();
        assert!(
            loaded
                .0
                .iter()
                .map(describe)
                .eq(parameters.0.iter().map(describe))
        );
        let stored = |name| checkpoint.optimizer_state(name, &device).map(values);
        assert_eq!(stored("output.bias.mean"), Some(vec![1.0, 2.0]));
        assert_eq!(stored("output.bias.other"), None);
    }
}

#[test]
fn a_file_cut_short_or_added_to_is_refused() {
    let bytes = int8_file().to_bytes().unwrap();
    for length in (0..bytes.len()).step_by(97).chain([7, 8, bytes.len() - 1]) {
        assert!(
            matches!(Translator::load(&bytes[..length]), Err(Error::NotAModel(_))),
            "{length} bytes"
        );
    }
    assert!(matches!(
        Translator::load(&[&bytes[..], b"\n"].concat()),
        Err(Error::NotAModel(_))
    ));
    assert!(matches!(
        Translator::load(b"<!doctype html><title>404</title>"),
        Err(Error::NotAModel(_))
    ));
}

#[test]
fn any_altered_bit_is_noticed() {
    let bytes = int8_file().to_bytes().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let mut altered = bytes.clone();
        let at = rng.usize(..bytes.len());
        altered[at] ^= 1 << rng.u8(..8);
        assert!(Translator::load(&altered).is_err(), "byte {at}");
    }
}

/// Loads a file that was changed on purpose and given a correct checksum.
fn load_forged(
    pointer: &str,
    value: Value,
    forge: impl Fn(&mut Vec<RawTensor>),
) -> Result<Translator, Error> {
    let file = int8_file();
    let mut json = json!(file.header);
    json["format_version"] = json!(FORMAT_VERSION);
    *json.pointer_mut(pointer).unwrap() = value;
    let mut raws = file
        .tensors
        .iter()
        .flat_map(|(name, stored)| stored.to_raw(name))
        .collect();
    forge(&mut raws);
    Translator::load(&seal(json.to_string(), &raws)?)
}

#[test]
fn a_newer_version_is_named() {
    let error = load_forged("/format_version", json!(5), |_| ())
        .err()
        .unwrap();
    assert!(matches!(
        error,
        Error::NewerVersion {
            found: 5,
            supported: 4
        }
    ));
}

#[test]
fn a_header_cannot_claim_what_the_file_lacks() {
    for (pointer, value, named) in [
        ("/architecture/width", json!(16_380), "has shape"),
        ("/architecture/width", json!(u64::MAX), "width is"),
        ("/architecture/heads", json!(0), "heads is 0"),
        ("/architecture/heads", json!(5), "multiple"),
        ("/architecture/encoder_layers", json!(64), "is missing"),
        ("/architecture/kind", json!("lstm"), "lstm"),
        ("/vocabulary/reserved", json!(200), "has shape"),
        (
            "/vocabulary/merges/0",
            json!([0, 4_000_000_000u32]),
            "merge",
        ),
        ("/vocabulary/merges/0", json!([0, 0]), "merge"),
        (
            "/vocabulary/tokens/0",
            json!("x".repeat(300)),
            "longer than",
        ),
        ("/directions", json!([]), "no direction"),
        ("/directions/0/start", json!(1_000_000), "no special token"),
        ("/directions/0/to", json!("\u{1b}[2J"), "language code"),
    ] {
        let error = load_forged(pointer, value, |_| ())
            .err()
            .expect(pointer)
            .to_string();
        assert!(error.contains(named), "{pointer}: {error}");
    }
}

#[test]
fn unusable_tensors_are_named() {
    let forged = |forge: fn(&mut Vec<RawTensor>)| {
        load_forged("/card/data", json!(""), forge)
            .map(drop)
            .map_err(|error| error.to_string())
    };
    assert_eq!(forged(|_| ()), Ok(()));
    assert!(
        forged(|raws| raws.retain(|raw| !raw.name.ends_with(SCALE_SUFFIX)))
            .unwrap_err()
            .contains("lacks a scale")
    );
    assert!(
        forged(|raws| raws[0].bytes.to_mut().fill(0xff))
            .unwrap_err()
            .contains("not finite")
    );
    assert!(
        forged(|raws| (raws[0].shape, raws[0].bytes) = (vec![1 << 40, 0], vec![].into()))
            .unwrap_err()
            .contains("is empty")
    );
}

#[test]
fn a_translation_comes_with_its_tokens_and_leaves_nothing_out() {
    let translator = Translator::load(&int8_file().to_bytes().unwrap()).unwrap();
    let long = "Ein Hund & 7 ".repeat(60) + &"ü".repeat(300) + " 😀";
    let lines = ["", "Ein Hund. Ein Huhn!", " \t", &long];
    let options = Options {
        attention: true,
        beam: 2,
        ..Options::default()
    };
    let translations = pollster::block_on(translator.translate(&lines, &options)).unwrap();

    assert_eq!(
        Vec::from_iter(
            translations
                .iter()
                .map(|translation| translation.sentences.len().min(3))
        ),
        [0, 2, 1, 2]
    );
    assert_eq!([&translations[0].text, &translations[2].text], ["", " \t"]);
    for kept in ["&", "7", &"ü".repeat(300), "😀"] {
        assert!(translations[3].text.matches(kept).count() >= long.matches(kept).count());
    }
    for (line, translation) in lines.iter().zip(&translations) {
        let read = String::from_iter(
            translation
                .sentences
                .iter()
                .flat_map(|sentence| &sentence.source)
                .cloned(),
        );
        // What follows the last word is kept from the model.
        assert!(line.trim().starts_with(read.trim()), "{read}");
        assert_eq!(read.matches("Hund").count(), line.matches("Hund").count());
        assert_eq!(
            pollster::block_on(translator.translate(&[line], &options)).unwrap(),
            std::slice::from_ref(translation)
        );
        for sentence in &translation.sentences {
            for token in &sentence.target {
                assert!(token.probability > 0.0 && token.probability <= 1.0);
                assert_eq!(token.attention.len(), sentence.source.len());
            }
        }
    }
}

#[test]
fn impossible_options_are_named() {
    let translator = Translator::load(&int8_file().to_bytes().unwrap()).unwrap();
    for (options, named) in [
        (
            Options {
                beam: 0,
                ..Options::default()
            },
            "from 1 to 64",
        ),
        (
            Options {
                length_penalty: f32::NAN,
                ..Options::default()
            },
            "from 0 to 4",
        ),
        (
            Options {
                from: Some("en".into()),
                ..Options::default()
            },
            "translates de→en, not from en",
        ),
    ] {
        let error = pollster::block_on(translator.translate(&["ja"], &options))
            .unwrap_err()
            .to_string();
        assert!(error.contains(named), "{error}");
    }
}
