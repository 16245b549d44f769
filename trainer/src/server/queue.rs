//! The threads that translate, and the text that waits for them.
//!
//! Short requests and long ones have a lane each, with its own threads, so that a sentence never
//! waits for a document. Short requests that wait together are translated as one batch. A long one
//! is cut into slices, which take turns with those of other long ones.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use shared::translator::{Error, Translation};
use text::{Inline, MarkedText};
use tokio::sync::{Semaphore, oneshot};

use super::call::Refusal;
use super::routes::Route;

/// The most bytes of text in a short request.
const SHORT_BYTES: usize = 2 << 10;
/// The bytes after which no more text is added to a slice or a batch.
const BATCH_BYTES: usize = 8 << 10;
/// The most requests that may be in each lane.
const MAX_SHORT_REQUESTS: usize = 256;
const MAX_LONG_REQUESTS: usize = 32;
/// How long a thread waits for the callers that it has just answered, who often ask again at once.
const LINGER: Duration = Duration::from_millis(5);

/// How lines are to be translated. Only requests that agree in this share a batch.
#[derive(Clone)]
pub struct BatchSettings {
    pub route: Arc<Route>,
    pub n_best: usize,
    pub with_attention: bool,
}

impl BatchSettings {
    pub fn new(route: &Arc<Route>) -> Self {
        Self {
            route: Arc::clone(route),
            n_best: 1,
            with_attention: false,
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.route, &other.route)
            && (self.n_best, self.with_attention) == (other.n_best, other.with_attention)
    }
}

/// What is translated: a line of text, or a document's paragraph.
pub trait Unit: Sized + Send + 'static {
    type Translated: Send + 'static;

    fn bytes(&self) -> usize;

    fn translate(units: &[Self], order: &BatchSettings) -> Result<Vec<Self::Translated>, Error>;
}

impl Unit for String {
    type Translated = Translation;

    fn bytes(&self) -> usize {
        self.len() + 1
    }

    fn translate(lines: &[Self], order: &BatchSettings) -> Result<Vec<Translation>, Error> {
        let mut options = order.route.options.clone();
        options.n_best = order.n_best;
        options.beam = options.beam.max(order.n_best);
        options.attention = order.with_attention;
        let lines = Vec::from_iter(lines.iter().map(String::as_str));
        pollster::block_on(order.route.translator.translate(&lines, &options))
    }
}

impl Unit for Vec<Inline> {
    type Translated = Self;

    fn bytes(&self) -> usize {
        MarkedText::from_inlines(self).text.len() + 1
    }

    fn translate(paragraphs: &[Self], order: &BatchSettings) -> Result<Vec<Self>, Error> {
        let Route {
            translator,
            options,
            ..
        } = &*order.route;
        let paragraphs = Vec::from_iter(paragraphs.iter().map(Vec::as_slice));
        let translated = pollster::block_on(translator.translate_paragraphs(&paragraphs, options))?;
        Ok(translated.into_iter().map(|it| it.inlines).collect())
    }
}

pub struct RequestQueue {
    pub lines: Lanes<String>,
    pub paragraphs: Lanes<Vec<Inline>>,
}

impl RequestQueue {
    pub fn start(threads: usize) -> std::io::Result<Self> {
        Ok(Self {
            lines: Lanes::start(threads)?,
            paragraphs: Lanes::start(threads)?,
        })
    }
}

pub struct Lanes<U: Unit> {
    short: Arc<Lane<U>>,
    long: Arc<Lane<U>>,
}

impl<U: Unit> Lanes<U> {
    fn start(threads: usize) -> std::io::Result<Self> {
        Ok(Self {
            short: Lane::start(threads, MAX_SHORT_REQUESTS)?,
            long: Lane::start(threads, MAX_LONG_REQUESTS)?,
        })
    }

    /// A translation for each unit. If the future is dropped, what has not been begun is not.
    pub async fn translate(
        &self,
        units: Vec<U>,
        order: &BatchSettings,
    ) -> Result<Vec<U::Translated>, Refusal> {
        let is_short = units.iter().map(U::bytes).sum::<usize>() <= SHORT_BYTES;
        let lane = if is_short { &self.short } else { &self.long };
        let _place = lane.places.try_acquire().map_err(|_| Refusal::busy())?;

        // Sentences of a length finish together, so each slice gets such.
        let mut units = Vec::from_iter(units.into_iter().enumerate());
        units.sort_by_cached_key(|(_, unit)| unit.bytes());
        let (indices, mut units): (Vec<_>, VecDeque<_>) = units.into_iter().unzip();
        let mut running = VecDeque::new();
        let mut translations = Vec::new();
        loop {
            while running.len() < lane.threads && !units.is_empty() {
                running.push_back(lane.add_slice(&mut units, order));
            }
            let Some(next) = running.pop_front() else {
                break;
            };
            let answer = next
                .await
                .map_err(|_| Refusal::failed("the translator has failed"))?;
            translations.extend(answer.map_err(Refusal::failed)?);
        }
        let mut translations = Vec::from_iter(indices.into_iter().zip(translations));
        translations.sort_by_key(|&(index, _)| index);
        Ok(translations.into_iter().map(|(_, it)| it).collect())
    }
}

type ReplySender<U> = Result<Vec<<U as Unit>::Translated>, String>;

