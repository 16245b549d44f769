//! The line of settings that makes a score reproducible.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Resampling;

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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// Starts with `nrefs` and ends with `version`.
    fields: Vec<(Cow<'static, str>, String)>,
}

impl Signature {
    pub(super) fn new(references: ReferenceCount, settings: &[(&'static str, &str)]) -> Self {
        let references = match references {
            ReferenceCount::NoSegments => "0".to_owned(),
            ReferenceCount::Each(count) => count.to_string(),
            ReferenceCount::Varying => "var".to_owned(),
        };
        let version = concat!("bleuprint-", env!("CARGO_PKG_VERSION"));
        let mut fields = vec![("nrefs".into(), references)];
        fields.extend(
            settings
                .iter()
                .map(|&(key, value)| (key.into(), value.to_owned())),
        );
        fields.push(("version".into(), version.to_owned()));
        Self { fields }
    }

    /// Records that a [`Bootstrap`](super::Bootstrap) was drawn.
    #[must_use]
    pub fn with_bootstrap(self, resampling: Resampling) -> Self {
        self.with_test("bs", resampling)
    }

    /// Records a test by [`approximate_randomization`](super::approximate_randomization).
    #[must_use]
    pub fn with_randomization(self, resampling: Resampling) -> Self {
        self.with_test("ar", resampling)
    }

    /// Records that the seed was drawn at random, as `SACREBLEU_SEED=none` asks.
    #[doc(hidden)]
    #[must_use]
    pub fn with_random_seed(mut self) -> Self {
        for (_, value) in self.fields.iter_mut().filter(|(key, _)| *key == "seed") {
            "none".clone_into(value);
        }
        self
    }

    fn with_test(mut self, test: &'static str, resampling: Resampling) -> Self {
        self.fields
            .retain(|(key, _)| !matches!(&**key, "bs" | "ar" | "seed"));
        self.fields
            .insert(1, (test.into(), resampling.samples.to_string()));
        self.fields
            .insert(2, ("seed".into(), resampling.seed.to_string()));
        self
    }

    /// Each key and its value, in order.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|(key, value)| (&**key, &**value))
    }

    /// The signature with abbreviated keys: `#:1|c:mixed|e:no|...`.
    pub fn short(&self) -> String {
        self.join(|key| self.short_key(key))
    }

    #[doc(hidden)]
    pub fn short_key<'a>(&self, key: &'a str) -> &'a str {
        match key {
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
        }
    }

    fn join(&self, rename: impl Fn(&str) -> &str) -> String {
        let field = |(key, value)| format!("{}:{value}", rename(key));
        self.fields().map(field).collect::<Vec<_>>().join("|")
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
