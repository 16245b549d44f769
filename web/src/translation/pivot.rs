//! A translation that went through English, shown as one from the text that the user wrote.

use super::{Sentence, locate};

impl Sentence {
    /// This translation of `halfway`, with the attention that it pays to that one's source, and the
    /// lower probability of the two. Without `halfway`, its attention is left out.
    pub fn through(mut self, halfway: Option<&Self>) -> Self {
        let none = Self {
            probability: self.probability,
            ..Self::default()
        };
        let halfway = halfway.unwrap_or(&none);
        let mut ends = Vec::new();
        for word in &halfway.words {
            ends.push(ends.last().unwrap_or(&0) + word.before.len() + word.text.len());
        }
        // For each word that the second model read, the word of the first's that it starts in.
        let spans = locate(&halfway.text(), &self.source).into_iter();
        let written = Vec::from_iter(spans.map(|span| {
            let start = span?.start;
            halfway.words.get(ends.partition_point(|&end| end <= start))
        }));
        for word in &mut self.words {
            let mut attention = vec![0.0; halfway.source.len()];
            for (share, written) in word.attention.iter().zip(&written) {
                let earlier = written.iter().flat_map(|it| &it.attention);
                for (sum, earlier) in attention.iter_mut().zip(earlier) {
                    *sum += share * earlier;
                }
            }
            word.attention = attention;
        }
        Self {
            source: halfway.source.clone(),
            probability: self.probability.min(halfway.probability),
            ..self
        }
    }
}

#[test]
fn attention_goes_through_the_words_in_between() {
    let sentence = |source: [&str; 2], target: [(&str, [f32; 2]); 2], probability| {
        let tokens = target.each_ref().map(|(text, attention)| super::Token {
            id: 4,
            text,
            probability,
            attention,
        });
        let text = String::from_iter(target.map(|(text, _)| text));
        Sentence::new(text.trim(), &source.map(String::from), &tokens, |_| false)
    };
    let halfway = sentence(
        [" rote", " Tür"],
        [(" red", [1.0, 0.0]), (" door", [0.5, 0.5])],
        0.25,
    );
    let last = sentence(
        [" red", " door"],
        [(" porte", [0.0, 1.0]), (" rouge", [0.5, 0.5])],
        1.0,
    );

    let whole = last.clone().through(Some(&halfway));
    assert_eq!(whole.text(), "porte rouge");
    assert_eq!(whole.source, ["rote", "Tür"]);
    assert_eq!(whole.words[0].attention, [0.5, 0.5]);
    assert_eq!(whole.words[1].attention, [0.75, 0.25]);
    assert_eq!(whole.probability, halfway.probability);

    let alone = last.through(None);
    assert!(alone.source.is_empty() && alone.words[0].attention.is_empty());
}
