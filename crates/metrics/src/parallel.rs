//! Loops that use rayon's current pool with the feature `parallel`, and one thread without it.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// `each` of every item, in order.
pub(super) fn map<T: Sync, U: Send>(items: &[T], each: impl Fn(&T) -> U + Send + Sync) -> Vec<U> {
    // Short pieces keep all threads busy when a few items, such as long lines for TER, are slow.
    #[cfg(feature = "parallel")]
    let items = items.par_iter().with_max_len(64);
    #[cfg(not(feature = "parallel"))]
    let items = items.iter();
    items.map(each).collect()
}

/// Calls `each` with every item and its index.
pub(super) fn for_each<T: Send>(items: &mut [T], each: impl Fn((usize, &mut T)) + Send + Sync) {
    #[cfg(feature = "parallel")]
    let items = items.par_iter_mut();
    #[cfg(not(feature = "parallel"))]
    let items = items.iter_mut();
    items.enumerate().for_each(each);
}

/// Runs both, side by side if a thread is free.
pub(super) fn join<U: Send>(first: impl FnOnce() + Send, second: impl FnOnce() -> U + Send) -> U {
    #[cfg(feature = "parallel")]
    return rayon::join(first, second).1;
    #[cfg(not(feature = "parallel"))]
    {
        first();
        second()
    }
}
