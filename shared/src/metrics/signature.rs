//! The line of settings that makes a score reproducible.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How many references the segments counted so far have had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum ReferenceCount {
    #[default]
    NoSegments,
    Each(usize),
    Varying,
}

impl ReferenceCount {
    pub fn merge(&mut self, other: Self) {
        if *self == Self::NoSegments {
            *self = other;
        } else if other != Self::NoSegments && other != *self {
            *self = Self::Varying;
        }
    }
}

/// A metric's settings in sacreBLEU's notation. It displays as
/// `nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:bleuprint-0.1.0`.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// Starts with `nrefs` and ends with `version`.
    fields: Vec<(&'static str, String)>,
}

impl Signature {
    pub(super) fn new(references: ReferenceCount, settings: &[(&'static str, &str)]) -> Self {
        let references = match references {
            ReferenceCount::NoSegments => "0".to_owned(),
            ReferenceCount::Each(count) => count.to_string(),
            ReferenceCount::Varying => "var".to_owned(),
        };
        let version = concat!("bleuprint-", env!("CARGO_PKG_VERSION"));
        let mut fields = vec![("nrefs", references)];
        fields.extend(settings.iter().map(|&(key, value)| (key, value.to_owned())));
        fields.push(("version", version.to_owned()));
        Self { fields }
    }

    /// Each key and its value, in order.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|(key, value)| (*key, &**value))
    }

    /// The signature with abbreviated keys: `#:1|c:mixed|e:no|...`.
    pub fn short(&self) -> String {
        self.join(|key| match key {
            "nrefs" => "#",
            "seed" => "rs",
            "case" => "c",
            "eff" => "e",
            "smooth" | "space" => "s",
            "tok" if self.fields().any(|field| field == ("tok", "tercom")) => "t",
            "norm" => "nr",
            "punct" => "pn",
            "asian" => "as",
            "version" => "v",
            key => key,
        })
    }

    fn join(&self, rename: impl Fn(&'static str) -> &'static str) -> String {
        let field = |(key, value): &(&'static str, String)| format!("{}:{value}", rename(key));
        self.fields.iter().map(field).collect::<Vec<_>>().join("|")
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.join(|key| key))
    }
}

pub(super) fn yes_no(flag: bool) -> &'static str {
    if flag { "yes" } else { "no" }
}

pub(super) fn case(lowercase: bool) -> &'static str {
    if lowercase { "lc" } else { "mixed" }
}
