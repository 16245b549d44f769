//! Work in the background that a newer request, or the user, can end.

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
