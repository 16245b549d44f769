//! A hash of a run's data, so that resuming can refuse a corpus that has changed.

use sha2::{Digest, Sha256};

use super::{Dataset, TextPair};

/// Hashes pairs as they were read. It does not depend on how they are filtered or tokenised, so a
/// run still resumes once those rules have improved.
#[derive(Default)]
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn add(&mut self, pair: [&str; 2]) {
        for side in pair {
            self.0.update((side.len() as u64).to_le_bytes());
            self.0.update(side);
        }
    }

    pub fn finish(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}

/// The hash that a checkpoint in version 1 of the run folder holds instead: of every example's
/// token ids, and of the validation pairs.
pub(super) fn of_token_ids(dataset: &Dataset, validation: &[TextPair]) -> String {
    let mut hash = Sha256::new();
    let mut bytes = Vec::new();
    for index in 0..dataset.example_count() as u32 {
        bytes.clear();
        let ids = dataset.ids(index).into_iter().flatten();
        bytes.extend(ids.flat_map(|id| id.to_le_bytes()));
        hash.update(&bytes);
    }
    for side in validation.iter().flatten() {
        hash.update(format!("{side}\n"));
    }
    format!("{:x}", hash.finalize())
}

#[test]
fn moving_text_between_sides_changes_it() {
    let of = |pair| {
        let mut fingerprint = Fingerprint::default();
        fingerprint.add(pair);
        fingerprint.finish()
    };
    assert_eq!(of(["ab", "c"]), of(["ab", "c"]));
    assert_ne!(of(["ab", "c"]), of(["a", "bc"]));
}
