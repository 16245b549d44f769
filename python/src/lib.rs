//! `bleuprint._native`, which the Python package in `bleuprint/` is a layer over.
//! `bleuprint/_native.pyi` has its types.

mod metrics;
mod translator;

use std::ffi::OsString;
use std::num::NonZero;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use shared::replicas::Replicas;

/// The module holds the whole command, so it allocates as the binary does. Python's own objects are
/// not affected.
#[global_allocator]
static ALLOCATOR: trainer::WatchedAllocator = trainer::WatchedAllocator;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::metrics::{bleu, bleu_of_counts, chrf, signature, ter, tokenize};
    #[pymodule_export]
    use super::translator::{Translation, Translator};
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Runs the command, and ends the process.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) {
    py.detach(|| trainer::main(arguments))
}

fn value_error(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("{error:#}"))
}

/// Threads for one call. A pool that outlived it would have no threads in a process that Python
/// forks, where the next call would wait for ever.
fn start_threads(count: Option<NonZero<usize>>) -> PyResult<Replicas> {
    let all = || std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
    Replicas::on_cpu(count.unwrap_or_else(all)).map_err(value_error)
}
