//! Work that is shared with the idle threads of the caller's rayon pool.
//!
//! A caller that is in no pool does all the work itself, so the library never starts a thread.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

#[cfg(feature = "parallel")]
fn is_in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// Runs both, and lets an idle thread take one.
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "parallel")]
    if is_in_pool() {
        return rayon::join(a, b);
    }
    (a(), b())
}

/// `each` of every item, in order. Idle threads take some of the items.
pub fn map<T: Send, U: Send>(items: Vec<T>, each: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    #[cfg(feature = "parallel")]
    if is_in_pool() {
        return items.into_par_iter().with_max_len(1).map(each).collect();
    }
    items.into_iter().map(each).collect()
}
