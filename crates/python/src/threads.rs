//! Work on a pool of threads, while Python runs on and Ctrl-C is heard.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A pool of so many threads; 0 means one a core. Each belongs to a process, since a fork has no threads.
pub fn pool(n_threads: usize) -> PyResult<Arc<ThreadPool>> {
    type Key = (u32, usize);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let (mut pools, key) =
        (POOLS.lock().unwrap_or_else(PoisonError::into_inner), (std::process::id(), n_threads));
    if let Some((_, pool)) = pools.iter().find(|own| own.0 == key) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(build(n_threads)?);
    pools.push((key, pool.clone()));
    Ok(pool)
}

fn build(n_threads: usize) -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(n_threads)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// Runs `work` on so many threads, without the GIL. Callers that want one thread each get their own.
pub fn run<T: Send>(
    py: Python<'_>,
    n_threads: usize,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let pool = choose(n_threads)?;
    py.detach(|| pool.install(|| guarded(work)))
}

/// A panic would reach Python as an exception that `except Exception` misses, and on which Dask waits for ever.
pub fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(PyRuntimeError::new_err("a fault in logitlab; see the message above"))
    })
}

fn choose(n_threads: usize) -> PyResult<Arc<ThreadPool>> {
    if n_threads == 1 { build(1).map(Arc::new) } else { pool(n_threads) }
}

/// As [`run`]. `work` is given a test of whether to go on, which fails once a signal's handler has raised.
pub fn run_interruptibly<T: Send>(
    py: Python<'_>,
    n_threads: usize,
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (pool, is_stopped) = (choose(n_threads)?, &AtomicBool::new(false));
    let outcome = py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| {
                drop(sender.send(guarded(|| work(&|| !is_stopped.load(Ordering::Relaxed)))))
            });
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    received => return received.ok(),
                }
                if let Err(error) = Python::attach(|py| py.check_signals()) {
                    is_stopped.store(true, Ordering::Relaxed);
                    return Some(Err(error));
                }
            }
        })
    });
    outcome.unwrap_or_else(|| Err(PyRuntimeError::new_err("the fit ended without a result")))
}
