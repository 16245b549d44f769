//! JSON with its keys in the order of the file, which `serde_json::Value` does not keep.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

pub enum JsonTree {
    /// A string, or the text of a number or a boolean. `null` is empty.
    Leaf(String),
    Array(Vec<JsonTree>),
    Object(Vec<(String, JsonTree)>),
}

impl JsonTree {
    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Leaf(_))
    }

    /// Hands over each leaf with its path, such as `translation.de` or `messages.1.content`.
    pub fn for_each_leaf<'a>(&'a self, visit: &mut impl FnMut(&str, &'a str)) {
        self.walk(&mut String::new(), visit);
    }

    fn walk<'a>(&'a self, path: &mut String, visit: &mut impl FnMut(&str, &'a str)) {
        if let Self::Leaf(text) = self {
            return visit(path, text);
        }
        let mut descend = |key: &str, child: &'a Self| {
            let length = path.len();
            if length > 0 {
                path.push('.');
            }
            path.push_str(key);
            child.walk(path, visit);
            path.truncate(length);
        };
        match self {
            Self::Leaf(_) => {}
            Self::Array(items) => (0..)
                .zip(items)
                .for_each(|(at, item): (usize, _)| descend(&at.to_string(), item)),
            Self::Object(fields) => fields.iter().for_each(|(key, value)| descend(key, value)),
        }
    }
}

impl<'de> Deserialize<'de> for JsonTree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = JsonTree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<JsonTree, E> {
        Ok(JsonTree::Leaf(String::new()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<JsonTree, E> {
        Ok(JsonTree::Leaf(u8::from(value).to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<JsonTree, E> {
        Ok(JsonTree::Leaf(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<JsonTree, E> {
        Ok(JsonTree::Leaf(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<JsonTree, E> {
        Ok(JsonTree::Leaf(value.to_string()))
    }

    fn visit_str<E>(self, value: &str) -> Result<JsonTree, E> {
        Ok(JsonTree::Leaf(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<JsonTree, A::Error> {
        let items = std::iter::from_fn(|| access.next_element().transpose());
        items.collect::<Result<_, _>>().map(JsonTree::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<JsonTree, A::Error> {
        let fields = std::iter::from_fn(|| access.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(JsonTree::Object)
    }
}
