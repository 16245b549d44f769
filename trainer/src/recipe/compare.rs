//! How two recipes differ, which decides whether one may continue the other's run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use serde::Serialize;
use toml::{Table, Value};

use super::Recipe;

/// The settings that do not bear on what is learnt, and may change whenever a run is resumed.
const FREE_KEYS: [&str; 3] = ["training.device", "training.threads", "data.test"];
/// The settings that say when a run ends, and may change to extend a finished one.
const ENDING_KEYS: [&str; 4] = [
    "training.max_time",
    "training.epochs",
    "training.steps",
    "training.patience",
];

/// A setting that a run had, and that has another value now.
pub struct ChangedSetting {
    /// The key with its section, as in `training.steps`.
    key: String,
    before: Option<Value>,
    now: Option<Value>,
}

impl ChangedSetting {
    pub fn is_of_ending(&self) -> bool {
        ENDING_KEYS.contains(&self.key.as_str())
    }

    /// The changes, as part of a sentence.
    pub fn list<'a>(changes: impl IntoIterator<Item = &'a Self>) -> String {
        Vec::from_iter(changes.into_iter().map(Self::to_string)).join("; ")
    }
}

impl Display for ChangedSetting {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let [before, now] = [&self.before, &self.now].map(|value| shown(value.as_ref()));
        write!(f, "{} was {before} and is now {now}", self.key)
    }
}

impl Recipe {
    pub fn changes_since(&self, before: &Self) -> Result<Vec<ChangedSetting>> {
        changes(before, self)
    }

    /// Each key whose value is not the same in all `recipes`, with the value in each.
    pub fn differences(recipes: &[Self]) -> Result<Vec<(String, Vec<String>)>> {
        let mut keys = BTreeSet::new();
        let mut settings = Vec::new();
        for recipe in recipes {
            keys.extend(changes(&recipes[0], recipe)?.into_iter().map(|it| it.key));
            settings.push(by_key(Table::try_from(recipe)?));
        }
        let values = |key: &String| Vec::from_iter(settings.iter().map(|it| shown(it.get(key))));
        Ok(keys.iter().map(|key| (key.clone(), values(key))).collect())
    }

    /// The changes since the settings on a model's card, as far as a card states them.
    pub fn changes_since_card(&self, card: &serde_json::Value) -> Result<Vec<ChangedSetting>> {
        // Resolving fills in the keys that are newer than the card.
        let mut before = Self::resolve(&[serde_json::from_value(card.clone())?])?;
        before.init.clone_from(&self.init);
        changes(before.for_card()?, self.for_card()?)
    }
}

fn changes(before: impl Serialize, now: impl Serialize) -> Result<Vec<ChangedSetting>> {
    let before = by_key(Table::try_from(before)?);
    let now = by_key(Table::try_from(now)?);
    let keys: BTreeSet<&String> = before.keys().chain(now.keys()).collect();
    let changed = keys.into_iter().filter(|&key| {
        let both = before.get(key).zip(now.get(key));
        !FREE_KEYS.contains(&key.as_str()) && !both.is_some_and(|(a, b)| is_same(a, b))
    });
    let change = |key: &String| ChangedSetting {
        key: key.clone(),
        before: before.get(key).cloned(),
        now: now.get(key).cloned(),
    };
    Ok(changed.map(change).collect())
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("unset".into(), Value::to_string)
}

fn by_key(recipe: Table) -> BTreeMap<String, Value> {
    let mut settings = BTreeMap::new();
    for (name, value) in recipe {
        match value {
            Value::Table(section) => {
                let entries = section.into_iter();
                settings.extend(entries.map(|(key, value)| (format!("{name}.{key}"), value)));
            }
            value => drop(settings.insert(name, value)),
        }
    }
    settings
}

/// Numbers are compared as the `f32` that training uses. A card's JSON may alter an `f64`'s last bit.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => *a as f32 == *b as f32,
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        _ => a == b,
    }
}

#[test]
fn changes_are_named_and_the_hardware_is_free() {
    let resolve = |text: &str| Recipe::resolve(&[text.parse().unwrap()]).unwrap();
    let before = resolve("training = { steps = 9, learning_rate = 0.00031622776601683794 }");
    let card = before.for_card().unwrap().to_string().parse().unwrap();
    assert!(before.changes_since_card(&card).unwrap().is_empty());

    let mut now = resolve("training = { epochs = 2, threads = 3 }\nmodel.width = 64");
    now.training.config.learning_rate = before.training.config.learning_rate;
    for changes in [now.changes_since(&before), now.changes_since_card(&card)] {
        assert_eq!(
            ChangedSetting::list(&changes.unwrap()),
            "model.width was 128 and is now 64; training.epochs was unset and is now 2; training.steps was 9 and is now unset"
        );
    }
}
