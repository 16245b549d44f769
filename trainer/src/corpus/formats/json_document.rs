//! Where the records are in a JSON document: in an array, under their ids, or in a list for each language.

use std::collections::HashMap;

use super::ReadOptions;
use super::json_tree::JsonTree;
use crate::corpus::columns::naming;
use crate::terminal::excerpt;

/// A lone object with more keys than this is a dictionary, even if it has `es` and `it` among them.
const RECORD_FIELDS: usize = 12;

/// The records of a document. `chose` is told the key of the list that is read, if there are others.
pub fn records(
    document: JsonTree,
    options: &ReadOptions,
    chose: &mut dyn FnMut(&str),
) -> Vec<JsonTree> {
    let mut fields = match document {
        JsonTree::Object(fields) => fields,
        JsonTree::Array(records) => return records,
        JsonTree::Leaf(_) => return Vec::new(),
    };
    let containers = fields.iter().filter(|(_, value)| !value.is_leaf());
    let wanted = options.languages.tags();
    if naming(containers.map(|(key, _)| key.as_str()), &wanted).is_some() {
        return transpose(&fields);
    }
    let lists = Vec::from_iter(fields.iter().map(|(_, value)| longest_list(value)));
    let longest = (0..lists.len()).max_by_key(|&at| lists[at]);
    if let Some(at) = longest.filter(|&at| lists[at] > 0) {
        let (key, value) = fields.swap_remove(at);
        if lists.iter().filter(|&&length| length > 0).count() > 1 {
            chose(&excerpt(&key));
        }
        return records(value, options, chose);
    }
    if fields.len() > 1
        && fields
            .iter()
            .all(|(_, value)| matches!(value, JsonTree::Array(_)))
    {
        return transpose(&fields);
    }
    // The records may stand under their ids.
    if fields.iter().all(|(_, value)| !value.is_leaf()) {
        return match fields.len() {
            1 => records(fields.remove(0).1, options, chose),
            _ => fields.into_iter().map(|(_, record)| record).collect(),
        };
    }
    if !is_dictionary(&fields, options) {
        return vec![JsonTree::Object(fields)];
    }
    let entry = |(key, value)| JsonTree::Array(vec![JsonTree::Leaf(key), value]);
    fields.into_iter().map(entry).collect()
}

/// Whether the keys of an object are sources, as in `{"Hund": "dog"}`, and not the fields of one record.
fn is_dictionary(fields: &[(String, JsonTree)], options: &ReadOptions) -> bool {
    let keys = fields.iter().map(|(key, _)| key.as_str());
    let may_be_record = fields.len() == 2
        || options.columns.is_some()
        || naming(keys, &options.languages.tags()).is_some();
    fields.iter().all(|(_, value)| value.is_leaf())
        && (fields.len() > RECORD_FIELDS || !may_be_record)
}

/// The length of the longest array of records in `tree`.
fn longest_list(tree: &JsonTree) -> usize {
    match tree {
        JsonTree::Array(items) if !items.iter().any(JsonTree::is_leaf) => items.len(),
        JsonTree::Object(fields) => fields
            .iter()
            .map(|(_, value)| longest_list(value))
            .max()
            .unwrap_or(0),
        _ => 0,
    }
}

/// The records of a document that has a key for each column, as in `{"de": […], "en": […]}`. Values
/// with the same path below those keys belong together.
fn transpose(columns: &[(String, JsonTree)]) -> Vec<JsonTree> {
    let mut places = HashMap::new();
    let mut records: Vec<Vec<(String, JsonTree)>> = Vec::new();
    for (key, column) in columns.iter().filter(|(_, column)| !column.is_leaf()) {
        column.for_each_leaf(&mut |path, text| {
            let at = *places.entry(path.to_owned()).or_insert(records.len());
            if at == records.len() {
                records.push(Vec::new());
            }
            records[at].push((key.clone(), JsonTree::Leaf(text.into())));
        });
    }
    records.into_iter().map(JsonTree::Object).collect()
}
