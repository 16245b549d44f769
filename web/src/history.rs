//! A view's input with the states that Undo and Redo go to.

use serde::{Deserialize, Serialize};

/// The most steps that can be undone.
const MAX_STEPS: usize = 50;

/// A state on the other side of a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct UndoStep<T> {
    /// What the change was, in words that follow "Undo".
    change: String,
    state: T,
}

/// The name of a run of small changes, which are undone together.
const EDITS: &str = "my edits";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History<T> {
    present: T,
    /// The latest last.
    past: Vec<UndoStep<T>>,
    /// The next last.
    future: Vec<UndoStep<T>>,
}

impl<T: Clone + PartialEq> History<T> {
    pub fn present(&self) -> &T {
        &self.present
    }

    /// Makes a change that may replace input, as a step of its own with this name.
    pub fn act(&mut self, name: &str, change: impl FnOnce(&mut T)) {
        if let Some(before) = self.apply(change) {
            self.push(name, before);
        }
    }

    /// Makes a small change, such as a keystroke. A text box can undo those by itself, so they are
    /// a step only where they follow another, which would otherwise take them along.
    pub fn edit(&mut self, change: impl FnOnce(&mut T)) {
        let is_step = self.undoable().is_some_and(|last| last != EDITS);
        if let Some(before) = self.apply(change).filter(|_| is_step) {
            self.push(EDITS, before);
        }
    }

    /// The state before `change`, unless that is the state after it too.
    fn apply(&mut self, change: impl FnOnce(&mut T)) -> Option<T> {
        let before = self.present.clone();
        change(&mut self.present);
        (before != self.present).then(|| {
            self.future.clear();
            before
        })
    }

    fn push(&mut self, name: &str, state: T) {
        let change = name.to_owned();
        self.past.push(UndoStep { change, state });
        if self.past.len() > MAX_STEPS {
            self.past.remove(0);
        }
    }

    /// The name of the change that [`Self::undo`] takes back.
    pub fn undoable(&self) -> Option<&str> {
        Some(&self.past.last()?.change)
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self) {
        travel(&mut self.present, &mut self.past, &mut self.future);
    }

    pub fn redo(&mut self) {
        travel(&mut self.present, &mut self.future, &mut self.past);
    }

    /// The present, with the nearest steps whose states have no more than `room` in all.
    pub fn trimmed(&self, mut room: usize, size: impl Fn(&T) -> usize) -> Self {
        let mut nearest = |steps: &[UndoStep<T>]| {
            let fits = |step: &&UndoStep<T>| {
                let left = room.checked_sub(size(&step.state));
                left.inspect(|&left| room = left).is_some()
            };
            let count = steps.iter().rev().take_while(fits).count();
            steps[steps.len() - count..].to_vec()
        };
        Self {
            present: self.present.clone(),
            past: nearest(&self.past),
            future: nearest(&self.future),
        }
    }
}

/// Makes the last of `from` the present, and puts the present on `to`.
fn travel<T>(present: &mut T, from: &mut Vec<UndoStep<T>>, to: &mut Vec<UndoStep<T>>) {
    if let Some(mut step) = from.pop() {
        std::mem::swap(present, &mut step.state);
        to.push(step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(history: &mut History<String>, text: &str) {
        for character in text.chars() {
            history.edit(|it| it.push(character));
        }
    }

    /// "mine", two fixes, and then typing.
    fn example() -> History<String> {
        let mut history = History::default();
        typed(&mut history, "mine");
        assert_eq!(history.undoable(), None);
        history.act("the fix", |it| *it = "first".into());
        history.act("the fix", |it| *it = "second".into());
        history.act("what changes nothing", |_| ());
        typed(&mut history, "!!");
        history
    }

    fn undone(history: &mut History<String>) -> Vec<String> {
        let undo = || {
            let change = history.undoable()?.to_owned();
            history.undo();
            Some(format!("{change}: {}", history.present()))
        };
        std::iter::from_fn(undo).collect()
    }

    #[test]
    fn every_step_can_be_undone_and_redone() {
        let mut history = example();
        assert_eq!(
            undone(&mut history),
            ["my edits: second", "the fix: first", "the fix: mine"]
        );
        while history.can_redo() {
            history.redo();
        }
        assert_eq!(history, example());
    }

    #[test]
    fn a_change_ends_what_could_be_redone() {
        let mut history = example();
        history.undo();
        history.edit(|_| ());
        assert!(history.can_redo());
        typed(&mut history, "?");
        assert!(!history.can_redo());
    }

    #[test]
    fn the_nearest_steps_are_the_ones_that_stay() {
        let mut trimmed = example().trimmed(12, String::len);
        assert_eq!(trimmed.present(), "second!!");
        assert_eq!(undone(&mut trimmed), ["my edits: second", "the fix: first"]);

        let mut long = History::<String>::default();
        (0..99).for_each(|count| long.act("it", |it| *it = count.to_string()));
        assert_eq!(undone(&mut long).last().unwrap(), "it: 48");
    }
}
