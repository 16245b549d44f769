//! A view's input, which is changed only through its history, and is saved at each change.

use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::{focus, storage};
use crate::history::History;

/// The most text that is saved, in bytes. No browser's web storage holds more.
const LARGEST_SAVED: usize = 5_000_000;
/// The most text of the history that is saved with the present, in bytes.
const SAVED_HISTORY: usize = 200_000;

/// What a view has as its input.
pub trait ViewInput:
    Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// The view's name, under which the input is saved.
    const VIEW: &str;

    /// About how many bytes of text it has.
    fn size(&self) -> usize;
}

/// The context through which the user has every view forget its input.
#[derive(Clone, Copy, Default)]
pub struct Forgetting(Trigger);

impl Forgetting {
    pub fn forget(self) {
        storage::clear();
        self.0.notify();
    }
}

pub struct EditedInput<T: ViewInput> {
    pub present: Memo<T>,
    history: RwSignal<History<T>>,
    /// Whether a reload would lose the present.
    is_unsaved: RwSignal<bool>,
}

impl<T: ViewInput> Clone for EditedInput<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ViewInput> Copy for EditedInput<T> {}

impl<T: ViewInput> EditedInput<T> {
    /// The input that was saved, or an empty one.
    pub fn restore() -> Self {
        let history = RwSignal::<History<T>>::new(storage::load(T::VIEW).unwrap_or_default());
        let is_unsaved = RwSignal::new(false);
        let Forgetting(forgetting) = expect_context();
        let forget = move |(): &(), _: Option<&()>, _: Option<()>| {
            history.set(History::default());
            is_unsaved.set(false);
        };
        Effect::watch(move || forgetting.track(), forget, false);
        Self {
            present: Memo::new(move |_| history.read().present().clone()),
            history,
            is_unsaved,
        }
    }

    /// See [`History::act`].
    pub fn act(self, name: &str, change: impl FnOnce(&mut T)) {
        self.change(|history| history.act(name, change));
    }

    /// See [`History::edit`].
    pub fn edit(self, change: impl FnOnce(&mut T)) {
        self.change(|history| history.edit(change));
    }

    fn change(self, change: impl FnOnce(&mut History<T>)) {
        self.history.update(change);
        let history = self.history.read_untracked();
        let is_saved = if history.present().size() <= LARGEST_SAVED {
            storage::save(T::VIEW, &history.trimmed(SAVED_HISTORY, T::size))
        } else {
            // An earlier input must not come back in its place.
            storage::save(T::VIEW, &History::<T>::default());
            false
        };
        self.is_unsaved.set(!is_saved);
    }

    /// Gives the keyboard to the Undo button.
    pub fn focus_undo(self) {
        focus(format!("undo-{}", T::VIEW));
    }

    /// Undo and Redo, each shown only while it has something to do.
    pub fn buttons(self) -> impl IntoView {
        let undoable = Memo::new(move |_| self.history.read().undoable().map(str::to_owned));
        let can_redo = Memo::new(move |_| self.history.read().can_redo());
        let redo_id = || format!("redo-{}", T::VIEW);
        // A button that hides itself passes the keyboard to the other.
        let undo = move |_| {
            self.change(History::undo);
            if undoable.read_untracked().is_none() {
                focus(redo_id());
            }
        };
        let redo = move |_| {
            self.change(History::redo);
            if !can_redo.get_untracked() {
                self.focus_undo();
            }
        };
        view! {
            <button id=format!("undo-{}", T::VIEW) class="link" hidden=move || undoable.read().is_none() on:click=undo>
                "Undo " {undoable}
            </button>
            <button id=redo_id() class="link" hidden=move || !can_redo.get() on:click=redo>"Redo"</button>
            <span class="note" hidden=move || !self.is_unsaved.get()>
                "The browser will not keep this over a reload."
            </span>
        }
    }
}
