//! One sentence on why a BLEU score is what it is.

use super::{Bleu, BleuCounts};
use crate::Metric;

impl Bleu {
    /// Says in one English sentence what decides the score of `counts`. The wording may change.
    pub fn summary(&self, counts: &BleuCounts) -> String {
        let bleu = self.score(counts);
        if let Err(reason) = self.check_defined(counts) {
            return format!("{reason}.");
        }
        let Some(words) = counts
            .orders()
            .first()
            .filter(|_| bleu.hypothesis_length > 0)
        else {
            return "The score is 0 because the translation is empty.".to_owned();
        };
        if words.matches == 0 {
            return "The score is 0 because no token of the translation is in a reference."
                .to_owned();
        }
        let used = || {
            (1..)
                .zip(counts.orders())
                .zip(&bleu.weights)
                .filter(|(_, w)| **w > 0.0)
        };
        if let Some(((n, order), _)) = used().find(|((_, order), _)| order.matches == 0) {
            let cause = match order.total {
                0 => format!("the translation is too short to have a {n}-gram"),
                _ => format!("no {n}-gram of the translation is in a reference"),
            };
            // NLTK's stand-in for a precision of 0 is 2e-308.
            return if bleu.precisions.iter().any(|&precision| precision < 1e-300) {
                format!("The score is 0 because {cause}, and one factor of 0 makes the product 0.")
            } else {
                format!("The score rests on smoothing, because {cause}.")
            };
        }
        let percent = |matches: u64, total: u64| 100.0 * matches as f64 / total as f64;
        let matching = match used().last() {
            _ if used().all(|((_, order), _)| order.matches == order.total) => {
                "Every n-gram of the translation is in a reference".to_owned()
            }
            Some(((n @ 2.., longest), _)) => format!(
                "The references have {:.1}% of the translation's tokens and {:.1}% of its {n}-grams",
                percent(words.matches, words.total),
                percent(longest.matches, longest.total),
            ),
            _ => format!(
                "The references have {:.1}% of the translation's tokens",
                percent(words.matches, words.total),
            ),
        };
        if bleu.brevity_penalty < 1.0 {
            let shorter = 100.0 * (1.0 - bleu.length_ratio());
            let cost = 100.0 * (1.0 - bleu.brevity_penalty);
            format!("{matching}, and being {shorter:.1}% too short costs {cost:.1}% of the score.")
        } else {
            format!("{matching}, and it is long enough to escape the brevity penalty.")
        }
    }
}
