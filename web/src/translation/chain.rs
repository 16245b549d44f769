//! Finding the models for a pair of languages: one that translates it, or two that meet in English.

use shared::model_index::ListedModel;

use super::LanguagePair;

/// The codes that models have for the language to go through.
const ENGLISH: [&str; 2] = ["en", "eng"];

/// One model, or two of which the second translates what the first writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    pub first: ListedModel,
    pub second: Option<ListedModel>,
}

impl From<ListedModel> for Chain {
    fn from(first: ListedModel) -> Self {
        Self {
            first,
            second: None,
        }
    }
}

impl Chain {
    /// The first of `models` that has the direction, or else the first two that have it together.
    pub fn find(models: &[ListedModel], wanted: &LanguagePair) -> Option<Self> {
        let with = |fits: &dyn Fn(&LanguagePair) -> bool| {
            let mut models = models.iter();
            models
                .find(|it| directions_of(it).iter().any(fits))
                .cloned()
        };
        with(&|it| it == wanted).map(Self::from).or_else(|| {
            Some(Self {
                first: with(&|it| it.from == wanted.from && is_english(&it.to))?,
                second: Some(with(&|it| is_english(&it.from) && it.to == wanted.to)?),
            })
            .filter(|_| wanted.from != wanted.to)
        })
    }

    /// Every direction that [`Self::find`] finds, each once.
    pub fn reach(models: &[ListedModel]) -> Vec<LanguagePair> {
        let direct = Vec::from_iter(models.iter().flat_map(directions_of));
        let mut all = through_english(&direct, &direct);
        all.extend(direct);
        all.sort();
        all.dedup();
        all
    }

    pub fn models(&self) -> impl Iterator<Item = &ListedModel> {
        [&self.first].into_iter().chain(&self.second)
    }

    /// The directions that the entries tell of, first the one to start in. An entry from an earlier
    /// release tells only that one.
    pub fn directions(&self) -> Vec<LanguagePair> {
        let first = directions_of(&self.first);
        match &self.second {
            Some(second) => through_english(&first, &directions_of(second)),
            None => first,
        }
    }
}

fn is_english(code: &str) -> bool {
    ENGLISH.contains(&code)
}

fn directions_of(model: &ListedModel) -> Vec<LanguagePair> {
    let others = model.other_directions.iter().cloned();
    let others = others.map(|[from, to]| LanguagePair { from, to });
    [LanguagePair::of(model)]
        .into_iter()
        .chain(others)
        .collect()
}

fn through_english(first: &[LanguagePair], second: &[LanguagePair]) -> Vec<LanguagePair> {
    let mut joined = Vec::new();
    for LanguagePair { from, .. } in first.iter().filter(|it| is_english(&it.to)) {
        let onward = second
            .iter()
            .filter(|it| is_english(&it.from) && it.to != *from);
        joined.extend(onward.map(|next| LanguagePair {
            from: from.clone(),
            to: next.to.clone(),
        }));
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    fn direction(pair: &str) -> LanguagePair {
        let (from, to) = pair.split_once('-').unwrap();
        LanguagePair {
            from: from.into(),
            to: to.into(),
        }
    }

    fn models() -> Vec<ListedModel> {
        let model = |pairs: &str| {
            let mut directions = pairs.split(' ').map(direction);
            let LanguagePair { from, to } = directions.next().unwrap();
            ListedModel {
                name: pairs.into(),
                from,
                to,
                other_directions: directions.map(|it| [it.from, it.to]).collect(),
                ..ListedModel::default()
            }
        };
        ["de-en en-de", "en-de en-fr en-ro", "ja-eng", "de-ro"]
            .map(model)
            .into()
    }

    #[test]
    fn one_model_is_preferred_to_two_and_an_earlier_to_a_later() {
        let find = |pair| {
            let chain = Chain::find(&models(), &direction(pair))?;
            Some(Vec::from_iter(chain.models().map(|it| &*it.name)).join(", "))
        };
        assert_eq!(find("en-de").unwrap(), "de-en en-de");
        assert_eq!(find("de-ro").unwrap(), "de-ro");
        assert_eq!(find("de-fr").unwrap(), "de-en en-de, en-de en-fr en-ro");
        assert_eq!(find("ja-de").unwrap(), "ja-eng, de-en en-de");
        assert_eq!([find("fr-de"), find("de-de")], [None, None]);
    }

    #[test]
    fn exactly_the_directions_within_reach_are_found() {
        let reach = Chain::reach(&models());
        let codes = ["de", "en", "eng", "fr", "ja", "ro"];
        for pair in codes
            .iter()
            .flat_map(|from| codes.map(|to| format!("{from}-{to}")))
        {
            let wanted = direction(&pair);
            let found = Chain::find(&models(), &wanted);
            assert_eq!(found.is_some(), reach.contains(&wanted), "{pair}");
            assert!(found.is_none_or(|it| it.directions().contains(&wanted)));
        }
        assert_eq!(reach.len(), 10);
    }
}
