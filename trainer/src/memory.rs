//! The allocator: mimalloc, which reuses a training step's buffers, and a last word when memory
//! runs out. Left alone, Rust would abort and Linux would kill the process, with no remedy named.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

/// The smallest block that is counted, in bytes. Tensors and a corpus's tokens come in larger ones,
/// and counting every block would slow all the threads.
const COUNTED: usize = 16 << 10;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
/// The bytes that may be in use, and what to tell the user beyond them.
static BUDGET: OnceLock<(usize, &str)> = OnceLock::new();

/// mimalloc, with a count of the memory in use. A program that runs the command installs it.
pub struct WatchedAllocator;

/// Makes the process end with `remedy` before it outgrows the machine or its container.
#[cfg(feature = "models")]
pub fn watch(remedy: &'static str) {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let machine = system.total_memory() + system.total_swap();
    let container = system
        .cgroup_limits()
        .map(|limits| limits.total_memory + limits.free_swap);
    let total = container
        .into_iter()
        .chain([machine])
        .filter(|&bytes| bytes > 0)
        .min()
        .unwrap_or(u64::MAX);
    BUDGET.get_or_init(|| {
        (
            usize::try_from(total / 10 * 9).unwrap_or(usize::MAX),
            remedy,
        )
    });
}

/// Keeps freed memory with the process from now on. Each update or batch needs what the last one
/// freed, and the system would clear it again first.
#[cfg(feature = "models")]
pub fn keep_freed() {
    /// `mi_option_purge_delay` in `mimalloc.h`, which the bindings do not name.
    const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
    const NEVER: std::ffi::c_long = -1;
    // SAFETY: the index is an option's, and it takes no pointer. mimalloc reads its options without
    // a lock, so another thread sees either delay, and both are valid.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, NEVER) }
}

/// Ends the process with the remedy. As part of the allocator, it may neither allocate nor unwind.
fn run_out() -> ! {
    let remedy = BUDGET
        .get()
        .map_or("Give it less input, or more memory.", |(_, remedy)| remedy);
    let _ = writeln!(std::io::stderr(), "\nerror: out of memory. {remedy}");
    crate::signals::exit(1)
}

fn take(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if size >= COUNTED {
        let in_use = IN_USE.fetch_add(size, Relaxed).saturating_add(size);
        if BUDGET.get().is_some_and(|(budget, _)| in_use > *budget) {
            run_out();
        }
    }
    let block = allocate();
    if block.is_null() { run_out() } else { block }
}

fn give_back(size: usize) {
    if size >= COUNTED {
        IN_USE.fetch_sub(size, Relaxed);
    }
}

// SAFETY: each method hands its arguments to mimalloc unchanged, and returns its answer or exits.
unsafe impl GlobalAlloc for WatchedAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        take(layout.size(), || unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        take(layout.size(), || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        give_back(layout.size());
        // SAFETY: the caller's duties are the same.
        take(size, || unsafe { MiMalloc.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        give_back(layout.size());
        // SAFETY: the caller's duties are the same.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