struct Slice<U: Unit> {
    units: Vec<U>,
    bytes: usize,
    order: BatchSettings,
    reply: oneshot::Sender<ReplySender<U>>,
}

struct Lane<U: Unit> {
    threads: usize,
    /// A permit for each request that may still come in.
    places: Semaphore,
    max_requests: usize,
    waiting: Mutex<VecDeque<Slice<U>>>,
    has_grown: Condvar,
}

impl<U: Unit> Lane<U> {
    fn start(threads: usize, max_requests: usize) -> std::io::Result<Arc<Self>> {
        let lane = Arc::new(Self {
            threads,
            places: Semaphore::new(max_requests),
            max_requests,
            waiting: Mutex::default(),
            has_grown: Condvar::new(),
        });
        for _ in 0..threads {
            let lane = Arc::clone(&lane);
            std::thread::Builder::new().spawn(move || lane.work())?;
        }
        Ok(lane)
    }

    /// Queues the first of `units`, as many as make a slice.
    fn add_slice(
        &self,
        units: &mut VecDeque<U>,
        order: &BatchSettings,
    ) -> oneshot::Receiver<ReplySender<U>> {
        let (reply, receiver) = oneshot::channel();
        let mut slice = Slice {
            units: Vec::new(),
            bytes: 0,
            order: order.clone(),
            reply,
        };
        while let Some(unit) = units.pop_front_if(|_| slice.bytes < BATCH_BYTES) {
            slice.bytes += unit.bytes();
            slice.units.push(unit);
        }
        self.waiting.lock().expect(UNPOISONED).push_back(slice);
        self.has_grown.notify_all();
        receiver
    }

    fn work(&self) -> ! {
        let mut answered = 0;
        loop {
            let batch = self.take_batch(answered);
            answered = batch.len();
            // A panic drops the batch's replies, which its callers are told of. The thread goes on.
            let _ = catch_unwind(AssertUnwindSafe(|| translate(batch)));
        }
    }

    /// Waits for a slice, and takes with it those that can share its batch, up to this thread's
    /// share of the requests. It has just `answered` so many.
    fn take_batch(&self, answered: usize) -> Vec<Slice<U>> {
        let mut waiting = self.waiting.lock().expect(UNPOISONED);
        if answered > 1 {
            let lingered =
                (self.has_grown).wait_timeout_while(waiting, LINGER, |it| it.len() < answered);
            waiting = lingered.expect(UNPOISONED).0;
        }
        let is_idle = |waiting: &mut VecDeque<Slice<U>>| {
            waiting.retain(|slice| !slice.reply.is_closed());
            waiting.is_empty()
        };
        let mut waiting = (self.has_grown.wait_while(waiting, is_idle)).expect(UNPOISONED);
        let share = (self.max_requests - self.places.available_permits()).div_ceil(self.threads);
        let mut batch = Vec::from_iter(waiting.pop_front());
        let mut bytes = batch[0].bytes;
        while batch.len() < share && bytes < BATCH_BYTES {
            let next = waiting
                .iter()
                .position(|it| it.order.is_same(&batch[0].order));
            let Some(slice) = next.and_then(|index| waiting.remove(index)) else {
                break;
            };
            bytes += slice.bytes;
            batch.push(slice);
        }
        batch
    }
}

const UNPOISONED: &str = "nothing panics while it holds the queue";

fn translate<U: Unit>(mut batch: Vec<Slice<U>>) {
    let counts = Vec::from_iter(batch.iter().map(|slice| slice.units.len()));
    let units = Vec::from_iter(
        batch
            .iter_mut()
            .flat_map(|it| std::mem::take(&mut it.units)),
    );
    let mut outcome = U::translate(&units, &batch[0].order).map(Vec::into_iter);
    for (slice, count) in batch.into_iter().zip(counts) {
        let _ = slice.reply.send(match &mut outcome {
            Ok(translations) => Ok(translations.take(count).collect()),
            Err(error) => Err(error.to_string()),
        });
    }
}

/// For each text, its translation and then up to `order.n_best - 1` others. Each line of a text is
/// translated by itself, and keeps its ending.
pub async fn translate_texts(
    queue: &RequestQueue,
    texts: &[&str],
    order: &BatchSettings,
) -> Result<Vec<Vec<String>>, Refusal> {
    fn lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
        let lines = text.split_inclusive('\n');
        lines.map(|line| line.split_at(line.trim_end_matches(['\r', '\n']).len()))
    }
    let all_lines = texts.iter().flat_map(|text| lines(text));
    let all_lines = all_lines.map(|(line, _)| line.to_owned()).collect();
    let mut translations = queue.lines.translate(all_lines, order).await?.into_iter();
    let ranked = |text: &&str| {
        let translated = Vec::from_iter(lines(text).zip(&mut translations));
        let mut ranked = Vec::<String>::new();
        for rank in 0..order.n_best {
            let parts = translated.iter().flat_map(|((_, ending), best)| {
                let other = rank.checked_sub(1).and_then(|it| best.alternatives.get(it));
                [other.unwrap_or(best).text.as_str(), *ending]
            });
            ranked.extend(Some(String::from_iter(parts)).filter(|it| !ranked.contains(it)));
        }
        ranked
    };
    Ok(texts.iter().map(ranked).collect())
}
