//! Golden ids: what each version of the preprocessing makes of a training pair never changes, as
//! a model's weights, and a stopped run's claim to be resumed, depend on it.

use serde::Deserialize;
use shared::model_file::ModelFile;
use text::Version;

use super::fixture;

#[derive(Deserialize)]
struct Golden {
    model: String,
    version: Version,
    pair: [String; 2],
    ids: [Vec<u32>; 2],
}

#[test]
fn each_version_gives_the_ids_that_it_always_gave() {
    let lines = std::fs::read_to_string(fixture("released/preprocessing.jsonl")).unwrap();
    let mut versions = Vec::new();
    for line in lines.lines() {
        let golden: Golden = serde_json::from_str(line).unwrap();
        let bytes = std::fs::read(fixture("released").join(&golden.model)).unwrap();
        let mut header = ModelFile::from_bytes(&bytes).unwrap().header;
        header.preprocessing.version = golden.version;
        let [source, target] = &golden.pair;
        let preprocessor = header.preprocessor().unwrap();
        let found = preprocessor.encode_pair(source, target, &header.directions[0]);
        assert_eq!([found.source, found.target], golden.ids, "{line}");
        versions.push(golden.version);
    }
    assert!(versions.contains(&Version::V1) && versions.contains(&Version::NEWEST));
}

#[test]
fn a_header_keeps_what_it_states_and_an_unknown_version_is_refused() {
    let bytes = std::fs::read(fixture("released/2-t5-int8.safetensors")).unwrap();
    let mut file = ModelFile::from_bytes(&bytes).unwrap();
    assert_eq!(file.header.preprocessing.version, Version::V1);
    assert!(!file.header.preprocessing.truecase && !file.header.decoding.avoid_loops);

    file.header.decoding.avoid_loops = true;
    let again = ModelFile::from_bytes(&file.to_bytes().unwrap()).unwrap();
    assert_eq!(again.header, file.header);

    let mut json = serde_json::json!(file.header);
    json["preprocessing"]["version"] = 99.into();
    let error = serde_json::from_value::<shared::model_file::Header>(json).unwrap_err();
    assert!(error.to_string().contains("update Bleuprint"), "{error}");
}
