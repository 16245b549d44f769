//! Work in the background that a newer request, or the user, can end.

use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use futures::future::{AbortHandle, abortable};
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

/// Waits until `find` gives something. It is asked again whenever a signal that it read changes.
pub async fn until<T: 'static>(find: impl Fn() -> Option<T> + 'static) -> T {
    let (sender, mut receiver) = unbounded();
    let _watching = RenderEffect::new(move |_| drop(find().map(|it| sender.unbounded_send(it))));
    receiver.next().await.expect("the effect holds the sender")
}
