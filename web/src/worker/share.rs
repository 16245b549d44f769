//! Sharing a long file among workers. Each reads the whole file and translates some of its batches.
//! One of them then goes through it again, with all those translations at hand.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shared::translator::Warning;
use text::Inline;

use super::Result;
use crate::protocol::{Share, TranslatedShare, Workload};

const MAX_WORKERS: usize = 4;
/// This much text takes several times as long to translate as its model does to load.
const MIN_BYTES_FOR_A_WORKER: usize = 8 << 10;
/// Each worker has its own copy of the model, and a phone has little memory.
const MAX_BYTES_OF_MODELS: usize = 160 << 20;

pub fn workers_for(work: Workload) -> usize {
    let worth_starting = work.file_bytes / MIN_BYTES_FOR_A_WORKER;
    let fitting = MAX_BYTES_OF_MODELS / work.model_bytes.max(1);
    let most = work.cores.min(worth_starting).min(fitting);
    most.clamp(1, MAX_WORKERS)
}

/// The translation of each of a batch's lines or paragraphs, with its warnings.
pub type TranslatedBatch = Vec<(Vec<Inline>, Vec<Warning>)>;

#[derive(Serialize, Deserialize)]
struct DoneBatch {
    number: usize,
    sources: Vec<Vec<Inline>>,
    translations: TranslatedBatch,
}

/// Which of a file's batches a worker translates, and which it has been given.
#[derive(Default)]
pub struct Batches {
    /// `None` for the worker that writes the file.
    share: Option<Share>,
    done: HashMap<usize, DoneBatch>,
    seen: usize,
}

impl Batches {
    pub fn of_share(share: Share) -> Self {
        Self {
            share: Some(share),
            ..Self::default()
        }
    }

    pub fn given(shares: Vec<TranslatedShare>) -> Result<Self> {
        let mut batches = Self::default();
        for TranslatedShare(share) in shares {
            let done: Vec<DoneBatch> = serde_wasm_bindgen::from_value(share)?;
            (batches.done).extend(done.into_iter().map(|batch| (batch.number, batch)));
        }
        Ok(batches)
    }

    pub fn are_all_wanted(&self) -> bool {
        self.share.is_none()
    }

    /// The translation of the file's next batch, or nothing if that is another worker's.
    pub async fn next(
        &mut self,
        sources: Vec<Vec<Inline>>,
        translate: impl AsyncFnOnce() -> Result<TranslatedBatch>,
    ) -> Result<TranslatedBatch> {
        let number = self.seen;
        self.seen += 1;
        match (self.share, self.done.remove(&number)) {
            (None, Some(batch)) if batch.sources == sources => Ok(batch.translations),
            (None, _) => translate().await,
            (Some(share), _) if number % share.of != share.number => Ok(Vec::new()),
            (Some(_), _) => {
                let translations = translate().await?;
                let batch = DoneBatch {
                    number,
                    sources,
                    translations: translations.clone(),
                };
                self.done.insert(number, batch);
                Ok(translations)
            }
        }
    }

    pub fn into_share(self) -> Result<TranslatedShare> {
        let done = Vec::from_iter(self.done.into_values());
        Ok(TranslatedShare(serde_wasm_bindgen::to_value(&done)?))
    }
}
