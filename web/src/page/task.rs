//! Work in the background that a newer request, or the user, can end.

use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use futures::future::{AbortHandle, abortable};
use futures::lock::Mutex;
use leptos::{prelude::*, task::spawn_local};

/// Runs one future at a time. Ending it drops all that it holds, such as a worker or a download.
#[derive(Clone, Copy, Default)]
pub struct Task(StoredValue<Option<AbortHandle>>);

impl Task {
    pub fn start(self, work: impl Future<Output = ()> + 'static) {
        self.cancel();
        let (work, handle) = abortable(work);
        self.0.set_value(Some(handle));
        spawn_local(async {
            _ = work.await;
        });
    }

    pub fn cancel(self) {
        self.0
            .with_value(|handle| handle.iter().for_each(AbortHandle::abort));
    }
}

/// Pieces of work that are done one after the other. Each has a status to show, until it is dismissed.
pub struct TaskQueue<S: 'static> {
    /// Each with a number of its own.
    entries: RwSignal<Vec<(usize, S, AbortHandle)>, LocalStorage>,
    /// Whoever holds the lock is at work. It counts the pieces that there have been.
    turn: StoredValue<(Rc<Mutex<()>>, usize), LocalStorage>,
}

impl<S> Clone for TaskQueue<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for TaskQueue<S> {}

impl<S: Clone> TaskQueue<S> {
    pub fn new() -> Self {
        Self {
            entries: RwSignal::new_local(Vec::new()),
            turn: StoredValue::new_local(Default::default()),
        }
    }

    /// `work` gets its number, and gives the status that stays when it is done, if one does.
    pub fn push(self, waiting: S, work: impl AsyncFnOnce(usize) -> Option<S> + 'static) {
        self.turn.write_value().1 += 1;
        let (turn, number) = self.turn.get_value();
        let (work, handle) = abortable(async move {
            let _turn = turn.lock().await;
            match work(number).await {
                Some(status) => self.set(number, status),
                None => self.dismiss(number),
            }
        });
        self.entries.write().push((number, waiting, handle));
        spawn_local(async {
            _ = work.await;
        });
    }

    pub fn set(self, number: usize, status: S) {
        if let Some(entry) = self.entries.write().iter_mut().find(|it| it.0 == number) {
            entry.1 = status;
        }
    }

    /// Takes a piece of work off the list, and ends it if it is not done.
    pub fn dismiss(self, number: usize) {
        let mut entries = self.entries.write();
        entries
            .extract_if(.., |it| it.0 == number)
            .for_each(|it| it.2.abort());
    }

    /// Dismisses those with such a status.
    pub fn dismiss_all(self, is_dismissed: fn(&S) -> bool) {
        self.entries.write().retain(|it| !is_dismissed(&it.1));
    }

    pub fn all(self) -> Vec<(usize, S)> {
        self.entries
            .read()
            .iter()
            .map(|it| (it.0, it.1.clone()))
            .collect()
    }
}

/// Waits until `find` gives something. It is asked again whenever a signal that it read changes.
pub async fn until<T: 'static>(find: impl Fn() -> Option<T> + 'static) -> T {
    let (sender, mut receiver) = unbounded();
    let _watching = RenderEffect::new(move |_| drop(find().map(|it| sender.unbounded_send(it))));
    receiver.next().await.expect("the effect holds the sender")
}
